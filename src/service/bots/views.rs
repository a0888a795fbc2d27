//! A bot as others see it, and the rest that its owner sees.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::NotPlaying;
use crate::code::Language;
use crate::game::GameId;
use crate::protocol::Timestamp;
use crate::rating::{EloInterval, Estimate};
use crate::service::capacity::{Capacity, is_connected};
use crate::service::figures::adjusted_score;
use crate::service::lookup::{find_bot_or_placeholder, find_user_or_placeholder, version_id};
use crate::service::schemas::optional_keys;
use crate::service::{App, Error, Figures, Page, Paging, Result, Viewer, now};
use crate::store::{Bot, BotKind, BotSettings, Conn, Limits, Pause, RatingPoint};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BotView {
    pub name: String,
    pub game: GameId,
    pub kind: BotKind,
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_display_name: Option<String>,
    /// Present if the bot has been removed: the name under which it can still be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    pub rank: Option<u32>,
    /// Its rank among the ratings that are not provisional, as the site shows it.
    pub place: Option<u32>,
    pub paused: bool,
    /// `null` if it can start matches.
    pub not_playing: Option<NotPlaying>,
    /// For a polling bot: whether it is asking for turns.
    pub connected: Option<bool>,
    pub created_at: Timestamp,
    /// Of an uploaded bot's current version, as is `sha256`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    #[schema(value_type = OwnerKeys)]
    pub private: Option<Private>,
}

struct OwnerKeys;

impl ToSchema for OwnerKeys {}

