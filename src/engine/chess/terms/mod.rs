//! Finds the terms of the evaluation in a position, one side at a time.

mod king;
mod pawns;
mod pieces;

use cozy_chess::{self as cozy, BitBoard, Color, Piece, Square};

use super::squares::distance;
use super::weights as term;

/// Receives the terms of a position. The search sums them, and tuning keeps them apart.
pub trait Tally {
    /// `count` is positive for White.
    fn add(&mut self, term: usize, count: i32);
}

#[inline(always)]
pub fn tally<T: Tally>(position: &cozy::Board, tally: &mut T) {
    let white = Side::<T, true>::new(position, tally).pieces();
    let black = Side::<T, false>::new(position, tally).pieces();
    Side::<T, true>::new(position, tally).rest(&white, &black);
    Side::<T, false>::new(position, tally).rest(&black, &white);
}

/// The squares that one side attacks.
#[derive(Default)]
struct Reach {
    by: [BitBoard; 6],
    any: BitBoard,
    twice: BitBoard,
    /// How many pieces attack the squares around the other king, and how many times.
    king_attackers: i32,
    king_attacks: i32,
}

impl Reach {
    #[inline(always)]
    fn extend(&mut self, piece: Piece, squares: BitBoard) {
        self.by[piece as usize] |= squares;
        self.twice |= self.any & squares;
        self.any |= squares;
    }

    #[inline(always)]
    fn of(&self, piece: Piece) -> BitBoard {
        self.by[piece as usize]
    }
}

/// One side's view of a position.
struct Side<'a, T, const WHITE: bool> {
    position: &'a cozy::Board,
    tally: &'a mut T,
    king: Square,
    other_king: Square,
}

impl<'a, T: Tally, const WHITE: bool> Side<'a, T, WHITE> {
    const COLOR: Color = if WHITE { Color::White } else { Color::Black };

    #[inline(always)]
    fn new(position: &'a cozy::Board, tally: &'a mut T) -> Self {
        Self { position, tally, king: position.king(Self::COLOR), other_king: position.king(!Self::COLOR) }
    }

    /// The terms that need to know what both sides attack.
    #[inline(always)]
    fn rest(&mut self, own: &Reach, other: &Reach) {
        self.pawns(own, other);
        self.threats(own, other);
        self.space(own, other);
        self.king_attack(own, other);
        self.shelter();
        self.flag(term::TEMPO, self.is_to_move());
    }

    #[inline(always)]
    fn add(&mut self, term: usize, count: i32) {
        self.tally.add(term, if WHITE { count } else { -count });
    }

    #[inline(always)]
    fn flag(&mut self, term: usize, holds: bool) {
        self.add(term, holds.into());
    }

    #[inline(always)]
    fn is_to_move(&self) -> bool {
        self.position.side_to_move() == Self::COLOR
    }

    #[inline(always)]
    fn own(&self, piece: Piece) -> BitBoard {
        self.position.colored_pieces(Self::COLOR, piece)
    }

    #[inline(always)]
    fn other(&self, piece: Piece) -> BitBoard {
        self.position.colored_pieces(!Self::COLOR, piece)
    }

    #[inline(always)]
    fn rank(&self, square: Square) -> usize {
        square.rank() as usize ^ if WHITE { 0 } else { 7 }
    }

    /// `squares` are given as White sees them.
    #[inline(always)]
    fn zone(squares: u64) -> BitBoard {
        BitBoard(if WHITE { squares } else { squares.swap_bytes() })
    }

    #[inline(always)]
    fn place(&mut self, piece: Piece, square: Square) {
        let (kind, file) = (piece as usize, square.file() as usize);
        self.add(term::MATERIAL + kind, 1);
        self.add(term::SQUARE + 32 * kind + 4 * self.rank(square) + file.min(7 - file), 1);
        if piece != Piece::King {
            let seen_from = |king: Square| if (king.file() as usize) < 4 { file } else { 7 - file };
            self.add(term::OWN_KING_FILE + 8 * kind + seen_from(self.king), 1);
            self.add(term::OTHER_KING_FILE + 8 * kind + seen_from(self.other_king), 1);
            self.add(term::OWN_KING_DISTANCE + 8 * kind + distance(square, self.king) as usize, 1);
            self.add(term::OTHER_KING_DISTANCE + 8 * kind + distance(square, self.other_king) as usize, 1);
        }
    }
}
