//! `botyard train-chess`

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::try_join_all;

use super::records::Threads;
use super::{Outcome, Usage, output};
use crate::engine::chess::training::{EPOCHS, Example, TeacherMatch, Training};
use crate::game::Seed;
use crate::player::uci::{Process, Spec};
use crate::protocol::Fault;

const PATIENCE: Duration = Duration::from_secs(70);

#[derive(clap::Args)]
pub struct Args {
    /// The UCI engine that scores the moves
    #[arg(default_value = "uci:stockfish,depth=1,MultiPV=64,Hash=1")]
    teacher: String,
    /// Where the weights go
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How many quick matches supply the positions, about 1,700 each
    #[arg(short = 'n', long, default_value_t = 16_000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000))]
    matches: u64,
    /// Fixes the matches and the first weights
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
}

pub async fn run(args: Args) -> Outcome {
    let spec: Spec = args.teacher.parse().map_err(Usage)?;
    let weights = tokio::select! {
        weights = train(&spec, &args) => weights?,
        () = super::interrupted() => return Ok(false),
    };
    std::fs::write(&args.output, weights).with_context(|| format!("cannot write {}", args.output.display()))?;
    Ok(true)
}

async fn train(spec: &Spec, args: &Args) -> Result<Vec<u8>> {
    let (next, progress) = (AtomicU64::new(0), output::progress_bar(args.matches));
    let teachers = (0..args.threads.count()).map(|_| async {
        let mut teacher = patiently(Process::start(spec, true)).await?;
        let mut matches_played = Vec::new();
        while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < args.matches) {
            matches_played.push((index, play_match(&mut teacher, spec, &Seed::numbered(args.seed, index)).await?));
            progress.inc(1);
        }
        anyhow::Ok(matches_played)
    });
    let mut matches_played: Vec<_> = try_join_all(teachers).await?.into_iter().flatten().collect();
    progress.finish_and_clear();
    matches_played.sort_by_key(|&(index, _)| index);
    let examples: Vec<_> = matches_played.into_iter().flat_map(|(_, examples)| examples).collect();
    ensure!(examples.len() > 1, "the teacher scored no position: it must send `info score cp N pv MOVES`");
    eprintln!("Training on {} positions.", examples.len());

    let mut training = Training::new(examples, args.seed);
    for epoch in 1..=EPOCHS {
        tokio::task::block_in_place(|| training.epoch());
        eprintln!("Epoch {epoch} of {EPOCHS}: squared error {:.5} on the positions held out", training.error());
        tokio::task::yield_now().await;
    }
    Ok(training.weights())
}

async fn play_match(teacher: &mut Process, spec: &Spec, seed: &Seed) -> Result<Vec<Example>> {
    let go = spec.limits().unwrap_or_else(|| "depth 1".to_owned());
    let mut teacher_match = TeacherMatch::new(seed).map_err(anyhow::Error::msg)?;
    patiently(teacher.prepare(true)).await?;
    loop {
        let position = format!("fen {}", teacher_match.fen_for_teacher());
        patiently(teacher.search(&position, &go, |line| _ = teacher_match.read_info_line(line))).await?;
        if !teacher_match.advance() {
            return Ok(teacher_match.examples);
        }
    }
}

async fn patiently<T>(dialogue: impl Future<Output = Result<T, impl Into<Fault>>>) -> Result<T> {
    let answer = tokio::time::timeout(PATIENCE, dialogue).await.context("the teacher does not answer")?;
    answer.map_err(|failure| anyhow!("the teacher failed: {}", failure.into()))
}
