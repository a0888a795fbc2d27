//! A built-in player of any game, named by text such as `engine:level=5`.

use std::ops::Deref;
use std::sync::Arc;

use super::catalog::engines_of;
use super::strategy::Random;
use super::{Choice, EngineSettings, LoadFile, Strategy};
use crate::game::{GameId, State};

#[derive(Clone)]
pub struct BuiltIn {
    name: String,
    strategy: Arc<dyn Strategy>,
}

impl BuiltIn {
    pub const NAMES: [&str; 3] = ["random", "heuristic", "engine"];
    /// It has the same rating in every game, so its play never changes.
    pub const ANCHOR: &str = "heuristic";
    pub const ANCHOR_RATING: f64 = 1000.0;

    pub fn is_named_by(text: &str) -> bool {
        let name = text.split(':').next().unwrap_or_default().trim();
        Self::NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn parse(game: GameId, text: &str, load: LoadFile) -> Result<Self, String> {
        let (family, settings) = text.split_once(':').unwrap_or((text, ""));
        let family = family.trim().to_ascii_lowercase();
        let mut settings = EngineSettings::parse(settings)?;
        let engines = engines_of(game);
        let strategy: Arc<dyn Strategy> = match family.as_str() {
            "random" => Arc::new(Random),
            "heuristic" => engines.heuristic(game, &mut settings)?,
            "engine" if engines.can_search(game) => engines.engine(game, &mut settings, load)?,
            "engine" => return Err(format!("{game} hides something, so it has no engine: choose random or heuristic")),
            _ => return Err(format!("{family:?} is not a built-in player: choose {}", Self::NAMES.join(", "))),
        };
        Ok(Self { name: settings.finish(&family)?, strategy })
    }

    pub fn random() -> Self {
        Self { name: "random".to_owned(), strategy: Arc::new(Random) }
    }

    pub fn heuristic(game: GameId) -> Self {
        Self::parse(game, Self::ANCHOR, &|_| Ok(Vec::new())).expect("every game has a heuristic")
    }

    /// The engine at a level from 1 to 10, in a game that has one.
    pub fn level(game: GameId, level: u32) -> Option<Self> {
        Self::parse(game, &format!("engine:level={level}"), &|_| Ok(Vec::new())).ok()
    }

    /// The one spelling of this player's text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it looks at what `game` hides from bots, which keeps it out of the ratings.
    pub fn sees_hidden_information(&self, game: GameId) -> bool {
        self.searches() && !game.info().watchable
    }

    /// An index into `choice.moves`, which is not empty.
    pub fn choose(&self, position: &dyn State, choice: &Choice) -> usize {
        let (chosen, count) = (self.strategy.choose(position, choice), choice.moves.len());
        chosen.filter(|&index| index < count).unwrap_or((choice.entropy % count.max(1) as u64) as usize)
    }
}

impl Deref for BuiltIn {
    type Target = dyn Strategy;

    fn deref(&self) -> &Self::Target {
        &*self.strategy
    }
}
