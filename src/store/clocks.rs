//! The clocks of matches that wait for a person or a polling bot, and the heartbeats that keep them fair.

use super::queue::locked_in_order;
use super::sql::sql;
use super::{Conn, ProcessId, Result, Transaction};
use crate::protocol::Timestamp;

impl Conn {
    /// The last heartbeat of the server that has been silent longest.
    pub async fn oldest_heartbeat(&mut self) -> Result<Option<Timestamp>> {
        self.value(sql!("SELECT min(beat_at) FROM heartbeats")).await
    }
}

impl Transaction {
    /// Gives polling bots back `ms` of their time, or as much as has run by `now`.
    pub async fn credit_clocks(&mut self, ms: i64, now: Timestamp) -> Result<()> {
        let credit = "CASE WHEN fetched_at > ? THEN ? - fetched_at ELSE ? END";
        let update = format!("UPDATE queue SET fetched_at = fetched_at + {credit}, due_at = due_at + {credit}");
        let (since, polled) = (now.plus_ms(-ms), locked_in_order(sql!("waiting_bot IS NOT NULL")));
        self.run(sql!(update, since, now, ms, since, now, ms).and(polled)).await.map(drop)
    }

    /// After the server or its database was away: no clock has run, and nobody is due before `due_at`.
    pub async fn restart_clocks(&mut self, due_at: Timestamp) -> Result<()> {
        let waiting = locked_in_order(sql!("waiting_bot IS NOT NULL OR due_at < ?", due_at));
        self.run(sql!("UPDATE queue SET fetched_at = NULL, due_at = ?", due_at).and(waiting)).await.map(drop)
    }

    pub async fn set_heartbeat(&mut self, holder: ProcessId, at: Timestamp) -> Result<()> {
        let upsert =
            "INSERT INTO heartbeats VALUES (?, ?) ON CONFLICT (holder) DO UPDATE SET beat_at = excluded.beat_at";
        self.run(sql!(upsert, holder, at)).await.map(drop)
    }

    /// Says whether there were any.
    pub async fn forget_heartbeats_before(&mut self, time: Timestamp) -> Result<bool> {
        let delete =
            "DELETE FROM heartbeats WHERE holder IN (SELECT holder FROM heartbeats WHERE beat_at < ? {skip locked})";
        Ok(self.run(sql!(delete, time)).await? > 0)
    }
}
