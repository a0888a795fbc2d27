//! Follows a tournament to its end, with a progress bar.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::render::text;
use crate::cli::output;
use crate::client::{Client, Error};

const FIRST_GAP: Duration = Duration::from_millis(200);
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// Long enough for a restart of the server.
const LONGEST_ABSENCE: Duration = Duration::from_secs(120);

/// The tournament, once it has finished or was cancelled.
pub async fn until_ended(client: &Client, id: &str) -> Result<Value> {
    let look = || client.get(&["tournaments", id]).json();
    let mut tournament = look().await?;
    let progress = output::progress_bar(0).with_finish(indicatif::ProgressFinish::AndClear);
    let (started, mut last_seen) = (Instant::now(), Instant::now());
    while tournament["status"] == "open" || tournament["status"] == "running" {
        progress.set_length(tournament["matches"]["total"].as_u64().unwrap_or(0));
        progress.set_position(tournament["matches"]["finished"].as_u64().unwrap_or(0));
        tokio::time::sleep((started.elapsed() / 20).clamp(FIRST_GAP, LONGEST_GAP)).await;
        match look().await {
            Ok(latest) => {
                progress.set_message(headline(&latest));
                (tournament, last_seen) = (latest, Instant::now());
            }
            Err(away @ Error::Away { .. }) if last_seen.elapsed() < LONGEST_ABSENCE => {
                progress.set_message(away.to_string());
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(tournament)
}

fn headline(tournament: &Value) -> String {
    let leader = &tournament["standings"][0];
    if !tournament["note"].is_null() {
        text(&tournament["note"])
    } else if tournament["status"] == "open" {
        format!("open for entries until {}", text(&tournament["closes_at"]))
    } else {
        format!("{} leads with {}", text(&leader["bot"]), text(&leader["points"]))
    }
}
