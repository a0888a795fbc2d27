//! Plays on from a state without leaving JavaScript, which is several times faster than going through JSON.

use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use rquickjs::Value as Js;

use super::calls::{Calls, Export};
use super::error::Result;
use super::shapes::{self, Status, TURN_LIMIT};
use crate::game::{MOST_CHANCE_IN_A_ROW, Outcome, index_by_weight};

/// What can be played in a state.
enum Next<'js> {
    Moves(rquickjs::Array<'js>),
    Chance(Vec<(serde_json::Value, f64)>),
    Over(Outcome),
}

fn next<'js>(calls: &Calls<'js>, state: &Js<'js>) -> Result<Next<'js>> {
    let status = calls.call(Export::Status, &[state])?;
    let has_a_mover = status.as_object().is_some_and(|status| matches!(status.get("seat"), Ok(Some(0_u8 | 1))));
    if !has_a_mover {
        match calls.read(Export::Status, &[state], &status, shapes::status)? {
            Status::Chance(outcomes) => return Ok(Next::Chance(outcomes)),
            Status::Over(outcome) => return Ok(Next::Over(outcome)),
            Status::Mover(_) => {}
        }
    }
    let moves = calls.call(Export::Moves, &[state])?;
    if let Some(list) = moves.as_array().filter(|list| list.as_object().get("length").is_ok_and(|count: i32| count > 0))
    {
        return Ok(Next::Moves(list.clone()));
    }
    calls.read(Export::Moves, &[state], &moves, shapes::moves)?;
    Err(calls.wrong(Export::Moves, &[state], "it must return a list".to_owned()))
}

impl<'js> Next<'js> {
    fn count(&self) -> usize {
        match self {
            Self::Moves(moves) => moves.len(),
            Self::Chance(outcomes) => outcomes.len(),
            Self::Over(_) => 0,
        }
    }

    fn play(&self, calls: &Calls<'js>, state: &Js<'js>, index: usize) -> Result<Js<'js>> {
        let chosen = match self {
            Self::Chance(outcomes) => calls.parse(&outcomes[index].0.to_string())?,
            Self::Moves(moves) => moves.get(index).unwrap_or_else(|_| Js::new_undefined(calls.ctx.clone())),
            Self::Over(_) => return Ok(state.clone()),
        };
        let after = calls.call(Export::Play, &[state, &chosen])?;
        if after.is_undefined() {
            calls.read(Export::Play, &[state, &chosen], &after, |_| Ok(()))?;
        }
        Ok(after)
    }
}

pub struct Playout {
    /// `None` if it was stopped.
    pub outcome: Option<Outcome>,
    pub decisions: u32,
    pub chance_events: u32,
}

/// Plays random moves until the match ends, or `turns_left` have been played.
pub fn play_out(calls: &Calls, state: &str, mut turns_left: u32, seed: u64, stop: &AtomicBool) -> Result<Playout> {
    let (mut state, mut random, mut chance_in_a_row) = (calls.parse(state)?, Rng::with_seed(seed), 0);
    let mut played = Playout { outcome: None, decisions: 0, chance_events: 0 };
    while !stop.load(Ordering::Relaxed) {
        let next = next(calls, &state)?;
        let index = match &next {
            Next::Over(outcome) => return Ok(Playout { outcome: Some(outcome.clone()), ..played }),
            Next::Moves(_) if turns_left == 0 => {
                return Ok(Playout { outcome: Some(Outcome::draw(TURN_LIMIT)), ..played });
            }
            Next::Moves(moves) => {
                (turns_left, chance_in_a_row) = (turns_left - 1, 0);
                played.decisions += u32::from(moves.len() > 1);
                random.u32(..moves.len() as u32) as usize
            }
            Next::Chance(_) if chance_in_a_row == MOST_CHANCE_IN_A_ROW => return Err(endless_chance(calls, &state)),
            Next::Chance(outcomes) => {
                (played.chance_events, chance_in_a_row) = (played.chance_events + 1, chance_in_a_row + 1);
                index_by_weight(random.f64(), outcomes.iter().map(|(_, weight)| *weight))
            }
        };
        state = next.play(calls, &state, index)?;
    }
    Ok(played)
}

pub fn endless_chance<'js>(calls: &Calls<'js>, state: &Js<'js>) -> Box<super::error::ScriptError> {
    calls.wrong(Export::Status, &[state], format!("chance moves more than {MOST_CHANCE_IN_A_ROW} times in a row"))
}

/// Adds the sequences of 1, 2, … plies from `state` to `counts`.
pub fn perft<'js>(calls: &Calls<'js>, state: &Js<'js>, turns_left: u32, counts: &mut [u64]) -> Result<()> {
    let (Some((count, deeper)), next) = (counts.split_first_mut(), next(calls, state)?) else { return Ok(()) };
    let Some(turns_left) = turns_left.checked_sub(matches!(next, Next::Moves(_)).into()) else { return Ok(()) };
    *count += next.count() as u64;
    if deeper.is_empty() {
        return Ok(());
    }
    (0..next.count()).try_for_each(|index| perft(calls, &next.play(calls, state, index)?, turns_left, deeper))
}
