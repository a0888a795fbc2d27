//! The built-in chess players.

mod heuristic;

use std::time::Duration;

pub use heuristic::heuristic;

use super::{Choice, Knobs, LoadFile};
use crate::game::chess::Chess;

#[derive(Clone)]
pub struct Engine {
    time: Option<Duration>,
}

impl Engine {
    pub const VERSION: u32 = 1;

    pub fn new(knobs: &mut Knobs, _load: LoadFile) -> Result<Self, String> {
        knobs.number("level", 1..=10)?;
        knobs.number("depth", 1..=20)?;
        Ok(Self { time: knobs.number("time", 1..=60_000)?.map(Duration::from_millis) })
    }

    pub fn time(&self) -> Option<Duration> {
        self.time
    }

    pub fn choose(&self, game: &Chess, choice: &Choice) -> Option<usize> {
        heuristic(game, choice)
    }
}
