//! Whether the database can store what is played.

use std::time::{Duration, Instant};

use super::App;

const TIMEOUT: Duration = Duration::from_secs(2);
/// Anyone may ask, so one test serves all who ask within this time.
const TEST_EVERY: Duration = Duration::from_millis(250);

impl App {
    /// What is wrong with the database, if anything. It is tested with a write.
    pub async fn database_failure(&self) -> Option<&'static str> {
        let asked = Instant::now();
        let mut last = self.last_health.lock().await;
        if let Some((_, failure)) = last.filter(|(tested, _)| *tested + TEST_EVERY > asked) {
            return failure;
        }
        let failure = match tokio::time::timeout(TIMEOUT, self.store.test_write()).await {
            _ if self.store.has_disk_failed_lately() => Some("the database's disk is full or failing"),
            Ok(Ok(())) => None,
            Ok(Err(_)) => Some("the database is not available for writing"),
            Err(_) => Some("the database does not answer"),
        };
        *last = Some((Instant::now(), failure));
        failure
    }
}
