//! Registering bots, changing them, and what their owners and everyone else can see of them.

mod calls;
mod forms;
mod health;
mod views;

pub use calls::{Call, CallFilter, Resent};
pub use forms::{BotPatch, LimitsPatch, NewVersion, Registration};
use serde::Serialize;
use utoipa::ToSchema;
pub use views::{BotFilter, BotView, Figures, Private, Rival, VersionView};

use super::capacity::{USUAL_SETTINGS, terms_in_force};
use super::{App, Error, Result, matches, names, now, roster};
use crate::engine::BuiltIn;
use crate::game::GameId;
use crate::player::check::{Depth, Report, check};
use crate::player::remote::{BotUrl, Secret};
use crate::player::{Remote, os_random};
use crate::protocol::Timestamp;
use crate::store::{Bot, BotKind, Conn, Json, NewBot, Pause, PausedBy, Purse, Secrets, User, Window};

/// How long the old secret is also signed with after a rotation.
const ROTATION_MS: i64 = 24 * 3_600_000;

#[derive(Serialize, ToSchema)]
pub struct Registered {
    pub name: String,
    pub version: u32,
    /// The signing secret. Shown only on registration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// `null` for a polling bot.
    pub check: Option<Report>,
}

#[derive(Serialize, ToSchema)]
pub struct Rotated {
    pub secret: String,
    /// Until then, requests also carry the old secret's signature.
    pub previous_until: Timestamp,
}

/// A bot named in a path. Built-in players exist once in each game, the first by default.
pub(super) async fn find(db: &mut Conn, name: &str, game: Option<GameId>) -> Result<Bot> {
    let game = game.unwrap_or(GameId::ALL[0]);
    let key = if BuiltIn::is_named_by(name) {
        roster::parse_built_in(game, name).ok().map(|built_in| roster::built_in_key(game, &built_in))
    } else {
        names::name(name).ok().map(str::to_lowercase)
    };
    let found = db.bot_with_key(&key.unwrap_or_default()).await?;
    found.ok_or_else(|| Error::NotFound(format!("there is no bot {}", names::quoted(name))))
}

pub(super) async fn find_own(db: &mut Conn, user: &User, name: &str) -> Result<Bot> {
    let bot = find(db, name, None).await?;
    if bot.owner_id == Some(user.id) { Ok(bot) } else { Err(not_yours(&bot)) }
}

fn not_yours(bot: &Bot) -> Error {
    Error::Forbidden(format!("{} is not your bot: only its owner may do this", bot.name))
}

/// Takes a bot out of play: it forfeits its started matches and leaves its tournaments.
pub(super) async fn retire(tx: &mut Conn, bot: &Bot) -> Result<()> {
    for entry in tx.standing_entries(vec![bot.id]).await? {
        super::tournaments::withdraw_entry(tx, entry).await?;
    }
    let unended = tx.unended_of_bot(bot.id).await?;
    matches::forfeit(tx, unended, bot.id).await
}

/// The short check, which a URL must pass to be registered.
async fn vet(remote: &Remote, game: GameId) -> Result<Report> {
    let report = check(remote, game, Depth::Short).await?;
    if report.ok {
        return Ok(report);
    }
    Err(Error::invalid("url", format!("the bot failed its check. {}", report.advice.join("; "))))
}

async fn count_calls(tx: &mut Conn, bot: &Bot, calls: u32) -> Result<()> {
    Ok(tx.add_usage(now().day(), vec![((bot.id, Purse::Own), calls.into())]).await?)
}

impl App {
    pub async fn register_bot(&self, user: &User, form: Registration) -> Result<Registered> {
        let name = names::name(&form.name)?;
        let url: Option<BotUrl> = form.url.as_deref().map(str::parse).transpose().map_err(Error::in_field("url"))?;
        let mut settings = USUAL_SETTINGS;
        if url.is_none() {
            settings.limits.concurrency = Some(1);
        }
        let settings = form.settings().over(settings)?;
        self.check_room_for_bot(&mut self.store.read().await?, user, name).await?;
        self.attempts.probe(user)?;

        let secret = Secret::spell(&os_random());
        let mut report = None;
        if let Some(url) = &url {
            let remote =
                self.unsigned_remote(&format!("new:{}:{name}", user.id), Some(user.id), url.clone(), settings.limits);
            let signer = secret.parse().ok().map(|secret| crate::player::remote::Signer(vec![secret]));
            report = Some(vet(&Remote { signer, after: settings.after, ..remote }, form.game).await?);
        }

        let mut tx = self.store.write().await?;
        self.check_room_for_bot(&mut tx, user, name).await?;
        let new = NewBot {
            kind: if url.is_some() { BotKind::Http } else { BotKind::Polling },
            name,
            key: &name.to_lowercase(),
            game: form.game,
            owner_id: Some(user.id),
            settings,
            secrets: Some(Secrets { current: secret.clone(), previous: None }),
            version: 1,
            url: url.as_ref().map(BotUrl::expose),
        };
        let bot =
            tx.insert_bot(new, now()).await?.ok_or_else(|| Error::Internal("a free name was taken".to_owned()))?;
        count_calls(&mut tx, &bot, report.as_ref().map_or(0, Report::calls)).await?;
        tx.commit().await?;
        Ok(Registered { name: bot.name, version: bot.version, secret: Some(secret), check: report })
    }

