//! Gathers what running matches want stored, so that one commit serves them all.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::game::RulesError;
use crate::service::results::{MatchEnd, finish_matches, keep_error};
use crate::service::{Result, now};
use crate::store::{BotId, CallNote, Match, MatchId, Progress, Store, Suspension, VersionId, WorkerId};

/// How long a turn waits for others to share its commit.
const GATHER: Duration = Duration::from_millis(100);
/// The least time between commits, which holds even when someone is waiting on one.
const LEAST_GAP: Duration = Duration::from_millis(30);
/// Play pauses when it is this far ahead of the database, so a crash loses no more.
const MOST_UNSTORED: Duration = Duration::from_millis(200);
const MANY_MATCHES: usize = 32;

#[derive(Default)]
pub struct Batch {
    pub progress: HashMap<MatchId, Progress>,
    pub suspended: Vec<(MatchId, Suspension)>,
    pub ends: Vec<MatchEnd>,
    /// Why some of `ends` are cancelled.
    pub script_errors: Vec<(Match, RulesError)>,
    pub call_notes: Vec<CallNote>,
    /// Bots whose host said that their day's quota is spent, each with the version that was called.
    pub over_quota: BTreeSet<(BotId, VersionId)>,
}

#[derive(Default)]
pub struct WriteBuffer {
    state: Mutex<State>,
    filled: Notify,
    caught_up: Notify,
}

#[derive(Default)]
struct State {
    batch: Batch,
    gathering_since: Option<Instant>,
    /// When the oldest thing in the batch being written was added.
    writing_since: Option<Instant>,
    last_taken: Option<Instant>,
    additions: u64,
    closed: bool,
}

impl State {
    fn is_behind(&self) -> bool {
        self.writing_since.or(self.gathering_since).is_some_and(|since| since.elapsed() > MOST_UNSTORED)
    }

    /// Someone waits on the commit of a match that is suspended or has ended. But where matches end all the time, as
    /// in a large tournament, a commit for each would only slow the rest.
    fn is_urgent(&self) -> bool {
        !self.batch.suspended.is_empty() || !self.batch.ends.is_empty() && self.batch.progress.len() < MANY_MATCHES
    }

    fn due(&self) -> Option<Instant> {
        let since = self.gathering_since?;
        Some(if self.is_urgent() || self.closed {
            self.last_taken.map_or(since, |taken| taken + LEAST_GAP)
        } else {
            since + GATHER
        })
    }
}

impl WriteBuffer {
    /// Adds to the next batch. Says whether the caller must `catch_up` before it plays on.
    pub fn add(&self, add: impl FnOnce(&mut Batch)) -> bool {
        let mut state = self.state.lock();
        let (was_empty, was_urgent) = (state.gathering_since.is_none(), state.is_urgent());
        add(&mut state.batch);
        state.additions += 1;
        state.gathering_since.get_or_insert_with(Instant::now);
        if was_empty || state.is_urgent() != was_urgent {
            self.filled.notify_one();
        }
        state.is_behind()
    }

    /// About how many turns have been played.
    pub fn turns(&self) -> u64 {
        self.state.lock().additions
    }

    pub async fn catch_up(&self) {
        loop {
            let stored = self.caught_up.notified();
            if !self.state.lock().is_behind() {
                return;
            }
            stored.await;
        }
    }

    /// `None` once the buffer is closed and empty.
    pub async fn next_batch(&self) -> Option<Batch> {
        loop {
            let due = {
                let mut state = self.state.lock();
                match state.due() {
                    None if state.closed => return None,
                    Some(due) if due <= Instant::now() => {
                        (state.writing_since, state.last_taken) = (state.gathering_since.take(), Some(Instant::now()));
                        return Some(std::mem::take(&mut state.batch));
                    }
                    due => due,
                }
            };
            match due {
                Some(due) => drop(timeout_at(due, self.filled.notified()).await),
                None => self.filled.notified().await,
            }
        }
    }

    pub fn stored(&self) {
        self.state.lock().writing_since = None;
        self.caught_up.notify_waiters();
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.filled.notify_one();
    }
}

impl Batch {
    /// Gives the matches that turned out not to be this worker's any more.
    pub async fn write(mut self, store: &Store, worker: WorkerId) -> Result<Vec<MatchId>> {
        let started = Instant::now();
        if !self.over_quota.is_empty() {
            let mut tx = store.autocommit().await?;
            for (bot_id, version_id) in self.over_quota {
                tx.mark_over_quota(bot_id, version_id, now().next_midnight()).await?;
            }
            tx.commit().await?;
        }
        let progress: Vec<_> = self.progress.into_values().collect();
        let mut tx = store.write().await?;
        let ids = progress.iter().map(|each| each.match_id).chain(self.suspended.iter().map(|(id, _)| *id));
        tx.lock_matches(ids.chain(self.ends.iter().map(|end| end.stored.id))).await?;
        let mut kept: HashSet<_> = tx.save_progress(worker, &progress).await?.into_iter().collect();
        tx.suspend(worker, &self.suspended).await?;
        kept.extend(finish_matches(&mut tx, Some(worker), self.ends).await?);
        for (stored, error) in self.script_errors.iter().filter(|(stored, _)| kept.contains(&stored.id)) {
            keep_error(&mut tx, stored, error).await?;
        }
        self.call_notes.retain(|call_note| kept.contains(&call_note.match_id));
        tx.insert_call_notes(&self.call_notes, now()).await?;
        tx.commit().await?;
        metrics::histogram!("botyard_commit_seconds").record(started.elapsed());
        Ok(progress.iter().map(|each| each.match_id).filter(|id| !kept.contains(id)).collect())
    }
}
