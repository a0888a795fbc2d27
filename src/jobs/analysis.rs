//! Analyses finished matches with whatever processor time nothing else wants.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::sync::oneshot;

use super::Busyness;
use super::ticker::Ticker;
use crate::engine::analysis::{Analysis, Effort, analyze};
use crate::protocol::Record;
use crate::service::{App, Error, Result};

pub async fn run(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "analysis", Duration::from_secs(1));
    let mut lately = Busyness::from_now();
    while ticker.next().await {
        let work_off = async {
            // Even at the lowest priority, a third busy thread on two cores slows play by a third.
            while !std::mem::replace(&mut lately, Busyness::from_now()).is_busy()
                && ticker.holds_lease().await
                && let Some((stored, record)) = app.next_unjudged().await?
            {
                let analysis = at_low_priority(record.clone()).await?;
                let analysis = analysis
                    .inspect_err(|cause| tracing::warn!(r#match = %stored.uuid, cause, "a match cannot be analysed"));
                app.tally_analysis(&stored, &record, analysis.ok()).await?;
            }
            Ok(())
        };
        let outcome = app.stopping.run_until_cancelled(work_off).await;
        ticker.report(outcome.unwrap_or(Ok(())));
    }
}

/// On a thread of its own, since a thread that has lowered its priority cannot raise it again.
async fn at_low_priority(record: Record) -> Result<std::result::Result<Analysis, String>> {
    let (sender, receiver) = oneshot::channel();
    let thread = std::thread::Builder::new().name("analysis".to_owned()).spawn(move || {
        // Elsewhere this call would lower the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::setpriority_process(None, 19);
        sender.send(analyze(&record, Effort::default(), &AtomicBool::new(false))).is_ok()
    });
    thread.map_err(|error| Error::Internal(format!("cannot start a thread: {error}")))?;
    Ok(receiver.await.unwrap_or_else(|_| Err("the engine failed".to_owned())))
}
