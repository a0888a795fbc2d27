//! What is left out of a file.

use std::fmt;

/// A part of a file that was left out, and why.
#[derive(Debug)]
pub struct Skipped {
    pub line: usize,
    pub cause: String,
    /// False for what was never meant as a game, such as a title.
    pub is_game: bool,
}

impl Skipped {
    pub fn game(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), is_game: true }
    }

    pub fn text(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), is_game: false }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}
