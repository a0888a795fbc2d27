//! Reads JSON with errors that name the field.

use serde::de::DeserializeOwned;

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let (path, error) = (error.path().to_string(), error.into_inner());
        if !error.is_data() {
            return format!("not valid JSON: {error}");
        }
        let message = error.to_string();
        let cause = super::text::excerpt(message.rsplit_once(" at line ").map_or(&message, |(cause, _)| cause), 600);
        if path == "." { cause } else { format!("{}: {cause}", super::text::excerpt(&path, 100)) }
    })?;
    reader.end().map_err(|error| format!("not valid JSON: {error}"))?;
    Ok(value)
}
