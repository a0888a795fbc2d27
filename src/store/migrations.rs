//! Brings a database up to this release's schema.

use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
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

const APPLIED_STEPS: &str = "SELECT count(*) FROM _sqlx_migrations";
/// A process that was told to stop just before this one started has ended by then.
const WAIT_FOR_OLDER_PROCESSES: Duration = Duration::from_secs(5);

/// A new database has no table of applied steps, and is not older.
fn is_older(applied_steps: sqlx::Result<i64>) -> bool {
    applied_steps.is_ok_and(|count| (1..STEPS.len() as i64).contains(&count))
}

fn announce_upgrade() {
    tracing::info!("upgrading the database from an older release; a large one takes a while");
}

/// An older server would go on writing as the old schema asks, so `lock_out_servers` is held during an upgrade.
pub async fn migrate_sqlite<Lock>(
    connection: &mut SqliteConnection,
    lock_out_servers: impl FnOnce() -> anyhow::Result<Lock>,
) -> anyhow::Result<()> {
    let _lock;
    if is_older(sqlx::query_scalar(APPLIED_STEPS).fetch_one(&mut *connection).await) {
        _lock = lock_out_servers()?;
        announce_upgrade();
    }
    migrator(|step| step.sqlite).run(connection).await.map_err(explain)
}

/// Refuses to upgrade a database that older processes are using, since they would go on writing as the old schema asks.
/// They are known by their `application_name`, so `connection` must have another.
pub async fn migrate_postgres(connection: &mut PgConnection) -> anyhow::Result<()> {
    const CLIENTS: &str = "SELECT DISTINCT coalesce(host(client_addr), 'an unknown address') FROM pg_stat_activity
                           WHERE datname = current_database() AND application_name = 'botyard' ORDER BY 1";
    let started = Instant::now();
    loop {
        // In this order, a process of this release that has just upgraded the database is never taken for an older one.
        let clients: Vec<String> = sqlx::query_scalar(CLIENTS).fetch_all(&mut *connection).await?;
        if !is_older(sqlx::query_scalar(APPLIED_STEPS).fetch_one(&mut *connection).await) {
            break;
        }
        if clients.is_empty() {
            announce_upgrade();
            break;
        }
        ensure!(
            started.elapsed() < WAIT_FOR_OLDER_PROCESSES,
            "an older release of botyard is still using it, from {}: stop every server and worker, and then upgrade",
            clients.join(", ")
        );
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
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
