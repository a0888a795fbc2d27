//! The languages that uploaded bots are written in.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    JavaScript,
    Python,
    WebAssembly,
}

impl Language {
    /// Goes by the file's extension, in any letter case.
    pub fn of_file(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "js" | "mjs" => Some(Self::JavaScript),
            "py" => Some(Self::Python),
            "wasm" => Some(Self::WebAssembly),
            _ => None,
        }
    }

    pub fn is_text(self) -> bool {
        self != Self::WebAssembly
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::JavaScript => "JavaScript",
            Self::Python => "Python",
            Self::WebAssembly => "WebAssembly",
        })
    }
}
