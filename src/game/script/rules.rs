//! Makes a script a game like any other.

use std::sync::Arc;

use serde_json::{Value, json};

use super::description::ScriptOption;
use super::load::Script;
use super::state::ScriptState;
use super::{calls, limits};
use crate::game::{
    GameId, GameInfo, Move, OptionInfo, Options, Perspective, Position, Rules, ScriptInfo, ScriptVersion, Seat, Seed,
    State,
};

struct ScriptRules {
    script: Arc<Script>,
    info: &'static GameInfo,
}

fn leak(text: &str) -> &'static str {
    text.to_owned().leak()
}

impl Script {
    /// `version` is its number on a server. A game lasts as long as the process, so each call keeps its memory for good.
    pub fn into_game(self, version: Option<u32>) -> GameId {
        let description = &self.description;
        let option = |option: &ScriptOption| OptionInfo {
            name: leak(&option.name),
            description: leak(&option.description),
            values: option.values.iter().map(|value| leak(&ScriptOption::spell(value))).collect::<Vec<_>>().leak(),
            secret: false,
        };
        let script = ScriptInfo {
            version: ScriptVersion { version, sha256: self.sha256.clone() },
            steps_per_match: description.measured.steps,
            may_have_chance: self.source().contains("chance"),
            random_opening: description.random_opening,
        };
        let info = Box::leak(Box::new(GameInfo {
            name: leak(&description.name),
            title: leak(&description.title),
            rules: description.rules.iter().map(|paragraph| leak(paragraph)).collect::<Vec<_>>().leak(),
            options: description.options.iter().map(option).collect::<Vec<_>>().leak(),
            board: "picture",
            dice: false,
            move_ms: description.move_ms,
            expected_calls: description.measured.decisions,
            top_points: description.top_points,
            watchable: !description.hidden,
            has_chance: description.measured.has_chance,
            endings: &[],
            script: Some(Box::leak(Box::new(script))),
        }));
        GameId::of(Box::leak(Box::new(ScriptRules { script: Arc::new(self), info })))
    }
}

impl ScriptRules {
    fn at(&self, board: &Value) -> Result<ScriptState, String> {
        let state = calls::as_json(Some(board.to_string()), limits::STATE_BYTES);
        let state = state.map_err(|_| "the board is larger or more deeply nested than a state may be")?;
        ScriptState::at(&self.script, &state.text)
            .map_err(|error| format!("the script fails on this board: {}", error.summary()))
    }
}

impl Rules for ScriptRules {
    fn info(&self) -> &'static GameInfo {
        self.info
    }

    fn start(&self, options: &Options, start: Option<&Value>, _seed: Option<&Seed>) -> Result<Position, String> {
        Ok(Box::new(match start {
            Some(state) => self.at(state)?,
            None => ScriptState::start(&self.script, options).map_err(|error| error.to_string())?,
        }))
    }

    fn restore(&self, _options: &Options, board: &Value) -> Result<Position, String> {
        Ok(Box::new(self.at(board)?))
    }

    fn restore_decision(&self, board: &Value, seat: Option<Seat>, steps: &[Move]) -> Option<Position> {
        let seat = seat.unwrap_or(Seat::FIRST);
        let gives_this_request =
            |whole: &ScriptState| whole.now().moves == steps && json!(whole.board(Perspective::Bot(seat))) == *board;
        let whole = self.info.watchable.then(|| self.at(board).ok()).flatten().filter(gives_this_request);
        Some(Box::new(
            whole.unwrap_or_else(|| ScriptState::seen(&self.script, board.to_string(), seat, steps.to_vec())),
        ))
    }

    fn check_start(&self, _options: &Options, board: &Value) -> Result<Option<Value>, String> {
        self.at(board).map(|_| Some(board.clone()))
    }

    fn listed_option(&self, name: &str, index: usize) -> Option<Value> {
        let option = self.script.description.options.iter().find(|option| option.name == name)?;
        option.values.get(index).cloned()
    }
}
