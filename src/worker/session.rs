//! A worker's life under one lease: it claims matches, plays them, and stores their turns.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::claim_throttle::ClaimThrottle;
use super::playing;
use super::write_buffer::WriteBuffer;
use crate::service::{App, Error, Result, now};
use crate::store::{Change, Lock, MatchId, WorkOnOffer, WorkerId};

/// Between claims, so that each takes several matches and other workers get their share.
const CLAIM_GAP: Duration = Duration::from_millis(20);
/// A worker takes more than its share only of matches that no other has claimed in this time.
const LEFT_OVER_MS: i64 = 250;
const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// In case the news that a match was ended has been lost.
const LOOK_FOR_ENDED: Duration = Duration::from_secs(10);
/// How long calls in flight may take to end when the process is asked to stop.
const DRAIN: Duration = Duration::from_millis(1_500);
/// A database that takes this long over one write is treated as away.
const LONGEST_WRITE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Options {
    pub concurrency: usize,
    pub lease: Duration,
}

/// After any database error the session ends, and a new one starts under a new lease.
struct WorkerSession {
    app: Arc<App>,
    id: WorkerId,
    options: Options,
    buffer: Arc<WriteBuffer>,
    running: Mutex<HashMap<MatchId, AbortHandle>>,
}

/// Works until the process is asked to stop.
pub async fn run(app: Arc<App>, options: Options) {
    let (mut last_id, mut was_failing) = (None, false);
    while !app.stopping.is_cancelled() {
        let worked = match WorkerSession::begin(&app, options, last_id).await {
            Ok(session) => {
                (last_id, was_failing) = (Some(session.id), false);
                session.work().await
            }
            Err(error) => Err(error),
        };
        if let Err(error) = worked {
            if !std::mem::replace(&mut was_failing, true) {
                tracing::warn!(%error, "the worker stopped playing; its matches will resume from their stored turns");
            }
            app.stopping.run_until_cancelled(sleep(LOOK_AGAIN)).await;
        }
    }
}

async fn in_time<T>(write: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(LONGEST_WRITE, write).await.map_err(|_| Error::Internal("the database does not answer".to_owned()))?
}

impl WorkerSession {
    async fn begin(app: &Arc<App>, options: Options, last_id: Option<WorkerId>) -> Result<Self> {
        let host = std::env::var("HOSTNAME").or_else(|_| std::fs::read_to_string("/etc/hostname")).unwrap_or_default();
        let mut tx = app.store.write_under(Lock::Workers).await?;
        // Nobody else uses a SQLite file, so there is no lease to wait for.
        if app.store.is_shared() {
            tx.remove_workers(last_id).await?
        } else {
            tx.remove_all_workers().await?
        };
        let id = tx
            .insert_worker(
                &format!("{}:{}", host.trim(), std::process::id()),
                app.uploads.runtimes(),
                options.lease.as_millis() as i64,
            )
            .await?;
        tx.commit().await?;
        tracing::info!(worker = %id, "the worker is ready");
        Ok(Self { app: app.clone(), id, options, buffer: Arc::default(), running: Mutex::default() })
    }

    async fn work(&self) -> Result<()> {
        // Dropping the set, on any error, stops every match.
        let mut matches = JoinSet::new();
        let playing = async {
            self.claim_until_stopped(&mut matches).await?;
            let _ = timeout(DRAIN, async { while matches.join_next().await.is_some() {} }).await;
            matches.shutdown().await;
            self.buffer.close();
            Ok(())
        };
        tokio::select! {
            done = async { tokio::try_join!(playing, self.write_until_closed()) } => done.map(drop)?,
            lost = self.keep_lease() => lost?,
            failed = self.drop_ended_matches() => failed?,
        }
        let mut tx = self.app.store.write_under(Lock::Workers).await?;
        tx.remove_workers(Some(self.id)).await?;
        Ok(tx.commit().await?)
    }

