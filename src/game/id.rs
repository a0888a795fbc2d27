//! The handle by which the rest of the program refers to a game.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use super::{GameInfo, Outcome, Reason, Rules, ScriptVersion, Seat};

/// Each version of a scripted game has a handle of its own. They share a name.
#[derive(Clone, Copy)]
pub struct GameId(&'static dyn Rules);

impl GameId {
    pub const fn of(rules: &'static dyn Rules) -> Self {
        Self(rules)
    }

    pub fn rules(self) -> &'static dyn Rules {
        self.0
    }

    pub fn info(self) -> &'static GameInfo {
        self.0.info()
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn script(self) -> Option<&'static ScriptVersion> {
        Some(&self.info().script?.version)
    }

    /// The number of a scripted game's version on a server.
    pub fn version(self) -> Option<u32> {
        self.script()?.version
    }

    /// The name, with the version if there is one: `nardy` or `connect-four@2`.
    pub fn key(self) -> String {
        self.version().map_or_else(|| self.to_string(), |version| format!("{self}@{version}"))
    }

    pub fn has_notation(self) -> bool {
        self.0.notation().is_some()
    }

    /// The worst loss that the game has, as a forfeit is scored.
    pub fn worst_loss(self, loser: Seat, reason: Reason) -> Outcome {
        Outcome::win(loser.other(), self.info().top_points, reason)
    }

    /// The words that follow "wins by" or "draw by".
    pub fn describe_ending(self, reason: &Reason) -> String {
        match self.info().endings.iter().find(|(ending, _)| ending == reason) {
            Some((_, words)) => (*words).to_owned(),
            None if *reason == Reason::Abandoned => "abandonment".to_owned(),
            None => reason.to_string().replace('_', " "),
        }
    }
}

impl PartialEq for GameId {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for GameId {}

impl Ord for GameId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.name(), self.script()).cmp(&(other.name(), other.script()))
    }
}

impl PartialOrd for GameId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for GameId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name().hash(hasher);
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.key())
    }
}

impl Serialize for GameId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
