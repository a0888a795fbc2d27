//! Search tables that a player keeps from one move to the next.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::tables::SearchTables;

/// For all players together, since a server can have thousands of them waiting for a thread. Past this, a search
/// starts with empty tables.
const MOST_BYTES: usize = 128 << 20;

static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct SpareTables(Mutex<Vec<SearchTables>>);

impl SpareTables {
    pub fn take(&self) -> Option<SearchTables> {
        let tables = self.0.lock().ok()?.pop()?;
        KEPT_BYTES.fetch_sub(tables.bytes(), Relaxed);
        Some(tables)
    }

    pub fn keep(&self, tables: SearchTables) {
        if let Ok(mut kept) = self.0.lock()
            && KEPT_BYTES.load(Relaxed) < MOST_BYTES
        {
            KEPT_BYTES.fetch_add(tables.bytes(), Relaxed);
            kept.push(tables);
        }
    }
}

impl Drop for SpareTables {
    fn drop(&mut self) {
        while self.take().is_some() {}
    }
}
