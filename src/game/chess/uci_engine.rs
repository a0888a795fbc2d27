//! What a UCI engine is told about a match, and how its answer is read.

use super::view::{self, Board};
use super::{Chess, Variant, uci};
use crate::game::{GameId, Move, Perspective, Position};

const USUAL_START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// What a UCI engine must be told to play a game.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub chess960: bool,
    /// Some moves of ordinary chess are not legal, so the legal ones must be listed.
    pub forbids_moves: bool,
}

impl Dialect {
    pub fn of(game: GameId) -> Result<Self, String> {
        match Variant::of(game) {
            None => Err(format!("a UCI engine plays chess, not {game}: choose a chess game with --game")),
            Some(Variant::Dark) => {
                Err(format!("a UCI engine cannot play {game}: UCI has no way to say that men are hidden"))
            }
            Some(variant) => {
                Ok(Self { chess960: variant == Variant::Chess960, forbids_moves: variant == Variant::Mines })
            }
        }
    }
}

/// The words after `position`. They tell no more than a bot's `board` does.
pub fn position_words(position: &Position) -> String {
    let Some(game) = position.downcast::<Chess>() else { return String::new() };
    let (start, moves) = match view::board(game, Perspective::Bot(game.mover())) {
        Board::Open { start, moves, .. } => (start, moves),
        Board::Dark { fen, .. } | Board::MinesHidden { fen } | Board::MinesShown { fen, .. } => (fen, Vec::new()),
    };
    // Some engines know no other way to start than `startpos`.
    let start = if start == USUAL_START { "startpos".to_owned() } else { format!("fen {start}") };
    if moves.is_empty() {
        return start;
    }
    moves.iter().fold(start + " moves", |words, played| words + " " + &played.to_string())
}

/// Where an engine's move is among those `offered`. It may be in any letter case, and castle either way.
pub fn index_of(position: &Position, offered: &[Move], answer: &str) -> Option<usize> {
    let game = position.downcast::<Chess>()?;
    let spelled = Move::Uci(game.to_uci(uci::read(game.now(), answer.parse().ok()?)?));
    offered.iter().position(|other| *other == spelled)
}
