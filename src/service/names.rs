//! The names of users and bots, and free text such as titles.

use super::{Error, Result};
use crate::engine::BuiltIn;
use crate::protocol::text::excerpt;
use crate::roster;

const MAX_NAME_CHARS: usize = 40;
const MAX_DISPLAY_NAME_CHARS: usize = 80;
const MAX_DESCRIPTION_CHARS: usize = 50_000;

/// A name that is safe in a URL, a command and a CSV file, and cannot pass for another.
pub fn name(text: &str) -> Result<&str> {
    let name = text.trim();
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let cause = if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        format!("give 1 to {MAX_NAME_CHARS} characters")
    } else if !name.chars().all(allowed) || name.starts_with(['-', '_']) {
        format!("{name:?} will not do: use the letters a to z, digits, - and _, and start with a letter or digit")
    } else if BuiltIn::NAMES.iter().chain(&["me", "url"]).any(|reserved| reserved.eq_ignore_ascii_case(name)) {
        format!("{name} is reserved: choose another")
    } else {
        return Ok(name);
    };
    Err(Error::invalid("name", cause))
}

/// One line of any text.
pub fn line(field: &str, text: &str, most_chars: usize) -> Result<String> {
    let text = text.trim();
    if text.is_empty() || text.chars().count() > most_chars || text.contains(char::is_control) {
        return Err(Error::invalid(field, format!("give one line of 1 to {most_chars} characters")));
    }
    Ok(text.to_owned())
}

/// A name in any script. A blank one is none.
pub fn display_name(text: Option<&str>) -> Result<Option<String>> {
    // These would reverse the text around them. The joiners that Persian and emoji need are allowed.
    let sets_direction = |letter| matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let text: String = text.unwrap_or_default().chars().filter(|&letter| !sets_direction(letter)).collect();
    match text.split_whitespace().collect::<Vec<_>>().join(" ") {
        words if words.is_empty() => Ok(None),
        words => line("display_name", &words, MAX_DISPLAY_NAME_CHARS).map(Some),
    }
}

/// A blank one is none.
pub fn email(text: Option<&str>) -> Result<Option<String>> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    if !roster::is_address(text) {
        return Err(Error::invalid("email", format!("{} is not an address such as ada@example.org", quoted(text))));
    }
    line("email", text, 254).map(Some)
}

pub fn taken(name: &str) -> Error {
    Error::Conflict(format!("name: {name} is taken; names must differ by more than letter case"))
}

/// The note on a tournament or a contest that this user has cancelled.
pub fn cancelled_by(user: &str) -> String {
    format!("cancelled by {user}")
}

/// Any text, such as Markdown. It may be empty.
pub fn text(field: &str, text: &str, most_chars: usize) -> Result<String> {
    if text.chars().count() > most_chars {
        return Err(Error::invalid(field, format!("give at most {most_chars} characters")));
    }
    Ok(text.trim_end().replace("\r\n", "\n"))
}

/// The rules of a contest or a tournament.
pub fn description(markdown: &str) -> Result<String> {
    text("description", markdown, MAX_DESCRIPTION_CHARS)
}

/// What a user typed, fit to be quoted in a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", excerpt(text.trim(), 60))
}
