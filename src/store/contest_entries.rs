//! Each member's one entry in a contest.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::arguments::encoded_by_sqlx;
use super::columns::Integer;
use super::sql::{Sql, list, rows, sql, values};
use super::{
    BotId, Change, CommittedLimits, Conn, ContestId, Json, LastFault, Result, Transaction, User, UserId, VersionId,
};
use crate::protocol::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Timing {
    OnTime,
    /// Handed in after the deadline. It plays only if the organiser admits it.
    Offered,
    /// Late, and admitted by a ruling.
    Admitted,
}
encoded_by_sqlx!(Timing);

/// What an entry achieved after the deadline. It is stored, so fields that are added need defaults.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct FinalResult {
    /// `null` if it did not play the final, as are the figures up to `forfeits`.
    pub rank: Option<u32>,
    pub points: Option<f64>,
    pub wins: Option<u32>,
    pub draws: Option<u32>,
    pub losses: Option<u32>,
    pub byes: Option<u32>,
    pub faults: Option<u32>,
    pub forfeits: Option<u32>,
    /// Its matches in the final that were not walkovers.
    #[serde(default)]
    #[schema(required = true)]
    pub played: u32,
    pub withdrawn: bool,
    pub disqualified: bool,
    pub benchmarks: Vec<BenchmarkResult>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct BenchmarkResult {
    pub player: String,
    pub matches: u32,
    /// The share of wins, counting a draw as half, with its 95% interval. `null` without a match.
    pub score: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

pub struct NewContestEntry {
    pub contest_id: ContestId,
    pub user_id: UserId,
    pub version_id: VersionId,
    pub follows: bool,
    pub timing: Timing,
    pub committed: CommittedLimits,
}

/// An entry, with how its version has fared in the contest.
#[derive(Clone, FromRow)]
pub struct ContestEntry {
    pub user_id: UserId,
    pub owner: String,
    pub bot_id: BotId,
    pub bot: String,
    #[sqlx(try_from = "Integer")]
    pub is_removed: bool,
    pub version_id: VersionId,
    #[sqlx(try_from = "Integer")]
    pub version: u32,
    /// Of an uploaded version's code.
    pub sha256: Option<String>,
    /// Whether each new version of the bot takes its place, until the deadline.
    #[sqlx(try_from = "Integer")]
    pub follows: bool,
    pub timing: Timing,
    pub entered_at: Timestamp,
    #[sqlx(rename = "promise")]
    pub committed: Json<CommittedLimits>,
    pub result: Option<Json<FinalResult>>,
    /// Set if its version is a copy, made because the game got this new version.
    pub game_version: Option<i64>,
    #[sqlx(try_from = "Integer")]
    pub played: u32,
    /// The matches in which it had a fault.
    #[sqlx(try_from = "Integer")]
    pub faulted: u32,
    #[sqlx(try_from = "Integer")]
    pub forfeits: u32,
    pub last_fault: Option<Json<LastFault>>,
}

#[derive(FromRow)]
pub struct EntryCounts {
    #[sqlx(try_from = "Integer")]
    pub offered: usize,
    /// Those that have had a fault.
    #[sqlx(try_from = "Integer")]
    pub failing: usize,
}

fn entries(contest_id: ContestId, condition: Sql) -> Sql {
    let query = "SELECT e.*, u.name AS owner, b.name AS bot, b.deleted AS is_removed, v.number AS version, v.game_version,
                        coalesce(f.played, 0) AS played, coalesce(f.faulted, 0) AS faulted, coalesce(f.forfeits, 0) AS forfeits, f.last_fault
                 FROM contest_entries e JOIN users u ON u.id = e.user_id JOIN bots b ON b.id = e.bot_id
                 JOIN versions v ON v.id = e.version_id
                 LEFT JOIN entry_faults f ON f.contest_id = e.contest_id AND f.version_id = e.version_id WHERE e.contest_id = ?";
    sql!(query, contest_id).and(condition)
}

impl Conn {
    /// In the order in which they were entered.
    pub async fn contest_entries(&mut self, id: ContestId) -> Result<Vec<ContestEntry>> {
        self.all(entries(id, sql!("ORDER BY e.entered_at, e.user_id"))).await
    }

    pub async fn entries_of_members(&mut self, id: ContestId, user_ids: Vec<UserId>) -> Result<Vec<ContestEntry>> {
        self.all(entries(id, sql!("AND e.user_id IN ?", list(user_ids)))).await
    }

    /// By the name that its bot has, or had before it was removed.
    pub async fn entry_named(&mut self, id: ContestId, bot: &str) -> Result<Option<ContestEntry>> {
        let name = bot.trim().to_lowercase();
        let named = "AND e.bot_id IN (SELECT id FROM bots WHERE name_key = ?)";
        match self.first(entries(id, sql!(named, &name))).await? {
            None => self.first(entries(id, sql!("AND b.deleted = 1 AND lower(b.name) = ?", name))).await,
            found => Ok(found),
        }
    }

    /// The first places of a final that has ended.
    pub async fn best_entries(&mut self, id: ContestId, most: usize) -> Result<Vec<ContestEntry>> {
        self.all(entries(id, sql!("AND e.final_rank IS NOT NULL ORDER BY e.final_rank LIMIT ?", most))).await
    }

    /// Late ones that are only offered count too.
    pub async fn count_contest_entries(&mut self, id: ContestId) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM contest_entries WHERE contest_id = ?", id)).await
    }

    pub async fn entry_counts(&mut self, id: ContestId) -> Result<EntryCounts> {
        let query = "SELECT (SELECT count(*) FROM contest_entries WHERE contest_id = ? AND timing = 'offered') AS offered,
                            (SELECT count(*) FROM entry_faults f CROSS JOIN contest_entries e WHERE f.contest_id = ? AND faulted > 0
                             AND e.contest_id = f.contest_id AND e.version_id = f.version_id) AS failing";
        self.one(sql!(query, id, id)).await
    }

    /// How many of the contest's entries have each of these hashes.
    pub async fn count_by_code(&mut self, id: ContestId, hashes: Vec<&str>) -> Result<Vec<(String, i64)>> {
        let query = "SELECT sha256, count(*) FROM contest_entries WHERE contest_id = ? AND sha256 IN ? GROUP BY sha256";
        self.all(sql!(query, id, list(hashes))).await
    }

    /// The contests that are under way and have pinned a version of the bot: their names, and that version's number.
    pub async fn contests_closed_to(&mut self, bot_id: BotId, now: Timestamp) -> Result<Vec<(String, i64)>> {
        let query = "SELECT c.name, v.number FROM contest_entries e JOIN contests c ON c.id = e.contest_id
                     JOIN versions v ON v.id = e.version_id WHERE e.bot_id = ? AND c.ended_at IS NULL AND c.closes_at <= ?";
        self.all(sql!(query, bot_id, now)).await
    }

    /// The bot's versions that were entered in contests which `user` organises, the newest contest's first. One that has
    /// been replaced counts if it played there.
    pub async fn versions_entered_with(&mut self, user: &User, bot_id: BotId) -> Result<Vec<(ContestId, VersionId)>> {
        let query = "SELECT c.id, version_id FROM (
                         SELECT contest_id, version_id FROM contest_entries WHERE bot_id = ?
                         UNION SELECT contest_id, version_id FROM versions v JOIN entry_faults ON version_id = v.id WHERE v.bot_id = ?
                     ) entered JOIN contests c ON c.id = contest_id WHERE c.owner_id = ? OR ? = 1 ORDER BY c.id DESC";
        self.all(sql!(query, bot_id, bot_id, user.id, user.admin)).await
    }
}

