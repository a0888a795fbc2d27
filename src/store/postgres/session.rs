//! One borrowed connection. Every statement on it has a deadline, and it goes back to its pool only when it is sound.

use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{Object, Pool};
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, PgConnection, Postgres, QueryBuilder};
use tokio::time::error::Elapsed;
use tokio::time::timeout;

use super::pools::{Connector, Pools, STATEMENT_TIMEOUT, take};
use crate::store::error::{Error, Result, no_answer};

/// A database that has not even cancelled the statement by now has gone silent, as in a failover.
pub const DEADLINE: Duration = STATEMENT_TIMEOUT.saturating_add(Duration::from_secs(2));

pub struct Session {
    /// `None` once it has been found broken.
    connection: Option<Object<Connector>>,
    pools: Arc<Pools>,
    in_transaction: bool,
    /// Stays set if the caller gives up in the middle of a statement.
    awaits_reply: bool,
}

impl Session {
    pub async fn from_pool(pools: &Arc<Pools>, pool: &Pool<Connector>) -> Result<Self> {
        Ok(Self {
            connection: Some(take(pool).await?),
            pools: pools.clone(),
            in_transaction: false,
            awaits_reply: false,
        })
    }

    /// `script` is a BEGIN, and whatever else should share its round trip.
    pub async fn begin(mut self, script: String) -> Result<Self> {
        self.in_transaction = true;
        self.run_script(script).await.map(|()| self)
    }

    pub async fn commit(mut self) -> Result<()> {
        self.end("COMMIT").await
    }

    async fn end(&mut self, how: &str) -> Result<()> {
        if self.in_transaction || self.awaits_reply {
            self.run_script(how.to_owned()).await?;
            self.in_transaction = false;
        }
        Ok(())
    }

    pub async fn fetch(&mut self, mut query: QueryBuilder<Postgres>) -> Result<Vec<PgRow>> {
        let outcome = timeout(DEADLINE, query.build().fetch_all(self.start()?)).await;
        self.finish(outcome)
    }

    pub async fn execute(&mut self, mut query: QueryBuilder<Postgres>) -> Result<u64> {
        let outcome = timeout(DEADLINE, query.build().execute(self.start()?)).await;
        self.finish(outcome).map(|done| done.rows_affected())
    }

    async fn run_script(&mut self, script: String) -> Result<()> {
        let outcome = timeout(DEADLINE, sqlx::raw_sql(AssertSqlSafe(script)).execute(self.start()?)).await;
        self.finish(outcome).map(drop)
    }

    fn start(&mut self) -> Result<&mut PgConnection> {
        self.awaits_reply = true;
        self.connection.as_deref_mut().ok_or_else(no_answer)
    }

    fn finish<T>(&mut self, outcome: std::result::Result<Result<T>, Elapsed>) -> Result<T> {
        self.awaits_reply = false;
        let outcome = outcome.unwrap_or_else(|_| Err(no_answer()));
        if outcome.as_ref().is_err_and(spoils_connection) {
            self.close();
            // What broke this one has probably broken the others, and each would take a deadline to find that out.
            self.pools.close_idle(Duration::ZERO);
        }
        outcome
    }

    fn close(&mut self) {
        drop(self.connection.take().map(Object::take));
    }
}

/// Whether a new connection might do better: the server is gone, has ended the session, or has become a standby.
fn spoils_connection(error: &Error) -> bool {
    let Some(refusal) = error.as_database_error() else { return true };
    refusal.code().is_some_and(|code| ["08", "57P", "25P03", "25006"].iter().any(|class| code.starts_with(class)))
}

impl Drop for Session {
    fn drop(&mut self) {
        if !self.in_transaction && !self.awaits_reply {
            return;
        }
        let Some(connection) = self.connection.take() else { return };
        let mut unfinished = Unfinished(Self { connection: Some(connection), pools: self.pools.clone(), ..*self });
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                let Unfinished(session) = &mut unfinished;
                session.end("ROLLBACK").await
            });
        }
    }
}

/// A session that is being rolled back. Unless that succeeds, its connection is closed.
struct Unfinished(Session);

impl Drop for Unfinished {
    fn drop(&mut self) {
        if self.0.in_transaction || self.0.awaits_reply {
            self.0.close();
        }
    }
}
