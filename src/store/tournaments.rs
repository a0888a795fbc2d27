//! Tournaments, their entries, invitations and openings.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::arguments::encoded_by_sqlx;
use super::columns::{Integer, UuidText};
use super::games::of_any_version;
use super::sql::{Sql, list, rows, sql, values};
use super::{
    BotId, CallBudget, Change, Conn, ContestId, Error, Json, Limits, Result, TournamentId, Transaction, User, UserId,
    VersionId, Window,
};
use crate::game::{GameId, Options};
use crate::pairing::{Format, Plan, Scoring};
use crate::protocol::{Settings, Timestamp, display_as_serialized};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum TournamentStatus {
    Open,
    Running,
    Finished,
    Cancelled,
}
encoded_by_sqlx!(TournamentStatus);
display_as_serialized!(TournamentStatus);

/// What the organiser chose.
#[derive(Clone, Serialize, Deserialize)]
pub struct TournamentRules {
    pub format: Format,
    pub matches_per_pair: u32,
    pub rounds: Option<u32>,
    pub scoring: Scoring,
    pub options: Options,
    pub settings: Settings,
    pub invitation_only: bool,
    pub entries_per_owner: u32,
    /// The least that a bot must allow in order to enter. `None` sets no minimum.
    pub min_limits: Limits,
    /// How many openings it has; with none, each match draws its own.
    pub openings: u32,
}

impl TournamentRules {
    pub fn plan(&self, entrants: usize) -> Plan {
        Plan {
            format: self.format,
            entrants,
            matches_per_pair: self.matches_per_pair,
            rounds: self.rounds,
            scoring: self.scoring,
        }
    }
}

/// What a bot allowed when it was entered. Its owner cannot go below this while it plays.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CommittedLimits {
    pub limits: Limits,
    pub guest_share: f64,
    pub owner_daily_calls: Option<u32>,
}

#[derive(Clone, FromRow)]
pub struct Tournament {
    pub id: TournamentId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub owner_id: UserId,
    pub owner: String,
    pub name: String,
    /// Markdown.
    pub description: String,
    /// Set in a contest's final, and in its gauntlet for each benchmark.
    pub contest_id: Option<ContestId>,
    #[sqlx(try_from = "UuidText")]
    pub contest_uuid: Option<Uuid>,
    /// How many have been made.
    #[sqlx(try_from = "Integer")]
    pub rulings: u32,
    pub game: GameId,
    pub status: TournamentStatus,
    #[sqlx(try_from = "Integer")]
    pub rated: bool,
    #[sqlx(try_from = "Integer")]
    pub hidden: bool,
    pub rules: Json<TournamentRules>,
    pub created_at: Timestamp,
    pub closes_at: Option<Timestamp>,
    pub deadline: Option<Timestamp>,
    /// Set once its last match has ended, which in a cancelled one may be a while later.
    pub ended_at: Option<Timestamp>,
    /// Why it is waiting, or why it was cancelled.
    pub note: Option<String>,
}

#[derive(Clone, FromRow)]
pub struct Entry {
    pub tournament_id: TournamentId,
    pub bot_id: BotId,
    pub bot: String,
    pub owner_id: Option<UserId>,
    pub owner: Option<String>,
    pub version_id: VersionId,
    #[sqlx(try_from = "Integer")]
    pub version: u32,
    /// The place in the seeding, from 0.
    #[sqlx(try_from = "Integer")]
    pub entrant: usize,
    #[sqlx(rename = "purse")]
    pub budget: CallBudget,
    #[sqlx(try_from = "Integer")]
    pub withdrawn: bool,
    #[sqlx(try_from = "Integer")]
    pub disqualified: bool,
    /// Admitted by a ruling.
    #[sqlx(try_from = "Integer")]
    pub late: bool,
    #[sqlx(rename = "promise")]
    pub committed: Json<CommittedLimits>,
}

