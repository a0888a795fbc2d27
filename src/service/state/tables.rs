//! The standings of large tournaments, which take too long to work out for every reader.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use crate::service::standings::Table;
use crate::store::TournamentId;

const CACHED: usize = 64;

pub struct CachedTable {
    pub table: Table,
    /// Whether the tournament had ended, how many entrants had withdrawn, and how many rulings it had.
    /// A reader must see these at once.
    pub state: (bool, usize, u32),
    /// The tournament's count of changes that it includes.
    pub changes: i64,
    /// Until then it is shown even if there are newer results.
    pub good_until: Instant,
}

type Slot = Arc<AsyncMutex<Option<CachedTable>>>;

/// The most recently read come first.
#[derive(Default)]
pub struct Tables(Mutex<VecDeque<(TournamentId, Slot)>>);

impl Tables {
    /// While one reader works a table out, the others wait here for it.
    pub async fn lock(&self, id: TournamentId) -> OwnedMutexGuard<Option<CachedTable>> {
        let slot = {
            let mut slots = self.0.lock();
            let known = slots.iter().position(|(cached, _)| *cached == id).and_then(|index| slots.remove(index));
            let slot = known.map(|(_, slot)| slot).unwrap_or_default();
            slots.push_front((id, slot.clone()));
            slots.truncate(CACHED);
            slot
        };
        slot.lock_owned().await
    }
}
