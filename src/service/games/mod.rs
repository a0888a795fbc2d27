//! The games that a server offers, and the scripts that an administrator adds.

mod catalog;
mod duty;
mod scripts;
mod versions;

pub use catalog::{GameFilter, GamePatch, GameView, built_in_duty_bot, game_named, require_offered};
pub(super) use duty::appointed_duty_bot;
pub use scripts::{AddedGame, GameReport, ScriptForm, ScriptView};
