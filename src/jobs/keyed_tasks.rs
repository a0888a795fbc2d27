//! Slow tasks that a job runs side by side, with at most one for each key.

use std::collections::HashMap;

use futures_util::FutureExt;
use tokio::task::{Id, JoinSet};

use crate::service::{Error, Result};

pub struct KeyedTasks<K> {
    tasks: JoinSet<Result<()>>,
    keys: HashMap<Id, K>,
    most: usize,
}

impl<K: PartialEq> KeyedTasks<K> {
    pub fn new(most: usize) -> Self {
        Self { tasks: JoinSet::new(), keys: HashMap::new(), most }
    }

    /// The outcome of a task that has ended. Its key counts as busy until then, so call this before reading what is due.
    pub fn next_ended(&mut self) -> Option<Result<()>> {
        let ended = self.tasks.try_join_next_with_id()?;
        let (task, outcome) = ended.unwrap_or_else(|error| (error.id(), Err(Error::Internal(error.to_string()))));
        self.keys.remove(&task);
        Some(outcome)
    }

    /// It does nothing if the key is busy or there is no room.
    pub fn start(&mut self, key: K, task: impl Future<Output = Result<()>> + Send + 'static) {
        if self.tasks.len() < self.most && !self.keys.values().any(|busy| *busy == key) {
            self.keys.insert(self.tasks.spawn(task.boxed()).id(), key);
        }
    }
}
