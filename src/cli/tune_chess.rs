//! `botyard tune-chess`

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::{Outcome, Usage, output};
use crate::engine::chess::tune::{self, Sample};
use crate::game::Seed;
use crate::game::chess::{fen, uci};
use crate::player::uci::{Process, Spec};
use crate::protocol::Fault;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The UCI engine that scores the positions, such as uci:stockfish,depth=2
    teacher: String,
    /// How many quick matches of self-play supply the positions, about 20 each
    #[arg(short = 'n', long, default_value_t = 12_000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    matches: u64,
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
}

pub async fn run(args: Args) -> Outcome {
    let spec: Spec = args.teacher.parse().map_err(Usage)?;
    let samples = tokio::select! {
        samples = gather(&spec, &args) => samples?,
        () = super::interrupted() => return Ok(false),
    };
    let fit = tune::fit(&samples);
    let [before, after] = fit.errors;
    eprintln!("{} positions; squared error on the last tenth, held out: {before:.5} to {after:.5}", samples.len());
    output::write(fit.weights.as_bytes())?;
    Ok(true)
}

async fn gather(spec: &Spec, args: &Args) -> Result<Vec<Sample>> {
    let go = spec.limits().unwrap_or_else(|| "depth 2".to_owned());
    let mut teacher = patiently(Process::start(spec, true)).await?;
    let (mut samples, progress) = (Vec::new(), output::progress_bar(args.matches));
    for index in progress.wrap_iter(0..args.matches) {
        for position in tune::self_play(&Seed::numbered(args.seed, index)) {
            let found = patiently(teacher.search(&format!("fen {}", fen::write(&position)), &go)).await?;
            let best = found.best.parse().ok().and_then(|spelled| uci::read(&position, spelled));
            if let Some(score) = found.centipawns.filter(|_| best.is_some_and(|best| tune::is_quiet(&position, best))) {
                samples.push(Sample::new(&position, score));
            }
        }
    }
    progress.finish_and_clear();
    anyhow::ensure!(!samples.is_empty(), "the teacher scored no position: it must send `info score cp`");
    Ok(samples)
}

async fn patiently<T>(dialogue: impl Future<Output = Result<T, Fault>>) -> Result<T> {
    let answer = tokio::time::timeout(PATIENCE, dialogue).await.context("the teacher does not answer")?;
    answer.map_err(|fault| anyhow!("the teacher failed: {fault}"))
}
