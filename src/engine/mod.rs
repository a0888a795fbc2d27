//! Built-in players and analysis. No I/O and no clock: a search takes a stop signal. Uses `game`
//! and `protocol`.

mod adam;
pub mod analysis;
mod built_in;
pub mod chess;
mod lanes;
pub mod nardy;
mod parallel;

pub use built_in::{BuiltIn, Choice, Knobs, LoadFile};
pub use chess::balanced_opening;
pub use parallel::in_parallel;
