//! A match that has just ended, as each tally is shown it.

use std::collections::HashMap;
use std::hash::Hash;

use crate::game::{Outcome, Seat};
use crate::protocol::Turn;
use crate::store::{CallBudget, Match, PairRow, PendingResult};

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

    /// Whether its faults count in its bots' public figures. It must have given the usual time, and not be a secret.
    fn counts_in_public(&self) -> bool {
        self.stored.header.settings.is_fair(self.stored.game) && self.stored.contest_hidden != Some(true)
    }
}

/// Both seats of each match whose faults count.
pub fn fair_seats(ended: &[FinishedMatch]) -> impl Iterator<Item = (&FinishedMatch, Seat)> {
    ended.iter().filter(|each| each.counts_in_public()).flat_map(|each| Seat::BOTH.map(|seat| (each, seat)))
}

/// Sums the results of each pair of versions within each group. A match for which `group_of` gives `None` is left out.
pub fn totals_by_pair<G: Copy + Eq + Hash>(
    ended: &[FinishedMatch],
    group_of: impl Fn(&Match) -> Option<G>,
) -> Vec<(G, PairRow)> {
    let mut pairs = HashMap::new();
    for FinishedMatch { stored, outcome, .. } in ended {
        let (Some(group), Some(first), Some(second), Some(outcome)) =
            (group_of(stored), stored.version_a, stored.version_b, outcome)
        else {
            continue;
        };
        let [version_a, version_b] = [first.min(second), first.max(second)];
        let pair = pairs.entry((group, version_a, version_b)).or_insert(PairRow {
            version_a,
            version_b,
            wins_a: 0,
            wins_b: 0,
            draws: 0,
        });
        match outcome.winner {
            None => pair.draws += 1,
            Some(winner) if stored.version(winner) == Some(version_a) => pair.wins_a += 1,
            Some(_) => pair.wins_b += 1,
        }
    }
    pairs.into_iter().map(|((group, ..), pair)| (group, pair)).collect()
}
