//! What botyard, a launcher and its children say to each other. `child/launcher.py` speaks the same.
//!
//! A launcher's standard input is a socket. It writes one byte there when it is ready, and then reads orders: a letter
//! and a child's number in 8 bytes. `START` comes with the descriptors of the child's requests, replies, log and
//! Landlock ruleset. `END` kills the child and reaps it.
//!
//! A child writes lines, and reads one after each line that is marked here:
//!
//! | The child writes | Then it reads |
//! |---|---|
//! | `pid N` | A `Job` |
//! | `confined` | |
//! | `loaded` | A seed in decimal, a space and a request |
//! | `reply JSON` | The same |
//! | `fault JSON`, with a `Failure` | Nothing more |
//!
//! Whatever follows `confined` may have been written by the bot itself.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::code::Language;
use crate::game::script::check::Plan;
use crate::protocol::FaultKind;

pub const START: u8 = b'S';
pub const END: u8 = b'E';
pub const ORDER_BYTES: usize = 9;
pub const DESCRIPTORS: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub folder: PathBuf,
    pub entry: String,
    /// `None` runs `game_check`, or without one the built-in launcher's test of its confinement.
    pub language: Option<Language>,
    /// The child writes the check's result as one line of JSON, straight after `confined`.
    pub game_check: Option<Plan>,
    pub memory_bytes: u64,
    /// For random numbers that are drawn while the bot loads.
    pub seed: u64,
    /// The seccomp program in hex. Without one, the child is not confined at all.
    pub filter: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub kind: FaultKind,
    pub detail: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub traceback: Option<String>,
}

impl Failure {
    pub fn new(kind: FaultKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), file: None, line: None, traceback: None }
    }
}
