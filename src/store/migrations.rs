//! Brings a database up to this release's schema.

use anyhow::anyhow;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{PgConnection, SqlSafeStr, SqliteConnection};

struct Step {
    name: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

macro_rules! step {
    ($number:literal, $name:literal) => {
        Step {
            name: $name,
            sqlite: include_str!(concat!("../../migrations/sqlite/", $number, "_", $name, ".sql")),
            postgres: include_str!(concat!("../../migrations/postgres/", $number, "_", $name, ".sql")),
        }
    };
}

/// A released migration is never edited.
const STEPS: &[Step] = &[
    step!("0001", "init"),
    step!("0002", "ratings"),
    step!("0003", "outages"),
    step!("0004", "sharing"),
    step!("0005", "uploads"),
    step!("0006", "games"),
    step!("0007", "contests"),
    step!("0008", "hosting"),
];

pub async fn migrate_sqlite(connection: &mut SqliteConnection) -> anyhow::Result<()> {
    migrator(|step| step.sqlite).run(connection).await.map_err(explain)
}

pub async fn migrate_postgres(connection: &mut PgConnection) -> anyhow::Result<()> {
    migrator(|step| step.postgres).run(connection).await.map_err(explain)
}

fn migrator(text: fn(&Step) -> &'static str) -> Migrator {
    let migration = |(version, step): (i64, &Step)| {
        Migration::new(version, step.name.into(), MigrationType::Simple, text(step).into_sql_str(), false)
    };
    Migrator::with_migrations((1..).zip(STEPS).map(migration).collect())
}

fn explain(error: MigrateError) -> anyhow::Error {
    match error {
        MigrateError::VersionMissing(version) => {
            anyhow!(
                "it was written by a newer release of botyard (schema {version}; this one knows {}), and is untouched. Upgrade botyard",
                STEPS.len()
            )
        }
        other => other.into(),
    }
}
