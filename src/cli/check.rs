//! `botyard check`

use std::time::Duration;

use super::series::CallArgs;
use super::{Outcome, Usage, games, output};
use crate::game::GameId;
use crate::player::Remote;
use crate::player::check::concurrency::{MOST_AT_ONCE, calls_at_once};
use crate::player::check::{Depth, Plan, Report, check};
use crate::protocol::text::excerpt;

/// After this long without a first answer, the user is told what the check is waiting for.
const LONG_SILENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    /// The path of the bot's code, its URL, or any other player
    #[arg(value_name = "BOT")]
    url: String,
    #[arg(long, default_value_t, value_parser = games::local, help = games::local_help())]
    game: GameId,
    #[command(flatten)]
    calls: CallArgs,
    /// Milliseconds that the bot may take to wake up
    #[arg(long, value_name = "MS", default_value_t = 60_000, value_parser = clap::value_parser!(u64).range(..=600_000))]
    wait_ms: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let player = args.calls.players()?.player_or_url(args.game, &args.url).map_err(Usage)?;
    player.check_settings().await.map_err(Usage)?;
    let remote = player.downcast::<Remote>();
    let is_signed = remote.is_some_and(|remote| remote.credentials.get().signer.is_some());
    let depth = if is_signed { Depth::Strict } else { Depth::Full };
    let plan = Plan { wake_within: Duration::from_millis(args.wait_ms), ..Plan::new(args.game, depth) };
    let mut checking = std::pin::pin!(check(&*player, &plan));
    let report = match tokio::time::timeout(LONG_SILENCE, &mut checking).await {
        Ok(report) => report?,
        Err(_) => {
            if remote.is_some_and(|remote| remote.availability.is_unproven()) {
                eprintln!("Waiting for the bot, which may be asleep. --wait-ms sets for how long.");
            }
            checking.await?
        }
    };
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
    for trial in &report.checks {
        lines
            .extend(trial.log.as_ref().map(|log| format!("Printed on {:?}:\n{}\n", trial.name, output::indented(log))));
    }
    if let (Some(cold), Some(warm)) = (report.cold_ms, report.warm_ms) {
        lines.push(format!("Cold {cold:.1} ms, warm {warm:.1} ms; a move has {} ms.", report.game.info().move_ms));
    }
    if let Some(calls) = report.concurrency.filter(|&calls| calls < MOST_AT_ONCE) {
        lines.push(format!(
            "It can take {}. `bot add`, `play` and `compare` will give it no more.",
            calls_at_once(calls)
        ));
    }
    lines.extend(report.advice.iter().map(|advice| format!("- {advice}")));
    let page = report
        .checks
        .iter()
        .find_map(|trial| trial.fault.as_ref()?.body.as_ref().filter(|body| body.trim().starts_with('<')));
    lines.extend(page.map(|page| format!("The reply began: {}", excerpt(page, 500))));
    lines.push(if report.ok {
        format!("The bot is ready to play {}.", report.game)
    } else {
        "The bot is not ready.".to_owned()
    });
    lines.join("\n")
}
