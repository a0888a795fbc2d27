//! Who is working on what. Leases run on the database's clock, so machines need not agree on the time.

use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::Integer;
use super::locks::LIMITER_LOCKS;
use super::sql::{list, rows, sql, values};
use super::{Conn, ProcessId, Result, Runtimes, Transaction, WorkerId};
use crate::protocol::Timestamp;

#[derive(Serialize, ToSchema, FromRow)]
#[schema(as = Worker)]
pub struct WorkerRow {
    #[schema(value_type = i64)]
    pub id: WorkerId,
    pub name: String,
    pub started_at: Timestamp,
    #[sqlx(try_from = "Integer")]
    pub matches: u64,
}

/// One process's claim on the lanes of one call limiter.
#[derive(PartialEq, FromRow)]
pub struct LaneRow {
    #[sqlx(rename = "gate")]
    pub limiter: String,
    pub holder: ProcessId,
    /// A bit for each lane.
    #[sqlx(try_from = "Integer")]
    pub held: u32,
    #[sqlx(try_from = "Integer")]
    pub wanted: bool,
}

impl Conn {
    pub async fn server_flag(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.column(sql!("SELECT value FROM server_flags WHERE name = ?", name)).await?.pop())
    }

    pub async fn has_workers(&mut self) -> Result<bool> {
        Ok(self.count(sql!("SELECT count(*) FROM workers")).await? > 0)
    }

    pub async fn has_expired_workers(&mut self) -> Result<bool> {
        Ok(self.count(sql!("SELECT count(*) FROM workers WHERE expires_at < {now}")).await? > 0)
    }

    pub async fn is_job_leased(&mut self, job: &str) -> Result<bool> {
        Ok(self.count(sql!("SELECT count(*) FROM job_leases WHERE job = ? AND expires_at >= {now}", job)).await? > 0)
    }

    pub async fn workers(&mut self) -> Result<Vec<WorkerRow>> {
        self.all(sql!(
            "SELECT w.*, (SELECT count(*) FROM queue WHERE worker_id = w.id) AS matches FROM workers w ORDER BY id"
        ))
        .await
    }

    pub async fn database_time(&mut self) -> Result<Timestamp> {
        self.value(sql!("SELECT {now}")).await
    }

    /// Other processes' claims on these limiters.
    pub async fn lanes_of_others(
        &mut self,
        holder: ProcessId,
        limiters: Vec<&str>,
        now: Timestamp,
    ) -> Result<Vec<LaneRow>> {
        self.all(sql!(
            "SELECT * FROM lanes WHERE gate IN ? AND holder <> ? AND expires_at >= ?",
            list(limiters),
            holder,
            now
        ))
        .await
    }
}

impl Transaction {
    pub async fn insert_worker(&mut self, name: &str, runs: Runtimes, lease_ms: i64) -> Result<WorkerId> {
        self.value(sql!(
            "INSERT INTO workers (name, runs, started_at, expires_at) VALUES (?, ?, {now}, {now} + ?) RETURNING id",
            name,
            runs,
            lease_ms
        ))
        .await
    }

    /// Whether the worker still has its lease.
    pub async fn renew_worker(&mut self, id: WorkerId, lease_ms: i64) -> Result<bool> {
        Ok(self.run(sql!("UPDATE workers SET expires_at = {now} + ? WHERE id = ?", lease_ms, id)).await? > 0)
    }

    pub async fn set_server_flag(&mut self, name: &str, value: &str) -> Result<()> {
        let upsert = "INSERT INTO server_flags VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        self.run(sql!(upsert, name, value)).await.map(drop)
    }

    /// Ends the leases of expired workers and of `also`, and frees their matches. It needs `Lock::Workers`.
    pub async fn remove_workers(&mut self, also: Option<WorkerId>) -> Result<u64> {
        self.run(sql!("DELETE FROM workers WHERE expires_at < {now} OR id = ?", also)).await?;
        self.release_orphans().await
    }

    pub async fn remove_all_workers(&mut self) -> Result<u64> {
        self.run(sql!("DELETE FROM workers")).await?;
        self.release_orphans().await
    }

    /// Takes or renews the lease on a job; whether `holder` has it.
    pub async fn lease_job(&mut self, job: &str, holder: ProcessId, lease_ms: i64) -> Result<bool> {
        let upsert = "INSERT INTO job_leases (job, holder, expires_at) VALUES (?, ?, {now} + ?)
                      ON CONFLICT (job) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
                      WHERE job_leases.holder = excluded.holder OR job_leases.expires_at < {now}";
        Ok(self.run(sql!(upsert, job, holder, lease_ms)).await? > 0)
    }

    pub async fn release_leases(&mut self, holder: ProcessId) -> Result<()> {
        self.run(sql!("DELETE FROM lanes WHERE holder = ?", holder)).await?;
        self.run(sql!("DELETE FROM heartbeats WHERE holder = ?", holder)).await?;
        self.run(sql!("DELETE FROM job_leases WHERE holder = ?", holder)).await.map(drop)
    }

    /// Keeps other processes from taking lanes of these limiters. Limiters share 256 locks, since PostgreSQL has room
    /// for only a few thousand.
    pub async fn lock_limiters(&mut self, limiters: Vec<&str>) -> Result<()> {
        let lock = format!(
            "WITH v (limiter) AS (VALUES ?) SELECT pg_advisory_xact_lock({LIMITER_LOCKS}, bucket)
             FROM (SELECT DISTINCT hashtext(limiter) & 255 AS bucket FROM v ORDER BY bucket) in_order"
        );
        self.lock(sql!(lock, rows(limiters.iter().map(|limiter| values![limiter])))).await
    }

    /// Replaces all of a process's claims.
    pub async fn set_lanes(&mut self, holder: ProcessId, claims: &[LaneRow], expires_at: Timestamp) -> Result<()> {
        self.run(sql!("DELETE FROM lanes WHERE holder = ?", holder)).await?;
        let values =
            rows(claims.iter().map(|claim| values![claim.limiter, claim.holder, claim.held, claim.wanted, expires_at]));
        self.run(sql!("INSERT INTO lanes (gate, holder, held, wanted, expires_at) VALUES ?", values)).await.map(drop)
    }
}
