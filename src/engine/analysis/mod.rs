//! Judges a finished match: what each roll brought, and what each move gave away.
//!
//! Points here are a seat's own less its opponent's: -2 to 2 in nardy, -1 to 1 in other games.

#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::catalog::{engines_of, has_engine};
use super::judge::Judge;
pub use super::judge::{Effort, Luck};
use crate::game::{GameId, Move, Outcome, Position, Reason, Seat, Setup};
use crate::protocol::{By, Decision, Record, Replay};

/// Stored with each match's luck. Raise it when the nardy weights or the default effort change. Luck from an older
/// judge is only noisier, so it stays as it is.
pub const JUDGE_VERSION: u32 = 1;
const STOPPED: &str = "the analysis was stopped";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Analysis {
    pub turns: Vec<TurnAnalysis>,
    /// By seat.
    pub seats: [SeatAnalysis; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TurnAnalysis {
    pub turn: u32,
    /// Seat 0's expected score after the turn, from 0 to 1.
    pub win_chance: f64,
    /// The points by which the mover's roll beat the average roll; `null` in games without dice.
    pub luck: Option<f64>,
    /// The points that the move gave away; `null` unless the player itself chose it.
    pub loss: Option<f64>,
    /// The engine's move, where `loss` is above 0.
    #[schema(value_type = Move, required = false)]
    pub better: Option<Move>,
    /// `better` in the game's own notation, such as `Nf3`, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub better_written: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SeatAnalysis {
    /// The moves that the player itself chose.
    pub decisions: u32,
    /// The points that those gave away in all.
    pub loss: f64,
    /// What both sides' dice were worth to this seat. Its points, less its opponent's and less this,
    /// are an unbiased measure of skill.
    pub luck: f64,
    /// The same in chance of winning: take it from the seat's score of 0 or 1.
    pub win_luck: f64,
}

/// A seat's points less its opponent's.
pub fn net_points(outcome: &Outcome, seat: Seat) -> f64 {
    outcome.points[seat.index()] - outcome.points[seat.other().index()]
}

pub fn analyze(record: &Record, effort: Effort, stop: &AtomicBool) -> Result<Analysis, String> {
    let (mut turns, mut seats) = (Vec::<TurnAnalysis>::new(), [SeatAnalysis::default(); 2]);
    let luck = walk(record, effort, stop, |seat, decision, luck| {
        let turn = &record.turns()[decision.turn as usize];
        // A forfeit has no move to judge.
        let mut judged = TurnAnalysis {
            turn: decision.turn,
            win_chance: f64::from(seat != Seat::FIRST),
            luck: decision.position.dice().map(|_| luck.points),
            loss: None,
            better: None,
            better_written: None,
        };
        if let Some(chosen) = &turn.chosen {
            let moves = if decision.moves.is_empty() { &[Move::PASS] } else { decision.moves };
            let played = moves.iter().position(|legal| legal == chosen)?;
            let judgement = judge_of(record.game, decision.position).ok()?.judge_move(moves, played, effort, stop)?;
            judged.win_chance = if seat == Seat::FIRST { judgement.win_chance } else { 1.0 - judgement.win_chance };
            if turn.by == By::Player {
                judged.loss = Some(judgement.loss);
                judged.better = (judgement.loss > 0.0).then(|| moves[judgement.best].clone());
                judged.better_written = judged.better.as_ref().and_then(|better| decision.position.write_move(better));
                seats[seat.index()].decisions += 1;
                seats[seat.index()].loss += judgement.loss;
            }
        }
        turns.push(judged);
        Some(())
    })?;
    if let (Some(last), Some(result)) =
        (turns.last_mut(), record.result.as_ref().filter(|result| result.reason.is_on_the_board()))
    {
        last.win_chance = result.score(Seat::FIRST);
    }
    for (judged, seat) in seats.iter_mut().zip(Seat::BOTH) {
        Luck { points: judged.luck, win: judged.win_luck } = luck.for_seat(seat);
    }
    Ok(Analysis { turns, seats })
}

/// Seat 0's luck, as `analyze` finds it, for about half the work.
pub fn luck(record: &Record, effort: Effort, stop: &AtomicBool) -> Result<Luck, String> {
    walk(record, effort, stop, |_, _, _| Some(()))
}

/// The mover's luck in the roll that it has to play on `turn`.
pub(super) fn luck_of_roll(
    setup: &Setup,
    position: &Position,
    turn: u32,
    effort: Effort,
    stop: &AtomicBool,
) -> Result<Luck, String> {
    let opening = turn == 0 && setup.start.is_none();
    let luck = judge_of(setup.game, position)?.luck(opening, effort, stop).filter(|_| !stop.load(Ordering::Relaxed));
    luck.ok_or_else(|| STOPPED.to_owned())
}

/// The points that the mover can expect after each of its moves.
pub fn values(decision: &Decision, effort: Effort, stop: &AtomicBool) -> Result<Vec<f64>, String> {
    judge_of(decision.setup.game, decision.position)?
        .values(decision.moves, effort, stop)
        .ok_or_else(|| why_stopped(decision.position))
}

fn judge_of(game: GameId, position: &Position) -> Result<Box<dyn Judge + '_>, String> {
    let judge = has_engine(game).then(|| engines_of(game).judge(game, &**position)).flatten();
    judge.ok_or_else(|| format!("{game} has no engine to analyse it"))
}

/// Why a judge gave no answer.
fn why_stopped(position: &Position) -> String {
    position.failure().map_or_else(|| STOPPED.to_owned(), |error| error.to_string())
}

/// Shows `visit` each recorded turn with its mover's luck, and adds up seat 0's.
fn walk(
    record: &Record,
    effort: Effort,
    stop: &AtomicBool,
    mut visit: impl FnMut(Seat, &Decision, Luck) -> Option<()>,
) -> Result<Luck, String> {
    let result = record
        .result
        .as_ref()
        .ok_or_else(|| format!("the match is {}, and only finished ones are analysed", record.status))?;
    let (mut replay, mut total) = (Replay::of(record)?, Luck::default());
    let mut turns = record.turns().iter();
    // Whoever resigns has seen the next roll, so leaving that one out would drop mostly bad luck.
    while let Some((seat, decision)) = replay.decision().filter(|_| result.reason != Reason::Walkover) {
        let luck = luck_of_roll(decision.setup, decision.position, decision.turn, effort, stop)?;
        total.points += luck.for_seat(seat).points;
        total.win += luck.for_seat(seat).win;
        let Some(turn) = turns.next() else { break };
        let mut next = replay.clone();
        next.apply(turn)?;
        visit(seat, &decision, luck).ok_or_else(|| why_stopped(decision.position))?;
        replay = next;
    }
    Ok(total)
}
