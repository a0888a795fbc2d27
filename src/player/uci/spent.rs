//! The time that an engine with a time control of its own has used in each match.

use std::collections::VecDeque;

use uuid::Uuid;

use crate::game::Seat;

/// `host` and `connect` never learn that a match has ended, so the clocks that have stood longest make room.
const MOST_KEPT: usize = 20_000;

#[derive(Default)]
pub struct SpentTimes(VecDeque<Spent>);

pub struct Spent {
    match_id: Uuid,
    seat: Seat,
    /// The turn on which time was last charged.
    turn: u32,
    pub ms: u64,
}

impl SpentTimes {
    /// The seat's time before `turn`, to be put back once that turn is added. Requests outside a match may share an
    /// id, so a turn that does not follow the last one starts a new clock.
    pub fn take(&mut self, match_id: Uuid, seat: Seat, turn: u32) -> Spent {
        let place = self.0.iter().rposition(|spent| (spent.match_id, spent.seat) == (match_id, seat));
        let earlier = place.and_then(|place| self.0.remove(place)).filter(|earlier| earlier.turn < turn);
        Spent { match_id, seat, turn, ms: earlier.map_or(0, |earlier| earlier.ms) }
    }

    pub fn put(&mut self, spent: Spent) {
        self.0.push_back(spent);
        if self.0.len() > MOST_KEPT {
            self.0.pop_front();
        }
    }

    pub fn forget(&mut self, match_id: Uuid) {
        self.0.retain(|spent| spent.match_id != match_id);
    }
}
