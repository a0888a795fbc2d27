//! `botyard calibrate`

use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;

use super::{Outcome, games, output};
use crate::engine::Calibration;
use crate::engine::calibrate::trials;
use crate::game::GameId;
use crate::platform::Pool;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t, value_parser = games::local, help = games::local_help())]
    game: GameId,
    /// Write the results here, as src/engine/landmarks keeps them
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Play this percentage of the usual matches
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100_000))]
    percent: u64,
    /// Fixes the dice and the openings
    #[arg(long, default_value_t = Calibration::USUAL_SEED, value_name = "N")]
    seed: u64,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    // Opened first, so that a bad path does not cost the whole run. An old file stays whole until the end.
    if let Some(path) = &args.output {
        let opened = std::fs::File::options().append(true).create(true).open(path);
        opened.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let mut trials = trials(args.game);
    for trial in &mut trials {
        // An even number gives each player each seat equally often.
        trial.matches = (trial.matches * args.percent).div_ceil(100).next_multiple_of(2);
    }
    let progress = output::progress_bar(trials.iter().map(|trial| trial.matches).sum());
    let threads = args.threads.map_or(Pool::cores(), usize::from);
    let pairs = trials.iter().map(|trial| trial.run(args.seed, threads, || progress.inc(1)));
    let pairs = pairs.collect::<Result<_, _>>().map_err(anyhow::Error::msg)?;
    progress.finish_and_clear();

    let calibration = Calibration { game: args.game, seed: args.seed, pairs };
    if let Some(path) = &args.output {
        let written = std::fs::write(path, as_lines(&calibration)?);
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let ratings = calibration.ratings().into_iter();
    if args.json {
        let players = ratings.map(|(name, version, rating)| {
            json!({"name": name, "version": version, "rating": rating.rating, "low": rating.low, "high": rating.high})
        });
        output::print_json(&json!({"game": args.game, "players": players.collect::<Vec<_>>()}))?;
    } else {
        let rows = ratings.map(|(name, _, rating)| {
            vec![name.to_owned(), format!("{:.0}", rating.rating), format!("{:.0} to {:.0}", rating.low, rating.high)]
        });
        output::print(output::table(&["Player", "Rating", "95% interval"], rows))?;
    }
    Ok(true)
}

/// JSON with a line for each pair, so that a change to the file can be read.
fn as_lines(calibration: &Calibration) -> serde_json::Result<String> {
    let Calibration { game, seed, pairs } = calibration;
    let pairs = pairs.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("{{\"game\": \"{game}\", \"seed\": {seed}, \"pairs\": [\n{}\n]}}\n", pairs.join(",\n")))
}
