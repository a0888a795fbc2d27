//! Judges the dice of rated matches. Every server and worker takes a part.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::RuntimeLoad;
use super::low_priority::at_low_priority;
use super::ticker::Ticker;
use crate::engine::analysis::{Effort, luck};
use crate::protocol::Record;
use crate::service::{App, Result};
use crate::store::{Change, Match, Urgency};

/// Matches whose luck shares one commit.
const BATCH: usize = 16;

/// Ladder matches are judged at once, on the pool for searches. Built-in opponents move on that pool too, so a ladder
/// that outruns the judge slows down.
pub async fn judge_ladder_matches(app: Arc<App>) {
    let mut ticker = ticker(&app, "ladder luck");
    while ticker.next().await {
        let work_off = async {
            while let claimed @ [_, ..] = &app.claim_luck(Urgency::Ladder, BATCH).await?[..] {
                let judge = async |(stored, record): (Match, Option<Record>)| {
                    let luck = app.searches.run(None, move |stop| luck_of(&record?, stop)).await;
                    (stored, luck.ok().flatten())
                };
                let judged = stream::iter(claimed.to_vec()).map(judge).buffer_unordered(app.searches.threads());
                app.count_luck(judged.collect().await).await?;
            }
            Ok(())
        };
        ticker.report(app.stopping.run_until_cancelled(work_off).await.unwrap_or(Ok(())));
    }
}

/// A tournament can play far faster than its matches can be judged, so these wait while the process is busy playing.
pub async fn judge_other_matches(app: Arc<App>) {
    let mut ticker = ticker(&app, "luck");
    let mut lately = RuntimeLoad::from_now();
    while ticker.next().await {
        let work_off = async {
            while !std::mem::replace(&mut lately, RuntimeLoad::from_now()).is_busy() && judge_batch(&app).await? {}
            Ok(())
        };
        ticker.report(app.stopping.run_until_cancelled(work_off).await.unwrap_or(Ok(())));
    }
}

fn ticker(app: &Arc<App>, job: &'static str) -> Ticker {
    Ticker::new(app, job, Duration::from_secs(1))
        .woken_by(Change::Ratings, Duration::from_millis(100))
        .in_every_process()
}

/// Says whether there were any to judge.
async fn judge_batch(app: &App) -> Result<bool> {
    let mut claimed = app.claim_luck(Urgency::Tournament, BATCH).await?;
    if claimed.is_empty() {
        claimed = app.claim_luck(Urgency::Old, BATCH).await?;
    }
    if claimed.is_empty() {
        return Ok(false);
    }
    let mut judged = Vec::new();
    for (stored, record) in claimed {
        judged.push((stored, at_low_priority(move || luck_of(&record?, &AtomicBool::new(false))).await?.flatten()));
    }
    app.count_luck(judged).await.map(|()| true)
}

/// Seat 0's luck, in chance of winning.
fn luck_of(record: &Record, stop: &AtomicBool) -> Option<f64> {
    let found = luck(record, Effort::default(), stop);
    found
        .inspect_err(|cause| tracing::warn!(r#match = %record.id, cause, "a match's luck is not judged"))
        .ok()
        .map(|luck| luck.win)
}
