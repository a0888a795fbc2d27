//! The jobs that only call one use case at intervals.

use std::sync::Arc;
use std::time::Duration;

use super::keyed_tasks::KeyedTasks;
use super::ticker::Ticker;
use crate::service::matches::HEARTBEAT_EVERY;
use crate::service::{App, clock, now};
use crate::store::{Change, Lock};

const PROBES_AT_ONCE: usize = 64;
const WEBHOOKS_AT_ONCE: usize = 128;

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
    let mut probes = KeyedTasks::new(PROBES_AT_ONCE);
    while ticker.next().await {
        while let Some(outcome) = probes.next_ended() {
            ticker.report(outcome);
        }
        // Those being probed are still due, so twice as many are asked for.
        let due = async { Ok(app.store.read().await?.bots_to_probe(now(), 2 * PROBES_AT_ONCE as i64).await?) };
        for bot in due.await.map_err(|error| ticker.report(Err(error))).unwrap_or_default() {
            let app = app.clone();
            probes.start(bot.id, async move { app.probe(&bot).await });
        }
    }
}

/// Each webhook gets one request at a time, so a receiver that hangs holds up only its own events.
pub async fn send_deliveries(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "webhooks", Duration::from_millis(500))
        .woken_by(Change::Deliveries, Duration::from_millis(50));
    let mut attempts = KeyedTasks::new(WEBHOOKS_AT_ONCE);
    while ticker.next().await {
        while let Some(outcome) = attempts.next_ended() {
            ticker.report(outcome);
        }
        let due = async { Ok(app.store.read().await?.due_deliveries(now(), 2 * WEBHOOKS_AT_ONCE).await?) };
        for delivery in due.await.map_err(|error| ticker.report(Err(error))).unwrap_or_default() {
            let app = app.clone();
            attempts.start(delivery.webhook_id, async move { app.attempt_delivery(&delivery).await.map(drop) });
        }
    }
}

pub async fn finish_deletions(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "deletions", Duration::from_secs(2));
    while ticker.next().await {
        ticker.report(app.finish_deletions().await);
    }
}

pub async fn follow_announcement(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "announcement", Duration::from_secs(10))
        .woken_by(Change::Site, Duration::ZERO)
        .in_every_process();
    while ticker.next().await {
        ticker.report(app.follow_announcement().await);
    }
}
