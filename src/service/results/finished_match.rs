//! A match that has just ended, as each tally is shown it.

use crate::game::{Outcome, Seat};
use crate::protocol::Turn;
use crate::store::{CallBudget, Match, PendingResult};

/// `stored` may still be the row from before its end.
pub struct FinishedMatch {
    pub stored: Match,
    pub outcome: Option<Outcome>,
    pub spent: PendingResult,
    /// Empty if they are damaged.
    pub turns: Vec<Turn>,
}

impl FinishedMatch {
    pub fn turns_of(&self, seat: Seat) -> impl Iterator<Item = &Turn> {
        self.turns.iter().filter(move |turn| turn.seat == seat)
    }

    pub fn is_ladder_match(&self) -> bool {
        self.spent.budget_a == CallBudget::Ladder
    }

    /// Whether it gave the usual time, so that its faults count against its bots.
    pub fn was_fair(&self) -> bool {
        self.stored.header.settings.is_fair(self.stored.game)
    }
}

/// Both seats of each match whose faults count.
pub fn fair_seats(ended: &[FinishedMatch]) -> impl Iterator<Item = (&FinishedMatch, Seat)> {
    ended.iter().filter(|each| each.was_fair()).flat_map(|each| Seat::BOTH.map(|seat| (each, seat)))
}
