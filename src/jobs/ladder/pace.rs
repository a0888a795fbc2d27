//! When a bot wants a ladder match, how many it plays at once, and how long it waits for the right opponent.

use std::collections::HashMap;

use crate::platform::Pool;
use crate::protocol::Timestamp;
use crate::service::capacity::BotUsage;
use crate::service::limits::USUAL_LIMITS;
use crate::store::{BotId, BotKind, CallBudget};

const DAY_MS: i64 = 86_400_000;
/// The least pause between the matches of a bot whose rating has settled.
const SETTLED_PAUSE_MS: i64 = 60_000;
/// Enough to keep a bot at the usual rate busy while it keeps one place free for a rival.
const LEAST_AT_ONCE: u32 = 3;
const MOST_AT_ONCE: u32 = 24;
/// A bot gets one more match at once for each this many calls a second that it allows.
const RATE_PER_MATCH: f64 = 20.0;
const AT_ONCE_PER_LANDMARK: u32 = 64;
/// A bot with nothing to do waits for a better opponent as long as its last match took, within these bounds.
const LEAST_PATIENCE_MS: i64 = 5_000;
const MOST_PATIENCE_MS: i64 = 120_000;

/// A bot plays as fast as its limits allow until its rating has settled, and then spreads its share over the day.
pub fn wants_a_match(usage: &BotUsage, now: Timestamp) -> bool {
    // However little an uploaded bot costs, it keeps the pace of a bot with the usual limits.
    let as_usual = USUAL_LIMITS.daily_calls.filter(|_| usage.bot.kind == BotKind::Upload);
    let matches_a_day = (as_usual.map(|calls| (f64::from(calls) * usage.share(CallBudget::Ladder)) as u64))
        .or(usage.allowance(CallBudget::Ladder))
        .map(|calls| (calls / u64::from(usage.bot.game.info().expected_calls)).max(1));
    let pause = matches_a_day.map_or(0, |matches| DAY_MS / matches as i64).max(SETTLED_PAUSE_MS);
    !usage.bot.standing.settled || usage.bot.standing.ladder_at.is_none_or(|last| last.plus_ms(pause) <= now)
}

/// Matches that wait on a slow opponent take up little of a bot's time, so they count a third.
pub fn ladder_load(usage: &BotUsage) -> u32 {
    usage.ladder_to_move.max(usage.ladder_matches / 3)
}

/// How many more ladder matches a bot can start now. If another match `is_awaiting` it, one place is left for that.
pub fn room_of_bot(usage: &BotUsage, is_awaiting: bool) -> u32 {
    let by_rate =
        usage.in_force.limits.rate.map_or(MOST_AT_ONCE, |rate| LEAST_AT_ONCE + (rate / RATE_PER_MATCH) as u32);
    // A new bot starts with few at once, so that each result can guide the choice of the next opponent.
    let by_results = 2 + usage.bot.standing.matches.min(MOST_AT_ONCE.into()) as u32;
    let at_once = if usage.bot.standing.settled { 1 } else { by_rate.min(by_results).min(MOST_AT_ONCE) };
    at_once.saturating_sub(ladder_load(usage)).min(usage.room().saturating_sub(is_awaiting.into()))
}

/// A landmark that searches for long gets few matches, since people's opponents wait for the same threads.
pub fn room_of_landmark(usage: &BotUsage, is_slow: bool) -> u32 {
    let at_once = if is_slow { Pool::cores() as u32 } else { AT_ONCE_PER_LANDMARK };
    at_once.saturating_sub(usage.ladder_matches).min(usage.room())
}

/// Since when each bot has had nothing to do. A restart forgets it, which only makes bots wait a little longer.
#[derive(Default)]
pub struct Waits(HashMap<BotId, Wait>);

struct Wait {
    /// When the bot's last ladder match started.
    after: Option<Timestamp>,
    since: Timestamp,
}

impl Waits {
    pub fn is_patient(&mut self, usage: &BotUsage, now: Timestamp) -> bool {
        let (id, ladder_at) = (usage.bot.id, usage.bot.standing.ladder_at);
        if self.0.get(&id).is_some_and(|wait| wait.after != ladder_at) {
            self.0.remove(&id);
        }
        if ladder_load(usage) > 0 {
            return true;
        }
        let Wait { after, since } = *self.0.entry(id).or_insert(Wait { after: ladder_at, since: now });
        let last_match_ms = after.map_or(0, |started| since.0 - started.0);
        now < since.plus_ms(last_match_ms.clamp(LEAST_PATIENCE_MS, MOST_PATIENCE_MS))
    }
}
