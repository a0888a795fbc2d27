//! Turns stored scripts into games. `Conn` does this whenever a row names a game that it does not know.

use sqlx::FromRow;

use super::columns::{Integer, Json};
use super::sql::{Sql, sql};
use crate::game::GameId;
use crate::game::script::{Description, Script};

#[derive(FromRow)]
pub struct StoredScript {
    #[sqlx(try_from = "Integer")]
    version: u32,
    source: String,
    description: Json<Description>,
}

pub fn all_versions() -> Sql {
    sql!("SELECT name, version FROM game_scripts")
}

/// A query for each of these versions that is not installed.
pub fn missing(mut versions: Vec<(String, i64)>) -> Vec<Sql> {
    versions.retain(|(name, version)| GameId::with_key(&format!("{name}@{version}")).is_none());
    let query = "SELECT version, source, description FROM game_scripts WHERE name = ? AND version = ?";
    versions.into_iter().map(|(name, version)| sql!(query, name, version)).collect()
}

impl StoredScript {
    pub fn install(self) {
        Script::described(self.source, self.description.0).into_game(Some(self.version)).install();
    }
}
