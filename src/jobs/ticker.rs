//! Decides when a job runs: after a change or an interval, and only in the process that holds the job's lease.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::events::Watch;
use crate::service::{App, Result};
use crate::store::Change;

const LEASE: Duration = Duration::from_secs(4);
const RENEW_AFTER: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(3);

pub struct Ticker {
    app: Arc<App>,
    job: &'static str,
    period: Duration,
    woken_by: Option<(Watch, Duration)>,
    needs_lease: bool,
    lease_checked: Option<(Instant, bool)>,
    last_run: Option<Instant>,
    is_failing: bool,
}

impl Ticker {
    pub fn new(app: &Arc<App>, job: &'static str, period: Duration) -> Self {
        let needs_lease = app.store.is_shared();
        Self {
            app: app.clone(),
            job,
            period,
            woken_by: None,
            needs_lease,
            lease_checked: None,
            last_run: None,
            is_failing: false,
        }
    }

    /// Also runs on `change`, with at least `gap` between runs.
    pub fn woken_by(self, change: Change, gap: Duration) -> Self {
        Self { woken_by: Some((self.app.events.watch(change), gap)), ..self }
    }

    pub fn in_every_process(self) -> Self {
        Self { needs_lease: false, ..self }
    }

    /// Waits for the job's next run. `false` means that the process is stopping.
    pub async fn next(&mut self) -> bool {
        let stopping = self.app.stopping.clone();
        let due = async {
            loop {
                self.rest().await;
                let holds_lease = self.holds_lease().await;
                self.last_run = Some(Instant::now());
                if holds_lease {
                    return;
                }
            }
        };
        stopping.run_until_cancelled(due).await.is_some()
    }

    async fn rest(&mut self) {
        let Some(took) = self.last_run.map(|started| started.elapsed()) else { return };
        // A job rests twice as long as it ran, so that even a slow one leaves the database to others most of the time.
        let share = (2 * took).min(LONGEST_REST);
        match &mut self.woken_by {
            Some((watch, gap)) => {
                let pause = share.max(*gap);
                sleep(pause).await;
                watch.wait(self.period.saturating_sub(pause)).await;
            }
            None => sleep(share.max(self.period)).await,
        }
    }

    pub async fn holds_lease(&mut self) -> bool {
        match self.lease_checked {
            _ if !self.needs_lease => true,
            Some((at, holds)) if at.elapsed() < RENEW_AFTER => holds,
            _ => {
                let (app, job) = (&self.app, self.job);
                let take = async {
                    let mut tx = app.store.autocommit().await?;
                    let holds = tx.lease_job(job, app.store.process(), LEASE.as_millis() as i64).await?;
                    tx.commit().await.map(|()| holds)
                };
                let holds = take.await.unwrap_or(false);
                self.lease_checked = Some((Instant::now(), holds));
                holds
            }
        }
    }

    /// Logs the first of several failures in a row, and the success after them.
    pub fn report(&mut self, outcome: Result<()>) {
        match (&outcome, self.is_failing) {
            (Err(error), false) => tracing::warn!(job = self.job, %error, "a job failed and will be tried again"),
            (Ok(()), true) => tracing::info!(job = self.job, "a job works again"),
            _ => {}
        }
        self.is_failing = outcome.is_err();
    }
}
