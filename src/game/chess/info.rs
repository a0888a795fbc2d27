//! The five chess games as people read about them, and their options.

use serde_json::Value;

use super::{mines, view};
use crate::game::{GameId, GameInfo, OptionInfo};

const ENDINGS: &str = "Seat 0 has White. A win is 1 point and a draw ½. Threefold repetition, fifty moves without a \
    capture or a pawn move, and insufficient material draw at once, without a claim; checkmate comes first.";

const fn chess(name: &'static str, title: &'static str, rules: &'static [&'static str]) -> GameInfo {
    GameInfo {
        name,
        title,
        rules,
        options: &[],
        board: "chess",
        dice: false,
        move_ms: 3_000,
        expected_calls: 70,
        top_points: 1,
        watchable: true,
    }
}

static CHESS: GameInfo =
    chess("chess", "Chess", &["The men move as in FIDE's laws. Castling is written e1g1.", ENDINGS]);

static CHESS960: GameInfo = GameInfo {
    options: &[OptionInfo {
        name: "position",
        description: "The start's number, from 0 to 959; 518 is ordinary chess. By default it is drawn from the seed.",
        values: &[],
        secret: false,
    }],
    ..chess(
        "chess960",
        "Chess960",
        &[
            "Fischer random chess: the back rank is one of 960 shuffles, the same for both sides.",
            "Castling leaves the king and the rook on their usual squares, and is written as the king taking its \
             rook, as in e1h1.",
            ENDINGS,
        ],
    )
};

static BUDYONNY: GameInfo = chess(
    "budyonny",
    "Budyonny chess",
    &["White has the usual army, and Black a king and fifteen knights. The men move as in ordinary chess.", ENDINGS],
);

static DARK: GameInfo = GameInfo {
    watchable: false,
    ..chess(
        "dark",
        "Dark chess",
        &[
            "Ordinary moves and checkmate, but a seat sees only its own men and the squares that they can reach or \
             attack. It is not told the moves so far.",
            "Spectators see a match once it has ended. The built-in engine sees the whole board, so it is not rated here.",
            ENDINGS,
        ],
    )
};

static MINES: GameInfo = GameInfo {
    options: &[OptionInfo {
        name: "mines",
        description: "The mined squares, such as d5,e5,c4. By default five on ranks 3 to 6, drawn from the seed.",
        values: &[],
        secret: true,
    }],
    ..chess(
        "mines",
        "Chess with mines",
        &[
            "A man that ends its move on a mine is removed together with the mine. Sliding over a mine is safe.",
            "A king may not land on a mine, castle across one, or be left in check by a blast.",
            "People see the mines and bots never do. Spectators see each as it explodes.",
            ENDINGS,
        ],
    )
};

pub fn info(game: GameId) -> &'static GameInfo {
    match game {
        GameId::Chess960 => &CHESS960,
        GameId::Budyonny => &BUDYONNY,
        GameId::Dark => &DARK,
        GameId::Mines => &MINES,
        GameId::Chess | GameId::Nardy => &CHESS,
    }
}

/// The one spelling of an option with a free value.
pub fn check_option(name: &str, value: &Value) -> Result<Value, String> {
    match name {
        "mines" => mines::read(value).map(|squares| view::names(squares).into()),
        _ => position_number(value).map(Value::from),
    }
}

pub fn position_number(value: &Value) -> Result<u32, String> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let number = number.filter(|number| number.fract() == 0.0 && (0.0..960.0).contains(number));
    number
        .map(|number| number as u32)
        .ok_or_else(|| format!("option position cannot be {value}: give a number from 0 to 959"))
}