impl Entry {
    /// Whether it plays no more matches.
    pub fn is_out(&self) -> bool {
        self.withdrawn || self.disqualified
    }
}

/// A condition on the tournament `t`.
pub(super) fn visible_to(viewer: Option<&User>) -> Sql {
    match viewer {
        None => sql!("t.hidden = 0"),
        Some(user) if user.admin => sql!("1 = 1"),
        Some(User { id, .. }) => sql!(
            "(t.hidden = 0 OR t.owner_id = ? OR t.id IN (SELECT tournament_id FROM invitations WHERE user_id = ?
              UNION SELECT tournament_id FROM entries JOIN bots b ON b.id = bot_id WHERE b.owner_id = ?)
              OR t.contest_id IN (SELECT contest_id FROM members WHERE user_id = ?))",
            id,
            id,
            id,
            id
        ),
    }
}

/// `table` has the columns of `tournaments`.
fn tournaments_from(table: Sql) -> Sql {
    let columns =
        "SELECT t.id, t.uuid, t.owner_id, u.name AS owner, t.name, t.game, t.status, t.rated, t.hidden, t.rules,
                          t.created_at, t.closes_at, t.deadline, t.ended_at, t.note, t.description, t.rulings,
                          t.contest_id, c.uuid AS contest_uuid FROM";
    sql!(columns)
        .and(table)
        .and(sql!("t JOIN users u ON u.id = t.owner_id LEFT JOIN contests c ON c.id = t.contest_id"))
}

fn tournaments(condition: Sql) -> Sql {
    tournaments_from(sql!("tournaments")).and(sql!("WHERE")).and(condition)
}

fn entries(condition: Sql) -> Sql {
    sql!(
        "SELECT e.*, b.name AS bot, b.owner_id, u.name AS owner, v.number AS version FROM entries e JOIN bots b ON b.id = e.bot_id
         JOIN versions v ON v.id = e.version_id LEFT JOIN users u ON u.id = b.owner_id WHERE"
    )
    .and(condition)
}

impl Conn {
    pub async fn final_table<T: serde::de::DeserializeOwned>(&mut self, id: TournamentId) -> Result<Option<T>> {
        let table: Option<Json<T>> = self.value(sql!("SELECT final_table FROM tournaments WHERE id = ?", id)).await?;
        Ok(table.map(|table| table.0))
    }

    pub async fn tournament(&mut self, id: TournamentId) -> Result<Tournament> {
        self.one(tournaments(sql!("t.id = ?", id))).await
    }

    pub async fn visible_tournament(&mut self, uuid: Uuid, viewer: Option<&User>) -> Result<Option<Tournament>> {
        self.first(tournaments(sql!("t.uuid = ? AND", uuid)).and(visible_to(viewer))).await
    }

    /// A contest's final and its benchmarks' gauntlets, in the order in which they were made.
    pub async fn tournaments_of_contest(&mut self, id: ContestId) -> Result<Vec<Tournament>> {
        self.all(tournaments(sql!("t.contest_id = ? ORDER BY t.id", id))).await
    }

    /// Newest first. Of a contest's tournaments, only the final is listed.
    pub async fn visible_tournaments(
        &mut self,
        game: Option<GameId>,
        status: Option<TournamentStatus>,
        viewer: Option<&User>,
        window: Window,
    ) -> Result<Vec<Tournament>> {
        let chosen = sql!("t.id < ? AND t.status = coalesce(?, t.status)", window.below(), status)
            .and(of_any_version("t.game", game))
            .and(sql!("AND (c.id IS NULL OR c.final_id = t.id) AND"));
        self.all(tournaments(chosen).and(visible_to(viewer)).and(sql!("ORDER BY t.id DESC LIMIT ?", window.limit)))
            .await
    }

