//! What a player is asked, and what it can answer.

use std::time::Duration;

use crate::game::Seat;
use crate::protocol::{Decision, Fault, Pick};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub seat: Seat,
    pub decision: Decision<'a>,
    /// What is left of the move time and the bank.
    pub limit: Duration,
    pub wait: WaitAllowance,
    /// Derived from the match's seed, for built-in players and bots in the sandbox.
    pub entropy: u64,
    /// Whether it came as a request, whose sender keeps the clock and never says when the match ends.
    pub is_relayed: bool,
}

/// How long a seat may keep its match waiting off the clock.
#[derive(Clone, Copy, Default)]
pub struct WaitAllowance {
    /// The match's `wait_ms`.
    pub total: Duration,
    pub left: Duration,
}

impl WaitAllowance {
    pub(super) fn after(self, waited: Duration) -> Self {
        Self { left: self.left.saturating_sub(waited), ..self }
    }
}

/// A bot's failure is a value that the referee records. `Err` is kept for failures of the platform.
pub enum Answer {
    Pick(Pick),
    Fault(Fault),
    /// The host asked for a pause, or the call never reached the bot. It becomes `fault` once the match
    /// may wait no longer.
    TryLater {
        retry_after: Option<Duration>,
        fault: Fault,
    },
    /// A person or a polling bot will answer later, through the API.
    Pending,
}

impl From<Result<Pick, Fault>> for Answer {
    fn from(outcome: Result<Pick, Fault>) -> Self {
        outcome.map_or_else(Self::Fault, Self::Pick)
    }
}

pub struct Reply {
    pub answer: Answer,
    /// `None` for players without a clock.
    pub latency: Option<Duration>,
    /// Time off the clock, such as for the bot to wake up.
    pub waited: Duration,
    pub calls: u32,
    /// What the bot printed meanwhile.
    pub log: Option<String>,
}

impl Reply {
    pub fn untimed(answer: Answer) -> Self {
        Self { answer, latency: None, waited: Duration::ZERO, calls: 0, log: None }
    }

    pub fn timed(answer: Answer, latency: Duration, calls: u32) -> Self {
        Self { answer, latency: Some(latency), waited: Duration::ZERO, calls, log: None }
    }
}
