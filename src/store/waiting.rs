//! Matches that wait for a person or a polling bot. A decision is fetched with one write and answered with another,
//! and neither holds a lock between statements: each is refused if the row has changed since it was read.

use sqlx::FromRow;
use uuid::Uuid;

use super::sql::{Sql, list, rows, sql, values};
use super::{BotId, Change, Conn, Match, MatchId, Progress, QueueRow, Result, Source, Suspension, Transaction, UserId};
use crate::game::Seat;
use crate::protocol::Timestamp;

/// A match that has not ended, with all that it takes to judge an answer in it.
#[derive(FromRow)]
pub struct OpenMatch {
    #[sqlx(flatten)]
    pub stored: Match,
    #[sqlx(flatten)]
    pub queued: QueueRow,
    #[sqlx(flatten)]
    pub pollers: Pollers,
    /// The last heartbeat of the server that has been silent longest.
    pub oldest_heartbeat: Option<Timestamp>,
    built_in_key_a: Option<String>,
    built_in_key_b: Option<String>,
}

impl OpenMatch {
    /// `None` unless the player in `seat` is built in.
    pub fn built_in_source(&self, seat: Seat) -> Option<Source> {
        [&self.built_in_key_a, &self.built_in_key_b][seat.index()].as_deref().map(Source::of_built_in_key)
    }
}

/// The owners of a match's polling bots.
#[derive(Clone, Copy, FromRow)]
pub struct Pollers {
    poller_a: Option<UserId>,
    poller_b: Option<UserId>,
}

impl Pollers {
    pub fn of(self, seat: Seat) -> Option<UserId> {
        [self.poller_a, self.poller_b][seat.index()]
    }
}

/// A decision whose clock a fetch starts.
pub struct FetchedDecision<'a> {
    pub queued: &'a QueueRow,
    /// How long the bot may take over it.
    pub limit_ms: i64,
    /// How long it lay unfetched.
    pub delay_ms: u32,
}

const POLLERS: &str = "(SELECT owner_id FROM bots WHERE id = m.bot_a AND kind = 'polling') AS poller_a,
                       (SELECT owner_id FROM bots WHERE id = m.bot_b AND kind = 'polling') AS poller_b";

fn open_matches(condition: Sql) -> Sql {
    sql!(format!(
        "SELECT m.*, q.*, {POLLERS}, (SELECT min(beat_at) FROM heartbeats) AS oldest_heartbeat, {},
                (SELECT name_key FROM bots WHERE id = m.bot_a AND kind = 'built_in') AS built_in_key_a,
                (SELECT name_key FROM bots WHERE id = m.bot_b AND kind = 'built_in') AS built_in_key_b
         FROM queue q JOIN matches m ON m.id = q.match_id {} WHERE",
        super::matches::EVENT_COLUMNS,
        super::matches::EVENT_JOINS
    ))
    .and(condition)
}

/// A condition that holds while the match still waits for the same decision, with the same deadline.
fn unchanged(read: &QueueRow) -> Sql {
    sql!("WHERE match_id = ? AND due_at = ? AND length(packed) = ?", read.match_id, read.due_at, read.packed.size())
}

impl Conn {
    pub async fn open_match(&mut self, uuid: Uuid) -> Result<Option<OpenMatch>> {
        self.first(open_matches(sql!("m.uuid = ?", uuid))).await
    }

    pub async fn pollers(&mut self, match_id: MatchId) -> Result<Pollers> {
        self.one(sql!(format!("SELECT {POLLERS} FROM matches m WHERE m.id = ?"), match_id)).await
    }

    pub async fn waiting_for_user(&mut self, user_id: UserId, limit: i64) -> Result<Vec<OpenMatch>> {
        self.all(open_matches(sql!("q.waiting_user = ? ORDER BY q.match_id LIMIT ?", user_id, limit))).await
    }

