//! Measures how many calls a bot can take at once.
//!
//! A server that handles one call at a time accepts the others and lets them queue, with their
//! clocks running. So bursts of calls are timed against a single call.

use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, TryStreamExt};

use super::Trial;
use crate::game::GameId;
use crate::platform::PlatformError;
use crate::player::remote::{CallLimiters, CallLimits};
use crate::player::{Player, Remote};
use crate::protocol::{BotRequest, Settings};

/// The largest burst, which is also what a bot gets by default.
pub const MOST_AT_ONCE: u32 = 8;
/// Calls may queue inside the bot if even the last is answered this soon, and within a quarter of a move's time.
const HARMLESS_DELAY_MS: f64 = 250.0;
/// Otherwise the last must take no more than this many times as long as a single call.
const MOST_SLOWDOWN: f64 = 1.5;
/// A burst that has not been answered after this long, or four single calls, has failed.
const BURST_LIMIT_MS: f64 = 2_000.0;
/// Below this many calls a second, measuring would take too long.
const LEAST_RATE: f64 = 1.0;

pub struct Measured {
    /// How many calls it took at once without slowing down. If it fails even a single one, `allowed`.
    pub at_once: u32,
    /// How many it would have been given.
    pub allowed: u32,
    /// The largest burst that it passed, or one that it answered wrongly, with the count of all calls.
    pub trial: Trial,
}

struct Bursts<'a> {
    remote: &'a Remote,
    /// The same bot without its limits, for calls that already hold their place within them.
    unlimited: Remote,
    game: GameId,
    calls: u32,
}

/// `None` if the bot's limits leave nothing to measure. `move_ms` is the time that a move will have.
pub async fn measure(remote: &Remote, game: GameId, move_ms: u32) -> Result<Option<Measured>, PlatformError> {
    let limits = remote.limiter.limits();
    let allowed = limits.concurrency.map_or(MOST_AT_ONCE, |limit| limit.min(MOST_AT_ONCE));
    if allowed == 1 || limits.rate.is_some_and(|rate| rate < LEAST_RATE) {
        return Ok(None);
    }
    let limiter = CallLimiters::sole().get("", CallLimits { rate: None, concurrency: None });
    let mut bursts =
        Bursts { remote, unlimited: Remote { limiter, host_queue: None, ..remote.clone() }, game, calls: 0 };
    let single = bursts.send(1, Settings::usual(game).longest_decision().as_secs_f64() * 1e3).await?;
    if !single.ok {
        return Ok(Some(Measured { at_once: allowed, allowed, trial: single }));
    }
    let limit_ms = BURST_LIMIT_MS.max(4.0 * single.latency_ms);
    let slowest_ms = HARMLESS_DELAY_MS.min(f64::from(move_ms) / 4.0).max(MOST_SLOWDOWN * single.latency_ms);
    let passes = |trial: &Trial| trial.ok && trial.latency_ms <= slowest_ms;

    let (mut at_once, mut shown, mut too_many) = (1, single, allowed + 1);
    // Most bots take one call at a time or any number, so those two are tried first.
    for size in [2, allowed, 4] {
        if size <= at_once || size >= too_many {
            continue;
        }
        let mut trial = bursts.send(size, limit_ms).await?;
        if !passes(&trial) {
            // The first burst may have paid for new connections and for starting more instances.
            trial = bursts.send(size, limit_ms).await?;
        }
        if passes(&trial) {
            (at_once, shown) = (size, trial);
        } else if is_a_wrong_answer(&trial) {
            shown = trial;
            break;
        } else {
            too_many = size;
        }
    }
    Ok(Some(Measured { at_once, allowed, trial: Trial { calls: bursts.calls, ..shown } }))
}

pub fn calls_at_once(calls: u32) -> String {
    if calls == 1 { "1 call at a time".to_owned() } else { format!("{calls} calls at once") }
}

/// Silence, refusals and a host's errors show that the bot is full. A wrong answer or an exception shows a bug.
fn is_a_wrong_answer(trial: &Trial) -> bool {
    trial.fault.as_ref().is_some_and(|fault| matches!(fault.status, Some(200..300 | 500)))
}

impl Bursts<'_> {
    /// The worst of `size` calls. They leave in pairs, which is as close together as a bot's rate allows.
    async fn send(&mut self, size: u32, limit_ms: f64) -> Result<Trial, PlatformError> {
        let name = calls_at_once(size);
        let limit = Duration::from_secs_f64(limit_ms / 1e3);
        let sample = &self.game.samples()[0];
        let call = async || {
            let request = BotRequest::of_sample(sample, None, self.remote.after);
            Ok::<_, PlatformError>(Trial::of(&name, &request, self.unlimited.respond(&request, limit).await?))
        };
        let in_order = tokio::sync::Mutex::new(());
        let pair = async |size: u32| {
            let turn = in_order.lock().await;
            let enter = || self.remote.limiter.enter(self.remote.host_queue.as_ref());
            let _first_slot = enter().await;
            // Another process may hold the rest of the bot's slots, so the second is not waited for long.
            let second_slot = if size == 2 { tokio::time::timeout(limit, enter()).await.ok() } else { None };
            drop(turn);
            try_join_all((0..1 + u32::from(second_slot.is_some())).map(|_| call())).await
        };
        let pairs: FuturesUnordered<_> = (0..size).step_by(2).map(|sent| pair((size - sent).min(2))).collect();
        let trials: Vec<Trial> = pairs.try_concat().await?;
        self.calls += trials.iter().map(|trial| trial.calls).sum::<u32>();
        let worst = trials.into_iter().max_by(|a, b| b.ok.cmp(&a.ok).then(a.latency_ms.total_cmp(&b.latency_ms)));
        Ok(worst.expect("a burst has at least one call"))
    }
}
