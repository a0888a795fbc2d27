//! Contests: their rules, dates and status.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::arguments::encoded_by_sqlx;
use super::columns::{Integer, UuidText};
use super::games::of_any_version;
use super::sql::{Sql, list, sql};
use super::{BotId, Change, Conn, ContestId, Json, Result, TournamentId, Transaction, User, UserId, Window};
use crate::game::{GameId, Options};
use crate::pairing::{Format, Scoring};
use crate::protocol::{Settings, Timestamp, display_as_serialized};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ContestStatus {
    Open,
    /// The deadline has passed, and the qualifying, the final or the benchmarks are being played.
    Final,
    Finished,
    Cancelled,
}
encoded_by_sqlx!(ContestStatus);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[schema(as = ContestJoining)]
pub enum Joining {
    /// Anyone with an account.
    #[default]
    Open,
    /// Anyone who has the contest's link.
    Link,
    /// Only the people on its roster.
    Roster,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Submissions {
    /// Bots at URLs and polling bots too, whose code cannot be pinned.
    #[default]
    Any,
    /// Only code that the server runs.
    Uploaded,
}

display_as_serialized!(ContestStatus, Joining, Submissions);

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FinalRules {
    pub format: Format,
    #[schema(minimum = 1, maximum = 1000000)]
    pub matches_per_pair: u32,
    /// Swiss only.
    #[schema(minimum = 1, maximum = 100)]
    pub rounds: Option<u32>,
    /// Only this many entries play the final, by their practice rating. By default all do.
    #[schema(minimum = 2, maximum = 1000)]
    pub top: Option<u32>,
    pub scoring: Option<Scoring>,
}

impl FinalRules {
    /// What the site's form and the command start from.
    pub const USUAL: Self =
        Self { format: Format::RoundRobin, matches_per_pair: 10, rounds: None, top: None, scoring: None };
}

/// What the organiser chose.
#[derive(Clone, Serialize, Deserialize)]
pub struct ContestRules {
    #[serde(rename = "final")]
    pub final_rules: FinalRules,
    pub joining: Joining,
    pub submissions: Submissions,
    /// Built-in players, by name.
    pub benchmarks: Vec<String>,
    pub options: Options,
    pub settings: Settings,
}

#[derive(Clone, FromRow)]
pub struct Contest {
    pub id: ContestId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub owner_id: UserId,
    pub owner: String,
    pub name: String,
    /// Markdown.
    pub description: String,
    pub game: GameId,
    pub status: ContestStatus,
    #[sqlx(try_from = "Integer")]
    pub hidden: bool,
    pub rules: Json<ContestRules>,
    pub join_code: String,
    pub link_secret: String,
    pub created_at: Timestamp,
    pub closes_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// What it is waiting for, or why it was cancelled.
    pub note: Option<String>,
    pub final_id: Option<TournamentId>,
    #[sqlx(try_from = "UuidText")]
    pub final_uuid: Option<Uuid>,
}

impl Contest {
    /// The time decides, not the status: no job need have run since the deadline.
    pub fn takes_entries(&self, now: Timestamp) -> bool {
        self.status == ContestStatus::Open && now < self.closes_at
    }

    /// Whether the practice ladder is playing on among the pinned versions, to choose the finalists.
    pub fn is_qualifying(&self) -> bool {
        self.status == ContestStatus::Final && self.final_id.is_none()
    }
}

/// A condition on the contest `c`.
pub(super) fn visible_to(viewer: Option<&User>) -> Sql {
    match viewer {
        None => sql!("c.hidden = 0"),
        Some(user) if user.admin => sql!("1 = 1"),
        Some(User { id, .. }) => {
            sql!(
                "(c.hidden = 0 OR c.owner_id = ? OR c.id IN (SELECT contest_id FROM members WHERE user_id = ?))",
                id,
                id
            )
        }
    }
}

fn contests(condition: Sql) -> Sql {
    sql!(
        "SELECT c.*, u.name AS owner, t.uuid AS final_uuid FROM contests c JOIN users u ON u.id = c.owner_id
          LEFT JOIN tournaments t ON t.id = c.final_id WHERE"
    )
    .and(condition)
}

impl Conn {
    pub async fn contest(&mut self, id: ContestId) -> Result<Contest> {
        self.one(contests(sql!("c.id = ?", id))).await
    }

