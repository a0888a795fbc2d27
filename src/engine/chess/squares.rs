//! Sets of squares, shifted and measured.

use cozy_chess::{BitBoard, Color, File, Piece, Square};

pub const PIECES: [Piece; 4] = [Piece::Knight, Piece::Bishop, Piece::Rook, Piece::Queen];

#[inline(always)]
pub fn count(squares: BitBoard) -> i32 {
    squares.len() as i32
}

#[inline(always)]
pub fn distance(a: Square, b: Square) -> i32 {
    (a.file() as i32 - b.file() as i32).abs().max((a.rank() as i32 - b.rank() as i32).abs())
}

#[inline(always)]
pub fn forward(squares: BitBoard, color: Color) -> BitBoard {
    BitBoard(if color == Color::White { squares.0 << 8 } else { squares.0 >> 8 })
}

/// Every square in front of one of `squares`.
#[inline(always)]
pub fn ahead(squares: BitBoard, color: Color) -> BitBoard {
    let smear = |bits: u64, by: u32| bits | if color == Color::White { bits << by } else { bits >> by };
    BitBoard([8, 16, 32].into_iter().fold(forward(squares, color).0, smear))
}

#[inline(always)]
pub fn beside(squares: BitBoard) -> BitBoard {
    BitBoard((squares - File::H.bitboard()).0 << 1 | (squares - File::A.bitboard()).0 >> 1)
}

/// `squares` and all that touch them.
#[inline(always)]
pub fn around(squares: BitBoard) -> BitBoard {
    let row = squares | beside(squares);
    row | forward(row, Color::White) | forward(row, Color::Black)
}
