//! Matches that have not ended: who holds each, how far it has got, and what it waits for.

use sqlx::FromRow;

use super::columns::{Integer, OrDamaged};
use super::sql::{Sql, list, rows, sql, values};
use super::{
    BotId, CallBudget, Change, Conn, Json, MatchId, PackedTurns, Result, Runtimes, TournamentId, Transaction, UserId,
    WorkerId,
};
use crate::game::Seat;
use crate::protocol::Timestamp;
use crate::referee::{OpenTurn, Played, Referee};

/// The changing part of a match that has not ended.
#[derive(Clone, FromRow)]
pub struct QueueRow {
    pub match_id: MatchId,
    /// Who asked for it, outside tournaments and the ladder.
    pub creator_id: Option<UserId>,
    /// Whether its bots have room for it, so that it may start.
    #[sqlx(try_from = "Integer")]
    pub admitted: bool,
    #[sqlx(rename = "purse_a")]
    pub budget_a: CallBudget,
    #[sqlx(rename = "purse_b")]
    pub budget_b: CallBudget,
    #[sqlx(try_from = "Integer")]
    pub calls_a: u32,
    #[sqlx(try_from = "Integer")]
    pub calls_b: u32,
    /// `None` until a worker has first stored the match.
    pub mover: Option<Seat>,
    pub worker_id: Option<WorkerId>,
    pub waiting_user: Option<UserId>,
    pub waiting_bot: Option<BotId>,
    /// When a polling bot's clock started.
    pub fetched_at: Option<Timestamp>,
    /// How long it took to fetch its decision; `None` until it has. This stays when the clock is restarted.
    #[sqlx(try_from = "Integer")]
    pub fetch_delay_ms: Option<u32>,
    pub due_at: Option<Timestamp>,
    #[sqlx(try_from = "OrDamaged<Option<Json<OpenTurn>>>")]
    pub open_turn: Option<Json<OpenTurn>>,
    /// How often a worker has failed to play it.
    #[sqlx(try_from = "Integer")]
    pub failures: u32,
    #[sqlx(try_from = "OrDamaged<PackedTurns>")]
    pub packed: PackedTurns,
}

#[derive(FromRow)]
pub struct WorkOnOffer {
    /// When the next match that no worker holds wants one.
    pub next_wake: Option<Timestamp>,
    /// How many matches each worker would hold if they shared them evenly. `None` if there is nothing to share.
    #[sqlx(try_from = "Integer")]
    pub even_share: Option<usize>,
}

/// How far a match has got. It holds all the turns, so writing it twice does no harm.
#[derive(Clone)]
pub struct Progress {
    pub match_id: MatchId,
    pub packed: PackedTurns,
    pub calls: [u32; 2],
    pub mover: Option<Seat>,
}

impl From<QueueRow> for Progress {
    fn from(row: QueueRow) -> Self {
        Self { match_id: row.match_id, packed: row.packed, calls: [row.calls_a, row.calls_b], mover: row.mover }
    }
}

impl Progress {
    /// Adds a turn that `referee` has just played.
    pub fn add(&mut self, played: &Played, referee: &Referee) {
        self.packed.push(&played.turn);
        self.calls[played.turn.seat.index()] += played.calls;
        self.mover = referee.replay().mover();
    }
}

/// What a match that no worker holds is waiting for.
#[derive(Clone, Copy)]
pub enum Suspension {
    Until(Timestamp, OpenTurn),
    /// A worker failed to play it, and one will try again at this time.
    AfterFailure(Timestamp),
    ForUser {
        id: UserId,
        due_at: Timestamp,
    },
    ForBot {
        id: BotId,
        due_at: Timestamp,
    },
}

/// The columns that say what a match waits for, and whom to tell.
pub(super) struct SuspensionColumns {
    pub wake_at: Option<Timestamp>,
    pub open_turn: Option<Json<OpenTurn>>,
    pub waiting_user: Option<UserId>,
    pub waiting_bot: Option<BotId>,
    pub due_at: Option<Timestamp>,
    pub change: Change,
}

impl Suspension {
    pub(super) fn columns(self) -> SuspensionColumns {
        let none = SuspensionColumns {
            wake_at: None,
            open_turn: None,
            waiting_user: None,
            waiting_bot: None,
            due_at: None,
            change: Change::Work,
        };
        match self {
            Self::Until(time, open) => SuspensionColumns { wake_at: Some(time), open_turn: Some(Json(open)), ..none },
            Self::AfterFailure(time) => SuspensionColumns { wake_at: Some(time), ..none },
            Self::ForUser { id, due_at } => SuspensionColumns {
                waiting_user: Some(id),
                due_at: Some(due_at),
                change: Change::TurnOfUser(id),
                ..none
            },
            Self::ForBot { id, due_at } => {
                SuspensionColumns { waiting_bot: Some(id), due_at: Some(due_at), change: Change::TurnOfBot(id), ..none }
            }
        }
    }
}

