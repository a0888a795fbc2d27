//! The end of a match, and everything that its result is counted in. Each tally has its own file.

mod analysis;
mod broken;
mod call_stats;
mod contests;
mod duty_level;
mod finish;
mod finished_match;
mod health;
mod ratings;
mod standings;
mod tally;
mod usage;

pub use broken::keep_error;
pub use duty_level::DUTY_LEVELS;
pub use finish::{MatchEnd, finish_matches, forfeit};
pub use standings::score_of;
