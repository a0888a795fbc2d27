//! Pauses a bot that keeps failing, probes it, and resumes it when it answers.

use super::{count_calls, find_own};
use crate::player::check::{Depth, Report, check};
use crate::protocol::FaultKind;
use crate::service::capacity::is_connected;
use crate::service::{App, Result, now};
use crate::store::{Bot, BotKind, Json, Pause, PausedBy, User};

/// Matches in a row that a bot may forfeit by faults before it is paused.
const MOST_FAILURES: u32 = 3;
const FIRST_PROBE_MS: i64 = 2_000;
const LONGEST_PROBE_GAP_MS: i64 = 3_600_000;

/// Takes in a match that the bot played out, or forfeited with `fault`. Says whether the bot changed.
pub fn note_match(bot: &mut Bot, fault: Option<FaultKind>) -> bool {
    let Some(fault) = fault else {
        let was_failing = bot.failures > 0 || bot.probes > 0;
        recover(bot);
        return was_failing;
    };
    bot.failures += 1;
    if bot.failures >= MOST_FAILURES && bot.pause.is_none() && !bot.deleted {
        let reason = format!("it forfeited {} matches in a row, the last with the fault {fault}", bot.failures);
        bot.pause = Some(Json(Pause { by: PausedBy::Faults, reason }));
        plan_probe(bot);
    }
    true
}

pub(super) fn recover(bot: &mut Bot) {
    (bot.failures, bot.probes) = (0, 0);
    resume(bot);
}

/// The count of probes stays, so a bot that passes them and fails in play rests ever longer.
fn resume(bot: &mut Bot) {
    bot.pause.take_if(|pause| pause.by == PausedBy::Faults);
    bot.probe_at = None;
}

fn plan_probe(bot: &mut Bot) {
    bot.probe_at = Some(now().plus_ms((FIRST_PROBE_MS << bot.probes.min(16)).min(LONGEST_PROBE_GAP_MS)));
    bot.probes += 1;
}

impl App {
    /// Probes a bot that was paused for its faults.
    pub async fn probe(&self, bot: &Bot) -> Result<()> {
        let report = match bot.kind {
            BotKind::Polling => None,
            _ => Some(check(&self.current_remote(bot).await?, bot.game, Depth::Short).await?),
        };
        let mut tx = self.store.write().await?;
        let mut bot = tx.bot(bot.id).await?;
        count_calls(&mut tx, &bot, report.as_ref().map_or(0, Report::calls)).await?;
        if bot.paused_by() != Some(PausedBy::Faults)
            || bot.deleted
            || report.as_ref().map_or(is_connected(&bot, now()), |report| report.ok)
        {
            resume(&mut bot);
        } else {
            if let Some(advice) = report.as_ref().and_then(|report| report.advice.first()) {
                let reason = format!("it forfeited {} matches in a row, and still fails. {advice}", bot.failures);
                bot.pause = Some(Json(Pause { by: PausedBy::Faults, reason }));
            }
            plan_probe(&mut bot);
        }
        tx.update_bot(&bot).await?;
        Ok(tx.commit().await?)
    }

    /// The whole check, as the server sees the bot. Passing it ends a pause for faults.
    pub async fn check_bot(&self, user: &User, name: &str) -> Result<Report> {
        let bot = find_own(&mut self.store.read().await?, user, name).await?;
        self.attempts.probe(user)?;
        let report = check(&self.current_remote(&bot).await?, bot.game, Depth::Full).await?;
        let mut tx = self.store.write().await?;
        let mut bot = tx.bot(bot.id).await?;
        count_calls(&mut tx, &bot, report.calls()).await?;
        if report.ok {
            resume(&mut bot);
            tx.update_bot(&bot).await?;
        }
        tx.commit().await?;
        Ok(report)
    }
}
