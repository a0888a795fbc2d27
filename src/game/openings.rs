//! Files of openings, and their limits.

use std::io::BufRead;
use std::ops::ControlFlow;

use serde_json::Value;

use super::{OpeningEntry, Setup};

/// Of an archive, the files with these extensions are read.
pub const OPENING_EXTENSIONS: [&str; 3] = ["pgn", "epd", "fen"];
/// What is left out of a file is named this many times, and then only counted.
pub const MAX_OPENING_REPORTS: usize = 100;
const MAX_OPENINGS: usize = 100_000;

/// A whole file, as a tournament keeps it.
#[derive(Debug, Default)]
pub struct Openings {
    pub starts: Vec<Value>,
    /// What was left out. The last counts any beyond `MAX_OPENING_REPORTS`.
    pub skipped: Vec<String>,
}

impl Openings {
    /// It is an error if none can be played.
    pub fn read(setup: &Setup, file: impl BufRead) -> Result<Self, String> {
        let (mut openings, mut unreported) = (Self::default(), 0_usize);
        setup.read_openings(file, |entry| {
            match entry {
                OpeningEntry::Start(start) => openings.starts.push(start),
                _ if openings.skipped.len() == MAX_OPENING_REPORTS => unreported += 1,
                OpeningEntry::Unplayable(report) | OpeningEntry::OtherText(report) => openings.skipped.push(report),
            }
            if openings.starts.len() > MAX_OPENINGS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        openings.skipped.extend((unreported > 0).then(|| format!("and {unreported} more")));
        match openings.starts.len() {
            0 => Err(Self::why_none(&openings.skipped)),
            1..=MAX_OPENINGS => Ok(openings),
            _ => Err(format!("there are more than {MAX_OPENINGS} openings: give a part of the file")),
        }
    }

    /// The error for a file without an opening that can be played, given the reports of what was left out.
    pub fn why_none(skipped: &[String]) -> String {
        match skipped {
            [] => "there are no openings: give games in PGN, or a position or some moves on each line".to_owned(),
            _ => format!("none of the openings can be played; {}", skipped[..skipped.len().min(3)].join("; ")),
        }
    }
}