impl Conn {
    pub async fn work_on_offer(&mut self, now: Timestamp, runs: Runtimes) -> Result<WorkOnOffer> {
        let query = "SELECT next_wake, CASE WHEN next_wake <= ? AND workers > 1
                                       THEN (SELECT count(*) FROM queue WHERE worker_id IS NOT NULL OR wake_at <= ?) / workers + 1 END AS even_share
                     FROM (SELECT (SELECT min(wake_at) FROM queue WHERE wake_at IS NOT NULL AND needs <= ?) AS next_wake,
                                  (SELECT count(*) FROM workers WHERE runs >= ?) AS workers) known";
        self.one(sql!(query, now, now, runs, runs)).await
    }

    pub async fn queue_rows(&mut self, ids: Vec<MatchId>) -> Result<Vec<QueueRow>> {
        self.all(sql!("SELECT * FROM queue WHERE match_id IN ?", list(ids))).await
    }

    pub async fn unadmitted(&mut self, limit: i64) -> Result<Vec<QueueRow>> {
        self.all(sql!("SELECT * FROM queue WHERE admitted = 0 ORDER BY match_id LIMIT ?", limit)).await
    }

    /// How many matches wait for a worker right now. Those that no worker could run must not hold the others up.
    pub async fn backlog(&mut self, now: Timestamp) -> Result<usize> {
        let query =
            "SELECT count(*) FROM queue WHERE wake_at <= ? AND needs <= (SELECT coalesce(max(runs), 0) FROM workers)";
        self.count(sql!(query, now)).await
    }

    pub async fn has_unadmitted(&mut self) -> Result<bool> {
        Ok(!self.column::<MatchId>(sql!("SELECT match_id FROM queue WHERE admitted = 0 LIMIT 1")).await?.is_empty())
    }

    pub async fn held_by(&mut self, worker: WorkerId) -> Result<Vec<MatchId>> {
        self.column(sql!("SELECT match_id FROM queue WHERE worker_id = ?", worker)).await
    }

    pub async fn unended_of_bots(&mut self, bot_ids: &[BotId]) -> Result<Vec<MatchId>> {
        let query = "WITH v (id) AS (VALUES ?)
                     SELECT match_id FROM queue WHERE bot_a IN (SELECT id FROM v) OR bot_b IN (SELECT id FROM v)";
        self.column(sql!(query, rows(bot_ids.iter().map(|id| values![id])))).await
    }

    /// Those that the user asked for, plays in, or organises.
    pub async fn unended_of_user(&mut self, id: UserId) -> Result<Vec<MatchId>> {
        let query = "SELECT match_id FROM queue CROSS JOIN matches m LEFT JOIN tournaments t ON t.id = m.tournament_id
                     WHERE m.id = match_id AND ? IN (creator_id, m.user_a, m.user_b, t.owner_id)";
        self.column(sql!(query, id)).await
    }

    pub async fn unended_of_tournament(&mut self, tournament_id: TournamentId) -> Result<Vec<MatchId>> {
        self.column(sql!(
            "SELECT match_id FROM queue CROSS JOIN matches m WHERE m.id = match_id AND m.tournament_id + 0 = ?",
            tournament_id
        ))
        .await
    }

    pub async fn count_unended_by(&mut self, creator_id: UserId) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM queue WHERE creator_id = ?", creator_id)).await
    }

    /// How many unended matches are in each state.
    pub async fn queue_sizes(&mut self, now: Timestamp) -> Result<Vec<(&'static str, u64)>> {
        let query = "SELECT CASE WHEN admitted = 0 THEN 'waiting_for_room' WHEN worker_id IS NOT NULL THEN 'playing'
                                 WHEN wake_at <= ? THEN 'waiting_for_worker' WHEN wake_at IS NOT NULL THEN 'resting'
                                 ELSE 'waiting_for_player' END, count(*) FROM queue GROUP BY 1";
        let counted: Vec<(String, i64)> = self.all(sql!(query, now)).await?;
        let size =
            |state| (state, counted.iter().find(|(counted, _)| counted == state).map_or(0, |(_, size)| *size as u64));
        Ok(["waiting_for_room", "waiting_for_worker", "playing", "resting", "waiting_for_player"].map(size).into())
    }
}

impl Transaction {
    /// Do this first when a transaction will write several matches.
    pub async fn lock_matches(&mut self, ids: impl IntoIterator<Item = MatchId>) -> Result<()> {
        self.lock(sql!("SELECT 1 FROM queue WHERE match_id IN ? ORDER BY match_id {for update}", list(ids))).await
    }

