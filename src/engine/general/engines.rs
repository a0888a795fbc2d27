//! The entry in the catalog of engines that takes every other game.

use std::sync::Arc;

use serde_json::{Value, json};

use super::judge::SearchJudge;
use super::player::{Engine, Heuristic, playouts_at, steps_per_match};
use crate::engine::game_engines::{CalibrationPlan, GameEngines};
use crate::engine::judge::Judge;
use crate::engine::{EngineSettings, LoadFile, Strategy};
use crate::game::{GameId, Perspective, Phase, Seed, SeededPosition, Setup, State};

/// Of a script, for each pair of players that is measured: about a minute.
const CALIBRATION_STEPS: u64 = 600_000_000;
/// A level that cannot play the least of these in that time is left out, since its rating would be too rough.
const CALIBRATION_MATCHES: std::ops::RangeInclusive<u64> = 40..=300;
const OPENING_TRIES: u64 = 20;

pub struct GeneralEngines;

impl GameEngines for GeneralEngines {
    fn plays(&self, _game: GameId) -> bool {
        true
    }

    /// A search would use what a hidden game keeps from its seats.
    fn can_search(&self, game: GameId) -> bool {
        game.info().watchable
    }

    fn heuristic(&self, game: GameId, _settings: &mut EngineSettings) -> Result<Arc<dyn Strategy>, String> {
        Ok(Arc::new(Heuristic { may_look_ahead: self.can_search(game) }))
    }

    fn engine(
        &self,
        game: GameId,
        settings: &mut EngineSettings,
        _load: LoadFile,
    ) -> Result<Arc<dyn Strategy>, String> {
        Ok(Arc::new(Engine::new(game, settings)?))
    }

    fn judge<'a>(&self, game: GameId, position: &'a dyn State) -> Option<Box<dyn Judge + 'a>> {
        Some(Box::new(SearchJudge { game, position }))
    }

    /// The script's `random_opening`. It may favour a seat, but no bot, since their seats alternate.
    fn balanced_start(&self, setup: &Setup, seed: &Seed) -> Option<Value> {
        let turns = Some(setup.game.info().script?.random_opening).filter(|&turns| turns > 0)?;
        (0..OPENING_TRIES).map(|attempt| seed.child(attempt)).find_map(|seed| {
            let mut seeded = SeededPosition::new(setup, seed).ok()?;
            for turn in 0..turns {
                let moves = seeded.position().moves();
                seeded.play(moves.get(seed.draw("opening", turn.into()) as usize % moves.len().max(1))?).ok()?;
            }
            let position = seeded.position();
            matches!(position.phase(), Phase::Choose(_)).then(|| json!(position.board(Perspective::All)))
        })
    }

    fn calibration_plan(&self, game: GameId) -> CalibrationPlan {
        let affordable = |steps: u64| (CALIBRATION_STEPS / steps.max(1)).min(*CALIBRATION_MATCHES.end()) / 2 * 2;
        let matches = std::array::from_fn(|index| {
            let matches = affordable(steps_per_match(game, playouts_at(game, index as u32 + 1)));
            if CALIBRATION_MATCHES.contains(&matches) { matches } else { 0 }
        });
        // A script's heuristic can be of any strength, so every level is measured against it.
        CalibrationPlan {
            random_matches: matches[0].max(*CALIBRATION_MATCHES.start()),
            matches,
            levels_below: 1,
            levels_against_anchor: 10,
        }
    }

    fn shipped_calibration(&self, _game: GameId) -> Option<&'static str> {
        None
    }
}
