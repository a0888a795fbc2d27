//! A scripted match at one moment. The state is kept as JSON text, so any thread can take it up.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::calls::{Calls, Export};
use super::error::{Result, ScriptError};
use super::load::Script;
use super::picture::Picture;
use super::shapes::{self, Status, TURN_LIMIT};
use super::{clicks, limits, playout};
use crate::game::{Board, Move, Options, Outcome, Perspective, Phase, RulesError, Seat, Stage, State};

#[derive(Clone)]
pub struct ScriptState {
    script: Arc<Script>,
    now: Arc<Snapshot>,
    turns: u32,
    /// Shared by all the states of one match, so that a failure while looking ahead is not lost.
    failure: Arc<OnceLock<RulesError>>,
}

/// All that a turn needs, worked out when the state is reached, so that reading it cannot fail.
#[derive(PartialEq)]
pub(super) struct Snapshot {
    /// `None` in a position that is known only from a seat's view.
    state: Option<String>,
    pub status: Status,
    pub moves: Vec<Move>,
    /// The mover's view, where that is not the state.
    view: Option<String>,
}

fn view(calls: &Calls, state: &str, seat: Option<Seat>) -> Result<Option<String>> {
    let ask = || {
        calls.ask(Export::View, &[&calls.parse(state)?, &calls.parse(&json!(seat).to_string())?], |view| Ok(view.text))
    };
    calls.has(Export::View).then(ask).transpose()
}

impl Snapshot {
    fn of(calls: &Calls, script: &Script, text: String, turns: u32) -> Result<Self> {
        let state = calls.parse(&text)?;
        let status = match calls.ask(Export::Status, &[&state], shapes::status)? {
            Status::Mover(_) if turns >= script.description.max_turns => Status::Over(Outcome::draw(TURN_LIMIT)),
            status => status,
        };
        let Status::Mover(mover) = status else {
            return Ok(Self { state: Some(text), status, moves: Vec::new(), view: None });
        };
        let (moves, view) = (calls.ask(Export::Moves, &[&state], shapes::moves)?, view(calls, &text, Some(mover))?);
        if !script.description.hidden && moves.len() * view.as_ref().unwrap_or(&text).len() > limits::AFTER_BYTES {
            let most = limits::AFTER_BYTES >> 20;
            let message = format!("its {} moves times the board's size is over {most} MiB", moves.len());
            return Err(calls.wrong(Export::Moves, &[&state], message));
        }
        Ok(Self { state: Some(text), status, moves, view })
    }
}

impl ScriptState {
    pub fn start(script: &Arc<Script>, options: &Options) -> Result<Self> {
        Self::at(script, &script.start(options)?)
    }

    pub fn at(script: &Arc<Script>, state: &str) -> Result<Self> {
        let now = script.program.run(|calls| Snapshot::of(calls, script, state.to_owned(), 0))?;
        Ok(Self { script: script.clone(), now: Arc::new(now), turns: 0, failure: Arc::default() })
    }

    /// The decision of a request whose board is not a whole state. It can be chosen from, but not played on.
    pub fn seen(script: &Arc<Script>, board: String, seat: Seat, moves: Vec<Move>) -> Self {
        let now = Snapshot { state: None, status: Status::Mover(seat), moves, view: Some(board) };
        Self { script: script.clone(), now: Arc::new(now), turns: 0, failure: Arc::default() }
    }

    pub(super) fn now(&self) -> &Snapshot {
        &self.now
    }

    pub fn state(&self) -> Result<&str> {
        let only_a_view =
            || ScriptError::of_script("the request's board is only a view, so nothing can be played on it");
        self.now.state.as_deref().ok_or_else(only_a_view)
    }

    fn mover(&self) -> Option<Seat> {
        if let Status::Mover(seat) = self.now.status { Some(seat) } else { None }
    }

    fn play_in(&self, calls: &Calls, played: &str) -> Result<String> {
        calls.ask(Export::Play, &[&calls.parse(self.state()?)?, &calls.parse(played)?], |state| Ok(state.text))
    }

    /// The state after the move or the chance outcome at `index`.
    pub(super) fn after_index(&self, index: usize) -> Result<Self> {
        let (played, turns) = match &self.now.status {
            Status::Chance(outcomes) => (outcomes[index].0.to_string(), self.turns),
            _ => (json!(self.now.moves[index]).to_string(), self.turns + 1),
        };
        let next = |calls: &Calls| Snapshot::of(calls, &self.script, self.play_in(calls, &played)?, turns);
        Ok(Self { now: Arc::new(self.script.program.run(next)?), turns, ..self.clone() })
    }

    /// `None` is a spectator.
    pub(super) fn view(&self, seat: Option<Seat>) -> Result<String> {
        if seat.is_some() && seat == self.mover() {
            return self.now.view.as_deref().map_or_else(|| self.state(), Ok).map(str::to_owned);
        }
        let state = self.state()?;
        Ok(self.script.program.run(|calls| view(calls, state, seat))?.unwrap_or_else(|| state.to_owned()))
    }

