//! Bounds how many matches have processes at once, and shares those places between owners.
//!
//! A match takes one slot for both of its bots, and keeps it between decisions, since loading a bot costs time. While
//! others are waiting, it loses the slot and its processes when it has been idle for a moment or has had its turn.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;
use uuid::Uuid;

use super::process::Process;
use crate::platform::{Permit, Pool, Requester};

const SWEEP_EVERY: Duration = Duration::from_millis(20);
/// A slot that is idle this long is freed even if nobody wants it.
const LONGEST_IDLE: Duration = Duration::from_secs(10);
const IDLE_WHILE_WANTED: Duration = Duration::from_millis(30);
const TURN_WHILE_WANTED: Duration = Duration::from_secs(5);
/// Bots that are slow to load may be idle for this many loads, and their turn lasts ten times that.
const IDLE_LOADS: u32 = 2;

/// Names one `SandboxedBot`.
pub type BotKey = u64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SlotKey {
    Match(Uuid),
    /// For a request that only names a match, and must not disturb the processes that play it.
    Request(Uuid, BotKey),
}

pub struct Slot {
    _permit: Permit,
    taken_at: Instant,
    idle_since: Instant,
    /// The CPU time that its bots took to load.
    pub load_time: Duration,
    /// Each bot that has used it. One whose last decision failed has no process.
    pub processes: HashMap<BotKey, Option<Process>>,
}

pub struct Slots {
    pool: Pool,
    /// A slot is not here while one of its bots decides.
    idle: Mutex<HashMap<SlotKey, Slot>>,
    has_idle: Arc<Notify>,
}

impl Slot {
    fn has_had_its_turn(&self) -> bool {
        self.taken_at.elapsed() > TURN_WHILE_WANTED.max(10 * IDLE_LOADS * self.load_time)
    }

    fn is_wasted(&self) -> bool {
        self.idle_since.elapsed() > IDLE_WHILE_WANTED.max(IDLE_LOADS * self.load_time)
    }
}

impl Slots {
    pub fn start(count: usize) -> Arc<Self> {
        let slots = Arc::new(Self { pool: Pool::new(count), idle: Mutex::default(), has_idle: Arc::default() });
        tokio::spawn(keep_sweeping(Arc::downgrade(&slots), slots.has_idle.clone()));
        slots
    }

    /// The slot that `key` holds, or else a new one out of `requester`'s share.
    pub async fn take(&self, key: SlotKey, requester: Requester, is_urgent: bool) -> Slot {
        if let Some(slot) = self.idle.lock().remove(&key) {
            return slot;
        }
        let permit = self.pool.share_of(requester).urgent(is_urgent).acquire().await;
        let now = Instant::now();
        Slot { _permit: permit, taken_at: now, idle_since: now, load_time: Duration::ZERO, processes: HashMap::new() }
    }

    pub fn put_back(&self, key: SlotKey, slot: Slot) {
        if !(slot.has_had_its_turn() && self.pool.has_waiters()) {
            self.idle.lock().insert(key, Slot { idle_since: Instant::now(), ..slot });
            self.has_idle.notify_one();
        }
    }

    pub fn free_match(&self, match_id: Uuid) {
        self.idle
            .lock()
            .retain(|key, _| !matches!(key, SlotKey::Match(id) | SlotKey::Request(id, _) if *id == match_id));
    }

    pub fn free_all_of(&self, bot: BotKey) {
        self.idle.lock().retain(|_, slot| !slot.processes.contains_key(&bot));
    }

    /// Says whether any slots are still idle.
    fn sweep(&self) -> bool {
        let mut idle = self.idle.lock();
        // Dropping a slot hands it to a waiter at once, so no more are freed than are wanted.
        idle.retain(|_, slot| {
            slot.idle_since.elapsed() < LONGEST_IDLE && !(slot.is_wasted() && self.pool.has_waiters())
        });
        idle.values_mut().flat_map(|slot| slot.processes.values_mut().flatten()).for_each(Process::stop_if_busy);
        !idle.is_empty()
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.has_idle.notify_one();
    }
}

async fn keep_sweeping(slots: Weak<Slots>, has_idle: Arc<Notify>) {
    while let Some(any_are_idle) = slots.upgrade().map(|slots| slots.sweep()) {
        if !any_are_idle {
            has_idle.notified().await;
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}
