//! Analyses finished matches with whatever processor time nothing else wants.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::RuntimeLoad;
use super::low_priority::at_low_priority;
use super::ticker::Ticker;
use crate::engine::analysis::{Effort, analyze};
use crate::service::App;

pub const JOB: &str = "analysis";

pub async fn run(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, JOB, Duration::from_secs(1));
    let mut lately = RuntimeLoad::from_now();
    while ticker.next().await {
        let work_off = async {
            // Even at the lowest priority, a third busy thread on two cores slows play by a third.
            while !std::mem::replace(&mut lately, RuntimeLoad::from_now()).is_busy()
                && ticker.holds_lease().await
                && let Some((stored, record)) = app.next_to_analyse().await?
            {
                let whole = record.clone();
                let analysis = at_low_priority(move || analyze(&whole, Effort::default(), &AtomicBool::new(false)))
                    .await?
                    .unwrap_or_else(|| Err("the engine failed".to_owned()))
                    .inspect_err(|cause| tracing::warn!(r#match = %stored.uuid, cause, "a match cannot be analysed"));
                app.tally_analysis(&stored, &record, analysis.ok()).await?;
            }
            Ok(())
        };
        let outcome = app.stopping.run_until_cancelled(work_off).await;
        ticker.report(outcome.unwrap_or(Ok(())));
    }
}
