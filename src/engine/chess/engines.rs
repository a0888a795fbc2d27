//! The chess games' entry in the catalog of engines.

use std::sync::Arc;

use serde_json::Value;

use super::balanced;
use super::heuristic::Heuristic;
use super::player::Engine;
use crate::engine::game_engines::{CalibrationPlan, GameEngines};
use crate::engine::judge::Judge;
use crate::engine::{EngineSettings, LoadFile, Strategy};
use crate::game::chess::{Chess, Variant, first_position};
use crate::game::{GameId, Seed, Setup, State};

pub struct ChessEngines;

impl GameEngines for ChessEngines {
    fn plays(&self, game: GameId) -> bool {
        Variant::of(game).is_some()
    }

    fn heuristic(&self, _game: GameId, _settings: &mut EngineSettings) -> Result<Arc<dyn Strategy>, String> {
        Ok(Arc::new(Heuristic))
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
        Some(Box::new(position.downcast::<Chess>()?.clone()))
    }

    /// The opening is played without mines.
    fn balanced_start(&self, setup: &Setup, seed: &Seed) -> Option<Value> {
        let variant = Variant::of(setup.game)?;
        let first = first_position(variant, &setup.options, Some(seed)).ok()?;
        Some(balanced::draw(&Chess::at(variant, first), seed)?.as_start())
    }

    fn calibration_plan(&self, _game: GameId) -> CalibrationPlan {
        CalibrationPlan {
            random_matches: 2_000,
            levels_against_anchor: 2,
            matches: [600, 600, 500, 500, 400, 400, 300, 160, 80, 40],
            levels_below: 1,
        }
    }

    fn shipped_calibration(&self, game: GameId) -> Option<&'static str> {
        Some(match Variant::of(game)? {
            Variant::Chess => include_str!("../landmarks/chess.json"),
            Variant::Chess960 => include_str!("../landmarks/chess960.json"),
            Variant::Budyonny => include_str!("../landmarks/budyonny.json"),
            Variant::Dark => include_str!("../landmarks/dark.json"),
            Variant::Mines => include_str!("../landmarks/mines.json"),
        })
    }
}
