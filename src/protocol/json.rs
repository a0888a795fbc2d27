//! Reads JSON with errors that name the field.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// A whole number may be written `1.0`, as some languages and table tools write every number.
pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    read(text).or_else(|cause| match cause.contains("floating point").then(|| serde_json::from_str(text)) {
        Some(Ok(mut value)) => {
            drop_empty_fractions(&mut value);
            read(&value.to_string())
        }
        _ => Err(cause),
    })
}

fn drop_empty_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_fractions),
        Value::Object(keys) => keys.values_mut().for_each(drop_empty_fractions),
        _ => {
            if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15) {
                *value = (whole as i64).into();
            }
        }
    }
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let (path, error) = (error.path().to_string(), error.into_inner());
        if !error.is_data() {
            return format!("not valid JSON: {error}");
        }
        let message = error.to_string();
        let cause = super::text::excerpt(message.rsplit_once(" at line ").map_or(&message, |(cause, _)| cause), 600);
        let cause = in_plain_words(&cause);
        if path == "." { cause } else { format!("{}: {cause}", super::text::excerpt(&path, 100)) }
    })?;
    reader.end().map_err(|error| format!("not valid JSON: {error}"))?;
    Ok(value)
}

/// For a field that holds an object or `null`. Left to itself, serde also reads an array into a
/// struct, by position, so that `"limits": [null]` would lift the rate.
pub fn object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    deserializer.deserialize_any(ObjectOrNull(PhantomData))
}

struct ObjectOrNull<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectOrNull<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(keys)).map(Some)
    }
}

/// Says one of serde's complaints without Rust's names for things.
pub fn in_plain_words(complaint: &str) -> String {
    const WORDING: [(&str, &str); 10] = [
        ("unknown field `", "unknown key `"),
        ("missing field `", "missing key `"),
        ("duplicate field `", "repeated key `"),
        ("unknown variant `", "unknown value `"),
        ("invalid type: map,", "invalid type: object,"),
        ("invalid type: sequence,", "invalid type: array,"),
        ("invalid digit found in string", "expected a whole number, 0 or more"),
        ("cannot parse integer from empty string", "expected a whole number, 0 or more"),
        ("number too large to fit in target type", "the number is too large"),
        ("provided string was not `true` or `false`", "expected true or false"),
    ];
    let text = WORDING.iter().fold(complaint.to_owned(), |text, (theirs, ours)| text.replacen(theirs, ours, 1));
    let Some((found, expected)) = text.rsplit_once(", expected ") else { return text };
    let plain = match expected {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "an array",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        _ => expected,
    };
    format!("{found}, expected {plain}")
}

#[cfg(test)]
mod tests {
    use super::from_json;

    #[test]
    fn a_whole_number_may_have_a_point_and_no_other_may() {
        assert_eq!(from_json("[1.0, 2, 3e1]"), Ok(vec![1_u8, 2, 30]));
        let refusal = from_json::<Vec<u8>>("[1.0, 2.5]").unwrap_err();
        assert_eq!(refusal, "[1]: invalid type: floating point `2.5`, expected a whole number from 0 to 255");
    }
}
