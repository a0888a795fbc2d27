//! How a match is set up: its game, its options and its start.

use std::io::BufRead;
use std::ops::ControlFlow;

use serde_json::Value;

use super::{GameId, Move, OpeningEntry, Options, Outcome, Perspective, Position, ScoreSheet, Seed};

/// Everything but the seed that fixes a match before its first move.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub game: GameId,
    pub options: Options,
    /// The first `board`, where it is not the game's usual one.
    pub start: Option<Value>,
}

impl Setup {
    /// The game with its default options, from its usual start.
    pub fn usual(game: GameId) -> Self {
        Self { game, options: Options::new(), start: None }
    }

    /// Checks options and a start as people write them (`position=518` as text, a bare FEN), and
    /// keeps each in its one spelling, without the defaults.
    pub fn new(game: GameId, options: &Options, start: Option<&Value>) -> Result<Self, String> {
        let mut checked = Options::new();
        for (name, value) in options {
            checked.extend(check_option(game, name, value)?);
        }
        let start = match start {
            None | Some(Value::Null) => None,
            Some(board) => game.rules().check_start(&checked, board)?,
        };
        Ok(Self { game, options: checked, start })
    }

    /// Fixes the start of a game that draws it from the seed, so that a record shows it.
    pub fn drawn(self, seed: &Seed) -> Self {
        let start = self.start.or_else(|| self.game.rules().draw_start(&self.options, seed));
        Self { start, ..self }
    }

    /// The position before the first turn. Without the seed, whatever the seed would hide is left out.
    pub fn position(&self, seed: Option<&Seed>) -> Result<Position, String> {
        self.game.rules().start(&self.options, self.start.as_ref(), seed)
    }

    /// The position of a request's `board`, with chance or the mover to act.
    pub fn restore(&self, board: &Value) -> Result<Position, String> {
        self.game.rules().restore(&self.options, board)
    }

    pub fn score_sheet(
        &self,
        seed: Option<&Seed>,
        moves: &[Move],
        result: Option<&Outcome>,
    ) -> Result<ScoreSheet, String> {
        let notation = self.game.rules().notation();
        let notation =
            notation.ok_or_else(|| format!("{} has no PGN: it is a notation for the chess games", self.game))?;
        notation.score_sheet(&self.options, self.start.as_ref(), seed, moves, result)
    }

    /// Gives `each` the entries of a file of openings, as they can be played with these options, until it breaks.
    pub fn read_openings(
        &self,
        mut file: impl BufRead,
        mut each: impl FnMut(OpeningEntry) -> ControlFlow<()>,
    ) -> Result<(), String> {
        let notation = self.game.rules().notation();
        let notation =
            notation.ok_or_else(|| format!("{} has no openings: they are for the chess games", self.game))?;
        notation.read_openings(&self.options, &mut file, &mut each)
    }

    pub fn options_for(&self, perspective: Perspective) -> Options {
        let mut shown = self.options.clone();
        if matches!(perspective, Perspective::Bot(_) | Perspective::Spectator) {
            for secret in self.game.info().options.iter().filter(|option| option.secret) {
                shown.remove(secret.name);
            }
        }
        shown
    }

    /// The names of the options that are set, but that `options_for` leaves out.
    pub fn options_hidden_from(&self, perspective: Perspective) -> Vec<String> {
        let shown = self.options_for(perspective);
        self.options.keys().filter(|name| !shown.contains_key(*name)).cloned().collect()
    }
}

fn check_option(game: GameId, name: &str, value: &Value) -> Result<Option<(String, Value)>, String> {
    let known = game.info().options;
    let Some(option) = known.iter().find(|option| option.name.eq_ignore_ascii_case(name.trim())) else {
        let names: Vec<_> = known.iter().map(|option| option.name).collect();
        let offer = if names.is_empty() { "it has none".to_owned() } else { format!("it has {}", names.join(", ")) };
        return Err(format!("{game} has no option {name:?}: {offer}"));
    };
    if option.values.is_empty() {
        return Ok(Some((option.name.to_owned(), game.rules().check_option(option.name, value)?)));
    }
    let typed = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let kept = |index| game.rules().listed_option(option.name, index).unwrap_or_else(|| option.values[index].into());
    match option.values.iter().position(|allowed| allowed.eq_ignore_ascii_case(&typed)) {
        Some(0) => Ok(None),
        Some(index) => Ok(Some((option.name.to_owned(), kept(index)))),
        None => Err(format!("option {} cannot be {value}: choose {}", option.name, option.values.join(" or "))),
    }
}
