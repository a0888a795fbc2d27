//! What runs in the launchers and their children: `launcher.rs` for JavaScript and WebAssembly, and `launcher.py`.

mod channel;
mod game_check;
mod javascript;
mod launcher;
mod modules;
mod probe;
mod wasi;
mod webassembly;

pub use launcher::run;

/// The hidden command that makes botyard a launcher.
pub const COMMAND: &str = "sandbox-launcher";
