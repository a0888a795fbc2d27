//! Each tournament's sums over its meetings. Whatever changes a meeting adds to them in the same transaction.

use std::collections::BTreeMap;

use sqlx::FromRow;

use super::sql::{rows, sql, values};
use super::{Change, Conn, Result, TournamentId, Transaction, UserId};
use crate::protocol::Timestamp;

/// `planned`, `started`, `finished` and `unplayed` count matches, as in `MeetingRow`.
#[derive(Clone, Copy, Default, PartialEq, FromRow)]
pub struct TournamentCounts {
    pub meetings: i64,
    pub planned: i64,
    pub started: i64,
    pub finished: i64,
    pub unplayed: i64,
    /// Rises whenever a meeting changes.
    pub changes: i64,
}

/// A tournament that has not ended, as the scheduler chooses among them.
#[derive(FromRow)]
pub struct TournamentLoad {
    pub id: TournamentId,
    pub owner_id: UserId,
    #[sqlx(try_from = "super::columns::Integer")]
    pub owner_is_admin: bool,
    pub to_start: i64,
    pub under_way: i64,
}

impl Conn {
    pub async fn tournament_counts(&mut self, id: TournamentId) -> Result<TournamentCounts> {
        Ok(self.first(sql!("SELECT * FROM tournament_counts WHERE tournament_id = ?", id)).await?.unwrap_or_default())
    }

    /// Of the tournaments that have matches to start or under way.
    pub async fn tournament_loads(&mut self) -> Result<Vec<TournamentLoad>> {
        self.all(sql!(
            "SELECT t.id, t.owner_id, u.admin AS owner_is_admin, c.planned - c.started AS to_start, c.started - c.finished AS under_way
             FROM tournaments t CROSS JOIN tournament_counts c CROSS JOIN users u
             WHERE t.ended_at IS NULL AND c.tournament_id = t.id AND u.id = t.owner_id AND c.finished < c.planned"
        ))
        .await
    }

    /// Those whose entry has closed, or whose meetings have all been played.
    pub async fn tournaments_to_advance(&mut self, now: Timestamp) -> Result<Vec<TournamentId>> {
        self.column(sql!(
            "SELECT t.id FROM tournaments t LEFT JOIN tournament_counts c ON c.tournament_id = t.id WHERE t.ended_at IS NULL
             AND CASE WHEN t.status = 'open' THEN t.closes_at <= ? ELSE coalesce(c.finished >= c.planned, TRUE) END",
            now
        ))
        .await
    }
}

impl Transaction {
    pub(super) async fn add_to_counts(&mut self, added: BTreeMap<TournamentId, TournamentCounts>) -> Result<()> {
        let values = rows(added.iter().map(|(id, added)| {
            values![id, added.meetings, added.planned, added.started, added.finished, added.unplayed, 1_i64]
        }));
        let upsert = "INSERT INTO tournament_counts AS sums (tournament_id, meetings, planned, started, finished, unplayed, changes)
                      VALUES ? ON CONFLICT (tournament_id) DO UPDATE
                      SET meetings = sums.meetings + excluded.meetings, planned = sums.planned + excluded.planned,
                          started = sums.started + excluded.started, finished = sums.finished + excluded.finished,
                          unplayed = sums.unplayed + excluded.unplayed, changes = sums.changes + 1
                      RETURNING planned - finished";
        if self.column::<i64>(sql!(upsert, values)).await?.contains(&0) {
            self.announce(Change::Rounds);
        }
        Ok(())
    }
}
