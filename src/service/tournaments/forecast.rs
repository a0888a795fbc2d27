//! What a tournament would cost and could tell, before it is launched.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::TournamentForm;
use super::draft::{check_plan, draft};
use crate::rating::resolvable_gap;
use crate::service::capacity::Capacity;
use crate::service::limits::USUAL_LIMITS;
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
    pub bots: Vec<BotForecast>,
    pub rated: bool,
    pub unrated_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BotForecast {
    pub bot: String,
    /// If it goes all the way.
    pub matches: u64,
    pub calls: u64,
    /// Waiting for the next day's calls included.
    pub seconds: f64,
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
            let calls = if usage.bot.kind == BotKind::BuiltIn { 0 } else { matches * expected };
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
                seconds: seconds(calls, usage.in_force.limits, latency.unwrap_or(0.0), left, per_day),
            }
        };
        let bots: Vec<_> = draft.entries.iter().map(of_entry).collect();
        let to_come = if plan.entrants > bots.len() { plan.most_matches_of(plan.entrants - 1) * expected } else { 0 };
        let usual_day = USUAL_LIMITS.daily_calls.map(u64::from);
        Ok(Forecast {
            entrants: plan.entrants,
            matches: plan.total_matches(),
            seconds: bots
                .iter()
                .map(|bot| bot.seconds)
                .fold(seconds(to_come, USUAL_LIMITS, 0.0, usual_day, usual_day), f64::max),
            resolvable_elo: resolvable_gap(2 * plan.total_matches() / plan.entrants as u64),
            calls_per_bot: bots.iter().map(|bot| bot.calls).fold(to_come, u64::max),
            bots,
            rated: draft.tournament.rated,
            unrated_reason: draft.unrated_reason,
        })
    }
}
