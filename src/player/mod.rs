//! Who picks a move. Each kind of player is a module that implements `Player`: `built_in`, `remote`
//! for a bot at a URL, `sandboxed` for uploaded code, `command` for a local program, `uci` for a chess engine,
//! `recorded` for the moves of a past match, and `waiting` for a seat that answers later.

mod built_in;
pub mod check;
mod child;
mod command;
mod interface;
mod local;
mod question;
mod recorded;
pub mod remote;
mod responder;
mod restore;
mod sandboxed;
pub mod uci;
mod waiting;

pub use built_in::BuiltInPlayer;
pub use command::CommandPlayer;
pub use interface::Player;
pub use local::LocalPlayers;
pub use question::{Answer, Question, Reply, WaitAllowance};
pub use recorded::RecordedPlayer;
pub use remote::Remote;
pub use responder::{NoPick, ProtocolResponder};
pub use restore::ParsedRequest;
pub use sandboxed::SandboxedPlayer;
pub use waiting::WaitingSeat;
