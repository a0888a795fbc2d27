//! `botyard leaderboard`

use super::ServerArgs;
use super::render::{interval, one_line, or_dash, percent, rating, wins_draws_losses};
use crate::cli::games;
use crate::cli::{Outcome, output};
use crate::game::GameId;
use crate::service::leaderboard::Ranked;

#[derive(clap::Args)]
pub struct Args {
    /// One of the server's games
    #[arg(long, default_value_t, value_parser = games::on_server)]
    game: GameId,
    /// Show only the first N bots
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn run(args: Args) -> Outcome {
    let request = args.server.client()?.get(&["leaderboards", &args.game.to_string()]);
    let ranked = request.items(args.limit.map_or(usize::MAX, usize::from)).await?;
    args.server.print_list(&ranked, &format!("No bot has played a rated match of {} yet.", args.game), table)?;
    Ok(true)
}

pub fn table(ranked: &[Ranked]) -> String {
    let header = [
        "Rank",
        "Bot",
        "Version",
        "Owner",
        "Rating",
        "95% interval",
        "Matches",
        "W-D-L",
        "Faults",
        "Median ms",
        "Beats next",
    ];
    let row = |Ranked { rank, bot, owner, figures, chance_above_next, .. }: &Ranked| {
        vec![
            rank.to_string(),
            one_line(bot),
            figures.version.to_string(),
            or_dash(owner.as_ref()),
            rating(figures),
            interval(figures.low, figures.high),
            figures.matches.to_string(),
            wins_draws_losses(figures),
            percent(figures.fault_rate),
            output::figure(figures.latency_ms.p50, 1),
            // Rounding must not turn a probability into a certainty.
            percent(chance_above_next.map(|chance| chance.clamp(0.001, 0.999))),
        ]
    };
    format!(
        "{}\n\nRanked by the low end of the interval. Built-in players' ratings are fixed, and ? marks a provisional one.\n\
         \"Beats next\" is the chance that a bot is truly stronger than the one below it.\n\
         A new version appears after its first match.",
        output::table(&header, ranked.iter().map(row))
    )
}