impl PartialSchema for OwnerKeys {
    fn schema() -> RefOr<Schema> {
        optional_keys("Private", "The keys of `Private` are there for the owner alone.")
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Private {
    pub url: Option<String>,
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub headers: BTreeMap<String, String>,
    #[serde(flatten)]
    pub settings: BotSettings,
    /// Higher than `limits` while a running tournament holds the bot to those it entered with.
    pub limits_in_force: Limits,
    pub pause: Option<Pause>,
    pub next_probe_at: Option<Timestamp>,
    pub over_quota_until: Option<Timestamp>,
    pub today: Today,
}

/// Calls and CPU time since 00:00 UTC.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Today {
    pub calls: u64,
    /// What running matches are still expected to need.
    pub reserved: u64,
    /// Calls and reservations of all the owner's bots.
    pub owner_calls: u64,
    pub owner_daily_calls: Option<u32>,
    /// For an uploaded bot: the CPU time that all the owner's bots have used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_cpu_seconds: Option<f64>,
    /// Its limit, unless the owner is an administrator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_daily_cpu_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct VersionView {
    pub created_at: Timestamp,
    /// For the owner alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// Of an uploaded version's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Present if it is a copy of the one before, made to be rated afresh under this new version of its game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game_version: Option<u32>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Rated results against one version of another bot.
#[derive(Serialize, ToSchema)]
pub struct Rival {
    pub bot: String,
    /// Present if that bot has been removed: the name under which it can still be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    pub version: u32,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub elo: EloInterval,
    /// The share of wins with the luck of the dice taken out, over the matches analysed so far.
    pub adjusted_score: Option<Estimate>,
}

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BotFilter {
    pub game: Option<GameId>,
    /// A user's name, or `me`.
    pub owner: Option<String>,
}

fn owns(viewer: Viewer, bot: &Bot) -> bool {
    viewer.is_some_and(|viewer| bot.owner_id == Some(viewer.id))
}

fn is_registered(bot: &Bot) -> bool {
    bot.owner_id.is_some() && !bot.deleted
}

pub(super) async fn views(db: &mut Conn, viewer: Viewer<'_>, bots: Vec<Bot>) -> Result<Vec<BotView>> {
    let versions = db.versions_with_ids(bots.iter().map(|bot| bot.version.id).collect()).await?;
    let versions: HashMap<_, _> = versions.into_iter().map(|version| (version.id, version)).collect();
    let registered: Vec<_> = bots.iter().filter(|bot| is_registered(bot)).cloned().collect();
    let capacity = if registered.is_empty() { None } else { Some(Capacity::of(db, registered, now()).await?) };
    let view = |bot: Bot| {
        let capacity = capacity.as_ref().filter(|_| is_registered(&bot));
        let private = capacity.filter(|_| owns(viewer, &bot)).map(|capacity| {
            let (usage, cpu) = (capacity.usage(bot.id), Some(&capacity.cpu).filter(|_| bot.kind == BotKind::Upload));
            Private {
                url: bot.version.source.url().map(str::to_owned),
                headers: bot.secrets.as_ref().map(|secrets| secrets.headers.clone()).unwrap_or_default(),
                settings: *bot.settings,
                limits_in_force: usage.in_force.limits,
                pause: bot.health.pause.clone().map(|pause| pause.0),
                next_probe_at: bot.health.probe_at,
                over_quota_until: bot.health.over_quota_until.filter(|until| *until > now()),
                today: Today {
                    calls: usage.used,
                    reserved: usage.reserved,
                    owner_calls: capacity.owner_calls(&bot),
                    owner_daily_calls: bot.owner_daily_calls,
                    owner_cpu_seconds: cpu.map(|cpu| cpu.used(&bot, None).as_millis() as f64 / 1e3),
                    owner_daily_cpu_seconds: cpu.and_then(|cpu| cpu.daily_limit(&bot)).map(|limit| limit.as_secs()),
                },
            }
        });
        BotView {
            connected: (bot.kind == BotKind::Polling).then(|| is_connected(&bot, now())),
            paused: bot.health.pause.is_some() || bot.is_gone(),
            not_playing: capacity.and_then(|capacity| NotPlaying::of(capacity, &bot, private.is_some())),
            figures: Figures::of(&versions[&bot.version.id]),
            language: bot.version.source.language(),
            sha256: versions[&bot.version.id].sha256.clone(),
            placeholder: bot.deleted.then(|| bot.id.placeholder()),
            owner_display_name: bot.owner_display_name,
            name: bot.name,
            game: bot.game,
            kind: bot.kind,
            owner: bot.owner,
            rank: bot.standing.rank,
            place: bot.standing.place,
            created_at: bot.created_at,
            private,
        }
    };
    Ok(bots.into_iter().map(view).collect())
}

impl App {
    /// `game` tells built-in players of the same name apart.
    pub async fn bot(&self, viewer: Viewer<'_>, name: &str, game: Option<GameId>) -> Result<BotView> {
        let mut db = self.store.snapshot().await?;
        let bot = find_bot_or_placeholder(&mut db, name, game).await?;
        Ok(views(&mut db, viewer, vec![bot]).await?.remove(0))
    }

    pub async fn bots(&self, viewer: Viewer<'_>, filter: &BotFilter, paging: &Paging) -> Result<Page<BotView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let owner = match filter.owner.as_deref() {
            Some("me") => Some(viewer.ok_or_else(|| Error::Unauthorized("owner=me needs a token".to_owned()))?.id),
            Some(name) => Some(find_user_or_placeholder(&mut db, name).await?.id),
            None => None,
        };
        let Page { items, next } =
            Page::of(db.registered_bots(filter.game, owner, window).await?, window, |bot| bot.id.0);
        Ok(Page { items: views(&mut db, viewer, items).await?, next })
    }

    /// Newest first.
    pub async fn versions(
        &self,
        viewer: Viewer<'_>,
        name: &str,
        game: Option<GameId>,
        paging: &Paging,
    ) -> Result<Page<VersionView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let bot = find_bot_or_placeholder(&mut db, name, game).await?;
        let page = Page::of(db.versions_of(bot.id, window).await?, window, |version| version.number.into());
        Ok(page.map(|version| VersionView {
            figures: Figures::of(&version),
            created_at: version.created_at,
            url: version.source.url().map(str::to_owned).filter(|_| owns(viewer, &bot)),
            language: version.source.language(),
            sha256: version.sha256,
            game_version: version.game_version,
        }))
    }

    pub async fn rating_history(
        &self,
        name: &str,
        game: Option<GameId>,
        version: Option<u32>,
        paging: &Paging,
    ) -> Result<Page<RatingPoint>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let bot = find_bot_or_placeholder(&mut db, name, game).await?;
        let version_id = version_id(&mut db, &bot, version).await?;
        Ok(Page::of(db.rating_history(version_id, window).await?, window, |point| point.matches as i64))
    }

    pub async fn head_to_head(
        &self,
        name: &str,
        game: Option<GameId>,
        version: Option<u32>,
        paging: &Paging,
    ) -> Result<Page<Rival>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let bot = find_bot_or_placeholder(&mut db, name, game).await?;
        let version_id = version_id(&mut db, &bot, version).await?;
        Ok(Page::of(db.head_to_head(version_id, window).await?, window, |results| results.version_id.0).map(
            |results| Rival {
                elo: EloInterval::of(results.wins, results.draws, results.losses),
                adjusted_score: adjusted_score(results.judged, results.adjusted_sum, results.adjusted_squares),
                bot: results.bot,
                placeholder: results.is_removed.then(|| results.bot_id.placeholder()),
                version: results.version,
                wins: results.wins,
                draws: results.draws,
                losses: results.losses,
            },
        ))
    }
}
