//! Reads what `status`, `moves` and `heuristic` return. An error says what is wrong with it.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::calls::Returned;
use super::error::shortened;
use super::limits;
use crate::game::{Move, Outcome, Phase, Reason, Seat};

/// Of an ending for which the script gives none.
const USUAL_REASON: Reason = Reason::on_the_board("the_rules");
pub const TURN_LIMIT: Reason = Reason::on_the_board("turn_limit");
const MOST_POINTS: f64 = 1e6;

#[derive(Clone, PartialEq)]
pub enum Status {
    Mover(Seat),
    Chance(Vec<(Value, f64)>),
    Over(Outcome),
}

impl Status {
    pub fn phase(&self) -> Phase {
        match self {
            Self::Mover(seat) => Phase::Choose(*seat),
            Self::Chance(_) => Phase::Chance,
            Self::Over(outcome) => Phase::Over(outcome.clone()),
        }
    }
}

fn returns(text: &str, but: &str) -> String {
    format!("it returns {}, but {but}", shortened(text, 200))
}

pub fn status(Returned { text, value }: Returned) -> Result<Status, String> {
    let is_known = |key: &&String| ["seat", "chance", "winner", "points", "reason"].contains(&key.as_str());
    let unknown = value.as_object().and_then(|keys| keys.keys().find(|key| !is_known(key)));
    let status = match (value.get("seat"), value.get("chance"), value.get("winner")) {
        _ if unknown.is_some() => {
            Err("its keys can only be exactly one of seat, chance and winner, and points and reason".into())
        }
        (Some(seat), None, None) => {
            Seat::deserialize(seat).map(Status::Mover).map_err(|_| "seat must be 0 or 1".into())
        }
        (None, Some(outcomes), None) => chance(outcomes).map(Status::Chance),
        (None, None, Some(winner)) => outcome(winner, &value).map(Status::Over),
        _ => Err("it must return exactly one of {seat}, {chance} and {winner}".into()),
    };
    status.map_err(|but| returns(&text, &but))
}

fn chance(given: &Value) -> Result<Vec<(Value, f64)>, String> {
    let outcomes = Vec::<(Value, f64)>::deserialize(given).map_err(|_| "chance must be a list of [outcome, weight]")?;
    let total: f64 = outcomes.iter().map(|(_, weight)| weight).sum();
    if outcomes.iter().any(|(_, weight)| *weight < 0.0) || !total.is_normal() {
        return Err("no weight may be negative, and at least one must be above 0".to_owned());
    }
    within_limits(outcomes.iter().map(|(outcome, _)| outcome), "outcome")?;
    // An outcome of weight 0 never happens, so the script need not be able to play it.
    Ok(outcomes.into_iter().filter(|(_, weight)| *weight > 0.0).collect())
}

fn outcome(winner: &Value, status: &Value) -> Result<Outcome, String> {
    let winner = Option::<Seat>::deserialize(winner).map_err(|_| "winner must be 0, 1, or null for a draw")?;
    let reason = match &status["reason"] {
        Value::Null => USUAL_REASON,
        given => reason(given)?,
    };
    let mut outcome = match winner {
        Some(winner) => Outcome::win(winner, 1, reason),
        None => Outcome::draw(reason),
    };
    if !status["points"].is_null() {
        let points = <[f64; 2]>::deserialize(&status["points"]).ok();
        let points = points.filter(|points| points.iter().all(|each| each.abs() <= MOST_POINTS));
        outcome.points = points.ok_or("points must be two numbers, by seat, of at most a million")?;
    }
    Ok(outcome)
}

fn reason(given: &Value) -> Result<Reason, String> {
    let is_short = |text: &&str| (1..=100).contains(&text.chars().count()) && !text.contains(char::is_control);
    let text = given.as_str().filter(is_short).ok_or("reason must be one line of 1 to 100 characters")?;
    if Reason::OFF_THE_BOARD.iter().any(|taken| taken.to_string() == text) {
        return Err(format!(
            "the reason {text} is kept for matches that the rules did not decide; choose another word"
        ));
    }
    Ok(Reason::OnTheBoard(Cow::Owned(text.to_owned())))
}

fn within_limits<'a>(items: impl ExactSizeIterator<Item = &'a Value>, kind: &str) -> Result<(), String> {
    if items.len() > limits::MOVES {
        return Err(format!("that is {} {kind}s, and the limit is {}", items.len(), limits::MOVES));
    }
    let is_long = |item: &Value| !item.is_number() && item.to_string().len() > limits::MOVE_BYTES;
    match items.into_iter().position(is_long) {
        Some(index) => Err(format!("{kind} {index} takes more than {} bytes as JSON", limits::MOVE_BYTES)),
        None => Ok(()),
    }
}

pub fn moves(Returned { text, value }: Returned) -> Result<Vec<Move>, String> {
    let Value::Array(listed) = value else { return Err(returns(&text, "it must return a list")) };
    if listed.is_empty() {
        return Err("it offers no move; let status end the match here, or offer a move such as \"pass\"".to_owned());
    }
    within_limits(listed.iter(), "move").map_err(|but| returns(&text, &but))?;
    let mut seen = HashSet::with_capacity(listed.len());
    if let Some(repeated) = listed.iter().find(|listed| !seen.insert(*listed)) {
        return Err(format!("it offers the move {repeated} twice"));
    }
    Ok(listed.into_iter().map(Move::from).collect())
}

pub fn index(Returned { text, value }: Returned, steps: usize) -> Result<usize, String> {
    let index = usize::deserialize(value).ok().filter(|&index| index < steps);
    index.ok_or_else(|| returns(&text, &format!("it must return an index into steps, from 0 to {}", steps - 1)))
}
