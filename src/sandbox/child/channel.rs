//! A child's end of its conversation with botyard.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::sandbox::messages::Failure;

pub struct Channel {
    requests: BufReader<File>,
    replies: File,
}

impl Channel {
    pub fn new(requests: OwnedFd, replies: OwnedFd) -> Self {
        Self { requests: BufReader::new(requests.into()), replies: replies.into() }
    }

    /// The process exits once botyard has closed its end.
    pub fn say(&mut self, line: &[u8]) {
        if self.replies.write_all(&[line, b"\n"].concat()).is_err() {
            std::process::exit(0);
        }
    }

    pub fn read_line(&mut self) -> String {
        let mut line = String::new();
        if !self.requests.read_line(&mut line).is_ok_and(|length| length > 0) {
            std::process::exit(0);
        }
        line
    }

    /// Reseeds this thread's random numbers, and gives the request with its line break.
    pub fn next_request(&mut self) -> String {
        let line = self.read_line();
        let (seed, request) = line.split_once(' ').unwrap_or_default();
        fastrand::seed(seed.parse().unwrap_or_default());
        request.to_owned()
    }

    pub fn reply(&mut self, json: &[u8]) {
        self.say(&[b"reply ", json].concat());
    }

    pub fn fail(&mut self, failure: &Failure) {
        self.say(format!("fault {}", serde_json::json!(failure)).as_bytes());
    }
}

pub fn log(bytes: &[u8]) {
    let _ = std::io::stderr().write_all(bytes);
}

/// The clock that a bot's moves are timed by.
pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
