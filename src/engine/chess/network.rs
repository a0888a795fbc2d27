//! The evaluation's network, in whole numbers. Each side sums a row of weights for every man as it
//! sees the board; the clipped squares of both sums give a middlegame and an endgame score.

use std::sync::LazyLock;

use cozy_chess::{self as cozy, Color, Piece};

pub const UNITS: usize = 128;
/// Own and opposing men of six kinds, on each square.
pub const INPUTS: usize = 12 * 64;
/// The rows of the file: one for each input, the bias, and for each stage the mover's and the other side's output.
pub const ROWS: usize = INPUTS + 1 + 4;
/// A unit is fully on at this sum.
pub const SUM_GRAIN: i32 = 255;
/// An output weight of 1. Weights stay below 2, so that one times a sum fits 16 bits.
pub const OUTPUT_GRAIN: i32 = 64;
/// The centipawns in an output of 1.
pub const OUTPUT_SCALE: i32 = 200;
/// An empty square's man. Its rows are zero.
const NOBODY: u8 = 12;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([i16; UNITS]);

struct Network {
    inputs: Vec<Row>,
    bias: Row,
    outputs: [[Row; 2]; 2],
}

/// The output of `botyard train-chess`.
static TRAINED: LazyLock<Network> = LazyLock::new(|| {
    let bytes: &[u8; 2 * UNITS * ROWS] = include_bytes!("weights.bin");
    let (numbers, _) = bytes.as_chunks::<2>();
    let mut inputs: Vec<_> = numbers.as_chunks().0.iter().map(|row| Row(row.map(i16::from_le_bytes))).collect();
    let rest = inputs.split_off(INPUTS);
    inputs.resize(INPUTS + 64, Row([0; UNITS]));
    Network { inputs, bias: rest[0], outputs: [[rest[1], rest[2]], [rest[3], rest[4]]] }
});

/// One side's way of seeing the board: from its own end, and mirrored so that its king is on the left.
#[derive(Clone, Copy)]
pub struct View {
    flip: u8,
}

impl View {
    #[inline(always)]
    pub fn new(position: &cozy::Board, color: Color) -> Self {
        let mirrored = position.king(color) as u8 >> 2 & 1;
        Self { flip: 56 * color as u8 + 7 * mirrored }
    }

    #[inline(always)]
    pub fn input(self, man: u8, square: u8) -> usize {
        let man = if man == NOBODY { man } else { man ^ (self.flip >> 5) };
        usize::from(man) * 64 + usize::from(square ^ self.flip)
    }
}

/// Twice the kind, plus 1 for Black. Found without a branch, which would be mispredicted.
#[inline(always)]
pub fn man_on(position: &cozy::Board, square: u8) -> u8 {
    let is = |piece| (position.pieces(piece).0 >> square & 1) as u8;
    let kind = is(Piece::Knight) + 2 * is(Piece::Bishop) + 3 * is(Piece::Rook) + 4 * is(Piece::Queen);
    let (black, empty) = (position.colors(Color::Black).0 >> square & 1, !position.occupied().0 >> square & 1);
    2 * (kind + 5 * is(Piece::King)) + black as u8 + NOBODY * empty as u8
}

/// Both sides' sums for one position.
#[derive(Clone)]
struct Seen {
    sums: [Row; 2],
    men: [u8; 64],
    sets: [u64; 7],
}

/// The last position evaluated with the kings on each pair of wings. A search moves between
/// positions that differ in few squares, so the sums are patched rather than added up afresh.
pub struct Sums {
    network: &'static Network,
    last: Box<[Seen; 4]>,
}

impl Default for Sums {
    fn default() -> Self {
        let empty = Seen { sums: [TRAINED.bias; 2], men: [NOBODY; 64], sets: [0; 7] };
        Self { network: &TRAINED, last: Box::new([(); 4].map(|()| empty.clone())) }
    }
}

impl Sums {
    /// The mover's centipawns in the middlegame and in the endgame.
    #[inline(always)]
    pub fn outputs(&mut self, position: &cozy::Board) -> [i32; 2] {
        let views = [View::new(position, Color::White), View::new(position, Color::Black)];
        let seen = &mut self.last[usize::from(views[0].flip & 1 | views[1].flip & 2)];
        let mut changed = 0;
        for (index, old) in seen.sets.iter_mut().enumerate() {
            let new = Piece::try_index(index).map_or(position.colors(Color::Black), |piece| position.pieces(piece));
            changed |= std::mem::replace(old, new.0) ^ new.0;
        }
        let rows = &self.network.inputs;
        while changed != 0 {
            let square = changed.trailing_zeros() as u8;
            changed &= changed - 1;
            let new = man_on(position, square);
            let old = std::mem::replace(&mut seen.men[usize::from(square)], new);
            for (sums, view) in seen.sums.iter_mut().zip(views) {
                patch(sums, &rows[view.input(old, square)], &rows[view.input(new, square)]);
            }
        }
        let mover = position.side_to_move() as usize;
        let (own, other) = (&seen.sums[mover], &seen.sums[1 - mover]);
        let mut outputs = [0; 2];
        for (output, weights) in outputs.iter_mut().zip(&self.network.outputs) {
            let sum = (weigh(own, &weights[0]) + weigh(other, &weights[1])) / SUM_GRAIN;
            *output = sum * OUTPUT_SCALE / (SUM_GRAIN * OUTPUT_GRAIN);
        }
        outputs
    }
}

// Plain loops, because iterators would make a debug build several times slower.

#[inline(always)]
fn patch(sums: &mut Row, gone: &Row, come: &Row) {
    let mut unit = 0;
    while unit < UNITS {
        sums.0[unit] += come.0[unit] - gone.0[unit];
        unit += 1;
    }
}

#[inline(always)]
fn weigh(sums: &Row, weights: &Row) -> i32 {
    let (mut total, mut unit) = (0, 0);
    while unit < UNITS {
        let sum = sums.0[unit];
        let sum = if sum < 0 { 0 } else { sum };
        let sum = if sum > SUM_GRAIN as i16 { SUM_GRAIN as i16 } else { sum };
        total += (sum * weights.0[unit]) as i32 * sum as i32;
        unit += 1;
    }
    total
}
