//! Games written as JavaScript modules, which run on QuickJS in this process. `docs/games.md` has their contract.

mod calls;
pub mod check;
mod clicks;
mod description;
mod error;
mod interpreter;
pub mod limits;
mod load;
mod picture;
mod playout;
mod program;
mod rules;
pub mod samples;
mod shapes;
mod state;

#[cfg(test)]
mod tests;

pub use description::Description;
pub use error::ScriptError;
pub use load::Script;
pub use program::{for_turns, set_long_work_hook};
