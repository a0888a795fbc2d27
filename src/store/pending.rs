//! Results that are stored and not yet added to the tallies.

use sqlx::FromRow;

use super::columns::Integer;
use super::sql::{rows, sql, values};
use super::{CallBudget, Change, Conn, Match, MatchId, Result, Transaction};

/// What the tallies need of an ended match, beside its row and its turns.
#[derive(Clone, Copy, FromRow)]
pub struct PendingResult {
    pub match_id: MatchId,
    /// The day that its calls are charged to.
    pub day: i64,
    #[sqlx(rename = "purse_a")]
    pub budget_a: CallBudget,
    #[sqlx(rename = "purse_b")]
    pub budget_b: CallBudget,
    #[sqlx(try_from = "Integer")]
    pub calls_a: u32,
    #[sqlx(try_from = "Integer")]
    pub calls_b: u32,
}

#[derive(FromRow)]
struct Numbered {
    id: i64,
    #[sqlx(flatten)]
    result: PendingResult,
}

impl Conn {
    pub async fn has_pending_results(&mut self) -> Result<bool> {
        Ok(!self.column::<i64>(sql!("SELECT id FROM pending_results LIMIT 1")).await?.is_empty())
    }
}

impl Transaction {
    pub async fn insert_pending_results(&mut self, results: Vec<(&Match, PendingResult)>) -> Result<()> {
        self.announce(Change::Results);
        let values = rows(results.iter().map(|(stored, each)| {
            values![
                each.match_id,
                each.day,
                stored.bot_a,
                stored.bot_b,
                each.budget_a,
                each.budget_b,
                each.calls_a,
                each.calls_b
            ]
        }));
        let insert =
            "INSERT INTO pending_results (match_id, day, bot_a, bot_b, purse_a, purse_b, calls_a, calls_b) VALUES ?";
        self.run(sql!(insert, values)).await.map(drop)
    }

    /// Removes the oldest, and gives them in the order in which they ended.
    pub async fn take_pending_results(&mut self, most: usize) -> Result<Vec<PendingResult>> {
        let delete =
            "DELETE FROM pending_results WHERE id IN (SELECT id FROM pending_results ORDER BY id LIMIT ?) RETURNING *";
        let mut taken: Vec<Numbered> = self.all(sql!(delete, most)).await?;
        taken.sort_by_key(|each| each.id);
        Ok(taken.into_iter().map(|each| each.result).collect())
    }
}
