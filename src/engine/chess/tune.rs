//! Fits the evaluation's weights to the scores that a teacher gives to positions from self-play.

use std::sync::atomic::AtomicBool;

use cozy_chess::{self as cozy, Color};

use super::eval::{self, FULL_PHASE, FULL_SCALE};
use super::flaws::Flaws;
use super::memory::Memory;
use super::search::{CHANCE_SCALE, Limits, Search, chance};
use super::terms::{self, Tally};
use super::weights::{MATERIAL, SQUARE, TEMPO, TERMS, TUNED, Weights};
use crate::game::chess::{Chess, all_moves};
use crate::game::{Game, GameId, Phase, Seed};

const LIMITS: Limits = Limits { depth: 2, nodes: 200 };
const NOISE: i32 = 25;
/// A match is cut short at this score.
const HOPELESS: i32 = 750;
const PLAIN_TEMPO: [f64; 2] = [22.0, 18.0];
const STEPS: usize = 300;
const STEP_SIZE: f64 = 2.0;
/// Holds a weight near its old value, as much as a few dozen positions would.
const INERTIA: f64 = 6e-5;
/// A larger miss is mostly a tactic that no static term could see, so it pulls little harder.
const OUTLIER: f64 = 0.07;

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
    /// `score` is the teacher's, in centipawns for the side to move.
    pub fn new(position: &cozy::Board, score: i32) -> Self {
        let target = chance(f64::from(if position.side_to_move() == Color::White { score } else { -score }));
        let mut counts = Counts([0; TERMS]);
        terms::tally(position, &mut counts);
        let terms = (0..).zip(counts.0).filter(|&(_, count)| count != 0).map(|(term, count)| (term, count as i8));
        let mover = position.side_to_move();
        let leader = if eval::evaluate(position) > 0 { mover } else { !mover };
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

/// The quiet positions of one quick match of the engine against itself. It errs, for variety.
pub fn self_play(seed: &Seed) -> Vec<cozy::Board> {
    // An eighth of the matches are Chess960, for other kinds of position.
    let number = Some(seed.draw("position", 0) % (8 * 960)).filter(|&number| number < 960).unwrap_or(518);
    let mut game = Chess::at(GameId::Chess960, cozy::Board::chess960_startpos(number as u32));
    let (mut memory, stop) = (Memory::for_nodes(16 * LIMITS.nodes), AtomicBool::new(false));
    let mut quiet = Vec::new();
    while matches!(game.phase(), Phase::Choose(_)) && game.now().halfmove_clock() < 24 {
        let (moves, ply) = (all_moves(game.now()), game.moves().len() as u64);
        let flaws =
            Flaws { noise: if ply < 10 { 3 * NOISE } else { NOISE }, blindness: 0, entropy: seed.draw("move", ply) };
        let search = Search { memory: &mut memory, limits: LIMITS, flaws, stop: &stop };
        let (best, score) = search.best(&game, &moves);
        if score.abs() > HOPELESS {
            break;
        }
        // Neighbouring positions teach much the same, so only some are kept.
        if ply >= 6 && seed.draw("keep", ply).is_multiple_of(2) && is_quiet(game.now(), moves[best]) {
            quiet.push(game.now().clone());
        }
        game.make(moves[best]);
    }
    quiet
}

/// Whether a static evaluation can be fair to a position with this best move.
pub fn is_quiet(position: &cozy::Board, best: cozy::Move) -> bool {
    position.checkers().is_empty()
        && best.promotion.is_none()
        && !position.colors(!position.side_to_move()).has(best.to)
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
            let inertia = if (MATERIAL..SQUARE).contains(&term) || term == TEMPO { 0.0 } else { INERTIA };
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
    let errors = [error(&old), error(&weights)];
    // The teacher's search finds tactics for the mover. That much tempo would count them twice in ours.
    weights[TEMPO] = PLAIN_TEMPO;
    let rounded = Weights(weights.map(|pair| pair.map(|weight| weight.round() as i32)));
    Fit { weights: rounded.to_text(), errors }
}

/// The gradient of the summed pseudo-Huber loss.
fn slopes(samples: &[Sample], weights: &[[f64; 2]]) -> [[f64; 2]; TERMS] {
    let mut slopes = [[0.0; 2]; TERMS];
    for sample in samples {
        let predicted = sample.predict(weights);
        let miss = predicted - sample.target;
        let pull = miss / (1.0 + (miss / OUTLIER).powi(2)).sqrt() * predicted * (1.0 - predicted) / CHANCE_SCALE;
        let pulls = sample.shares.map(|share| share * pull);
        for &(term, count) in &sample.terms {
            let slope = &mut slopes[usize::from(term)];
            *slope = [0, 1].map(|stage| slope[stage] + pulls[stage] * f64::from(count));
        }
    }
    slopes
}
