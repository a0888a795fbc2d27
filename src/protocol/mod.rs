//! What goes over the wire and into files: requests, replies, faults and match records. No I/O;
//! uses `game`.

mod bot_request;
mod fault;
pub mod hints;
mod json;
mod latency;
pub mod pgn;
mod record;
mod replay;
mod reply;
mod request;
pub mod text;
mod timestamp;

pub use bot_request::BotRequest;
pub use fault::{Fault, FaultKind};
pub use json::{Input, from_json, from_query};
pub use latency::{Latencies, Percentiles, tenths_of_ms};
pub(crate) use record::display_as_serialized;
pub use record::{
    By, ChanceEvent, FORMAT, Fallback, Record, SeatInfo, SeatKind, Settings, SettingsPatch, Status, Turn,
};
pub use replay::{Replay, verify};
pub use reply::{MAX_REPLY_BYTES, Pick, read_pick};
pub use request::{Decision, Previous, SeatClock, Time};
pub use timestamp::Timestamp;
