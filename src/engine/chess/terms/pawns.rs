//! Pawn structure and passed pawns.

use cozy_chess::{self as cozy, BitBoard, Piece, Rank, Square};

use super::{Reach, Side, Tally, term};
use crate::engine::chess::squares::{ahead, beside, count, distance, forward};

const QUEENSIDE: BitBoard = BitBoard(0x0707_0707_0707_0707);
const KINGSIDE: BitBoard = BitBoard(0xe0e0_e0e0_e0e0_e0e0);

impl<T: Tally, const WHITE: bool> Side<'_, T, WHITE> {
    #[inline(always)]
    pub fn pawns(&mut self, own: &Reach, other: &Reach) {
        let (color, pawns) = (Self::COLOR, self.own(Piece::Pawn));
        let opposed = ahead(self.other(Piece::Pawn), !color);
        let doubled = pawns & ahead(pawns, !color);
        let passed = pawns - (opposed | beside(opposed) | doubled);
        let supportable = beside(pawns | ahead(pawns, color));
        let isolated = pawns - (supportable | beside(ahead(pawns, !color)));
        let backward = (pawns - supportable - isolated) & forward(other.of(Piece::Pawn), !color);
        for (first, weak) in [(term::ISOLATED, isolated), (term::BACKWARD, backward)] {
            self.add(first, count(weak & opposed));
            self.add(first + 1, count(weak - opposed));
        }
        self.add(term::DOUBLED, count(doubled));
        self.flag(term::PAWN_SPREAD, !pawns.is_disjoint(QUEENSIDE) && !pawns.is_disjoint(KINGSIDE));
        self.flag(term::PAWN_SPREAD + 1, pawns.is_empty());
        for square in pawns {
            let rank = self.rank(square);
            self.place(Piece::Pawn, square);
            self.flag(term::PHALANX + rank, beside(pawns).has(square));
            self.flag(term::SUPPORTED + rank, own.of(Piece::Pawn).has(square));
        }
        for square in pawns - opposed - passed - doubled {
            let (neighbours, front) = (square.file().adjacent(), beside(ahead(square.bitboard(), color)));
            let outnumbered = count((pawns & neighbours) - front) < count(self.other(Piece::Pawn) & front);
            self.flag(term::CANDIDATE + self.rank(square), !outnumbered);
        }
        for square in passed {
            self.passed_pawn(square, other);
        }
    }

    #[inline(always)]
    fn passed_pawn(&mut self, square: Square, other: &Reach) {
        let (position, color, rank) = (self.position, Self::COLOR, self.rank(square));
        let Some(stop) = forward(square.bitboard(), color).next_square() else { return };
        let path = ahead(square.bitboard(), color);
        self.add(term::PASSED + rank, 1);
        self.add(term::PASSED_OWN_KING + rank, distance(stop, self.king).min(5) - 3);
        self.add(term::PASSED_OTHER_KING + rank, distance(stop, self.other_king).min(5) - 3);
        self.flag(term::PASSED_BLOCKED + rank, position.occupied().has(stop));
        self.flag(term::PASSED_FREE + rank, !(position.occupied() | other.any).has(stop));
        self.flag(term::PASSED_CLEAR + rank, path.is_disjoint(other.any | position.colors(!color)));
        let behind = cozy::get_rook_moves(square, position.occupied()) & ahead(square.bitboard(), !color);
        self.flag(term::ROOK_BEHIND_PASSED, !behind.is_disjoint(self.own(Piece::Rook)));
        self.flag(term::ROOK_BEHIND_PASSED + 1, !behind.is_disjoint(self.other(Piece::Rook)));
        if position.colors(!color) - self.other(Piece::Pawn) == self.other_king.bitboard() {
            let goal = Square::new(square.file(), Rank::Eighth.relative_to(color));
            let chase = distance(goal, self.other_king) - i32::from(!self.is_to_move());
            self.flag(term::UNSTOPPABLE, path.is_disjoint(position.occupied()) && chase > count(path).min(5));
        }
    }
}
