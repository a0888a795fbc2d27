//! What the engine thinks of moves, as the mover's expected score from 0 to 1.

use std::sync::atomic::AtomicBool;

use super::flaws::Flaws;
use super::search::{Limits, afresh, chance, known_moves};
use crate::game::Move;
use crate::game::chess::Chess;

pub struct Verdict {
    /// The index of the best move.
    pub best: usize,
    pub best_chance: f64,
    /// Never above `best_chance`.
    pub played_chance: f64,
}

/// Compares `moves[played]` with the best move. Half of `nodes` finds that, and half scores the two alike.
pub fn judge(game: &Chess, moves: &[Move], played: usize, nodes: u64, stop: &AtomicBool) -> Verdict {
    let (indexes, known) = known_moves(game, moves);
    let half = Limits::nodes(nodes / 2);
    let agreed =
        |best, score: i32| Verdict { best, best_chance: chance(score.into()), played_chance: chance(score.into()) };
    let Some(own) = indexes.iter().position(|&index| index == played) else { return agreed(played, 0) };
    let (best, score) = afresh(half, Flaws::NONE, stop, |search| search.best(game, &known));
    if best == own {
        return agreed(played, score);
    }
    let scores = afresh(half, Flaws::NONE, stop, |search| search.score_each(game, &[known[best], known[own]]));
    if scores[1] >= scores[0] {
        return agreed(played, scores[1]);
    }
    Verdict { best: indexes[best], best_chance: chance(scores[0].into()), played_chance: chance(scores[1].into()) }
}

/// The expected score after each of `moves`, which share the `nodes`.
pub fn judge_all(game: &Chess, moves: &[Move], nodes: u64, stop: &AtomicBool) -> Vec<f64> {
    let (indexes, known) = known_moves(game, moves);
    let scores = afresh(Limits::nodes(nodes), Flaws::NONE, stop, |search| search.score_each(game, &known));
    let mut chances = vec![0.0; moves.len()];
    for (index, score) in indexes.into_iter().zip(scores) {
        chances[index] = chance(score.into());
    }
    chances
}
