//! The built-in players of long nardy, and how they are trained and measured.

mod baseline;
mod bear_off;
mod evaluator;
mod heuristic;
mod network;
mod player;
mod search;
#[cfg(test)]
mod tests;
mod training;
mod tune;
mod workload;

pub use evaluator::{Chances, rolls};
pub use heuristic::Heuristic;
pub use network::vector_instructions;
pub use player::{Engine, TRAINED, plays_of};
pub use search::{MAX_DEPTH, Search};
pub use training::{Recipe, Training};
pub use tune::Tuning;
pub use workload::Workload;
