//! Tells this process, and on PostgreSQL every other, what a transaction changed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, mpsc};

use super::{BotId, MatchId, ProcessId, UserId};

/// A change is only a hint to look again. It can be lost, so whoever waits for one also looks on a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Change {
    /// A match can be claimed.
    Work,
    /// A match may be able to start.
    Room,
    /// A result waits to be added to the tallies.
    Results,
    /// A match was ended while a worker held it.
    Taken,
    /// A tournament may be ready for its next round, or a contest for its next stage.
    Rounds,
    /// A bot was added, or its settings changed.
    Bots,
    /// A game was added, retired or measured.
    Games,
    Ratings,
    /// A ladder match has ended or the ratings have moved, so the ladder may have a match to start.
    Ladder,
    /// A contest has a new entry or result, so it may have a practice match to start.
    Practice,
    /// A webhook may have something to be sent.
    Deliveries,
    /// The announcement was changed.
    Site,
    /// A match has a new turn or has ended.
    Match(MatchId),
    TurnOfUser(UserId),
    TurnOfBot(BotId),
}

#[derive(Clone)]
pub(super) struct Announcer {
    watchers: broadcast::Sender<Arc<[Change]>>,
    other_processes: Option<mpsc::Sender<Vec<Change>>>,
    /// Tells this process's notifications from those of others.
    pub process: ProcessId,
}

impl Announcer {
    pub fn new() -> Self {
        Self { watchers: broadcast::Sender::new(1_024), other_processes: None, process: ProcessId(fastrand::i64(1..)) }
    }

    /// What is published from now on also goes to this receiver.
    pub fn also_for_other_processes(&mut self) -> mpsc::Receiver<Vec<Change>> {
        let (sender, receiver) = mpsc::channel(4_096);
        self.other_processes = Some(sender);
        receiver
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<[Change]>> {
        self.watchers.subscribe()
    }

    pub fn wake_watchers(&self, changes: &[Change]) {
        let _ = self.watchers.send(changes.into());
    }

    pub fn publish(&self, changes: Vec<Change>) {
        if changes.is_empty() {
            return;
        }
        self.wake_watchers(&changes);
        if let Some(other_processes) = &self.other_processes {
            let _ = other_processes.try_send(changes);
        }
    }
}
