//! The static evaluation: material and the network's view, each blended between middlegame and
//! endgame by the pieces left, and what a player must know to finish a won ending.

use cozy_chess::{self as cozy, BitBoard, Color, Piece};
use multiversion::multiversion;

use super::network::Sums;

pub const FULL_PHASE: i32 = 24;
const FULL_SCALE: i32 = 16;
/// Pawn to queen, in the middlegame and in the endgame.
const MATERIAL: [[i32; 5]; 2] = [[80, 350, 380, 480, 1050], [110, 380, 400, 650, 1200]];

/// In centipawns, for the side to move.
#[multiversion(targets("x86_64+avx512bw+avx512vl+popcnt+bmi1+bmi2+lzcnt", "x86_64+avx2+popcnt+bmi1+bmi2+lzcnt"))]
pub fn evaluate(position: &cozy::Board, sums: &mut Sums) -> i32 {
    let mover = position.side_to_move();
    let mut score = material(position);
    let leader = if score > 0 { mover } else { !mover };
    match mating_drive(position, leader) {
        Some(drive) => score += score.signum() * drive,
        None => score += taper(sums.outputs(position), phase(position)),
    }
    score * scale(position, if score > 0 { mover } else { !mover }) / FULL_SCALE
}

/// The mover's lead. The network learns only what this leaves out, so unheard-of armies are still counted.
#[inline(always)]
pub fn material(position: &cozy::Board) -> i32 {
    let mover = position.side_to_move();
    let (own, other) = (position.colors(mover), position.colors(!mover));
    let lead = |stage: usize| force(position, own, MATERIAL[stage]) - force(position, other, MATERIAL[stage]);
    taper([lead(0), lead(1)], phase(position))
}

/// `FULL_PHASE` with all pieces on the board, and 0 with none.
#[inline(always)]
pub fn phase(position: &cozy::Board) -> i32 {
    force(position, BitBoard::FULL, [0, 1, 1, 2, 4]).min(FULL_PHASE)
}

#[inline(always)]
fn taper([middle, end]: [i32; 2], phase: i32) -> i32 {
    (middle * phase + end * (FULL_PHASE - phase)) / FULL_PHASE
}

#[inline(always)]
fn force(position: &cozy::Board, men: BitBoard, [pawn, knight, bishop, rook, queen]: [i32; 5]) -> i32 {
    let count = |piece| (position.pieces(piece).0 & men.0).count_ones() as i32;
    pawn * count(Piece::Pawn)
        + knight * count(Piece::Knight)
        + bishop * count(Piece::Bishop)
        + rook * count(Piece::Rook)
        + queen * count(Piece::Queen)
}

/// How much of the leader's advantage counts, out of `FULL_SCALE`: little where it has no pawn and too few pieces.
#[inline(always)]
fn scale(position: &cozy::Board, leader: Color) -> i32 {
    if !position.colored_pieces(leader, Piece::Pawn).is_empty() {
        return FULL_SCALE;
    }
    match forces(position, leader) {
        (..=3, _) => 1,
        (6, _) if position.colored_pieces(leader, Piece::Knight).len() == 2 => 1,
        (own, other) if own - other <= 3 => 5,
        _ => FULL_SCALE,
    }
}

/// Where only the mate is left to find, drives the king to the edge, or for a lone bishop to a
/// corner of its colour. To the network all such positions are simply won.
#[inline(always)]
fn mating_drive(position: &cozy::Board, leader: Color) -> Option<i32> {
    let hunted_men = position.colors(!leader);
    if hunted_men.len() > 2 || !hunted_men.is_disjoint(position.pieces(Piece::Pawn)) {
        return None;
    }
    let (own, other) = forces(position, leader);
    if own - other < 4 || scale(position, leader) < FULL_SCALE {
        return None;
    }
    let [(file, rank), (own_file, own_rank)] =
        [!leader, leader].map(|color| position.king(color)).map(|king| (king.file() as i32, king.rank() as i32));
    let bishops = position.colored_pieces(leader, Piece::Bishop);
    let cornered = match bishops.len() {
        1 if own == 6 && bishops.is_subset(BitBoard::DARK_SQUARES) => 50 * (7 - file - rank).abs(),
        1 if own == 6 => 50 * (file - rank).abs(),
        _ => 15 * ((2 * file - 7).abs() + (2 * rank - 7).abs()),
    };
    let closeness = 7 - (file - own_file).abs().max((rank - own_rank).abs());
    // In place of what the network adds to a won ending, or the engine would not take the last man.
    Some(if hunted_men.len() == 1 { 600 } else { 200 } + cornered + 25 * closeness)
}

/// The pieces of the leader and of the other side, in pawns.
#[inline(always)]
fn forces(position: &cozy::Board, leader: Color) -> (i32, i32) {
    let pieces = |color| force(position, position.colors(color), [0, 3, 3, 5, 9]);
    (pieces(leader), pieces(!leader))
}