    async fn check_room_for_bot(&self, db: &mut Conn, user: &User, name: &str) -> Result<()> {
        if db.bot_with_key(&name.to_lowercase()).await?.is_some() {
            return Err(Error::Conflict(format!("name: {name} is taken; names must differ by more than letter case")));
        }
        let most = self.policy.bots_per_user;
        if !user.admin && db.registered_bots(None, Some(user.id), Window::first(most as i64)).await?.len() >= most {
            return Err(Error::Conflict(format!(
                "you have {most} bots, the most that this server allows: remove one first"
            )));
        }
        Ok(())
    }

    /// An administrator may pause or resume anyone's bot, and change nothing else of it.
    pub async fn update_bot(&self, user: &User, name: &str, patch: BotPatch) -> Result<BotView> {
        let mut tx = self.store.write().await?;
        let mut bot = find(&mut tx, name, None).await?;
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
        bot.settings = Json(patch.over(*bot.settings)?);
        if let Some(paused) = patch.paused {
            if !user.admin && bot.paused_by() == Some(PausedBy::Administrator) {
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
            bot.pause = paused.then(|| Json(Pause { by, reason: reason.to_owned() }));
            (bot.failures, bot.probes, bot.probe_at) = (0, 0, None);
        }
        tx.update_bot(&bot).await?;
        tx.commit().await?;
        self.bot(Some(user), name, None).await
    }

    pub async fn delete_bot(&self, user: &User, name: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        let bot = find(&mut tx, name, None).await?;
        if !bot.owner_id.is_some_and(|owner| owner == user.id || user.admin) {
            return Err(not_yours(&bot));
        }
        retire(&mut tx, &bot).await?;
        tx.delete_bot(bot.id).await?;
        tx.outdate_ratings(bot.game).await?;
        Ok(tx.commit().await?)
    }

    pub async fn add_version(&self, user: &User, name: &str, form: NewVersion) -> Result<Registered> {
        let bot = find_own(&mut self.store.read().await?, user, name).await?;
        if bot.kind == BotKind::Polling && form.url.is_some() {
            return Err(Error::invalid(
                "url",
                format!("{} is a polling bot: register another bot for a URL", bot.name),
            ));
        }
        let url: Option<BotUrl> =
            form.url.or(bot.url.clone()).as_deref().map(str::parse).transpose().map_err(Error::in_field("url"))?;
        self.attempts.create(user)?;
        self.attempts.probe(user)?;
        let report = match &url {
            Some(url) => Some(vet(&self.remote_within_limits(&bot, url.clone()).await?, bot.game).await?),
            None => None,
        };
        let mut tx = self.store.write().await?;
        let current = find_own(&mut tx, user, name).await?;
        let mut bot = tx.add_version(current.id, current.version + 1, url.as_ref().map(BotUrl::expose), now()).await?;
        health::recover(&mut bot);
        tx.update_bot(&bot).await?;
        tx.outdate_ratings(bot.game).await?;
        count_calls(&mut tx, &bot, report.as_ref().map_or(0, Report::calls)).await?;
        tx.commit().await?;
        Ok(Registered { name: bot.name, version: bot.version, secret: None, check: report })
    }

    pub async fn rotate_secret(&self, user: &User, name: &str) -> Result<Rotated> {
        let mut tx = self.store.write().await?;
        let mut bot = find_own(&mut tx, user, name).await?;
        let rotated = Rotated { secret: Secret::spell(&os_random()), previous_until: now().plus_ms(ROTATION_MS) };
        let previous = bot.secrets.map(|secrets| (secrets.0.current, rotated.previous_until));
        bot.secrets = Some(Json(Secrets { current: rotated.secret.clone(), previous }));
        tx.update_bot(&bot).await?;
        tx.commit().await?;
        Ok(rotated)
    }

    /// The bot at `url`, for calls outside a match.
    async fn remote_within_limits(&self, bot: &Bot, url: BotUrl) -> Result<Remote> {
        let terms = terms_in_force(&mut self.store.read().await?, std::slice::from_ref(bot)).await?;
        Ok(self.remote(bot, url, terms[&bot.id].limits))
    }

    /// The bot's current version, for calls outside a match.
    async fn current_remote(&self, bot: &Bot) -> Result<Remote> {
        let url = bot
            .url
            .as_deref()
            .ok_or_else(|| Error::Conflict(format!("{} is a polling bot, so the server cannot call it", bot.name)))?;
        self.remote_within_limits(bot, url.parse().map_err(Error::Internal)?).await
    }
}

pub(super) use health::note_match;
pub(super) use views::adjusted_score;
