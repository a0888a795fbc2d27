//! Where and how a script broke its contract.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::game::RulesError;

const SHOWN_CHARS: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScriptError {
    /// The export that failed; `null` if the script does not load.
    pub function: Option<String>,
    /// Where it threw. For a wrong result, where the function begins.
    pub line: Option<u32>,
    /// The text of that line.
    pub source: Option<String>,
    pub message: String,
    /// What the function was given, by name: `state`, `move` and so on.
    #[schema(value_type = Object)]
    pub given: Map<String, Value>,
    /// What the call wrote with `console.log`.
    pub printed: Option<String>,
}

/// Boxed, since nearly every call succeeds.
pub type Result<T> = std::result::Result<T, Box<ScriptError>>;

impl ScriptError {
    pub(super) fn of_script(message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), ..Self::default() })
    }

    /// The first line of the whole report. It leaves out the state, which may be secret.
    pub fn summary(&self) -> String {
        let place: Vec<_> =
            self.function.clone().into_iter().chain(self.line.map(|line| format!("line {line}"))).collect();
        if place.is_empty() { self.message.clone() } else { format!("{}: {}", place.join(", "), self.message) }
    }
}

/// The start of a text that may be far too long to show.
pub(super) fn shortened(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        if let Some((line, source)) = self.line.zip(self.source.as_ref()) {
            write!(f, "\n  {line} | {source}")?;
        }
        for (name, value) in &self.given {
            write!(f, "\n  {name}: {}", shortened(&value.to_string(), SHOWN_CHARS))?;
        }
        self.printed.iter().flat_map(|printed| printed.lines()).try_for_each(|line| write!(f, "\n  printed: {line}"))
    }
}

impl std::error::Error for ScriptError {}

impl From<Box<ScriptError>> for RulesError {
    fn from(error: Box<ScriptError>) -> Self {
        Self(error.to_string())
    }
}
