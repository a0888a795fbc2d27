//! What goes over the wire and into files: requests, replies, faults and match records. No I/O;
//! uses `game`.

mod fault;
pub mod pgn;
mod record;
mod replay;
mod request;
mod timestamp;

pub use fault::{Fault, FaultKind};
pub use record::{By, FORMAT, Fallback, Record, SeatInfo, SeatKind, Settings, Status, Turn};
pub use replay::{Replay, verify};
pub use request::{Decision, Ledger, Previous, Time};
pub use timestamp::Timestamp;
