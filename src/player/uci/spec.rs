//! The text `uci:COMMAND,NAME=VALUE,…` that names an engine.

use std::str::FromStr;

use super::clock::TimeControl;
use crate::player::child::CommandLine;

const PREFIX: &str = "uci:";
/// Settings that go into `go` rather than `setoption`.
const LIMITS: [&str; 3] = ["movetime", "depth", "nodes"];

pub struct Spec {
    pub command: CommandLine,
    pub options: Vec<(String, String)>,
    pub time_control: Option<TimeControl>,
    limits: Vec<(&'static str, u64)>,
}

impl Spec {
    pub fn is_meant_by(text: &str) -> bool {
        text.trim_start().get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
    }

    /// The words after `go`, if the user gave any.
    pub fn limits(&self) -> Option<String> {
        let limits: Vec<_> = self.limits.iter().map(|(limit, number)| format!("{limit} {number}")).collect();
        (!limits.is_empty()).then(|| limits.join(" "))
    }

    /// Whether only depth and nodes limit its search, so that its moves can be repeated.
    pub fn has_fixed_search(&self) -> bool {
        self.time_control.is_none() && !self.limits.is_empty() && self.limit_names().all(|limit| limit != "movetime")
    }

    /// Other runners part the settings from the command with spaces.
    pub fn setting_among_arguments(&self) -> Option<&str> {
        let last = self.command.arguments.last()?;
        (last.starts_with(char::is_alphabetic) && last.contains('=')).then_some(last)
    }

    pub fn limit_names(&self) -> impl Iterator<Item = &str> {
        self.limits.iter().map(|(limit, _)| *limit)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match LIMITS.into_iter().find(|limit| limit.eq_ignore_ascii_case(name)) {
            Some(limit) => match value.parse() {
                Ok(number @ 1..) => self.limits.push((limit, number)),
                _ => return Err(format!("{limit} cannot be {value:?}: give a whole number from 1")),
            },
            // Other runners want `tc=inf` beside a depth or a number of nodes.
            None if name.eq_ignore_ascii_case("tc") => {
                self.time_control = (!["inf", "infinite"].contains(&value)).then(|| value.parse()).transpose()?;
            }
            None => self.options.push((name.strip_prefix("option.").unwrap_or(name).to_owned(), value.to_owned())),
        }
        Ok(())
    }
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let mut parts = split_at_commas(if Self::is_meant_by(text) { &text[PREFIX.len()..] } else { text });
        let command = parts.next().unwrap_or_default();
        let settings: Vec<_> =
            parts.filter(|setting| !setting.is_empty()).map(name_and_value).collect::<Result<_, _>>()?;
        let (folders, settings): (Vec<_>, Vec<_>) =
            settings.into_iter().partition(|(name, _)| name.eq_ignore_ascii_case("dir"));
        let command =
            CommandLine::parse(command, folders.last().map(|(_, folder)| *folder), "the engine", "uci:stockfish")?;
        let mut spec = Self { command, options: Vec::new(), time_control: None, limits: Vec::new() };
        settings.into_iter().try_for_each(|(name, value)| spec.set(name, value))?;
        Ok(spec)
    }
}

fn name_and_value(setting: &str) -> Result<(&str, &str), String> {
    if setting.contains(['\n', '\r']) {
        return Err(format!(
            "the engine's setting {setting:?} has a line break, which would end the command that sets it"
        ));
    }
    let (name, value) = setting.split_once('=').ok_or_else(|| {
        format!("the engine's setting {setting:?} needs a value, as in Hash=64; quote a comma in the command")
    })?;
    let [name, value] = [name, value].map(|part| part.trim().trim_matches(['"', '\'']));
    Ok((name, value))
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
