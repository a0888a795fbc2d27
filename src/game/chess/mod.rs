//! Chess and its four variants, and chess notation. Moves come from `cozy_chess`; everything that
//! ends a match, hides something or is written down is here.

mod board;
mod dark;
pub mod fen;
mod game;
mod mines;
mod openings;
pub mod pgn;
pub mod san;
mod sheet;
mod start;
mod state;
pub mod text;
pub mod uci;
pub mod uci_engine;
mod variant;
mod view;

use board::MAX_PLIES;
pub use board::{all_moves, attackers, attacks, en_passant, insufficient_material, is_castling, repetition_key};
pub use start::first_position;
pub use state::Chess;
pub use variant::Variant;
#[cfg(test)]
pub use variant::{CHECKMATE, FIFTY_MOVES, INSUFFICIENT_MATERIAL, REPETITION, STALEMATE};

#[cfg(test)]
mod tests;
