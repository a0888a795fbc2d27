//! `botyard database`

use std::path::PathBuf;

use anyhow::ensure;
use clap::Subcommand;

use super::{Outcome, Usage, output};
use crate::service::admin::promote;
use crate::store::{Access, Store};

#[derive(clap::Args)]
pub struct Args {
    /// The server's database
    #[arg(
        long,
        global = true,
        env = "BOTYARD_DATABASE",
        hide_env_values = true,
        default_value = "sqlite://botyard.db",
        value_name = "URL"
    )]
    database: String,
    #[command(subcommand)]
    job: Job,
}

#[derive(Subcommand)]
enum Job {
    /// Write a consistent copy of a SQLite database, even while its server runs
    Backup {
        /// A file that does not exist yet
        file: PathBuf,
    },
    /// Copy a stopped server's SQLite database into an empty PostgreSQL one
    Copy {
        /// postgres://USER:PASSWORD@HOST/NAME
        target: String,
    },
    /// Make a user an administrator
    Promote {
        /// The user's name
        user: String,
    },
}

pub async fn run(args: Args) -> Outcome {
    // Opening an older release's database upgrades it, which the log says.
    crate::server::log_as_text();
    match args.job {
        Job::Backup { file } => {
            ensure!(!Store::is_postgres_url(&args.database), "back up PostgreSQL with pg_dump");
            Store::open(&args.database, Access::Backup).await?.back_up(&file).await?;
            output::print(format!("Backed up to {}", file.display()))?;
        }
        Job::Copy { target } => {
            if Store::is_postgres_url(&args.database) || !Store::is_postgres_url(&target) {
                return Err(Usage("copy goes from --database sqlite://FILE to a postgres://… target".to_owned()).into());
            }
            let source = Store::open(&args.database, Access::Exclusive).await?;
            let counts = source.copy_into(&Store::open(&target, Access::BesideServer).await?).await?;
            output::print(output::table(
                &["Table", "Rows"],
                counts.into_iter().map(|(table, rows)| vec![table, rows.to_string()]),
            ))?;
            output::print("\nCopied. Serve the PostgreSQL database from now on, and move the SQLite file away.")?;
        }
        Job::Promote { user } => {
            promote(&Store::open(&args.database, Access::BesideServer).await?, &user).await?;
            output::print(format!("{} is an administrator", user.trim()))?;
        }
    }
    Ok(true)
}
