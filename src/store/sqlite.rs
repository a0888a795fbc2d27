//! Opens a SQLite file, with one connection that writes and a few that read.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Sqlite, SqlitePool};

use super::error::{Error, Result};
use super::migrations::migrate_sqlite;

pub const OWNER_ONLY: u32 = 0o600;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const IN_USE: &str = "a botyard server is using it; stop that one first, or use PostgreSQL to run several";
const IN_OLDER_USE: &str = "an older release of botyard is still using it: stop that server, and then upgrade";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Creates a missing SQLite file, and keeps other servers off it.
    Serve,
    /// Works beside a server on a database that exists.
    BesideServer,
    /// As `BesideServer`, but keeps servers off a SQLite file.
    Exclusive,
    /// As `BesideServer`, but does not migrate, so that a backup is one to go back to.
    Backup,
}

#[derive(Clone)]
pub struct SqliteFile {
    pub readers: SqlitePool,
    pub writer: SqlitePool,
    _lock: Option<Arc<File>>,
}

impl SqliteFile {
    pub async fn open(path: &Path, access: Access) -> anyhow::Result<Self> {
        // SQLite's own messages do not say what is wrong with a path, and the file will hold secrets.
        File::options()
            .read(true)
            .write(true)
            .create(access == Access::Serve)
            .truncate(false)
            .mode(OWNER_ONLY)
            .open(path)?;
        let lock = match access {
            Access::BesideServer | Access::Backup => None,
            Access::Serve | Access::Exclusive => Some(Arc::new(lock(path, IN_USE)?)),
        };
        let options = SqliteConnectOptions::new().filename(path).busy_timeout(LONGEST_WAIT).disable_statement_logging();
        let writing = options
            .clone()
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // Otherwise a deleted account's data would linger in the file's free pages.
            .pragma("secure_delete", "ON")
            .pragma("cache_size", "-32000");
        if access != Access::Backup {
            let mut first = options.connect().await?;
            migrate_sqlite(&mut first, || lock.is_none().then(|| self::lock(path, IN_OLDER_USE)).transpose()).await?;
            first.close().await?;
        }
        let pool = |connections| {
            SqlitePoolOptions::new()
                .max_connections(connections)
                .test_before_acquire(false)
                .acquire_timeout(LONGEST_WAIT)
        };
        Ok(Self {
            writer: pool(1).connect_with(writing).await?,
            readers: pool(4).connect_lazy_with(options),
            _lock: lock,
        })
    }

    /// Folds the write-ahead log into the file. Matches wait meanwhile, so it gives way to a long reader such as a backup.
    /// It has a task of its own, because a caller that gave up would leave the writer with the short wait.
    pub async fn empty_log(&self) -> Result<()> {
        let (writer, usual_ms) = (self.writer.clone(), LONGEST_WAIT.as_millis());
        let script =
            format!("PRAGMA busy_timeout = 500; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = {usual_ms}");
        let emptying = tokio::spawn(async move { sqlx::raw_sql(sqlx::AssertSqlSafe(script)).execute(&writer).await });
        emptying.await.map_err(|_| Error::WorkerCrashed)??;
        Ok(())
    }

    /// This folds the write-ahead log into the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Begins in a task of its own: a caller that gave up halfway would hand back a connection with an open transaction.
pub async fn begin(pool: &SqlitePool, statement: &'static str) -> Result<sqlx::Transaction<'static, Sqlite>> {
    let pool = pool.clone();
    tokio::spawn(async move { pool.begin_with(statement).await }).await.map_err(|_| Error::WorkerCrashed)?
}

fn lock(database: &Path, if_held: &'static str) -> anyhow::Result<File> {
    let file = File::create(database.canonicalize()?.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(anyhow!(if_held)),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
