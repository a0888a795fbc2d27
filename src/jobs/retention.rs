//! Deletes what is kept only for a while, a part at a time so that other writes go on in between.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::analysis;
use super::ticker::Ticker;
use crate::service::{App, Result, now};
use crate::store::Lock;

const DAY_MS: i64 = 86_400_000;
const KEEP_CALL_NOTES_MS: i64 = 7 * DAY_MS;
const KEEP_DELIVERIES_MS: i64 = 30 * DAY_MS;
const KEEP_OFFERS_MS: i64 = 3_600_000;
/// While no server analyses matches, only this many of the newest wait for one that does.
const KEEP_FOR_ANALYSIS: i64 = 1_000;
const PAUSE: Duration = Duration::from_millis(50);

/// `is_analysing` says whether this server analyses matches.
pub async fn run(app: Arc<App>, is_analysing: bool) {
    let mut ticker = Ticker::new(&app, "forget", Duration::from_secs(60));
    while ticker.next().await {
        let forget = async {
            while forget_some(&app, is_analysing).await? {
                sleep(PAUSE).await;
            }
            Ok(())
        };
        ticker.report(app.stopping.run_until_cancelled(forget).await.unwrap_or(Ok(())));
    }
}

/// Says whether there may be more.
async fn forget_some(app: &App, is_analysing: bool) -> Result<bool> {
    let mut tx = app.store.autocommit().await?;
    tx.forget_offers_before(now().plus_ms(-KEEP_OFFERS_MS)).await?;
    tx.forget_usage_before(now().day() - 1).await?;
    tx.forget_expired_lanes().await?;
    let mut has_more = tx.forget_call_notes_before(now().plus_ms(-KEEP_CALL_NOTES_MS)).await?;
    has_more |= tx.forget_deliveries_before(now().plus_ms(-KEEP_DELIVERIES_MS)).await?;
    if !is_analysing && !tx.is_job_leased(analysis::JOB).await? {
        has_more |= tx.shorten_analysis_queue(KEEP_FOR_ANALYSIS).await?;
    }
    tx.commit().await?;
    if let Some(keep) = app.policy.keep_ladder_turns {
        let mut tx = app.store.write_under(Lock::Tallies).await?;
        has_more |= tx.forget_ladder_turns_before(now().plus_ms(-(keep.as_millis() as i64))).await?;
        tx.commit().await?;
    }
    Ok(has_more)
}
