//! Whether a bot can start another match: its daily calls, its owner's calls or CPU time, and how busy it is.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use super::cpu_budget::CpuBudgets;
use super::limits::{limits_in_force, tighter};
use super::{Result, player_lookup};
use crate::protocol::Timestamp;
use crate::store::{Bot, BotId, BotKind, CallBudget, CommittedLimits, Conn, Limits, PausedBy, UserId};

/// A polling bot counts as connected this long after it last asked for turns.
pub const CONNECTED_MS: i64 = 15_000;
/// Matches that may wait on one built-in player. Searches share a pool with people's opponents.
const SEARCHES_AT_ONCE: u32 = 8;
const QUICK_MATCHES_AT_ONCE: u32 = 512;
/// The part of a bot's daily calls that contests' practice ladders may take.
const PRACTICE_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Gone,
    Paused,
    Offline,
    /// No worker runs its language.
    NoSandbox,
    OverQuota,
    DailyCalls,
    OwnerCalls,
    Share,
    OwnerCpu,
    CpuShare,
    /// It has as many matches as its limits can feed. Unlike the others, this soon ends by itself.
    Busy,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gone => "was removed",
            Self::Paused => "is paused",
            Self::Offline => "is not connected",
            Self::NoSandbox => "waits for a worker that runs its language, as one started with --allow-uploads does",
            Self::OwnerCpu => "has used its owner's CPU time until 00:00 UTC",
            Self::CpuShare => {
                "has used the share of its owner's CPU time that it gives to such matches, until 00:00 UTC"
            }
            Self::OverQuota => "is over its host's quota until 00:00 UTC",
            Self::DailyCalls => "has too few of its daily_calls left until 00:00 UTC",
            Self::OwnerCalls => "has too few of its owner's daily_calls left until 00:00 UTC",
            Self::Share => "has used the share of its daily_calls that it gives to such matches, until 00:00 UTC",
            Self::Busy => "is at its rate or concurrency",
        })
    }
}

/// What one bot has used of today's calls, and how many matches it has under way.
pub struct BotUsage {
    pub bot: Bot,
    /// See `limits_in_force`.
    pub in_force: CommittedLimits,
    pub used: u64,
    /// What its running matches are still expected to need.
    pub reserved: u64,
    pub ladder_matches: u32,
    /// Those of its ladder matches that wait on it.
    pub ladder_to_move: u32,
    by_budget: HashMap<CallBudget, u64>,
    /// For a player that runs on the server: how many matches may wait on it.
    at_once: Option<u32>,
    matches: u32,
    to_move: u32,
}

pub struct Capacity {
    now: Timestamp,
    by_bot: HashMap<BotId, BotUsage>,
    /// The calls that each owner's bots have used or reserved.
    by_owner: HashMap<UserId, u64>,
    pub cpu: CpuBudgets,
}

pub fn is_connected(bot: &Bot, now: Timestamp) -> bool {
    bot.health.seen_at.is_some_and(|seen| seen.plus_ms(CONNECTED_MS) >= now)
}

impl BotUsage {
    fn expected_calls(&self) -> u64 {
        if self.bot.kind.is_limited_by_calls() { self.bot.game.info().expected_calls.into() } else { 0 }
    }

    /// The part of its daily calls, or of its owner's CPU time, that `budget` may take.
    pub fn share(&self, budget: CallBudget) -> f64 {
        match budget {
            CallBudget::Own | CallBudget::Final => 1.0,
            // Practice has CPU time of its own, but a vendor counts every call.
            CallBudget::Practice => {
                if self.bot.kind == BotKind::Upload {
                    1.0
                } else {
                    PRACTICE_SHARE
                }
            }
            CallBudget::Guest => self.in_force.guest_share,
            CallBudget::Ladder => {
                self.bot.settings.ladder_share.unwrap_or(if self.bot.standing.settled { 0.1 } else { 0.5 })
            }
        }
    }

    /// The calls that it has used or reserved from `budget` today.
    pub fn spent(&self, budget: CallBudget) -> u64 {
        self.by_budget.get(&budget).copied().unwrap_or(0)
    }

    /// The calls a day that `budget` may take; `None` is any number.
    pub fn allowance(&self, budget: CallBudget) -> Option<u64> {
        let share = self.share(budget);
        self.in_force.limits.daily_calls.map(|calls| (f64::from(calls) * share) as u64).or((share == 0.0).then_some(0))
    }

