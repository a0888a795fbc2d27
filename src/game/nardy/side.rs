//! One side's checkers, packed into a number.

use crate::game::Step;

pub const CHECKERS: u8 = 15;
/// The first of the six home points.
pub const HOME: u8 = 18;
/// Where a checker goes when it is borne off.
pub const OFF: u8 = 24;

/// A set of points: bit `p` stands for point `p`.
pub type Points = u32;

pub const ALL_POINTS: Points = (1 << OFF) - 1;
pub const OUTSIDE_HOME: Points = (1 << HOME) - 1;

/// Converts points to the other side's numbering, which starts half a board away.
pub fn to_other_side(points: Points) -> Points {
    (points << 12 | points >> 12) & ALL_POINTS
}

/// The points of a set, in rising order.
pub fn each_point(mut points: Points) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let point = (points != 0).then(|| points.trailing_zeros() as u8)?;
        points &= points - 1;
        Some(point)
    })
}

/// The low 96 bits hold the number of checkers on each point, four bits each. The bits above hold the set of points
/// that have any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Side(u128);

const HELD_SHIFT: u8 = 4 * OFF;

impl Side {
    pub const EMPTY: Self = Self(0);
    pub const START: Self = Self::EMPTY.with(0, CHECKERS);

    /// This side with `count` more checkers on `point`. The caller must not exceed 15 checkers in all.
    pub const fn with(self, point: u8, count: u8) -> Self {
        Self((self.0 + ((count as u128) << (4 * point))) | ((count > 0) as u128) << (HELD_SHIFT + point))
    }

    pub fn count(self, point: u8) -> u8 {
        (self.0 >> (4 * point)) as u8 & 15
    }

    #[inline]
    pub fn counts(self) -> [u8; OFF as usize] {
        let (bytes, mut counts) = (self.0.to_le_bytes(), [0; OFF as usize]);
        for (point, count) in counts.iter_mut().enumerate() {
            *count = bytes[point / 2] >> (4 * (point % 2)) & 15;
        }
        counts
    }

    pub fn held(self) -> Points {
        (self.0 >> HELD_SHIFT) as Points
    }

    pub fn is_home(self) -> bool {
        self.held() & OUTSIDE_HOME == 0
    }

    #[inline]
    pub fn borne_off(self) -> u8 {
        if self.is_home() { CHECKERS - (HOME..OFF).map(|point| self.count(point)).sum::<u8>() } else { 0 }
    }

    /// How far the checkers still have to go, in all.
    pub fn pips(self) -> u32 {
        self.counts().iter().zip((1..=u32::from(OFF)).rev()).map(|(&count, distance)| u32::from(count) * distance).sum()
    }

    #[inline]
    pub fn step(self, [from, to]: Step) -> Self {
        let emptied = Points::from(self.count(from) == 1) << from;
        let lifted = (self.0 - (1 << (4 * from))) ^ u128::from(emptied) << HELD_SHIFT;
        if to < OFF { Self(lifted).with(to, 1) } else { Self(lifted) }
    }

    pub fn after(self, steps: &[Step]) -> Self {
        steps.iter().fold(self, |side, &step| side.step(step))
    }
}
