//! A position whose chance events are drawn from a seed, so that it always stands at a choice or at the end.

use serde_json::Value;

use super::{Move, Phase, Position, RulesError, Seed, Setup};

/// Rules that ask for more chance events than this in a row are taken to be looping.
pub const MOST_CHANCE_IN_A_ROW: u32 = 1_000;

#[derive(Clone)]
pub struct SeededPosition {
    position: Position,
    seed: Seed,
    chance_events: u32,
    /// `None` in a game whose turns show their chance as dice.
    latest_outcomes: Option<Vec<Value>>,
}

impl SeededPosition {
    pub fn new(setup: &Setup, seed: Seed) -> Result<Self, String> {
        let (position, latest_outcomes) = (setup.position(Some(&seed))?, (!setup.game.info().dice).then(Vec::new));
        let mut seeded = Self { position, seed, chance_events: 0, latest_outcomes };
        seeded.resolve_chance().map_err(|error| error.0)?;
        Ok(seeded)
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// What chance did after the last move, or before the first. Dice are not listed here.
    pub fn latest_outcomes(&self) -> &[Value] {
        self.latest_outcomes.as_deref().unwrap_or_default()
    }

    pub fn play(&mut self, chosen: &Move) -> Result<(), RulesError> {
        self.position.apply(chosen)?;
        self.resolve_chance()
    }

    fn resolve_chance(&mut self) -> Result<(), RulesError> {
        self.latest_outcomes.iter_mut().for_each(Vec::clear);
        for _ in 0..=MOST_CHANCE_IN_A_ROW {
            if self.position.phase() != Phase::Chance {
                return Ok(());
            }
            let index = self.position.draw_chance(&self.seed, self.chance_events);
            if let Some(outcomes) = &mut self.latest_outcomes {
                outcomes.push(self.position.chance_outcomes().swap_remove(index).0);
            }
            self.position.apply_chance(index)?;
            self.chance_events += 1;
        }
        Err(RulesError(format!("chance moved more than {MOST_CHANCE_IN_A_ROW} times in a row")))
    }
}
