//! The versions of bots. Each has a source that never changes, and its own rating.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::arguments::encoded_by_sqlx;
use super::columns::Integer;
use super::sql::{Sql, list, rows, sql, values};
use super::{BotId, Conn, Json, Result, Transaction, VersionId, Window};
use crate::code::Language;
use crate::game::GameId;
use crate::protocol::{FaultKind, Timestamp};
use crate::rating::Rating;

/// Where a version's moves come from.
#[derive(Clone, PartialEq)]
pub enum Source {
    Url(String),
    /// Its owner's program fetches each decision through the API.
    Polling,
    /// The player with these settings, such as `engine:level=5`.
    BuiltIn(String),
    /// Code that botyard runs. It is stored under this version's id.
    Upload(VersionId, Language),
    /// The bot was deleted, and its source forgotten.
    Removed,
}

#[derive(FromRow)]
pub struct SourceColumns {
    kind: BotKind,
    url: Option<String>,
    name_key: Option<String>,
    source_id: VersionId,
    language: Option<Language>,
}

impl From<SourceColumns> for Source {
    fn from(columns: SourceColumns) -> Self {
        match columns.kind {
            BotKind::Http | BotKind::BareUrl => columns.url.map_or(Self::Removed, Self::Url),
            BotKind::Polling => Self::Polling,
            BotKind::Upload => {
                columns.language.map_or(Self::Removed, |language| Self::Upload(columns.source_id, language))
            }
            BotKind::BuiltIn => columns.name_key.as_deref().map_or(Self::Removed, Self::of_built_in_key),
        }
    }
}

impl Source {
    /// The key of a built-in player's row, which also holds its source.
    pub fn built_in_key(game: GameId, settings: &str) -> String {
        format!("{}/{settings}", game.key())
    }

    pub(super) fn of_built_in_key(key: &str) -> Self {
        key.split_once('/').map_or(Self::Removed, |(_game, settings)| Self::BuiltIn(settings.to_owned()))
    }

    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Url(url) => Some(url),
            _ => None,
        }
    }

    pub fn language(&self) -> Option<Language> {
        match self {
            Self::Upload(_, language) => Some(*language),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum BotKind {
    /// Registered, and called at its URL.
    Http,
    /// Registered, and fetches its own decisions.
    Polling,
    BuiltIn,
    /// A URL that someone named in a match.
    BareUrl,
    /// Registered with its code, which the server runs.
    Upload,
}
encoded_by_sqlx!(BotKind);

impl BotKind {
    /// The others run on the server.
    pub fn is_limited_by_calls(self) -> bool {
        !matches!(self, Self::BuiltIn | Self::Upload)
    }
}

/// The version that a bot plays new matches with.
#[derive(Clone, FromRow)]
pub struct CurrentVersion {
    #[sqlx(rename = "version_id")]
    pub id: VersionId,
    #[sqlx(rename = "version", try_from = "Integer")]
    pub number: u32,
    #[sqlx(flatten, try_from = "SourceColumns")]
    pub source: Source,
}

#[derive(Clone, FromRow)]
pub struct Version {
    pub id: VersionId,
    #[sqlx(try_from = "Integer")]
    pub number: u32,
    #[sqlx(flatten, try_from = "SourceColumns")]
    pub source: Source,
    /// Of an uploaded version's code.
    pub sha256: Option<String>,
    /// Set if it is a copy that was made for this new version of its game.
    #[sqlx(try_from = "Integer")]
    pub game_version: Option<u32>,
    pub created_at: Timestamp,
    pub rating: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    #[sqlx(try_from = "Integer")]
    pub wins: u64,
    #[sqlx(try_from = "Integer")]
    pub draws: u64,
    #[sqlx(try_from = "Integer")]
    pub losses: u64,
    #[sqlx(try_from = "Integer")]
    pub settled: bool,
    #[sqlx(rename = "conduct")]
    pub call_stats: Option<Json<CallStats>>,
}

/// How a version has answered, over all its ended matches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallStats {
    pub faults: BTreeMap<FaultKind, u64>,
    /// Decisions by latency bucket.
    pub latencies: BTreeMap<u32, u64>,
}

impl Version {
    pub fn rated(&self) -> Option<Rating> {
        Some(Rating { rating: self.rating?, low: self.low?, high: self.high? })
    }
}

#[derive(FromRow)]
struct VersionSource {
    id: VersionId,
    #[sqlx(flatten, try_from = "SourceColumns")]
    source: Source,
}

fn versions(condition: Sql) -> Sql {
    sql!("SELECT v.*, v.id AS source_id, b.kind, b.name_key FROM versions v JOIN bots b ON b.id = v.bot_id WHERE")
        .and(condition)
}

impl Conn {
    pub async fn versions_with_ids(&mut self, ids: Vec<VersionId>) -> Result<Vec<Version>> {
        self.all(versions(sql!("v.id IN ?", list(ids)))).await
    }

    pub async fn sources_of(&mut self, ids: Vec<VersionId>) -> Result<HashMap<VersionId, Source>> {
        let found: Vec<VersionSource> = self.all(versions(sql!("v.id IN ?", list(ids)))).await?;
        Ok(found.into_iter().map(|version| (version.id, version.source)).collect())
    }

    /// Newest first; the window's cursor is a version number.
    pub async fn versions_of(&mut self, bot_id: BotId, window: Window) -> Result<Vec<Version>> {
        let condition = "v.bot_id = ? AND v.number < ? ORDER BY v.number DESC LIMIT ?";
        self.all(versions(sql!(condition, bot_id, window.below(), window.limit))).await
    }
}

impl Transaction {
    /// Brings back a bare URL that `forget_idle_bare_urls` took. Its bot must be locked.
    pub async fn restore_url(&mut self, id: VersionId, url: &str) -> Result<()> {
        self.run(sql!("UPDATE versions SET url = ? WHERE id = ? AND url IS NULL", url, id)).await.map(drop)
    }

    /// Notes that these versions have a place on their leaderboard, and gives the bots of those that never had one before.
    pub async fn mark_placed(&mut self, ids: Vec<VersionId>) -> Result<Vec<BotId>> {
        self.column(sql!(
            "UPDATE versions SET was_placed = 1 WHERE was_placed = 0 AND id IN ? RETURNING bot_id",
            list(ids)
        ))
        .await
    }

    pub async fn set_call_stats(&mut self, by_version: Vec<(VersionId, CallStats)>) -> Result<()> {
        let values = rows(by_version.iter().map(|(id, stats)| values![id, Json(stats)]));
        let update = "WITH v (id, conduct) AS (VALUES ?) UPDATE versions SET conduct = v.conduct FROM v WHERE versions.id = v.id";
        self.run(sql!(update, values)).await.map(drop)
    }
}
