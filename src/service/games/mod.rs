//! The games that a server offers, and the scripts that an administrator adds.

mod catalog;
mod scripts;
mod versions;

pub use catalog::{GameFilter, GamePatch, GameView, game_named, require_offered};
pub use scripts::{AddedGame, GameReport, ScriptForm, ScriptView};
