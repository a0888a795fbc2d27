//! Ordinary and extreme positions to try a bot on.

use serde_json::json;

use super::Nardy;
use crate::game::{Dice, Options, Position};

pub fn samples() -> Vec<(&'static str, Position)> {
    let spread = [0, 1, 2, 4, 5, 7, 8, 9, 12, 13, 15, 16, 18, 19, 21].map(|point| [point, 1]);
    let boards = [
        ("opening", json!({"white": [[0, 13], [1, 1], [4, 1]], "black": [[0, 13], [2, 1], [5, 1]]}), [3, 4]),
        (
            "doubles",
            json!({"white": [[0, 10], [2, 2], [5, 1], [8, 1], [15, 1]], "black": [[0, 11], [1, 2], [7, 1], [9, 1]]}),
            [3, 3],
        ),
        ("bear-off", json!({"white": [[18, 2], [20, 3], [23, 4]], "black": [[19, 5], [21, 4], [22, 3]]}), [6, 1]),
        ("last checkers", json!({"white": [[18, 1], [21, 1]], "black": [[23, 2]]}), [2, 1]),
        // A bot that looks ahead must allow for a pass.
        (
            "the opponent is blocked",
            json!({"white": [[0, 3], [13, 3], [14, 3], [15, 3], [16, 3]], "black": [[0, 15]]}),
            [2, 1],
        ),
        ("longest move list", json!({"white": spread, "black": [[23, 15]]}), [1, 1]),
    ];
    let rolled = boards.map(|(name, board, [first, second])| {
        let mut game = Nardy::restore(&Options::new(), &board).expect("samples are legal positions");
        game.roll(Dice::new(first, second).expect("samples have real dice"));
        (name, Box::new(game) as Position)
    });
    rolled.into()
}
