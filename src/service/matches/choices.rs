//! A person's decision, for a board that offers it step by step.

use std::time::Duration;

use super::{Choices, View};
use crate::service::lookup::find_match;
use crate::service::stored_match::turns_of;
use crate::service::{App, Result};
use crate::store::{Change, User};

/// How often, and how long each time, to wait for a worker to hand the turn over.
const WAITS: (u32, Duration) = (10, Duration::from_secs(1));

impl App {
    /// `None` unless the match waits for `user`, so that an answer to it is never too early.
    pub async fn choices(&self, user: &User, match_id: &str, typed: Option<&str>) -> Result<Option<Choices>> {
        let mut changed = self.events.watch(Change::TurnOfUser(user.id));
        for _ in 0..WAITS.0 {
            let mut db = self.store.snapshot().await?;
            let stored = find_match(&mut db, Some(user), match_id).await?;
            let is_waiting =
                db.queue_rows(vec![stored.id]).await?.iter().any(|queued| queued.waiting_user == Some(user.id));
            let turns = turns_of(&mut db, &stored).await?;
            drop(db);
            let choices = View::new(stored, turns, Some(user.id)).choices(typed)?;
            if is_waiting || choices.is_none() {
                return Ok(choices);
            }
            self.stopping.run_until_cancelled(changed.wait(WAITS.1)).await;
        }
        Ok(None)
    }
}
