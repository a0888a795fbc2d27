//! Asks the players in turn, keeps their clocks, falls back and forfeits.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::{BuiltIn, Choice};
use crate::game::{Move, Outcome, RulesError, Seat, Seed};
use crate::platform::PlatformError;
use crate::player::{Answer, Player, Question, Reply, WaitAllowance};
use crate::protocol::{By, Fallback, Fault, Replay, Turn, tenths_of_ms};

const SHORTEST_REST: Duration = Duration::from_secs(1);

pub struct Referee {
    pub(super) replay: Replay,
    seed: Seed,
    /// Saved when a match is suspended, so that the time already spent on this decision still counts after it resumes.
    pub open: OpenTurn,
}

/// What the current decision has cost so far, counting calls that had to be made again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenTurn {
    spent: Option<Duration>,
    waited_ms: u32,
    rests: u32,
    calls: u32,
}

pub enum Step {
    Played(Played),
    /// The seat cannot answer now: ask again after this pause.
    Resting {
        seat: Seat,
        pause: Duration,
        cause: Fault,
    },
    /// The seat's answer will be given to `settle`.
    Waiting(Seat),
    Finished(Outcome),
    /// The game's own script has failed, so the match can only be cancelled.
    Broken(RulesError),
}

/// A turn, with what only its player's owner may see.
pub struct Played {
    pub number: u32,
    pub turn: Turn,
    pub calls: u32,
    pub note: Option<String>,
    pub log: Option<String>,
    pub fault: Option<Fault>,
}

impl Referee {
    /// Takes over a match at whatever turn `replay` has reached.
    pub fn new(replay: Replay, seed: Seed, open: OpenTurn) -> Self {
        Self { replay, seed, open }
    }

    pub fn replay(&self) -> &Replay {
        &self.replay
    }

    pub async fn step(&mut self, players: [&dyn Player; 2]) -> Result<Step, PlatformError> {
        let reply = match self.question() {
            Some(question) if question.decision.moves.len() > 1 => players[question.seat.index()].ask(question).await?,
            Some(question) => {
                players[question.seat.index()].see_forced_move(question).await;
                Reply::untimed(Answer::Pending)
            }
            None => Reply::untimed(Answer::Pending),
        };
        self.settle(reply)
    }

    pub fn question(&self) -> Option<Question<'_>> {
        let (seat, decision) = self.replay.decision()?;
        let limit = decision.clock.time.limit().saturating_sub(self.open.spent.unwrap_or_default());
        let wait_ms = self.replay.settings().wait_ms;
        let left_ms = wait_ms.saturating_sub(decision.clock.waited_ms).saturating_sub(self.open.waited_ms);
        let wait =
            WaitAllowance { total: Duration::from_millis(wait_ms.into()), left: Duration::from_millis(left_ms.into()) };
        let entropy = self.seed.draw("choice", decision.turn.into());
        Some(Question { seat, decision, limit, wait, entropy, is_relayed: false })
    }

    /// Judges the mover's reply. A turn without a choice is played whatever the reply is.
    pub fn settle(&mut self, reply: Reply) -> Result<Step, PlatformError> {
        if let Some(outcome) = self.replay.outcome() {
            return Ok(Step::Finished(outcome));
        }
        if let Some(error) = self.replay.position().failure() {
            return Ok(Step::Broken(error));
        }
        self.open.calls += reply.calls;
        if !reply.waited.is_zero() {
            self.open.waited_ms += reply.waited.min(self.wait_left()).as_millis() as u32;
        }
        self.open.spent =
            reply.latency.map(|latency| latency + self.open.spent.unwrap_or_default()).or(self.open.spent);
        let (seat, decision) =
            self.replay.decision().ok_or_else(|| PlatformError("a match is stuck between turns".to_owned()))?;
        let (chosen, by, note, fault) = match reply.answer {
            _ if decision.moves.len() <= 1 => {
                (Some(decision.moves.first().cloned().unwrap_or(Move::PASS)), By::Forced, None, None)
            }
            Answer::Pending => return Ok(Step::Waiting(seat)),
            Answer::Pick(pick) => (decision.moves.get(pick.index).cloned(), By::Player, pick.note, None),
            Answer::TryLater { retry_after, fault } => match self.rest(retry_after) {
                Some(pause) => {
                    self.open.waited_ms += pause.as_millis() as u32;
                    self.open.rests += 1;
                    return Ok(Step::Resting { seat, pause, cause: fault });
                }
                None => self.fall_back(fault),
            },
            Answer::Fault(fault) => self.fall_back(fault),
        };
        let open = std::mem::take(&mut self.open);
        let (number, dice) = (decision.turn, decision.position.dice());
        let kind = fault.as_ref().map(|fault| fault.kind);
        let turn = Turn {
            seat,
            dice,
            chosen,
            by,
            latency_ms: open.spent.map(tenths_of_ms),
            fault: kind,
            waited_ms: open.waited_ms,
            note: None,
            log: None,
        };
        self.replay.check(&turn).map_err(PlatformError)?;
        // The fallback may have asked the script too.
        if let Some(error) = self.replay.position().failure().or_else(|| self.replay.play(&turn).err()) {
            return Ok(Step::Broken(error));
        }
        Ok(Step::Played(Played { number, turn, calls: open.calls, note, log: reply.log, fault }))
    }

    fn wait_left(&self) -> Duration {
        self.question().map_or(Duration::ZERO, |question| question.wait.left)
    }

    /// How long to wait before asking again; `None` if that is longer than the seat may still wait.
    fn rest(&self, retry_after: Option<Duration>) -> Option<Duration> {
        let left = self.wait_left();
        let growing = (SHORTEST_REST * (1 << self.open.rests.min(4))).min(left);
        Some(retry_after.unwrap_or(growing).max(SHORTEST_REST)).filter(|&pause| pause <= left)
    }

    fn fall_back(&self, fault: Fault) -> (Option<Move>, By, Option<String>, Option<Fault>) {
        let settings = self.replay.settings();
        let playing_on = self.question().filter(|question| !settings.forfeits_at(question.decision.clock.faults + 1));
        let Some(Question { decision, entropy, .. }) = playing_on else {
            return (None, By::Forfeit, None, Some(fault));
        };
        let stand_in = match settings.fallback {
            Fallback::Random => BuiltIn::random(),
            Fallback::Heuristic | Fallback::Forfeit => BuiltIn::heuristic(decision.setup.game),
        };
        let index = stand_in
            .choose(&**decision.position, &Choice { moves: decision.moves, entropy, stop: &AtomicBool::new(false) });
        (Some(decision.moves[index].clone()), By::Fallback, None, Some(fault))
    }
}
