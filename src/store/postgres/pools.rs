//! The pools of connections. sqlx's own pool is not used, because it spends a round trip on every release, with no
//! deadline.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, QueueMode, RecycleResult};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use tokio::time::timeout;

use super::url::connect_options;
use crate::store::error::{Error, Result, no_answer};
use crate::store::migrations::migrate_postgres;

/// The most connections that a process opens, unless its operator says otherwise.
pub const USUAL_CONNECTIONS: u32 = 26;
/// PostgreSQL cancels a statement after this long.
pub const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECTION_WAIT: Duration = Duration::from_secs(5);
/// A connection that has been idle this long is tried before it is used, since the database may have restarted.
const TRY_AFTER: Duration = Duration::from_secs(5);
const TRY_TIMEOUT: Duration = Duration::from_secs(1);
const KEEP_IDLE: Duration = Duration::from_secs(60);

pub struct Connector(PgConnectOptions);

impl Manager for Connector {
    type Type = PgConnection;
    type Error = Error;

    async fn create(&self) -> Result<PgConnection> {
        let mut connection = self.0.connect().await?;
        // These are not start-up options, which PgBouncer refuses. The second frees the locks of a frozen process.
        let settings = format!(
            "SET statement_timeout = {}; SET idle_in_transaction_session_timeout = 5000;
             SET default_transaction_isolation = 'read committed'; SET client_min_messages = error; SET jit = off",
            STATEMENT_TIMEOUT.as_millis()
        );
        sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut connection).await?;
        Ok(connection)
    }

    async fn recycle(&self, connection: &mut PgConnection, metrics: &Metrics) -> RecycleResult<Error> {
        if metrics.last_used() > TRY_AFTER {
            timeout(TRY_TIMEOUT, connection.ping()).await.map_err(|_| no_answer())??;
        }
        Ok(())
    }
}

/// Reading and writing have a pool each, so that many readers cannot hold up heartbeats, leases and turns.
pub struct Pools {
    pub options: PgConnectOptions,
    pub readers: Pool<Connector>,
    pub writers: Pool<Connector>,
    pub notifier: Pool<Connector>,
}

impl Pools {
    /// Migrates the database. Of the `connections`, one listens for changes and one announces them.
    pub async fn open(url: &str, connections: u32) -> anyhow::Result<Arc<Self>> {
        let options = connect_options(url)?;
        let migrating = options.clone().application_name("botyard migration");
        let first = timeout(2 * CONNECTION_WAIT, migrating.connect()).await.context("it does not answer")?;
        // The driver would say it twice, each time with a line of PostgreSQL's source.
        let mut first = first.map_err(|error| match error.as_database_error() {
            Some(refusal) => anyhow!("{}", refusal.message()),
            None => anyhow!("{error}"),
        })?;
        migrate_postgres(&mut first).await?;
        first.close().await?;

        // Taking the connection that was used last lets the others fall idle and be closed.
        let pool =
            |size: u32| Pool::builder(Connector(options.clone())).max_size(size as usize).queue_mode(QueueMode::Lifo);
        let writers = connections / 3;
        let pools = Arc::new(Self {
            readers: pool(connections - writers - 2).build()?,
            writers: pool(writers).build()?,
            notifier: pool(1).build()?,
            options,
        });
        let weak = Arc::downgrade(&pools);
        tokio::spawn(async move {
            while weak.upgrade().inspect(|pools| pools.close_idle(KEEP_IDLE)).is_some() {
                tokio::time::sleep(KEEP_IDLE / 4).await;
            }
        });
        Ok(pools)
    }

    /// Closes the connections that have been idle for at least this long.
    pub fn close_idle(&self, idle: Duration) {
        for pool in [&self.readers, &self.writers, &self.notifier] {
            pool.retain(|_, metrics| metrics.last_used() < idle);
        }
    }
}

pub async fn take(pool: &Pool<Connector>) -> Result<Object<Connector>> {
    match timeout(CONNECTION_WAIT, pool.get()).await {
        Ok(Ok(connection)) => Ok(connection),
        Ok(Err(PoolError::Backend(error))) => Err(error),
        Ok(Err(_)) | Err(_) => Err(Error::PoolTimedOut),
    }
}
