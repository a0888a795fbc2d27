//! The text `uci:COMMAND,NAME=VALUE,…` that names an engine.

use std::str::FromStr;

use crate::player::child::CommandLine;

const PREFIX: &str = "uci:";
/// Settings that go into `go` rather than `setoption`.
const LIMITS: [&str; 3] = ["movetime", "depth", "nodes"];

pub struct Spec {
    pub command: CommandLine,
    pub options: Vec<(String, String)>,
    limits: Vec<String>,
}

impl Spec {
    pub fn is_meant_by(text: &str) -> bool {
        text.trim_start().get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
    }

    /// The words after `go`, if the user gave any.
    pub fn limits(&self) -> Option<String> {
        (!self.limits.is_empty()).then(|| self.limits.join(" "))
    }

    fn set(&mut self, setting: &str) -> Result<(), String> {
        let (name, value) = setting.split_once('=').ok_or_else(|| {
            format!("the engine's setting {setting:?} needs a value, as in Hash=64; quote a comma in the command")
        })?;
        let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
        match LIMITS.iter().find(|limit| limit.eq_ignore_ascii_case(name)) {
            Some(limit) => match value.parse::<u32>() {
                Ok(number @ 1..) => self.limits.push(format!("{limit} {number}")),
                _ => return Err(format!("{limit} cannot be {value:?}: give a whole number from 1")),
            },
            None => self.options.push((name.to_owned(), value.to_owned())),
        }
        Ok(())
    }
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let mut parts = split_at_commas(if Self::is_meant_by(text) { &text[PREFIX.len()..] } else { text });
        let command = CommandLine::parse(parts.next().unwrap_or_default(), "the engine", "uci:stockfish")?;
        let mut spec = Self { command, options: Vec::new(), limits: Vec::new() };
        parts.filter(|setting| !setting.is_empty()).try_for_each(|setting| spec.set(setting))?;
        Ok(spec)
    }
}

fn split_at_commas(text: &str) -> impl Iterator<Item = &str> {
    let mut open_quote = None;
    let parts = text.split(move |letter| {
        match open_quote {
            None if matches!(letter, '"' | '\'') => open_quote = Some(letter),
            Some(quote) if quote == letter => open_quote = None,
            _ => {}
        }
        letter == ',' && open_quote.is_none()
    });
    parts.map(str::trim)
}
