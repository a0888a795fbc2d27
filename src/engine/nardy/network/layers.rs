//! The network's weights and forward pass. Its inputs are the checkers and a summary of 48 numbers, its hidden layers
//! have 128 and 32 units, and its outputs are the three `Chances`.

use multiversion::multiversion;

use super::inputs;
use crate::engine::nardy::bear_off;
use crate::engine::nardy::evaluator::{Chances, Evaluator};
use crate::engine::simd::{self, F32x16, WIDTH, elementwise, sigmoid, unrolled};
use crate::game::nardy::{OFF, Play, Side};

pub(super) type FirstLayer = [F32x16; 8];
pub(super) type SecondLayer = [F32x16; 2];
pub(super) const FIRST_UNITS: usize = 8 * WIDTH;
pub(super) const SUMMARY_INPUTS: usize = 3 * WIDTH;
/// Moves go through a layer in blocks of this many, while the layer's weights are in the L1 cache.
const BLOCK: usize = 12;

/// Where each part lies among the weights.
pub(super) mod part {
    use std::ops::Range;

    use super::{FIRST_UNITS, SUMMARY_INPUTS, inputs};

    const fn after(previous: Range<usize>, vectors: usize) -> Range<usize> {
        previous.end..previous.end + vectors
    }

    pub const EMBEDDINGS: Range<usize> = 0..inputs::POINT_PATTERNS;
    pub const CHECKERS: Range<usize> = after(EMBEDDINGS, inputs::CHECKER_ROWS * 8);
    /// This and `SECOND` have a row for each of the layer's inputs, and a last row for its bias.
    pub const FIRST: Range<usize> = after(CHECKERS, (SUMMARY_INPUTS + 1) * 8);
    pub const SECOND: Range<usize> = after(FIRST, (FIRST_UNITS + 1) * 2);
    /// A row for each output.
    pub const OUTPUT: Range<usize> = after(SECOND, 3 * 2);
}

#[derive(Clone)]
pub struct Network {
    pub weights: Vec<F32x16>,
}

/// What the layers computed for one position.
pub(super) struct Activations {
    pub first: FirstLayer,
    pub second_sums: SecondLayer,
    pub second: SecondLayer,
    /// The chance of a win, of a mars given a win, and of being marsed given a loss.
    pub outputs: [f32; 3],
}

impl Network {
    pub const VECTORS: usize = part::OUTPUT.end;
    pub const MAGIC: &[u8; 16] = b"botyard nardy 1\n";

    pub fn untrained(rng: &mut fastrand::Rng) -> Self {
        let mut weights: Vec<_> = part::EMBEDDINGS.map(inputs::initial_embedding).collect();
        for (part, spread) in [(part::CHECKERS, 0.1), (part::FIRST, 0.2), (part::SECOND, 0.2), (part::OUTPUT, 0.1)] {
            weights.extend(part.map(|_| F32x16(std::array::from_fn(|_| (2.0 * rng.f32() - 1.0) * spread))));
        }
        Self { weights }
    }

    /// The same as `evaluate`, with only the instructions that every processor of this family has.
    pub fn evaluate_portably(&self, mover: Side, opponent: Side, plays: &[Play], out: &mut Vec<Chances>) {
        self.evaluate_inline(mover, opponent, plays, out);
    }

    #[inline(always)]
    fn evaluate_inline(&self, mover: Side, opponent: Side, plays: &[Play], out: &mut Vec<Chances>) {
        let before = self.checker_sums([mover, opponent]);
        let mars_possible = opponent.borne_off() == 0;
        let (mut sums, mut summaries) = ([before; BLOCK], [[F32x16::ZERO; 3]; BLOCK]);
        for plays in plays.chunks(BLOCK) {
            if opponent.is_home() && plays.iter().all(|play| play.after.is_home()) {
                out.extend(plays.iter().filter_map(|play| exact_chances(play.after, opponent)));
                continue;
            }
            for (i, play) in plays.iter().enumerate() {
                summaries[i] = self.summary([play.after, opponent]);
                sums[i] = self.sums_after(before, mover, play);
            }
            for i in 0..plays.len() {
                sums[i] = self.with_summary(sums[i], &summaries[i]);
            }
            for (i, play) in plays.iter().enumerate() {
                let [win, mars, marsed] = self.forward(&sums[i]).outputs;
                out.push(exact_chances(play.after, opponent).unwrap_or(Chances {
                    win,
                    mars: if mars_possible { win * mars } else { 0.0 },
                    marsed: if play.after.borne_off() == 0 { (1.0 - win) * marsed } else { 0.0 },
                }));
            }
        }
    }

