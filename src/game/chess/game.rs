//! The chess variants as games in the catalog.

use std::io::BufRead;
use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::{Chess, Variant, mines, openings, san, sheet, start, view};
use crate::game::{
    Board, GameId, GameInfo, Move, Notation, OpeningEntry, Options, Outcome, Perspective, Phase, Position, Rules,
    RulesError, ScoreSheet, Seed, State, board_json,
};

const SAMPLES: [(&str, &str); 5] = [
    ("opening", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"),
    ("black castles or takes en passant", "r3k2r/pp3ppp/8/8/3pP3/8/PPP2PPP/R3K2R b KQkq e3 0 14"),
    ("promotion", "3r4/4P1k1/8/8/8/8/6K1/8 w - - 0 60"),
    ("in check", "6k1/8/8/8/8/8/8/r6K w - - 0 70"),
    ("longest move list", "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"),
];

impl Variant {
    pub const fn id(self) -> GameId {
        GameId::of(&Self::ALL[self as usize])
    }
}

impl Rules for Variant {
    fn info(&self) -> &'static GameInfo {
        self.description()
    }

    fn start(&self, options: &Options, start: Option<&Value>, seed: Option<&Seed>) -> Result<Position, String> {
        Ok(Box::new(Chess::new(*self, options, start, seed)?))
    }

    fn restore(&self, options: &Options, board: &Value) -> Result<Position, String> {
        Ok(Box::new(Chess::restore(*self, options, board)?))
    }

    fn check_start(&self, options: &Options, board: &Value) -> Result<Option<Value>, String> {
        start::check_start(*self, options, board)
    }

    fn check_option(&self, name: &str, value: &Value) -> Result<Value, String> {
        match name {
            "mines" => mines::read(value).map(|squares| view::names(squares).into()),
            _ => start::position_number(value).map(Value::from),
        }
    }

    fn draw_start(&self, options: &Options, seed: &Seed) -> Option<Value> {
        start::draw_start(*self, options, seed)
    }

    /// UCI may be written in any letter case.
    fn respell(&self, given: Move) -> Move {
        match given {
            Move::Json(_) => given.to_string().parse().map_or(given, Move::Uci),
            usual => usual,
        }
    }

    fn samples(&self) -> Option<Vec<(&'static str, Position)>> {
        let position = |fen| self.restore(&Options::new(), &json!({"fen": fen})).expect("samples are legal positions");
        Some(SAMPLES.map(|(name, fen)| (name, position(fen))).into())
    }

    fn notation(&self) -> Option<&dyn Notation> {
        Some(self)
    }
}

impl Notation for Variant {
    fn score_sheet(
        &self,
        options: &Options,
        start: Option<&Value>,
        seed: Option<&Seed>,
        moves: &[Move],
        result: Option<&Outcome>,
    ) -> Result<ScoreSheet, String> {
        sheet::write(*self, options, start, seed, moves, result)
    }

    fn read_openings(
        &self,
        options: &Options,
        file: &mut dyn BufRead,
        each: &mut dyn FnMut(OpeningEntry) -> ControlFlow<()>,
    ) -> Result<(), String> {
        openings::read(*self, options, file, each)
    }
}

impl State for Chess {
    fn phase(&self) -> Phase {
        self.outcome().map_or(Phase::Choose(self.mover()), Phase::Over)
    }

    fn legal_moves(&self, out: &mut Vec<Move>) {
        self.list_moves(out);
    }

    fn apply(&mut self, chosen: &Move) -> Result<(), RulesError> {
        self.play(chosen);
        Ok(())
    }

    fn board(&self, perspective: Perspective) -> Board {
        board_json(&view::board(self, perspective))
    }

    fn after(&self, chosen: &Move) -> Option<Board> {
        if matches!(self.variant(), Variant::Dark | Variant::Mines) {
            return None;
        }
        let mut next = self.clone();
        next.play(chosen);
        Some(next.board(Perspective::All))
    }

    fn picture(&self, perspective: Perspective) -> Value {
        view::picture(self, perspective)
    }

    fn read_move(&self, text: &str) -> Result<Move, &'static str> {
        // People type a bishop's `B` in lower case too, where no pawn's move is spelled that way.
        let as_bishop = |cause| {
            text.strip_prefix('b').and_then(|rest| san::read(self.now(), &format!("B{rest}")).ok()).ok_or(cause)
        };
        let named = Move::Uci(self.to_uci(san::read(self.now(), text).or_else(as_bishop)?));
        self.find(&named).map(|_| named).ok_or("is not legal")
    }

    fn write_move(&self, chosen: &Move) -> Option<String> {
        Some(san::write(self.now(), self.find(chosen)?))
    }
}
