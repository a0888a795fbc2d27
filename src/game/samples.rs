//! Ordinary and extreme positions to try a bot on.

use serde_json::{Value, json};

use super::{Dice, Game, GameId, Options, Position, Setup};

pub struct Sample {
    pub name: &'static str,
    pub setup: Setup,
    /// At a choice among several moves.
    pub position: Position,
}

impl GameId {
    /// The opening comes first and the longest move list last.
    pub fn samples(self) -> Vec<Sample> {
        let setup = Setup { game: self, options: Options::new(), start: None };
        let sample = |(name, board, [first, second]): (&'static str, Value, [u8; 2])| {
            let mut position = setup.restore(&board).expect("samples are legal positions");
            Dice::new(first, second).into_iter().for_each(|dice| position.roll(dice));
            Sample { name, setup: setup.clone(), position }
        };
        match self {
            Self::Nardy => nardy_boards().map(sample).into(),
            _ => CHESS.map(|(name, fen)| sample((name, json!({ "fen": fen }), [0, 0]))).into(),
        }
    }
}

fn nardy_boards() -> [(&'static str, Value, [u8; 2]); 5] {
    let spread = [0, 1, 2, 4, 5, 7, 8, 9, 12, 13, 15, 16, 18, 19, 21].map(|point| [point, 1]);
    [
        ("opening", json!({"white": [[0, 13], [1, 1], [4, 1]], "black": [[0, 13], [2, 1], [5, 1]]}), [3, 4]),
        (
            "doubles",
            json!({"white": [[0, 10], [2, 2], [5, 1], [8, 1], [15, 1]], "black": [[0, 11], [1, 2], [7, 1], [9, 1]]}),
            [3, 3],
        ),
        ("bear-off", json!({"white": [[18, 2], [20, 3], [23, 4]], "black": [[19, 5], [21, 4], [22, 3]]}), [6, 1]),
        ("last checkers", json!({"white": [[18, 1], [21, 1]], "black": [[23, 2]]}), [2, 1]),
        ("longest move list", json!({"white": spread, "black": [[23, 15]]}), [1, 1]),
    ]
}

const CHESS: [(&str, &str); 5] = [
    ("opening", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"),
    ("black castles or takes en passant", "r3k2r/pp3ppp/8/8/3pP3/8/PPP2PPP/R3K2R b KQkq e3 0 14"),
    ("promotion", "3r4/4P1k1/8/8/8/8/6K1/8 w - - 0 60"),
    ("in check", "6k1/8/8/8/8/8/8/r6K w - - 0 70"),
    ("longest move list", "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_offers_a_choice_and_the_last_is_extreme() {
        for game in GameId::ALL {
            let counts = game.samples().into_iter().map(|sample| {
                let mut moves = Vec::new();
                sample.position.legal_moves(&mut moves);
                moves.len()
            });
            let counts: Vec<_> = counts.collect();
            assert!(counts.iter().all(|&count| count >= 2), "{game}: {counts:?}");
            assert!(counts[4] >= if game == GameId::Nardy { 1_307 } else { 218 }, "{game}: {counts:?}");
        }
    }
}
