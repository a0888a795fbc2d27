//! Which engines play which game.

use super::chess::ChessEngines;
use super::game_engines::GameEngines;
use super::general::GeneralEngines;
use super::nardy::NardyEngines;
use crate::game::{GameId, Seed, Setup};

const ENGINES: [&dyn GameEngines; 2] = [&NardyEngines, &ChessEngines];

pub fn engines_of(game: GameId) -> &'static dyn GameEngines {
    ENGINES.into_iter().find(|engines| engines.plays(game)).unwrap_or(&GeneralEngines)
}

/// Whether the game has an `engine` player, and its matches can be analysed.
pub fn has_engine(game: GameId) -> bool {
    engines_of(game).can_search(game)
}

/// Gives a match that has no start yet an opening drawn from the seed, if its game needs one.
pub fn balanced_opening(mut setup: Setup, seed: &Seed) -> Setup {
    if setup.start.is_none() {
        setup.start = engines_of(setup.game).balanced_start(&setup, seed);
    }
    setup
}
