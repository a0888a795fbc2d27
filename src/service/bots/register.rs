//! Registering a bot and adding versions to it, each after a check of its URL.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::credentials::{first_secrets, needless_headers};
use super::probes::fit_concurrency;
use super::{NewVersion, NotPlaying, Registration};
use crate::game::GameId;
use crate::player::check::{Depth, Plan, Report, check};
use crate::player::remote::BotUrl;
use crate::player::{Player, Remote};
use crate::service::capacity::Capacity;
use crate::service::limits::USUAL_SETTINGS;
use crate::service::lookup::{find_own_bot, lock_bot, owned_by, write_as};
use crate::service::state::credentials;
use crate::service::{App, Error, Result, names, now};
use crate::store::{Bot, BotKind, BotSettings, Conn, NewBot, Source, Transaction, User, Window};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Registered {
    pub name: String,
    pub version: u32,
    /// The signing secret. Shown only on registration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// `null` for a polling bot.
    pub check: Option<Report>,
    /// `null` if it can start matches.
    pub not_playing: Option<NotPlaying>,
}

/// The short check, which a URL must pass to be registered.
async fn short_check(player: &dyn Player, game: GameId, settings: &BotSettings) -> Result<Report> {
    let plan = Plan { measure_concurrency: settings.auto_concurrency, ..Plan::new(game, Depth::Short) };
    let report = check(player, &plan).await?;
    if report.ok {
        return Ok(report);
    }
    Err(Error::invalid("url", format!("the bot failed its check. {}", report.advice.join("; "))))
}

fn name_taken(name: &str) -> Error {
    Error::Conflict(format!("name: {name} is taken; names must differ by more than letter case"))
}

/// A bot without a URL polls.
fn source_at(url: Option<&BotUrl>) -> Source {
    url.map_or(Source::Polling, |url| Source::Url(url.expose().to_owned()))
}

/// Counts the check's calls, and says how the bot stands after it.
async fn registered(tx: &mut Transaction, bot: Bot, check: Option<Report>) -> Result<Registered> {
    tx.add_own_calls(now().day(), bot.id, check.as_ref().map_or(0, Report::calls)).await?;
    let not_playing = NotPlaying::of(&Capacity::of(tx, vec![bot.clone()], now()).await?, &bot, true);
    Ok(Registered { name: bot.name, version: bot.version.number, secret: None, check, not_playing })
}

impl App {
    pub async fn register_bot(&self, user: &User, form: Registration) -> Result<Registered> {
        let name = names::name(&form.name)?;
        let url: Option<BotUrl> = form.url.as_deref().map(str::parse).transpose().map_err(Error::in_field("url"))?;
        let mut settings = USUAL_SETTINGS;
        if url.is_none() {
            settings.limits.concurrency = Some(1);
        }
        let mut settings = form.settings().over(BotSettings { auto_concurrency: url.is_some(), ..settings })?;
        let secrets = first_secrets(form.secret.as_deref(), form.headers.as_ref())?;
        if url.is_none() && !secrets.headers.is_empty() {
            return Err(needless_headers());
        }
        self.check_room_for_bot(&mut self.store.read().await?, user, name).await?;
        self.request_limits.probe(user)?;

        let mut report = None;
        if let Some(url) = &url {
            let unsigned =
                self.unsigned_remote(&format!("new:{}:{name}", user.id), Some(user.id), url.clone(), settings.limits);
            let remote = Remote { credentials: credentials(&secrets).into(), after: settings.after, ..unsigned };
            let passed = report.insert(short_check(&remote, form.game, &settings).await?);
            fit_concurrency(&mut settings, passed);
        }

        let mut tx = write_as(&self.store, user).await?;
        self.check_room_for_bot(&mut tx, user, name).await?;
        let secret = secrets.current.clone();
        let new = NewBot {
            kind: if url.is_some() { BotKind::Http } else { BotKind::Polling },
            name,
            key: name.to_lowercase(),
            game: form.game,
            owner_id: Some(user.id),
            settings,
            secrets: Some(secrets),
            version: 1,
            source: source_at(url.as_ref()),
        };
        let bot = tx.insert_bots(vec![new], now()).await?.pop().ok_or_else(|| name_taken(name))?;
        let registered = registered(&mut tx, bot, report).await?;
        tx.commit().await?;
        Ok(Registered { secret: Some(secret), ..registered })
    }

    async fn check_room_for_bot(&self, db: &mut Conn, user: &User, name: &str) -> Result<()> {
        if db.bot_with_key(&name.to_lowercase()).await?.is_some() {
            return Err(name_taken(name));
        }
        let most = self.policy.bots_per_user;
        if !user.admin && db.registered_bots(None, Some(user.id), Window::first(most as i64)).await?.len() >= most {
            return Err(Error::Conflict(format!(
                "you have {most} bots, the most that this server allows: remove one first"
            )));
        }
        Ok(())
    }

    pub async fn add_version(&self, user: &User, name: &str, form: NewVersion) -> Result<Registered> {
        let bot = find_own_bot(&mut self.store.read().await?, user, name).await?;
        if bot.kind == BotKind::Polling && form.url.is_some() {
            return Err(Error::invalid(
                "url",
                format!("{} is a polling bot: register another bot for a URL", bot.name),
            ));
        }
        let url: Option<BotUrl> = form
            .url
            .or(bot.version.source.url().map(str::to_owned))
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(Error::in_field("url"))?;
        self.request_limits.create(user)?;
        self.request_limits.probe(user)?;
        let source = source_at(url.as_ref());
        let mut report = None;
        if source != Source::Polling {
            let player = self.player_outside_a_match(&bot, &source).await?;
            report = Some(short_check(&*player, bot.game, &bot.settings).await?);
        }
        let mut tx = self.store.write_for(user.id).await?;
        let current = owned_by(user, lock_bot(&mut tx, name).await?)?;
        let mut bot = tx.add_version(current.id, current.version.number + 1, &source, now()).await?;
        bot.health.recover();
        bot.health.over_quota_until = None;
        report.iter_mut().for_each(|report| fit_concurrency(&mut bot.settings.0, report));
        tx.update_bot(&bot).await?;
        let registered = registered(&mut tx, bot, report).await?;
        tx.outdate_ratings([current.game]).await?;
        tx.commit().await?;
        Ok(registered)
    }
}
