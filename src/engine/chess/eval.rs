//! The static evaluation: a sum of terms, blended between middlegame and endgame by the material left.

use cozy_chess::{self as cozy, BitBoard, Color, Piece};
use multiversion::multiversion;

use super::squares::{PIECES, count, distance};
use super::terms::{Tally, tally};
use super::weights::{PACKED, TERMS, unpack};

pub const FULL_PHASE: i32 = 24;
pub const FULL_SCALE: i32 = 16;

struct Sum<'a>(&'a [i32; TERMS], i32);

impl Tally for Sum<'_> {
    #[inline(always)]
    fn add(&mut self, term: usize, count: i32) {
        self.1 = self.1.wrapping_add(self.0[term].wrapping_mul(count));
    }
}

/// In centipawns, for the side to move. Counting squares is most of the work, so all of it is
/// inlined here, and compiled once more for processors that count bits in one instruction.
#[multiversion(targets("x86_64+popcnt+bmi1+bmi2+lzcnt"))]
pub fn evaluate(position: &cozy::Board) -> i32 {
    let mut sum = Sum(&PACKED, 0);
    tally(position, &mut sum);
    let ([middle, end], phase) = (unpack(sum.1), phase(position));
    let blended = (middle * phase + end * (FULL_PHASE - phase)) / FULL_PHASE;
    let leader = if blended > 0 { Color::White } else { Color::Black };
    let score = blended.abs() * scale(position, leader) / FULL_SCALE + mating_drive(position, leader);
    if leader == position.side_to_move() { score } else { -score }
}

/// `FULL_PHASE` with all pieces on the board, and 0 with none.
#[inline(always)]
pub fn phase(position: &cozy::Board) -> i32 {
    force(position, BitBoard::FULL, [1, 1, 2, 4]).min(FULL_PHASE)
}

#[inline(always)]
fn force(position: &cozy::Board, men: BitBoard, worth: [i32; 4]) -> i32 {
    let mut sum = 0;
    for (piece, worth) in PIECES.into_iter().zip(worth) {
        sum += worth * count(position.pieces(piece) & men);
    }
    sum
}

/// How much of the leader's advantage counts, out of `FULL_SCALE`: little in endings that are hard to win.
#[inline(always)]
pub fn scale(position: &cozy::Board, leader: Color) -> i32 {
    let pawns = count(position.colored_pieces(leader, Piece::Pawn));
    let bishops = position.pieces(Piece::Bishop);
    if pawns > 1 && bishops.len() != 2 {
        return FULL_SCALE;
    }
    let (own, other) = forces(position, leader);
    let opposite = bishops.len() == 2
        && count(bishops & BitBoard::DARK_SQUARES) == 1
        && count(bishops & position.colors(leader)) == 1;
    match pawns {
        0 if own <= 3 || (own == 6 && position.colored_pieces(leader, Piece::Knight).len() == 2) => 1,
        0 if own - other <= 3 => 3,
        _ if opposite && own + other == 6 => (5 + pawns).min(10),
        1 if own <= other => 11,
        _ if opposite && own + other <= 16 => 13,
        _ => FULL_SCALE,
    }
}

/// Drives a king without pawns to the edge, or for a lone bishop to a corner of its colour.
#[inline(always)]
fn mating_drive(position: &cozy::Board, leader: Color) -> i32 {
    let hunted_men = position.colors(!leader);
    if hunted_men.len() > 2 || !hunted_men.is_disjoint(position.pieces(Piece::Pawn)) {
        return 0;
    }
    let (own, other) = forces(position, leader);
    if own - other < 4 || scale(position, leader) < FULL_SCALE {
        return 0;
    }
    let hunted = position.king(!leader);
    let (file, rank) = (hunted.file() as i32, hunted.rank() as i32);
    let bishops = position.colored_pieces(leader, Piece::Bishop);
    let cornered = match bishops.len() {
        1 if own == 6 && bishops.is_subset(BitBoard::DARK_SQUARES) => 50 * (7 - file - rank).abs(),
        1 if own == 6 => 50 * (file - rank).abs(),
        _ => 15 * ((2 * file - 7).abs() + (2 * rank - 7).abs()),
    };
    cornered + 25 * (7 - distance(hunted, position.king(leader)))
}

/// The pieces of the leader and of the other side, in pawns.
#[inline(always)]
fn forces(position: &cozy::Board, leader: Color) -> (i32, i32) {
    (force(position, position.colors(leader), [3, 3, 5, 9]), force(position, position.colors(!leader), [3, 3, 5, 9]))
}
