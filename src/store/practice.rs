//! A contest's practice ladder: its results and its ratings. And the faults of each version in all the contest's matches.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::columns::Integer;
use super::sql::{Sql, list, rows, sql, values};
use super::{BotId, Change, Conn, ContestId, Json, PairRow, Result, Transaction, VersionId, Window};
use crate::game::GameId;
use crate::protocol::FaultKind;
use crate::rating::Rating;

#[derive(Clone, Copy, FromRow)]
pub struct PracticeRating {
    #[sqlx(try_from = "Integer")]
    pub rank: u32,
    /// Among the entries alone.
    #[sqlx(try_from = "Integer")]
    pub place: Option<u32>,
    pub version_id: VersionId,
    pub rating: f64,
    pub low: f64,
    pub high: f64,
    #[sqlx(try_from = "Integer")]
    pub wins: u64,
    #[sqlx(try_from = "Integer")]
    pub draws: u64,
    #[sqlx(try_from = "Integer")]
    pub losses: u64,
    pub chance_above_next: Option<f64>,
}

impl PracticeRating {
    pub fn matches(&self) -> u64 {
        self.wins + self.draws + self.losses
    }

    pub fn rated(&self) -> Rating {
        Rating { rating: self.rating, low: self.low, high: self.high }
    }
}

/// A row of the practice leaderboard.
#[derive(FromRow)]
pub struct PracticeRow {
    pub bot: String,
    pub owner: Option<String>,
    #[sqlx(try_from = "Integer")]
    pub version: u32,
    #[sqlx(flatten)]
    pub rating: PracticeRating,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct LastFault {
    #[serde(rename = "match")]
    #[schema(value_type = String)]
    pub match_id: Uuid,
    pub turn: u32,
    pub kind: FaultKind,
}

/// What some matches add to a version's figures.
#[derive(Default)]
pub struct EntryFaults {
    pub played: u32,
    pub faulted: u32,
    pub forfeits: u32,
    pub last_fault: Option<LastFault>,
}

fn leaderboard(id: ContestId, condition: Sql) -> Sql {
    let query = "SELECT p.*, b.name AS bot, u.name AS owner, v.number AS version FROM practice_ratings p
                 JOIN versions v ON v.id = p.version_id JOIN bots b ON b.id = v.bot_id LEFT JOIN users u ON u.id = b.owner_id
                 WHERE p.contest_id = ? AND";
    sql!(query, id).and(condition)
}

impl Conn {
    pub async fn practice_results(&mut self, id: ContestId, game: GameId) -> Result<Vec<PairRow>> {
        self.all(sql!("SELECT * FROM practice_results WHERE contest_id = ? AND game = ?", id, game)).await
    }

    /// The window's cursor is a rank.
    pub async fn practice_leaderboard(&mut self, id: ContestId, window: Window) -> Result<Vec<PracticeRow>> {
        self.all(leaderboard(id, sql!("p.rank > ? ORDER BY p.rank LIMIT ?", window.above(), window.limit))).await
    }

    pub async fn practice_rows_of(&mut self, id: ContestId, versions: Vec<VersionId>) -> Result<Vec<PracticeRow>> {
        self.all(leaderboard(id, sql!("p.version_id IN ?", list(versions)))).await
    }

    /// The bots of each practice match that is under way, or has ended and is not in the results yet.
    pub async fn practice_under_way(&mut self, id: ContestId) -> Result<Vec<(BotId, BotId)>> {
        let of = |table| {
            format!(
                "SELECT m.bot_a, m.bot_b FROM {table} CROSS JOIN matches m
                     WHERE m.id = match_id AND m.contest_id + 0 = ? AND m.tournament_id IS NULL"
            )
        };
        self.all(sql!(format!("{} UNION ALL {}", of("queue"), of("pending_results")), id, id)).await
    }
}

/// All of these need `Lock::Tallies`.
impl Transaction {
    pub async fn add_practice_results(&mut self, results: Vec<(ContestId, GameId, PairRow)>) -> Result<()> {
        let values = rows(results.iter().map(|(id, game, pair)| {
            values![id, game, pair.version_a, pair.version_b, pair.wins_a, pair.wins_b, pair.draws]
        }));
        let upsert = "INSERT INTO practice_results AS sums (contest_id, game, version_a, version_b, wins_a, wins_b, draws) VALUES ?
                      ON CONFLICT (contest_id, game, version_a, version_b) DO UPDATE SET wins_a = sums.wins_a + excluded.wins_a,
                      wins_b = sums.wins_b + excluded.wins_b, draws = sums.draws + excluded.draws";
        if self.run(sql!(upsert, values)).await? > 0 {
            self.announce(Change::Practice);
        }
        Ok(())
    }

    pub async fn add_entry_faults(&mut self, added: Vec<((ContestId, VersionId), EntryFaults)>) -> Result<()> {
        let values = rows(added.iter().map(|((contest_id, version_id), each)| {
            values![contest_id, version_id, each.played, each.faulted, each.forfeits, each.last_fault.map(Json)]
        }));
        let upsert =
            "INSERT INTO entry_faults AS sums (contest_id, version_id, played, faulted, forfeits, last_fault) VALUES ?
                      ON CONFLICT (contest_id, version_id) DO UPDATE SET played = sums.played + excluded.played,
                      faulted = sums.faulted + excluded.faulted, forfeits = sums.forfeits + excluded.forfeits,
                      last_fault = coalesce(excluded.last_fault, sums.last_fault)";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    pub async fn save_practice_ratings(&mut self, id: ContestId, ratings: &[PracticeRating]) -> Result<()> {
        self.run(sql!("DELETE FROM practice_ratings WHERE contest_id = ?", id)).await?;
        let values = rows(ratings.iter().map(|r| {
            values![
                id,
                r.rank,
                r.place,
                r.version_id,
                r.rating,
                r.low,
                r.high,
                r.wins,
                r.draws,
                r.losses,
                r.chance_above_next
            ]
        }));
        let insert = "INSERT INTO practice_ratings (contest_id, rank, place, version_id, rating, low, high, wins, draws, losses, chance_above_next)
                      VALUES ?";
        self.run(sql!(insert, values)).await.map(drop)
    }
}
