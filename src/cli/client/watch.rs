//! Follows a tournament to its end, with a progress bar.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::render::{one_line, or_dash};
use crate::cli::output;
use crate::client::{Client, Error};
use crate::service::tournaments::TournamentView;
use crate::store::TournamentStatus;

const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(200);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Long enough for a restart of the server.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(120);

/// The longer a wait has lasted, the less a moment more matters.
pub fn poll_interval(started: Instant) -> Duration {
    (started.elapsed() / 20).clamp(SHORTEST_POLL_INTERVAL, LONGEST_POLL_INTERVAL)
}

/// Waits until the tournament has finished or is cancelled, and says which.
pub async fn until_ended(client: &Client, id: &str) -> Result<TournamentStatus> {
    let fetch = async || client.get(&["tournaments", id]).send().await?.read::<TournamentView>();
    let mut summary = fetch().await?.summary;
    let progress = output::progress_bar(0).with_finish(indicatif::ProgressFinish::AndClear);
    let (started, mut last_seen) = (Instant::now(), Instant::now());
    while matches!(summary.status, TournamentStatus::Open | TournamentStatus::Running) {
        progress.set_length(summary.matches.planned());
        progress.set_position(summary.matches.finished + summary.matches.unplayed);
        tokio::time::sleep(poll_interval(started)).await;
        match fetch().await {
            Ok(tournament) => {
                progress.set_message(progress_message(&tournament));
                (summary, last_seen) = (tournament.summary, Instant::now());
            }
            Err(error @ Error::Unavailable { .. }) if last_seen.elapsed() < LONGEST_OUTAGE => {
                progress.set_message(error.to_string());
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(summary.status)
}

fn progress_message(TournamentView { summary, standings, .. }: &TournamentView) -> String {
    if let Some(note) = &summary.note {
        one_line(note)
    } else if summary.status == TournamentStatus::Open {
        format!("open for entries until {}", or_dash(summary.closes_at))
    } else {
        or_dash(standings.first().map(|leader| format!("{} leads with {}", leader.bot, leader.points)))
    }
}
