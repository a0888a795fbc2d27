//! What a game must provide so that its matches can be set up.

use serde_json::Value;

use super::{GameInfo, Move, Notation, Options, Position, Seat, Seed};

/// Errors here are messages for whoever gave the options or the board.
pub trait Rules: Sync {
    fn info(&self) -> &'static GameInfo;

    /// The position before the first turn, from checked options and a checked start.
    /// Without the seed, whatever the seed would hide is left out.
    fn start(&self, options: &Options, start: Option<&Value>, seed: Option<&Seed>) -> Result<Position, String>;

    /// The position of a request's `board`. What the board hides is left out, so the moves found
    /// here may differ from the request's `steps`.
    fn restore(&self, options: &Options, board: &Value) -> Result<Position, String>;

    /// The position of a whole request, in a game whose `board` alone may not give it.
    fn restore_decision(&self, _board: &Value, _seat: Option<Seat>, _steps: &[Move]) -> Option<Position> {
        None
    }

    /// A start that a user gave, in its one spelling; `None` if it is the usual start.
    fn check_start(&self, options: &Options, board: &Value) -> Result<Option<Value>, String> {
        self.restore(options, board).map(|_| Some(board.clone()))
    }

    /// The one spelling of an option's value, for options that have no fixed list of values.
    fn check_option(&self, _name: &str, value: &Value) -> Result<Value, String> {
        Ok(value.clone())
    }

    /// The value at `index` in an option's fixed list, if it is kept as something other than its text.
    fn listed_option(&self, _name: &str, _index: usize) -> Option<Value> {
        None
    }

    /// The start of a game that has no usual one, so that a record can show it.
    fn draw_start(&self, _options: &Options, _seed: &Seed) -> Option<Value> {
        None
    }

    /// The usual spelling of a move that was read from a file or a request.
    fn respell(&self, given: Move) -> Move {
        given
    }

    /// Named positions to try a bot on: the opening first, and the longest list of moves last.
    /// By default they are taken from random play.
    fn samples(&self) -> Option<Vec<(&'static str, Position)>> {
        None
    }

    fn notation(&self) -> Option<&dyn Notation> {
        None
    }
}
