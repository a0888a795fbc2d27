//! Opens a database by its URL, and hands out connections and transactions.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use futures_util::future::BoxFuture;
use tokio::sync::broadcast;

use super::changes::Announcer;
use super::conn::{DiskFailures, Link};
use super::locks::UserQueues;
use super::postgres::{Pools, Session, USUAL_CONNECTIONS, relay_changes};
use super::sqlite::{SqliteFile, begin};
use super::{Access, Change, Conn, Lock, ProcessId, Result, Transaction, UserId};

#[derive(Clone)]
pub struct Store {
    database: Database,
    announcer: Announcer,
    user_queues: Arc<UserQueues>,
    pub(super) disk_failures: Arc<DiskFailures>,
}

#[derive(Clone)]
enum Database {
    Sqlite(SqliteFile),
    Postgres(Arc<Pools>),
}

impl Store {
    pub fn is_postgres_url(url: &str) -> bool {
        ["postgres://", "postgresql://"].iter().any(|scheme| url.trim().to_ascii_lowercase().starts_with(scheme))
    }

    pub async fn open(url: &str, access: Access) -> anyhow::Result<Self> {
        Self::open_with(url, access, USUAL_CONNECTIONS).await
    }

    /// Opens at most this many `connections` to PostgreSQL.
    pub async fn open_with(url: &str, access: Access, connections: u32) -> anyhow::Result<Self> {
        let (url, mut announcer) = (url.trim(), Announcer::new());
        let database = if Self::is_postgres_url(url) {
            // The URL may hold a password, so it stays out of the message.
            let pools = Pools::open(url, connections).await.context("cannot open the PostgreSQL database")?;
            let committed = announcer.also_for_other_processes();
            relay_changes(&pools, &announcer, committed);
            Database::Postgres(pools)
        } else {
            let path = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:")).unwrap_or(url);
            let path = path.split('?').next().unwrap_or_default();
            ensure!(
                !path.contains("://") && !path.is_empty(),
                "a database is sqlite://FILE or postgres://USER:PASSWORD@HOST/NAME"
            );
            ensure!(
                path != ":memory:",
                "a database in memory would lose everything: give a file, as in sqlite://botyard.db"
            );
            let file = SqliteFile::open(Path::new(path), access).await;
            Database::Sqlite(file.with_context(|| format!("cannot open the database {path}"))?)
        };
        Ok(Self { database, announcer, user_queues: Arc::default(), disk_failures: Arc::default() })
    }

    /// Whether other processes may be using the database too.
    pub fn is_shared(&self) -> bool {
        matches!(self.database, Database::Postgres(_))
    }

    /// Stands for this process in leases.
    pub fn process(&self) -> ProcessId {
        self.announcer.process
    }

    pub fn changes(&self) -> broadcast::Receiver<Arc<[Change]>> {
        self.announcer.subscribe()
    }

    /// A connection whose every query sees what is stored at that moment.
    pub fn read(&self) -> BoxFuture<'_, Result<Conn>> {
        Box::pin(async move {
            Ok(Conn(match &self.database {
                Database::Sqlite(file) => Link::Sqlite(file.readers.acquire().await?),
                Database::Postgres(pools) => Link::Postgres(Session::from_pool(pools, &pools.readers).await?),
            }))
        })
    }

    /// A connection whose queries all see the same moment. Use it when several queries make one answer, so that the
    /// answer cannot mix what was stored before and after a commit, such as an old rank with a new rating.
    pub fn snapshot(&self) -> BoxFuture<'_, Result<Conn>> {
        Box::pin(async move {
            Ok(Conn(match &self.database {
                Database::Sqlite(file) => Link::SqliteTransaction(begin(&file.readers, "BEGIN").await?),
                Database::Postgres(pools) => {
                    let session = Session::from_pool(pools, &pools.readers).await?;
                    Link::Postgres(session.begin("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY".to_owned()).await?)
                }
            }))
        })
    }

    /// A transaction. On PostgreSQL others run beside it, so it must lock what it relies on: see `locks.rs`.
    pub async fn write(&self) -> Result<Transaction> {
        self.begin_writing(Some("BEGIN".to_owned())).await
    }

    pub async fn write_under(&self, lock: Lock) -> Result<Transaction> {
        self.begin_writing(Some(format!("BEGIN; {}", lock.statement()))).await
    }

    /// A transaction that a user asked for. However many they ask for at once, they take only one connection.
    pub async fn write_for(&self, user_id: UserId) -> Result<Transaction> {
        let turn = self.user_queues.wait_for_turn(user_id).await;
        Ok(self.write().await?.holding(turn))
    }

    /// For statements that need not succeed together. On PostgreSQL each commits at once, which saves two round trips.
    pub async fn autocommit(&self) -> Result<Transaction> {
        self.begin_writing(None).await
    }

    fn begin_writing(&self, on_postgres: Option<String>) -> BoxFuture<'_, Result<Transaction>> {
        Box::pin(async move {
            let link = match &self.database {
                Database::Sqlite(file) => Link::SqliteTransaction(begin(&file.writer, "BEGIN IMMEDIATE").await?),
                Database::Postgres(pools) => {
                    let session = Session::from_pool(pools, &pools.writers).await?;
                    Link::Postgres(if let Some(script) = on_postgres { session.begin(script).await? } else { session })
                }
            };
            Ok(Transaction::new(link, self.announcer.clone(), self.disk_failures.clone()))
        })
    }

    pub async fn close(&self) {
        if let Database::Sqlite(file) = &self.database {
            file.close().await;
        }
    }

    /// On SQLite, deleted rows can still be read in the file and its write-ahead log until this is done. Stale copies
    /// that SQLite left when it moved rows between pages stay: only `VACUUM` clears those, and it would hold up every
    /// match for as long as it takes to rewrite the file.
    pub async fn overwrite_deleted_data(&self) -> super::Result<()> {
        match &self.database {
            Database::Sqlite(file) => file.empty_log().await,
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::GameId;

    #[tokio::test]
    async fn a_snapshot_does_not_see_a_later_commit() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().join("botyard.db").to_str().unwrap(), Access::Serve).await.unwrap();
        let (mut snapshot, mut current) = (store.snapshot().await.unwrap(), store.read().await.unwrap());
        assert!(snapshot.games().await.unwrap().is_empty() && current.games().await.unwrap().is_empty());

        let mut tx = store.write().await.unwrap();
        tx.insert_game("nardy".parse::<GameId>().unwrap()).await.unwrap();
        tx.commit().await.unwrap();
        assert_eq!((snapshot.games().await.unwrap().len(), current.games().await.unwrap().len()), (0, 1));
    }
}
