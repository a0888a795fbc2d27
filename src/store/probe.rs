//! What monitoring asks of the database.

use std::time::Duration;

use super::sql::sql;
use super::{Conn, Result, Store};

/// On a disk that is nearly full, a small write can succeed while play cannot be stored.
const DISK_FAILURE_COUNTS_FOR: Duration = Duration::from_secs(5);

impl Store {
    /// Commits a change, and fails as any other write would.
    pub async fn test_write(&self) -> Result<()> {
        let mut tx = self.autocommit().await?;
        tx.set_server_flag("health", &fastrand::u64(..).to_string()).await?;
        tx.commit().await
    }

    pub fn has_disk_failed_lately(&self) -> bool {
        self.disk_failures.0.lock().is_some_and(|at| at.elapsed() < DISK_FAILURE_COUNTS_FOR)
    }
}

impl Conn {
    pub async fn database_bytes(&mut self) -> Result<usize> {
        let query = if self.is_shared() {
            "SELECT pg_database_size(current_database())"
        } else {
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        };
        self.count(sql!(query)).await
    }
}
