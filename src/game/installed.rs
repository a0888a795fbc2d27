//! The scripted games that this process has loaded, and the games that a server no longer offers.

use std::collections::BTreeSet;

use parking_lot::RwLock;

use super::GameId;

/// Every version, in the order in which they were loaded.
static SCRIPTED: RwLock<Vec<GameId>> = RwLock::new(Vec::new());
static RETIRED: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

impl GameId {
    /// Lets a scripted game be found by its name.
    pub fn install(self) -> Self {
        let mut scripted = SCRIPTED.write();
        if !scripted.contains(&self) {
            scripted.push(self);
        }
        self
    }

    /// Every loaded version of a scripted game, in no order.
    pub fn scripted_versions(name: &str) -> Vec<Self> {
        SCRIPTED.read().iter().copied().filter(|game| game.name() == name).collect()
    }

    /// The newest version of each scripted game, by title.
    pub(super) fn scripted() -> Vec<Self> {
        let mut games = SCRIPTED.read().clone();
        games.sort_by_key(|game| (game.name(), std::cmp::Reverse(game.version())));
        games.dedup_by_key(|game| game.name());
        games.sort_by_key(|game| game.info().title);
        games
    }

    /// A built-in game has only one.
    pub fn all_versions(self) -> Vec<Self> {
        let mut versions = Self::scripted_versions(self.name());
        if !versions.contains(&self) {
            versions.push(self);
        }
        versions
    }

    pub fn newest_version(self) -> Self {
        self.all_versions().into_iter().max_by_key(|game| game.version()).unwrap_or(self)
    }

    pub fn is_retired(self) -> bool {
        RETIRED.read().contains(self.name())
    }

    pub fn set_retired(names: BTreeSet<String>) {
        *RETIRED.write() = names;
    }
}
