//! Turns a stored version of a bot into a player that can be asked. Each kind of source has one arm here.

use super::limits::limits_in_force;
use super::state::credentials_of;
use super::{App, Error, Result, player_lookup};
use crate::platform::Pool;
use crate::player::remote::{BotUrl, CallLimits, SharedCredentials};
use crate::player::{BuiltInPlayer, Player, Remote, WaitingSeat};
use crate::store::{Bot, BotId, Limits, Source, UserId};

pub fn bot_of_limiter(key: &str) -> Option<BotId> {
    key.strip_prefix("bot:")?.parse().ok().map(BotId)
}

fn limiter_key(bot_id: BotId) -> String {
    format!("bot:{bot_id}")
}

pub fn call_limits(limits: Limits) -> CallLimits {
    CallLimits { rate: limits.rate, concurrency: limits.concurrency }
}

impl App {
    /// The player for a version of `bot` with this `source`. `after` says whether its requests hold that key. If it
    /// searches, it does so on `pool`.
    pub fn player(
        &self,
        bot: &Bot,
        source: &Source,
        limits: Limits,
        after: bool,
        pool: &Pool,
    ) -> Result<Box<dyn Player>> {
        self.player_with(bot, source, limits, after, pool, || self.credentials_in_use.share(bot))
    }

    /// The player for calls outside a match, such as checks. These end too soon to need changed credentials.
    pub(super) async fn player_outside_a_match(&self, bot: &Bot, source: &Source) -> Result<Box<dyn Player>> {
        if *source == Source::Polling {
            return Err(Error::Conflict(format!("{} is a polling bot, so the server cannot call it", bot.name)));
        }
        let in_force = limits_in_force(&mut self.store.read().await?, std::slice::from_ref(bot)).await?;
        self.player_with(bot, source, in_force[&bot.id].limits, bot.settings.after, &self.searches, || {
            credentials_of(bot).into()
        })
    }

    fn player_with(
        &self,
        bot: &Bot,
        source: &Source,
        limits: Limits,
        after: bool,
        pool: &Pool,
        credentials: impl FnOnce() -> SharedCredentials,
    ) -> Result<Box<dyn Player>> {
        Ok(match source {
            Source::BuiltIn(settings) => Box::new(BuiltInPlayer {
                built_in: player_lookup::parse_built_in(bot.game, settings).map_err(Error::Internal)?,
                pool: pool.clone(),
                longest: Some(player_lookup::LONGEST_SEARCH),
            }),
            Source::Polling => Box::new(WaitingSeat),
            Source::Url(url) => {
                let url = url.parse().map_err(Error::Internal)?;
                let unsigned = self.unsigned_remote(&limiter_key(bot.id), bot.owner_id, url, limits);
                Box::new(Remote { after, credentials: credentials(), ..unsigned })
            }
            Source::Removed => return Err(Error::Conflict(format!("{} was deleted", bot.name))),
        })
    }

    /// A bot at `url` whose calls count against the limiter with this key, and against its host's cap.
    pub(super) fn unsigned_remote(&self, key: &str, owner_id: Option<UserId>, url: BotUrl, limits: Limits) -> Remote {
        let (host, owner) = (url.origin().host.to_string(), owner_id.map(|id| id.0));
        let host = host.trim_end_matches('.');
        let rate = self.policy.host_rates.get(host).or(self.policy.host_rates.get("*"));
        let host_queue = rate.map(|&rate| {
            self.limiters
                .get(&format!("host:{host}"), CallLimits { rate: Some(rate), concurrency: None })
                .queue_of(owner)
        });
        Remote {
            caller: self.caller.clone(),
            availability: self.availabilities.get(owner, &url),
            url,
            credentials: SharedCredentials::default(),
            limiter: self.limiters.get(key, call_limits(limits)),
            host_queue,
            after: false,
        }
    }
}
