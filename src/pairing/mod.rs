//! Who plays whom: tournament formats, their standings, the leaderboard's order and the ladder's choice of pairs.
//!
//! Entrants are indexes in seeding order. This folder does no I/O, reads no clock and keeps no state. It uses `rating`.

mod knockout;
pub mod ladder;
mod meeting;
mod next_round;
mod plan;
pub mod ranking;
mod standings;
mod swiss;
mod tables;
#[cfg(test)]
mod tests;
mod tie_breaks;

pub use knockout::{bracket_lines, goes_through};
pub use meeting::Meeting;
pub use plan::{Format, MAX_ENTRANTS, Next, Plan, Scoring};
pub use standings::Standing;
