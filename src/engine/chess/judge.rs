//! Scores moves for analysis, as the mover's expected result from 0 to 1.

use std::sync::atomic::{AtomicBool, Ordering};

use cozy_chess as cozy;

use super::context::{Limits, with_new_tables};
use super::handicap::Handicap;
use super::score::expected_result;
use super::search::{best_move, known_moves, score_each};
use crate::engine::judge::{Effort, Judge, MoveJudgement};
use crate::game::chess::Chess;
use crate::game::{Move, Phase, State};

impl Judge for Chess {
    fn judge_move(&self, moves: &[Move], played: usize, effort: Effort, stop: &AtomicBool) -> Option<MoveJudgement> {
        let found = judge(self, moves, played, effort.nodes, stop);
        let loss = 2.0 * (found.best_chance - found.played_chance);
        (!stop.load(Ordering::Relaxed)).then_some(MoveJudgement {
            best: found.best,
            loss,
            win_chance: found.played_chance,
        })
    }

    fn values(&self, moves: &[Move], effort: Effort, stop: &AtomicBool) -> Option<Vec<f64>> {
        let values = judge_all(self, moves, effort.nodes, stop).into_iter().map(|score| 2.0 * score - 1.0);
        (!stop.load(Ordering::Relaxed)).then(|| values.collect())
    }
}

/// How a move that was played compares with the engine's best.
pub struct MoveComparison {
    /// The index of the best move.
    pub best: usize,
    pub best_chance: f64,
    /// Never above `best_chance`.
    pub played_chance: f64,
}

/// The moves that set off no mine, with their indexes. A search knows nothing of mines, so only these can be left to it.
fn safe_moves(game: &Chess, moves: &[Move]) -> (Vec<usize>, Vec<cozy::Move>) {
    let (indexes, known) = known_moves(game, moves);
    indexes.into_iter().zip(known).filter(|&(_, chosen)| !game.sets_off_mine(chosen)).unzip()
}

/// The mover's expected score once `chosen` has been played and its man is gone. `None` if it sets off no mine.
fn chance_after_blast(game: &Chess, chosen: &Move, nodes: u64, stop: &AtomicBool) -> Option<f64> {
    let mut next = game.clone();
    next.make(game.find(chosen).filter(|&found| game.sets_off_mine(found))?);
    if let Phase::Over(outcome) = next.phase() {
        return Some(outcome.score(game.mover()));
    }
    let replies = (&next as &dyn State).moves();
    let (_, safe) = safe_moves(&next, &replies);
    let replies = if safe.is_empty() { known_moves(&next, &replies).1 } else { safe };
    let (_, score) =
        with_new_tables(Limits::nodes(nodes), Handicap::NONE, stop, |context| best_move(context, &next, &replies));
    Some(1.0 - expected_result(score.into()))
}

/// Compares `moves[played]` with the best move. Half of `nodes` goes to finding the best move, and half to searching
/// both moves to the same depth.
pub fn judge(game: &Chess, moves: &[Move], played: usize, nodes: u64, stop: &AtomicBool) -> MoveComparison {
    let (indexes, known) = safe_moves(game, moves);
    let half = Limits::nodes(nodes / 2);
    let no_better_move = |best, score: i32| MoveComparison {
        best,
        best_chance: expected_result(score.into()),
        played_chance: expected_result(score.into()),
    };
    let search = || with_new_tables(half, Handicap::NONE, stop, |context| best_move(context, game, &known));
    let Some(own) = indexes.iter().position(|&index| index == played) else {
        let played_chance = chance_after_blast(game, &moves[played], nodes / 2, stop).unwrap_or(0.5);
        let best = (!known.is_empty()).then(search).map(|(best, score)| (indexes[best], expected_result(score.into())));
        let (best, best_chance) = best.filter(|&(_, chance)| chance > played_chance).unwrap_or((played, played_chance));
        return MoveComparison { best, best_chance, played_chance };
    };
    let (best, score) = search();
    if best == own {
        return no_better_move(played, score);
    }
    let scores =
        with_new_tables(half, Handicap::NONE, stop, |context| score_each(context, game, &[known[best], known[own]]));
    if scores[1] >= scores[0] {
        return no_better_move(played, scores[1]);
    }
    MoveComparison {
        best: indexes[best],
        best_chance: expected_result(scores[0].into()),
        played_chance: expected_result(scores[1].into()),
    }
}

/// The expected score after each of `moves`, which share the `nodes`.
pub fn judge_all(game: &Chess, moves: &[Move], nodes: u64, stop: &AtomicBool) -> Vec<f64> {
    let (indexes, known) = safe_moves(game, moves);
    let scores =
        with_new_tables(Limits::nodes(nodes), Handicap::NONE, stop, |context| score_each(context, game, &known));
    let share = nodes / moves.len().max(1) as u64;
    let mut chances: Vec<_> =
        moves.iter().map(|chosen| chance_after_blast(game, chosen, share, stop).unwrap_or(0.0)).collect();
    for (index, score) in indexes.into_iter().zip(scores) {
        chances[index] = expected_result(score.into());
    }
    chances
}
