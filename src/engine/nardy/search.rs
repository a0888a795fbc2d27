//! Expectimax over the 21 rolls. Depth 1 is the network's view of the mover's own move.

use std::sync::atomic::{AtomicBool, Ordering};

use super::evaluator::{Chances, Evaluator, rolls};
use crate::game::Steps;
use crate::game::nardy::{Play, Rules, Side, list_plays};

pub const MAX_DEPTH: u8 = 5;

/// To be searched to depth 2, 3 and so on, a move must be among so many, and within so many points of the best.
const FILTERS: [(usize, f32); MAX_DEPTH as usize - 1] = [(10, 0.1), (5, 0.04), (3, 0.015), (2, 0.01)];

pub struct Search<'a> {
    evaluator: &'a dyn Evaluator,
    rules: Rules,
    stop: &'a AtomicBool,
    plays: Vec<Play>,
    chances: Vec<Chances>,
}

impl<'a> Search<'a> {
    pub fn new(evaluator: &'a dyn Evaluator, rules: Rules, stop: &'a AtomicBool) -> Self {
        Self { evaluator, rules, stop, plays: Vec::new(), chances: Vec::new() }
    }

    /// The mover's chances after each of `plays`, at depth 1.
    pub fn glance(&self, mover: Side, opponent: Side, plays: &[Play]) -> Vec<Chances> {
        let mut chances = Vec::with_capacity(plays.len());
        self.evaluator.evaluate(mover, opponent, plays, &mut chances);
        chances
    }

    /// Where the move that looks best at depth 1, or a pass, leaves the mover, and its chances there.
    pub fn best_at_a_glance(&mut self, mover: Side, opponent: Side, dice: [u8; 2]) -> (Side, Chances) {
        list_plays(self.rules, mover, opponent, dice, &mut self.plays);
        if self.plays.is_empty() {
            self.plays.push(Play { after: mover, steps: Steps::NONE });
        }
        self.chances.clear();
        self.evaluator.evaluate(mover, opponent, &self.plays, &mut self.chances);
        let mut best = 0;
        for index in 1..self.chances.len() {
            if self.chances[index].equity() > self.chances[best].equity() {
                best = index;
            }
        }
        (self.plays[best].after, self.chances[best])
    }

    /// What a roll is worth to the mover. Below the root only the move that looks best is followed.
    /// Like all that return an `Option` here, it gives `None` once stopped.
    pub fn roll_value(&mut self, mover: Side, opponent: Side, dice: [u8; 2], depth: u8) -> Option<Chances> {
        let (after, chances) = self.best_at_a_glance(mover, opponent, dice);
        self.deepen(after, opponent, chances, depth)
    }

    /// The chances at `depth` of a side that has moved to `after`, given those at depth 1.
    pub fn deepen(&mut self, after: Side, opponent: Side, glanced: Chances, depth: u8) -> Option<Chances> {
        if depth <= 1 || after == Side::EMPTY {
            return Some(glanced);
        }
        if self.stop.load(Ordering::Relaxed) {
            return None;
        }
        let mut mean = Chances::default();
        for (dice, chance) in rolls() {
            mean = mean.plus(self.roll_value(opponent, after, dice, depth - 1)?, chance);
        }
        Some(mean.for_opponent())
    }

    /// The index of the best of `plays`, by the deepest round that could be finished. The search
    /// ends early once only one move is still worth a look.
    pub fn best(&mut self, mover: Side, opponent: Side, plays: &[Play], depth: u8) -> Option<usize> {
        let glanced = self.glance(mover, opponent, plays);
        let mut ranked: Vec<_> = glanced.iter().map(|chances| chances.equity()).enumerate().collect();
        // Where the result is settled all moves are worth the same, and the brisk one looks right.
        let sort = |ranked: &mut Vec<(usize, f32)>| {
            let brisk = |index: usize| plays[index].after.borne_off();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| brisk(b.0).cmp(&brisk(a.0))));
        };
        sort(&mut ranked);
        for (depth, (most, margin)) in (2..=depth).zip(FILTERS) {
            let best = ranked.first()?.1;
            ranked.truncate(most);
            ranked.retain(|&(_, equity)| equity >= best - margin);
            if ranked.len() <= 1 {
                break;
            }
            let deeper = ranked.iter().map_while(|&(index, _)| {
                Some((index, self.deepen(plays[index].after, opponent, glanced[index], depth)?.equity()))
            });
            let deeper: Vec<_> = deeper.collect();
            // A round cut short still counts, since it began with the best so far.
            if deeper.is_empty() {
                break;
            }
            ranked = deeper;
            sort(&mut ranked);
        }
        ranked.first().map(|&(index, _)| index)
    }
}
