//! Standard algebraic notation.

use cozy_chess::{self as cozy, Piece};

use super::{all_moves, is_castling};

/// A legal move, without the mark for check, which depends on the game.
pub fn write(position: &cozy::Board, chosen: cozy::Move) -> String {
    let cozy::Move { from, to, promotion } = chosen;
    if is_castling(position, chosen) {
        return if to.file() > from.file() { "O-O" } else { "O-O-O" }.to_owned();
    }
    let letter = |piece: Piece| char::from(piece).to_ascii_uppercase();
    let piece = position.piece_on(from).unwrap_or(Piece::Pawn);
    if piece == Piece::Pawn {
        let capture = if from.file() == to.file() { String::new() } else { format!("{}x", from.file()) };
        let promotion = promotion.map(|piece| format!("={}", letter(piece))).unwrap_or_default();
        return format!("{capture}{to}{promotion}");
    }
    let mut rivals = all_moves(position);
    rivals.retain(|rival| rival.to == to && rival.from != from && position.pieces(piece).has(rival.from));
    let origin = if rivals.is_empty() {
        String::new()
    } else if rivals.iter().all(|rival| rival.from.file() != from.file()) {
        from.file().to_string()
    } else if rivals.iter().all(|rival| rival.from.rank() != from.rank()) {
        from.rank().to_string()
    } else {
        from.to_string()
    };
    format!("{}{origin}{}{to}", letter(piece), if position.occupied().has(to) { "x" } else { "" })
}
