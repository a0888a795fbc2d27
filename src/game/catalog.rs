//! The list of games, and finding one by its name.

use std::cell::Cell;
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use utoipa::openapi::schema::{ObjectBuilder, Type};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::chess::Variant;
use super::script::{Description, Script, samples};
use super::{GameId, Reason, nardy, unknown};

/// The built-in games, in the order in which the site lists them. The first is the default.
const GAMES: &[GameId] = &[
    nardy::NARDY,
    Variant::Chess.id(),
    Variant::Chess960.id(),
    Variant::Budyonny.id(),
    Variant::Dark.id(),
    Variant::Mines.id(),
    #[cfg(test)]
    super::toy::TOY,
];

/// Whether a sample's name loads that sample. On a server it does not: a game is there only once it was added.
static KNOWS_SAMPLES: AtomicBool = AtomicBool::new(false);

thread_local! {
    static ACCEPTS_ANY_NAME: Cell<bool> = const { Cell::new(false) };
}

impl GameId {
    pub fn built_in() -> impl Iterator<Item = Self> + Clone {
        GAMES.iter().copied()
    }

    pub fn is_built_in(self) -> bool {
        GAMES.contains(&self)
    }

    /// The built-in games, and the newest version of each scripted one.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::built_in().chain(Self::scripted())
    }

    /// Those that are not retired.
    pub fn offered() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|game| !game.is_retired())
    }

    /// The names of the games on offer, with commas between.
    pub fn names() -> String {
        Self::offered().map(Self::name).collect::<Vec<_>>().join(", ")
    }

    /// For commands that need no server.
    pub fn know_samples() {
        KNOWS_SAMPLES.store(true, Ordering::Relaxed);
    }

    /// Within `read`, the name of a game that this process lacks is no error. It gives a game that cannot be played.
    pub fn accepting_any_name<T>(read: impl FnOnce() -> T) -> T {
        let before = ACCEPTS_ANY_NAME.replace(true);
        let read = read();
        ACCEPTS_ANY_NAME.set(before);
        read
    }

    /// The opposite of `key`.
    pub fn with_key(key: &str) -> Option<Self> {
        match key.split_once('@') {
            Some((name, version)) => {
                Self::scripted_versions(name).into_iter().find(|game| game.version() == version.parse().ok())
            }
            None => Self::built_in().find(|game| game.name() == key),
        }
    }

    pub fn sample(name: &str) -> Option<Self> {
        static LOADED: [OnceLock<GameId>; samples::ALL.len()] = [const { OnceLock::new() }; samples::ALL.len()];
        let (sample, loaded) = samples::ALL.iter().zip(&LOADED).find(|(sample, _)| sample.name == name)?;
        Some(*loaded.get_or_init(|| Script::read(sample.source).expect("a sample is valid").into_game(None)))
    }

    fn named(name: &str) -> Option<Self> {
        let newest = || Self::scripted_versions(name).into_iter().max_by_key(|game| game.version());
        let sample = || KNOWS_SAMPLES.load(Ordering::Relaxed).then(|| Self::sample(name)).flatten();
        let stand_in = || (ACCEPTS_ANY_NAME.get() && Description::is_valid_name(name)).then(|| unknown::stand_in(name));
        Self::built_in().find(|game| game.name() == name).or_else(newest).or_else(sample).or_else(stand_in)
    }
}

impl Default for GameId {
    fn default() -> Self {
        GAMES[0]
    }
}

impl FromStr for GameId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::named(&text.trim().to_ascii_lowercase());
        found.ok_or_else(|| format!("unknown game {text:?}: choose one of {}", Self::names()))
    }
}

impl<'de> Deserialize<'de> for GameId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

/// Scripted games add their own names, so the list is not an enum.
fn one_of_these_names(names: impl IntoIterator<Item = String>) -> RefOr<Schema> {
    let names: Vec<_> = names.into_iter().collect();
    let description = format!("One of `{}`, or any other that a scripted game gives.", names.join("`, `"));
    ObjectBuilder::new()
        .schema_type(Type::String)
        .description(Some(description))
        .examples(names.first().cloned())
        .into()
}

impl PartialSchema for GameId {
    fn schema() -> RefOr<Schema> {
        one_of_these_names(Self::built_in().map(|game| game.to_string()))
    }
}

impl ToSchema for GameId {}

impl PartialSchema for Reason {
    fn schema() -> RefOr<Schema> {
        let mut names = Vec::new();
        let by_the_rules = GameId::built_in().flat_map(|game| game.info().endings).map(|(reason, _)| reason.clone());
        for name in by_the_rules.chain(Self::OFF_THE_BOARD).map(|reason| reason.to_string()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        one_of_these_names(names)
    }
}

impl ToSchema for Reason {}
