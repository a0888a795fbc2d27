//! The built-in chess players, opening books, and the engine's judgement of moves. The engine reads
//! `Chess::now`, which has no mines, and in `dark` has every man.

mod balanced;
pub mod book;
mod eval;
mod flaws;
mod heuristic;
mod judge;
mod memory;
mod network;
mod order;
mod player;
mod search;
pub mod training;
mod tree;

pub use balanced::balanced_opening;
pub use heuristic::heuristic;
pub use judge::{judge, judge_all};
pub use player::Engine;

#[cfg(test)]
mod tests;
