//! Hands waiting decisions to the people and polling bots that ask for them.

use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;
use utoipa::IntoParams;

use super::waiting::{fetch_delay, question_of, referee_of};
use crate::game::{Perspective, RulesError};
use crate::service::capacity::{CONNECTED_MS, is_connected};
use crate::service::limits::limits_in_force;
use crate::service::lookup::find_own_bot;
use crate::service::{App, Error, Page, Paging, Result, now};
use crate::store::{Bot, BotKind, Change, FetchedDecision, OpenMatch, User};

const LONGEST_WAIT_S: u32 = 60;
/// The most decisions that a bot without a limit on its concurrency can have fetched at once.
const MOST_AT_ONCE: u32 = 10_000;
/// A polling bot's presence is written down at most this often.
const SEEN_EVERY_MS: i64 = CONNECTED_MS / 3;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TurnsQuery {
    /// Your polling bot's decisions, instead of your own.
    pub bot: Option<String>,
    /// Seconds to hold the request until there is a decision; more than 60 counts as 60.
    pub wait: Option<u32>,
    /// Leave out a bot's decisions that it has fetched before.
    pub new: Option<bool>,
}

/// The request for a waiting decision, and what starts its clock. The inner error is that of a script, in `after`.
fn offer(open: &OpenMatch) -> Result<std::result::Result<(Box<RawValue>, FetchedDecision<'_>), RulesError>> {
    let (OpenMatch { stored, queued, .. }, referee) = (open, referee_of(open)?);
    let question = question_of(&referee)?;
    let perspective = if queued.waiting_user.is_some() {
        Perspective::Person(question.seat)
    } else {
        Perspective::Bot(question.seat)
    };
    let body = question.decision.request(perspective, stored.header.seats[question.seat.index()].after);
    let request = RawValue::from_string(body).map_err(|error| Error::Internal(error.to_string()))?;
    let (limit_ms, delay_ms) = (question.limit.as_millis() as i64, fetch_delay(queued, question.wait));
    Ok(question.decision.position.failure().map_or(Ok((request, FetchedDecision { queued, limit_ms, delay_ms })), Err))
}

impl App {
    /// The requests that wait for `user` or their polling bot. Fetching one starts a bot's clock.
    pub async fn waiting_turns(&self, user: &User, query: &TurnsQuery, paging: &Paging) -> Result<Page<Box<RawValue>>> {
        let limit = paging.window()?.limit - 1;
        let until = Instant::now() + Duration::from_secs(query.wait.unwrap_or(0).min(LONGEST_WAIT_S).into());
        let mut bot = match &query.bot {
            Some(name) => Some(find_own_bot(&mut self.store.read().await?, user, name).await?),
            None => None,
        };
        if let Some(bot) = bot.as_ref().filter(|bot| bot.kind != BotKind::Polling) {
            return Err(Error::invalid(
                "bot",
                format!("{} does not poll; register a bot without a URL or code for that", bot.name),
            ));
        }
        let mut changed =
            self.events.watch(bot.as_ref().map_or(Change::TurnOfUser(user.id), |bot| Change::TurnOfBot(bot.id)));
        loop {
            let requests = match &mut bot {
                Some(bot) => self.fetch_for_bot(bot, query.new == Some(true), limit).await?,
                None => {
                    let waiting = self.store.read().await?.waiting_for_user(user.id, limit).await?;
                    self.offers_of(&waiting).await?.into_iter().map(|(request, _)| request).collect()
                }
            };
            let left = until.saturating_duration_since(Instant::now());
            if !requests.is_empty() || left.is_zero() || self.stopping.is_cancelled() {
                return Ok(Page::whole(requests));
            }
            self.stopping.run_until_cancelled(changed.wait(left.min(Duration::from_secs(2)))).await;
        }
    }

    /// Leaves out matches that cannot be read, so that they hide no others.
    async fn offers_of<'a>(&self, waiting: &'a [OpenMatch]) -> Result<Vec<(Box<RawValue>, FetchedDecision<'a>)>> {
        let (mut offers, mut damaged) = (Vec::new(), Vec::new());
        for open in waiting {
            match offer(open) {
                Ok(Ok(offer)) => offers.push(offer),
                Ok(Err(error)) => _ = self.cancel_broken(open, &error).await?,
                Err(_) => damaged.push(open.stored.id),
            }
        }
        self.hand_over_damaged(damaged).await.map(|()| offers)
    }

    async fn fetch_for_bot(&self, bot: &mut Bot, only_new: bool, limit: i64) -> Result<Vec<Box<RawValue>>> {
        if bot.health.seen_at.is_none_or(|seen| seen.plus_ms(SEEN_EVERY_MS) <= now()) {
            self.note_presence(bot).await?;
        }
        let mut waiting = self.within_concurrency(bot).await?;
        waiting.retain(|open| !only_new || open.queued.fetched_at.is_none());
        waiting.truncate(limit as usize);
        let (mut requests, mut unfetched) = (Vec::new(), Vec::new());
        for (request, decision) in self.offers_of(&waiting).await? {
            requests.push((request, decision.queued));
            if decision.queued.fetched_at.is_none() {
                unfetched.push(decision);
            }
        }
        if !unfetched.is_empty() {
            // Last, so that the time taken to write the requests is on no bot's clock.
            let mut tx = self.store.autocommit().await?;
            let started = tx.start_clocks(&unfetched, now()).await?;
            if started.len() < unfetched.len() {
                // Another request was quicker, or a deadline has moved. This makes the caller look again at once.
                tx.announce(Change::TurnOfBot(bot.id));
            }
            tx.commit().await?;
            requests.retain(|(_, queued)| queued.fetched_at.is_some() || started.contains(&queued.match_id));
        }
        Ok(requests.into_iter().map(|(request, _)| request).collect())
    }

    /// The decisions that the bot may have fetched at once.
    async fn within_concurrency(&self, bot: &Bot) -> Result<Vec<OpenMatch>> {
        let mut db = self.store.read().await?;
        let at_once = |concurrency: Option<u32>| i64::from(concurrency.unwrap_or(MOST_AT_ONCE));
        let own = at_once(bot.settings.limits.concurrency);
        let mut waiting = db.waiting_for_bot(bot.id, own + 1).await?;
        // A tournament can only raise the limit, so it is looked up only if the bot's own holds a decision back.
        if waiting.len() as i64 > own {
            let in_force =
                at_once(limits_in_force(&mut db, std::slice::from_ref(bot)).await?[&bot.id].limits.concurrency);
            if in_force > own {
                return Ok(db.waiting_for_bot(bot.id, in_force).await?);
            }
            waiting.pop();
        }
        Ok(waiting)
    }

    async fn note_presence(&self, bot: &mut Bot) -> Result<()> {
        let mut tx = self.store.autocommit().await?;
        if !is_connected(bot, now()) {
            tx.announce(Change::Room);
        }
        tx.mark_seen(bot.id, now()).await?;
        // A long poll also learns of a change to the bot's concurrency this way.
        *bot = tx.bot(bot.id).await?;
        Ok(tx.commit().await?)
    }
}
