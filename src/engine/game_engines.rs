//! What the engines of a game provide.

use std::sync::Arc;

use serde_json::Value;

use super::judge::Judge;
use super::{EngineSettings, LoadFile, Strategy};
use crate::game::{GameId, Seed, Setup, State};

pub trait GameEngines: Sync {
    /// Whether these engines are for `game`. Variants can share theirs.
    fn plays(&self, game: GameId) -> bool;

    /// Whether `game` has the player `engine`, and a judge.
    fn can_search(&self, _game: GameId) -> bool {
        true
    }

    fn heuristic(&self, game: GameId, settings: &mut EngineSettings) -> Result<Arc<dyn Strategy>, String>;

    /// It must take the setting `level`, from 1 to 10.
    fn engine(&self, game: GameId, settings: &mut EngineSettings, load: LoadFile) -> Result<Arc<dyn Strategy>, String>;

    fn judge<'a>(&self, game: GameId, position: &'a dyn State) -> Option<Box<dyn Judge + 'a>>;

    /// A fair start drawn from the seed, for a game in which two bots would otherwise repeat themselves.
    fn balanced_start(&self, _setup: &Setup, _seed: &Seed) -> Option<Value> {
        None
    }

    fn calibration_plan(&self, game: GameId) -> CalibrationPlan;

    /// What `botyard calibrate` wrote for `game`.
    fn shipped_calibration(&self, game: GameId) -> Option<&'static str>;
}

/// Which matches measure the ratings of a game's levels.
pub struct CalibrationPlan {
    /// Of `heuristic` against `random`.
    pub random_matches: u64,
    /// By level, how many matches it plays against each of its opponents. Slower levels play fewer, or none.
    pub matches: [u64; 10],
    /// How many of the levels below it each level plays.
    pub levels_below: usize,
    /// How many of the lowest levels also play `heuristic`.
    pub levels_against_anchor: u32,
}
