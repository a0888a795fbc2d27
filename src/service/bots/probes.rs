//! Checks a registered bot when its owner asks, and probes one that was paused for its faults.

use std::time::Duration;

use crate::engine::BuiltIn;
use crate::game::Setup;
use crate::player::Remote;
use crate::player::check::concurrency::{MOST_AT_ONCE, calls_at_once};
use crate::player::check::{Depth, PastFailure, Plan, Report, check};
use crate::protocol::{BotRequest, By, Settings, Turn};
use crate::service::capacity::Capacity;
use crate::service::lookup::find_own_bot;
use crate::service::matches::{Participant, new_match};
use crate::service::stored_match::turns_of;
use crate::service::{App, Result, now, player_lookup, replay_of};
use crate::store::{
    Bot, BotKind, BotSettings, CallBudget, Conn, Json, Match, Pause, PausedBy, Source, Transaction, User,
};

/// A probe looks through this many of the bot's latest matches with faults, and repeats at most so many requests.
const MATCHES_TO_SEARCH: i64 = 30;
const MOST_PAST_FAILURES: usize = 6;
/// However long its match allowed, a probe waits no longer for one request.
const LONGEST_PROBE_CALL_MS: u32 = 10_000;

/// Requests that cost the current version its latest forfeits. The check's own samples may not show the bug.
async fn past_failures(db: &mut Conn, bot: &Bot) -> Result<Vec<PastFailure>> {
    let ids = db.matches_with_faults(bot.id, None, i64::MAX, MATCHES_TO_SEARCH).await?;
    let mut matches = db.matches_with_ids(ids).await?;
    // Rated ones first, since the pause guards the ratings and nobody chose their positions.
    matches.sort_by_key(|stored| std::cmp::Reverse((stored.rated, stored.id)));
    let mut failures = Vec::new();
    for stored in matches.iter().filter(|stored| stored.header.settings.is_fair(stored.game)) {
        if failures.len() < MOST_PAST_FAILURES {
            let turns = turns_of(db, stored).await?.unwrap_or_default();
            // A match that cannot be replayed has no request to repeat.
            failures.extend(first_and_last_fault(bot, stored, &turns).unwrap_or_default());
        }
    }
    failures.truncate(MOST_PAST_FAILURES);
    Ok(failures)
}

/// The requests of the first and the last fault, if the bot's current version forfeited this match.
fn first_and_last_fault(bot: &Bot, stored: &Match, turns: &[Turn]) -> Result<Vec<PastFailure>> {
    let is_own_forfeit = |turn: &&Turn| turn.by == By::Forfeit && stored.version(turn.seat) == Some(bot.version.id);
    let Some(&Turn { seat, .. }) = turns.last().filter(is_own_forfeit) else { return Ok(Vec::new()) };
    let mut numbers = Vec::from_iter(turns.iter().position(|turn| turn.seat == seat && turn.fault.is_some()));
    numbers.push(turns.len() - 1);
    numbers.dedup();
    let mut failures = Vec::new();
    for number in numbers {
        let replay = replay_of(stored, &turns[..number])?;
        failures.extend(replay.decision().map(|(_, decision)| {
            let time = decision.clock.time;
            // Whether requests hold `after` is as the owner has set it now, since turning it off can be the cure.
            let request = BotRequest::new(&decision, bot.settings.after);
            let limit_ms = (time.move_ms + time.bank_ms).min(LONGEST_PROBE_CALL_MS);
            PastFailure { request, limit: Duration::from_millis(limit_ms.into()) }
        }));
    }
    Ok(failures)
}

/// A polling bot can only be asked within a match, so its probe is an unrated one. Playing it out ends the pause.
async fn start_trial_match(tx: &mut Transaction, bot: &Bot) -> Result<()> {
    let is_free = Capacity::of(tx, vec![bot.clone()], now()).await?.obstacle(bot.id, CallBudget::Own).is_none();
    if is_free && tx.unended_of_bots(&[bot.id]).await?.is_empty() {
        let opponent = player_lookup::built_in_row(tx, bot.game, BuiltIn::heuristic(bot.game)).await?;
        let setup = Setup::usual(bot.game);
        let sides = [bot, &opponent].map(|player| Participant::bot(player, CallBudget::Own));
        tx.insert_matches(&[new_match(setup, Settings::usual(bot.game), sides)], now()).await?;
    }
    Ok(())
}

