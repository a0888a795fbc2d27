//! `botyard tune`

use serde_json::json;

use super::{Outcome, output};
use crate::engine::nardy::Tuning;

#[derive(clap::Args)]
pub struct Args {
    /// How many matches to play, rounded up to whole rounds of 40
    #[arg(short = 'n', long, default_value_t = Tuning::MATCHES, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    matches: u64,
    /// Fixes the dice and the nudges
    #[arg(long, default_value_t = Tuning::SEED, value_name = "N")]
    seed: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (mut tuning, progress) = (Tuning::new(args.seed, args.matches), output::progress_bar(args.matches));
    while tuning.played() < args.matches {
        tuning.advance();
        progress.set_message(tuning.heuristic().to_string());
        progress.set_position(tuning.played());
    }
    progress.finish_and_clear();
    let player = tuning.heuristic().to_string();
    if args.json {
        output::print_json(&json!({"player": player, "matches": tuning.played()}))
    } else {
        output::print(player)
    }?;
    Ok(true)
}
