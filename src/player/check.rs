//! Tries a bot on ordinary and extreme positions, and explains what would go wrong in play.

use std::time::Duration;

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::remote::{Secret, Signer};
use super::{Answer, Question, Remote, Trouble};
use crate::game::{Game, GameId, Phase, Sample, Seat};
use crate::protocol::{Decision, Fault, FaultKind, Ledger, Previous, Settings};

const CALLS_AT_ONCE: usize = 8;
/// A match waits out a 429, so a check does too, briefly.
const THROTTLE_RETRIES: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The opening and the longest move list, as on registration.
    Short,
    Full,
    /// Also whether a wrong signature is refused.
    Strict,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// Whether the bot would play without faults.
    pub ok: bool,
    pub game: GameId,
    /// The first call's latency.
    pub cold_ms: Option<f64>,
    /// The median of the later ones.
    pub warm_ms: Option<f64>,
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
}

impl Report {
    pub fn calls(&self) -> u32 {
        self.checks.iter().map(|trial| trial.calls).sum()
    }
}

pub async fn check(remote: &Remote, game: GameId, depth: Depth) -> Result<Report, Trouble> {
    let samples = game.samples();
    let (first, last) = (&samples[0], &samples[samples.len() - 1]);
    let in_turn: Vec<_> = match depth {
        Depth::Short => vec![first, last],
        Depth::Full | Depth::Strict => samples.iter().collect(),
    };
    let mut checks = Vec::new();
    for sample in in_turn {
        checks.push(try_sample(remote, sample, sample.name, None).await?);
        if !checks[0].ok {
            break;
        }
    }
    let mut warm: Vec<_> = checks[1..].iter().map(|trial| trial.latency_ms).collect();
    warm.sort_by(f64::total_cmp);
    let (cold_ms, warm_ms) = (Some(checks[0].latency_ms), warm.get(warm.len() / 2).copied());
    if depth != Depth::Short && checks[0].ok {
        let previous = Previous { latency_ms: checks[0].latency_ms, fault: None };
        checks.push(try_sample(remote, &samples[1], "with `previous` filled in", Some(previous)).await?);
        checks.push(try_at_once(remote, &samples).await?);
    }

    let mut advice: Vec<_> = checks
        .iter()
        .filter_map(|trial| Some(format!("{}: {}", trial.name, trial.fault.as_ref()?.in_full())))
        .collect();
    let move_ms = f64::from(game.info().move_ms);
    let too_slow = warm_ms.filter(|&ms| ms > move_ms);
    advice.extend(too_slow.map(|ms| {
        format!(
            "a warm call takes {ms:.0} ms, but a move has {move_ms} ms: the bank would run out and the bot time out"
        )
    }));
    if depth == Depth::Strict && checks[0].ok {
        let forged = try_forged(remote, first).await?;
        advice.extend((!forged.ok).then(|| "the bot answered a request with a wrong signature: give it its secret as BOTYARD_SECRET, or anyone can call it".to_owned()));
        checks.push(forged);
    }
    Ok(Report {
        // One slow call is too little to refuse a registration for, so there it is only advice.
        ok: (too_slow.is_none() || depth == Depth::Short) && checks.iter().all(|trial| trial.ok),
        game,
        cold_ms,
        warm_ms,
        checks,
        advice,
    })
}

async fn try_at_once(remote: &Remote, samples: &[Sample]) -> Result<Trial, Trouble> {
    let name = format!("{CALLS_AT_ONCE} calls at once");
    let trials =
        try_join_all(samples.iter().cycle().take(CALLS_AT_ONCE).map(|sample| try_sample(remote, sample, &name, None)))
            .await?;
    let calls = trials.iter().map(|trial| trial.calls).sum();
    let worst = trials.into_iter().max_by(|a, b| b.ok.cmp(&a.ok).then(a.latency_ms.total_cmp(&b.latency_ms)));
    Ok(Trial { calls, ..worst.expect("there are several trials") })
}

async fn try_forged(remote: &Remote, sample: &Sample) -> Result<Trial, Trouble> {
    let wrong = Secret::spell(&[0; 32]).parse().map_err(Trouble)?;
    let forger = Remote { signer: Some(Signer(vec![wrong])), ..remote.clone() };
    let trial = try_sample(&forger, sample, "a wrong signature is refused", None).await?;
    Ok(Trial { ok: !trial.ok, fault: None, ..trial })
}

async fn try_sample(
    remote: &Remote,
    sample: &Sample,
    name: &str,
    previous: Option<Previous>,
) -> Result<Trial, Trouble> {
    let mut moves = Vec::new();
    sample.position.legal_moves(&mut moves);
    let settings = Settings::usual(sample.setup.game);
    let ledger = Ledger { previous, ..Ledger::new(&settings) };
    let decision = Decision {
        setup: &sample.setup,
        position: &sample.position,
        moves: &moves,
        match_id: Uuid::now_v7(),
        turn: 0,
        ledger,
    };
    let seat = if let Phase::Choose(seat) = sample.position.phase() { seat } else { Seat::FIRST };
    let limit = Duration::from_millis((settings.move_ms + settings.bank_ms).into());
    let mut calls = 0;
    loop {
        let reply = remote.ask(Question { seat, decision, limit, entropy: 0 }).await?;
        calls += reply.calls;
        let fault = match reply.answer {
            Answer::Throttled { retry_after, .. }
                if calls <= THROTTLE_RETRIES && retry_after.is_none_or(|wait| wait.as_secs() < 3) =>
            {
                tokio::time::sleep(retry_after.unwrap_or_default().max(Duration::from_secs(1))).await;
                continue;
            }
            Answer::Throttled { fault, .. } => {
                Some(Fault { detail: "the bot keeps answering 429".to_owned(), kind: FaultKind::Throttled, ..fault })
            }
            Answer::Fault(fault) => Some(fault),
            Answer::Pick(_) | Answer::Pending => None,
        };
        let latency_ms = crate::protocol::tenths_of_ms(reply.latency.unwrap_or_default());
        return Ok(Trial { name: name.to_owned(), ok: fault.is_none(), moves: moves.len(), latency_ms, calls, fault });
    }
}
