//! The match record: enough to replay a match and rebuild every request.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{FaultKind, Timestamp};
use crate::game::{Dice, GameId, Move, Options, Outcome, ScriptVersion, Seat, Seed, Setup};

/// The newest record format that this release reads, and the one it writes.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Record {
    pub format: u32,
    #[schema(value_type = String)]
    pub id: Uuid,
    pub game: GameId,
    /// The version of a scripted game. Left out for a built-in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<ScriptVersion>,
    #[schema(value_type = Object)]
    pub options: Options,
    /// By seat.
    pub players: [String; 2],
    /// By seat, on a server: the name that still finds a bot which has been removed.
    #[serde(skip)]
    pub placeholders: [Option<String>; 2],
    pub status: Status,
    pub seats: [SeatInfo; 2],
    pub rated: bool,
    #[schema(value_type = Option<String>)]
    pub tournament: Option<Uuid>,
    /// The contest whose practice ladder, final or benchmarks it belongs to. Left out if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub contest: Option<Uuid>,
    pub created_at: Timestamp,
    /// The first `board`, where it is not the game's usual one.
    pub start: Option<Value>,
    pub settings: Settings,
    pub dice_commit: String,
    /// `null` until the match has ended.
    pub dice_seed: Option<String>,
    pub result: Option<Outcome>,
    /// Left out of lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turns: Option<Vec<Turn>>,
    /// In a scripted game: what chance did, in order. Left out with the turns, and while the game hides it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chance: Option<Vec<ChanceEvent>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChanceEvent {
    /// How many turns had been played before it.
    pub turn: u32,
    pub outcome: Value,
}

impl Record {
    pub fn setup(&self) -> Result<Setup, String> {
        Setup::new(self.game, &self.options, self.start.as_ref())
    }

    /// For a record that was read from a file, where a move may be spelled in another way that its game allows.
    pub fn with_usual_spelling(mut self) -> Self {
        for turn in self.turns.iter_mut().flatten() {
            // A script may offer `null` as a move, which reads as no move at all.
            if self.script.is_some() && turn.by != By::Forfeit {
                turn.chosen.get_or_insert(Value::Null.into());
            }
            turn.chosen = turn.chosen.take().map(|chosen| self.game.rules().respell(chosen));
        }
        self
    }

    pub fn seed(&self) -> Option<Seed> {
        self.dice_seed.as_deref().and_then(Seed::from_hex)
    }

    pub fn turns(&self) -> &[Turn] {
        self.turns.as_deref().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Finished,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SeatInfo {
    pub kind: SeatKind,
    /// `null` for a player without versions.
    #[serde(default)]
    pub version: Option<u32>,
    /// Present, and true, when this seat's requests held `after`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SeatKind {
    Bot,
    BuiltIn,
    Url,
    Uci,
    Person,
    Code,
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Settings {
    pub move_ms: u32,
    pub bank_ms: u32,
    /// A seat forfeits at this many faults; 0 means never.
    pub max_faults: u32,
    pub fallback: Fallback,
    /// How long a seat may keep one match waiting off the clock. Left out at its default of 60,000.
    #[serde(default = "default_wait_ms", skip_serializing_if = "is_default_wait")]
    pub wait_ms: u32,
}

fn default_wait_ms() -> u32 {
    60_000
}

fn is_default_wait(wait_ms: &u32) -> bool {
    *wait_ms == default_wait_ms()
}

impl Settings {
    pub fn usual(game: GameId) -> Self {
        Self {
            move_ms: game.info().move_ms,
            bank_ms: 5_000,
            max_faults: 5,
            fallback: Fallback::Heuristic,
            wait_ms: default_wait_ms(),
        }
    }

    /// The move time and the whole bank.
    pub fn longest_decision(&self) -> Duration {
        Duration::from_millis(u64::from(self.move_ms) + u64::from(self.bank_ms))
    }

    /// Anyone can make a bot fault by giving it no time, so only a match with at least the usual time counts against it.
    pub fn is_fair(&self, game: GameId) -> bool {
        let usual = Self::usual(game);
        self.move_ms >= usual.move_ms && self.bank_ms >= usual.bank_ms && self.wait_ms >= usual.wait_ms
    }

    /// Whether a seat's fault number `faults` ends the match.
    pub fn forfeits_at(&self, faults: u32) -> bool {
        self.fallback == Fallback::Forfeit || (self.max_faults != 0 && faults >= self.max_faults)
    }
}

/// Settings as a user gives them: whatever is left out keeps the game's default.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsPatch {
    #[schema(minimum = 1, maximum = 600000)]
    pub move_ms: Option<u32>,
    #[schema(minimum = 0, maximum = 3600000)]
    pub bank_ms: Option<u32>,
    #[schema(minimum = 0, maximum = 10000)]
    pub max_faults: Option<u32>,
    pub fallback: Option<Fallback>,
    #[schema(minimum = 0, maximum = 600000)]
    pub wait_ms: Option<u32>,
}

impl SettingsPatch {
    pub fn over(self, game: GameId) -> Result<Settings, String> {
        let usual = Settings::usual(game);
        let within = |name: &str, given: Option<u32>, usual: u32, least: u32, most: u32| match given {
            Some(number) if number < least || number > most => {
                Err(format!("{name} cannot be {number}: give {least} to {most}"))
            }
            given => Ok(given.unwrap_or(usual)),
        };
        Ok(Settings {
            move_ms: within("move_ms", self.move_ms, usual.move_ms, 1, 600_000)?,
            bank_ms: within("bank_ms", self.bank_ms, usual.bank_ms, 0, 3_600_000)?,
            max_faults: within("max_faults", self.max_faults, usual.max_faults, 0, 10_000)?,
            fallback: self.fallback.unwrap_or(usual.fallback),
            wait_ms: within("wait_ms", self.wait_ms, usual.wait_ms, 0, 600_000)?,
        })
    }
}

/// Who moves for a player after a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    Heuristic,
    Random,
    Forfeit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Turn {
    pub seat: Seat,
    /// Left out in games without dice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dice: Option<Dice>,
    /// The chosen entry of `steps`: `[]` for a pass, `null` for a forfeit.
    #[serde(rename = "move")]
    #[schema(value_type = Move, required = false)]
    pub chosen: Option<Move>,
    pub by: By,
    /// The time spent in calls, to a tenth of a millisecond; `null` where nobody was timed.
    pub latency_ms: Option<f64>,
    pub fault: Option<FaultKind>,
    /// How long the match waited off the clock on this turn. Left out when it did not.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub waited_ms: u32,
    /// What the player said of its move. Only records of local matches have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// What the bot printed. Only records of local matches have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Player,
    Forced,
    Fallback,
    Forfeit,
}

/// Shows an enum's variant as the API spells it.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
pub(crate) use display_as_serialized;

display_as_serialized!(Status, SeatKind, Fallback, By);
