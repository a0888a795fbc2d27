//! The static evaluation: a sum of terms, blended between middlegame and endgame by the material left.

use cozy_chess::{self as cozy, BitBoard, Color, File, Piece, Square};

use super::weights::{self as term, Weights};
use crate::game::chess::attacks;

pub const FULL_PHASE: i32 = 24;
pub const FULL_SCALE: i32 = 16;
const MOBILITY_OF: [usize; 5] = [0, 0, 9, 9 + 14, 9 + 14 + 15];
const PIECES: [Piece; 4] = [Piece::Knight, Piece::Bishop, Piece::Rook, Piece::Queen];

/// Receives the terms of a position. The search sums them, and tuning keeps them apart.
pub trait Tally {
    /// `count` is positive for White.
    fn add(&mut self, term: usize, count: i32);
}

struct Sum<'a>(&'a Weights, [i32; 2]);

impl Tally for Sum<'_> {
    #[inline]
    fn add(&mut self, term: usize, count: i32) {
        let [middle, end] = self.0.0[term];
        self.1 = [self.1[0] + middle * count, self.1[1] + end * count];
    }
}

/// In centipawns, for the side to move.
pub fn evaluate(weights: &Weights, position: &cozy::Board) -> i32 {
    let mut sum = Sum(weights, [0; 2]);
    tally(position, &mut sum);
    let ([middle, end], phase) = (sum.1, phase(position));
    let blended = (middle * phase + end * (FULL_PHASE - phase)) / FULL_PHASE;
    let leader = if blended > 0 { Color::White } else { Color::Black };
    let score = blended.abs() * scale(position, leader) / FULL_SCALE + mating_drive(position, leader);
    if leader == position.side_to_move() { score } else { -score }
}

/// `FULL_PHASE` with all pieces on the board, and 0 with none.
pub fn phase(position: &cozy::Board) -> i32 {
    force(position, BitBoard::FULL, [1, 1, 2, 4]).min(FULL_PHASE)
}

fn force(position: &cozy::Board, men: BitBoard, worth: [i32; 4]) -> i32 {
    PIECES.into_iter().zip(worth).map(|(piece, worth)| worth * count(position.pieces(piece) & men)).sum()
}

