//! A bot at a URL, and one request to it: waits for its limits, signs, calls and keeps the clock.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tracing::Instrument;

use super::availability::Reach;
use super::bot_url::Request;
use super::caller::{Progress, Response, Route};
use super::error::CallError;
use super::{Availability, BotUrl, CallLimiter, Caller, HostQueue, SharedCredentials, response};
use crate::platform::PlatformError;
use crate::player::{Answer, Reply};
use crate::protocol::{BotRequest, FaultKind, tenths_of_ms};

#[derive(Clone)]
pub struct Remote {
    pub caller: Arc<Caller>,
    pub url: BotUrl,
    pub credentials: SharedCredentials,
    pub availability: Arc<Availability>,
    pub limiter: Arc<CallLimiter>,
    pub host_queue: Option<HostQueue>,
    /// Whether requests hold `after`.
    pub after: bool,
}

/// What came of sending one request.
pub struct Exchange {
    pub reply: Reply,
    pub reach: Reach,
    /// The part of the reply's latency that went into a call which never reached the bot.
    pub connecting: Duration,
}

impl Remote {
    /// Closes the connections that are kept open to the bot.
    pub fn close_connections(&self) {
        self.caller.close_connections(&self.url);
    }

    /// Only time spent in calls counts towards `limit`.
    pub(super) async fn exchange(&self, request: &BotRequest, limit: Duration) -> Result<Exchange, PlatformError> {
        // The rest of the URL may hold a secret.
        let span = tracing::debug_span!("call", turn = request.turn, host = %self.url.origin().host);
        self.call_until_sent(request, limit).instrument(span).await
    }

    /// A call on a connection that turns out to be stale is made again on a new one.
    async fn call_until_sent(&self, request: &BotRequest, limit: Duration) -> Result<Exchange, PlatformError> {
        let (mut spent, mut calls) = (Duration::ZERO, 0);
        loop {
            let _slot = self.limiter.enter(self.host_queue.as_ref()).await;
            // Looking up the host's name is the platform's work, so it is done before the clock starts.
            let route = self.caller.route(&self.url, calls > 0).await;
            // Read now, since the owner may have changed them while this call was queued.
            let credentials = self.credentials.get();
            let (started, progress) = (Instant::now(), Progress::default());
            let (outcome, took) = match route {
                Ok(route) => {
                    let mut post = self.url.post(request.body.clone());
                    credentials.add_to(post.headers_mut(), request);
                    self.timed(route, post, &progress, limit.saturating_sub(spent)).await
                }
                Err(error) => (Err(error), Duration::ZERO),
            };
            spent += took;
            calls += 1;
            let status = outcome.as_ref().ok().map(|response| response.status.as_u16());
            tracing::debug!(status, latency_ms = tenths_of_ms(took), "a call ended");
            let (answer, reach) = match outcome {
                Ok(response) => response::read(&response, request.moves, &self.url, &credentials.headers),
                Err(CallError::Stale) => continue,
                Err(CallError::Platform(cause)) => return Err(PlatformError(cause)),
                Err(CallError::OurNetwork(detail)) => {
                    (Answer::Fault(FaultKind::Unreachable.because(detail)), Reach::OurNetworkFailed)
                }
                Err(CallError::Fault(kind, detail)) => {
                    (Answer::Fault(kind.because(self.url.redact(&detail))), Reach::of_fault(kind, progress.was_sent()))
                }
            };
            self.availability.note(reach, started);
            let connecting = if progress.was_sent() { Duration::ZERO } else { took };
            return Ok(Exchange { reply: Reply::timed(answer, spent, calls), reach, connecting });
        }
    }

    /// One call and the time that the bot took over it, less any time that this process stood still.
    async fn timed(
        &self,
        route: Route,
        request: Request,
        progress: &Progress,
        limit: Duration,
    ) -> (Result<Response, CallError>, Duration) {
        let started = Instant::now();
        let stalled_before = self.caller.stalls.total(started);
        let stalled = |now| self.caller.stalls.total(now).saturating_sub(stalled_before);
        // A bot that serves one connection at a time would hear from no other process while this one kept it.
        let keep_alive = !self.limiter.has_one_slot_for_all_processes();
        let mut call = std::pin::pin!(self.caller.call(&self.url, route, request, keep_alive, progress));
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
                    return (Err(CallError::Platform("this process stalled during a call".to_owned())), took);
                }
                Ok(outcome) => return (outcome, took),
                Err(_) if took < limit => deadline = now + (limit - took),
                Err(_) => {
                    let missing = if progress.was_sent() { "whole reply" } else { "connection" };
                    let detail = format!(
                        "no {missing} within {} ms, the move time plus what was left of the bank",
                        limit.as_millis()
                    );
                    return (Err(CallError::Fault(FaultKind::Timeout, detail)), took);
                }
            }
        }
    }
}
