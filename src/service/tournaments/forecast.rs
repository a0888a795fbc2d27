//! What a tournament would cost and could tell, before it is launched.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::TournamentForm;
use super::draft::{check_plan, draft};
use crate::platform::Pool;
use crate::rating::resolvable_gap;
use crate::service::capacity::Capacity;
use crate::service::limits::{NO_LIMITS, USUAL_LIMITS};
use crate::service::{App, Error, Figures, Result, now};
use crate::store::{BotKind, CallBudget, Entry, Limits, User};

const DAY_S: f64 = 86_400.0;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    /// The size of the field that this is for.
    pub entrants: usize,
    pub matches: u64,
    /// At the slowest bot's limits and usual latency.
    pub seconds: f64,
    /// The smallest gap between two bots, in Elo, that would stand clear of its 95% interval.
    pub resolvable_elo: Option<f64>,
    /// The most calls that any one bot can expect.
    pub calls_per_bot: u64,
    /// The CPU time that all its uploaded bots can expect to use, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<f64>,
    pub bots: Vec<BotForecast>,
    pub rated: bool,
    pub unrated_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BotForecast {
    pub bot: String,
    /// If it goes all the way.
    pub matches: u64,
    /// 0 for a player that the server runs.
    pub calls: u64,
    /// For an uploaded bot, which is limited by this in place of calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<f64>,
    /// Waiting for the next day's calls or CPU time included.
    pub seconds: f64,
    /// Whether it needs more calls or CPU time than are left today.
    #[serde(default)]
    pub waits_for_tomorrow: bool,
}

fn seconds(calls: u64, limits: Limits, latency_ms: f64, left_today: Option<u64>, per_day: Option<u64>) -> f64 {
    let gap = limits
        .rate
        .map_or(0.0, f64::recip)
        .max(limits.concurrency.map_or(0.0, |at_once| latency_ms / 1e3 / f64::from(at_once)));
    match left_today.zip(per_day).filter(|(left, _)| calls > *left) {
        None => calls as f64 * gap,
        Some((left, per_day)) => {
            let (later, per_day) = (calls - left - 1, per_day.max(1));
            (now().next_midnight().0 - now().0) as f64 / 1e3
                + (later / per_day) as f64 * DAY_S
                + (later % per_day + 1) as f64 * gap
        }
    }
}

/// It counts in milliseconds of CPU time, as if each were a call that one of the cores makes.
fn of_upload(capacity: &Capacity, entry: &Entry, matches: u64) -> BotForecast {
    let (usage, cpu) = (capacity.usage(entry.bot_id), &capacity.cpu);
    let needed = cpu.per_match(entry.bot_id, usage.bot.game).mul_f64(matches as f64);
    let per_day = capacity.cpu_allowance(usage, entry.budget);
    let left_of_all = cpu.daily_limit(&usage.bot).map(|limit| limit.saturating_sub(cpu.used(&usage.bot, None)));
    let left_of_share = per_day.map(|share| share.saturating_sub(cpu.used(&usage.bot, Some(entry.budget))));
    let in_ms = |time: Duration| time.as_millis() as u64;
    let cores = Limits { concurrency: Some(Pool::cores() as u32), ..NO_LIMITS };
    BotForecast {
        bot: entry.bot.clone(),
        matches,
        calls: 0,
        cpu_seconds: Some(needed.as_secs_f64()),
        waits_for_tomorrow: left_of_all.min(left_of_share).is_some_and(|left| in_ms(needed) > in_ms(left)),
        seconds: seconds(in_ms(needed), cores, 1.0, left_of_all.min(left_of_share).map(in_ms), per_day.map(in_ms)),
    }
}

impl App {
    /// Checks `form` as creating it would, and creates nothing. `entrants` is the field expected of an open
    /// entry; by default, one bot for each invitation.
    pub async fn forecast_tournament(
        &self,
        user: &User,
        form: TournamentForm,
        entrants: Option<usize>,
    ) -> Result<Forecast> {
        let openings = self.read_openings(user, &form).await?;
        // Drafting may add the row of a built-in player, so it needs a transaction. That is never committed.
        let mut tx = self.store.write_for(user.id).await?;
        let draft = draft(&mut tx, user, form, openings.starts.len()).await?;
        let to_be_invited = if draft.tournament.closes_at.is_some() { draft.invited.len() } else { 0 };
        let expected_entrants = (draft.bots.len() + to_be_invited).max(2);
        let plan = draft.tournament.rules.plan(draft.bots.len().max(entrants.unwrap_or(expected_entrants)));
        check_plan(&plan).map_err(Error::Invalid)?;
        let expected = u64::from(draft.tournament.game.info().expected_calls);
        let versions = tx.versions_with_ids(draft.bots.iter().map(|bot| bot.version.id).collect()).await?;
        let capacity = Capacity::of(&mut tx, draft.bots, now()).await?;
        let of_entry = |entry: &Entry| {
            let (usage, matches) = (capacity.usage(entry.bot_id), plan.most_matches_of(entry.entrant));
            let calls = if usage.bot.kind.is_limited_by_calls() { matches * expected } else { 0 };
            if usage.bot.kind == BotKind::Upload {
                return of_upload(&capacity, entry, matches);
            }
            let latency = versions
                .iter()
                .find(|version| version.id == entry.version_id)
                .and_then(|version| Figures::of(version).latency_ms.p50);
            let per_day = [usage.allowance(entry.budget), usage.in_force.owner_daily_calls.map(u64::from)]
                .into_iter()
                .flatten()
                .min();
            let left = usage
                .allowance(CallBudget::Own)
                .map(|most| most.saturating_sub(usage.used + usage.reserved))
                .into_iter()
                .chain(per_day)
                .min();
            BotForecast {
                bot: entry.bot.clone(),
                matches,
                calls,
                cpu_seconds: None,
                waits_for_tomorrow: left.is_some_and(|left| calls > left),
                seconds: seconds(calls, usage.in_force.limits, latency.unwrap_or(0.0), left, per_day),
            }
        };
        let bots: Vec<_> = draft.entries.iter().map(of_entry).collect();
        let to_come = if plan.entrants > bots.len() { plan.most_matches_of(plan.entrants - 1) * expected } else { 0 };
        let usual_day = USUAL_LIMITS.daily_calls.map(u64::from);
        let cpu_seconds = bots.iter().filter_map(|bot| bot.cpu_seconds).reduce(|sum, seconds| sum + seconds);
        Ok(Forecast {
            entrants: plan.entrants,
            matches: plan.total_matches(),
            seconds: bots
                .iter()
                .map(|bot| bot.seconds)
                .chain(cpu_seconds.map(|seconds| seconds / Pool::cores() as f64))
                .fold(seconds(to_come, USUAL_LIMITS, 0.0, usual_day, usual_day), f64::max),
            resolvable_elo: resolvable_gap(2 * plan.total_matches() / plan.entrants as u64),
            calls_per_bot: bots.iter().map(|bot| bot.calls).fold(to_come, u64::max),
            cpu_seconds,
            bots,
            rated: draft.tournament.rated,
            unrated_reason: draft.unrated_reason,
        })
    }
}
