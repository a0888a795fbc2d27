//! Registering a bot and adding versions to it, each after a check of its URL or its code.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::credentials::first_secrets;
use super::forms::needless_headers;
use super::probes::fit_concurrency;
use super::{BotPatch, CodeForm, NewVersion, NotPlaying, Registration};
use crate::game::GameId;
use crate::player::check::{Depth, Plan, Report, check};
use crate::player::remote::BotUrl;
use crate::player::{Player, Remote};
use crate::service::capacity::Capacity;
use crate::service::games::require_offered;
use crate::service::limits::{NO_LIMITS, USUAL_SETTINGS};
use crate::service::lookup::{find_own_bot, lock_bot, owned_by, write_as};
use crate::service::state::credentials;
use crate::service::{App, Error, Result, names, now};
use crate::store::{Bot, BotKind, BotSettings, Conn, NewBot, Source, Transaction, User, Window};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Registered {
    pub name: String,
    pub version: u32,
    /// Of an uploaded version's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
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

/// A bot without a URL polls.
fn source_at(url: Option<&BotUrl>) -> Source {
    url.map_or(Source::Polling, |url| Source::Url(url.expose().to_owned()))
}

/// Counts the check's calls, and says how the bot stands after it.
async fn registered(tx: &mut Transaction, bot: Bot, check: Option<Report>) -> Result<Registered> {
    tx.add_own_calls(now().day(), bot.id, check.as_ref().map_or(0, Report::calls)).await?;
    let not_playing = NotPlaying::of(&Capacity::of(tx, vec![bot.clone()], now()).await?, &bot, true);
    let sha256 = tx.versions_with_ids(vec![bot.version.id]).await?.pop().and_then(|version| version.sha256);
    Ok(Registered { name: bot.name, version: bot.version.number, sha256, secret: None, check, not_playing })
}

impl App {
    pub async fn register_bot(&self, user: &User, mut form: Registration) -> Result<Registered> {
        require_offered(form.game)?;
        if let Some(code) = form.code.take() {
            return self.register_upload(user, form, code).await;
        }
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
            // A limiter's key is stored, and would keep the name for a while after its owner had deleted the account.
            let key = format!("new:{}:{}", user.id, hex::encode(Sha256::digest(name)));
            let unsigned = self.unsigned_remote(&key, Some(user.id), url.clone(), settings.limits);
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
            url: url.as_ref().map(BotUrl::expose),
        };
        let bot = tx.insert_bots(vec![new], now()).await?.pop().ok_or_else(|| names::taken(name))?;
        let registered = registered(&mut tx, bot, report).await?;
        tx.commit().await?;
        Ok(Registered { secret: Some(secret), ..registered })
    }

    async fn register_upload(&self, user: &User, form: Registration, code: CodeForm) -> Result<Registered> {
        let name = names::name(&form.name)?;
        if form.url.is_some() || form.secret.is_some() {
            return Err(Error::invalid("code", "an uploaded bot has neither a url nor a secret"));
        }
        let patch = BotPatch { headers: Some(form.headers.clone()), ..form.settings() };
        patch.ensure_fits_an_upload()?;
        let settings = patch.over(BotSettings { limits: NO_LIMITS, ..USUAL_SETTINGS })?;
        self.check_room_for_bot(&mut self.store.read().await?, user, name).await?;
        self.request_limits.probe(user)?;
        let checked = self.checked_upload(user, code, form.game, settings.after).await?;

        let mut tx = write_as(&self.store, user).await?;
        self.check_room_for_bot(&mut tx, user, name).await?;
        let new = NewBot {
            kind: BotKind::Upload,
            name,
            key: name.to_lowercase(),
            game: form.game,
            owner_id: Some(user.id),
            settings,
            secrets: None,
            version: 1,
            url: None,
        };
        let bot = tx.insert_bots(vec![new], now()).await?.pop().ok_or_else(|| names::taken(name))?;
        let bot = self.store_upload(&mut tx, user, &bot, &checked).await?;
        let registered = registered(&mut tx, bot, Some(checked.1)).await?;
        tx.commit().await?;
        Ok(registered)
    }

    async fn check_room_for_bot(&self, db: &mut Conn, user: &User, name: &str) -> Result<()> {
        if let Some(bot) = db.bot_with_key(&name.to_lowercase()).await? {
            let own = || {
                Error::Conflict(format!(
                    "name: {name} is taken by a bot of yours: give that a new version, as `botyard bot update` does"
                ))
            };
            return Err(if bot.owner_id == Some(user.id) && bot.name == name { own() } else { names::taken(name) });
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
        let refuse = |field, cause: &str| Err(Error::invalid(field, format!("{} {cause}", bot.name)));
        match (bot.kind, &form.url, &form.code) {
            (BotKind::Polling, Some(_), _) => return refuse("url", "is a polling bot: register another bot for a URL"),
            (BotKind::Upload, Some(_), _) => return refuse("url", "is uploaded: register another bot for a URL"),
            (BotKind::Upload, None, None) => return refuse("code", "is uploaded, so a new version needs its code"),
            (BotKind::Http | BotKind::Polling, _, Some(_)) => {
                return refuse("code", "was not uploaded: register another bot for code");
            }
            _ => {}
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
        let mut checked = None;
        if let Some(code) = form.code {
            checked = Some(self.checked_upload(user, code, bot.game, bot.settings.after).await?);
        } else if source != Source::Polling {
            let player = self.player_outside_a_match(&bot, &source).await?;
            report = Some(short_check(&*player, bot.game, &bot.settings).await?);
        }
        let mut tx = self.store.write_for(user.id).await?;
        let current = owned_by(user, lock_bot(&mut tx, name).await?)?;
        if current.id != bot.id {
            return Err(Error::Conflict(format!("{} was removed while its new version was checked", bot.name)));
        }
        let sha256 = tx.versions_with_ids(vec![current.version.id]).await?.pop().and_then(|version| version.sha256);
        if checked.as_ref().is_some_and(|(upload, _)| Some(upload.code.sha256()) == sha256) {
            // A new version would only throw the rating away.
            let mut report = checked.map(|(_, report)| report);
            let advice = format!("the code has not changed, so version {} plays on", current.version.number);
            report.iter_mut().for_each(|report| report.advice.push(advice.clone()));
            return registered(&mut tx, current, report).await;
        }
        let mut bot = tx.add_version(current.id, current.version.number + 1, source.url(), now()).await?;
        if let Some(checked) = checked {
            bot = self.store_upload(&mut tx, user, &bot, &checked).await?;
            report = Some(checked.1);
        }
        // Under this lock a deadline either has the new version or has passed.
        tx.lock_contests_of_bots(&[bot.id]).await?;
        let at = now();
        tx.follow_newest_versions(&[bot.id], at).await?;
        let missed = tx.contests_closed_to(bot.id, at).await?.into_iter();
        if let Some(report) = &mut report {
            report.advice.extend(missed.map(|(contest, version)| {
                format!("the deadline of {contest} has passed, so version {version} plays there")
            }));
        }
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
