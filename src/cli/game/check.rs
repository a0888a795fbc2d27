//! `botyard game check`

use std::time::Duration;

use serde_json::json;

use crate::cli::client::game::describe_findings;
use crate::cli::{Outcome, games, output};
use crate::game::Options;
use crate::game::script::Script;
use crate::game::script::check::Plan;
use crate::protocol::text::excerpt;
use crate::sandbox::check_game;
use crate::service::games::GameReport;

const USUAL_TIME: Duration = Duration::from_secs(60);
/// For a check whose number of matches was given.
const TIME_PER_MATCH: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The script's file, or a sample's name
    file: String,
    /// How many matches to play [default: a few seconds' worth, up to 1000]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    matches: Option<u32>,
    /// Fixes the matches
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Also count the sequences of 1 to N plies from the start; a chance outcome is a ply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    perft: Option<u8>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let (source, plan) = (games::source(&args.file)?, Plan { matches: args.matches, seed: args.seed });
    let limit = USUAL_TIME + TIME_PER_MATCH * args.matches.unwrap_or(0);
    let mut checked = check_game(&source, plan, limit).await?;
    let mut perft = None;
    if let Some(plies) = args.perft.filter(|_| checked.is_ok()) {
        match Script::read(&source).and_then(|script| script.perft(&Options::new(), plies.into())) {
            Ok(counts) => perft = Some(counts),
            Err(error) => checked = Err(error),
        }
    }
    let is_ok = checked.is_ok();
    match checked {
        _ if args.json => {
            let mut report = json!(GameReport::from(checked));
            perft.into_iter().for_each(|counts| report["perft"] = counts.into());
            output::print_json(&report)?;
        }
        Ok(findings) => {
            output::print(format!("{} keeps its contract.\n\n{}", findings.name, describe_findings(&findings)))?;
            if let Some(counts) = perft {
                let rows =
                    (1..).zip(counts).map(|(plies, count): (u32, u64)| vec![plies.to_string(), count.to_string()]);
                output::print(format!("\n{}", output::table(&["Plies", "Sequences"], rows)))?;
            }
        }
        Err(error) => {
            output::print(format!("{} breaks its contract.\n\n{}", args.file, excerpt(&error.to_string(), 10_000)))?
        }
    }
    Ok(is_ok)
}
