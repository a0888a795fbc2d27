//! Improves the evaluation's weights by self-play. Each quiet position is fitted to a blend of the
//! scores that the search found later in its match, and the result.

use std::sync::atomic::AtomicBool;

use cozy_chess::{self as cozy, Color};

use super::eval::{self, FULL_PHASE, FULL_SCALE, Tally};
use super::flaws::Flaws;
use super::memory::Memory;
use super::search::{CHANCE_SCALE, Limits, Search, chance};
use super::weights::{MATERIAL, SQUARE, TERMS, TUNED, Weights};
use crate::game::chess::{Chess, all_moves};
use crate::game::{Game, GameId, Phase, Seat, Seed};

/// How much of a position's target is handed down from the next one.
const LAMBDA: f64 = 0.9;
const NOISE: i32 = 25;
const RANDOM_PLIES: u64 = 4;
const MAX_PLIES: usize = 220;
/// A match is cut short at this score.
const HOPELESS: i32 = 900;
const STEPS: usize = 200;
const STEP_SIZE: f64 = 1.5;
/// Holds a weight near its old value, as much as a few dozen positions would.
const INERTIA: f64 = 2e-3;

pub struct Sample {
    /// The terms that are not zero, and their counts.
    terms: Vec<(u16, i8)>,
    /// The shares of the middlegame and endgame weights in the score.
    shares: [f64; 2],
    /// White's expected result.
    target: f64,
}

struct Counts([i32; TERMS]);

impl Tally for Counts {
    fn add(&mut self, term: usize, count: i32) {
        self.0[term] += count;
    }
}

impl Sample {
    pub fn new(position: &cozy::Board, target: f64) -> Self {
        let mut counts = Counts([0; TERMS]);
        eval::tally(position, &mut counts);
        let terms = (0..).zip(counts.0).filter(|&(_, count)| count != 0).map(|(term, count)| (term, count as i8));
        let mover = position.side_to_move();
        let leader = if eval::evaluate(&TUNED, position) > 0 { mover } else { !mover };
        let scale = f64::from(eval::scale(position, leader)) / f64::from(FULL_SCALE);
        let middle = f64::from(eval::phase(position)) / f64::from(FULL_PHASE);
        Self { terms: terms.collect(), shares: [middle * scale, (1.0 - middle) * scale], target }
    }

    fn predict(&self, weights: &[[f64; 2]]) -> f64 {
        let sums = self.terms.iter().fold([0.0; 2], |sums, &(term, count)| {
            [0, 1].map(|stage| sums[stage] + weights[usize::from(term)][stage] * f64::from(count))
        });
        chance(sums[0] * self.shares[0] + sums[1] * self.shares[1])
    }
}

/// Plays the engine against itself, and gives the quiet positions with their targets.
pub fn self_play(seed: &Seed, nodes: u64) -> Vec<(cozy::Board, f64)> {
    // A quarter of the matches are Chess960, for other kinds of position.
    let number = Some(seed.draw("position", 0) % (4 * 960)).filter(|&number| number < 960).unwrap_or(518);
    let mut game = Chess::at(GameId::Chess960, cozy::Board::chess960_startpos(number as u32));
    let (mut memory, stop) = (Memory::for_nodes(16 * nodes), AtomicBool::new(false));
    let mut judged = Vec::new();
    let mut target = loop {
        if let Phase::Over(outcome) = game.phase() {
            break outcome.score(Seat::FIRST);
        }
        let (position, moves, ply) = (game.now().clone(), all_moves(game.now()), game.moves().len());
        let entropy = seed.draw("move", ply as u64);
        if (ply as u64) < RANDOM_PLIES {
            game.make(moves[(entropy % moves.len() as u64) as usize]);
            continue;
        }
        let flaws = Flaws { noise: if ply < 20 { NOISE } else { 0 }, blindness: 0, entropy };
        let search = Search { weights: &TUNED, memory: &mut memory, limits: Limits::nodes(nodes), flaws, stop: &stop };
        let (best, score) = search.best(&game, &moves);
        let for_white = chance(f64::from(if position.side_to_move() == Color::White { score } else { -score }));
        if score.abs() > HOPELESS || ply > MAX_PLIES {
            break for_white;
        }
        let is_quiet = position.checkers().is_empty()
            && position.halfmove_clock() < 30
            && moves[best].promotion.is_none()
            && !position.colors(!position.side_to_move()).has(moves[best].to);
        judged.push((is_quiet.then_some(position), for_white));
        game.make(moves[best]);
    };
    let blended = judged.into_iter().rev().filter_map(|(position, for_white)| {
        target = LAMBDA * target + (1.0 - LAMBDA) * for_white;
        Some((position?, target))
    });
    blended.collect()
}

pub struct Fit {
    /// The text of a new `weights.txt`.
    pub weights: String,
    /// The mean squared error on the samples that were held out, before and after.
    pub errors: [f64; 2],
}

/// Descends from the present weights with Adam, on all but the last tenth of the samples.
pub fn fit(samples: &[Sample]) -> Fit {
    let (training, held_out) = samples.split_at(samples.len() - samples.len() / 10);
    let old = TUNED.0.map(|pair| pair.map(f64::from));
    let (mut weights, mut momentum, mut spread) = (old, [[0.0; 2]; TERMS], [[0.0; 2]; TERMS]);
    for step in 0..STEPS {
        let slopes = slopes(training, &weights);
        let size = STEP_SIZE * (1.0 - step as f64 / STEPS as f64);
        for (term, stage) in (0..TERMS).flat_map(|term| [(term, 0), (term, 1)]) {
            let inertia = if (MATERIAL..SQUARE).contains(&term) { 0.0 } else { INERTIA };
            let slope = slopes[term][stage] + inertia * (weights[term][stage] - old[term][stage]);
            momentum[term][stage] += 0.1 * (slope - momentum[term][stage]);
            spread[term][stage] += 0.02 * (slope * slope - spread[term][stage]);
            weights[term][stage] -= size * momentum[term][stage] / (spread[term][stage].sqrt() + 1e-9);
        }
    }
    let error = |weights: &[[f64; 2]]| {
        let squares = held_out.iter().map(|sample| (sample.predict(weights) - sample.target).powi(2));
        squares.sum::<f64>() / held_out.len().max(1) as f64
    };
    let rounded = Weights(weights.map(|pair| pair.map(|weight| weight.round() as i32)));
    Fit { weights: rounded.to_text(), errors: [error(&old), error(&weights)] }
}

/// The gradient of half the summed squared error.
fn slopes(samples: &[Sample], weights: &[[f64; 2]]) -> [[f64; 2]; TERMS] {
    let mut slopes = [[0.0; 2]; TERMS];
    for sample in samples {
        let predicted = sample.predict(weights);
        let pull = (predicted - sample.target) * predicted * (1.0 - predicted) / CHANCE_SCALE;
        let pulls = sample.shares.map(|share| share * pull);
        for &(term, count) in &sample.terms {
            let slope = &mut slopes[usize::from(term)];
            *slope = [0, 1].map(|stage| slope[stage] + pulls[stage] * f64::from(count));
        }
    }
    slopes
}
