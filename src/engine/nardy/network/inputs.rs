//! The network's inputs. Side 0 has just moved, and side 1 is to roll.

use crate::engine::nardy::bear_off;
use crate::engine::simd::F32x16;
use crate::game::nardy::{ALL_POINTS, OFF, Points, Side, each_point, to_other_side};

const POINTS: usize = OFF as usize;
/// A checker's input depends on its point and its height in the stack. Except on the head, all heights from this one up
/// share an input.
const HEIGHTS: usize = 6;
const CHECKER_KINDS: usize = POINTS * HEIGHTS + 15 - HEIGHTS;
pub const CHECKER_ROWS: usize = 2 * CHECKER_KINDS;

/// The row for the checker at `height`, from 1, on `point`.
#[inline(always)]
pub fn checker_row(owner: usize, point: u8, height: u8) -> usize {
    let (point, level) = (point as usize, height as usize - 1);
    let kind = if point == 0 { level } else { 15 - HEIGHTS + point * HEIGHTS + level.min(HEIGHTS - 1) };
    owner * CHECKER_KINDS + kind
}

#[inline(always)]
pub fn checker_rows(owner: usize, side: Side) -> impl Iterator<Item = usize> {
    each_point(side.held())
        .flat_map(move |point| (1..=side.count(point)).map(move |height| checker_row(owner, point, height)))
}

/// The number of point patterns, each of which has a learned embedding. A held point's pattern is its owner, its place,
/// the size of its stack (1, 2 or more) and which of the six dice are blocked from it.
pub const POINT_PATTERNS: usize = 2 * POINTS * 3 * 64;

#[inline(always)]
pub fn point_pattern(owner: usize, point: u8, count: u8, blocked: Points) -> usize {
    let stack = if count > 3 { 2 } else { count as usize - 1 };
    ((owner * POINTS + point as usize) * 3 + stack) * 64 + (blocked >> (point + 1) & 63) as usize
}

/// A pattern's embedding before training. It encodes which dice the point can play, with and without being given up,
/// and how blocked the points in each quarter of the board are.
pub fn initial_embedding(point_pattern: usize) -> F32x16 {
    let (blocked, stack, point) = (point_pattern % 64, point_pattern / 64 % 3, point_pattern / 192 % POINTS);
    let mut embedding = F32x16::ZERO;
    for die in (0..6).filter(|die| blocked >> die & 1 == 0 && point + die + 1 < POINTS) {
        embedding.0[die] = 0.15;
        embedding.0[6 + die] = 0.2 * stack as f32;
    }
    embedding.0[12 + point / 6] = blocked.count_ones().pow(2) as f32 * 0.015 * (stack + 1) as f32;
    embedding
}

/// The 48 dense inputs: the sum of each side's point embeddings, and then eight measures for each side of the race, the
/// blocks and its mobility.
#[inline(always)]
pub fn summary(sides: [Side; 2], embeddings: &[F32x16]) -> [F32x16; 3] {
    let mut summary = [F32x16::ZERO; 3];
    let mut pips = [0.0; 2];
    for owner in 0..2 {
        let (side, blocked) = (sides[owner], to_other_side(sides[1 - owner].held()));
        let (mut embedding_sum, mut distance, mut spare) = (F32x16::ZERO, 0, 0);
        let counts = side.counts();
        for point in each_point(side.held()) {
            let count = counts[point as usize];
            embedding_sum.add(&embeddings[point_pattern(owner, point, count, blocked)]);
            distance += count as u32 * (OFF - point) as u32;
            spare |= ((count > 1) as Points) << point;
        }
        pips[owner] = distance as f32;
        summary[owner] = embedding_sum;
        for (i, measure) in measures(side, blocked, spare, pips[owner]).into_iter().enumerate() {
            summary[2].0[8 * owner + i] = measure;
        }
    }
    let lead = (pips[1] - pips[0] - 4.0) / (pips[0] + pips[1] + 16.0).sqrt();
    summary[2].0[7] = lead * 0.5;
    summary[2].0[15] = lead / (1.0 + lead.abs()) * 2.0;
    summary
}

#[inline(always)]
fn measures(side: Side, blocked: Points, spare: Points, pips: f32) -> [f32; 7] {
    let held = side.held();
    let rearmost = held.trailing_zeros().min(OFF as u32);
    let open = ALL_POINTS & !blocked;
    let (mut unplayable_dice, mut long_runs) = (0, 0);
    for die in 1..7 {
        unplayable_dice += (held & open >> die == 0) as u32;
        long_runs += if die >= 4 { (spare & open >> die & open >> (2 * die)).count_ones() } else { 0 };
    }
    let in_the_way = blocked >> rearmost;
    let (mut rows, mut longest_row) = (in_the_way, 0);
    for _ in 0..6 {
        longest_row += (rows != 0) as u32;
        rows &= rows >> 1;
    }
    let wasted_rolls = if side.is_home() { bear_off::mean_rolls(side) - pips * (6.0 / 49.0) } else { 0.0 };
    [
        pips * 0.01 - 1.8,
        wasted_rolls,
        rearmost as f32 * 0.1 - 0.6,
        in_the_way.count_ones() as f32 * 0.25 - 1.0,
        (longest_row * longest_row) as f32 * 0.07 - 0.5,
        long_runs as f32 * 0.3 - 0.5,
        unplayable_dice as f32 * 0.5,
    ]
}
