//! Tries any player on ordinary and extreme positions, and explains what would go wrong in play.

pub mod concurrency;
mod report;

use std::time::Duration;

pub use report::{Report, Trial};

use super::remote::{Credentials, LONGEST_WAKE, Secret, Signer};
use super::{Answer, Player, Remote, Reply};
use crate::game::{GameId, Sample};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, Previous, Settings};

/// A match waits out a 429, so a check does too, briefly.
const THROTTLE_RETRIES: u32 = 3;

/// From the least thorough to the most. Depths are compared, so their order matters.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    /// The opening and the longest move list, as on registration.
    Short,
    /// Every sample up to the first that fails, as for an upload, whose calls cost its author nothing.
    Samples,
    Full,
    /// Also whether a wrong signature is refused.
    Strict,
}

/// What a check is to try.
pub struct Plan {
    pub game: GameId,
    pub depth: Depth,
    pub measure_concurrency: bool,
    /// How long the bot may take to wake up.
    pub wake_within: Duration,
    pub past_failures: Vec<PastFailure>,
}

/// A request that the bot failed on in a match, and the time that it has for it.
pub struct PastFailure {
    pub request: BotRequest,
    pub limit: Duration,
}

impl Plan {
    pub fn new(game: GameId, depth: Depth) -> Self {
        let measure_concurrency = depth > Depth::Samples;
        Self { game, depth, measure_concurrency, wake_within: LONGEST_WAKE, past_failures: Vec::new() }
    }
}

pub async fn check(player: &dyn Player, plan: &Plan) -> Result<Report, PlatformError> {
    let (game, samples) = (plan.game, plan.game.samples());
    // Concurrency and signatures are matters of HTTP.
    let remote = player.downcast::<Remote>();
    let request = |sample: &Sample, previous| BotRequest::of_sample(sample, previous, player.seat_info().after);
    let (limit, move_ms) = (Settings::usual(game).longest_decision(), game.info().move_ms);

    let first = try_waking(player, samples[0].name, &request(&samples[0], None), plan).await?;
    let cold_ms = first.latency_ms;
    let mut report = Report {
        ok: true,
        game,
        cold_ms: Some(cold_ms),
        warm_ms: None,
        concurrency: None,
        checks: Vec::new(),
        advice: Vec::new(),
    };
    report.add(first);
    if !report.ok {
        return Ok(report);
    }
    if cold_ms > limit.as_secs_f64() * 1e3 {
        report.advice.push(format!(
            "the bot took {:.0} s to wake up. A match waits for that off the clock, for up to {} s by default",
            cold_ms / 1e3,
            LONGEST_WAKE.as_secs()
        ));
    }

    let later = if plan.depth == Depth::Short { &samples[samples.len() - 1..] } else { &samples[1..] };
    for sample in later {
        report.add(try_request(player, sample.name, &request(sample, None), limit).await?);
        if plan.depth == Depth::Samples && !report.ok {
            break;
        }
    }
    report.judge_warm_calls(plan.depth);
    if plan.depth > Depth::Samples {
        let previous = Previous { latency_ms: cold_ms, fault: None };
        report
            .add(try_request(player, "with `previous` filled in", &request(&samples[1], Some(previous)), limit).await?);
    }
    for PastFailure { request, limit } in &plan.past_failures {
        if report.ok {
            let name = format!("turn {} of match {}", request.turn, request.match_id);
            report.add(try_request(player, &name, request, *limit).await?);
        }
    }
    if plan.measure_concurrency
        && report.ok
        && let Some(remote) = remote
        && let Some(measured) = concurrency::measure(remote, game, move_ms).await?
    {
        report.concurrency = Some(measured.at_once);
        report.add(measured.trial);
    }
    if let Some(remote) = remote.filter(|_| plan.depth == Depth::Strict) {
        let forged = try_forged(remote, &request(&samples[0], None), limit).await?;
        report.advice.extend((!forged.ok).then(|| "the bot answered a request with a wrong signature: give it its secret as BOTYARD_SECRET, or anyone can call it".to_owned()));
        report.add(forged);
    }
    if let Some(remote) = remote.filter(|_| report.concurrency == Some(1)) {
        // Such a bot may serve one connection at a time, and another process may be the next to call it.
        remote.close_connections();
    }
    Ok(report)
}

impl Report {
    /// Takes the median of every call so far but the first.
    fn judge_warm_calls(&mut self, depth: Depth) {
        let mut warm: Vec<_> = self.checks[1..].iter().map(|trial| trial.latency_ms).collect();
        warm.sort_by(f64::total_cmp);
        self.warm_ms = warm.get(warm.len() / 2).copied();
        let move_ms = f64::from(self.game.info().move_ms);
        if let Some(ms) = self.warm_ms.filter(|&ms| ms > move_ms) {
            self.advice.push(format!(
                "a warm call takes {ms:.0} ms, but a move has {move_ms} ms: the bank would run out and the bot time out"
            ));
            // One slow call is too little to refuse a registration for, so there it is only advice.
            self.ok &= depth <= Depth::Samples;
        }
    }
}

/// The first call, which may have to start the bot.
async fn try_waking(
    player: &dyn Player,
    name: &str,
    request: &BotRequest,
    plan: &Plan,
) -> Result<Trial, PlatformError> {
    let limit = Settings::usual(plan.game).longest_decision();
    let longest = if player.loads_off_the_clock() { limit } else { plan.wake_within.max(limit) };
    let reply = player.wake(request, longest).await?;
    finish_trial(player, name, request, limit, reply).await
}

async fn try_forged(remote: &Remote, request: &BotRequest, limit: Duration) -> Result<Trial, PlatformError> {
    let wrong = Secret::encode(&[0; 32]).parse().map_err(PlatformError)?;
    let forged = Credentials { signer: Some(Signer(vec![wrong])), headers: remote.credentials.get().headers.clone() };
    let forger = Remote { credentials: forged.into(), ..remote.clone() };
    let trial = try_request(&forger, "a wrong signature is refused", request, limit).await?;
    Ok(Trial { ok: !trial.ok, fault: None, ..trial })
}

async fn try_request(
    player: &dyn Player,
    name: &str,
    request: &BotRequest,
    limit: Duration,
) -> Result<Trial, PlatformError> {
    let reply = player.respond(request, limit).await?;
    finish_trial(player, name, request, limit, reply).await
}

/// The trial that began with `reply`. If that asks for a short pause, the request is sent again after it.
async fn finish_trial(
    player: &dyn Player,
    name: &str,
    request: &BotRequest,
    limit: Duration,
    mut reply: Reply,
) -> Result<Trial, PlatformError> {
    while let Answer::TryLater { retry_after, .. } = reply.answer
        && reply.calls <= THROTTLE_RETRIES
        && retry_after.is_none_or(|wait| wait.as_secs() < 3)
    {
        tokio::time::sleep(retry_after.unwrap_or_default().max(Duration::from_secs(1))).await;
        let calls_before = reply.calls;
        reply = player.respond(request, limit).await?;
        reply.calls += calls_before;
    }
    player.end_match(request.match_id);
    Ok(Trial::of(name, request, reply))
}
