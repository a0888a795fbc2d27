//! A connection or transaction on either database, and the rows that come back.

use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Column, ColumnIndex, Postgres, Row as _, Sqlite, Transaction, TypeInfo, ValueRef};

use super::cell::{Cell, FromCell, Kind};
use super::changes::Announcer;
use super::sql::{Dialect, Sql};
use super::{Change, Error, Result};

pub struct Conn {
    link: Link,
    announcer: Announcer,
    changes: Vec<Change>,
}

pub(super) enum Link {
    Sqlite(PoolConnection<Sqlite>),
    SqliteTransaction(Transaction<'static, Sqlite>),
    Postgres(PoolConnection<Postgres>),
    PostgresTransaction(Transaction<'static, Postgres>),
}

/// Binds a statement and runs `$finish` on it, whatever the link is.
macro_rules! on_link {
    ($link:expr, $statement:expr, $finish:ident, $sqlite:expr, $postgres:expr) => {
        match $link {
            Link::Sqlite(link) => bound!($statement).$finish(&mut **link).await.map($sqlite),
            Link::SqliteTransaction(link) => bound!($statement).$finish(&mut **link).await.map($sqlite),
            Link::Postgres(link) => bound!($statement).$finish(&mut **link).await.map($postgres),
            Link::PostgresTransaction(link) => bound!($statement).$finish(&mut **link).await.map($postgres),
        }
    };
}

macro_rules! bound {
    ($statement:expr) => {
        // The text comes from this folder alone; whatever a user sent is in the cells.
        $statement.cells.into_iter().fold(
            sqlx::query(AssertSqlSafe($statement.text)).persistent($statement.recurs),
            |query, cell| match cell {
                Cell::Int(number) => query.bind(number),
                Cell::Real(number) => query.bind(number),
                // PostgreSQL refuses a NUL, and nothing stored holds one.
                Cell::Text(text) => query.bind(if text.contains('\0') { text.replace('\0', "\u{FFFD}") } else { text }),
                Cell::Blob(bytes) => query.bind(bytes),
                Cell::Null(Some(Kind::Int) | None) => query.bind(None::<i64>),
                Cell::Null(Some(Kind::Real)) => query.bind(None::<f64>),
                Cell::Null(Some(Kind::Text)) => query.bind(None::<String>),
                Cell::Null(Some(Kind::Blob)) => query.bind(None::<Vec<u8>>),
            },
        )
    };
}

impl Conn {
    pub(super) fn new(link: Link, announcer: Announcer) -> Self {
        Self { link, announcer, changes: Vec::new() }
    }

    pub(super) fn dialect(&self) -> Dialect {
        match self.link {
            Link::Sqlite(_) | Link::SqliteTransaction(_) => Dialect::Sqlite,
            Link::Postgres(_) | Link::PostgresTransaction(_) => Dialect::Postgres,
        }
    }

    /// Wakes those who wait for `change`, once this transaction has committed.
    pub fn announce(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub async fn commit(mut self) -> Result<()> {
        self.changes.sort_unstable();
        self.changes.dedup();
        if self.dialect() == Dialect::Postgres {
            for notification in self.announcer.notifications(&self.changes) {
                self.run(notification).await?;
            }
        }
        match self.link {
            Link::SqliteTransaction(transaction) => transaction.commit().await?,
            Link::PostgresTransaction(transaction) => transaction.commit().await?,
            Link::Sqlite(_) | Link::Postgres(_) => {}
        }
        self.announcer.publish(self.changes);
        Ok(())
    }

    /// How many rows it changed.
    pub(super) async fn run(&mut self, sql: Sql) -> Result<u64> {
        let mut changed = 0;
        for statement in sql.statements(self.dialect()) {
            changed += Box::pin(async {
                on_link!(&mut self.link, statement, execute, |done| done.rows_affected(), |done| done.rows_affected())
            })
            .await?;
        }
        Ok(changed)
    }

    pub(super) async fn rows(&mut self, sql: Sql) -> Result<Vec<Row>> {
        let mut all = Vec::new();
        for statement in sql.statements(self.dialect()) {
            let sqlite = |rows: Vec<SqliteRow>| rows.into_iter().map(Row::Sqlite).collect::<Vec<_>>();
            let postgres = |rows: Vec<PgRow>| rows.into_iter().map(Row::Postgres).collect();
            all.extend(Box::pin(async { on_link!(&mut self.link, statement, fetch_all, sqlite, postgres) }).await?);
        }
        Ok(all)
    }

    pub(super) async fn all<T: FromRow>(&mut self, sql: Sql) -> Result<Vec<T>> {
        self.rows(sql).await?.iter().map(T::from_row).collect()
    }

    pub(super) async fn first<T: FromRow>(&mut self, sql: Sql) -> Result<Option<T>> {
        self.rows(sql).await?.first().map(T::from_row).transpose()
    }

    pub(super) async fn one<T: FromRow>(&mut self, sql: Sql) -> Result<T> {
        self.first(sql).await?.ok_or(Error::RowNotFound)
    }
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Sqlite(row) => row.columns().iter().map(Column::name).collect(),
            Self::Postgres(row) => row.columns().iter().map(Column::name).collect(),
        }
    }

    pub fn cell<I: ColumnIndex<SqliteRow> + ColumnIndex<PgRow> + Copy>(&self, column: I) -> Result<Cell> {
        macro_rules! read {
            ($row:expr) => {{
                let raw = $row.try_get_raw(column)?;
                match raw.type_info().name() {
                    _ if raw.is_null() => Cell::Null(None),
                    "INTEGER" | "INT8" => Cell::Int($row.try_get_unchecked(column)?),
                    "REAL" | "FLOAT8" => Cell::Real($row.try_get_unchecked(column)?),
                    "BLOB" | "BYTEA" => Cell::Blob($row.try_get_unchecked(column)?),
                    _ => Cell::Text($row.try_get(column)?),
                }
            }};
        }
        Ok(match self {
            Self::Sqlite(row) => read!(row),
            Self::Postgres(row) => read!(row),
        })
    }

    pub fn get<T: FromCell, I: ColumnIndex<SqliteRow> + ColumnIndex<PgRow> + Copy>(&self, column: I) -> Result<T> {
        T::from_cell(self.cell(column)?)
            .ok_or_else(|| Error::Decode(format!("column {column:?} holds a value that cannot be read").into()))
    }
}

pub trait FromRow: Sized {
    fn from_row(row: &Row) -> Result<Self>;
}

impl<T: FromCell> FromRow for T {
    fn from_row(row: &Row) -> Result<Self> {
        row.get(0usize)
    }
}

impl<A: FromCell, B: FromCell> FromRow for (A, B) {
    fn from_row(row: &Row) -> Result<Self> {
        Ok((row.get(0usize)?, row.get(1usize)?))
    }
}

/// Declares a struct whose fields are read from the columns of the same names.
macro_rules! row {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $crate::store::conn::FromRow for $name {
            fn from_row(row: &$crate::store::conn::Row) -> $crate::store::Result<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?,)* })
            }
        }
    };
}
pub(super) use row;
