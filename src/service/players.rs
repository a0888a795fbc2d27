//! Turns a stored version of a bot into a player that can be asked. Each kind of source has one arm here.

use super::limits::limits_in_force;
use super::state::{Payer, credentials_of};
use super::{App, Error, Result, player_lookup};
use crate::platform::Pool;
use crate::player::remote::{BotUrl, CallLimits, SharedCredentials};
use crate::player::{BuiltInPlayer, Player, Remote, SandboxedPlayer, WaitingSeat};
use crate::store::{Bot, BotId, CallBudget, Limits, Source, UserId};

pub fn bot_of_limiter(key: &str) -> Option<BotId> {
    key.strip_prefix("bot:")?.parse().ok().map(BotId)
}

fn limiter_key(bot_id: BotId) -> String {
    format!("bot:{bot_id}")
}

pub fn call_limits(limits: Limits) -> CallLimits {
    CallLimits { rate: limits.rate, concurrency: limits.concurrency }
}

/// How a bot sits in one match.
pub struct Seating<'a> {
    pub source: &'a Source,
    pub limits: Limits,
    /// Whether its requests hold `after`.
    pub after: bool,
    pub budget: CallBudget,
    /// Where it searches, if it is built in.
    pub pool: &'a Pool,
}

impl App {
    pub fn player(&self, bot: &Bot, seating: &Seating) -> Result<Box<dyn Player>> {
        self.player_with(bot, seating, || self.credentials_in_use.share(bot))
    }

    /// The player for calls outside a match, such as checks. These end too soon to need changed credentials.
    pub(super) async fn player_outside_a_match(&self, bot: &Bot, source: &Source) -> Result<Box<dyn Player>> {
        if *source == Source::Polling {
            return Err(Error::Conflict(format!("{} is a polling bot, so the server cannot call it", bot.name)));
        }
        let limits = limits_in_force(&mut self.store.read().await?, std::slice::from_ref(bot)).await?[&bot.id].limits;
        let seating =
            Seating { source, limits, after: bot.settings.after, budget: CallBudget::Own, pool: &self.searches };
        self.player_with(bot, &seating, || credentials_of(bot).into())
    }

    fn player_with(
        &self,
        bot: &Bot,
        &Seating { source, limits, after, budget, pool }: &Seating,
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
            &Source::Upload(version_id, language) => {
                let payer = Payer { owner_id: bot.owner_id.unwrap_or_default(), budget, version_id: Some(version_id) };
                let program = self.uploads.stored_program(&self.store, version_id, language);
                Box::new(SandboxedPlayer { bot: self.uploads.bot(program, payer, pool.is_urgent())?, after })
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