    /// A worker that has lost its lease gets none.
    pub async fn claim(
        &mut self,
        worker: WorkerId,
        runs: Runtimes,
        now: Timestamp,
        most: usize,
    ) -> Result<Vec<QueueRow>> {
        let claim = "WITH due AS MATERIALIZED (SELECT match_id FROM queue WHERE wake_at <= ? AND needs <= ? ORDER BY wake_at, match_id LIMIT ? {skip locked})
                     UPDATE queue SET worker_id = ?, wake_at = NULL
                     WHERE match_id IN (SELECT match_id FROM due) AND EXISTS (SELECT 1 FROM workers WHERE id = ? {for key share})
                     RETURNING *";
        let claimed: Vec<QueueRow> = self.all(sql!(claim, now, runs, most, worker, worker)).await?;
        let new = list(claimed.iter().filter(|queued| queued.mover.is_none()).map(|queued| queued.match_id));
        // A row that is locked belongs to a match that is being ended.
        let update = "UPDATE matches SET status = 'running'
                      WHERE id IN (SELECT id FROM matches WHERE id IN ? AND status = 'queued' {skip locked})";
        self.run(sql!(update, new)).await?;
        Ok(claimed)
    }

    /// The ids of those that were written; the others have ended or changed hands.
    pub async fn save_progress(&mut self, worker: WorkerId, progress: &[Progress]) -> Result<Vec<MatchId>> {
        let values = rows(
            progress.iter().map(|each| values![each.match_id, each.packed, each.calls[0], each.calls[1], each.mover]),
        );
        let update = "WITH v (id, packed, calls_a, calls_b, mover) AS (VALUES ?)
                      UPDATE queue SET packed = v.packed, calls_a = v.calls_a, calls_b = v.calls_b, mover = v.mover, open_turn = NULL
                      FROM v WHERE queue.match_id = v.id AND queue.worker_id = ? RETURNING match_id";
        let saved = self.column(sql!(update, values, worker)).await?;
        saved.iter().for_each(|&id| self.announce(Change::Match(id)));
        Ok(saved)
    }

    pub async fn suspend(&mut self, worker: WorkerId, suspended: &[(MatchId, Suspension)]) -> Result<()> {
        let mut values = Vec::new();
        for &(match_id, suspension) in suspended {
            let (next, has_failed) = (suspension.columns(), matches!(suspension, Suspension::AfterFailure(_)));
            self.announce(next.change);
            values.push(values![
                match_id,
                next.wake_at,
                next.open_turn,
                next.waiting_user,
                next.waiting_bot,
                next.due_at,
                has_failed
            ]);
        }
        let update = "WITH v (id, wake_at, open_turn, waiting_user, waiting_bot, due_at, has_failed) AS (VALUES ?)
                      UPDATE queue SET worker_id = NULL, wake_at = v.wake_at, open_turn = v.open_turn, waiting_user = v.waiting_user,
                                       waiting_bot = v.waiting_bot, due_at = v.due_at, fetched_at = NULL, fetch_delay_ms = NULL,
                                       failures = failures + v.has_failed
                      FROM v WHERE queue.match_id = v.id AND queue.worker_id = ?";
        self.run(sql!(update, rows(values), worker)).await.map(drop)
    }

    /// Takes matches off the queue, and gives those that this call took. With a `worker`, only its own.
    pub async fn dequeue(&mut self, worker: Option<WorkerId>, ids: Vec<MatchId>) -> Result<Vec<QueueRow>> {
        let holder = worker.map_or(sql!(""), |worker| sql!("AND worker_id = ?", worker));
        let taken: Vec<QueueRow> = self
            .all(sql!("DELETE FROM queue WHERE match_id IN ?", list(ids)).and(holder).and(sql!("RETURNING *")))
            .await?;
        if taken.iter().any(|queued| queued.worker_id.is_some() && queued.worker_id != worker) {
            self.announce(Change::Taken);
        }
        Ok(taken)
    }

    /// Frees the matches of workers that are gone.
    pub async fn release_orphans(&mut self) -> Result<u64> {
        self.announce(Change::Work);
        let orphans = sql!("worker_id IS NOT NULL AND worker_id NOT IN (SELECT id FROM workers)");
        self.run(sql!("UPDATE queue SET worker_id = NULL, wake_at = 0").and(locked_in_order(orphans))).await
    }

    pub async fn admit(&mut self, ids: Vec<MatchId>, now: Timestamp) -> Result<()> {
        let update = "UPDATE queue SET admitted = 1, wake_at = ? WHERE match_id IN ? AND admitted = 0";
        if self.run(sql!(update, now, list(ids))).await? > 0 {
            self.announce(Change::Work);
        }
        Ok(())
    }
}

/// A WHERE clause for a statement that changes every row of the queue that meets `condition`.
pub(super) fn locked_in_order(condition: Sql) -> Sql {
    sql!("WHERE match_id IN (SELECT match_id FROM queue WHERE")
        .and(condition)
        .and(sql!("ORDER BY match_id {for update})"))
}
