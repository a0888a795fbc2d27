//! Decides when the entries have played enough for the final's places to be given.

use super::field::Field;
use crate::protocol::Timestamp;
use crate::service::capacity::Obstacle;
use crate::service::contests::QUALIFYING_MATCHES;
use crate::service::now;
use crate::service::tournaments::has_stayed_away;
use crate::store::{Contest, ContestEntry};

/// An entry that is out of calls is waited for this long after the deadline, so that no owner can hold the final up.
const LONGEST_WAIT_MS: i64 = 48 * 3_600_000;

pub enum Progress {
    /// With the note that says so.
    Playing(String),
    Done,
}

pub fn progress(contest: &Contest, field: &Field, server_started: Timestamp) -> Progress {
    let is_awaited = |entry: &&ContestEntry| match field.obstacle(entry) {
        _ if field.lacks(entry, QUALIFYING_MATCHES) == 0 => false,
        Some(Obstacle::Gone | Obstacle::Paused) => false,
        Some(Obstacle::Offline) => {
            !has_stayed_away(&field.capacity.usage(entry.bot_id).bot, server_started.max(contest.closes_at))
        }
        // That is the platform's fault.
        Some(Obstacle::NoSandbox) | None => true,
        Some(_) => now() < contest.closes_at.plus_ms(LONGEST_WAIT_MS),
    };
    let awaited: Vec<_> = field.entries.iter().filter(is_awaited).collect();
    if awaited.is_empty() && field.under_way.is_empty() {
        return Progress::Done;
    }
    let held_up = awaited.iter().find_map(|entry| {
        let obstacle = field.obstacle(entry)?;
        let patience = if obstacle == Obstacle::Offline { ", and is waited for 10 minutes" } else { "" };
        Some(format!("; {} {obstacle}{patience}", entry.bot))
    });
    Progress::Playing(format!(
        "the entries are qualifying, with at least {QUALIFYING_MATCHES} matches each{}",
        held_up.unwrap_or_default()
    ))
}
