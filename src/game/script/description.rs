//! A script's `info`, checked, with what was measured of its matches.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::shortened;
use crate::game::Options;

const MOST_OPTIONS: usize = 16;
const MOST_VALUES: usize = 100;
const MOST_RULES_CHARS: usize = 20_000;
/// A test holds this to the catalog, which cannot be used from here.
pub(super) const BUILT_IN_NAMES: [&str; 6] = ["nardy", "chess", "chess960", "budyonny", "dark", "mines"];
const KEYS: [&str; 9] =
    ["name", "title", "rules", "options", "move_ms", "max_turns", "top_points", "hidden", "random_opening"];

/// A server stores it beside the source, so that it can list a game and its matches without running the script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub title: String,
    pub rules: Vec<String>,
    pub options: Vec<ScriptOption>,
    pub move_ms: u32,
    pub max_turns: u32,
    pub top_points: u32,
    pub hidden: bool,
    /// How many turns are played at random before two bots start.
    pub random_opening: u32,
    #[serde(flatten)]
    pub measured: Measured,
}

/// From a few matches of random play.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Measured {
    pub has_chance: bool,
    /// For each seat.
    pub decisions: u32,
    /// In a whole match.
    pub steps: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptOption {
    pub name: String,
    pub description: String,
    /// Texts, numbers or booleans; the default first.
    pub values: Vec<Value>,
}

impl ScriptOption {
    /// A value as it is typed on a command line or chosen in a form.
    pub fn spell(value: &Value) -> String {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }

    fn read(name: Option<&String>, given: &Value) -> Result<Self, String> {
        let name = name.map(String::as_str).or(given["name"].as_str()).unwrap_or_default();
        let is_a_word = |letter: u8| letter.is_ascii_alphanumeric() || b"_-".contains(&letter);
        if !(1..=32).contains(&name.len()) || !name.bytes().all(is_a_word) {
            return Err(format!("an option's name is 1 to 32 letters, digits, - or _, not {:?}", shortened(name, 40)));
        }
        let is_plain = |value: &Value| {
            let text = Self::spell(value);
            matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_))
                && text.trim() == text
                && (1..=64).contains(&text.len())
        };
        let values = given.as_array().or(given["values"].as_array());
        let values = values.filter(|values| (1..=MOST_VALUES).contains(&values.len()) && values.iter().all(is_plain));
        let values = values.ok_or_else(|| {
            format!(
                "option {name} needs values: 1 to {MOST_VALUES} short texts, numbers or booleans, the default first, \
                 as in options: {{ {name}: {{ description: \"…\", values: [7, 9] }} }}"
            )
        })?;
        if has_duplicates(values.iter().map(Self::spell)) {
            return Err(format!("option {name} has a value twice"));
        }
        let description = shortened(given["description"].as_str().unwrap_or_default(), 500);
        Ok(Self { name: name.to_owned(), description, values: values.clone() })
    }
}

/// Options are typed in any letter case.
fn has_duplicates(texts: impl Iterator<Item = String>) -> bool {
    let mut seen = std::collections::HashSet::new();
    texts.into_iter().any(|text| !seen.insert(text.to_ascii_lowercase()))
}

impl Description {
    pub(super) fn of_info(info: &Value) -> Result<Self, String> {
        let info = info.as_object().ok_or("it must be an object with name, title and rules")?;
        if let Some(unknown) = info.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("it has no key {:?}: choose from {}", shortened(unknown, 40), KEYS.join(", ")));
        }
        let text = |key: &str| info.get(key).and_then(Value::as_str).unwrap_or_default();
        let title = text("title").trim();
        if !(1..=60).contains(&title.chars().count()) || title.contains(char::is_control) {
            return Err("title must be one line of 1 to 60 characters".to_owned());
        }
        let hidden = info.get("hidden").map_or(Some(false), Value::as_bool).ok_or("hidden must be true or false")?;
        let random_opening = number(info, "random_opening", 0, 0, 100)?;
        if hidden && random_opening > 0 {
            return Err("a hidden game has no random_opening, since a match's start is public".to_owned());
        }
        Ok(Self {
            name: name(text("name"))?,
            title: title.to_owned(),
            rules: rules(info.get("rules"))?,
            options: options(info.get("options"))?,
            move_ms: number(info, "move_ms", 1_000, 1, 600_000)?,
            max_turns: number(info, "max_turns", 1_000, 1, 10_000)?,
            top_points: number(info, "top_points", 1, 1, 1_000_000)?,
            hidden,
            random_opening,
            measured: Measured::default(),
        })
    }

    /// What `start` gets: every option, at its default unless it was `given`.
    pub(super) fn all_options(&self, given: &Options) -> Value {
        let value = |option: &ScriptOption| given.get(&option.name).unwrap_or(&option.values[0]).clone();
        self.options.iter().map(|option| (option.name.clone(), value(option))).collect()
    }

    pub fn is_valid_name(name: &str) -> bool {
        let is_allowed = |letter: u8| letter.is_ascii_lowercase() || letter.is_ascii_digit() || b"-_".contains(&letter);
        name.len() <= 32
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(is_allowed)
    }
}

fn name(given: &str) -> Result<String, String> {
    if BUILT_IN_NAMES.contains(&given) {
        return Err(format!("{given} is the name of a built-in game: choose another"));
    }
    if Description::is_valid_name(given) {
        return Ok(given.to_owned());
    }
    let given = shortened(given, 40);
    Err(format!("name must be 1 to 32 lower-case letters, digits, - or _, such as \"connect-four\", not {given:?}"))
}

fn rules(given: Option<&Value>) -> Result<Vec<String>, String> {
    let paragraphs = given.and_then(|given| Vec::<String>::deserialize(given).ok());
    let paragraphs = paragraphs.ok_or("rules must be a list of paragraphs, such as [\"Take 1 to 3 stones.\"]")?;
    if paragraphs.iter().map(|paragraph| paragraph.chars().count() + 1).sum::<usize>() > MOST_RULES_CHARS {
        return Err(format!("rules may have at most {MOST_RULES_CHARS} characters"));
    }
    Ok(paragraphs)
}

fn options(given: Option<&Value>) -> Result<Vec<ScriptOption>, String> {
    let options: Vec<_> = match given {
        None => Vec::new(),
        Some(Value::Object(by_name)) => {
            by_name.iter().map(|(name, option)| ScriptOption::read(Some(name), option)).collect::<Result<_, _>>()?
        }
        // As the API lists them.
        Some(Value::Array(list)) => {
            list.iter().map(|option| ScriptOption::read(None, option)).collect::<Result<_, _>>()?
        }
        Some(_) => return Err("options must be an object, such as { size: { values: [7, 9] } }".to_owned()),
    };
    if options.len() > MOST_OPTIONS || has_duplicates(options.iter().map(|option| option.name.clone())) {
        return Err(format!("there may be at most {MOST_OPTIONS} options, with different names"));
    }
    Ok(options)
}

fn number(info: &Map<String, Value>, key: &str, usual: u32, least: u32, most: u32) -> Result<u32, String> {
    let Some(given) = info.get(key) else { return Ok(usual) };
    let number = u32::deserialize(given).ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("{key} must be a whole number from {least} to {most}"))
}