    pub async fn contest_with_uuid(&mut self, uuid: Uuid) -> Result<Option<Contest>> {
        self.first(contests(sql!("c.uuid = ?", uuid))).await
    }

    pub async fn visible_contest(&mut self, uuid: Uuid, viewer: Option<&User>) -> Result<Option<Contest>> {
        self.first(contests(sql!("c.uuid = ? AND", uuid)).and(visible_to(viewer))).await
    }

    /// Newest first. With `member_id`, only those that this user organises or is a member of.
    pub async fn visible_contests(
        &mut self,
        game: Option<GameId>,
        status: Option<ContestStatus>,
        member_id: Option<UserId>,
        viewer: Option<&User>,
        window: Window,
    ) -> Result<Vec<Contest>> {
        let own = member_id.map_or(sql!(""), |id| {
            sql!("AND (c.owner_id = ? OR c.id IN (SELECT contest_id FROM members WHERE user_id = ?))", id, id)
        });
        let chosen = sql!("c.id < ? AND c.status = coalesce(?, c.status)", window.below(), status)
            .and(of_any_version("c.game", game))
            .and(own)
            .and(sql!("AND"));
        self.all(contests(chosen).and(visible_to(viewer)).and(sql!("ORDER BY c.id DESC LIMIT ?", window.limit))).await
    }

    /// Those that the user organises and that have not ended.
    pub async fn active_contests_of(&mut self, owner_id: UserId) -> Result<Vec<ContestId>> {
        self.column(sql!("SELECT id FROM contests WHERE ended_at IS NULL AND owner_id = ?", owner_id)).await
    }

    /// Those whose final has not started.
    pub async fn contests_in_practice(&mut self) -> Result<Vec<Contest>> {
        self.all(contests(sql!("c.ended_at IS NULL AND c.final_id IS NULL"))).await
    }

    /// Those whose deadline has passed, or whose final and benchmarks have all been played.
    pub async fn contests_to_advance(&mut self, now: Timestamp) -> Result<Vec<ContestId>> {
        let query = "SELECT id FROM contests c WHERE ended_at IS NULL AND CASE WHEN status = 'open' THEN closes_at <= ?
                     ELSE final_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM tournaments WHERE contest_id = c.id AND ended_at IS NULL) END";
        self.column(sql!(query, now)).await
    }
}

impl Transaction {
    pub async fn lock_contest(&mut self, id: ContestId) -> Result<Contest> {
        self.lock(sql!("SELECT 1 FROM contests WHERE id = ? {for update}", id)).await?;
        self.contest(id).await
    }

    /// Locks the contests that have not ended and in which one of these bots is entered. The bots must be locked.
    pub async fn lock_contests_of_bots(&mut self, bot_ids: &[BotId]) -> Result<()> {
        let lock = "SELECT 1 FROM contests WHERE ended_at IS NULL AND id IN (SELECT contest_id FROM contest_entries WHERE bot_id IN ?)
                    ORDER BY id {for update}";
        self.lock(sql!(lock, list(bot_ids))).await
    }

    pub async fn insert_contest(&mut self, new: &Contest) -> Result<ContestId> {
        self.value(sql!(
            "INSERT INTO contests (uuid, owner_id, name, description, game, status, hidden, rules, join_code, link_secret, created_at, closes_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            new.uuid, new.owner_id, &new.name, &new.description, new.game, new.status, new.hidden, &new.rules, &new.join_code,
            &new.link_secret, new.created_at, new.closes_at
        ))
        .await
    }

    /// The contest must be locked.
    pub async fn update_contest(&mut self, changed: &Contest) -> Result<()> {
        self.announce(Change::Practice);
        self.run(sql!(
            "UPDATE contests SET name = ?, description = ?, game = ?, status = ?, rules = ?, join_code = ?, closes_at = ?, ended_at = ?,
                                 note = ?, final_id = ? WHERE id = ?",
            &changed.name, &changed.description, changed.game, changed.status, &changed.rules, &changed.join_code, changed.closes_at,
            changed.ended_at, &changed.note, changed.final_id, changed.id
        ))
        .await
        .map(drop)
    }
}
