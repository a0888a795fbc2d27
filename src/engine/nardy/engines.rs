//! Long nardy's entry in the catalog of engines.

use std::sync::Arc;

use super::heuristic::Heuristic;
use super::player::Engine;
use crate::engine::game_engines::{CalibrationPlan, GameEngines};
use crate::engine::judge::Judge;
use crate::engine::{EngineSettings, LoadFile, Strategy};
use crate::game::nardy::{NARDY, Nardy};
use crate::game::{GameId, State};

pub struct NardyEngines;

impl GameEngines for NardyEngines {
    fn plays(&self, game: GameId) -> bool {
        game == NARDY
    }

    fn heuristic(&self, _game: GameId, settings: &mut EngineSettings) -> Result<Arc<dyn Strategy>, String> {
        Ok(Arc::new(Heuristic::new(settings)?))
    }

    fn engine(
        &self,
        _game: GameId,
        settings: &mut EngineSettings,
        load: LoadFile,
    ) -> Result<Arc<dyn Strategy>, String> {
        Ok(Arc::new(Engine::new(settings, load)?))
    }

    fn judge<'a>(&self, _game: GameId, position: &'a dyn State) -> Option<Box<dyn Judge + 'a>> {
        Some(Box::new(position.downcast::<Nardy>()?.clone()))
    }

    /// The levels are so close that each is also a near opponent of the one two below it.
    fn calibration_plan(&self, _game: GameId) -> CalibrationPlan {
        let matches = [2_000, 2_000, 2_000, 2_000, 2_000, 2_000, 1_500, 1_000, 1_000, 400];
        CalibrationPlan { random_matches: 2_000, levels_against_anchor: 2, matches, levels_below: 2 }
    }

    fn shipped_calibration(&self, _game: GameId) -> Option<&'static str> {
        Some(include_str!("../landmarks/nardy.json"))
    }
}
