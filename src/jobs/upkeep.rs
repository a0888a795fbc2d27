//! The jobs that only call one use case at intervals.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::ticker::Ticker;
use crate::service::matches::HEARTBEAT_EVERY;
use crate::service::{App, Error, clock, now};
use crate::store::{Change, Lock};

const PROBES_AT_ONCE: usize = 64;

pub async fn tally_results(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "tally", Duration::from_millis(500)).woken_by(Change::Results, Duration::from_millis(150));
    while ticker.next().await {
        ticker.report(app.tally_pending_results().await);
    }
}

pub async fn advance_tournaments_and_contests(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "rounds", Duration::from_secs(1)).woken_by(Change::Rounds, Duration::from_millis(20));
    while ticker.next().await {
        let advance = async {
            let (due, mut outcome) = (app.store.read().await?.tournaments_to_advance(now()).await?, Ok(()));
            for id in due {
                outcome = outcome.and(app.advance_tournament(id).await);
            }
            let due = app.store.read().await?.contests_to_advance(now()).await?;
            for id in due {
                outcome = outcome.and(app.advance_contest(id).await);
            }
            outcome
        };
        ticker.report(advance.await);
    }
}

pub async fn remove_dead_workers(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "workers", Duration::from_millis(500)).in_every_process();
    while app.store.is_shared() && ticker.next().await {
        let dismiss = async {
            if app.store.read().await?.has_expired_workers().await? {
                let mut tx = app.store.write_under(Lock::Workers).await?;
                let matches = tx.remove_workers(None).await?;
                tx.commit().await?;
                tracing::warn!(matches, "a worker's lease ran out; its matches go to others");
            }
            Ok(())
        };
        ticker.report(dismiss.await);
    }
}

/// Keeps this process on the database's time, and drops what it knows of bots that it no longer calls.
pub async fn maintain_process(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "time", Duration::from_secs(1)).in_every_process();
    while ticker.next().await {
        app.availabilities.forget_unused();
        ticker.report(clock::synchronise(&app.store).await);
    }
}

pub async fn maintain_uploads(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "cpu", Duration::from_millis(500)).in_every_process();
    while ticker.next().await {
        app.uploads.forget_unused_programs();
        ticker.report(app.uploads.store_cpu_time(&app.store).await);
    }
}

pub async fn beat(app: Arc<App>) {
    // The ticker only reports: it would rest longer after a slow beat, and that would look like another stall.
    let mut ticker = Ticker::new(&app, "heartbeat", HEARTBEAT_EVERY);
    while !app.stopping.is_cancelled() {
        ticker.report(app.beat().await);
        tokio::time::sleep(HEARTBEAT_EVERY).await;
    }
}

pub async fn keep_waiting_clocks(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "clocks", Duration::from_millis(200));
    while ticker.next().await {
        ticker.report(app.settle_overdue().await);
    }
}

/// Each probe has its own task, since one may wait a minute for its bot to wake.
pub async fn probe_failing_bots(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "probes", Duration::from_secs(1));
    let (mut probes, mut probed_bots) = (JoinSet::new(), HashMap::new());
    while ticker.next().await {
        while let Some(ended) = probes.try_join_next_with_id() {
            let (task, outcome) = ended.unwrap_or_else(|error| (error.id(), Err(Error::Internal(error.to_string()))));
            probed_bots.remove(&task);
            ticker.report(outcome);
        }
        // Those being probed are still due, so twice as many are asked for.
        let due = async { Ok(app.store.read().await?.bots_to_probe(now(), 2 * PROBES_AT_ONCE as i64).await?) };
        match due.await {
            Err(error) => ticker.report(Err(error)),
            Ok(due) => {
                for bot in due {
                    if probes.len() < PROBES_AT_ONCE && !probed_bots.values().any(|&id| id == bot.id) {
                        let (app, bot_id) = (app.clone(), bot.id);
                        probed_bots.insert(probes.spawn(async move { app.probe(&bot).await }).id(), bot_id);
                    }
                }
            }
        }
    }
}
