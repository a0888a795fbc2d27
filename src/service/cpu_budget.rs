//! Each owner's daily budget of CPU time, which limits uploaded bots as calls limit the others.

use std::collections::HashMap;
use std::time::Duration;

use super::Result;
use crate::game::GameId;
use crate::protocol::Timestamp;
use crate::store::{Bot, BotId, BotKind, CallBudget, Conn, CpuUse, UserId};

/// Those that share the daily limit.
const BUDGETS: [CallBudget; 3] = [CallBudget::Own, CallBudget::Ladder, CallBudget::Guest];
/// A bot gets as many matches at once as take about this much CPU time, within the bounds below.
const WORK_AHEAD: Duration = Duration::from_secs(2);
const LEAST_AT_ONCE: u32 = 4;
const MOST_AT_ONCE: u32 = 128;

#[derive(Default)]
pub struct CpuBudgets {
    stored: CpuUse,
    /// What running matches are expected to need.
    reserved: HashMap<(UserId, CallBudget), Duration>,
}

impl CpuBudgets {
    /// It reads nothing unless one of the bots is uploaded.
    pub async fn of(db: &mut Conn, bots: &[Bot], now: Timestamp) -> Result<Self> {
        let owners: Vec<_> =
            bots.iter().filter(|bot| bot.kind == BotKind::Upload).filter_map(|bot| bot.owner_id).collect();
        let stored = if owners.is_empty() { CpuUse::default() } else { db.cpu_use(now.day(), owners).await? };
        Ok(Self { stored, reserved: HashMap::new() })
    }

    pub fn can_run(&self, bot: &Bot) -> bool {
        bot.version.source.language().is_none_or(|language| self.stored.runtimes >= language.into())
    }

    /// `None` for an administrator's bot, which has no limit.
    pub fn daily_limit(&self, bot: &Bot) -> Option<Duration> {
        (bot.owner_admin != Some(true)).then_some(self.stored.daily_limit)
    }

    /// What the owner's bots have used today from `budget`, or without one from their daily limit.
    pub fn used(&self, bot: &Bot, budget: Option<CallBudget>) -> Duration {
        sum(&self.stored.today, bot, budget)
    }

    /// As `used`, for what running matches are still to use.
    pub fn reserved(&self, bot: &Bot, budget: Option<CallBudget>) -> Duration {
        sum(&self.reserved, bot, budget)
    }

    pub fn per_match(&self, bot_id: BotId, game: GameId) -> Duration {
        self.stored.per_decision.get(&bot_id).copied().unwrap_or_default() * game.info().expected_calls
    }

    pub fn reserve(&mut self, bot_id: BotId, owner_id: UserId, game: GameId, budget: CallBudget, matches: u32) {
        let time = self.per_match(bot_id, game) * matches;
        *self.reserved.entry((owner_id, budget)).or_default() += time;
    }

    /// Quick matches need many at once, since each waits a moment to be claimed and to be stored.
    pub fn matches_at_once(&self, bot: &Bot) -> u32 {
        let per_match = Some(self.per_match(bot.id, bot.game)).filter(|time| !time.is_zero());
        per_match.map_or(0, |time| WORK_AHEAD.div_duration_f64(time) as u32).clamp(LEAST_AT_ONCE, MOST_AT_ONCE)
    }
}

fn sum(times: &HashMap<(UserId, CallBudget), Duration>, bot: &Bot, only: Option<CallBudget>) -> Duration {
    let budgets = if only.is_some() { only.as_slice() } else { &BUDGETS };
    budgets.iter().filter_map(|budget| times.get(&(bot.owner_id?, *budget))).sum()
}
