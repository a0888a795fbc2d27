//! Replaces a person's names in free text.

use std::cmp::Reverse;
use std::collections::HashMap;

/// Names with their placeholders, by their first word in lower case. The longest come first.
pub struct Redactor(HashMap<String, Vec<(String, String)>>);

/// A run of letters and digits, or else one character.
fn first_word(text: &str) -> &str {
    let letters = text.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(text.len());
    &text[..letters.max(text.ceil_char_boundary(1))]
}

/// What follows `name`, if `text` begins with it as a whole word, in any letter case.
fn after<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut letters = text.chars();
    let is_same =
        name.chars().all(|wanted| letters.next().is_some_and(|found| found.to_lowercase().eq(wanted.to_lowercase())));
    Some(letters.as_str()).filter(|rest| is_same && !rest.starts_with(char::is_alphanumeric))
}

impl Redactor {
    pub fn new(mut names: Vec<(String, String)>) -> Self {
        names.sort_by_key(|(name, _)| Reverse(name.len()));
        let mut by_first_word: HashMap<_, Vec<_>> = HashMap::new();
        for (name, placeholder) in names.into_iter().filter(|(name, _)| !name.is_empty()) {
            by_first_word.entry(first_word(&name).to_lowercase()).or_default().push((name, placeholder));
        }
        Self(by_first_word)
    }

    pub fn redact(&self, mut text: &str) -> String {
        let mut redacted = String::new();
        while !text.is_empty() {
            let word = first_word(text);
            let mut candidates = self.0.get(&word.to_lowercase()).into_iter().flatten();
            let found = candidates.find_map(|(name, placeholder)| Some((placeholder.as_str(), after(text, name)?)));
            let (kept, rest) = found.unwrap_or((word, &text[word.len()..]));
            redacted.push_str(kept);
            text = rest;
        }
        redacted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_names_are_replaced_in_any_script_and_letter_case() {
        let names =
            [("ada", "U"), ("ada-2", "B"), ("Ада Лавлейс", "U"), ("ada@example.org", "U"), ("🦊", "U"), ("", "X")];
        let redactor = Redactor::new(names.map(|(name, placeholder)| (name.to_owned(), placeholder.to_owned())).into());
        for (text, redacted) in [
            ("Ada's cup: ada-2 beat Canada and adam", "U's cup: B beat Canada and adam"),
            ("write to ADA@example.org.", "write to U."),
            ("АДА ЛАВЛЕЙС, не Ада", "U, не Ада"),
            ("🦊 ada-20", "U U-20"),
            ("", ""),
        ] {
            assert_eq!(redactor.redact(text), redacted);
        }
    }
}