    /// The first layer's sums after `play`. A move changes few checkers, so updating the sums is cheaper than computing
    /// them again.
    #[inline(always)]
    fn sums_after(&self, mut sums: FirstLayer, mut side: Side, play: &Play) -> FirstLayer {
        let rows: &[FirstLayer] = self.weights[part::CHECKERS].as_chunks().0;
        for &[from, to] in play.steps.as_slice() {
            simd::add_scaled(&mut sums, &rows[inputs::checker_row(0, from, side.count(from))], -1.0);
            side = side.step([from, to]);
            if to < OFF {
                simd::add(&mut sums, &rows[inputs::checker_row(0, to, side.count(to))]);
            }
        }
        sums
    }

    #[inline(always)]
    pub(super) fn checker_sums(&self, sides: [Side; 2]) -> FirstLayer {
        let rows: &[FirstLayer] = self.weights[part::CHECKERS].as_chunks().0;
        let mut sums: FirstLayer = self.weights[part::FIRST].as_chunks().0[SUMMARY_INPUTS];
        for (owner, side) in sides.into_iter().enumerate() {
            for row in inputs::checker_rows(owner, side) {
                simd::add(&mut sums, &rows[row]);
            }
        }
        sums
    }

    #[inline(always)]
    pub(super) fn summary(&self, sides: [Side; 2]) -> [F32x16; 3] {
        inputs::summary(sides, &self.weights[part::EMBEDDINGS])
    }

    #[inline(always)]
    pub(super) fn with_summary(&self, mut first_sums: FirstLayer, summary: &[F32x16; 3]) -> FirstLayer {
        let rows: &[FirstLayer] = self.weights[part::FIRST].as_chunks().0;
        let mut input = 0;
        while input < SUMMARY_INPUTS {
            simd::add_scaled(&mut first_sums, &rows[input], summary[input / WIDTH].0[input % WIDTH]);
            input += 1;
        }
        first_sums
    }

    #[inline(always)]
    pub(super) fn forward(&self, first_sums: &FirstLayer) -> Activations {
        let first = activate(first_sums);

        // There are two running sums, so that an addition need not wait for the one before it.
        let rows: &[SecondLayer] = self.weights[part::SECOND].as_chunks().0;
        let (mut second_sums, mut odd_sums) = (rows[FIRST_UNITS], [F32x16::ZERO; 2]);
        let mut unit = 0;
        while unit < FIRST_UNITS {
            let values = &first[unit / WIDTH].0;
            simd::add_scaled(&mut second_sums, &rows[unit], values[unit % WIDTH]);
            simd::add_scaled(&mut odd_sums, &rows[unit + 1], values[(unit + 1) % WIDTH]);
            unit += 2;
        }
        simd::add(&mut second_sums, &odd_sums);
        let second_sums = simd::force_store(second_sums);
        let second = simd::force_store(activate(&second_sums));

        let rows: &[SecondLayer] = self.weights[part::OUTPUT].as_chunks().0;
        let mut outputs = [0.0; 3];
        unrolled!(k < 3 => outputs[k] = sigmoid(simd::dot(&rows[k], &second)));
        Activations { first, second_sums, second, outputs }
    }
}

/// The chances of a position that needs no network, because the match is over or the bear-off table covers it.
#[inline(always)]
fn exact_chances(after: Side, opponent: Side) -> Option<Chances> {
    match after {
        Side::EMPTY => Some(Chances::won_against(opponent)),
        _ if after.is_home() && opponent.is_home() => Some(bear_off::chances(after, opponent)),
        _ => None,
    }
}

/// The hard-swish activation: 0 below -2, the input itself above 2, and a parabola in between.
#[inline(always)]
fn activate<const N: usize>(sums: &[F32x16; N]) -> [F32x16; N] {
    let mut values = *sums;
    unrolled!(i < N => {
        let x = &mut values[i];
        let gate = elementwise!(I => 0.25 * x.0[I] + 0.5);
        let gate = elementwise!(I => if gate.0[I] > 0.0 { gate.0[I] } else { 0.0 });
        *x = x.times(&elementwise!(I => if gate.0[I] < 1.0 { gate.0[I] } else { 1.0 }));
    });
    values
}

impl Evaluator for Network {
    fn evaluate(&self, mover: Side, opponent: Side, plays: &[Play], out: &mut Vec<Chances>) {
        evaluate_with_vectors(self, mover, opponent, plays, out);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt", "x86_64+avx2+bmi1+bmi2+popcnt"))]
fn evaluate_with_vectors(network: &Network, mover: Side, opponent: Side, plays: &[Play], out: &mut Vec<Chances>) {
    network.evaluate_inline(mover, opponent, plays, out);
}

/// The instructions that `evaluate` uses on this processor.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt", "x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn vector_instructions() -> &'static str {
    multiversion::target::match_target! {
        "x86_64+avx512f" => "AVX-512",
        "x86_64+avx2" => "AVX2",
        _ => "portable",
    }
}
