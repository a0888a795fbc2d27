//! A bot's limits on calls: the defaults, changes to them, and what it commits to by entering a tournament.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::patch::nullable;
use super::{Error, Result};
use crate::store::{Bot, BotId, BotSettings, CommittedLimits, Conn, Limits};

pub const USUAL_LIMITS: Limits = Limits { rate: Some(10.0), concurrency: Some(8), daily_calls: Some(50_000) };
pub const NO_LIMITS: Limits = Limits { rate: None, concurrency: None, daily_calls: None };
pub const USUAL_SETTINGS: BotSettings =
    BotSettings { limits: USUAL_LIMITS, auto_concurrency: false, after: false, ladder_share: None, guest_share: 0.25 };
/// A vendor's quota covers a whole account, so one owner's bots share this many calls a day.
pub const OWNER_DAILY_CALLS: u32 = 80_000;
const MOST_DAILY_CALLS: u32 = 1_000_000_000;

/// A daily limit as a user gave it; `None` lifts it.
pub fn checked_daily_calls(field: &str, calls: Option<u32>) -> Result<Option<u32>> {
    if calls.is_some_and(|calls| calls > MOST_DAILY_CALLS) {
        return Err(Error::invalid(field, format!("give 0 to {MOST_DAILY_CALLS} calls a day, or null")));
    }
    Ok(calls)
}

/// A limit that is left out stays as it is; `null` lifts it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LimitsPatch {
    /// Calls per second, from 0.1.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0.1, maximum = 1000000)]
    pub rate: Option<Option<f64>>,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 100000)]
    pub concurrency: Option<Option<u32>>,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 1000000000)]
    pub daily_calls: Option<Option<u32>>,
}

impl LimitsPatch {
    pub fn over(self, field: &str, old: Limits) -> Result<Limits> {
        let limits = Limits {
            rate: self.rate.unwrap_or(old.rate),
            concurrency: self.concurrency.unwrap_or(old.concurrency),
            daily_calls: checked_daily_calls(
                &format!("{field}.daily_calls"),
                self.daily_calls.unwrap_or(old.daily_calls),
            )?,
        };
        if limits.rate.is_some_and(|rate| !(0.1..=1e6).contains(&rate)) {
            return Err(Error::invalid(&format!("{field}.rate"), "give 0.1 to 1000000 calls a second, or null"));
        }
        if limits.concurrency.is_some_and(|calls| !(1..=100_000).contains(&calls)) {
            return Err(Error::invalid(&format!("{field}.concurrency"), "give 1 to 100000 calls at once, or null"));
        }
        Ok(limits)
    }
}

/// The looser of two limits, where `None` is no limit.
fn looser<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.zip(b).map(|(a, b)| if a < b { b } else { a })
}

pub fn tighter<T: PartialOrd + Copy>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.zip(b).map(|(a, b)| if a < b { a } else { b }).or(a).or(b)
}

pub fn own_limits(bot: &Bot) -> CommittedLimits {
    CommittedLimits {
        limits: bot.settings.limits,
        guest_share: bot.settings.guest_share,
        owner_daily_calls: bot.owner_daily_calls,
    }
}

/// On entering a tournament a bot commits to its present limits, but to no more than the usual ones or the
/// tournament's `minimum`, whichever is higher.
pub fn committed_on_entry(bot: &Bot, minimum: Limits) -> CommittedLimits {
    fn committed<T: PartialOrd + Copy>(own: Option<T>, usual: Option<T>, minimum: Option<T>) -> Option<T> {
        tighter(own, looser(usual, minimum).or(usual))
    }
    let CommittedLimits { limits: own, guest_share, owner_daily_calls } = own_limits(bot);
    let limits = Limits {
        rate: committed(own.rate, USUAL_LIMITS.rate, minimum.rate),
        concurrency: committed(own.concurrency, USUAL_LIMITS.concurrency, minimum.concurrency),
        daily_calls: committed(own.daily_calls, USUAL_LIMITS.daily_calls, minimum.daily_calls),
    };
    CommittedLimits {
        limits,
        guest_share: guest_share.min(USUAL_SETTINGS.guest_share),
        owner_daily_calls: tighter(owner_daily_calls, Some(OWNER_DAILY_CALLS)),
    }
}

pub fn loosest(a: CommittedLimits, b: CommittedLimits) -> CommittedLimits {
    let limits = Limits {
        rate: looser(a.limits.rate, b.limits.rate),
        concurrency: looser(a.limits.concurrency, b.limits.concurrency),
        daily_calls: looser(a.limits.daily_calls, b.limits.daily_calls),
    };
    CommittedLimits {
        limits,
        guest_share: a.guest_share.max(b.guest_share),
        owner_daily_calls: looser(a.owner_daily_calls, b.owner_daily_calls),
    }
}

/// Each bot's own limits, raised to those that it committed to in running tournaments. Otherwise a bot that is
/// losing could hold a tournament up by lowering its limits.
pub async fn limits_in_force(db: &mut Conn, bots: &[Bot]) -> Result<HashMap<BotId, CommittedLimits>> {
    let mut in_force: HashMap<_, _> = bots.iter().map(|bot| (bot.id, own_limits(bot))).collect();
    for (bot_id, committed) in db.committed_limits(in_force.keys().copied().collect()).await? {
        in_force.entry(bot_id).and_modify(|in_force| *in_force = loosest(*in_force, *committed));
    }
    Ok(in_force)
}
