//! What each seat and each spectator is shown of a position.

use cozy_chess::{BitBoard, Color};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Chess, Variant, dark, fen};
use crate::game::{Perspective, Uci};

/// The `board` of a request.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Board {
    Open { fen: String, start: String, moves: Vec<Uci> },
    Dark { fen: String, seen: Vec<String> },
    MinesHidden { fen: String },
    MinesShown { fen: String, mines: Vec<String> },
}

pub fn board(chess: &Chess, perspective: Perspective) -> Board {
    let (fen, seen) = sight(chess, perspective);
    match chess.variant() {
        Variant::Dark => Board::Dark { fen, seen: names(seen.unwrap_or(BitBoard::FULL)) },
        Variant::Mines if sees_mines(perspective) => Board::MinesShown { fen, mines: names(chess.mines()) },
        Variant::Mines => Board::MinesHidden { fen },
        _ => with_history(chess),
    }
}

pub fn with_history(chess: &Chess) -> Board {
    Board::Open { fen: fen::write(chess.now()), start: chess.start().to_owned(), moves: chess.moves().to_vec() }
}

pub fn picture(chess: &Chess, perspective: Perspective) -> Value {
    let (fen, seen) = sight(chess, perspective);
    let visible = seen.unwrap_or(BitBoard::FULL);
    let king = chess.now().king(chess.now().side_to_move());
    // The legal moves give a check away, so a person is told of it even if the checking piece is out of sight.
    let check_is_seen = visible.has(king) && !chess.now().checkers().is_empty();
    json!({
        "fen": fen,
        "seen": seen.map(names),
        "mines": names(if sees_mines(perspective) { chess.mines() } else { BitBoard::EMPTY }),
        "exploded": names(chess.exploded()),
        "check": check_is_seen.then(|| king.to_string()),
        "san": if seen.is_none() { chess.last_san() } else { None },
    })
}

/// The FEN from this perspective, and the squares that can be seen from it unless all can.
fn sight(chess: &Chess, perspective: Perspective) -> (String, Option<BitBoard>) {
    match (chess.variant(), perspective) {
        (Variant::Dark, Perspective::Bot(seat) | Perspective::Person(seat)) => {
            let color = Color::index(seat.index());
            let seen = dark::seen(chess.now(), color);
            (fen::write_part(chess.now(), seen, &[color], 0), Some(seen))
        }
        (Variant::Dark, Perspective::Spectator) => {
            (fen::write_part(chess.now(), BitBoard::EMPTY, &[], 0), Some(BitBoard::EMPTY))
        }
        _ => (fen::write(chess.now()), None),
    }
}

fn sees_mines(perspective: Perspective) -> bool {
    matches!(perspective, Perspective::Person(_) | Perspective::All)
}

/// Square names, sorted as text.
pub fn names(squares: BitBoard) -> Vec<String> {
    let mut names: Vec<_> = squares.iter().map(|square| square.to_string()).collect();
    names.sort_unstable();
    names
}
