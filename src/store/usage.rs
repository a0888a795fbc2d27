//! How many calls each bot has had today.

use std::collections::BTreeMap;

use sqlx::FromRow;

use super::arguments::encoded_by_sqlx;
use super::columns::Integer;
use super::sql::{list, rows, sql, values};
use super::{BotId, BotKind, Conn, Result, Transaction, UserId};
use crate::game::GameId;

/// The part of a bot's daily calls that a match is paid from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum CallBudget {
    /// What its owner or an administrator asked for.
    Own,
    Ladder,
    /// Other people's tournaments and challenges.
    Guest,
    /// A contest's practice ladder, until its deadline.
    Practice,
    /// A contest's matches after its deadline: the qualifying, the final and the benchmarks.
    Final,
}
encoded_by_sqlx!(CallBudget);

impl CallBudget {
    /// Whether an uploaded bot's time comes out of its owner's daily CPU time. A contest's matches leave that alone.
    pub fn spends_owners_cpu(self) -> bool {
        !matches!(self, Self::Practice | Self::Final)
    }
}

/// What one of a bot's budgets has paid for today, and the admitted matches that it is paying for.
#[derive(FromRow)]
pub struct BudgetUse {
    pub bot_id: BotId,
    pub owner_id: Option<UserId>,
    pub game: GameId,
    pub kind: BotKind,
    #[sqlx(rename = "purse")]
    pub budget: CallBudget,
    /// In ended matches and checks.
    #[sqlx(try_from = "Integer")]
    pub ended_calls: u64,
    #[sqlx(try_from = "Integer")]
    pub running_calls: u64,
    #[sqlx(try_from = "Integer")]
    pub matches: u32,
    /// The matches in which it is to move, or in which the mover is not known yet.
    #[sqlx(try_from = "Integer")]
    pub to_move: u32,
}

impl Conn {
    /// Of these bots, and of their owners' others. A match's calls move from the queue to the pending results and on to
    /// `usage`, so all three are read in one statement.
    pub async fn budget_use(&mut self, day: i64, bot_ids: Vec<BotId>) -> Result<Vec<BudgetUse>> {
        let query = "WITH asked AS (SELECT id, owner_id, game, kind FROM bots WHERE id IN ?),
            related AS (SELECT * FROM asked UNION SELECT id, owner_id, game, kind FROM bots WHERE owner_id IN (SELECT owner_id FROM asked)),
            parts (bot_id, purse, ended, running, matches, to_move) AS (
                SELECT bot_id, purse, calls, 0, 0, 0 FROM related CROSS JOIN usage WHERE day = ? AND bot_id = related.id
                UNION ALL SELECT bot_a, purse_a, calls_a, 0, 0, 0 FROM pending_results WHERE day = ?
                UNION ALL SELECT bot_b, purse_b, calls_b, 0, 0, 0 FROM pending_results WHERE day = ?
                UNION ALL SELECT bot_a, purse_a, 0, calls_a, 1, 1 - coalesce(mover, 0) FROM queue WHERE admitted = 1
                UNION ALL SELECT bot_b, purse_b, 0, calls_b, 1, coalesce(mover, 1) FROM queue WHERE admitted = 1)
            SELECT sums.*, related.owner_id, related.game, related.kind FROM (
                SELECT bot_id, purse, CAST(sum(ended) AS BIGINT) AS ended_calls, CAST(sum(running) AS BIGINT) AS running_calls,
                       CAST(sum(matches) AS BIGINT) AS matches, CAST(sum(to_move) AS BIGINT) AS to_move
                FROM parts GROUP BY bot_id, purse
            ) sums JOIN related ON related.id = sums.bot_id";
        let mut found: Vec<BudgetUse> = self.all(sql!(query, list(bot_ids), day, day, day)).await?;
        // A long list is sent in parts, and two parts may both return the bots of one owner.
        found.sort_by_key(|row| (row.bot_id, row.budget));
        found.dedup_by_key(|row| (row.bot_id, row.budget));
        Ok(found)
    }
}

impl Transaction {
    /// By day, bot and budget.
    pub async fn add_usage(&mut self, calls: BTreeMap<(i64, BotId, CallBudget), u64>) -> Result<()> {
        let values = rows(calls.iter().map(|((day, bot, budget), calls)| values![day, bot, budget, calls]));
        let upsert = "INSERT INTO usage (day, bot_id, purse, calls) VALUES ? ON CONFLICT (day, bot_id, purse) DO UPDATE SET calls = usage.calls + excluded.calls";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    /// Counts the calls of a check or a probe, which the bot's owner pays for.
    pub async fn add_own_calls(&mut self, day: i64, bot_id: BotId, calls: u32) -> Result<()> {
        self.add_usage([((day, bot_id, CallBudget::Own), calls.into())].into()).await
    }
}
