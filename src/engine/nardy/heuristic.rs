//! The `heuristic` player: the move with the best sum of six weighted terms. It anchors the
//! ratings, so its default play never changes; all its arithmetic is in whole numbers.

use crate::engine::{Choice, Knobs};
use crate::game::nardy::{HOME, Nardy, OFF, Points, Side, turned};

/// The first six points of a side's route.
const STARTING_QUARTER: Points = 0b11_1111;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heuristic {
    /// In hundredths, in the order of `TERMS`.
    pub weights: [i32; 6],
}

impl Default for Heuristic {
    fn default() -> Self {
        Self::FIRST_GUESS
    }
}

impl Heuristic {
    pub const TERMS: [&str; 6] = ["progress", "head", "block", "start_block", "home", "home_shuffle"];
    /// Where tuning starts.
    pub const FIRST_GUESS: Self = Self { weights: [100, 500, 100, 200, 300, 300] };

    pub fn new(knobs: &mut Knobs) -> Result<Self, String> {
        let mut heuristic = Self::default();
        for (weight, term) in heuristic.weights.iter_mut().zip(Self::TERMS) {
            if let Some(given) = knobs.number(term, -1000.0..=1000.0_f64)? {
                *weight = (given * 100.0).round() as i32;
            }
        }
        Ok(heuristic)
    }

    pub fn choose(&self, game: &Nardy, choice: &Choice) -> Option<usize> {
        self.best(game.sides().0, choice.moves.iter().map(|&chosen| game.side_after(chosen)))
    }

    /// Which of the sides that a move can leave scores best; the first of equals.
    pub fn best(&self, before: Side, afters: impl Iterator<Item = Side>) -> Option<usize> {
        let score =
            |after| terms(before, after).iter().zip(self.weights).map(|(term, weight)| term * weight).sum::<i32>();
        afters.enumerate().min_by_key(|&(_, after)| -score(after)).map(|(index, _)| index)
    }
}

fn terms(before: Side, after: Side) -> [i32; 6] {
    let progress = before.pips() as i32 - after.pips() as i32;
    let head = i32::from(before.count(0)) - i32::from(after.count(0));
    let route = turned(after.held());
    let start_block = (route & STARTING_QUARTER).count_ones() as i32;
    let (outside_before, outside_after) = (outside_home(before), outside_home(after));
    let home = if after.held() & STARTING_QUARTER == 0 { outside_before.checkers - outside_after.checkers } else { 0 };
    let borne_off = i32::from(after.borne_off()) - i32::from(before.borne_off());
    let pips_within_home = progress - (outside_before.pips - outside_after.pips);
    let home_shuffle = pips_within_home - 6 * borne_off;
    [progress, head, rows(route), start_block, home, -home_shuffle]
}

/// A row of `n` points counts 1 + 2 + … + `n`, and no point of it more than 6.
fn rows(route: Points) -> i32 {
    let mut starts = route;
    (0..6).fold(0, |sum, _| {
        let found = starts.count_ones() as i32;
        starts &= starts >> 1;
        sum + found
    })
}

struct Outside {
    checkers: i32,
    /// How far they are from home, in all.
    pips: i32,
}

fn outside_home(side: Side) -> Outside {
    let counts: [u8; OFF as usize] = side.counts();
    let by_distance = || counts.iter().zip((1..=i32::from(HOME)).rev());
    Outside {
        checkers: by_distance().map(|(&count, _)| i32::from(count)).sum(),
        pips: by_distance().map(|(&count, distance)| i32::from(count) * distance).sum(),
    }
}
