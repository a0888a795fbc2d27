//! Adam, the gradient descent that trains both engines' networks.

use multiversion::multiversion;

use super::lanes::{self, Lanes, each_lane};

/// The running means of each weight's gradient, and of its square.
pub struct Adam {
    pub means: Vec<Lanes>,
    pub squares: Vec<Lanes>,
}

impl Adam {
    pub fn new(lanes: usize) -> Self {
        Self { means: vec![Lanes::ZERO; lanes], squares: vec![Lanes::ZERO; lanes] }
    }

    /// One step on the weights that the batch touched. Leaves `gradient` zero.
    pub fn descend(&mut self, weights: &mut [Lanes], gradient: &mut [Lanes], rate: f32) {
        descend(self, weights, gradient, rate);
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn descend(adam: &mut Adam, weights: &mut [Lanes], gradient: &mut [Lanes], rate: f32) {
    let moments = adam.means.iter_mut().zip(&mut adam.squares);
    for ((weight, slope), (mean, square)) in weights.iter_mut().zip(gradient).zip(moments) {
        lanes::keep_loop();
        if slope.0.iter().fold(0, |bits, number| bits | number.to_bits()) == 0 {
            continue;
        }
        let slope = std::mem::take(slope);
        *mean = each_lane!(I => 0.9 * mean.0[I] + 0.1 * slope.0[I]);
        *square = each_lane!(I => 0.99 * square.0[I] + 0.01 * slope.0[I] * slope.0[I]);
        weight.add_scaled(&each_lane!(I => mean.0[I] / (square.0[I].sqrt() + 1e-4)), -rate);
    }
}