    async fn keep_lease(&self) -> Result<()> {
        loop {
            sleep(self.options.lease / 4).await;
            let renew = async {
                let mut tx = self.app.store.autocommit().await?;
                let kept = tx.renew_worker(self.id, self.options.lease.as_millis() as i64).await?;
                tx.commit().await?;
                Ok(kept)
            };
            if !in_time(renew).await? {
                return Err(Error::Internal("its lease ran out, and other workers have taken its matches".to_owned()));
            }
        }
    }

    /// Stops the matches that someone else has ended, since one that is waiting for a thread or a bot would go on waiting.
    async fn drop_ended_matches(&self) -> Result<()> {
        let mut taken = self.app.events.watch(Change::Taken);
        loop {
            taken.wait(LOOK_FOR_ENDED).await;
            // Listed before the query, so that a match that is claimed meanwhile is not taken for an ended one.
            let mut running = self.running.lock().clone();
            if !running.is_empty() {
                self.app.store.read().await?.held_by(self.id).await?.iter().for_each(|id| _ = running.remove(id));
                running.values().for_each(AbortHandle::abort);
            }
            sleep(CLAIM_GAP).await;
        }
    }

    async fn write_until_closed(&self) -> Result<()> {
        while let Some(batch) = self.buffer.next_batch().await {
            let lost = in_time(batch.write(&self.app.store, self.id)).await?;
            self.buffer.stored();
            let running = self.running.lock();
            lost.iter().filter_map(|id| running.get(id)).for_each(AbortHandle::abort);
        }
        Ok(())
    }

    async fn claim_until_stopped(&self, matches: &mut JoinSet<()>) -> Result<()> {
        let (mut work, mut throttle) = (self.app.events.watch(Change::Work), ClaimThrottle::new());
        while !self.app.stopping.is_cancelled() {
            while matches.try_join_next().is_some() {}
            self.running.lock().retain(|_, task| !task.is_finished());
            metrics::gauge!("botyard_matches_playing").set(matches.len() as f64);
            let room = self
                .options
                .concurrency
                .saturating_sub(matches.len())
                .min(throttle.room(matches.len(), self.buffer.turns()));
            if room == 0 {
                sleep(CLAIM_GAP).await;
                continue;
            }
            let next_claim = Instant::now() + CLAIM_GAP;
            let WorkOnOffer { next_wake, even_share } =
                self.app.store.read().await?.work_on_offer(now(), self.app.uploads.runtimes()).await?;
            // Workers share a bot's limits evenly, so each needs its share of the matches in order to use its part.
            let is_left_over = next_wake.is_some_and(|at| at.plus_ms(LEFT_OVER_MS) < now());
            let room = even_share
                .filter(|_| !is_left_over)
                .map_or(room, |share| room.min(share.saturating_sub(matches.len())));
            match next_wake.map(|at| at.0 - now().0) {
                Some(..=0) if room > 0 && self.claim(room, matches).await? > 0 => sleep_until(next_claim).await,
                wait_ms => {
                    let wait =
                        wait_ms.map_or(LOOK_AGAIN, |ms| Duration::from_millis(ms.max(10) as u64).min(LOOK_AGAIN));
                    self.app.stopping.run_until_cancelled(work.wait(wait)).await;
                }
            }
        }
        Ok(())
    }

    async fn claim(&self, most: usize, matches: &mut JoinSet<()>) -> Result<usize> {
        let mut tx = self.app.store.autocommit().await?;
        let claimed = tx.claim(self.id, self.app.uploads.runtimes(), now(), most).await?;
        tx.commit().await?;
        let claimed = playing::prepare(&self.app, claimed).await?;
        let count = claimed.len();
        for each in claimed {
            self.running
                .lock()
                .insert(each.id(), matches.spawn(each.play(self.app.clone(), self.buffer.clone()).boxed()));
        }
        Ok(count)
    }
}
