//! Keeps the clocks of polling bots and people, which run only while every server can hear them.
//!
//! An answer may be lying unread at a server that has stalled. So each server has a heartbeat, no
//! deadline passes until all of them have beaten after it, and a server that finds a gap in its own
//! beat gives that time back.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::waiting::{UNFETCHED_MS, fetch_delay, fetch_window_ms, referee_of, timed_reply, timeout_reply};
use crate::game::Reason;
use crate::player::{Answer, Reply};
use crate::protocol::{FaultKind, Timestamp};
use crate::referee::Referee;
use crate::service::capacity::is_connected;
use crate::service::results::{MatchEnd, finish_matches};
use crate::service::stored_match::conceded;
use crate::service::{App, Result, now};
use crate::store::{BotId, OpenMatch, Transaction};

pub const HEARTBEAT_EVERY: Duration = Duration::from_millis(200);
/// A longer gap between two beats is a stall.
const STALL_MS: i64 = 300;
/// This much of such a gap counts as time that ran, so that clocks still advance on an overloaded server.
const RAN_MS: i64 = 100;
/// After a longer gap, requests may have been lost as well as held up, so the clocks start again.
const AWAY_MS: i64 = 3_000;
/// A server that has been silent this long is no longer waited for.
const PRESUMED_DEAD_MS: i64 = 15_000;
/// An answer that arrived in time gets this long to be stored before its decision is timed out.
const STORING_MS: i64 = 200;
const SETTLED_AT_ONCE: usize = 3;

impl App {
    /// After the server or its database was away, so that no bot is charged for that time.
    pub async fn restart_clocks(&self) -> Result<()> {
        let mut tx = self.store.write().await?;
        restart_clocks(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// It takes a writing connection even where it writes nothing, so that a slow database shows as a stall too.
    pub async fn beat(&self) -> Result<()> {
        let last_beat = *self.last_heartbeat.lock();
        let gap_ms = |beat: Timestamp| last_beat.map_or(0, |last| beat.0 - last.0);
        let mut tx = self.store.autocommit().await?;
        let mut beat = now();
        let has_stalled = gap_ms(beat) > STALL_MS;
        if has_stalled {
            // Nobody may see the new beat before the time is given back.
            drop(tx);
            tx = self.store.write().await?;
            beat = now();
        }
        if self.store.is_shared() {
            tx.set_heartbeat(self.store.process(), beat).await?;
        }
        match gap_ms(beat) {
            _ if !has_stalled => {}
            gap_ms @ ..=AWAY_MS => tx.credit_clocks(gap_ms - RAN_MS, beat).await?,
            _ => restart_clocks(&mut tx).await?,
        }
        tx.commit().await?;
        *self.last_heartbeat.lock() = Some(beat);
        Ok(())
    }

    /// The last moment at which every server is known to have been listening.
    fn heard_until(&self, oldest_heartbeat: Option<Timestamp>) -> Timestamp {
        let own = self.last_heartbeat.lock().unwrap_or(self.started_at);
        oldest_heartbeat.map_or(own, |oldest| oldest.min(own))
    }

    /// When an answer counts as given: on arrival, or as a stall began that has not been credited yet.
    pub(super) fn answered_at(&self, oldest_heartbeat: Option<Timestamp>, arrived: Timestamp) -> Timestamp {
        let heard_until = self.heard_until(oldest_heartbeat);
        if arrived.0 - heard_until.0 > STALL_MS { heard_until.plus_ms(RAN_MS) } else { arrived }
    }

    /// Faults polling bots that are out of time, and ends matches that people have left.
    pub async fn settle_overdue(&self) -> Result<()> {
        let mut db = self.store.read().await?;
        let heard_until = self.heard_until(db.oldest_heartbeat().await?);
        let overdue = db.overdue(heard_until.plus_ms(-STORING_MS), 100).await?;
        drop(db);
        let dead_before = now().plus_ms(-PRESUMED_DEAD_MS);
        if heard_until < dead_before {
            let mut tx = self.store.write().await?;
            if tx.forget_heartbeats_before(dead_before).await? {
                restart_clocks(&mut tx).await?;
            }
            tx.commit().await?;
        }
        stream::iter(overdue).map(Ok).try_for_each_concurrent(SETTLED_AT_ONCE, |open| self.settle_one(open)).await
    }

    /// It does nothing if an answer has been stored meanwhile, or the deadline has moved.
    async fn settle_one(&self, open: OpenMatch) -> Result<()> {
        let OpenMatch { stored, queued, .. } = &open;
        let referee = referee_of(&open);
        let Some((seat, wait)) =
            referee.as_ref().ok().and_then(Referee::question).map(|asked| (asked.seat, asked.wait))
        else {
            return self.hand_over_damaged(vec![stored.id]).await;
        };
        let Some(bot_id) = queued.waiting_bot else {
            let mut tx = self.store.write().await?;
            if tx.lock_unchanged(queued).await? {
                let outcome = Some(conceded(&mut tx, stored, seat, Reason::Abandoned).await?);
                finish_matches(&mut tx, None, vec![MatchEnd { stored: open.stored, outcome, progress: None }]).await?;
            }
            return Ok(tx.commit().await?);
        };
        let reply = if queued.fetched_at.is_some() {
            timeout_reply(queued)
        } else if self.is_asking(bot_id).await? {
            // It is its own concurrency that holds this decision back.
            let mut tx = self.store.autocommit().await?;
            tx.put_off_deadline(queued, now().plus_ms(fetch_window_ms(wait))).await?;
            return Ok(tx.commit().await?);
        } else {
            let detail = format!("the bot did not fetch the decision within {} s", fetch_window_ms(wait) / 1_000);
            let fault = timed_reply(queued, now(), Answer::Fault(FaultKind::Unreachable.because(detail)));
            Reply { waited: Duration::from_millis(fetch_delay(queued, wait).into()), ..fault }
        };
        self.settle(&open, referee?, reply).await.map(drop)
    }

    async fn is_asking(&self, bot_id: BotId) -> Result<bool> {
        Ok(is_connected(&self.store.read().await?.bot(bot_id).await?, now()))
    }
}

async fn restart_clocks(tx: &mut Transaction) -> Result<()> {
    Ok(tx.restart_clocks(now().plus_ms(UNFETCHED_MS)).await?)
}
