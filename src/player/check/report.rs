//! What a check found.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::game::GameId;
use crate::player::{Answer, Reply};
use crate::protocol::{BotRequest, Fault, FaultKind, tenths_of_ms};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// Whether the bot would play without faults.
    pub ok: bool,
    pub game: GameId,
    /// The first call's latency, with any time that the bot took to wake up.
    pub cold_ms: Option<f64>,
    /// The median of the later ones.
    pub warm_ms: Option<f64>,
    /// How many calls it can take at once, tried up to 8 or its limit; `null` if that was not measured.
    pub concurrency: Option<u32>,
    pub checks: Vec<Trial>,
    pub advice: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Trial {
    pub name: String,
    pub ok: bool,
    pub moves: usize,
    pub latency_ms: f64,
    pub calls: u32,
    pub fault: Option<Fault>,
    /// What an uploaded bot printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

impl Report {
    pub(super) fn add(&mut self, trial: Trial) {
        self.ok &= trial.ok;
        self.advice.extend(trial.fault.as_ref().map(|fault| format!("{}: {}", trial.name, fault.in_full())));
        self.checks.push(trial);
    }

    pub fn calls(&self) -> u32 {
        self.checks.iter().map(|trial| trial.calls).sum()
    }
}

impl Trial {
    pub(super) fn of(name: &str, request: &BotRequest, reply: Reply) -> Self {
        let fault = match reply.answer {
            Answer::TryLater { fault, .. } => {
                let detail = format!("the bot keeps answering {}", fault.status.unwrap_or(429));
                Some(Fault { detail, kind: FaultKind::Throttled, ..fault })
            }
            Answer::Fault(fault) => Some(fault),
            Answer::Pick(_) | Answer::Pending => None,
        };
        Self {
            name: name.to_owned(),
            ok: fault.is_none(),
            moves: request.moves,
            latency_ms: tenths_of_ms(reply.latency.unwrap_or_default()),
            calls: reply.calls,
            fault,
            log: reply.log,
        }
    }
}