    /// How many more matches its limits can feed. Only matches that wait on this bot count, so that a slow opponent
    /// does not use up its room.
    pub fn room(&self) -> u32 {
        let Limits { rate, concurrency, .. } = self.in_force.limits;
        let (most, taken) = match self.bot.kind {
            BotKind::Polling => (concurrency, self.matches),
            BotKind::BuiltIn | BotKind::Upload => (self.at_once, self.to_move),
            BotKind::Http | BotKind::BareUrl => {
                // More matches than calls at once, so that the next is ready when one ends.
                let by_concurrency = concurrency.map(|calls| calls.saturating_mul(3));
                (tighter(by_concurrency, rate.map(|rate| rate.ceil() as u32 + 1)), self.to_move)
            }
        };
        most.unwrap_or(u32::MAX).saturating_sub(taken)
    }
}

impl Capacity {
    pub async fn of(db: &mut Conn, bots: Vec<Bot>, now: Timestamp) -> Result<Self> {
        let (in_force, cpu) = (limits_in_force(db, &bots).await?, CpuBudgets::of(db, &bots, now).await?);
        let usage = |bot: Bot| {
            let at_once = match player_lookup::built_in(&bot) {
                Some(built_in) if built_in.searches() => Some(SEARCHES_AT_ONCE),
                _ if bot.kind == BotKind::BuiltIn => Some(QUICK_MATCHES_AT_ONCE),
                _ => (bot.kind == BotKind::Upload).then(|| cpu.matches_at_once(&bot)),
            };
            let in_force = in_force[&bot.id];
            (
                bot.id,
                BotUsage {
                    bot,
                    in_force,
                    used: 0,
                    reserved: 0,
                    ladder_matches: 0,
                    ladder_to_move: 0,
                    by_budget: HashMap::new(),
                    at_once,
                    matches: 0,
                    to_move: 0,
                },
            )
        };
        let mut capacity = Self { now, by_bot: bots.into_iter().map(usage).collect(), by_owner: HashMap::new(), cpu };
        for spent in db.budget_use(now.day(), in_force.keys().copied().collect()).await? {
            let expected = u64::from(spent.matches) * u64::from(spent.game.info().expected_calls);
            let (used, reserved) =
                (spent.ended_calls + spent.running_calls, expected.saturating_sub(spent.running_calls));
            if let Some(owner_id) = spent.owner_id.filter(|_| spent.kind == BotKind::Upload) {
                capacity.cpu.reserve(spent.bot_id, owner_id, spent.game, spent.budget, spent.matches);
            } else {
                capacity.charge(spent.bot_id, spent.owner_id, spent.budget, used, reserved);
            }
            capacity.occupy(spent.bot_id, spent.budget, spent.matches, spent.to_move);
        }
        Ok(capacity)
    }

    fn charge(&mut self, bot_id: BotId, owner_id: Option<UserId>, budget: CallBudget, used: u64, reserved: u64) {
        if let Some(owner) = owner_id {
            *self.by_owner.entry(owner).or_default() += used + reserved;
        }
        if let Some(usage) = self.by_bot.get_mut(&bot_id) {
            (usage.used, usage.reserved) = (usage.used + used, usage.reserved + reserved);
            *usage.by_budget.entry(budget).or_default() += used + reserved;
        }
    }

    fn occupy(&mut self, bot_id: BotId, budget: CallBudget, matches: u32, to_move: u32) {
        if let Some(usage) = self.by_bot.get_mut(&bot_id) {
            (usage.matches, usage.to_move) = (usage.matches + matches, usage.to_move + to_move);
            if budget == CallBudget::Ladder {
                (usage.ladder_matches, usage.ladder_to_move) =
                    (usage.ladder_matches + matches, usage.ladder_to_move + to_move);
            }
        }
    }

    /// Panics unless the bot was among those given to `Capacity::of`.
    pub fn usage(&self, bot_id: BotId) -> &BotUsage {
        &self.by_bot[&bot_id]
    }

    pub fn owner_calls(&self, bot: &Bot) -> u64 {
        bot.owner_id.and_then(|owner| self.by_owner.get(&owner)).copied().unwrap_or(0)
    }

    /// What keeps the bot from starting a match paid from `budget`. A bot that the server paused
    /// for its faults is kept off the ladder only: its other matches must still end.
    pub fn obstacle(&self, bot_id: BotId, budget: CallBudget) -> Option<Obstacle> {
        self.obstacle_against(bot_id, budget, None)
    }

