//! Calls a bot that is asleep or restarting until it answers, off the clock.
//!
//! A wake-up sends a sample position, never the match's own, so the bot cannot use the time to think.

use std::time::Duration;

use futures_util::future::FutureExt;
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::availability::{Reach, Waking};
use super::exchange::{Exchange, Remote};
use crate::game::GameId;
use crate::platform::PlatformError;
use crate::player::{Answer, Question, Reply};
use crate::protocol::{BotRequest, Fault, FaultKind};

/// Free hosts take up to about a minute to start a bot.
pub const LONGEST_WAKE: Duration = Duration::from_secs(60);
/// A wake-up serves every match of the bot, so it does not give up as soon as the most hurried one does.
const SHORTEST_WAKE: Duration = Duration::from_secs(10);
/// After a fault that may be an outage, the match rests this long before the bot is called again.
const REST_AFTER_FAULT: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A call that hangs may be starting the bot, or may be lost. It is left open, and another is made.
const CALL_AGAIN_AFTER: Duration = Duration::from_secs(15);

/// What a wake-up does when nothing takes its call.
#[derive(Clone, Copy, PartialEq)]
pub enum OnRefusal {
    /// Someone is waiting to hear whether the URL is right.
    GiveUp,
    KeepTrying,
}

impl Remote {
    /// Holds a decision back while the bot may be asleep, or is down after this match's last fault.
    /// Gives the time that this took, which is never more than the match allows.
    pub(super) async fn wait_until_awake(&self, question: &Question<'_>) -> Result<Duration, PlatformError> {
        // Only a match that had a fault rests. Otherwise anyone could hold up all of a bot's matches, by
        // challenging it with so little time that it times out.
        let has_faulted = question.decision.clock.previous.is_some_and(|previous| previous.fault.is_some());
        let must_rest = || has_faulted && self.availability.is_down();
        let must_wait = || must_rest() || self.availability.is_idle();
        if !must_wait() {
            return Ok(Duration::ZERO);
        }
        let started = Instant::now();
        let patience = || self.availability.patience(question.wait.after(started.elapsed()));
        if patience().is_zero() {
            return Ok(Duration::ZERO);
        }
        if must_rest() {
            sleep(REST_AFTER_FAULT.min(patience())).await;
        }
        while must_wait() && !patience().is_zero() {
            let waking = self.start_waking(question.decision.setup.game, patience());
            if let Ok(outcome) = timeout(patience(), waking.outcome).await {
                outcome.map_err(PlatformError)?;
            }
        }
        Ok(started.elapsed().min(question.wait.left))
    }

    /// The wake-up that is under way, or a new one.
    pub(super) fn start_waking(&self, game: GameId, patience: Duration) -> Waking {
        let mut current = self.availability.waking.lock();
        if let Some(waking) = current.as_ref().filter(|waking| waking.running_for().is_some()) {
            return waking.clone();
        }
        let remote = self.clone();
        let task = tokio::spawn(async move {
            let is_unproven = remote.availability.is_unproven();
            let on_refusal = if is_unproven { OnRefusal::GiveUp } else { OnRefusal::KeepTrying };
            let request = BotRequest::of_sample(&game.samples()[0], None, remote.after);
            let longest = patience.clamp(SHORTEST_WAKE, LONGEST_WAKE);
            let last = remote.call_until_answered(&request, longest, on_refusal).await.map_err(|error| error.0)?;
            remote.availability.add_uncounted_calls(last.reply.calls);
            match (last.reach, last.reply.answer) {
                (Reach::OurNetworkFailed, Answer::Fault(fault)) if !is_unproven => Err(fault.detail),
                (Reach::OurNetworkFailed, _) => {
                    // In a local command it is as likely to be a mistyped name, so the matches wait no longer.
                    remote.availability.note(Reach::NotReached, Instant::now());
                    Ok(())
                }
                _ => Ok(()),
            }
        });
        let (started, handle) = (Instant::now(), task.abort_handle());
        let outcome = task.map(|joined| joined.map_err(|error| error.to_string())?).boxed().shared();
        current.insert(Waking { started, task: handle, outcome }).clone()
    }

    /// Sends `request` until the bot answers, for up to `longest`.
    pub(super) async fn call_until_answered(
        &self,
        request: &BotRequest,
        longest: Duration,
        on_refusal: OnRefusal,
    ) -> Result<Exchange, PlatformError> {
        let started = Instant::now();
        let deadline = started + longest;
        let (mut open_calls, mut calls, mut pause) = (FuturesUnordered::new(), 0, FIRST_PAUSE);
        let mut last_failure = None;
        while Instant::now() < deadline {
            let is_first = calls == 0;
            // The deadline ends the call, so its own limit must not come first.
            open_calls.push(self.exchange(request, 2 * longest));
            calls += 1;
            let next_call_at = deadline.min(Instant::now() + CALL_AGAIN_AFTER);
            let Ok(Some(exchange)) = timeout_at(next_call_at, open_calls.next()).await else { continue };
            let mut exchange = exchange?;
            calls += exchange.reply.calls - 1;
            let is_final = match exchange.reach {
                Reach::Answered | Reach::OurNetworkFailed => true,
                Reach::NotReached | Reach::Broken => on_refusal == OnRefusal::GiveUp,
                Reach::Deferred | Reach::GatewayError | Reach::TimedOut => false,
            };
            if is_final {
                exchange.reply.calls = calls;
                if !is_first {
                    exchange.reply.latency = Some(started.elapsed());
                }
                return Ok(exchange);
            }
            let asked_pause = match exchange.reply.answer {
                Answer::TryLater { retry_after, .. } => retry_after,
                _ => None,
            };
            sleep_until(deadline.min(Instant::now() + asked_pause.unwrap_or(pause).max(FIRST_PAUSE))).await;
            pause = (2 * pause).min(LONGEST_PAUSE);
            last_failure = Some(exchange);
        }

        let (answer, reach) = last_failure.map(|last| (last.reply.answer, last.reach)).unwrap_or_else(|| {
            let fault = FaultKind::Timeout.because(format!("no reply within {} s", longest.as_secs()));
            let hint =
                "If its host was starting it, try again now. Otherwise the bot hangs, or a firewall drops the call";
            (Answer::Fault(Fault { hint: Some(hint.to_owned()), ..fault }), Reach::TimedOut)
        });
        self.availability.note_failed_wake(started);
        Ok(Exchange { reply: Reply::timed(answer, started.elapsed(), calls), reach, connecting: Duration::ZERO })
    }
}
