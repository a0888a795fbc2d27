//! Holds calls back until a bot's `rate` and `concurrency`, and its host's cap, allow them.
//!
//! Several processes may call the same bot, and together they must keep its limits without asking
//! each other before every call. So the limits are cut into up to 16 equal lanes, and each process
//! leases some of them through the database. One lane allows a part of the concurrent calls, and
//! every n-th of the moments at which the rate allows a call. Those moments are counted on the wall
//! clock, so all processes agree on them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, Notify};

pub const LANES: u32 = 16;
const ALL_LANES: u32 = (1 << LANES) - 1;
/// Longer than the gap between calls at the lowest rate, so that forgetting a limiter allows no burst.
const FORGET_AFTER: Duration = Duration::from_secs(15);

/// `None` lifts a limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallLimits {
    pub rate: Option<f64>,
    pub concurrency: Option<u32>,
}

impl CallLimits {
    /// How many lanes are worth at least one call at a time.
    pub fn lanes(&self) -> u32 {
        self.concurrency.map_or(LANES, |calls| calls.clamp(1, LANES))
    }

    fn slots(&self, lanes: u32) -> u32 {
        let of_lane = |lane: u32| {
            self.concurrency.map_or(u32::MAX / LANES, |calls| calls / LANES + u32::from(lane < calls % LANES))
        };
        (0..LANES).filter(|lane| lanes & 1 << lane != 0).map(of_lane).sum()
    }

    pub fn is_lifted(&self) -> bool {
        self.rate.is_none() && self.concurrency.is_none()
    }

    fn gap(&self) -> Duration {
        self.rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(1.0 / rate))
    }
}

pub fn parse_rate(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|rate| (0.1..=1e6).contains(rate))
        .ok_or("give calls per second, from 0.1 to 1000000".to_owned())
}

pub struct CallLimiter {
    state: Mutex<State>,
    /// Callers pass one at a time, in order of arrival.
    arrivals: AsyncMutex<()>,
    changed: Notify,
    /// On a host's limiter: each owner queues here first, so that owners take turns.
    owners: Mutex<HashMap<Option<i64>, Arc<AsyncMutex<()>>>>,
}

struct State {
    limits: CallLimits,
    lanes: u32,
    /// `None` in a process that shares with no other.
    leased_until: Option<Instant>,
    in_flight: u32,
    last_call: Option<Instant>,
    /// The moment that the next call waits for.
    next_tick: Option<Instant>,
    /// The moment that the last call was due. Counting from then keeps a timer's lateness from lowering the rate.
    last_tick: Option<Instant>,
}

enum Wait {
    No,
    For(Duration),
    ForChange,
}

impl State {
    fn set_limits(&mut self, limits: CallLimits) {
        if self.limits.rate != limits.rate {
            self.next_tick = None;
        }
        self.limits = limits;
    }

    fn try_pass(&mut self) -> Wait {
        let now = Instant::now();
        if self.leased_until.is_some_and(|until| until < now) || self.in_flight >= self.limits.slots(self.lanes) {
            self.next_tick = None;
            return Wait::ForChange;
        }
        if let Some(rate) = self.limits.rate {
            let (in_use, gap) = ((1 << self.limits.lanes()) - 1, self.limits.gap());
            let tick = match (self.next_tick, self.last_tick) {
                (Some(tick), _) => tick,
                _ if self.lanes & in_use != in_use => now + self.until_own_tick(rate),
                // With every lane there is no other process to keep in step with.
                (None, last) => last.map_or(now, |last| now.max(last + gap)),
            };
            self.next_tick = Some(tick);
            if tick > now {
                return Wait::For(tick - now);
            }
            self.last_tick = Some(now - (now - tick).min(gap / 2));
        }
        self.next_tick = None;
        self.take_slot();
        Wait::No
    }

    fn take_slot(&mut self) {
        self.in_flight += 1;
        self.last_call = Some(Instant::now());
    }

    fn until_own_tick(&self, rate: f64) -> Duration {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * rate;
        let lanes = u64::from(self.limits.lanes());
        let own = (1..=lanes).map(|ahead| now as u64 + ahead).find(|tick| self.lanes & 1 << (tick % lanes) != 0);
        Duration::from_secs_f64(own.map_or(1.0, |tick| (tick as f64 - now).max(0.0)) / rate)
    }
}

/// A call in flight.
pub struct Slot<'a>(&'a CallLimiter);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.state.lock().in_flight -= 1;
        self.0.changed.notify_one();
    }
}

/// One owner's place in the queue for a host.
#[derive(Clone)]
pub struct HostQueue {
    host: Arc<CallLimiter>,
    owner: Arc<AsyncMutex<()>>,
}