/// Lowers the bot's concurrency to what the check found that it can take. If its owner chose a higher one, the check fails.
pub(super) fn fit_concurrency(settings: &mut BotSettings, report: &mut Report) {
    let given = settings.limits.concurrency.map_or(MOST_AT_ONCE, |limit| limit.min(MOST_AT_ONCE));
    let Some(measured) = report.concurrency.filter(|&measured| measured < given) else { return };
    let finding = format!("the bot can take {}", calls_at_once(measured));
    if settings.auto_concurrency {
        settings.limits.concurrency = Some(measured);
        report.advice.push(format!("{finding}, so its concurrency is set to {measured}"));
    } else {
        report.ok = false;
        report.advice.push(format!("{finding}, and more would queue on its clock: set its concurrency to {measured}"));
    }
}

impl App {
    /// Checks the bot's current version. One that is paused for its faults also gets the requests that it failed on.
    async fn check_current_version(&self, bot: &Bot, depth: Depth) -> Result<Report> {
        let player = self.player_outside_a_match(bot, &bot.version.source).await?;
        let mut plan = Plan::new(bot.game, depth);
        if bot.health.paused_by() == Some(PausedBy::Faults) {
            plan.past_failures = past_failures(&mut self.store.read().await?, bot).await?;
        }
        if depth == Depth::Short && player.downcast::<Remote>().is_some_and(|remote| remote.availability.is_down()) {
            // It is failing right now, not sleeping, and a call that hung for a minute would hold up its matches.
            plan.wake_within = Duration::ZERO;
        }
        Ok(check(&*player, &plan).await?)
    }

    /// Probes a bot that was paused for its faults.
    pub async fn probe(&self, bot: &Bot) -> Result<()> {
        let report = match bot.version.source {
            Source::Polling => None,
            Source::Upload(_, language) if self.uploads.ensure_runs(Some(language)).is_err() => None,
            _ => Some(self.check_current_version(bot, Depth::Short).await?),
        };
        let mut tx = self.store.write().await?;
        let mut bot = tx.lock_bot(bot.id).await?;
        tx.add_own_calls(now().day(), bot.id, report.as_ref().map_or(0, Report::calls)).await?;
        if bot.health.paused_by() != Some(PausedBy::Faults)
            || bot.deleted
            || report.as_ref().is_some_and(|report| report.ok)
        {
            bot.health.resume();
        } else {
            let mut trials = report.iter().flat_map(|report| &report.checks);
            if let Some((request, fault)) = trials.find_map(|trial| Some((&trial.name, trial.fault.as_ref()?))) {
                let reason = format!(
                    "it forfeited {} matches in a row, and still fails ({request}) with {fault}",
                    bot.health.failures
                );
                bot.health.pause = Some(Json(Pause { by: PausedBy::Faults, reason }));
            }
            if bot.kind == BotKind::Polling {
                start_trial_match(&mut tx, &bot).await?;
            }
            bot.health.plan_probe();
        }
        tx.update_bot(&bot).await?;
        Ok(tx.commit().await?)
    }

    /// The whole check, as the server sees the bot. Passing it ends a pause for faults or for its host's quota.
    pub async fn check_bot(&self, user: &User, name: &str) -> Result<Report> {
        let bot = find_own_bot(&mut self.store.read().await?, user, name).await?;
        self.request_limits.probe(user)?;
        let _place = self.admit_run_of(user, &bot).await?;
        let mut report = self.check_current_version(&bot, Depth::Full).await?;
        let mut tx = self.store.write_for(user.id).await?;
        let mut bot = tx.lock_bot(bot.id).await?;
        tx.add_own_calls(now().day(), bot.id, report.calls()).await?;
        fit_concurrency(&mut bot.settings.0, &mut report);
        if report.ok {
            bot.health.resume();
            bot.health.over_quota_until = None;
        }
        tx.update_bot(&bot).await?;
        tx.commit().await?;
        Ok(report)
    }
}
