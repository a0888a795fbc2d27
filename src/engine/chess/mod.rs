//! The built-in chess players, opening books, and the engine's judgement of moves.
//!
//! The engine searches the board from `Chess::now`. That board never shows the mines, and in `dark` it shows every
//! piece, including those that a bot could not see.

mod balanced;
pub mod book;
mod context;
mod engines;
mod eval;
mod handicap;
mod heuristic;
mod judge;
mod move_order;
mod network;
mod player;
mod score;
mod search;
mod spare_tables;
mod tables;
pub mod training;
mod tree;

pub use engines::ChessEngines;

#[cfg(test)]
mod tests;
