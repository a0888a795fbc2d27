//! Scripted games: their versions, their calibration and their errors. And which games are retired.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::columns::{Integer, UuidText};
use super::sql::{Sql, list, sql};
use super::{Bot, Change, Conn, Json, Result, Transaction, Window};
use crate::engine::MeasuredPair;
use crate::game::GameId;
use crate::game::script::Script;
use crate::protocol::Timestamp;

const ERRORS_PER_GAME: i64 = 100;

#[derive(FromRow)]
pub struct CalibrationRow {
    pub game: GameId,
    pub calibration: Json<Vec<MeasuredPair>>,
    #[sqlx(try_from = "Integer")]
    pub is_calibrated: bool,
}

#[derive(Serialize, Deserialize, ToSchema, FromRow)]
pub struct GameError {
    #[serde(skip)]
    pub id: i64,
    /// Of the game.
    #[sqlx(try_from = "Integer")]
    pub version: u32,
    /// The match that it cancelled; `null` if the built-in players were being measured.
    #[serde(rename = "match")]
    #[schema(value_type = Option<String>)]
    #[sqlx(try_from = "UuidText")]
    pub match_uuid: Option<Uuid>,
    pub at: Timestamp,
    /// The function, the line and the message, and on further lines what the function was given.
    pub error: String,
}

/// A condition that `column` names any version of `game`. It is empty without a game.
pub(super) fn of_any_version(column: &str, game: Option<GameId>) -> Sql {
    match game.map(GameId::all_versions).as_deref() {
        None => sql!(""),
        Some([only]) => sql!(format!("AND {column} = ?"), only),
        Some(versions) => sql!(format!("AND {column} IN ?"), list(versions)),
    }
}

impl Conn {
    pub async fn script_source(&mut self, game: GameId) -> Result<String> {
        self.value(sql!("SELECT source FROM game_scripts WHERE name = ? AND version = ?", game.name(), game.version()))
            .await
    }

    pub async fn count_scripts(&mut self) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM game_scripts")).await
    }

    pub async fn retired_games(&mut self) -> Result<Vec<String>> {
        self.column(sql!("SELECT name FROM retired_games")).await
    }

    /// Of the newest version of each scripted game, or of this one.
    pub async fn calibrations(&mut self, game: Option<GameId>) -> Result<Vec<CalibrationRow>> {
        let which = match game {
            Some(game) => sql!("name = ? AND version = ?", game.name(), game.version()),
            None => sql!("version = (SELECT max(version) FROM game_scripts WHERE name = s.name) ORDER BY created_at"),
        };
        let columns = "SELECT name || '@' || version AS game, calibration, is_calibrated FROM game_scripts s WHERE";
        self.all(sql!(columns).and(which)).await
    }

    /// Of all its versions, newest first.
    pub async fn game_errors(&mut self, game: GameId, window: Window) -> Result<Vec<GameError>> {
        let query = "SELECT * FROM game_errors WHERE name = ? AND id < ? ORDER BY id DESC LIMIT ?";
        self.all(sql!(query, game.name(), window.below(), window.limit)).await
    }

    pub async fn error_of_match(&mut self, game: GameId, uuid: Uuid) -> Result<Option<GameError>> {
        self.first(sql!("SELECT * FROM game_errors WHERE name = ? AND match_uuid = ?", game.name(), uuid)).await
    }
}

impl Transaction {
    /// Says whether the version was still free.
    pub async fn insert_script(&mut self, script: &Script, version: u32, now: Timestamp) -> Result<bool> {
        let name = &script.description.name;
        let insert = "INSERT INTO game_scripts (name, version, source, description, created_at) VALUES (?, ?, ?, ?, ?)
                      ON CONFLICT DO NOTHING";
        let is_new = self.run(sql!(insert, name, version, script.source(), Json(&script.description), now)).await? > 0;
        self.run(sql!("INSERT INTO games (name) VALUES (?) ON CONFLICT DO NOTHING", format!("{name}@{version}")))
            .await?;
        self.announce(Change::Games);
        Ok(is_new)
    }

