//! Decisions that are fetched and answered through the API: people's, and polling bots'.

mod answer;
mod clocks;
mod fetch;
mod waiting;

pub use answer::Accepted;
pub use clocks::HEARTBEAT_EVERY;
pub use fetch::TurnsQuery;
