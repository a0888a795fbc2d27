//! The engine's network: checkers and a 48-number summary in, layers of 128 and 32, three chances out.

mod gradient;
mod inputs;

use multiversion::multiversion;

pub use gradient::Example;

use super::bear_off;
use super::evaluator::{Chances, Evaluator};
use crate::engine::lanes::{self, Lanes, WIDTH, each_lane, sigmoid, unrolled};
use crate::game::nardy::{OFF, Play, Side};

type Wide = [Lanes; 8];
type Narrow = [Lanes; 2];
const WIDE: usize = 8 * WIDTH;
const SUMMARY: usize = 3 * WIDTH;
/// So many moves go through one layer before the next, while its weights are in the nearest cache.
const BLOCK: usize = 12;

/// Where each part lies among the weights.
mod part {
    use std::ops::Range;

    use super::{SUMMARY, WIDE, inputs};

    const fn after(previous: Range<usize>, lanes: usize) -> Range<usize> {
        previous.end..previous.end + lanes
    }

    pub const MEANINGS: Range<usize> = 0..inputs::OUTLOOKS;
    pub const CHECKERS: Range<usize> = after(MEANINGS, inputs::CHECKER_ROWS * 8);
    /// Like the next, a row for each input and a last one for the bias.
    pub const FIRST: Range<usize> = after(CHECKERS, (SUMMARY + 1) * 8);
    pub const SECOND: Range<usize> = after(FIRST, (WIDE + 1) * 2);
    /// A row for each output.
    pub const OUTPUT: Range<usize> = after(SECOND, 3 * 2);
}

#[derive(Clone)]
pub struct Network {
    pub weights: Vec<Lanes>,
}

/// What the layers computed for one position.
struct Pass {
    first: Wide,
    second_sums: Narrow,
    second: Narrow,
    /// A win, a mars given a win, and being marsed given a loss.
    outputs: [f32; 3],
}

impl Network {
    pub const LANES: usize = part::OUTPUT.end;
    pub const MAGIC: &[u8; 16] = b"botyard nardy 1\n";

    pub fn untrained(rng: &mut fastrand::Rng) -> Self {
        let mut weights: Vec<_> = part::MEANINGS.map(inputs::first_meaning).collect();
        for (part, reach) in [(part::CHECKERS, 0.1), (part::FIRST, 0.2), (part::SECOND, 0.2), (part::OUTPUT, 0.1)] {
            weights.extend(part.map(|_| Lanes(std::array::from_fn(|_| (2.0 * rng.f32() - 1.0) * reach))));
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
        let (mut sums, mut summaries) = ([before; BLOCK], [[Lanes::ZERO; 3]; BLOCK]);
        for plays in plays.chunks(BLOCK) {
            if opponent.is_home() && plays.iter().all(|play| play.after.is_home()) {
                out.extend(plays.iter().filter_map(|play| counted_out(play.after, opponent)));
                continue;
            }
            for (i, play) in plays.iter().enumerate() {
                summaries[i] = self.summary([play.after, opponent]);
                sums[i] = self.patched(before, mover, play);
            }
            for i in 0..plays.len() {
                sums[i] = self.with_summary(sums[i], &summaries[i]);
            }
            for (play, sums) in plays.iter().zip(&sums) {
                let [win, mars, marsed] = self.pass(sums).outputs;
                out.push(counted_out(play.after, opponent).unwrap_or(Chances {
                    win,
                    mars: if mars_possible { win * mars } else { 0.0 },
                    marsed: if play.after.borne_off() == 0 { (1.0 - win) * marsed } else { 0.0 },
                }));
            }
        }
    }

    /// A move changes few checkers, so their rows are patched rather than added up afresh.
    #[inline(always)]
    fn patched(&self, mut sums: Wide, mut side: Side, play: &Play) -> Wide {
        let rows: &[Wide] = self.weights[part::CHECKERS].as_chunks().0;
        for &[from, to] in play.steps.as_slice() {
            lanes::add_scaled(&mut sums, &rows[inputs::checker_row(0, from, side.count(from))], -1.0);
            side = side.step([from, to]);
            if to < OFF {
                lanes::add(&mut sums, &rows[inputs::checker_row(0, to, side.count(to))]);
            }
        }
        sums
    }

    #[inline(always)]
    fn checker_sums(&self, sides: [Side; 2]) -> Wide {
        let rows: &[Wide] = self.weights[part::CHECKERS].as_chunks().0;
        let mut sums: Wide = self.weights[part::FIRST].as_chunks().0[SUMMARY];
        for (owner, side) in sides.into_iter().enumerate() {
            for row in inputs::checker_rows(owner, side) {
                lanes::add(&mut sums, &rows[row]);
            }
        }
        sums
    }

    #[inline(always)]
    fn summary(&self, sides: [Side; 2]) -> [Lanes; 3] {
        inputs::summary(sides, &self.weights[part::MEANINGS])
    }

    #[inline(always)]
    fn with_summary(&self, mut first_sums: Wide, summary: &[Lanes; 3]) -> Wide {
        let rows: &[Wide] = self.weights[part::FIRST].as_chunks().0;
        let mut input = 0;
        while input < SUMMARY {
            lanes::add_scaled(&mut first_sums, &rows[input], summary[input / WIDTH].0[input % WIDTH]);
            input += 1;
        }
        first_sums
    }

    #[inline(always)]
    fn pass(&self, first_sums: &Wide) -> Pass {
        let first = activate(first_sums);

        // Two running sums, so that one addition need not wait for the last.
        let rows: &[Narrow] = self.weights[part::SECOND].as_chunks().0;
        let (mut second_sums, mut odd_sums) = (rows[WIDE], [Lanes::ZERO; 2]);
        let mut unit = 0;
        while unit < WIDE {
            let values = &first[unit / WIDTH].0;
            lanes::add_scaled(&mut second_sums, &rows[unit], values[unit % WIDTH]);
            lanes::add_scaled(&mut odd_sums, &rows[unit + 1], values[(unit + 1) % WIDTH]);
            unit += 2;
        }
        lanes::add(&mut second_sums, &odd_sums);
        let second_sums = lanes::settled(second_sums);
        let second = lanes::settled(activate(&second_sums));

        let rows: &[Narrow] = self.weights[part::OUTPUT].as_chunks().0;
        let mut outputs = [0.0; 3];
        unrolled!(k < 3 => outputs[k] = sigmoid(lanes::dot(&rows[k], &second)));
        Pass { first, second_sums, second, outputs }
    }
}

/// The chances where they need no network.
#[inline(always)]
fn counted_out(after: Side, opponent: Side) -> Option<Chances> {
    match after {
        Side::EMPTY => Some(Chances::won_against(opponent)),
        _ if after.is_home() && opponent.is_home() => Some(bear_off::chances(after, opponent)),
        _ => None,
    }
}

/// A rectifier with a rounded knee: 0 below -2, the sum itself above 2, a parabola between.
#[inline(always)]
fn activate<const N: usize>(sums: &[Lanes; N]) -> [Lanes; N] {
    let mut values = *sums;
    unrolled!(i < N => {
        let x = &mut values[i];
        let gate = each_lane!(I => 0.25 * x.0[I] + 0.5);
        let gate = each_lane!(I => if gate.0[I] > 0.0 { gate.0[I] } else { 0.0 });
        *x = x.times(&each_lane!(I => if gate.0[I] < 1.0 { gate.0[I] } else { 1.0 }));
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
