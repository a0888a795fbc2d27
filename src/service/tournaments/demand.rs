//! What an entrant needs for its matches, and how long its own and its owner's daily limits make that take.
//!
//! A *unit* is a call, or for a player that the server runs a millisecond of CPU time.

use std::collections::HashMap;
use std::time::Duration;

use crate::platform::Pool;
use crate::protocol::Timestamp;
use crate::service::capacity::Capacity;
use crate::service::now;
use crate::store::{BotKind, CallBudget, Entry};

const DAY_S: f64 = 86_400.0;

/// A daily limit, and what a tournament needs of it.
#[derive(Clone, Copy)]
pub struct Quota {
    needed: u64,
    used_today: u64,
    per_day: u64,
}

impl Quota {
    /// `None` where there is no limit.
    pub fn new(needed: u64, used_today: u64, per_day: Option<u64>) -> Option<Self> {
        per_day.map(|per_day| Self { needed, used_today, per_day })
    }

    /// What does not fit into the day of `start`.
    fn shortfall(self, start: Timestamp) -> u64 {
        let used = if start.day() == now().day() { self.used_today } else { 0 };
        self.needed.saturating_sub(self.per_day.saturating_sub(used))
    }

    /// How long work that would take `unhindered` seconds takes under this limit.
    pub fn seconds(self, start: Timestamp, unhindered: f64) -> f64 {
        let (Some(later), per_day) = (self.shortfall(start).checked_sub(1), self.per_day.max(1)) else {
            return unhindered;
        };
        let until_midnight = (start.next_midnight().0 - start.0) as f64 / 1e3;
        let on_last_day = unhindered * (later % per_day + 1) as f64 / self.needed as f64;
        unhindered.max(until_midnight + (later / per_day) as f64 * DAY_S + on_last_day)
    }
}

pub struct Demand<'a> {
    pub entry: &'a Entry,
    pub kind: BotKind,
    pub matches: u64,
    pub units: u64,
    /// How long it would take at its rate and concurrency alone.
    unhindered_seconds: f64,
    own_quotas: Vec<Quota>,
    /// Those that it shares with its owner's other entries.
    owners_quotas: Vec<Quota>,
}

fn in_ms(time: Duration) -> u64 {
    time.as_millis() as u64
}

impl<'a> Demand<'a> {
    pub fn of(capacity: &Capacity, entry: &'a Entry, matches: u64, latency_ms: f64) -> Self {
        let usage = capacity.usage(entry.bot_id);
        let (kind, limits) = (usage.bot.kind, usage.in_force.limits);
        let decisions = matches * u64::from(usage.bot.game.info().expected_calls);
        let units = match kind {
            BotKind::Upload => in_ms(capacity.cpu.per_match(entry.bot_id, usage.bot.game).mul_f64(matches as f64)),
            BotKind::BuiltIn => (decisions as f64 * latency_ms) as u64,
            BotKind::Http | BotKind::BareUrl | BotKind::Polling => decisions,
        };
        let (seconds_per_unit, own_quotas) = if kind.is_limited_by_calls() {
            let by_concurrency = limits.concurrency.map_or(0.0, |at_once| latency_ms / 1e3 / f64::from(at_once));
            let daily = Quota::new(units, usage.used + usage.reserved, usage.allowance(CallBudget::Own));
            let share = Quota::new(units, usage.spent(entry.budget), usage.allowance(entry.budget));
            (limits.rate.map_or(0.0, f64::recip).max(by_concurrency), daily.into_iter().chain(share).collect())
        } else {
            (1e-3 / Pool::cores() as f64, Vec::new())
        };
        let unhindered_seconds = units as f64 * seconds_per_unit;
        Self { entry, kind, matches, units, unhindered_seconds, own_quotas, owners_quotas: Vec::new() }
    }

    fn quotas(&self) -> impl Iterator<Item = &Quota> {
        self.own_quotas.iter().chain(&self.owners_quotas)
    }

    pub fn waits(&self, start: Timestamp) -> bool {
        self.quotas().any(|quota| quota.shortfall(start) > 0)
    }

    pub fn seconds(&self, start: Timestamp) -> f64 {
        self.quotas().map(|quota| quota.seconds(start, self.unhindered_seconds)).fold(self.unhindered_seconds, f64::max)
    }

    /// A sentence, if its owner's entries together need more than a whole day's limit.
    pub fn owners_shortfall(&self) -> Option<String> {
        let Quota { needed, per_day, .. } = *self.owners_quotas.iter().find(|quota| quota.needed > quota.per_day)?;
        let owner = self.entry.owner.as_ref()?;
        Some(match self.kind {
            BotKind::Upload => {
                format!(
                    "The bots of {owner} need {} s of CPU time, and share {} s a day.",
                    needed / 1_000,
                    per_day / 1_000
                )
            }
            _ => format!("The bots of {owner} need {needed} calls, and share {per_day} a day."),
        })
    }
}

/// Adds the limits that all of an owner's bots share: one on calls, and one on CPU time.
pub fn with_owners_limits<'a>(capacity: &Capacity, mut demands: Vec<Demand<'a>>, all_matches: u64) -> Vec<Demand<'a>> {
    let group = |demand: &Demand| (demand.entry.owner_id, demand.kind == BotKind::Upload);
    let mut sums = HashMap::<_, (u64, u64)>::new();
    for demand in &demands {
        let (units, matches) = sums.entry(group(demand)).or_default();
        (*units, *matches) = (*units + demand.units, *matches + demand.matches);
    }
    for demand in demands.iter_mut().filter(|demand| demand.entry.owner_id.is_some()) {
        // Each entrant of a knockout is counted as if it went all the way, but a match has only two seats.
        let (units, seats) = sums[&group(demand)];
        let needed = (units as f64 * (2.0 * all_matches as f64 / seats.max(1) as f64).min(1.0)).round() as u64;
        let (usage, budget) = (capacity.usage(demand.entry.bot_id), demand.entry.budget);
        let quotas = if demand.kind == BotKind::Upload {
            let cpu = |budget, limit: Option<Duration>| {
                Quota::new(needed, in_ms(capacity.cpu.used(&usage.bot, budget)), limit.map(in_ms))
            };
            [cpu(Some(budget), capacity.cpu_allowance(usage, budget)), cpu(None, capacity.cpu.daily_limit(&usage.bot))]
        } else {
            [
                Quota::new(needed, capacity.owner_calls(&usage.bot), usage.in_force.owner_daily_calls.map(u64::from)),
                None,
            ]
        };
        demand.owners_quotas = quotas.into_iter().flatten().collect();
    }
    demands
}
