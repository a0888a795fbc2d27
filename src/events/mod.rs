//! Wakes readers when something was stored, by this process or another. Uses `store`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;

use crate::store::{Change, Store};

#[derive(Default)]
pub struct Events(Mutex<HashMap<Change, watch::Sender<()>>>);

/// Make one before reading, so that a change between the read and the wait is not missed.
pub struct Watch {
    events: Arc<Events>,
    change: Change,
    receiver: watch::Receiver<()>,
}

impl Events {
    pub fn start(store: &Store) -> Arc<Self> {
        let (events, mut changes) = (Arc::<Self>::default(), store.changes());
        let relay = events.clone();
        tokio::spawn(async move {
            loop {
                let received = changes.recv().await;
                let watched = relay.0.lock();
                match received {
                    Ok(changes) => changes
                        .iter()
                        .filter_map(|change| watched.get(change))
                        .for_each(|sender| sender.send_replace(())),
                    Err(RecvError::Lagged(_)) => watched.values().for_each(|sender| sender.send_replace(())),
                    Err(RecvError::Closed) => break,
                }
            }
        });
        events
    }

    pub fn watch(self: &Arc<Self>, change: Change) -> Watch {
        let receiver = self.0.lock().entry(change).or_default().subscribe();
        Watch { events: self.clone(), change, receiver }
    }
}

impl Watch {
    /// Returns at the next change, or after `longest`, since a notification can be lost.
    pub async fn wait(&mut self, longest: Duration) {
        let _ = tokio::time::timeout(longest, self.receiver.changed()).await;
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watched = self.events.0.lock();
        if watched.get(&self.change).is_some_and(|sender| sender.receiver_count() == 1) {
            watched.remove(&self.change);
        }
    }
}