impl CallLimiter {
    pub async fn enter(&self, host_queue: Option<&HostQueue>) -> Slot<'_> {
        if host_queue.is_none() {
            let mut state = self.state.lock();
            if state.limits.is_lifted() {
                state.take_slot();
                return Slot(self);
            }
        }
        let _in_order = self.arrivals.lock().await;
        if let Some(queue) = host_queue {
            // The host's turn is taken only when the bot has room, or it would be used late.
            while !self.has_room() {
                self.changed.notified().await;
            }
            let _owners_turn = queue.owner.lock().await;
            let _hosts_turn = queue.host.arrivals.lock().await;
            drop(queue.host.pass().await);
        }
        self.pass().await
    }

    fn has_room(&self) -> bool {
        let state = self.state.lock();
        state.limits.is_lifted() || state.in_flight < state.limits.slots(state.lanes)
    }

    async fn pass(&self) -> Slot<'_> {
        loop {
            let wait = {
                let mut state = self.state.lock();
                if state.limits.is_lifted() {
                    state.take_slot();
                    Wait::No
                } else {
                    state.try_pass()
                }
            };
            match wait {
                Wait::No => return Slot(self),
                Wait::For(time) => drop(tokio::time::timeout(time, self.changed.notified()).await),
                Wait::ForChange => self.changed.notified().await,
            }
        }
    }

    pub fn queue_of(self: Arc<Self>, owner: Option<i64>) -> HostQueue {
        let owner = self.owners.lock().entry(owner).or_default().clone();
        HostQueue { host: self, owner }
    }

    pub fn limits(&self) -> CallLimits {
        self.state.lock().limits
    }

    pub fn has_one_slot_for_all_processes(&self) -> bool {
        let state = self.state.lock();
        state.limits.concurrency == Some(1) && state.leased_until.is_some()
    }

    pub fn set_limits(&self, limits: CallLimits) {
        self.state.lock().set_limits(limits);
        self.changed.notify_one();
    }

    /// Uses only `lanes` from now on, and no lane after `until`.
    pub fn lease(&self, lanes: u32, until: Instant) {
        let mut state = self.state.lock();
        if state.lanes != lanes {
            state.next_tick = None;
        }
        (state.lanes, state.leased_until) = (lanes, Some(until));
        self.changed.notify_one();
    }

    /// Whether calls made on lanes since given up are over, so that another process may have them.
    pub fn has_drained(&self) -> bool {
        let state = self.state.lock();
        let slots = state.limits.slots(state.lanes);
        state.in_flight <= slots && (slots > 0 || state.last_call.is_none_or(|at| at.elapsed() >= state.limits.gap()))
    }
}

/// This process's limiters, by what they guard.
pub struct CallLimiters {
    by_key: Mutex<HashMap<String, Arc<CallLimiter>>>,
    shared: bool,
    /// Signalled when a limiter is waiting for its first lanes.
    pub lanes_wanted: Notify,
}

impl CallLimiters {
    pub fn sole() -> Self {
        Self { by_key: Mutex::default(), shared: false, lanes_wanted: Notify::new() }
    }

    /// Limiters that let nothing pass until they are given a lease.
    pub fn shared() -> Self {
        Self { shared: true, ..Self::sole() }
    }

    pub fn get(&self, key: &str, limits: CallLimits) -> Arc<CallLimiter> {
        let mut by_key = self.by_key.lock();
        let limiter = by_key.entry(key.to_owned()).or_insert_with(|| {
            let lanes = if self.shared { 0 } else { ALL_LANES };
            let state = State {
                limits,
                lanes,
                leased_until: None,
                in_flight: 0,
                last_call: None,
                next_tick: None,
                last_tick: None,
            };
            Arc::new(CallLimiter {
                state: Mutex::new(state),
                arrivals: AsyncMutex::new(()),
                changed: Notify::new(),
                owners: Mutex::default(),
            })
        });
        limiter.set_limits(limits);
        if self.shared && !limits.is_lifted() && Arc::strong_count(limiter) == 1 {
            self.lanes_wanted.notify_one();
        }
        limiter.clone()
    }

    /// Every limiter with its key and whether a player holds it. Long-idle ones are forgotten.
    pub fn list(&self) -> Vec<(String, Arc<CallLimiter>, bool)> {
        let mut by_key = self.by_key.lock();
        let held = |limiter: &Arc<CallLimiter>| Arc::strong_count(limiter) > 1;
        by_key.retain(|_, limiter| {
            held(limiter) || limiter.state.lock().last_call.is_some_and(|at| at.elapsed() < FORGET_AFTER)
        });
        by_key
            .iter()
            .map(|(key, limiter)| (held(limiter), key, limiter))
            .map(|(held, key, limiter)| (key.clone(), limiter.clone(), held))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_add_up_to_the_concurrency() {
        for calls in [1, 2, 8, 16, 17, 100] {
            let limits = CallLimits { rate: None, concurrency: Some(calls) };
            assert_eq!(limits.slots(0x5555) + limits.slots(0xAAAA), calls);
            assert!(limits.slots(0x5555).abs_diff(limits.slots(0xAAAA)) <= 1);
        }
    }

    #[tokio::test]
    async fn owners_take_turns_at_a_host_however_many_bots_they_have() {
        let limiters = CallLimiters::sole();
        let order = Arc::new(Mutex::new(Vec::new()));
        let calls = [1, 1, 1, 1, 1, 1, 2, 2].into_iter().enumerate().map(|(bot, owner)| {
            let limiter = limiters.get(&bot.to_string(), CallLimits { rate: None, concurrency: None });
            let lane = limiters.get("host", CallLimits { rate: Some(200.0), concurrency: None }).queue_of(Some(owner));
            let order = order.clone();
            async move {
                let _slot = limiter.enter(Some(&lane)).await;
                order.lock().push(owner);
            }
        });
        futures_util::future::join_all(calls).await;
        assert_eq!(order.lock()[..5].iter().filter(|&&owner| owner == 2).count(), 2, "{:?}", order.lock());
    }
}
