//! `botyard train`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::FutureExt;
use serde_json::json;

use super::records::Threads;
use super::{Outcome, output};
use crate::engine::nardy::{Recipe, Training};

const SAVE_EVERY: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// Where the weights go. FILE.checkpoint lets the same command go on after an interruption
    #[arg(short, long, default_value = "nardy.weights", value_name = "FILE")]
    output: PathBuf,
    /// Which network to train
    #[arg(long, default_value = "engine")]
    recipe: Recipe,
    /// How many matches to play [default: as many as for the weights that come with botyard]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000_000_000))]
    matches: Option<u64>,
    /// Fixes the first weights and the dice
    #[arg(long, default_value_t = Training::SEED, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let (total, checkpoint) =
        (args.matches.unwrap_or(args.recipe.usual_matches()), args.output.with_added_extension("checkpoint"));
    ensure!(!args.output.is_dir(), "cannot write {}: it is a folder", args.output.display());
    let mut interrupted = std::pin::pin!(super::interrupted());
    // The first poll installs the signal handlers.
    let mut stopped = interrupted.as_mut().now_or_never().is_some();
    let mut training = match std::fs::read(&checkpoint) {
        Ok(bytes) => Training::resume(args.recipe, args.seed, total, &bytes).map_err(|cause| {
            anyhow!("cannot go on from {}: {cause}. Delete it to start afresh", checkpoint.display())
        })?,
        Err(error) if error.kind() == ErrorKind::NotFound => Training::new(args.recipe, args.seed, total),
        Err(error) => return Err(error).context(format!("cannot read {}", checkpoint.display())),
    };
    replace(&checkpoint, &training.checkpoint())?;
    eprintln!("Training from match {} of {total}.", training.played());

    let (progress, started, mut saved) = (output::progress_bar(total), Instant::now(), Instant::now());
    while !training.is_done() && !stopped {
        tokio::task::block_in_place(|| training.advance(args.threads.count()));
        progress.set_position(training.played());
        stopped = interrupted.as_mut().now_or_never().is_some();
        if stopped || saved.elapsed() >= SAVE_EVERY {
            replace(&checkpoint, &training.checkpoint())?;
            saved = Instant::now();
            if progress.is_hidden() {
                eprintln!("{} of {total} matches", training.played());
            }
        }
    }
    progress.finish_and_clear();
    ensure!(training.is_done(), "stopped after {} matches: the same command goes on from there", training.played());
    replace(&args.output, &training.weights())?;
    std::fs::remove_file(&checkpoint).with_context(|| format!("cannot remove {}", checkpoint.display()))?;

    let (seconds, player) = (started.elapsed().as_secs_f64(), format!("engine:weights={}", args.output.display()));
    if args.json {
        output::print_json(&json!({"player": player, "matches": total, "seconds": seconds}))?;
    } else {
        output::print(format!(
            "Trained on {} in {seconds:.0} s. Play it as {player}",
            output::count(total, "match", "matches")
        ))?;
    }
    Ok(true)
}

/// A crash leaves the old file or the new one, never half of it.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = path.with_added_extension("part");
    let written = std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}
