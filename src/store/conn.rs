//! Connections to either database. A `Conn` has the queries that read, and a `Transaction` adds those that write.
//!
//! The futures that call a driver are boxed, so that those of all their callers stay small and compile quickly.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{FromRow, Sqlite, SqliteConnection};
use tokio::sync::OwnedMutexGuard;

use super::changes::{Announcer, Change};
use super::error::{Error, Result, is_disk_failure, names_an_unknown_game};
use super::postgres::Session;
use super::script_loading::{self, StoredScript};
use super::sql::{Sql, SqliteStatement};

pub struct Conn(pub(super) Link);

/// Dropping it without `commit` undoes it.
pub struct Transaction {
    conn: Conn,
    announcer: Announcer,
    changes: Vec<Change>,
    disk_failures: Arc<DiskFailures>,
    users_turn: Option<OwnedMutexGuard<()>>,
}

/// When a write last failed because of the database's disk.
#[derive(Default)]
pub(super) struct DiskFailures(pub Mutex<Option<Instant>>);

impl DiskFailures {
    fn note(&self, error: &Error) {
        if is_disk_failure(error) {
            *self.0.lock() = Some(Instant::now());
        }
    }
}

pub(super) enum Link {
    Sqlite(PoolConnection<Sqlite>),
    SqliteTransaction(sqlx::Transaction<'static, Sqlite>),
    Postgres(Session),
}

enum Driver<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut Session),
}

pub(super) enum Rows {
    Sqlite(Vec<SqliteRow>),
    Postgres(Vec<PgRow>),
}

/// A type that can be read from a row of either database.
pub(super) trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> {}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow>> Row for T {}

impl Rows {
    fn read<T: Row>(&self) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(rows) => rows.iter().map(T::from_row).collect(),
            Self::Postgres(rows) => rows.iter().map(T::from_row).collect(),
        }
    }
}

impl Conn {
    fn driver(&mut self) -> Driver<'_> {
        match &mut self.0 {
            Link::Sqlite(link) => Driver::Sqlite(link),
            Link::SqliteTransaction(link) => Driver::Sqlite(link),
            Link::Postgres(session) => Driver::Postgres(session),
        }
    }

    /// Whether other transactions can run at the same time.
    pub fn is_shared(&self) -> bool {
        matches!(self.0, Link::Postgres(_))
    }

    pub(super) fn rows(&mut self, sql: Sql) -> BoxFuture<'_, Result<Rows>> {
        Box::pin(async move {
            match self.driver() {
                Driver::Sqlite(driver) => {
                    let mut rows = Vec::new();
                    for SqliteStatement { mut query, keep_prepared } in sql.for_sqlite() {
                        rows.extend(query.build().persistent(keep_prepared).fetch_all(&mut *driver).await?);
                    }
                    Ok(Rows::Sqlite(rows))
                }
                Driver::Postgres(session) => match sql.for_postgres() {
                    Some(query) => session.fetch(query).await.map(Rows::Postgres),
                    None => Ok(Rows::Postgres(Vec::new())),
                },
            }
        })
    }

    pub(super) async fn all<T: Row>(&mut self, sql: Sql) -> Result<Vec<T>> {
        let rows = self.rows(sql).await?;
        match rows.read() {
            // Another process has only just added the game.
            Err(error) if names_an_unknown_game(&error) => {}
            read => return read,
        }
        self.load_scripts().await?;
        rows.read()
    }

    /// Installs the versions of scripted games that this process does not have yet.
    pub fn load_scripts(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let missing = script_loading::missing(self.rows(script_loading::all_versions()).await?.read()?);
            for query in missing {
                self.rows(query).await?.read()?.into_iter().for_each(StoredScript::install);
            }
            Ok(())
        })
    }

    pub(super) async fn first<T: Row>(&mut self, sql: Sql) -> Result<Option<T>> {
        Ok(self.all(sql).await?.into_iter().next())
    }

    pub(super) async fn one<T: Row>(&mut self, sql: Sql) -> Result<T> {
        self.first(sql).await?.ok_or(Error::RowNotFound)
    }

    /// The first column of every row.
    pub(super) async fn column<T>(&mut self, sql: Sql) -> Result<Vec<T>>
    where
        (T,): Row,
    {
        Ok(self.all(sql).await?.into_iter().map(|(value,)| value).collect())
    }

    /// The first column of the only row.
    pub(super) async fn value<T>(&mut self, sql: Sql) -> Result<T>
    where
        (T,): Row,
    {
        self.one(sql).await.map(|(value,)| value)
    }

    pub(super) async fn count(&mut self, sql: Sql) -> Result<usize> {
        self.value::<i64>(sql).await.map(|count| count as usize)
    }
}

impl Transaction {
    pub(super) fn new(link: Link, announcer: Announcer, disk_failures: Arc<DiskFailures>) -> Self {
        Self { conn: Conn(link), announcer, changes: Vec::new(), disk_failures, users_turn: None }
    }

    pub(super) fn holding(self, users_turn: OwnedMutexGuard<()>) -> Self {
        Self { users_turn: Some(users_turn), ..self }
    }

    /// Wakes those who wait for `change`, once this transaction has committed.
    pub fn announce(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub fn commit(self) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let Self { conn, announcer, mut changes, disk_failures, users_turn } = self;
            let committed = match conn.0 {
                Link::SqliteTransaction(transaction) => transaction.commit().await,
                Link::Postgres(session) => session.commit().await,
                Link::Sqlite(_) => Ok(()),
            };
            drop(users_turn);
            committed.inspect_err(|error| disk_failures.note(error))?;
            changes.sort_unstable();
            changes.dedup();
            announcer.publish(changes);
            Ok(())
        })
    }

    /// Says how many rows it changed.
    pub(super) async fn run(&mut self, sql: Sql) -> Result<u64> {
        let run: BoxFuture<_> = Box::pin(async {
            match self.conn.driver() {
                Driver::Sqlite(driver) => {
                    let mut changed = 0;
                    for SqliteStatement { mut query, keep_prepared } in sql.for_sqlite() {
                        changed += query.build().persistent(keep_prepared).execute(&mut *driver).await?.rows_affected();
                    }
                    Ok(changed)
                }
                Driver::Postgres(session) => match sql.for_postgres() {
                    Some(query) => session.execute(query).await,
                    None => Ok(0),
                },
            }
        });
        run.await.inspect_err(|error| self.disk_failures.note(error))
    }

    /// Runs a statement that only takes locks, which SQLite does not need.
    pub(super) async fn lock(&mut self, sql: Sql) -> Result<()> {
        if self.is_shared() { self.run(sql).await.map(drop) } else { Ok(()) }
    }
}

impl Deref for Transaction {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}
