//! What a tournament would cost and could tell, before it is launched.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::TournamentForm;
use super::demand::{Demand, Quota, with_owners_limits};
use super::draft::{check_plan, draft};
use crate::platform::Pool;
use crate::protocol::Timestamp;
use crate::rating::resolvable_gap;
use crate::service::capacity::Capacity;
use crate::service::limits::USUAL_LIMITS;
use crate::service::{App, Error, Figures, Result, now};
use crate::store::{BotKind, Entry, User};

/// A warning names at most this many bots or openings.
const MOST_NAMED: usize = 5;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    /// The size of the field that this is for.
    pub entrants: usize,
    pub matches: u64,
    /// At the bots' and their owners' limits, and the bots' usual latency.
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
    /// Whether it is expected to run past its deadline, which would leave matches unplayed.
    #[serde(default)] // Release 0.1.0 sends neither this nor the rest.
    #[schema(required = true)]
    pub misses_deadline: bool,
    /// Games in `openings` that could not be read.
    #[serde(default)]
    #[schema(required = true)]
    pub skipped_openings: Vec<String>,
    /// Whatever an organiser should know before launching it, in sentences.
    #[serde(default)]
    #[schema(required = true)]
    pub warnings: Vec<String>,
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

/// The first few of `items`, and how many more there are.
fn first_few(items: &[&str], separator: &str) -> String {
    let more = items.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    items[..items.len().min(MOST_NAMED)].join(separator) + &more.unwrap_or_default()
}

fn warnings(demands: &[Demand], start: Timestamp, misses_deadline: bool, skipped_openings: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    if misses_deadline {
        warnings.push("It cannot finish before its deadline, so matches would be left unplayed.".to_owned());
    }
    let waiting: Vec<_> = demands.iter().filter(|each| each.waits(start)).map(|each| each.entry.bot.as_str()).collect();
    if !waiting.is_empty() {
        warnings.push(format!(
            "It must wait for 00:00 UTC, since too few of the day's calls or too little CPU time is left for {}.",
            first_few(&waiting, ", ")
        ));
    }
    let mut owners: Vec<_> = demands.iter().filter_map(Demand::owners_shortfall).collect();
    owners.sort();
    owners.dedup();
    warnings.extend(owners.into_iter().take(MOST_NAMED));
    if !skipped_openings.is_empty() {
        let causes: Vec<_> = skipped_openings.iter().map(String::as_str).collect();
        warnings.push(format!("Openings that cannot be read are left out: {}.", first_few(&causes, "; ")));
    }
    warnings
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
        let demand = |entry| {
            let &Entry { entrant, version_id, .. } = entry;
            let version = versions.iter().find(|version| version.id == version_id);
            let latency_ms = version.and_then(|version| Figures::of(version).latency_ms.p50).unwrap_or(0.0);
            Demand::of(&capacity, entry, plan.most_matches_of(entrant), latency_ms)
        };
        let demands = with_owners_limits(&capacity, draft.entries.iter().map(demand).collect(), plan.total_matches());
        let start = draft.tournament.closes_at.unwrap_or_else(now);
        let of_bot = |demand: &Demand| BotForecast {
            bot: demand.entry.bot.clone(),
            matches: demand.matches,
            calls: if demand.kind.is_limited_by_calls() { demand.units } else { 0 },
            cpu_seconds: (demand.kind == BotKind::Upload).then_some(demand.units as f64 / 1e3),
            seconds: demand.seconds(start),
            waits_for_tomorrow: demand.waits(start),
        };
        let bots: Vec<_> = demands.iter().map(of_bot).collect();

        // A bot that is still to enter is taken to have the usual limits.
        let to_come = if plan.entrants > bots.len() { plan.most_matches_of(plan.entrants - 1) * expected } else { 0 };
        let at_usual_rate = to_come as f64 / USUAL_LIMITS.rate.unwrap_or(f64::INFINITY);
        let usual_quota = Quota::new(to_come, 0, USUAL_LIMITS.daily_calls.map(u64::from));
        let of_newcomer = usual_quota.map_or(at_usual_rate, |quota| quota.seconds(start, at_usual_rate));
        // Uploaded and built-in players share the cores.
        let on_server = demands.iter().filter(|demand| !demand.kind.is_limited_by_calls());
        let computing = on_server.map(|demand| demand.units as f64 / 1e3).sum::<f64>() / Pool::cores() as f64;
        let seconds = bots.iter().map(|bot| bot.seconds).fold(of_newcomer.max(computing), f64::max);
        let misses_deadline =
            draft.tournament.deadline.is_some_and(|deadline| ((deadline.0 - start.0) as f64 / 1e3) < seconds);
        Ok(Forecast {
            entrants: plan.entrants,
            matches: plan.total_matches(),
            seconds,
            resolvable_elo: resolvable_gap(2 * plan.total_matches() / plan.entrants as u64),
            calls_per_bot: bots.iter().map(|bot| bot.calls).fold(to_come, u64::max),
            cpu_seconds: bots.iter().filter_map(|bot| bot.cpu_seconds).reduce(|sum, seconds| sum + seconds),
            bots,
            rated: draft.tournament.rated,
            unrated_reason: draft.unrated_reason,
            misses_deadline,
            warnings: warnings(&demands, start, misses_deadline, &openings.skipped),
            skipped_openings: openings.skipped,
        })
    }
}
