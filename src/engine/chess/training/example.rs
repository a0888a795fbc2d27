//! A position and its score, packed small enough to keep tens of millions in memory.

use cozy_chess::{self as cozy, BitBoard};

use crate::engine::chess::eval::{self, FULL_PHASE};
use crate::engine::chess::network::{View, man_on};

#[derive(Clone, Copy)]
pub struct Example {
    occupied: BitBoard,
    /// Four bits for the man on each occupied square, in order.
    men: [u8; 16],
    /// The mover's, then the other side's.
    views: [View; 2],
    phase: u8,
    /// Both in centipawns for the mover.
    pub(super) material: i16,
    pub(super) score: i16,
}

impl Example {
    pub fn new(position: &cozy::Board, score: i32) -> Self {
        let (mover, occupied) = (position.side_to_move(), position.occupied());
        let mut men = [0; 16];
        for (index, square) in occupied.into_iter().enumerate() {
            men[index / 2] |= man_on(position, square as u8) << (index % 2 * 4);
        }
        Self {
            occupied,
            men,
            views: [mover, !mover].map(|color| View::new(position, color)),
            phase: eval::phase(position) as u8,
            material: eval::material(position) as i16,
            score: score.clamp(-3000, 3000) as i16,
        }
    }

    /// For each man, the input that it is to the mover and to the other side.
    #[inline(always)]
    pub(super) fn inputs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.occupied.into_iter().enumerate().map(|(index, square)| {
            let man = self.men[index / 2] >> (index % 2 * 4) & 15;
            [self.views[0].input(man, square as u8), self.views[1].input(man, square as u8)]
        })
    }

    /// The shares of the middlegame and of the endgame.
    #[inline(always)]
    pub(super) fn stages(&self) -> [f32; 2] {
        let middle = f32::from(self.phase) / FULL_PHASE as f32;
        [middle, 1.0 - middle]
    }
}
