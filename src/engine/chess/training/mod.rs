//! Trains the evaluation's network on a teacher's scores. The examples and the seed fix the result.

mod example;
mod lesson;

pub use example::Example;
pub use lesson::Lesson;
use multiversion::multiversion;

use super::network::{INPUTS, OUTPUT_GRAIN, OUTPUT_SCALE, ROWS, SUM_GRAIN, UNITS};
use crate::engine::adam::Adam;
use crate::engine::lanes::{self, Lanes, WIDTH, each_lane, sigmoid, unrolled};

pub const EPOCHS: usize = 10;
const BATCH: usize = 4096;
/// At the start. It falls evenly to nothing.
const RATE: f32 = 0.002;
/// Scores are compared as chances on this scale, so that a pawn matters less in a position that is won.
const SQUASH: f32 = 250.0;
/// Keeps the sums and products of the whole-number network within 16 bits.
const MAX_WEIGHT: f32 = 1.98;
const OUTPUTS: usize = INPUTS + 1;

const LANES: usize = UNITS / WIDTH;
type Row = [Lanes; LANES];

pub struct Training {
    weights: Vec<Row>,
    adam: Adam,
    examples: Vec<Example>,
    held_out: Vec<Example>,
    order: fastrand::Rng,
    epoch: usize,
}

impl Training {
    /// Holds out the last hundredth of the examples, which come from matches of their own.
    pub fn new(mut examples: Vec<Example>, seed: u64) -> Self {
        let mut order = fastrand::Rng::with_seed(seed);
        let mut lanes = |_| Lanes(std::array::from_fn(|_| (order.f32() - 0.5) * 0.1));
        let mut weights: Vec<Row> = (0..ROWS).map(|_| std::array::from_fn(&mut lanes)).collect();
        weights[INPUTS] = [Lanes([0.2; WIDTH]); LANES];
        let held_out = examples.split_off(examples.len() - examples.len().div_ceil(100));
        Self { weights, adam: Adam::new(ROWS * LANES), examples, held_out, order, epoch: 0 }
    }

    /// Learns from every example once. A run calls this `EPOCHS` times.
    pub fn epoch(&mut self) {
        self.order.shuffle(&mut self.examples);
        let mut gradient = vec![[Lanes::ZERO; LANES]; ROWS];
        let batches = self.examples.len().div_ceil(BATCH);
        for (index, batch) in self.examples.chunks(BATCH).enumerate() {
            let done = (self.epoch * batches + index) as f32 / (EPOCHS * batches) as f32;
            add_gradient(&self.weights, batch, &mut gradient);
            self.adam.descend(self.weights.as_flattened_mut(), gradient.as_flattened_mut(), RATE * (1.0 - done));
            for lanes in self.weights.as_flattened_mut() {
                lanes::keep_loop();
                *lanes = each_lane!(I => lanes.0[I].clamp(-MAX_WEIGHT, MAX_WEIGHT));
            }
        }
        self.epoch += 1;
    }

    /// The mean squared error, as a chance, on the examples that were held out.
    pub fn error(&self) -> f64 {
        let mut unused = vec![[Lanes::ZERO; LANES]; ROWS];
        add_gradient(&self.weights, &self.held_out, &mut unused) / self.held_out.len() as f64
    }

    /// The bytes of `weights.bin`.
    pub fn weights(&self) -> Vec<u8> {
        let rows = self.weights.iter().enumerate().flat_map(|(index, row)| {
            let grain = if index < OUTPUTS { SUM_GRAIN } else { OUTPUT_GRAIN };
            row.iter().flat_map(|lanes| lanes.0).map(move |weight| (weight * grain as f32).round() as i16)
        });
        rows.flat_map(i16::to_le_bytes).collect()
    }
}

/// Returns the sum of the squared errors.
#[multiversion(targets("x86_64+avx512f+avx512vl+bmi1+bmi2", "x86_64+avx2+bmi1+bmi2"))]
fn add_gradient(weights: &[Row], batch: &[Example], gradient: &mut [Row]) -> f64 {
    let mut errors = 0.0;
    for example in batch {
        let mut sums = [weights[INPUTS]; 2];
        for inputs in example.inputs() {
            unrolled!(side < 2 => lanes::add(&mut sums[side], &weights[inputs[side]]));
        }
        let stages = example.stages();
        let (mut levels, mut squares, mut blended) = (sums, sums, [[Lanes::ZERO; LANES]; 2]);
        unrolled!(side < 2 => {
            unrolled!(i < LANES => {
                levels[side][i] = each_lane!(I => sums[side][i].0[I].clamp(0.0, 1.0));
                squares[side][i] = levels[side][i].times(&levels[side][i]);
            });
            unrolled!(stage < 2 => lanes::add_scaled(&mut blended[side], &weights[OUTPUTS + 2 * stage + side], stages[stage]));
        });
        let (squares, blended) = (squares.map(lanes::settled), blended.map(lanes::settled));
        let output = lanes::dot(&squares[0], &blended[0]) + lanes::dot(&squares[1], &blended[1]);
        let chance = sigmoid((f32::from(example.material) + output * OUTPUT_SCALE as f32) / SQUASH);
        let error = chance - sigmoid(f32::from(example.score) / SQUASH);
        errors += f64::from(error * error);

        let slope = error * chance * (1.0 - chance);
        let mut slopes = sums;
        unrolled!(side < 2 => {
            unrolled!(stage < 2 => lanes::add_scaled(&mut gradient[OUTPUTS + 2 * stage + side], &squares[side], slope * stages[stage]));
            unrolled!(i < LANES => {
                let level = &levels[side][i];
                let rise = each_lane!(I => if level.0[I] < 1.0 { 2.0 * slope * level.0[I] } else { 0.0 });
                slopes[side][i] = rise.times(&blended[side][i]);
            });
            lanes::add(&mut gradient[INPUTS], &slopes[side]);
        });
        for inputs in example.inputs() {
            unrolled!(side < 2 => lanes::add(&mut gradient[inputs[side]], &slopes[side]));
        }
    }
    errors
}