    /// The user's tournaments that are open or running, apart from those of contests.
    pub async fn active_tournaments_of(&mut self, owner_id: UserId) -> Result<Vec<TournamentId>> {
        let query = "SELECT id FROM tournaments WHERE ended_at IS NULL AND owner_id = ? AND status <> 'cancelled' AND contest_id IS NULL";
        self.column(sql!(query, owner_id)).await
    }

    /// All that the user organises, oldest first.
    pub async fn tournaments_organised_by(&mut self, owner_id: UserId) -> Result<Vec<Tournament>> {
        self.all(tournaments(sql!("t.owner_id = ? ORDER BY t.id", owner_id))).await
    }

    pub async fn opening(&mut self, tournament_id: TournamentId, number: u32) -> Result<Value> {
        let board: Json<Value> = self
            .value(sql!("SELECT board FROM openings WHERE tournament_id = ? AND number = ?", tournament_id, number))
            .await?;
        Ok(board.0)
    }

    pub async fn invited(&mut self, tournament_id: TournamentId) -> Result<Vec<(UserId, String)>> {
        self.all(sql!("SELECT u.id, u.name FROM invitations JOIN users u ON u.id = user_id WHERE tournament_id = ? ORDER BY u.name_key", tournament_id)).await
    }

    pub async fn count_entries(&mut self, tournament_id: TournamentId) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM entries WHERE tournament_id = ?", tournament_id)).await
    }

    /// How many entries it has, and how many of them are withdrawn.
    pub async fn count_entries_and_withdrawn(&mut self, id: TournamentId) -> Result<(usize, usize)> {
        let query = "SELECT count(*), CAST(coalesce(sum(withdrawn), 0) AS BIGINT) FROM entries WHERE tournament_id = ?";
        let (entries, withdrawn): (i64, i64) = self.one(sql!(query, id)).await?;
        Ok((entries as usize, withdrawn as usize))
    }

    /// In seeding order.
    pub async fn entries(&mut self, tournament_id: TournamentId) -> Result<Vec<Entry>> {
        self.all(entries(sql!("e.tournament_id = ? ORDER BY e.entrant", tournament_id))).await
    }

    /// By their places in the seeding.
    pub async fn entries_of(&mut self, id: TournamentId, entrants: BTreeSet<usize>) -> Result<HashMap<usize, Entry>> {
        let found: Vec<Entry> =
            self.all(entries(sql!("e.tournament_id = ? AND e.entrant IN ?", id, list(entrants)))).await?;
        Ok(found.into_iter().map(|entry| (entry.entrant, entry)).collect())
    }

    /// These bots' entries that are not withdrawn, in tournaments that have not ended.
    pub async fn active_entries(&mut self, bot_ids: Vec<BotId>) -> Result<Vec<Entry>> {
        self.all(entries(sql!("e.withdrawn = 0 AND e.tournament_id IN (SELECT id FROM tournaments WHERE ended_at IS NULL) AND e.bot_id IN ?", list(bot_ids)))).await
    }

    /// The limits that these bots committed to on entering tournaments that are now running.
    pub async fn committed_limits(&mut self, bot_ids: Vec<BotId>) -> Result<Vec<(BotId, Json<CommittedLimits>)>> {
        let query = "SELECT bot_id, promise FROM entries WHERE withdrawn = 0 AND bot_id IN ?
                     AND tournament_id IN (SELECT id FROM tournaments WHERE ended_at IS NULL AND status = 'running')";
        self.all(sql!(query, list(bot_ids))).await
    }
}

impl Transaction {
    pub async fn lock_tournament(&mut self, id: TournamentId) -> Result<Tournament> {
        self.lock_tournaments(vec![id]).await?.pop().ok_or(Error::RowNotFound)
    }

    pub async fn lock_tournaments(&mut self, ids: Vec<TournamentId>) -> Result<Vec<Tournament>> {
        self.all(tournaments_from(sql!(
            "(SELECT * FROM tournaments WHERE id IN ? ORDER BY id {for update})",
            list(ids)
        )))
        .await
    }

