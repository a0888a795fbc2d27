//! A match of any game at one moment: what happens next, and what each side is shown.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use dyn_clone::DynClone;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Dice, Move, Outcome, Seat, Seed, Stage, index_by_weight, stages};

/// What a match needs next.
#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// Chance moves, as when dice are rolled or a card is dealt.
    Chance,
    Choose(Seat),
    Over(Outcome),
}

/// Who a position is shown to. A game with hidden information shows each of them something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Perspective {
    /// The program in this seat, or its owner.
    Bot(Seat),
    /// The person in this seat.
    Person(Seat),
    /// Anyone else, while secrets are kept.
    Spectator,
    /// Anyone, once nothing is secret.
    All,
}

/// The rules could not carry out a step. That is never a player's fault.
#[derive(Clone, Debug, PartialEq)]
pub struct RulesError(pub String);

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the rules failed: {}", self.0)
    }
}

/// The `board` of a request, already written as JSON.
pub type Board = Box<RawValue>;

pub fn board_json(board: &impl Serialize) -> Board {
    serde_json::value::to_raw_value(board).expect("a board has only string keys")
}

/// The state of a match of any game.
pub type Position = Box<dyn State>;

/// Only the two methods that change a state can fail, so a state that exists can always be read.
pub trait State: Any + DynClone + Send + Sync {
    fn phase(&self) -> Phase;

    /// Replaces `out` with every distinct move, in the protocol's order. No move at all means a pass.
    fn legal_moves(&self, out: &mut Vec<Move>);

    /// Plays one of `legal_moves`, or `Move::PASS` when there is none.
    fn apply(&mut self, chosen: &Move) -> Result<(), RulesError>;

    /// What can happen in `Phase::Chance`, each outcome with its weight.
    fn chance_outcomes(&self) -> Vec<(Value, f64)> {
        Vec::new()
    }

    /// Lets one of `chance_outcomes` happen.
    fn apply_chance(&mut self, _index: usize) -> Result<(), RulesError> {
        Err(RulesError("this game has no chance".to_owned()))
    }

    /// Which of `chance_outcomes` the seed gives for the match's chance event `number`, counted from 0.
    fn draw_chance(&self, seed: &Seed, number: u32) -> usize {
        let weights: Vec<f64> = self.chance_outcomes().into_iter().map(|(_, weight)| weight).collect();
        seed.weighted_index(number, &weights)
    }

    /// What went wrong when the rules were asked to look ahead from this match, as for `after` or a search.
    fn failure(&self) -> Option<RulesError> {
        None
    }

    /// The dice that the mover has to play, in a game whose requests have `dice`.
    fn dice(&self) -> Option<Dice> {
        None
    }

    /// The `board` of a request.
    fn board(&self, perspective: Perspective) -> Board;

    /// The `board` once `chosen` is played; `None` in a game where that would reveal a secret.
    fn after(&self, chosen: &Move) -> Option<Board>;

    /// The position for drawing. Unlike `board`, it does not turn round with the mover.
    fn picture(&self, perspective: Perspective) -> Value;

    /// The ways in which a person can put one of `legal_moves` together, from the first stage.
    fn stages(&self) -> Vec<Stage> {
        let mut moves = Vec::new();
        self.legal_moves(&mut moves);
        stages::of_whole_moves(moves)
    }

    /// The legal move that a person typed in the game's own notation. The error completes a sentence about the text.
    fn read_move(&self, _text: &str) -> Result<Move, &'static str> {
        Err("is not legal")
    }

    /// A legal move in the game's own notation, if it has one.
    fn write_move(&self, _chosen: &Move) -> Option<String> {
        None
    }

    /// The most points that `seat` can still lose, where that has become less than the game's top.
    fn most_to_lose(&self, _seat: Seat) -> Option<u32> {
        None
    }

    /// The index of the move that the rules' own heuristic picks, if they have one.
    fn suggestion(&self) -> Option<usize> {
        None
    }

    /// How the match ends if it goes on at random. `None` if it was stopped, or the rules failed.
    fn play_out(&self, seed: u64, stop: &AtomicBool) -> Option<Outcome> {
        let (mut state, mut random, mut moves) =
            (dyn_clone::clone_box(self), fastrand::Rng::with_seed(seed), Vec::new());
        while !stop.load(Ordering::Relaxed) {
            let played = match state.phase() {
                Phase::Over(outcome) => return Some(outcome),
                Phase::Chance => {
                    let weights = state.chance_outcomes().into_iter().map(|(_, weight)| weight);
                    state.apply_chance(index_by_weight(random.f64(), weights))
                }
                Phase::Choose(_) => {
                    state.legal_moves(&mut moves);
                    state.apply(random.choice(&moves).unwrap_or(&Move::PASS))
                }
            };
            played.ok()?;
        }
        None
    }
}

dyn_clone::clone_trait_object!(State);

impl dyn State {
    /// The game's own type, on which its engine works.
    pub fn downcast<T: State>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    pub fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        self.legal_moves(&mut moves);
        moves
    }

    /// The state after each outcome of the chance event that is due.
    pub fn after_each_chance(&self) -> impl Iterator<Item = Position> {
        (0..self.chance_outcomes().len()).filter_map(|index| {
            let mut next = dyn_clone::clone_box(self);
            next.apply_chance(index).ok().map(|()| next)
        })
    }
}
