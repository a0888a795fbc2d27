//! Material, placement, mobility, threats and space.

use cozy_chess::{self as cozy, BitBoard, Piece, Square};

use super::{Reach, Side, Tally, term};
use crate::engine::chess::squares::{PIECES, ahead, around, beside, count, forward};
use crate::game::chess::attacks;

const CENTRE: BitBoard = BitBoard(0x0000_0018_1800_0000);
const FAR_HALF: u64 = 0xffff_ffff_0000_0000;
/// Files c to f of ranks 2 to 4.
const NEAR_CENTRE: u64 = 0x3c3c_3c00;

impl<T: Tally, const WHITE: bool> Side<'_, T, WHITE> {
    #[inline(always)]
    pub fn pieces(&mut self) -> Reach {
        let (color, pawns) = (Self::COLOR, self.own(Piece::Pawn));
        let mut reach = Reach::default();
        reach.extend(Piece::Pawn, beside(forward(pawns, color)));
        reach.extend(Piece::King, cozy::get_king_moves(self.king));
        self.place(Piece::King, self.king);
        let pawn_fire = beside(forward(self.other(Piece::Pawn), !color));
        let blocked = pawns & forward(self.position.occupied(), !color);
        let ground = Ground {
            safe: !(pawn_fire | self.king.bitboard() | blocked),
            outposts: (reach.of(Piece::Pawn) - (pawn_fire | ahead(pawn_fire, !color))) & Self::zone(!0 << 24),
            king_ring: around(self.other_king.bitboard()),
            blocked,
        };
        // Each kind has its own copy of the loop, without branches on the kind.
        self.kind(Piece::Knight, term::MOBILITY, &ground, &mut reach);
        self.kind(Piece::Bishop, term::MOBILITY + 9, &ground, &mut reach);
        self.kind(Piece::Rook, term::MOBILITY + 9 + 14, &ground, &mut reach);
        self.kind(Piece::Queen, term::MOBILITY + 9 + 14 + 15, &ground, &mut reach);
        self.material();
        reach
    }

    #[inline(always)]
    fn kind(&mut self, piece: Piece, mobility: usize, ground: &Ground, reach: &mut Reach) {
        // Sliders look through the own men that would follow them along the line.
        let transparent = match piece {
            Piece::Bishop => self.own(Piece::Queen),
            Piece::Rook => self.own(Piece::Queen) | self.own(Piece::Rook),
            _ => BitBoard::EMPTY,
        };
        let has_queen = usize::from(!self.own(Piece::Queen).is_empty());
        for square in self.own(piece) {
            let squares = attacks(piece, Self::COLOR, square, self.position.occupied() - transparent);
            let (moves, near_king) = (count(squares & ground.safe), count(squares & ground.king_ring));
            reach.extend(piece, squares);
            reach.king_attackers += i32::from(near_king > 0);
            reach.king_attacks += near_king;
            self.place(piece, square);
            self.add(mobility + moves as usize, 1);
            self.add(term::KING_ATTACK + 6 * has_queen + piece as usize, near_king);
            match piece {
                Piece::Knight | Piece::Bishop => self.minor(piece, square, ground),
                Piece::Rook => self.rook(square, moves),
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn minor(&mut self, piece: Piece, square: Square, ground: &Ground) {
        let all_pawns = self.position.pieces(Piece::Pawn);
        self.flag(term::OUTPOST + piece as usize - 1, ground.outposts.has(square));
        self.flag(term::MINOR_BEHIND_PAWN, forward(all_pawns, !Self::COLOR).has(square));
        if piece == Piece::Bishop {
            let shade =
                if BitBoard::DARK_SQUARES.has(square) { BitBoard::DARK_SQUARES } else { BitBoard::LIGHT_SQUARES };
            self.add(term::BISHOP_PAWNS, count(self.own(Piece::Pawn) & shade));
            self.add(term::BLOCKED_BISHOP_PAWNS, count(ground.blocked & shade));
            self.flag(term::LONG_DIAGONAL, count(cozy::get_bishop_moves(square, all_pawns) & CENTRE) > 1);
        }
    }

    #[inline(always)]
    fn rook(&mut self, square: Square, moves: i32) {
        let file = square.file().bitboard();
        if self.own(Piece::Pawn).is_disjoint(file) {
            self.add(term::ROOK_FILE + usize::from(self.other(Piece::Pawn).is_disjoint(file)), 1);
        } else if moves <= 4 && self.rank(self.king) == 0 {
            let shut_in = (self.king.file() < cozy::File::E) == (square.file() < self.king.file());
            self.flag(term::TRAPPED_ROOK, shut_in && self.castling_rights() == 0);
        }
    }

    #[inline(always)]
    fn material(&mut self) {
        let (own_pawns, other_pawns) = (count(self.own(Piece::Pawn)) - 5, count(self.other(Piece::Pawn)) - 5);
        let mut counts = [0; 4];
        for piece in PIECES {
            let number = count(self.own(piece));
            counts[piece as usize - 1] = number;
            self.add(term::WITH_PAWNS + piece as usize, number * own_pawns);
            self.add(term::WITH_PAWNS + 5 + piece as usize, number * other_pawns);
        }
        let [knights, bishops, rooks, queens] = counts;
        self.flag(term::BISHOP_PAIR, bishops > 1);
        self.flag(term::PARTNERS, knights > 1);
        self.flag(term::PARTNERS + 1, rooks > 1);
        if queens > 0 {
            self.add(term::PARTNERS + 2, knights);
            self.add(term::PARTNERS + 3, bishops);
            self.add(term::PARTNERS + 4, rooks);
        }
    }

    #[inline(always)]
    pub fn threats(&mut self, own: &Reach, other: &Reach) {
        let (position, color) = (self.position, Self::COLOR);
        let minors = own.of(Piece::Knight) | own.of(Piece::Bishop);
        let targets = position.colors(!color) - position.pieces(Piece::King);
        for square in (targets & own.any) - (self.other(Piece::Pawn) & other.of(Piece::Pawn)) {
            let victim = position.piece_on(square).map_or(0, |piece| piece as usize);
            self.flag(term::PAWN_THREAT + victim, own.of(Piece::Pawn).has(square));
            self.flag(term::MINOR_THREAT + victim, minors.has(square));
            self.flag(term::ROOK_THREAT + victim, (own.of(Piece::Rook) - other.of(Piece::Pawn)).has(square));
            self.flag(term::HANGING + victim, (!other.any | (own.twice - other.twice)).has(square));
        }
        let pieces = targets - self.other(Piece::Pawn);
        let pushes = forward(self.own(Piece::Pawn), color) - position.occupied() - other.of(Piece::Pawn);
        self.add(term::PUSH_THREAT, count(beside(forward(pushes & (own.any | !other.any), color)) & pieces));
        let majors = self.other(Piece::Rook) | self.other(Piece::Queen);
        let won = (pieces & (own.of(Piece::Pawn) | (own.any - other.any))) | (majors & minors);
        self.flag(term::THREAT_ON_MOVE, self.is_to_move() && !won.is_empty());
        if let Some(queen) = self.other(Piece::Queen).next_square() {
            let safe = !(position.colors(color) | other.of(Piece::Pawn) | other.twice);
            let (diagonal, straight) = self.lines(queen);
            self.add(term::QUEEN_HARASSED, count(cozy::get_knight_moves(queen) & own.of(Piece::Knight) & safe));
            self.add(term::QUEEN_HARASSED + 1, count(diagonal & own.of(Piece::Bishop) & own.twice & safe));
            self.add(term::QUEEN_HARASSED + 2, count(straight & own.of(Piece::Rook) & own.twice & safe));
        }
    }

    #[inline(always)]
    pub fn space(&mut self, own: &Reach, other: &Reach) {
        let behind_pawns = ahead(self.own(Piece::Pawn), !Self::COLOR) & Self::zone(NEAR_CENTRE);
        self.add(term::SPACE, count((own.any & Self::zone(FAR_HALF)) - other.of(Piece::Pawn)));
        self.add(term::SPACE + 1, count(behind_pawns - other.any));
        self.add(term::SPACE + 2, count((own.any & other.any) - other.of(Piece::Pawn) - (other.twice - own.twice)));
    }

    /// What a bishop and a rook would attack from `square`.
    #[inline(always)]
    pub fn lines(&self, square: Square) -> (BitBoard, BitBoard) {
        let occupied = self.position.occupied();
        (cozy::get_bishop_moves(square, occupied), cozy::get_rook_moves(square, occupied))
    }
}

/// What the pawns and kings mean for one side's pieces.
struct Ground {
    safe: BitBoard,
    outposts: BitBoard,
    king_ring: BitBoard,
    blocked: BitBoard,
}
