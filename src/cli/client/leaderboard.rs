//! `botyard leaderboard`

use anyhow::Result;
use serde_json::Value;

use super::render::{figure, interval, percent, rating, results, say, text};
use crate::cli::output;

pub fn print_table(ranked: &[Value]) -> Result<()> {
    let header =
        ["Rank", "Bot", "Version", "Owner", "Rating", "95% interval", "Matches", "W-D-L", "Faults", "Median ms"];
    let row = |bot: &Value| {
        vec![
            text(&bot["rank"]),
            text(&bot["bot"]),
            text(&bot["version"]),
            text(&bot["owner"]),
            rating(bot),
            interval(bot),
            text(&bot["matches"]),
            results(bot),
            percent(&bot["fault_rate"]),
            figure(&bot["latency_ms"]["p50"], 1),
        ]
    };
    say(output::table(&header, ranked.iter().map(row)))?;
    say("\nRanked by the low end of the interval. heuristic is 1000, and ? marks a provisional rating.")
}
