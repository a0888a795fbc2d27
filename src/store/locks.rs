//! How transactions keep out of each other's way on PostgreSQL. SQLite has one writer, so it needs none of this.
//!
//! A transaction locks the rows that it reads in order to change them. Everyone takes locks in the order below, and
//! several rows of one table in one statement, by id. So no two transactions can wait for each other.
//!
//! 1. One `Lock`, or the locks of call limiters
//! 2. `users`, whose row also guards their tokens and webhooks
//! 3. `bots`
//! 4. `contests`, whose row also guards its members, their links and their entries
//! 5. `usage`, `cpu_usage` and then `version_cpu`
//! 6. `tournaments`, whose row also guards its entries, its rulings and the plans of its meetings
//! 7. `heartbeats` and `workers`
//! 8. `queue`, whose row also guards its match
//! 9. `duty_levels`, `meetings` and then `tournament_counts`
//! 10. `versions`
//! 11. `games`
//! 12. `deliveries`
//!
//! Clean-ups skip the rows that others have locked, so they never wait.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use super::sql::sql;
use super::{Result, Transaction, UserId};

/// The first halves of botyard's advisory lock keys.
const NAMED_LOCKS: i32 = 0x626F_7479;
pub(super) const LIMITER_LOCKS: i32 = NAMED_LOCKS + 1;

/// Work that only one transaction at a time may do. No turn of a match waits for any of these.
#[derive(Clone, Copy)]
pub enum Lock {
    /// Handing out bots' room and calls to new matches.
    Starting = 1,
    /// Changing sums that are read and written back whole, such as scores, statistics and ratings.
    Tallies = 2,
    /// Adding and removing workers.
    Workers = 3,
}

impl Lock {
    pub(super) fn statement(self) -> String {
        format!("SELECT pg_advisory_xact_lock({NAMED_LOCKS}, {})", self as i32)
    }
}

impl Transaction {
    /// Take it before any other lock.
    pub async fn take_lock(&mut self, lock: Lock) -> Result<()> {
        self.lock(sql!(lock.statement())).await
    }
}

/// Lets each user have one transaction at a time in this process. Their other requests wait here, without a connection.
#[derive(Default)]
pub(super) struct UserQueues(Mutex<HashMap<UserId, Weak<AsyncMutex<()>>>>);

impl UserQueues {
    pub async fn wait_for_turn(&self, user_id: UserId) -> OwnedMutexGuard<()> {
        let queue = {
            let mut queues = self.0.lock();
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = queues.get(&user_id).and_then(Weak::upgrade).unwrap_or_default();
            queues.insert(user_id, Arc::downgrade(&queue));
            queue
        };
        queue.lock_owned().await
    }
}
