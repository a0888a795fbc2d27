//! A program that was written against a release keeps working. `tests/data/interfaces` has each release's commands and its
//! OpenAPI document. If a test here fails, mend the code: those files never change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{TestServer, botyard};

/// Deeper than any of the API's documents, which ends a schema that refers to itself.
const MAX_DEPTH: usize = 12;

fn releases() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/interfaces")).unwrap();
    let folders: Vec<_> = folders.map(|folder| folder.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

#[tokio::test]
async fn every_released_command_flag_and_variable_is_still_there() {
    for release in releases() {
        for line in std::fs::read_to_string(release.join("commands.txt")).unwrap().lines() {
            let (command, flags) = line.split_once(':').unwrap();
            let help = botyard(&format!("{command} --help")).succeeds().await;
            let words: BTreeSet<_> = help.split([' ', '\n', ',', '[', ']', '=']).collect();
            for flag in flags.split_whitespace() {
                assert!(words.contains(flag), "`{command}` has lost {flag}");
            }
        }
    }
}

/// What an OpenAPI document says, as sets of places such as `post /bots takes .limits.rate`.
#[derive(Default)]
struct Facts {
    /// Each place with each type that it may have.
    types: BTreeSet<(String, String)>,
    /// The places that allow only some values, with each of those.
    values: BTreeSet<(String, String)>,
    required: BTreeSet<String>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

impl Facts {
    fn of(document: &Value) -> Self {
        let mut facts = Self::default();
        for (path, operations) in entries(&document["paths"]) {
            for (method, operation) in entries(operations) {
                let takes = format!("{method} {path} takes ");
                for parameter in list(&operation["parameters"]) {
                    let place = format!("{takes}?{}", parameter["name"].as_str().unwrap());
                    facts.add(document, &place, &parameter["schema"], 0);
                    facts.required.extend((parameter["required"] == true).then_some(place));
                }
                for (_, content) in entries(&operation["requestBody"]["content"]) {
                    facts.add(document, &takes, &content["schema"], 0);
                }
                for (status, response) in entries(&operation["responses"]) {
                    let gives = format!("{method} {path} gives {status} ");
                    facts.types.insert((gives.clone(), "a response".to_owned()));
                    entries(&response["content"])
                        .for_each(|(_, content)| facts.add(document, &gives, &content["schema"], 0));
                }
            }
        }
        facts
    }

    fn add(&mut self, document: &Value, place: &str, schema: &Value, depth: usize) {
        if depth > MAX_DEPTH || !schema.is_object() {
            return;
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.add(document, place, document.pointer(&reference[1..]).unwrap(), depth);
        }
        for part in ["allOf", "anyOf", "oneOf"].iter().flat_map(|key| list(&schema[key])) {
            self.add(document, place, part, depth + 1);
        }
        let types = list(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Value::as_str);
        self.types.extend(types.map(|name| (place.to_owned(), name.to_owned())));
        self.values.extend(list(&schema["enum"]).iter().map(|value| (place.to_owned(), value.to_string())));
        self.required.extend(list(&schema["required"]).iter().map(|key| format!("{place}.{}", key.as_str().unwrap())));
        for (key, property) in entries(&schema["properties"]) {
            self.types.insert((format!("{place}.{key}"), "a key".to_owned()));
            self.add(document, &format!("{place}.{key}"), property, depth + 1);
        }
        self.add(document, &format!("{place}[]"), &schema["items"], depth + 1);
    }

    /// Whether this place, or the key that holds it, names no type. A move is such a value.
    fn allows_anything_at(&self, place: &str) -> bool {
        let key = place.trim_end_matches("[]");
        self.has(key) && self.types.iter().all(|(at, kind)| at != key || ["a key", "null"].contains(&kind.as_str()))
    }

    fn has(&self, place: &str) -> bool {
        self.types.iter().any(|(known, _)| known == place)
    }
}

/// What a program that was written against `old` would miss in `new`.
fn breaks(old: &Value, new: &Value) -> Vec<String> {
    let (old, new) = (Facts::of(old), Facts::of(new));
    let is_reply = |place: &str| place.contains(" gives ");
    let lost_types = old.types.difference(&new.types).filter(|(place, kind)| {
        let is_no_longer_null = kind == "null" && is_reply(place);
        !is_no_longer_null && (kind == "a key" || !new.allows_anything_at(place))
    });
    let new_nulls =
        new.types.difference(&old.types).filter(|(place, kind)| kind == "null" && is_reply(place) && old.has(place));
    let lost_values =
        old.values.difference(&new.values).filter(|(place, _)| new.values.iter().any(|(at, _)| at == place));
    let parent = |place: &str| place[..place.rfind(['.', '?']).unwrap()].to_owned();
    let now_required =
        new.required.difference(&old.required).filter(|place| !is_reply(place) && old.has(&parent(place)));
    let now_optional = old.required.difference(&new.required).filter(|place| is_reply(place));
    let mut found = Vec::new();
    found.extend(lost_types.chain(lost_values).map(|(place, what)| format!("{place} is no longer {what}")));
    found.extend(new_nulls.map(|(place, _)| format!("{place} may now be null")));
    found.extend(now_required.map(|place| format!("{place} is now required")));
    found.extend(now_optional.map(|place| format!("{place} may now be missing")));
    found
}

async fn current_document() -> Value {
    TestServer::start().await.stranger().page("/openapi.json").await.json()
}

#[tokio::test]
async fn every_released_route_takes_and_gives_what_it_did() {
    let current = current_document().await;
    for release in releases() {
        let released = serde_json::from_slice(&std::fs::read(release.join("openapi.json")).unwrap()).unwrap();
        assert_eq!(breaks(&released, &current), [""; 0], "{}", release.display());
    }
}

#[tokio::test]
async fn each_kind_of_break_is_noticed() {
    let current = current_document().await;
    for (pointer, changed, noticed) in [
        ("/paths/~1api~1v1~1me", json!({}), "get /api/v1/me gives 200  is no longer a response"),
        ("/components/schemas/Joining/properties", json!({}), "join takes .bot is no longer a key"),
        ("/components/schemas/Account/properties/name/type", json!("integer"), ".name is no longer string"),
        ("/components/schemas/Account/properties/name/type", json!(["string", "null"]), ".name may now be null"),
        ("/components/schemas/Account/required", json!([]), ".name may now be missing"),
        ("/components/schemas/SignUp/required", json!(["email"]), "users takes .email is now required"),
        ("/components/schemas/Format/enum", json!(["swiss"]), r#".format is no longer "knockout""#),
    ] {
        let mut broken = current.clone();
        *broken.pointer_mut(pointer).unwrap() = changed;
        let found = breaks(&current, &broken);
        assert!(found.iter().any(|each| each.ends_with(noticed)), "{noticed} is not in {found:?}");
    }
}
