//! The five chess games as people read about them, and their options.

use crate::game::{GameId, GameInfo, OptionInfo, Reason};

pub const CHECKMATE: Reason = Reason::on_the_board("checkmate");
pub const STALEMATE: Reason = Reason::on_the_board("stalemate");
pub const REPETITION: Reason = Reason::on_the_board("repetition");
pub const FIFTY_MOVES: Reason = Reason::on_the_board("fifty_moves");
pub const INSUFFICIENT_MATERIAL: Reason = Reason::on_the_board("insufficient_material");

const ENDINGS: &[(Reason, &str)] = &[
    (CHECKMATE, "checkmate"),
    (STALEMATE, "stalemate"),
    (REPETITION, "repetition"),
    (FIFTY_MOVES, "the fifty-move rule"),
    (INSUFFICIENT_MATERIAL, "insufficient material"),
];

const HOW_IT_ENDS: &str = "Seat 0 has White. A win is 1 point and a draw ½. Threefold repetition, fifty moves without a \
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
        has_chance: false,
        endings: ENDINGS,
        script: None,
    }
}

static CHESS: GameInfo =
    chess("chess", "Chess", &["The men move as in FIDE's laws. Castling is written e1g1.", HOW_IT_ENDS]);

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
            HOW_IT_ENDS,
        ],
    )
};

static BUDYONNY: GameInfo = chess(
    "budyonny",
    "Budyonny chess",
    &[
        "White has the usual army, and Black a king and fifteen knights. The men move as in ordinary chess.",
        HOW_IT_ENDS,
    ],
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
            HOW_IT_ENDS,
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
            HOW_IT_ENDS,
        ],
    )
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Chess,
    Chess960,
    Budyonny,
    Dark,
    Mines,
}

impl Variant {
    pub const ALL: [Self; 5] = [Self::Chess, Self::Chess960, Self::Budyonny, Self::Dark, Self::Mines];

    pub fn description(self) -> &'static GameInfo {
        match self {
            Self::Chess => &CHESS,
            Self::Chess960 => &CHESS960,
            Self::Budyonny => &BUDYONNY,
            Self::Dark => &DARK,
            Self::Mines => &MINES,
        }
    }

    /// `None` for a game that is not one of the chess games.
    pub fn of(game: GameId) -> Option<Self> {
        Self::ALL.into_iter().find(|variant| variant.description().name == game.name())
    }
}
