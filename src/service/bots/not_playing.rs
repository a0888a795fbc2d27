//! Why a bot starts no matches, and until when.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::protocol::Timestamp;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::now;
use crate::store::{Bot, CallBudget, PausedBy};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NotPlaying {
    pub cause: Cause,
    /// The cause in words. The owner gets more of the details.
    pub reason: String,
    /// When it plays again by itself, or after faults is next probed; `null` if someone has to act first.
    pub until: Option<Timestamp>,
    /// Whether only the ladder leaves it out, while tournaments and challenges go on.
    pub ladder_only: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = NotPlayingCause)]
pub enum Cause {
    /// By its owner or an administrator.
    Paused,
    /// The server paused it, because it keeps failing.
    Faults,
    /// A polling bot that is not asking for turns.
    Offline,
    /// Its host says that the day's quota is spent.
    OverQuota,
    /// By its own daily limit, its owner's, or the share of it that the ladder gets.
    OutOfCalls,
    /// An uploaded bot whose owner's CPU time for the day is spent, or the share of it that the ladder gets.
    OutOfCpu,
    /// An uploaded bot whose language no worker runs.
    NoSandbox,
}

impl NotPlaying {
    /// `None` if nothing lasting holds the bot back. `capacity` must have been made for it.
    pub fn of(capacity: &Capacity, bot: &Bot, for_owner: bool) -> Option<Self> {
        let lasting = |budget| capacity.obstacle(bot.id, budget).filter(|&obstacle| obstacle != Obstacle::Busy);
        let stops_everything = lasting(CallBudget::Own);
        let usage = capacity.usage(bot.id);
        let out_of_calls = |limit: Option<u64>, spent: &str, too_low: &str| {
            if limit.is_some_and(|calls| calls < bot.game.info().expected_calls.into()) {
                (Cause::OutOfCalls, format!("{too_low} too low for a single match"), None)
            } else {
                (Cause::OutOfCalls, format!("it has used {spent}"), Some(now().next_midnight()))
            }
        };
        let out_of_cpu = |spent: &str| (Cause::OutOfCpu, format!("it has used {spent}"), Some(now().next_midnight()));
        let (cause, reason, until) = match stops_everything.or_else(|| lasting(CallBudget::Ladder))? {
            Obstacle::Busy => return None,
            Obstacle::Gone => (Cause::Paused, "its owner's account is closed".to_owned(), None),
            Obstacle::Paused => {
                let pause = bot.health.pause.as_ref()?;
                match pause.by {
                    // The stored reason can quote the bot's replies.
                    PausedBy::Faults if !for_owner => {
                        (Cause::Faults, "it forfeited several matches in a row".to_owned(), bot.health.probe_at)
                    }
                    PausedBy::Faults => (Cause::Faults, pause.reason.clone(), bot.health.probe_at),
                    PausedBy::Owner | PausedBy::Administrator => (Cause::Paused, pause.reason.clone(), None),
                }
            }
            Obstacle::Offline => (Cause::Offline, "it is not connected to ask for its turns".to_owned(), None),
            Obstacle::NoSandbox => (
                Cause::NoSandbox,
                "no worker of this server runs its language, as one started with --allow-uploads does".to_owned(),
                None,
            ),
            Obstacle::OwnerCpu => out_of_cpu("the daily CPU time that its owner's bots share"),
            Obstacle::CpuShare if usage.share(CallBudget::Ladder) == 0.0 => {
                (Cause::OutOfCpu, "it gives the ladder no share of its owner's CPU time".to_owned(), None)
            }
            Obstacle::CpuShare => out_of_cpu("the ladder's share of its owner's daily CPU time"),
            Obstacle::OverQuota => (
                Cause::OverQuota,
                "its host says that the day's quota is spent".to_owned(),
                bot.health.over_quota_until,
            ),
            Obstacle::DailyCalls => {
                out_of_calls(usage.allowance(CallBudget::Own), "its daily calls", "its daily calls are")
            }
            Obstacle::OwnerCalls => out_of_calls(
                usage.in_force.owner_daily_calls.map(u64::from),
                "the daily calls that its owner's bots share",
                "its owner's daily calls are",
            ),
            Obstacle::Share => out_of_calls(
                usage.allowance(CallBudget::Ladder),
                spent_ladder_share(bot, for_owner),
                "the ladder's share of its daily calls is",
            ),
        };
        Some(Self { cause, reason, until, ladder_only: stops_everything.is_none() })
    }
}

/// The automatic share shrinks when a rating settles, and grows again if the rating or a neighbour's moves.
fn spent_ladder_share(bot: &Bot, for_owner: bool) -> &'static str {
    if bot.standing.settled && bot.settings.ladder_share.is_none() {
        "the ladder's share of its daily calls, which is a tenth for as long as its rating stays settled"
    } else if for_owner {
        "the ladder's share of its daily calls; raise daily_calls or ladder_share to play on"
    } else {
        "the ladder's share of its daily calls"
    }
}
