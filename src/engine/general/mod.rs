//! The players and the judge of any game that has none of its own. They know a game only as `State`.

mod engines;
mod judge;
mod player;
mod search;

#[cfg(test)]
mod tests;

pub use engines::GeneralEngines;
