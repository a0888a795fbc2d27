//! Rulings on tournaments, and the matches that they set aside.

use std::collections::HashMap;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::arguments::encoded_by_sqlx;
use super::columns::UuidText;
use super::sql::{list, rows, sql, values};
use super::{BotId, Conn, Json, MatchId, Result, RulingId, TournamentId, Transaction, UserId, Window};
use crate::protocol::{Timestamp, display_as_serialized};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RulingAction {
    /// Play one match, or all of one bot's, again with fresh dice.
    Replay,
    /// Count a match for neither side.
    Void,
    /// Rank a bot last.
    Disqualify,
    /// Let a late entry in, or lift a disqualification.
    Admit,
}
encoded_by_sqlx!(RulingAction);
display_as_serialized!(RulingAction);

/// A row of the table as it stood before a ruling. The rows are in order of rank.
#[derive(Serialize, Deserialize)]
pub struct PastStanding {
    pub entrant: usize,
    pub points: f64,
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
}

pub struct NewRuling<'a> {
    pub tournament_id: TournamentId,
    pub user_id: UserId,
    pub action: RulingAction,
    pub reason: &'a str,
    pub bot_id: Option<BotId>,
    pub match_uuid: Option<Uuid>,
    pub table_before: Vec<PastStanding>,
    pub set_aside: Vec<MatchId>,
}

#[derive(FromRow)]
pub struct Ruling {
    pub id: RulingId,
    pub user: String,
    pub action: RulingAction,
    pub reason: String,
    pub bot: Option<String>,
    #[sqlx(try_from = "UuidText")]
    pub match_uuid: Option<Uuid>,
    pub created_at: Timestamp,
    pub table_before: Json<Vec<PastStanding>>,
}

impl Conn {
    /// Newest first.
    pub async fn rulings(&mut self, id: TournamentId, window: Window) -> Result<Vec<Ruling>> {
        let query = "SELECT r.*, u.name AS \"user\", b.name AS bot FROM rulings r JOIN users u ON u.id = r.user_id
                     LEFT JOIN bots b ON b.id = r.bot_id WHERE r.tournament_id = ? AND r.id < ? ORDER BY r.id DESC LIMIT ?";
        self.all(sql!(query, id, window.below(), window.limit)).await
    }

    /// The public ids of the matches that these rulings set aside.
    pub async fn matches_set_aside_by(&mut self, ids: Vec<RulingId>) -> Result<Vec<(RulingId, String)>> {
        let query = "SELECT ruling_id, m.uuid FROM set_aside JOIN matches m ON m.id = match_id WHERE ruling_id IN ? ORDER BY m.id";
        self.all(sql!(query, list(ids))).await
    }

    /// For those of these matches that were set aside: what the last ruling on each was.
    pub async fn set_aside_among(&mut self, ids: Vec<MatchId>) -> Result<HashMap<MatchId, RulingAction>> {
        let query = "SELECT match_id, action FROM set_aside JOIN rulings r ON r.id = ruling_id WHERE match_id IN ? ORDER BY r.id";
        Ok(self.all::<(MatchId, RulingAction)>(sql!(query, list(ids))).await?.into_iter().collect())
    }
}

impl Transaction {
    /// The tournament must be locked.
    pub async fn insert_ruling(&mut self, new: NewRuling<'_>, now: Timestamp) -> Result<RulingId> {
        let insert =
            "INSERT INTO rulings (tournament_id, user_id, action, reason, bot_id, match_uuid, created_at, table_before)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
        let NewRuling { tournament_id, user_id, action, reason, bot_id, match_uuid, table_before, set_aside } = new;
        let id: RulingId = self
            .value(sql!(insert, tournament_id, user_id, action, reason, bot_id, match_uuid, now, Json(table_before)))
            .await?;
        let values = rows(set_aside.iter().map(|match_id| values![match_id, id]));
        self.run(sql!("INSERT INTO set_aside (match_id, ruling_id) VALUES ?", values)).await?;
        self.run(sql!("UPDATE tournaments SET rulings = rulings + 1 WHERE id = ?", tournament_id)).await?;
        Ok(id)
    }
}
