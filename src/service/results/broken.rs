//! Cancels a match whose game's script has failed, and keeps the error for the administrator.

use super::finish::{MatchEnd, finish_matches};
use crate::game::RulesError;
use crate::protocol::text::excerpt;
use crate::service::{App, Result, now};
use crate::store::{Match, OpenMatch, Transaction};

const MOST_ERROR_CHARS: usize = 10_000;

pub async fn keep_error(tx: &mut Transaction, stored: &Match, error: &RulesError) -> Result<()> {
    let (game, error) = (stored.game, excerpt(&error.0, MOST_ERROR_CHARS));
    tracing::warn!(r#match = %stored.uuid, game = game.key(), error, "a game's script failed, so its match is cancelled");
    Ok(tx.insert_game_error(game, Some(stored.uuid), &error, now()).await?)
}

impl App {
    /// For a match that waits for an answer. Says whether it was still as it had been read.
    pub(in crate::service) async fn cancel_broken(&self, open: &OpenMatch, error: &RulesError) -> Result<bool> {
        let mut tx = self.store.write().await?;
        if !tx.lock_unchanged(&open.queued).await? {
            return Ok(false);
        }
        finish_matches(&mut tx, None, vec![MatchEnd { stored: open.stored.clone(), outcome: None, progress: None }])
            .await?;
        keep_error(&mut tx, &open.stored, error).await?;
        Ok(tx.commit().await.map(|()| true)?)
    }
}
