//! One match. Local play, tournaments, the ladder and people's matches all run through the same referee. Uses `player`
//! and the pure core.

mod in_memory;
mod turns;

pub use in_memory::{PlayedOut, Terms, play_out};
pub use turns::{OpenTurn, Played, Referee, Step};

#[cfg(test)]
mod tests;
