//! The evaluation's network, an NNUE in integer arithmetic.
//!
//! Each side has an accumulator: the sum of one row of weights for every piece, as that side sees the board. Both
//! accumulators are clipped and squared, and then weighted to give a middlegame and an endgame score.

use std::sync::LazyLock;

use cozy_chess::{self as cozy, Color, Piece};

pub const UNITS: usize = 128;
/// One input for each of the six kinds of own and opposing piece on each square.
pub const INPUTS: usize = 12 * 64;
/// The rows of `weights.bin`: one for each input, one for the bias, and four of output weights (the mover's and the
/// other side's, for the middlegame and then for the endgame).
pub const ROWS: usize = INPUTS + 1 + 4;
/// The integer that stands for an activation of 1, at which a unit is clipped.
pub const ACTIVATION_ONE: i32 = 255;
/// The integer that stands for an output weight of 1. Weights stay below 2, so that a weight times an activation fits
/// in 16 bits.
pub const OUTPUT_WEIGHT_ONE: i32 = 64;
/// The centipawns in an output of 1.
pub const OUTPUT_SCALE: i32 = 200;
/// The piece code of an empty square. Its rows of weights are zero.
const NO_PIECE: u8 = 12;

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
pub struct Orientation {
    flip: u8,
}

impl Orientation {
    #[inline(always)]
    pub fn new(position: &cozy::Board, color: Color) -> Self {
        let mirrored = position.king(color) as u8 >> 2 & 1;
        Self { flip: 56 * color as u8 + 7 * mirrored }
    }

    #[inline(always)]
    pub fn input(self, code: u8, square: u8) -> usize {
        let code = if code == NO_PIECE { code } else { code ^ (self.flip >> 5) };
        usize::from(code) * 64 + usize::from(square ^ self.flip)
    }
}

/// The code of the piece on `square`: twice its kind, plus 1 for Black. It is computed without branches, which the
/// processor would often mispredict.
#[inline(always)]
pub fn piece_code(position: &cozy::Board, square: u8) -> u8 {
    let is = |piece| (position.pieces(piece).0 >> square & 1) as u8;
    let kind = is(Piece::Knight) + 2 * is(Piece::Bishop) + 3 * is(Piece::Rook) + 4 * is(Piece::Queen);
    let (black, empty) = (position.colors(Color::Black).0 >> square & 1, !position.occupied().0 >> square & 1);
    2 * (kind + 5 * is(Piece::King)) + black as u8 + NO_PIECE * empty as u8
}

/// Both sides' sums for one position, and the pieces that they were computed from.
#[derive(Clone)]
struct Accumulator {
    sums: [Row; 2],
    codes: [u8; 64],
    bitboards: [u64; 7],
}

/// The sums of the last position evaluated, for each of the four ways in which the two sides' boards can be mirrored. A
/// search visits positions that differ in few squares, so updating the sums is cheaper than computing them again.
pub struct Accumulators {
    network: &'static Network,
    last: Box<[Accumulator; 4]>,
}

impl Default for Accumulators {
    fn default() -> Self {
        let empty = Accumulator { sums: [TRAINED.bias; 2], codes: [NO_PIECE; 64], bitboards: [0; 7] };
        Self { network: &TRAINED, last: Box::new([(); 4].map(|()| empty.clone())) }
    }
}

impl Accumulators {
    /// The mover's centipawns in the middlegame and in the endgame.
    #[inline(always)]
    pub fn outputs(&mut self, position: &cozy::Board) -> [i32; 2] {
        let orientations = [Orientation::new(position, Color::White), Orientation::new(position, Color::Black)];
        let accumulator = &mut self.last[usize::from(orientations[0].flip & 1 | orientations[1].flip & 2)];
        let mut changed = 0;
        for (index, old) in accumulator.bitboards.iter_mut().enumerate() {
            let new = Piece::try_index(index).map_or(position.colors(Color::Black), |piece| position.pieces(piece));
            changed |= std::mem::replace(old, new.0) ^ new.0;
        }
        let rows = &self.network.inputs;
        while changed != 0 {
            let square = changed.trailing_zeros() as u8;
            changed &= changed - 1;
            let new = piece_code(position, square);
            let old = std::mem::replace(&mut accumulator.codes[usize::from(square)], new);
            for (side, sums) in accumulator.sums.iter_mut().enumerate() {
                let orientation = orientations[side];
                replace_row(sums, &rows[orientation.input(old, square)], &rows[orientation.input(new, square)]);
            }
        }
        let mover = position.side_to_move() as usize;
        let (own, other) = (&accumulator.sums[mover], &accumulator.sums[1 - mover]);
        let mut outputs = [0; 2];
        for (phase, weights) in self.network.outputs.iter().enumerate() {
            let sum = (weighted_output(own, &weights[0]) + weighted_output(other, &weights[1])) / ACTIVATION_ONE;
            outputs[phase] = sum * OUTPUT_SCALE / (ACTIVATION_ONE * OUTPUT_WEIGHT_ONE);
        }
        outputs
    }
}

// These two use plain loops, because iterators would make a debug build several times slower.

#[inline(always)]
fn replace_row(sums: &mut Row, removed: &Row, added: &Row) {
    let mut unit = 0;
    while unit < UNITS {
        sums.0[unit] += added.0[unit] - removed.0[unit];
        unit += 1;
    }
}

#[inline(always)]
fn weighted_output(sums: &Row, weights: &Row) -> i32 {
    let (mut total, mut unit) = (0, 0);
    while unit < UNITS {
        let sum = sums.0[unit];
        let sum = if sum < 0 { 0 } else { sum };
        let sum = if sum > ACTIVATION_ONE as i16 { ACTIVATION_ONE as i16 } else { sum };
        total += (sum * weights.0[unit]) as i32 * sum as i32;
        unit += 1;
    }
    total
}
