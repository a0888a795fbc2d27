//! A small game that exists only in tests, to show that a game needs one module and one line in the catalog.
//!
//! The seats race to 10. A turn is a step of 1 or 2, or a gamble on a loaded coin that brings 4 or
//! nothing. Whoever wins a gamble moves again. So it has kinds of move, chance and ending, and an
//! order of play, that no built-in game has.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Board, GameId, GameInfo, Move, Options, Outcome, Perspective, Phase, Position, Reason, Rules, RulesError, Seat,
    Seed, State, board_json,
};

pub const TOY: GameId = GameId::of(&Race);

const GOAL: u64 = 10;
const REACHED_THE_GOAL: Reason = Reason::on_the_board("reached_the_goal");

static INFO: GameInfo = GameInfo {
    name: "race",
    title: "Race to ten",
    rules: &["Step 1 or 2, or gamble for 4 and another turn. The first to reach 10 wins."],
    options: &[],
    board: "none",
    dice: false,
    move_ms: 1_000,
    expected_calls: 6,
    top_points: 1,
    watchable: true,
    has_chance: true,
    endings: &[(REACHED_THE_GOAL, "reaching the goal")],
    script: None,
};

struct Race;

impl Rules for Race {
    fn info(&self) -> &'static GameInfo {
        &INFO
    }

    fn start(&self, options: &Options, start: Option<&Value>, _seed: Option<&Seed>) -> Result<Position, String> {
        self.restore(options, start.unwrap_or(&json!({"places": [0, 0], "mover": 1, "is_gambling": false})))
    }

    fn restore(&self, _options: &Options, board: &Value) -> Result<Position, String> {
        Ok(Box::new(Runners::deserialize(board).map_err(|error| error.to_string())?))
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Runners {
    places: [u64; 2],
    mover: Seat,
    is_gambling: bool,
}

impl Runners {
    fn advance(&mut self, places: u64, moves_again: bool) {
        self.places[self.mover.index()] += places;
        self.mover = if moves_again { self.mover } else { self.mover.other() };
        self.is_gambling = false;
    }
}

impl State for Runners {
    fn phase(&self) -> Phase {
        match Seat::BOTH.into_iter().find(|seat| self.places[seat.index()] >= GOAL) {
            Some(winner) => Phase::Over(Outcome::win(winner, 1, REACHED_THE_GOAL)),
            None if self.is_gambling => Phase::Chance,
            None => Phase::Choose(self.mover),
        }
    }

    fn legal_moves(&self, out: &mut Vec<Move>) {
        *out = [json!({"step": 1}), json!({"step": 2}), json!("GAMBLE")].map(Move::from).into();
    }

    fn apply(&mut self, chosen: &Move) -> Result<(), RulesError> {
        match json!(chosen)["step"].as_u64() {
            Some(places) => self.advance(places, false),
            None => self.is_gambling = true,
        }
        Ok(())
    }

    fn chance_outcomes(&self) -> Vec<(Value, f64)> {
        vec![(json!("heads"), 1.0), (json!("tails"), 2.0)]
    }

    fn apply_chance(&mut self, index: usize) -> Result<(), RulesError> {
        let is_won = index == 0;
        self.advance(if is_won { 4 } else { 0 }, is_won);
        Ok(())
    }

    fn board(&self, _perspective: Perspective) -> Board {
        board_json(self)
    }

    fn after(&self, chosen: &Move) -> Option<Board> {
        let mut next = self.clone();
        next.apply(chosen).ok().map(|()| board_json(&next))
    }

    fn picture(&self, _perspective: Perspective) -> Value {
        json!(self)
    }
}
