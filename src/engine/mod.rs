//! Built-in players and analysis. No I/O and no clock: a search takes a stop signal. Uses `game`
//! and `protocol`.

mod built_in;
pub mod chess;
pub mod nardy;

pub use built_in::{BuiltIn, Choice, Knobs, LoadFile};
pub use chess::balanced_opening;
