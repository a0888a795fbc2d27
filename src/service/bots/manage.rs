//! Changing, pausing and deleting a bot.

use super::credentials::patch_headers;
use super::forms::needless_headers;
use super::views::views;
use super::{BotPatch, BotView};
use crate::service::lookup::{lock_bot, not_yours};
use crate::service::results::forfeit;
use crate::service::tournaments::withdraw_entry;
use crate::service::{App, Error, Result, now, webhooks};
use crate::store::{Bot, BotKind, CallBudget, Json, Lock, Pause, PausedBy, Transaction, User};

#[derive(Clone, Copy, PartialEq)]
pub enum Retirement {
    /// Code that a contest has pinned plays on.
    Removed,
    Banned,
}

/// Takes bots out of play: they leave their contests and tournaments, and forfeit their started matches. They must be
/// locked.
pub async fn retire(tx: &mut Transaction, bots: &[Bot], why: Retirement) -> Result<()> {
    let ids: Vec<_> = bots.iter().map(|bot| bot.id).collect();
    let spares_finals = why == Retirement::Removed && bots.iter().all(|bot| bot.kind == BotKind::Upload);
    tx.lock_contests_of_bots(&ids).await?;
    tx.delete_unpinned_entries(&ids, now()).await?;
    let entered = tx.active_entries(ids.clone()).await?.iter().map(|entry| entry.tournament_id).collect();
    let mut tournaments = tx.lock_tournaments(entered).await?;
    tournaments.retain(|tournament| !(spares_finals && tournament.contest_id.is_some()));
    // Read again, since a tournament may have started before it was locked.
    for entry in tx.active_entries(ids.clone()).await? {
        if let Some(tournament) = tournaments.iter().find(|tournament| tournament.id == entry.tournament_id) {
            withdraw_entry(tx, tournament, entry).await?;
        }
    }
    let unended = tx.unended_of_bots(&ids).await?;
    let queued = tx.queue_rows(unended).await?.into_iter();
    let forfeited = queued.filter(|queued| !(spares_finals && queued.budget_a == CallBudget::Final));
    forfeit(tx, forfeited.map(|queued| queued.match_id).collect(), &ids).await
}

impl App {
    /// An administrator may pause or resume anyone's bot, and change nothing else of it.
    pub async fn update_bot(&self, user: &User, name: &str, patch: BotPatch) -> Result<BotView> {
        let mut tx = self.store.write_for(user.id).await?;
        let mut bot = lock_bot(&mut tx, name).await?;
        let is_owner = bot.owner_id == Some(user.id);
        if !(is_owner || user.admin && bot.owner_id.is_some() && patch.only_pauses()) {
            return Err(not_yours(&bot));
        }
        if patch.url.is_some() {
            return Err(Error::invalid(
                "url",
                format!("a version's URL never changes: add a version with POST /bots/{}/versions", bot.name),
            ));
        }
        if bot.kind == BotKind::Upload {
            patch.ensure_fits_an_upload()?;
        }
        bot.settings = Json(patch.over(*bot.settings)?);
        if let (Some(headers), Some(secrets)) = (&patch.headers, &mut bot.secrets) {
            patch_headers(&mut secrets.0, headers.as_ref())?;
            if bot.kind == BotKind::Polling && !secrets.headers.is_empty() {
                return Err(needless_headers());
            }
        }
        if let Some(paused) = patch.paused {
            if !user.admin && bot.health.paused_by() == Some(PausedBy::Administrator) {
                return Err(Error::Forbidden(format!(
                    "an administrator paused {}, and only one can resume it",
                    bot.name
                )));
            }
            let (by, reason) = if is_owner {
                (PausedBy::Owner, "its owner paused it")
            } else {
                (PausedBy::Administrator, "an administrator paused it")
            };
            let is_news = bot.health.paused_by() != Some(by);
            bot.health.pause = paused.then(|| Json(Pause { by, reason: reason.to_owned() }));
            if is_news {
                webhooks::bot_paused(&mut tx, &bot).await?;
            }
            (bot.health.failures, bot.health.probes, bot.health.probe_at) = (0, 0, None);
            bot.health.over_quota_until.take_if(|_| !paused);
        }
        tx.update_bot(&bot).await?;
        let view = views(&mut tx, Some(user), vec![bot.clone()]).await?.remove(0);
        tx.commit().await?;
        self.credentials_in_use.refresh(&bot);
        Ok(view)
    }

    pub async fn delete_bot(&self, user: &User, name: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        tx.take_lock(Lock::Tallies).await?;
        let bot = lock_bot(&mut tx, name).await?;
        if !bot.owner_id.is_some_and(|owner| owner == user.id || user.admin) {
            return Err(not_yours(&bot));
        }
        retire(&mut tx, std::slice::from_ref(&bot), Retirement::Removed).await?;
        tx.delete_bot(bot.id).await?;
        tx.outdate_ratings([bot.game]).await?;
        Ok(tx.commit().await?)
    }
}
