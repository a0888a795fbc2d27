//! A reply's JSON. It is kept as the server sent it, so that `--json` also prints keys that this program does not know.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Error, Result};
use crate::game::GameId;
use crate::protocol::text::excerpt;

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JsonReply(Map<String, Value>);

impl JsonReply {
    /// Reads the reply into the type that the server wrote it from. Unknown keys are ignored.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self.to_string();
        // The server may have games that this program has not.
        GameId::accepting_any_name(|| serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)))
            .map_err(|error| Error::UnreadableReply { cause: excerpt(&error.to_string(), 600) })
    }

    /// The value of a key, or `null`. This is for putting together the output of `--json`, which must also work when
    /// `read` does not.
    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.to_owned(), json!(value));
        self
    }

    /// Adds the keys of `other`, which must serialize as an object.
    pub fn with_keys_of(mut self, other: impl Serialize) -> Self {
        if let Value::Object(keys) = json!(other) {
            self.0.extend(keys);
        }
        self
    }
}

impl fmt::Display for JsonReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