    /// Those whose clocks run come first.
    pub async fn waiting_for_bot(&mut self, bot_id: BotId, limit: i64) -> Result<Vec<OpenMatch>> {
        self.all(open_matches(sql!("q.waiting_bot = ? ORDER BY q.fetched_at IS NULL, q.due_at LIMIT ?", bot_id, limit)))
            .await
    }

    pub async fn overdue(&mut self, now: Timestamp, limit: i64) -> Result<Vec<OpenMatch>> {
        self.all(open_matches(sql!("q.due_at <= ? ORDER BY q.due_at LIMIT ?", now, limit))).await
    }
}

impl Transaction {
    /// Gives the matches whose clocks it started.
    pub async fn start_clocks(&mut self, fetched: &[FetchedDecision<'_>], now: Timestamp) -> Result<Vec<MatchId>> {
        let values = rows(fetched.iter().map(|FetchedDecision { queued, limit_ms, delay_ms }| {
            values![queued.match_id, queued.due_at, queued.packed.size(), now, now.plus_ms(*limit_ms), delay_ms]
        }));
        let update = "WITH v (id, was_due_at, size, fetched_at, due_at, delay_ms) AS (VALUES ?),
                      locked AS MATERIALIZED (SELECT match_id FROM queue WHERE match_id IN (SELECT id FROM v) ORDER BY match_id {for update})
                      UPDATE queue SET fetched_at = v.fetched_at, due_at = v.due_at, fetch_delay_ms = v.delay_ms FROM v
                      WHERE queue.match_id = v.id AND v.id IN (SELECT match_id FROM locked)
                        AND queue.due_at = v.was_due_at AND length(queue.packed) = v.size AND queue.fetched_at IS NULL
                      RETURNING match_id";
        let started = self.column(sql!(update, values)).await?;
        // Spectators may now see the move before.
        started.iter().for_each(|&id| self.announce(Change::Match(id)));
        Ok(started)
    }

    /// Stores the turns played since the match was `read`, and what it waits for next. Says whether it did.
    pub async fn play_on(&mut self, read: &QueueRow, progress: &Progress, next: Suspension) -> Result<bool> {
        let next = next.columns();
        let update = sql!(
            "UPDATE queue SET packed = ?, calls_a = ?, calls_b = ?, mover = ?, wake_at = ?, open_turn = ?, waiting_user = ?,
                              waiting_bot = ?, due_at = ?, fetched_at = NULL, fetch_delay_ms = NULL",
            &progress.packed, progress.calls[0], progress.calls[1], progress.mover,
            next.wake_at, next.open_turn, next.waiting_user, next.waiting_bot, next.due_at
        );
        let was_stored = self.run(update.and(unchanged(read))).await? > 0;
        if was_stored {
            self.announce(Change::Match(read.match_id));
            self.announce(next.change);
        }
        Ok(was_stored)
    }

    /// Locks the match, and says whether it is still as it was `read`.
    pub async fn lock_unchanged(&mut self, read: &QueueRow) -> Result<bool> {
        let query = sql!("SELECT match_id FROM queue").and(unchanged(read)).and(sql!("{for update}"));
        Ok(!self.column::<MatchId>(query).await?.is_empty())
    }

    pub async fn put_off_deadline(&mut self, read: &QueueRow, due_at: Timestamp) -> Result<()> {
        self.run(sql!("UPDATE queue SET due_at = ?", due_at).and(unchanged(read))).await.map(drop)
    }

    /// For matches that cannot be read, which a worker tries again and then cancels.
    pub async fn hand_to_workers(&mut self, ids: Vec<MatchId>) -> Result<()> {
        self.announce(Change::Work);
        let update =
            "UPDATE queue SET wake_at = 0, waiting_user = NULL, waiting_bot = NULL, due_at = NULL WHERE match_id IN
                      (SELECT match_id FROM queue WHERE match_id IN ? AND due_at IS NOT NULL {skip locked})";
        self.run(sql!(update, list(ids))).await.map(drop)
    }
}
