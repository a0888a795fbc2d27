//! What each event says, and storing it for the webhooks that asked for it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::game::whole_number;
use crate::service::standings::{StandingView, was_played};
use crate::service::{Result, now};
use crate::store::{
    Bot, Contest, Delivery, Entry, EventType, NewDelivery, PausedBy, Tournament, TournamentStatus, Transaction, UserId,
    VersionId, Webhook, WebhookFormat,
};

const FIRST_PLACES: usize = 10;

/// It is stored, so fields that are added need defaults.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
pub(super) enum Event {
    #[serde(rename = "tournament.finished")]
    TournamentFinished { id: Uuid, name: String, game: String, entrants: usize, standings: Vec<Place> },
    #[serde(rename = "contest.closed")]
    ContestClosed { id: Uuid, name: String, game: String, entries: usize },
    #[serde(rename = "contest.finished")]
    ContestFinished { id: Uuid, name: String, game: String, tournament: Option<Uuid>, standings: Vec<Place> },
    #[serde(rename = "bot.paused")]
    BotPaused { bot: String, game: String, version: u32, by: PausedBy, reason: String },
    #[serde(rename = "bot.ranked")]
    BotRanked { bot: String, game: String, version: u32, place: u32, rating: f64, low: f64, high: f64, matches: u64 },
    #[serde(rename = "webhook.test")]
    Test { id: Uuid },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Place {
    pub rank: u32,
    pub bot: String,
    pub owner: Option<String>,
    #[serde(serialize_with = "whole_number")]
    pub points: f64,
    /// By a ruling, which puts it last whatever its points.
    pub disqualified: bool,
}

impl Event {
    pub fn of(delivery: &Delivery) -> Option<Self> {
        serde_json::from_value(json!({"type": delivery.event, "data": *delivery.data})).ok()
    }

    /// The page of what it is about.
    pub fn path(&self) -> String {
        match self {
            Self::TournamentFinished { id, .. } => format!("/tournaments/{id}"),
            Self::ContestClosed { id, .. } | Self::ContestFinished { id, .. } => format!("/contests/{id}"),
            Self::BotPaused { bot, .. } | Self::BotRanked { bot, .. } => format!("/bots/{bot}"),
            Self::Test { id } => format!("/account/webhooks/{id}"),
        }
    }

    /// A test is not queued, since its request sends it.
    pub async fn store_for(&self, tx: &mut Transaction, webhook: &Webhook) -> Result<Delivery> {
        let about = match self {
            Self::TournamentFinished { id, .. } | Self::ContestFinished { id, .. } => Some(*id),
            _ => None,
        };
        let (tagged, next_attempt_at) = (json!(self), (!matches!(self, Self::Test { .. })).then(now));
        let new = NewDelivery {
            event: tagged["type"].as_str().unwrap_or_default(),
            about,
            data: &tagged["data"],
            next_attempt_at,
        };
        Ok(tx.insert_delivery(webhook, &new, now()).await?)
    }

    async fn tell(&self, tx: &mut Transaction, user_id: UserId) -> Result<()> {
        self.tell_unless(tx, user_id, |_| false).await
    }

    async fn tell_unless(
        &self,
        tx: &mut Transaction,
        user_id: UserId,
        is_spared: impl Fn(&Webhook) -> bool,
    ) -> Result<()> {
        let kind = &json!(self)["type"];
        for webhook in tx.webhooks_of(user_id).await? {
            if !is_spared(&webhook) && webhook.events.iter().any(|wanted| json!(wanted) == *kind) {
                self.store_for(tx, &webhook).await?;
            }
        }
        Ok(())
    }
}

/// A cancelled tournament is no event, and nor is the gauntlet of a contest's benchmark.
pub async fn tournament_ended(
    tx: &mut Transaction,
    tournament: &Tournament,
    entries: &[Entry],
    table: &[StandingView],
) -> Result<()> {
    let is_benchmark = match tournament.contest_id {
        Some(id) => tx.contest(id).await?.final_id != Some(tournament.id),
        None => false,
    };
    if is_benchmark || tournament.status != TournamentStatus::Finished {
        return Ok(());
    }
    let place = |row: &StandingView| {
        let entry = &entries[row.seed - 1];
        Place {
            rank: row.rank,
            bot: entry.bot.clone(),
            owner: entry.owner.clone(),
            points: row.points,
            disqualified: row.disqualified,
        }
    };
    let event = Event::TournamentFinished {
        id: tournament.uuid,
        name: tournament.name.clone(),
        game: tournament.game.to_string(),
        entrants: entries.len(),
        standings: table.iter().take(if was_played(table) { FIRST_PLACES } else { 0 }).map(place).collect(),
    };
    // A chat would get the same table twice, as the final's and as the contest's.
    let hears_of_the_contest = |webhook: &Webhook| {
        tournament.contest_id.is_some()
            && webhook.format != WebhookFormat::Plain
            && webhook.events.contains(&EventType::ContestFinished)
    };
    event.tell_unless(tx, tournament.owner_id, hears_of_the_contest).await
}

pub async fn contest_closed(tx: &mut Transaction, contest: &Contest, entries: usize) -> Result<()> {
    let event =
        Event::ContestClosed { id: contest.uuid, name: contest.name.clone(), game: contest.game.to_string(), entries };
    event.tell(tx, contest.owner_id).await
}

/// Its results must have been stored.
pub async fn contest_finished(tx: &mut Transaction, contest: &Contest) -> Result<()> {
    let best = tx.best_entries(contest.id, FIRST_PLACES).await?;
    let was_played = best.iter().filter_map(|entry| entry.result.as_ref()).any(|result| result.played > 0);
    let best = best.into_iter().filter_map(|entry| {
        let result = entry.result.filter(|_| was_played)?;
        Some(Place {
            rank: result.rank?,
            bot: entry.bot,
            owner: Some(entry.owner),
            points: result.points?,
            disqualified: result.disqualified,
        })
    });
    let event = Event::ContestFinished {
        id: contest.uuid,
        name: contest.name.clone(),
        game: contest.game.to_string(),
        tournament: contest.final_uuid,
        standings: best.collect(),
    };
    event.tell(tx, contest.owner_id).await
}

/// It does nothing unless the bot is paused.
pub async fn bot_paused(tx: &mut Transaction, bot: &Bot) -> Result<()> {
    let (Some(owner_id), Some(pause)) = (bot.owner_id, &bot.health.pause) else { return Ok(()) };
    let event = Event::BotPaused {
        bot: bot.name.clone(),
        game: bot.game.to_string(),
        version: bot.version.number,
        by: pause.by,
        reason: pause.reason.clone(),
    };
    event.tell(tx, owner_id).await
}

/// These versions have just got a place. One that has had a place before is not announced again.
pub async fn versions_placed(tx: &mut Transaction, ids: Vec<VersionId>) -> Result<()> {
    let first_timers = tx.mark_placed(ids).await?;
    for bot in tx.bots_with_ids(first_timers).await? {
        let (Some(owner_id), Some(place), Some(rated)) = (bot.owner_id, bot.standing.place, bot.standing.rated())
        else {
            continue;
        };
        let event = Event::BotRanked {
            bot: bot.name,
            game: bot.game.to_string(),
            version: bot.version.number,
            place,
            rating: rated.rating,
            low: rated.low,
            high: rated.high,
            matches: bot.standing.matches,
        };
        event.tell(tx, owner_id).await?;
    }
    Ok(())
}
