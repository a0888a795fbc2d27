//! Tells when more matches at once would only make each slower.
//!
//! Against bots that answer in a millisecond, a hundred matches already keep a core busy. Thousands
//! would play no more turns a second, and every one of them would need a row in every commit.

use std::time::Duration;

use crate::jobs::RuntimeLoad;

/// A worker may always play this many matches, and claims at most this many at once.
const BATCH: usize = 96;
/// Matches that take longer than this for a turn are waiting on their bots, not on this process.
const QUICK_TURN: Duration = Duration::from_millis(50);
const WINDOW: Duration = Duration::from_millis(100);

pub struct ClaimThrottle {
    window: RuntimeLoad,
    turns_then: u64,
    running_then: usize,
    /// Over the last window; 0 if the process had time to spare.
    turns_per_second: f64,
}

impl ClaimThrottle {
    pub fn new() -> Self {
        Self { window: RuntimeLoad::from_now(), turns_then: 0, running_then: 0, turns_per_second: 0.0 }
    }

    /// How many matches to add to those `running`, given the `turns` played so far.
    pub fn room(&mut self, running: usize, turns: u64) -> usize {
        let elapsed = self.window.elapsed();
        if elapsed >= WINDOW {
            let counted = if self.window.is_busy() { turns - self.turns_then } else { 0 };
            let turns_per_second = counted as f64 / elapsed.as_secs_f64();
            *self =
                Self { window: RuntimeLoad::from_now(), turns_then: turns, running_then: running, turns_per_second };
        }
        self.room_beside(running)
    }

    fn room_beside(&self, running: usize) -> usize {
        let are_quick = self.turns_per_second * QUICK_TURN.as_secs_f64() > running as f64;
        if !are_quick {
            // Each step is measured before the next. Too large a one would make the turns slow, which invites more.
            return (self.running_then + BATCH).saturating_sub(running).min(BATCH);
        }
        // A claim costs the database about the same for one match as for many, so a busy worker waits for room for many.
        Some(BATCH.saturating_sub(running)).filter(|&room| room >= BATCH / 4).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn slow_matches_grow_by_one_batch_a_window_and_quick_ones_not_at_all() {
        let slow = ClaimThrottle { running_then: 1_000, turns_per_second: 2_000.0, ..ClaimThrottle::new() };
        assert_eq!([500, 1_000, 1_090, 1_096].map(|running| slow.room_beside(running)), [96, 96, 6, 0]);
        let quick = ClaimThrottle { running_then: 96, turns_per_second: 8_000.0, ..ClaimThrottle::new() };
        assert_eq!([60, 90, 200].map(|running| quick.room_beside(running)), [36, 0, 0]);
    }
}
