//! What analysis asks of each game's engine. Values are the mover's points less its opponent's,
//! and an answer is `None` once the search is stopped.

use std::sync::atomic::AtomicBool;

use crate::game::{Move, Seat};

/// How hard the engines look.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// In nardy: the depth for moves. Rolls are priced one level shallower, and at least at 1.
    pub depth: u8,
    /// In the chess games: the positions searched for each turn. Scripted games scale their playouts by it.
    pub nodes: u64,
}

impl Effort {
    pub const MAX_DEPTH: u8 = 5;
}

impl Default for Effort {
    fn default() -> Self {
        Self { depth: 2, nodes: 10_000 }
    }
}

/// What dice were worth to one side. The other side's luck is the opposite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Luck {
    pub points: f64,
    pub win: f64,
}

impl Luck {
    /// Turns seat 0's luck into this seat's, or back.
    pub fn for_seat(self, seat: Seat) -> Self {
        // Subtraction, since a negated zero would print with its sign.
        if seat == Seat::FIRST { self } else { Self { points: 0.0 - self.points, win: 0.0 - self.win } }
    }
}

pub struct MoveJudgement {
    /// The index of the best move.
    pub best: usize,
    pub loss: f64,
    /// The mover's expected score after the move that it played.
    pub win_chance: f64,
}

pub trait Judge {
    /// How much better the mover's roll is than the average one. `opening` is a roll that also chose the mover.
    fn luck(&self, _opening: bool, _effort: Effort, _stop: &AtomicBool) -> Option<Luck> {
        Some(Luck::default())
    }

    fn judge_move(&self, moves: &[Move], played: usize, effort: Effort, stop: &AtomicBool) -> Option<MoveJudgement>;

    fn values(&self, moves: &[Move], effort: Effort, stop: &AtomicBool) -> Option<Vec<f64>>;
}
