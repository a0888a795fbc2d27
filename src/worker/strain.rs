//! Tells when more matches at once would only make each slower.
//!
//! Against bots that answer in a millisecond, a hundred matches already keep a core busy. Thousands
//! would play no more turns a second, and every one of them would need a row in every commit.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;

/// This many matches are always welcome.
const ALWAYS: usize = 96;
/// Matches that take longer than this for a turn are waiting on their bots, not on this process.
const QUICK_TURN: Duration = Duration::from_millis(50);
/// The share of the runtime's threads in use from which the process counts as busy.
const BUSY: f64 = 0.2;
const WINDOW: Duration = Duration::from_millis(100);

pub struct Strain {
    since: Instant,
    turns_then: u64,
    busy_then: Duration,
    /// Over the last window; 0 if the process had time to spare.
    turns_per_second: f64,
}

fn busy_per_thread() -> Duration {
    let runtime = Handle::current().metrics();
    (0..runtime.num_workers()).map(|thread| runtime.worker_total_busy_duration(thread)).sum::<Duration>()
        / runtime.num_workers() as u32
}

impl Strain {
    pub fn new() -> Self {
        Self { since: Instant::now(), turns_then: 0, busy_then: busy_per_thread(), turns_per_second: 0.0 }
    }

    /// How many matches to add to those `running`, given the `turns` played so far.
    pub fn room(&mut self, running: usize, turns: u64) -> usize {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let busy = busy_per_thread();
            let is_busy = (busy - self.busy_then).div_duration_f64(elapsed) >= BUSY;
            let turns_per_second = if is_busy { (turns - self.turns_then) as f64 / elapsed.as_secs_f64() } else { 0.0 };
            *self = Self { since: Instant::now(), turns_then: turns, busy_then: busy, turns_per_second };
        }
        let are_quick = self.turns_per_second * QUICK_TURN.as_secs_f64() > running as f64;
        if are_quick { ALWAYS.saturating_sub(running) } else { ALWAYS }
    }
}
