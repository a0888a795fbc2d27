//! Runs uploaded code in confined child processes. Uses `code`, `platform` and `protocol`.
//!
//! A *launcher* is a process that has a runtime ready and forks a child for each bot and match. It never reads a bot's
//! code. `child` holds what runs in the launchers and their children; the other files run in botyard's own process.

mod bot;
pub mod child;
mod config;
mod confinement;
mod game_check;
mod handle;
mod hints;
mod launcher;
mod messages;
mod meter;
mod pipes;
mod process;
mod program;
mod python;
mod runtimes;
mod slots;

pub use bot::{Decided, Sandbox, SandboxedBot, Share};
pub use config::SandboxConfig;
pub use game_check::check_game;
pub use meter::CpuMeter;
pub use pipes::{Heard, Pipes};
pub use program::Program;
