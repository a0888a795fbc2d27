//! The built-in chess players, opening books, and the engine's judgement of moves. The engine reads
//! `Chess::now`, which has no mines, and in `dark` has every man.

mod balanced;
pub mod book;
mod eval;
mod flaws;
mod heuristic;
mod judge;
mod memory;
mod order;
mod player;
mod search;
mod squares;
mod terms;
mod tree;
pub mod tune;
mod weights;

pub use balanced::balanced_opening;
pub use heuristic::heuristic;
pub use judge::{judge, judge_all};
pub use player::Engine;

#[cfg(test)]
mod tests;
