//! Claims matches, runs the referee, and writes what happened. Uses `service` and everything below.
//!
//! A worker works in sessions, each under one lease. A database error ends the session: its matches
//! are dropped and handed back, and resume from their stored turns as they would after a crash.

mod claim_throttle;
mod monitor;
mod playing;
mod seated_bots;
mod session;
mod write_buffer;

pub use session::{Options, run};
