//! Built-in players and analysis. No I/O and no clock: a search takes a stop signal. Uses `game`,
//! `protocol` and `rating`.

mod adam;
pub mod analysis;
mod built_in;
pub mod calibrate;
mod catalog;
pub mod chess;
mod game_engines;
mod general;
mod judge;
mod landmarks;
pub mod nardy;
mod parallel;
mod settings;
mod simd;
mod strategy;

pub use built_in::BuiltIn;
pub use catalog::{balanced_opening, has_engine};
pub use landmarks::{Calibration, MeasuredPair, landmarks, set_landmarks};
pub use parallel::in_parallel;
use settings::{EngineSettings, LoadFile};
pub use strategy::Choice;
use strategy::Strategy;
