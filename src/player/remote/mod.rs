//! A bot over HTTP: waits for its limits, signs, calls, keeps the clock, and names what went wrong.

mod address;
mod bot_url;
mod caller;
mod connect;
mod gate;
mod signing;
mod stalls;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use address::AddressGuard;
pub use bot_url::BotUrl;
use bytes::Bytes;
pub use caller::Caller;
use caller::{CallError, Response};
pub use connect::tls_config;
pub use gate::{Gate, Gates, HostLane, LANES, Pace, parse_rate};
use http::header::{LOCATION, RETRY_AFTER};
pub use signing::{Secret, Signer};
use tokio::time::Instant;

use super::{Answer, Question, Reply, Trouble};
use crate::game::Eyes;
use crate::protocol::hints::{self, Evidence};
use crate::protocol::{Decision, Fault, FaultKind, MAX_REPLY_BYTES, read_pick, text};

const SHOWN_BODY_CHARS: usize = 500;

#[derive(Clone)]
pub struct Remote {
    pub caller: Arc<Caller>,
    pub url: BotUrl,
    pub signer: Option<Signer>,
    pub gate: Arc<Gate>,
    pub host_lane: Option<HostLane>,
    /// Whether requests hold `after`.
    pub after: bool,
}

impl Remote {
    pub async fn ask(&self, question: Question<'_>) -> Result<Reply, Trouble> {
        let body = question.decision.request(Eyes::Bot(question.seat), self.after);
        self.send(&question.decision, body.into(), question.limit).await
    }

    /// Posts `body` as the request for `decision`. Only time spent in calls counts towards `limit`.
    pub async fn send(&self, decision: &Decision<'_>, body: Bytes, limit: Duration) -> Result<Reply, Trouble> {
        let (mut spent, mut calls) = (Duration::ZERO, 0);
        let answer = loop {
            let _slot = self.gate.enter(self.host_lane.as_ref()).await;
            let mut request = self.url.post(body.clone());
            if let Some(signer) = &self.signer {
                request.headers_mut().extend(signer.headers(decision.match_id, decision.turn, &body));
            }
            let (outcome, took) = self.timed(request, calls > 0, limit.saturating_sub(spent)).await;
            spent += took;
            calls += 1;
            match outcome {
                Ok(response) => break self.judge(&response, decision.moves.len()),
                Err(CallError::Stale) => {}
                Err(CallError::Fault(kind, detail)) => break Answer::Fault(kind.because(self.url.redact(&detail))),
                Err(CallError::Trouble(cause)) => return Err(Trouble(cause)),
            }
        };
        Ok(Reply { answer, latency: Some(spent), calls })
    }

    /// One call and the time that the bot took over it, less any time that this process stood still.
    async fn timed(
        &self,
        request: caller::Request,
        fresh: bool,
        limit: Duration,
    ) -> (Result<Response, CallError>, Duration) {
        let started = Instant::now();
        let stalled_before = self.caller.stalls.total(started);
        let stalled = |now| self.caller.stalls.total(now).saturating_sub(stalled_before);
        let mut call = std::pin::pin!(self.caller.call(&self.url, request, fresh));
        let mut deadline = started + limit;
        loop {
            let outcome = tokio::time::timeout_at(deadline, &mut call).await;
            let now = Instant::now();
            let stalled = stalled(now);
            let took = (now - started).saturating_sub(stalled);
            match outcome {
                Ok(Err(CallError::Fault(FaultKind::Unreachable | FaultKind::Tls, _)))
                    if stalled > Duration::from_secs(1) =>
                {
                    return (Err(CallError::Trouble("this process stalled during a call".to_owned())), took);
                }
                Ok(outcome) => return (outcome, took),
                Err(_) if took < limit => deadline = now + (limit - took),
                Err(_) => {
                    let detail = format!(
                        "no whole reply within {} ms, the move time plus what was left of the bank",
                        limit.as_millis()
                    );
                    return (Err(CallError::Fault(FaultKind::Timeout, detail)), took);
                }
            }
        }
    }

    fn judge(&self, response: &Response, moves: usize) -> Answer {
        let status = response.status;
        let fault = match status.as_u16() {
            200..300 if response.body.len() > MAX_REPLY_BYTES => FaultKind::TooLarge.because("the body is over 64 KiB"),
            200..300 => match read_pick(&response.body, moves) {
                Ok(pick) => return Answer::Pick(pick),
                Err(fault) => fault,
            },
            300..400 => FaultKind::Redirect.because(format!("the bot answered {status}")),
            429 => FaultKind::Throttled.because("the bot answered 429 for longer than the match may wait"),
            _ => FaultKind::HttpStatus.because(format!("the bot answered {status}")),
        };
        let header = |name| response.headers.get(name).and_then(|value| value.to_str().ok());
        let body = text::decode(&response.body);
        let evidence = Evidence {
            kind: fault.kind,
            status: status.as_u16(),
            body: &body,
            location: header(LOCATION),
            over_tls: self.url.uses_tls(),
            from_lambda: response.headers.contains_key("x-amzn-requestid"),
        };
        let fault = Fault {
            kind: fault.kind,
            detail: self.url.redact(&fault.detail),
            status: Some(status.as_u16()),
            body: Some(text::excerpt(&self.url.redact(&body), SHOWN_BODY_CHARS)),
            hint: fault.hint.or_else(|| hints::hint(&evidence).map(str::to_owned)),
        };
        match fault.kind {
            FaultKind::Throttled => {
                Answer::Throttled { retry_after: header(RETRY_AFTER).and_then(read_retry_after), fault }
            }
            _ => Answer::Fault(fault),
        }
    }
}

fn read_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds.min(1e9)).ok().filter(|_| !seconds.is_nan()),
        Err(_) => {
            Some(httpdate::parse_http_date(value.trim()).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}
