//! Scores moves for analysis, by searching the position after each.

use std::sync::atomic::{AtomicBool, Ordering};

use super::player::{DEFAULT_LEVEL, playouts_at, steps_per_match};
use super::search::{Estimate, Search, for_seat};
use crate::engine::judge::{Effort, Judge, MoveJudgement};
use crate::game::{GameId, Move, Phase, State};

/// A move counts as worse only by more than this many standard errors, so that noise is not called a mistake.
const LEAST_ERRORS: f64 = 2.0;
/// Of a script, for a whole match: some seconds.
const STEPS_PER_ANALYSIS: u64 = 150_000_000;
const FEWEST_PLAYOUTS: u32 = 8;
/// Analysis gives the same answer every time.
const SEED: u64 = 0;

pub struct SearchJudge<'a> {
    pub game: GameId,
    pub position: &'a dyn State,
}

impl SearchJudge<'_> {
    fn playouts(&self, effort: Effort) -> u32 {
        // Both seats are judged, with up to three searches of half the playouts each.
        let affordable = STEPS_PER_ANALYSIS / (3 * steps_per_match(self.game, 1)).max(1);
        let usual = u64::from(playouts_at(self.game, DEFAULT_LEVEL)).min(affordable);
        (usual * effort.nodes / Effort::default().nodes).min(1_000_000) as u32
    }

    /// The mover's expected score after `chosen`.
    fn after(&self, chosen: &Move, playouts: u32, stop: &AtomicBool) -> Option<Estimate> {
        let Phase::Choose(mover) = self.position.phase() else { return None };
        let mut next = dyn_clone::clone_box(self.position);
        next.apply(chosen).ok()?;
        let estimate = Search::run(&*next, playouts.max(FEWEST_PLAYOUTS), SEED, stop).estimate();
        let is_whole = !stop.load(Ordering::Relaxed) && next.failure().is_none();
        is_whole.then_some(Estimate { value: for_seat(mover, estimate.value), ..estimate })
    }
}

impl Judge for SearchJudge<'_> {
    fn judge_move(&self, moves: &[Move], played: usize, effort: Effort, stop: &AtomicBool) -> Option<MoveJudgement> {
        let playouts = self.playouts(effort) / 2;
        let own = self.after(&moves[played], playouts, stop)?;
        let no_better_move = MoveJudgement { best: played, loss: 0.0, win_chance: own.value };
        let search = || Search::run(self.position, playouts.max(FEWEST_PLAYOUTS), SEED, stop).best();
        let Some(best) = (moves.len() > 1).then(search).flatten().filter(|&best| best != played) else {
            return Some(no_better_move);
        };
        let better = self.after(&moves[best], playouts, stop)?;
        let gap = better.value - own.value;
        let is_clear = gap > LEAST_ERRORS * better.error.hypot(own.error);
        Some(if is_clear { MoveJudgement { best, loss: 2.0 * gap, ..no_better_move } } else { no_better_move })
    }

    fn values(&self, moves: &[Move], effort: Effort, stop: &AtomicBool) -> Option<Vec<f64>> {
        let playouts = 2 * self.playouts(effort) / moves.len().max(1) as u32;
        moves.iter().map(|chosen| Some(2.0 * self.after(chosen, playouts, stop)?.value - 1.0)).collect()
    }
}
