//! What a match that has not ended is waiting for.

use std::collections::HashSet;

use uuid::Uuid;

use crate::game::Seat;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::lookup::find_match;
use crate::service::{App, Result, Viewer, now};
use crate::store::{BotKind, User};

/// A single match that cannot start for this long is cancelled.
pub const LONGEST_WAIT_TO_START_MS: i64 = 3_600_000;

#[derive(Default)]
pub struct Holdup {
    /// Whether the match waits for its bots to have room.
    pub is_before_start: bool,
    /// Whether a bot in it can go offline.
    pub has_polling_bot: bool,
    /// A bot's name and what keeps it from playing, such as `rex is not connected`.
    pub cause: Option<String>,
}

impl App {
    pub async fn holdup(&self, viewer: Viewer<'_>, id: &str) -> Result<Holdup> {
        let mut db = self.store.snapshot().await?;
        let stored = find_match(&mut db, viewer, id).await?;
        let Some(queued) = db.queue_rows(vec![stored.id]).await?.pop() else { return Ok(Holdup::default()) };
        let budgets = [queued.budget_a, queued.budget_b];
        let seats: Vec<_> =
            Seat::BOTH.into_iter().filter_map(|seat| Some((stored.bot(seat)?, budgets[seat.index()]))).collect();
        let bots = db.bots_with_ids(seats.iter().map(|&(bot_id, _)| bot_id).collect()).await?;
        let has_polling_bot = bots.iter().any(|bot| bot.kind == BotKind::Polling);
        if queued.admitted && !has_polling_bot {
            return Ok(Holdup::default());
        }
        let capacity = Capacity::of(&mut db, bots, now()).await?;
        // Once a match has started, a bot's limits and pauses no longer hold it up.
        let cause = seats.iter().zip(capacity.obstacles(&seats)).find_map(|(&(bot_id, _), obstacle)| {
            let obstacle = obstacle.filter(|&obstacle| !queued.admitted || obstacle == Obstacle::Offline)?;
            Some(format!("{} {obstacle}", capacity.usage(bot_id).bot.name))
        });
        Ok(Holdup { is_before_start: !queued.admitted, has_polling_bot, cause })
    }

    /// The matches in which it is this person's turn.
    pub async fn matches_waiting_for(&self, user: &User) -> Result<HashSet<Uuid>> {
        Ok(self.store.read().await?.matches_waiting_for(user.id).await?)
    }
}
