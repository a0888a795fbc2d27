//! The small jobs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::ticker::Ticker;
use crate::service::{App, Result, now};
use crate::store::Change;

const DAY_MS: i64 = 86_400_000;
const KEEP_REMARKS_MS: i64 = 7 * DAY_MS;
const KEEP_OFFERS_MS: i64 = 3_600_000;
const PROBES_AT_ONCE: i64 = 64;
/// A longer gap between two looks at the clocks means that the server or its database was away.
const AWAY: Duration = Duration::from_secs(3);

pub async fn direct_tournaments(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "rounds", Duration::from_secs(1)).woken_by(Change::Rounds, Duration::from_millis(20));
    while ticker.next().await {
        let advance = async {
            let (unended, mut outcome) = (app.store.read().await?.unended_tournaments().await?, Ok(()));
            for tournament in unended {
                outcome = outcome.and(app.advance_tournament(tournament.id).await);
            }
            outcome
        };
        ticker.report(advance.await);
    }
}

pub async fn dismiss_dead_workers(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "workers", Duration::from_millis(500)).in_every_process();
    while app.store.is_shared() && ticker.next().await {
        let dismiss = async {
            if app.store.read().await?.has_expired_workers().await? {
                let mut tx = app.store.write().await?;
                let matches = tx.dismiss_workers(None).await?;
                tx.commit().await?;
                tracing::warn!(matches, "a worker's lease ran out; its matches go to others");
            }
            Ok(())
        };
        ticker.report(dismiss.await);
    }
}

/// The clocks of polling bots and people run only while a server can hear them.
pub async fn keep_waiting_clocks(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "clocks", Duration::from_millis(200));
    let mut last_look: Option<Instant> = None;
    while ticker.next().await {
        let look = async {
            if last_look.is_none_or(|at| at.elapsed() > AWAY) {
                app.restart_clocks().await
            } else {
                app.settle_overdue().await
            }
        };
        let outcome = look.await;
        last_look = outcome.is_ok().then(Instant::now);
        ticker.report(outcome);
    }
}

pub async fn probe_failing_bots(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "probes", Duration::from_secs(1));
    while ticker.next().await {
        let probe = async {
            let due = app.store.read().await?.bots_to_probe(now(), PROBES_AT_ONCE).await?;
            join_all(due.iter().map(|bot| app.probe(bot))).await.into_iter().collect::<Result<()>>()
        };
        ticker.report(app.stopping.run_until_cancelled(probe).await.unwrap_or(Ok(())));
    }
}

pub async fn forget_old_things(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "forget", Duration::from_secs(300));
    while ticker.next().await {
        let forget = async {
            let mut tx = app.store.write().await?;
            tx.forget_remarks_before(now().plus_ms(-KEEP_REMARKS_MS)).await?;
            tx.forget_offers_before(now().plus_ms(-KEEP_OFFERS_MS)).await?;
            tx.forget_usage_before(now().day() - 1).await?;
            Ok(tx.commit().await?)
        };
        ticker.report(forget.await);
    }
}
