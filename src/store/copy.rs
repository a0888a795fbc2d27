//! Backs up a SQLite installation, or moves it to PostgreSQL.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, ensure};
use sqlx::sqlite::SqliteRow;
use sqlx::{Column, Row as _, TypeInfo as _};

use super::Store;
use super::arguments::{Argument, Bind};
use super::conn::Rows;
use super::sql::{rows, sql};
use super::sqlite::OWNER_ONLY;

const ROWS_AT_ONCE: i64 = 2_000;
/// An uploaded file can be tens of megabytes.
const FILES_AT_ONCE: i64 = 4;
/// These tables describe running processes or the schema, so they are not copied.
const LEFT_BEHIND: [&str; 5] = ["_sqlx_migrations", "workers", "job_leases", "lanes", "heartbeats"];

/// A value of its column's declared type, since PostgreSQL wants a type even for a null.
fn value_of(row: &SqliteRow, column: usize) -> sqlx::Result<Box<dyn Bind>> {
    Ok(match row.column(column).type_info().name() {
        "INTEGER" => Box::new(row.try_get::<Option<i64>, _>(column)?),
        "REAL" => Box::new(row.try_get::<Option<f64>, _>(column)?),
        "BLOB" => Box::new(row.try_get::<Option<Vec<u8>>, _>(column)?),
        _ => Argument::boxed(&row.try_get::<Option<String>, _>(column)?),
    })
}

impl Store {
    /// Writes a consistent copy of a SQLite database while a server goes on writing.
    pub async fn back_up(&self, file: &Path) -> anyhow::Result<()> {
        ensure!(!file.exists(), "{} exists already", file.display());
        // The file has another name until it is complete, so that a broken backup is never taken for a good one.
        let partial = file.with_added_extension("partial");
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(OWNER_ONLY)
            .open(&partial)
            .with_context(|| format!("cannot write {}", partial.display()))?;
        self.read()
            .await?
            .rows(sql!("VACUUM INTO ?", partial.to_str().context("the file's name is not UTF-8")?))
            .await?;
        File::open(&partial)?.sync_all()?;
        Ok(std::fs::rename(partial, file)?)
    }

    /// Copies everything in one transaction, and gives the number of rows in each table.
    pub async fn copy_into(&self, target: &Store) -> anyhow::Result<Vec<(String, u64)>> {
        ensure!(!self.is_shared() && target.is_shared(), "copy goes from a SQLite database to a PostgreSQL one");
        let (mut from, mut into) = (self.read().await?, target.write().await?);
        let used = into.count(sql!("SELECT count(*) FROM users")).await?;
        ensure!(used == 0, "a botyard server has already used the PostgreSQL database: copy into a new, empty one");
        let tables: Vec<String> = from
            .column(sql!(
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
            ))
            .await?;
        let mut counts = Vec::new();
        for table in tables.into_iter().filter(|table| !LEFT_BEHIND.contains(&table.as_str())) {
            let (mut last, mut count, mut has_ids) = (i64::MIN, 0, false);
            loop {
                let page = from
                    .rows(sql!(
                        format!("SELECT rowid AS position, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"),
                        last,
                        if table == "files" { FILES_AT_ONCE } else { ROWS_AT_ONCE }
                    ))
                    .await?;
                let Rows::Sqlite(page) = page else { break };
                let Some(end) = page.last() else { break };
                let names: Vec<_> = end.columns().iter().map(Column::name).collect();
                (last, has_ids) = (end.try_get(0)?, names.contains(&"id"));
                let values = page
                    .iter()
                    .map(|row| (1..names.len()).map(|column| value_of(row, column)).collect())
                    .collect::<sqlx::Result<Vec<_>>>()?;
                count += into
                    .run(sql!(format!("INSERT INTO {table} ({}) VALUES ?", names[1..].join(", ")), rows(values)))
                    .await?;
            }
            if has_ids {
                into.run(sql!("SELECT setval(pg_get_serial_sequence(?, 'id'), ?)", &table, last)).await?;
            }
            counts.push((table, count));
        }
        into.release_orphans().await?;
        into.commit().await?;
        Ok(counts)
    }
}