/// How much of the leader's advantage counts, out of `FULL_SCALE`: little in endings that are hard to win.
pub fn scale(position: &cozy::Board, leader: Color) -> i32 {
    let pawns = count(position.colored_pieces(leader, Piece::Pawn));
    let bishops = position.pieces(Piece::Bishop);
    if pawns > 1 && bishops.len() != 2 {
        return FULL_SCALE;
    }
    let [own, other] = [leader, !leader].map(|color| force(position, position.colors(color), [3, 3, 5, 9]));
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
fn mating_drive(position: &cozy::Board, leader: Color) -> i32 {
    let hunted_men = position.colors(!leader);
    if hunted_men.len() > 2 || !hunted_men.is_disjoint(position.pieces(Piece::Pawn)) {
        return 0;
    }
    let [own, other] = [leader, !leader].map(|color| force(position, position.colors(color), [3, 3, 5, 9]));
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

/// The squares that one side attacks.
#[derive(Default)]
struct Reach {
    by: [BitBoard; 6],
    any: BitBoard,
    twice: BitBoard,
}

impl Reach {
    fn extend(&mut self, piece: Piece, squares: BitBoard) {
        self.by[piece as usize] |= squares;
        self.twice |= self.any & squares;
        self.any |= squares;
    }
}

/// One side's view of a position.
struct Side<'a, T> {
    position: &'a cozy::Board,
    color: Color,
    tally: &'a mut T,
}

pub fn tally(position: &cozy::Board, tally: &mut impl Tally) {
    let white = Side { position, color: Color::White, tally }.men();
    let black = Side { position, color: Color::Black, tally }.men();
    for (color, own, other) in [(Color::White, &white, &black), (Color::Black, &black, &white)] {
        let mut side = Side { position, color, tally };
        side.pawns(own, other);
        side.threats(own, other);
        side.king_attack(own, other);
        side.shelter();
        side.add(term::TEMPO, (color == position.side_to_move()).into());
    }
}

impl<T: Tally> Side<'_, T> {
    #[inline]
    fn add(&mut self, term: usize, count: i32) {
        self.tally.add(term, if self.color == Color::White { count } else { -count });
    }

    fn own(&self, piece: Piece) -> BitBoard {
        self.position.colored_pieces(self.color, piece)
    }

    fn other(&self, piece: Piece) -> BitBoard {
        self.position.colored_pieces(!self.color, piece)
    }

    fn rank(&self, square: Square) -> usize {
        square.rank().relative_to(self.color) as usize
    }

    fn place(&mut self, piece: Piece, square: Square) {
        let file = square.file() as usize;
        self.add(term::MATERIAL + piece as usize, 1);
        self.add(term::SQUARE + 32 * piece as usize + 4 * self.rank(square) + file.min(7 - file), 1);
    }

    /// Material, placement and mobility.
    fn men(&mut self) -> Reach {
        let (color, occupied, pawns) = (self.color, self.position.occupied(), self.own(Piece::Pawn));
        let king = self.position.king(color);
        let mut reach = Reach::default();
        reach.extend(Piece::Pawn, beside(forward(pawns, color)));
        reach.extend(Piece::King, cozy::get_king_moves(king));
        self.place(Piece::King, king);
        let pawn_fire = beside(forward(self.other(Piece::Pawn), !color));
        let safe = !(pawn_fire | king.bitboard() | (pawns & forward(occupied, !color)));
        let outposts = reach.by[0] - (pawn_fire | ahead(pawn_fire, !color));
        let other_king = self.position.king(!color).bitboard();
        let ring = beside(other_king) | other_king;
        let ring = ring | forward(ring, color) | forward(ring, !color);
        let has_queen = usize::from(!self.own(Piece::Queen).is_empty());
        let mut attackers = 0;
        for piece in PIECES {
            // Sliders look through the own men that would follow them along the line.
            let transparent = match piece {
                Piece::Bishop => self.own(Piece::Queen),
                Piece::Rook => self.own(Piece::Queen) | self.own(Piece::Rook),
                _ => BitBoard::EMPTY,
            };
            for square in self.own(piece) {
                let squares = attacks(piece, color, square, occupied - transparent);
                reach.extend(piece, squares);
                self.place(piece, square);
                self.add(term::MOBILITY + MOBILITY_OF[piece as usize] + (squares & safe).len() as usize, 1);
                if !squares.is_disjoint(ring) {
                    attackers += 1;
                    self.add(term::KING_ATTACK + 6 * has_queen + piece as usize, count(squares & ring));
                }
                self.station(piece, square, outposts);
            }
        }
        self.add(term::KING_ATTACKERS + has_queen * attackers.min(5), 1);
        self.add(term::BISHOP_PAIR, (self.own(Piece::Bishop).len() > 1).into());
        reach
    }

    #[inline]
    fn station(&mut self, piece: Piece, square: Square, outposts: BitBoard) {
        let (pawns, file) = (self.own(Piece::Pawn), square.file().bitboard());
        if matches!(piece, Piece::Knight | Piece::Bishop) && outposts.has(square) && self.rank(square) >= 3 {
            self.add(term::OUTPOST + piece as usize - 1, 1);
        }
        if piece == Piece::Bishop {
            let shade =
                if BitBoard::DARK_SQUARES.has(square) { BitBoard::DARK_SQUARES } else { BitBoard::LIGHT_SQUARES };
            self.add(term::BISHOP_PAWNS, count(pawns & shade));
        }
        if piece == Piece::Rook && pawns.is_disjoint(file) {
            self.add(term::ROOK_FILE + usize::from(self.other(Piece::Pawn).is_disjoint(file)), 1);
        }
    }

    fn pawns(&mut self, own: &Reach, other: &Reach) {
        let (color, pawns) = (self.color, self.own(Piece::Pawn));
        let opposed = ahead(self.other(Piece::Pawn), !color);
        let doubled = pawns & ahead(pawns, !color);
        let passed = pawns - (opposed | beside(opposed) | doubled);
        let supportable = beside(pawns | ahead(pawns, color));
        let isolated = pawns - (supportable | beside(ahead(pawns, !color)));
        let backward = (pawns - supportable - isolated) & forward(other.by[0], !color);
        for (first, weak) in [(term::ISOLATED, isolated), (term::BACKWARD, backward)] {
            self.add(first, count(weak & opposed));
            self.add(first + 1, count(weak - opposed));
        }
        self.add(term::DOUBLED, count(doubled));
        for square in pawns {
            self.place(Piece::Pawn, square);
        }
        for (first, squares) in [(term::PHALANX, beside(pawns)), (term::SUPPORTED, own.by[0])] {
            for square in pawns & squares {
                self.add(first + self.rank(square), 1);
            }
        }
        for square in passed {
            self.passed_pawn(square, other);
        }
    }

    fn passed_pawn(&mut self, square: Square, other: &Reach) {
        let (position, color, rank) = (self.position, self.color, self.rank(square));
        let Some(stop) = forward(square.bitboard(), color).next_square() else { return };
        let (path, other_king) = (ahead(square.bitboard(), color), position.king(!color));
        self.add(term::PASSED + rank, 1);
        self.add(term::PASSED_OWN_KING + rank, distance(stop, position.king(color)).min(5) - 3);
        self.add(term::PASSED_OTHER_KING + rank, distance(stop, other_king).min(5) - 3);
        if position.occupied().has(stop) {
            self.add(term::PASSED_BLOCKED + rank, 1);
        } else if !other.any.has(stop) {
            self.add(term::PASSED_FREE + rank, 1);
        }
        if position.colors(!color) - self.other(Piece::Pawn) == other_king.bitboard() {
            let goal = Square::new(square.file(), cozy::Rank::Eighth.relative_to(color));
            let chase = distance(goal, other_king) - i32::from(position.side_to_move() != color);
            self.add(term::UNSTOPPABLE, (path.is_disjoint(position.occupied()) && chase > count(path).min(5)).into());
        }
    }

    fn threats(&mut self, own: &Reach, other: &Reach) {
        let (position, color) = (self.position, self.color);
        let targets = position.colors(!color) - position.pieces(Piece::King);
        for square in targets & own.any {
            let victim = position.piece_on(square).map_or(0, |piece| piece as usize);
            let guarded_pawn = victim == 0 && other.by[0].has(square);
            self.add(term::PAWN_THREAT + victim, own.by[0].has(square).into());
            self.add(term::MINOR_THREAT + victim, ((own.by[1] | own.by[2]).has(square) && !guarded_pawn).into());
            self.add(term::ROOK_THREAT + victim, (own.by[3].has(square) && !other.by[0].has(square)).into());
            self.add(term::HANGING + victim, (!other.any.has(square)).into());
        }
        let pushes =
            (forward(self.own(Piece::Pawn), color) - position.occupied() - other.by[0]) & (own.any | !other.any);
        self.add(term::PUSH_THREAT, count(beside(forward(pushes, color)) & (targets - self.other(Piece::Pawn))));
    }

    fn king_attack(&mut self, own: &Reach, other: &Reach) {
        let (king, occupied) = (self.position.king(!self.color), self.position.occupied());
        let weak = (own.any & other.by[Piece::King as usize]) - other.twice;
        let safe = (!other.any | (weak & own.twice)) - self.position.colors(self.color);
        let (diagonal, straight) = (cozy::get_bishop_moves(king, occupied), cozy::get_rook_moves(king, occupied));
        let checks = [cozy::get_knight_moves(king), diagonal, straight, diagonal | straight];
        for (piece, squares) in PIECES.into_iter().zip(checks) {
            self.add(term::SAFE_CHECK + piece as usize, count(squares & safe & own.by[piece as usize]).min(2));
        }
        if !self.own(Piece::Queen).is_empty() {
            self.add(term::KING_WEAK_SQUARES + weak.len().min(4) as usize, 1);
        }
    }

    fn shelter(&mut self) {
        let king = self.position.king(self.color);
        let middle = (king.file() as usize).clamp(1, 6);
        let front = king.rank().bitboard() | ahead(king.rank().bitboard(), self.color);
        for file in (middle - 1..=middle + 1).map(File::index) {
            let [own, other] = [self.own(Piece::Pawn), self.other(Piece::Pawn)].map(|pawns| {
                let steps = (pawns & front & file.bitboard()).iter().map(|pawn| self.rank(pawn) - self.rank(king));
                steps.min().map_or(0, |steps| steps.clamp(1, 4))
            });
            self.add(term::SHELTER + 5 * usize::from(file != king.file()) + own, 1);
            self.add(term::STORM + other, 1);
        }
    }
}

#[inline]
fn count(squares: BitBoard) -> i32 {
    squares.len() as i32
}

fn distance(a: Square, b: Square) -> i32 {
    (a.file() as i32 - b.file() as i32).abs().max((a.rank() as i32 - b.rank() as i32).abs())
}

#[inline]
fn forward(squares: BitBoard, color: Color) -> BitBoard {
    BitBoard(if color == Color::White { squares.0 << 8 } else { squares.0 >> 8 })
}

/// Every square in front of one of `squares`.
#[inline]
fn ahead(squares: BitBoard, color: Color) -> BitBoard {
    let smear = |bits: u64, by: u32| bits | if color == Color::White { bits << by } else { bits >> by };
    BitBoard([8, 16, 32].into_iter().fold(forward(squares, color).0, smear))
}

#[inline]
fn beside(squares: BitBoard) -> BitBoard {
    BitBoard((squares - File::H.bitboard()).0 << 1 | (squares - File::A.bitboard()).0 >> 1)
}
