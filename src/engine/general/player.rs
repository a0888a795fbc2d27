//! The players `engine` and `heuristic`.

use std::time::Duration;

use super::search::Search;
use crate::engine::strategy::WinAtOnce;
use crate::engine::{Choice, EngineSettings, Strategy};
use crate::game::{GameId, State};

/// Raise it whenever the engine's play changes.
const VERSION: u32 = 1;
pub const DEFAULT_LEVEL: u32 = 8;
/// Of levels 1 and 10. Those between rise by equal factors, which is twofold between these.
const FEWEST_PLAYOUTS: f64 = 5.0;
const MOST_PLAYOUTS: f64 = 2_560.0;
/// Where playouts are long, level 10 gets only as many as fit in this many of a script's steps: a few seconds.
const STEPS_PER_MOVE: f64 = 20_000_000.0;
const MAX_PLAYOUTS: u32 = 1_000_000;
/// About a second.
const STEPS_OF_A_SLOW_MATCH: u64 = 10_000_000;

fn steps_per_playout(game: GameId) -> u64 {
    game.info().script.map_or(0, |script| script.steps_per_match).max(1)
}

pub fn playouts_at(game: GameId, level: u32) -> u32 {
    let most = (STEPS_PER_MOVE / steps_per_playout(game) as f64).clamp(4.0 * FEWEST_PLAYOUTS, MOST_PLAYOUTS);
    (FEWEST_PLAYOUTS * (most / FEWEST_PLAYOUTS).powf(f64::from(level - 1) / 9.0)).round() as u32
}

/// For one seat. On average a playout starts half way through a match.
pub fn steps_per_match(game: GameId, playouts: u32) -> u64 {
    u64::from(playouts) * u64::from(game.info().expected_calls) * steps_per_playout(game) / 2
}

pub struct Engine {
    playouts: u32,
    time: Option<Duration>,
    is_slow: bool,
}

impl Engine {
    /// Where several of `level`, `playouts` and `time` are given, the first limit that is reached holds.
    pub fn new(game: GameId, settings: &mut EngineSettings) -> Result<Self, String> {
        let of_level = settings.number("level", 1..=10)?.map(|level| playouts_at(game, level));
        let given = settings.number("playouts", 1..=MAX_PLAYOUTS)?;
        let time = settings.number("time", 1..=60_000)?.map(Duration::from_millis);
        let usual = if time.is_some() { MAX_PLAYOUTS } else { playouts_at(game, DEFAULT_LEVEL) };
        let playouts = of_level.into_iter().chain(given).min().unwrap_or(usual);
        Ok(Self { playouts, time, is_slow: steps_per_match(game, playouts) > STEPS_OF_A_SLOW_MATCH })
    }
}

impl Strategy for Engine {
    fn choose(&self, position: &dyn State, choice: &Choice) -> Option<usize> {
        let best = Search::run(position, self.playouts, choice.entropy, choice.stop).best()?;
        let best = position.moves().swap_remove(best);
        choice.moves.iter().position(|offered| *offered == best)
    }

    fn version(&self) -> u32 {
        VERSION
    }

    fn searches(&self) -> bool {
        true
    }

    fn is_slow(&self) -> bool {
        self.is_slow
    }

    fn time(&self) -> Option<Duration> {
        self.time
    }
}

/// The game's own heuristic. Without one it takes a win at once, unless trying moves out would use what is hidden.
pub struct Heuristic {
    pub may_look_ahead: bool,
}

impl Strategy for Heuristic {
    fn choose(&self, position: &dyn State, choice: &Choice) -> Option<usize> {
        position.suggestion().or_else(|| self.may_look_ahead.then(|| WinAtOnce.choose(position, choice))?)
    }
}
