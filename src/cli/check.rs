//! `botyard check`

use super::series::CallArgs;
use super::{Outcome, Usage, output};
use crate::game::GameId;
use crate::player::check::{Depth, Report, check};

#[derive(clap::Args)]
pub struct Args {
    /// The bot's URL
    url: String,
    /// The game whose positions to try
    #[arg(long, default_value = "nardy")]
    game: GameId,
    #[command(flatten)]
    calls: CallArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let remote = args.calls.players()?.remote(args.url.parse().map_err(Usage)?);
    let report = check(&remote, args.game, if remote.signer.is_some() { Depth::Strict } else { Depth::Full }).await?;
    if args.json {
        output::print_json(&report)?;
    } else {
        output::print(describe(&report))?;
    }
    Ok(report.ok)
}

fn describe(report: &Report) -> String {
    let rows = report.checks.iter().map(|trial| {
        let verdict =
            trial.fault.as_ref().map_or(if trial.ok { "ok" } else { "no" }.to_owned(), |fault| fault.kind.to_string());
        vec![trial.name.clone(), trial.moves.to_string(), format!("{:.1}", trial.latency_ms), verdict]
    });
    let mut lines = vec![output::table(&["Check", "Moves", "ms", "Result"], rows), String::new()];
    if let (Some(cold), Some(warm)) = (report.cold_ms, report.warm_ms) {
        lines.push(format!("Cold {cold:.1} ms, warm {warm:.1} ms; a move has {} ms.", report.game.info().move_ms));
    }
    lines.extend(report.advice.iter().map(|advice| format!("- {advice}")));
    let page = report
        .checks
        .iter()
        .find_map(|trial| trial.fault.as_ref()?.body.as_ref().filter(|body| body.trim().starts_with('<')));
    lines.extend(page.map(|page| format!("The reply began: {page}")));
    lines.push(if report.ok {
        format!("The bot is ready to play {}.", report.game)
    } else {
        "The bot is not ready.".to_owned()
    });
    lines.join("\n")
}