/// The contests must be locked for all of these.
impl Transaction {
    /// It replaces the member's earlier entry.
    pub async fn save_contest_entry(&mut self, new: &NewContestEntry, now: Timestamp) -> Result<()> {
        self.delete_contest_entry(new.contest_id, new.user_id).await?;
        let insert = "INSERT INTO contest_entries (contest_id, user_id, bot_id, version_id, sha256, follows, timing, entered_at, promise)
                      SELECT ?, ?, bot_id, id, sha256, ?, ?, ?, ? FROM versions WHERE id = ?";
        let NewContestEntry { contest_id, user_id, version_id, follows, timing, committed } = *new;
        self.run(sql!(insert, contest_id, user_id, follows, timing, now, Json(committed), version_id)).await.map(drop)
    }

    pub async fn delete_contest_entry(&mut self, contest_id: ContestId, user_id: UserId) -> Result<()> {
        self.announce(Change::Practice);
        self.run(sql!("DELETE FROM contest_entries WHERE contest_id = ? AND user_id = ?", contest_id, user_id))
            .await
            .map(drop)
    }

    /// Brings the entries that follow these bots to their newest versions, wherever the deadline has not passed.
    pub async fn follow_newest_versions(&mut self, bot_ids: &[BotId], now: Timestamp) -> Result<()> {
        let update = "UPDATE contest_entries SET version_id = v.id, sha256 = v.sha256 FROM bots b JOIN versions v ON v.id = b.version_id
                      WHERE b.id = contest_entries.bot_id AND follows = 1 AND b.id IN ?
                      AND contest_id IN (SELECT id FROM contests WHERE ended_at IS NULL AND status = 'open' AND closes_at > ?)";
        if self.run(sql!(update, list(bot_ids), now)).await? > 0 {
            self.announce(Change::Practice);
        }
        Ok(())
    }

    /// Deletes these bots' entries wherever they are not pinned: before the deadline, or while they are only offered.
    pub async fn delete_unpinned_entries(&mut self, bot_ids: &[BotId], now: Timestamp) -> Result<()> {
        self.announce(Change::Practice);
        let delete = "DELETE FROM contest_entries WHERE bot_id IN ? AND (timing = 'offered' OR contest_id IN
                      (SELECT id FROM contests WHERE (status = 'open' AND closes_at > ?) OR (status = 'cancelled' AND final_id IS NULL)))";
        self.run(sql!(delete, list(bot_ids), now)).await.map(drop)
    }

    pub async fn mark_admitted(&mut self, contest_id: ContestId, user_id: UserId) -> Result<()> {
        let update = "UPDATE contest_entries SET timing = 'admitted' WHERE contest_id = ? AND user_id = ? AND timing = 'offered'";
        self.run(sql!(update, contest_id, user_id)).await.map(drop)
    }

    pub async fn save_final_results(
        &mut self,
        contest_id: ContestId,
        results: Vec<(BotId, FinalResult)>,
    ) -> Result<()> {
        let values = rows(results.iter().map(|(bot_id, result)| values![bot_id, result.rank, Json(result)]));
        let update = "WITH v (bot_id, final_rank, result) AS (VALUES ?) UPDATE contest_entries SET final_rank = v.final_rank, result = v.result
                      FROM v WHERE contest_entries.bot_id = v.bot_id AND contest_id + 0 = ?";
        self.run(sql!(update, values, contest_id)).await.map(drop)
    }
}
