//! Back-propagation through the network.

use multiversion::multiversion;

use super::{Narrow, Network, SUMMARY, WIDE, Wide, inputs, part};
use crate::engine::lanes::{self, Lanes, WIDTH, each_lane, unrolled};
use crate::engine::nardy::evaluator::Chances;
use crate::game::nardy::{Side, each, turned};

/// A position, as the side that has just moved and then its opponent, and what it should be worth.
#[derive(Clone, Copy)]
pub struct Example {
    pub sides: [Side; 2],
    pub target: Chances,
}

impl Network {
    /// Adds the gradient of the examples' cross-entropy to `gradient`, which is laid out like the weights.
    pub fn add_gradient(&self, examples: &[Example], gradient: &mut [Lanes]) {
        add_gradient_with_vectors(self, examples, gradient);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt", "x86_64+avx2+bmi1+bmi2+popcnt"))]
fn add_gradient_with_vectors(network: &Network, examples: &[Example], gradient: &mut [Lanes]) {
    for example in examples {
        add_one(network, example, gradient);
    }
}

#[inline(always)]
fn add_one(network: &Network, &Example { sides, target }: &Example, gradient: &mut [Lanes]) {
    let summary = network.summary(sides);
    let first_sums = lanes::settled(network.with_summary(lanes::settled(network.checker_sums(sides)), &summary));
    let pass = network.pass(&first_sums);
    let [win, mars, marsed] = pass.outputs;
    let errors = [
        win - target.win,
        if sides[1].borne_off() == 0 { target.win * mars - target.mars } else { 0.0 },
        if sides[0].borne_off() == 0 { (1.0 - target.win) * marsed - target.marsed } else { 0.0 },
    ];

    let mut second: Narrow = [Lanes::ZERO; 2];
    let (rows, changes) = (network.weights[part::OUTPUT].as_chunks().0, gradient[part::OUTPUT].as_chunks_mut().0);
    for (output, error) in errors.into_iter().enumerate() {
        lanes::add_scaled(&mut second, &rows[output], error);
        lanes::add_scaled(&mut changes[output], &pass.second, error);
    }
    through_activation(&mut second, &pass.second_sums);
    let second = lanes::settled(second);

    let mut first: Wide = [Lanes::ZERO; 8];
    let (rows, changes) = (network.weights[part::SECOND].as_chunks().0, gradient[part::SECOND].as_chunks_mut().0);
    for unit in 0..WIDE {
        lanes::keep_loop();
        first[unit / WIDTH].0[unit % WIDTH] = lanes::dot(&rows[unit], &second);
        lanes::add_scaled(&mut changes[unit], &second, pass.first[unit / WIDTH].0[unit % WIDTH]);
    }
    lanes::add(&mut changes[WIDE], &second);
    through_activation(&mut first, &first_sums);
    let first = lanes::settled(first);

    let changes = gradient[part::FIRST].as_chunks_mut().0;
    for input in 0..SUMMARY {
        lanes::keep_loop();
        lanes::add_scaled(&mut changes[input], &first, summary[input / WIDTH].0[input % WIDTH]);
    }
    lanes::add(&mut changes[SUMMARY], &first);

    let rows: &[Wide] = network.weights[part::FIRST].as_chunks().0;
    for (owner, side) in sides.into_iter().enumerate() {
        let changes = gradient[part::CHECKERS].as_chunks_mut().0;
        for row in inputs::checker_rows(owner, side) {
            lanes::add(&mut changes[row], &first);
        }
        let mut meaning = Lanes::ZERO;
        for lane in 0..WIDTH {
            lanes::keep_loop();
            meaning.0[lane] = lanes::dot(&rows[owner * WIDTH + lane], &first);
        }
        let blocked = turned(sides[1 - owner].held());
        for point in each(side.held()) {
            gradient[part::MEANINGS][inputs::outlook(owner, point, side.count(point), blocked)].add(&meaning);
        }
    }
}

#[inline(always)]
fn through_activation<const N: usize>(errors: &mut [Lanes; N], sums: &[Lanes; N]) {
    unrolled!(i < N => {
        let (error, x) = (&mut errors[i], &sums[i]);
        let slope = each_lane!(I => 0.5 * x.0[I] + 0.5);
        let slope = each_lane!(I => if x.0[I] > -2.0 { slope.0[I] } else { 0.0 });
        *error = error.times(&each_lane!(I => if x.0[I] < 2.0 { slope.0[I] } else { 1.0 }));
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_cross_entropy() {
        let mut network = Network::untrained(&mut fastrand::Rng::with_seed(1));
        let sides = [Side::START.after(&[[0, 5], [0, 5], [0, 14]]), Side::START.after(&[[0, 3], [0, 15]])];
        let target = Chances { win: 0.9, mars: 0.8, marsed: 0.01 };
        let entropy = |network: &Network| {
            let [win, mars, marsed] =
                network.pass(&network.with_summary(network.checker_sums(sides), &network.summary(sides))).outputs;
            let outcomes = [win * mars, win * (1.0 - mars), (1.0 - win) * (1.0 - marsed), (1.0 - win) * marsed];
            -outcomes.iter().zip([0.8, 0.1, 0.09, 0.01]).map(|(chance, due)| due * chance.ln()).sum::<f32>()
        };
        let mut gradient = vec![Lanes::ZERO; Network::LANES];
        network.add_gradient(&[Example { sides, target }], &mut gradient);
        for part in [part::MEANINGS, part::CHECKERS, part::FIRST, part::SECOND, part::OUTPUT] {
            let squared: f32 = gradient[part.clone()].iter().map(|lanes| lanes.times(lanes).sum()).sum();
            let before = entropy(&network);
            part.clone().for_each(|lane| network.weights[lane].add_scaled(&gradient[lane], -1e-4 / squared));
            let fall = before - entropy(&network);
            assert!((fall / 1e-4 - 1.0).abs() < 0.03, "{part:?} fell by {fall}");
        }
    }
}