    /// Locks those that nobody else has locked, and gives them.
    pub async fn lock_free_tournaments(&mut self, ids: Vec<TournamentId>) -> Result<Vec<Tournament>> {
        self.all(tournaments_from(sql!("(SELECT * FROM tournaments WHERE id IN ? {skip locked})", list(ids)))).await
    }

    /// Returns the new tournament's id.
    pub async fn insert_tournament(&mut self, new: &Tournament, openings: &[Value]) -> Result<TournamentId> {
        let id: TournamentId = self
            .value(sql!(
                "INSERT INTO tournaments (uuid, owner_id, name, game, status, rated, hidden, rules, created_at, closes_at, deadline, description, contest_id)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                new.uuid, new.owner_id, &new.name, new.game, new.status, new.rated, new.hidden, &new.rules, new.created_at, new.closes_at, new.deadline,
                &new.description, new.contest_id
            ))
            .await?;
        let values = rows(openings.iter().enumerate().map(|(number, board)| values![id, number, Json(board)]));
        self.run(sql!("INSERT INTO openings (tournament_id, number, board) VALUES ?", values)).await?;
        Ok(id)
    }

    /// The tournament must be locked.
    pub async fn update_tournament(&mut self, changed: &Tournament) -> Result<()> {
        self.announce(Change::Rounds);
        let update = "UPDATE tournaments SET name = ?, description = ?, deadline = ?,
                      game = ?, rated = ?, status = ?, rules = ?, closes_at = ?, ended_at = ?, note = ? WHERE id = ?";
        self.run(sql!(
            update,
            &changed.name,
            &changed.description,
            changed.deadline,
            changed.game,
            changed.rated,
            changed.status,
            &changed.rules,
            changed.closes_at,
            changed.ended_at,
            &changed.note,
            changed.id
        ))
        .await
        .map(drop)
    }

    pub async fn set_final_table(&mut self, id: TournamentId, table: &impl Serialize) -> Result<()> {
        self.run(sql!("UPDATE tournaments SET final_table = ? WHERE id = ?", Json(table), id)).await.map(drop)
    }

    pub async fn invite(&mut self, tournament_id: TournamentId, user_ids: &[UserId]) -> Result<()> {
        let values = rows(user_ids.iter().map(|user| values![tournament_id, user]));
        self.run(sql!("INSERT INTO invitations (tournament_id, user_id) VALUES ? ON CONFLICT DO NOTHING", values))
            .await
            .map(drop)
    }

    /// Says whether the user was invited.
    pub async fn uninvite(&mut self, tournament_id: TournamentId, user_id: UserId) -> Result<bool> {
        Ok(self
            .run(sql!("DELETE FROM invitations WHERE tournament_id = ? AND user_id = ?", tournament_id, user_id))
            .await?
            > 0)
    }

    /// Adds entries, or replaces those of the same bots.
    pub async fn save_entries(&mut self, saved: &[Entry]) -> Result<()> {
        self.announce(Change::Room);
        self.announce(Change::Bots);
        let values = rows(saved.iter().map(|e| {
            values![
                e.tournament_id,
                e.bot_id,
                e.version_id,
                e.entrant,
                e.budget,
                e.withdrawn,
                e.disqualified,
                e.late,
                e.committed
            ]
        }));
        let upsert = "INSERT INTO entries (tournament_id, bot_id, version_id, entrant, purse, withdrawn, disqualified, late, promise) VALUES ?
                      ON CONFLICT (tournament_id, bot_id) DO UPDATE SET version_id = excluded.version_id, entrant = excluded.entrant,
                      withdrawn = excluded.withdrawn, disqualified = excluded.disqualified, promise = excluded.promise";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    pub async fn delete_entry(&mut self, entry: &Entry) -> Result<()> {
        self.run(sql!("DELETE FROM entries WHERE tournament_id = ? AND bot_id = ?", entry.tournament_id, entry.bot_id))
            .await
            .map(drop)
    }
}
