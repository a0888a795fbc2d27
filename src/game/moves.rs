//! A move as the protocol spells it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use utoipa::openapi::schema::{ObjectBuilder, SchemaType};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// An entry of `steps`, which can be any JSON value.
///
/// Two common shapes have compact forms, so that listing them allocates nothing. Make other moves
/// with `Move::from`, which gives every value exactly one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Move {
    Steps(Steps),
    Uci(Uci),
    Json(Arc<Value>),
}

impl Move {
    pub const PASS: Self = Self::Steps(Steps::NONE);
}

impl From<Value> for Move {
    fn from(value: Value) -> Self {
        let compact = match &value {
            Value::String(text) => text.parse::<Uci>().ok().filter(|uci| uci.to_string() == *text).map(Self::Uci),
            other => Vec::<Step>::deserialize(other)
                .ok()
                .filter(|steps| steps.len() <= 4)
                .map(|steps| Self::Steps(steps.into_iter().fold(Steps::NONE, Steps::then))),
        };
        compact.unwrap_or_else(|| Self::Json(Arc::new(value)))
    }
}

/// `[from, to]` in the mover's own points; 24 is borne off.
pub type Step = [u8; 2];

/// Up to four steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Steps {
    steps: [Step; 4],
    len: u8,
}

impl Steps {
    pub const NONE: Self = Self { steps: [[0; 2]; 4], len: 0 };

    /// These steps and one more. The caller keeps to four.
    pub fn then(mut self, step: Step) -> Self {
        self.steps[usize::from(self.len)] = step;
        self.len += 1;
        self
    }

    #[inline]
    pub fn as_slice(&self) -> &[Step] {
        &self.steps[..usize::from(self.len)]
    }
}

impl Serialize for Steps {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_slice().serialize(serializer)
    }
}

/// Squares count from a1 = 0 along the ranks to h8 = 63.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uci {
    pub from: u8,
    pub to: u8,
    /// One of `b"bnqr"`.
    pub promotion: Option<u8>,
}

impl fmt::Display for Uci {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let square = |square: u8| [b'a' + square % 8, b'1' + square / 8];
        let letters = square(self.from).into_iter().chain(square(self.to)).chain(self.promotion);
        letters.map(char::from).try_for_each(|letter| fmt::Write::write_char(f, letter))
    }
}

impl FromStr for Uci {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let square = |file: u8, rank: u8| {
            ((b'a'..=b'h').contains(&file) && (b'1'..=b'8').contains(&rank)).then(|| file - b'a' + 8 * (rank - b'1'))
        };
        let read = |letters: &[u8]| {
            let promotion = match letters.get(4..)? {
                [] => None,
                [piece @ (b'b' | b'n' | b'q' | b'r')] => Some(*piece),
                _ => return None,
            };
            Some(Self { from: square(letters[0], letters[1])?, to: square(letters[2], letters[3])?, promotion })
        };
        read(text.to_ascii_lowercase().as_bytes())
            .ok_or_else(|| format!("{text:?} is not a UCI move such as e2e4 or b7b8q"))
    }
}

impl Serialize for Uci {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uci(uci) => uci.fmt(f),
            Self::Steps(steps) => f.write_str(&format!("{:?}", steps.as_slice()).replace(' ', "")),
            Self::Json(value) => match value.as_str() {
                Some(text) => f.write_str(text),
                None => value.fmt(f),
            },
        }
    }
}

impl<'de> Deserialize<'de> for Move {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}

impl PartialSchema for Move {
    fn schema() -> RefOr<Schema> {
        let description = "A list of `[from, to]` in nardy, UCI text in chess, and any JSON value in a scripted game.";
        ObjectBuilder::new().schema_type(SchemaType::AnyValue).description(Some(description)).into()
    }
}

impl ToSchema for Move {}
