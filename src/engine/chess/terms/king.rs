//! The attack on the other king, and the safety of the own.

use cozy_chess::{self as cozy, BitBoard, File, Piece};

use super::{Reach, Side, Tally, term};
use crate::engine::chess::squares::{PIECES, ahead, around, count};

impl<T: Tally, const WHITE: bool> Side<'_, T, WHITE> {
    #[inline(always)]
    pub fn king_attack(&mut self, own: &Reach, other: &Reach) {
        let (position, king) = (self.position, self.other_king);
        let weak = (own.any & other.of(Piece::King)) - other.twice;
        let safe = (!other.any | (weak & own.twice)) - position.colors(Self::COLOR);
        let (diagonal, straight) = self.lines(king);
        let checks = [cozy::get_knight_moves(king), diagonal, straight, diagonal | straight];
        let mut kinds_of_check = 0;
        for (piece, squares) in PIECES.into_iter().zip(checks) {
            let safe_checks = count(squares & safe & own.of(piece)).min(2);
            self.add(term::SAFE_CHECK + piece as usize, safe_checks);
            kinds_of_check += safe_checks.min(1);
        }
        self.pins();
        if self.own(Piece::Queen).is_empty() {
            return;
        }
        let near = around(around(king.bitboard()));
        let (pressed, pressed_twice, held) =
            (count(near & own.any), count(near & own.twice), count(near & other.twice));
        let exposure = count((diagonal | straight) - position.colors(!Self::COLOR));
        let danger = 3 * own.king_attackers + own.king_attacks + 3 * count(weak) + 5 * kinds_of_check + pressed_twice;
        self.add(term::KING_ATTACKERS + own.king_attackers.min(5) as usize, 1);
        self.add(term::KING_WEAK_SQUARES + count(weak).min(4) as usize, 1);
        self.add(term::KING_DANGER + (danger / 2).min(19) as usize, 1);
        self.add(term::KING_EXPOSURE + (exposure / 2).min(11) as usize, 1);
        self.add(term::KING_FLANK, pressed);
        self.add(term::KING_FLANK + 1, pressed_twice);
        self.add(term::KING_FLANK + 2, held);
    }

    #[inline(always)]
    fn pins(&mut self) {
        let (king, queens) = (self.other_king, self.own(Piece::Queen));
        let pinners = (cozy::get_bishop_rays(king) & (self.own(Piece::Bishop) | queens))
            | (cozy::get_rook_rays(king) & (self.own(Piece::Rook) | queens));
        for pinner in pinners {
            let between = cozy::get_between_rays(pinner, king) & self.position.occupied();
            if count(between) == 1
                && let Some(square) = (between & self.position.colors(!Self::COLOR)).next_square()
            {
                self.add(term::PINNED + self.position.piece_on(square).map_or(0, |piece| piece as usize), 1);
            }
        }
    }

    #[inline(always)]
    pub fn shelter(&mut self) {
        let middle = (self.king.file() as usize).clamp(1, 6);
        let front = self.king.rank().bitboard() | ahead(self.king.rank().bitboard(), Self::COLOR);
        for file in [middle - 1, middle, middle + 1].map(File::index) {
            let own = self.steps_to_nearest(self.own(Piece::Pawn) & front & file.bitboard());
            let other = self.steps_to_nearest(self.other(Piece::Pawn) & front & file.bitboard());
            self.add(term::SHELTER + 5 * usize::from(file != self.king.file()) + own, 1);
            self.add(term::STORM + other, 1);
        }
        self.add(term::CASTLING + self.castling_rights(), 1);
    }

    /// From 1 to 4 ranks ahead of the king, or 0 if there are no `pawns`.
    #[inline(always)]
    fn steps_to_nearest(&self, pawns: BitBoard) -> usize {
        let nearest = Self::zone(pawns.0).next_square();
        nearest.map_or(0, |pawn| (pawn.rank() as usize - self.rank(self.king)).clamp(1, 4))
    }

    #[inline(always)]
    pub fn castling_rights(&self) -> usize {
        let rights = self.position.castle_rights(Self::COLOR);
        usize::from(rights.short.is_some()) + usize::from(rights.long.is_some())
    }
}
