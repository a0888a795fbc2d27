//! Statistics: Bradley-Terry ratings, intervals, and the sequential test behind `compare`. This folder does no I/O,
//! reads no clock and uses nothing else in the crate.

mod adjusted;
mod elo;
mod fit;
mod information;
mod interval;
mod leaderboard;
mod model;
mod pentanomial;
mod results;
mod sprt;
mod statistics;
#[cfg(test)]
pub mod testing;
mod variance;

pub use adjusted::AdjustedPairs;
pub use fit::{Rating, fit};
pub use interval::{EloInterval, Estimate, ScoreInterval, resolvable_gap};
pub use leaderboard::Leaderboard;
pub use pentanomial::{PairFigures, Pentanomial};
pub use results::{Judged, PairResult, wins_draws_losses};
pub use sprt::{Sprt, SprtVerdict};
pub use statistics::Z_95;
