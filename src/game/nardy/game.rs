//! Long nardy as a game in the catalog: its description, its options and its starts.

use serde_json::{Value, json};

use super::board::Board;
use super::samples::samples;
use super::state::{BORNE_OFF, MARS, Nardy};
use super::{Rules, Side};
use crate::game::{GameId, GameInfo, OptionInfo, Options, Position, Seed};

pub const NARDY: GameId = GameId::of(&LongNardy);

static INFO: GameInfo = GameInfo {
    name: "nardy",
    title: "Long nardy",
    rules: &[
        "Each side starts with 15 checkers on its head and moves them once round the board, both in the same direction. \
         Nothing is hit.",
        "Each seat rolls one die, and the higher moves first with those two dice. A die is one step, and a double gives \
         four. No step may end on a point that the opponent holds.",
        "One checker may leave the head in a turn. On a side's first turn, 3-3, 4-4 and 6-6 let two leave.",
        "Six points in a row along the opponent's route may be held only once an opposing checker is past them.",
        "As many dice as possible must be played. If only one of two can be, it is the larger.",
        "With all its checkers home, a side bears them off: with the exact die, or with a larger one from its rearmost \
         point.",
        "The first to bear off all 15 wins 1 point, or 2 (mars) if the loser has borne off none.",
    ],
    options: &[
        OptionInfo {
            name: "block_rule",
            description: "Six points in a row need an opposing checker that is past them (ahead), or one that is home (home).",
            values: &["ahead", "home"],
            secret: false,
        },
        OptionInfo {
            name: "block_check",
            description: "The ban on six in a row applies after every step (step), or only at the end of the turn (turn).",
            values: &["step", "turn"],
            secret: false,
        },
        OptionInfo {
            name: "head_rule",
            description: "On a side's first turn a second checker may leave the head with 3-3, 4-4 and 6-6 (doubles), or \
                          whenever one cannot play the whole roll (blocked).",
            values: &["doubles", "blocked"],
            secret: false,
        },
    ],
    board: "nardy",
    dice: true,
    move_ms: 1_000,
    expected_calls: 40,
    top_points: 2,
    watchable: true,
    has_chance: true,
    endings: &[(BORNE_OFF, "bearing off first"), (MARS, "mars")],
    script: None,
};

struct LongNardy;

impl crate::game::Rules for LongNardy {
    fn info(&self) -> &'static GameInfo {
        &INFO
    }

    /// From a given `start`, white is seat 0 and moves first with an ordinary roll.
    fn start(&self, options: &Options, start: Option<&Value>, _seed: Option<&Seed>) -> Result<Position, String> {
        match start {
            Some(board) => self.restore(options, board),
            None => Ok(Box::new(Nardy::opening(Rules::new(options)))),
        }
    }

    fn restore(&self, options: &Options, board: &Value) -> Result<Position, String> {
        Ok(Box::new(Nardy::restore(options, board)?))
    }

    fn check_start(&self, options: &Options, board: &Value) -> Result<Option<Value>, String> {
        let board = Board::read(Rules::new(options), board)?;
        if [board.white, board.black].contains(&Side::EMPTY) {
            return Err("one side has no checkers left, so the match is already over".to_owned());
        }
        Ok((board != Board::START).then(|| json!(board)))
    }

    fn samples(&self) -> Option<Vec<(&'static str, Position)>> {
        Some(samples())
    }
}