    /// A retired game has no offers.
    pub async fn set_retired(&mut self, game: GameId, is_retired: bool) -> Result<()> {
        self.announce(Change::Games);
        if !is_retired {
            return self.run(sql!("DELETE FROM retired_games WHERE name = ?", game.name())).await.map(drop);
        }
        self.run(sql!("INSERT INTO retired_games (name) VALUES (?) ON CONFLICT DO NOTHING", game.name())).await?;
        self.delete_open_offers(game.all_versions()).await
    }

    pub async fn delete_open_offers(&mut self, games: Vec<GameId>) -> Result<()> {
        self.run(sql!("DELETE FROM offers WHERE match_uuid IS NULL AND game IN ?", list(games))).await.map(drop)
    }

    /// Moves a registered bot to a newer version of its game, as a copy of its current version with no rating yet.
    /// The bot must be locked.
    pub async fn carry_over(&mut self, bot: &Bot, game: GameId, now: Timestamp) -> Result<()> {
        let (old, number) = (bot.version.id, bot.version.number + 1);
        let new = self.add_version(bot.id, number, bot.version.source.url(), now).await?.version.id;
        let copy = "UPDATE versions SET game_version = ?, sha256 = old.sha256, language = old.language
                    FROM (SELECT sha256, language FROM versions WHERE id = ?) old WHERE id = ?";
        self.run(sql!(copy, game.version(), old, new)).await?;
        self.run(sql!(
            "INSERT INTO version_files SELECT ?, path, sha256 FROM version_files WHERE version_id = ?",
            new,
            old
        ))
        .await?;
        let cpu = "INSERT INTO version_cpu SELECT ?, microseconds, decisions FROM version_cpu WHERE version_id = ?";
        self.run(sql!(cpu, new, old)).await?;
        self.run(sql!("UPDATE bots SET game = ?, last_rating = NULL WHERE id = ?", game, bot.id)).await.map(drop)
    }

    /// A registered duty bot stays on duty when its game gets a new version.
    pub async fn carry_over_duty_bot(&mut self, game: GameId) -> Result<()> {
        let update = "UPDATE games SET duty_bot_id = (SELECT b.id FROM games g JOIN bots b ON b.id = g.duty_bot_id
                                                      WHERE g.name = ? AND b.owner_id IS NOT NULL) WHERE name = ?";
        let before = format!("{game}@{}", game.version().unwrap_or(1) - 1);
        self.run(sql!(update, before, game)).await.map(drop)
    }

    pub async fn save_calibration(&mut self, game: GameId, pairs: &[MeasuredPair], is_whole: bool) -> Result<()> {
        let update = "UPDATE game_scripts SET calibration = ?, is_calibrated = ? WHERE name = ? AND version = ?";
        self.announce(Change::Games);
        self.run(sql!(update, Json(pairs), is_whole, game.name(), game.version())).await.map(drop)
    }

    pub async fn insert_game_error(
        &mut self,
        game: GameId,
        match_uuid: Option<Uuid>,
        error: &str,
        now: Timestamp,
    ) -> Result<()> {
        let insert = "INSERT INTO game_errors (name, version, match_uuid, at, error) VALUES (?, ?, ?, ?, ?)";
        self.run(sql!(insert, game.name(), game.version().unwrap_or(0), match_uuid, now, error)).await?;
        let trim = "DELETE FROM game_errors WHERE id IN (SELECT id FROM game_errors WHERE name = ? AND id <=
                    (SELECT id FROM game_errors WHERE name = ? ORDER BY id DESC LIMIT 1 OFFSET ?) {skip locked})";
        self.run(sql!(trim, game.name(), game.name(), ERRORS_PER_GAME)).await.map(drop)
    }
}
