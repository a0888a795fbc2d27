//! When a tournament match is decided without play, and who loses it.

use super::meeting_match::is_ordered_by_ruling;
use crate::game::{GameId, Outcome, Reason, Seat};
use crate::protocol::Timestamp;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::now;
use crate::store::{Bot, Entry, MeetingRow, Tournament};

/// A polling bot that stays away this long loses by walkover, so that it holds the tournament up no further.
const LONGEST_ABSENCE_MS: i64 = 600_000;

/// Of a polling bot that is not connected.
pub fn has_stayed_away(bot: &Bot, expected_since: Timestamp) -> bool {
    bot.health.seen_at.map_or(expected_since, |seen| seen.max(expected_since)).plus_ms(LONGEST_ABSENCE_MS) < now()
}

/// By seat: whether it kept its match from being played.
#[derive(Clone, Copy)]
pub struct Absence([bool; 2]);

impl Absence {
    /// `None` if the match is to be played, now or later.
    pub fn of(
        tournament: &Tournament,
        meeting: &MeetingRow,
        seated: [&Entry; 2],
        capacity: &Capacity,
        server_started: Timestamp,
    ) -> Option<Self> {
        let obstacle = |entry: &Entry| capacity.obstacle(entry.bot_id, entry.budget);
        let will_not_play = seated.map(|entry| match obstacle(entry) {
            _ if entry.is_out() => true,
            Some(Obstacle::Gone | Obstacle::Paused) => true,
            Some(Obstacle::Offline) => {
                // A bot cannot be blamed for time before the tournament began, or while the server was down.
                let expected_since = server_started.max(tournament.closes_at.unwrap_or(tournament.created_at));
                has_stayed_away(&capacity.usage(entry.bot_id).bot, expected_since)
            }
            _ => false,
        });
        if will_not_play.contains(&true) {
            return Some(Self(will_not_play));
        }
        tournament.deadline.filter(|&deadline| deadline <= now() && !is_ordered_by_ruling(meeting, seated))?;
        // At the deadline, a bot that is merely busy is blamed only if its opponent has no lasting obstacle.
        let obstacles = capacity.obstacles(&seated.map(|entry| (entry.bot_id, entry.budget)));
        let obstacles = [obstacles[0], obstacles[1]];
        if obstacles.contains(&Some(Obstacle::NoSandbox)) {
            // That is the platform's fault.
            return Some(Self([false; 2]));
        }
        let unable = obstacles.map(|obstacle| obstacle.is_some_and(|obstacle| obstacle != Obstacle::Busy));
        Some(Self(if unable.contains(&true) { unable } else { obstacles.map(|obstacle| obstacle.is_some()) }))
    }

    /// A walkover if exactly one seat is to blame. Otherwise `None`, which cancels the match.
    pub fn outcome(self, game: GameId) -> Option<Outcome> {
        let loser = Seat::BOTH.into_iter().find(|seat| self.0[seat.index()] && !self.0[seat.other().index()])?;
        Some(game.worst_loss(loser, Reason::Walkover))
    }
}
