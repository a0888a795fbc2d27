//! Writing matches as PGN and reading files of openings, for the games that have such a notation.

use std::io::BufRead;
use std::ops::ControlFlow;

use serde_json::Value;

use super::{Move, Options, Outcome, Seed};

pub trait Notation {
    /// The match that began at `start` and went through `moves`. It is an error if they do not lead to `result`.
    fn score_sheet(
        &self,
        options: &Options,
        start: Option<&Value>,
        seed: Option<&Seed>,
        moves: &[Move],
        result: Option<&Outcome>,
    ) -> Result<ScoreSheet, String>;

    /// Gives `each` the file's entries in order, and reads no further once it breaks.
    fn read_openings(
        &self,
        options: &Options,
        file: &mut dyn BufRead,
        each: &mut dyn FnMut(OpeningEntry) -> ControlFlow<()>,
    ) -> Result<(), String>;
}

/// The part of a PGN game that depends on the rules.
pub struct ScoreSheet {
    /// `Variant`, `FEN` and the like, where the match needs them.
    pub tags: Vec<(&'static str, String)>,
    /// The move number, and whether White moves, at the first ply.
    pub first_move: (u32, bool),
    /// The plies that the start had already, in SAN.
    pub opening: Vec<String>,
    pub played: Vec<Ply>,
}

pub struct Ply {
    pub written: String,
    pub note: Option<&'static str>,
}

/// One thing in a file of openings. What is left out is given as `line 12: cause`.
pub enum OpeningEntry {
    /// A `start` for `Setup::new`.
    Start(Value),
    Unplayable(String),
    /// What was never meant as an opening, such as a title.
    OtherText(String),
}
