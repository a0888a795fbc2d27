//! The built-in players of long nardy.

mod heuristic;

use std::time::Duration;

pub use heuristic::Heuristic;

use super::{Choice, Knobs};
use crate::game::nardy::Nardy;

/// Plays as the heuristic until the network is trained.
#[derive(Clone)]
pub struct Engine {
    time: Option<Duration>,
}

impl Engine {
    pub const VERSION: u32 = 1;

    pub fn new(knobs: &mut Knobs) -> Result<Self, String> {
        knobs.number("level", 1..=10)?;
        knobs.number("depth", 1..=4)?;
        Ok(Self { time: knobs.number("time", 1..=60_000)?.map(Duration::from_millis) })
    }

    pub fn time(&self) -> Option<Duration> {
        self.time
    }

    pub fn choose(&self, game: &Nardy, choice: &Choice) -> Option<usize> {
        Heuristic::default().choose(game, choice)
    }
}
