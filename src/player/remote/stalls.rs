//! Notices when this process stands still (frozen, swapped out, starved), so that no bot pays for it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const TICK: Duration = Duration::from_millis(50);
/// A gap between ticks up to this long is ordinary scheduling.
const USUAL_GAP: Duration = Duration::from_millis(150);

pub struct Stalls(Mutex<Seen>);

struct Seen {
    last_tick: Instant,
    total: Duration,
}

impl Stalls {
    pub fn watch() -> Arc<Self> {
        let stalls = Arc::new(Self(Mutex::new(Seen { last_tick: Instant::now(), total: Duration::ZERO })));
        let weak = Arc::downgrade(&stalls);
        tokio::spawn(async move {
            while let Some(stalls) = weak.upgrade() {
                let now = Instant::now();
                let total = stalls.total(now);
                *stalls.0.lock() = Seen { last_tick: now, total };
                tokio::time::sleep(TICK).await;
            }
        });
        stalls
    }

    /// All the time stood still up to `now`, counting a stall that the watcher has yet to wake from.
    pub fn total(&self, now: Instant) -> Duration {
        let seen = self.0.lock();
        let gap = now.saturating_duration_since(seen.last_tick);
        seen.total + if gap > USUAL_GAP { gap - TICK } else { Duration::ZERO }
    }
}