    /// As `obstacle`, for each seat of one match. When both are one owner's, the owner's calls must cover both.
    pub fn obstacles(&self, seats: &[(BotId, CallBudget)]) -> Vec<Option<Obstacle>> {
        let opponent = |seat: usize| seats.get(seat ^ 1).map(|&(bot_id, _)| self.usage(bot_id));
        let obstacle = |(seat, &(bot_id, budget))| self.obstacle_against(bot_id, budget, opponent(seat));
        seats.iter().enumerate().map(obstacle).collect()
    }

    fn obstacle_against(&self, bot_id: BotId, budget: CallBudget, opponent: Option<&BotUsage>) -> Option<Obstacle> {
        let usage = self.usage(bot_id);
        let (bot, expected) = (&usage.bot, usage.expected_calls());
        let owners_other_seat =
            opponent.filter(|other| other.bot.owner_id == bot.owner_id).map_or(0, BotUsage::expected_calls);
        let exceeds = |spent: u64, most: Option<u64>| expected > 0 && most.is_some_and(|most| spent + expected > most);
        // After a contest's deadline its owner has no more say over an uploaded entry.
        let is_pinned = budget == CallBudget::Final && bot.kind == BotKind::Upload;
        let checks = [
            (Obstacle::Gone, if is_pinned { bot.owner_banned == Some(true) } else { bot.is_gone() }),
            (
                Obstacle::Paused,
                !is_pinned
                    && bot.health.paused_by().is_some_and(|by| by != PausedBy::Faults || budget == CallBudget::Ladder),
            ),
            (Obstacle::Offline, bot.kind == BotKind::Polling && !is_connected(bot, self.now)),
            (Obstacle::NoSandbox, !self.cpu.can_run(bot)),
            (Obstacle::OverQuota, bot.health.over_quota_until.is_some_and(|until| until > self.now)),
            (Obstacle::DailyCalls, exceeds(usage.used + usage.reserved, usage.allowance(CallBudget::Own))),
            (
                Obstacle::OwnerCalls,
                exceeds(self.owner_calls(bot) + owners_other_seat, usage.in_force.owner_daily_calls.map(u64::from)),
            ),
            (Obstacle::Share, exceeds(usage.spent(budget), usage.allowance(budget))),
        ];
        checks
            .into_iter()
            .find_map(|(obstacle, applies)| applies.then_some(obstacle))
            .or_else(|| self.cpu_obstacle(usage, budget))
            .or_else(|| (usage.room() == 0).then_some(Obstacle::Busy))
    }

    /// The CPU time a day that `budget` may take for an uploaded bot; `None` is any amount.
    pub fn cpu_allowance(&self, usage: &BotUsage, budget: CallBudget) -> Option<Duration> {
        let share = usage.share(budget);
        self.cpu.daily_limit(&usage.bot).map(|limit| limit.mul_f64(share)).or((share == 0.0).then_some(Duration::ZERO))
    }

    /// A share is of what all the owner's bots use, so that guests cannot spend the whole budget through several bots.
    fn cpu_obstacle(&self, usage: &BotUsage, budget: CallBudget) -> Option<Obstacle> {
        let bot = Some(&usage.bot).filter(|bot| bot.kind == BotKind::Upload && budget != CallBudget::Final)?;
        let shared =
            (budget != CallBudget::Own).then(|| (Obstacle::CpuShare, Some(budget), self.cpu_allowance(usage, budget)));
        let daily = budget.spends_owners_cpu().then(|| (Obstacle::OwnerCpu, None, self.cpu.daily_limit(bot)));
        let limits = daily.into_iter().chain(shared);
        let reached = limits.filter_map(|(obstacle, budget, limit)| {
            let (used, limit) = (self.cpu.used(bot, budget), limit?);
            if used >= limit {
                Some(obstacle)
            } else {
                (used + self.cpu.reserved(bot, budget) >= limit).then_some(Obstacle::Busy)
            }
        });
        reached.min()
    }

    /// Reserves calls and room for one match between these bots, and says whether there were enough.
    pub fn book(&mut self, seats: &[(BotId, CallBudget)]) -> bool {
        if self.obstacles(seats).iter().any(Option::is_some) {
            return false;
        }
        for &(bot_id, budget) in seats {
            let usage = self.usage(bot_id);
            match usage.bot.owner_id.filter(|_| usage.bot.kind == BotKind::Upload) {
                Some(owner_id) => self.cpu.reserve(bot_id, owner_id, usage.bot.game, budget, 1),
                None => self.charge(bot_id, usage.bot.owner_id, budget, 0, usage.expected_calls()),
            }
            self.occupy(bot_id, budget, 1, 1);
        }
        true
    }
}