    /// Only the mover's own picture is drawn with its steps.
    pub(super) fn draw(&self, seat: Option<Seat>, with_steps: bool) -> Result<Picture> {
        let (board, steps) = (self.view(seat)?, if with_steps { &self.now.moves[..] } else { &[] });
        self.script.program.run(|calls| {
            if !calls.has(Export::Draw) {
                return Ok(Picture::of_board(&serde_json::from_str(&board).unwrap_or_default()));
            }
            let arguments = [&calls.parse(&board)?, &calls.parse(&json!(steps).to_string())?];
            calls.ask(Export::Draw, &arguments, |drawn| Picture::read(drawn.value, steps.len()))
        })
    }

    /// `None` if the script has no `heuristic`.
    pub(super) fn heuristic(&self) -> Result<Option<usize>> {
        let (board, steps) = (self.view(self.mover())?, &self.now.moves);
        self.script.program.run(|calls| {
            let ask = || {
                let arguments = [&calls.parse(&board)?, &calls.parse(&json!(steps).to_string())?];
                calls.ask(Export::Heuristic, &arguments, |index| shapes::index(index, steps.len()))
            };
            calls.has(Export::Heuristic).then(ask).transpose()
        })
    }

    /// Keeps the first failure for the referee, which then cancels the match.
    fn noting<T>(&self, outcome: Result<T>) -> std::result::Result<T, RulesError> {
        outcome.map_err(|error| self.failure.get_or_init(|| error.into()).clone())
    }

    /// A picture that fails does not end the match: the board is shown as text, under the reason.
    fn picture_for(&self, seat: Option<Seat>) -> Value {
        let (board, problem) = match (self.draw(seat, false), || self.view(seat)) {
            (Ok(picture), _) => return json!(picture),
            (Err(error), view) => match view() {
                Ok(board) => (serde_json::from_str(&board).unwrap_or_default(), error.summary()),
                // Its message could give a secret away.
                Err(_) => (Value::Null, "view has failed".to_owned()),
            },
        };
        let mut picture = json!(Picture::of_board(&board));
        picture["problem"] = problem.into();
        picture
    }
}

fn raw(json: String) -> Board {
    RawValue::from_string(json).expect("it was checked when the script returned it")
}

impl State for ScriptState {
    fn phase(&self) -> Phase {
        self.now.status.phase()
    }

    fn legal_moves(&self, out: &mut Vec<Move>) {
        out.clone_from(&self.now.moves);
    }

    fn apply(&mut self, chosen: &Move) -> std::result::Result<(), RulesError> {
        let index = self.now.moves.iter().position(|legal| legal == chosen);
        let index = index.ok_or_else(|| RulesError(format!("{chosen} is not a legal move")))?;
        *self = self.noting(self.after_index(index))?;
        Ok(())
    }

    fn chance_outcomes(&self) -> Vec<(Value, f64)> {
        if let Status::Chance(outcomes) = &self.now.status { outcomes.clone() } else { Vec::new() }
    }

    fn apply_chance(&mut self, index: usize) -> std::result::Result<(), RulesError> {
        *self = self.noting(self.after_index(index))?;
        Ok(())
    }

    fn failure(&self) -> Option<RulesError> {
        self.failure.get().cloned()
    }

    fn board(&self, perspective: Perspective) -> Board {
        let board = match perspective {
            Perspective::Bot(seat) | Perspective::Person(seat) => self.view(Some(seat)),
            Perspective::Spectator => self.view(None),
            Perspective::All => self.state().map(str::to_owned),
        };
        raw(self.noting(board).unwrap_or_else(|_| "null".to_owned()))
    }

    /// Chance has not moved yet on this board.
    fn after(&self, chosen: &Move) -> Option<Board> {
        if self.script.description.hidden {
            return None;
        }
        let board = self.script.program.run(|calls| {
            let state = self.play_in(calls, &json!(chosen).to_string())?;
            Ok(view(calls, &state, self.mover())?.unwrap_or(state))
        });
        self.noting(board).ok().map(raw)
    }

    fn picture(&self, perspective: Perspective) -> Value {
        let mut picture = match perspective {
            Perspective::Bot(seat) | Perspective::Person(seat) => self.picture_for(Some(seat)),
            Perspective::Spectator | Perspective::All => self.picture_for(None),
        };
        if perspective == Perspective::All && self.script.description.hidden {
            picture["seats"] = Seat::BOTH.map(|seat| self.picture_for(Some(seat))).into();
        }
        picture["mover"] = json!(self.mover());
        picture
    }

    fn stages(&self) -> Vec<Stage> {
        let clicks = match self.draw(self.mover(), true) {
            Ok(Picture::Drawn(drawing)) if self.draw(self.mover(), false).is_ok() => drawing.clicks,
            _ => Vec::new(),
        };
        clicks::stages(&self.now.moves, clicks)
    }

    fn suggestion(&self) -> Option<usize> {
        self.noting(self.heuristic()).ok()?
    }

    fn play_out(&self, seed: u64, stop: &AtomicBool) -> Option<Outcome> {
        let turns_left = self.script.description.max_turns.saturating_sub(self.turns);
        let played =
            self.script.program.run_long(|calls| playout::play_out(calls, self.state()?, turns_left, seed, stop));
        self.noting(played).ok()?.outcome
    }
}
