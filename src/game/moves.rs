//! A move as the protocol spells it, small enough to copy.

use std::fmt;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use utoipa::openapi::{RefOr, Schema, schema::OneOfBuilder};
use utoipa::{PartialSchema, ToSchema};

/// An entry of `steps`: a list of `[from, to]` in nardy, a UCI string in chess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Move {
    Steps(Steps),
    Uci(Uci),
}

impl Move {
    pub const PASS: Self = Self::Steps(Steps::NONE);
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
        }
    }
}

impl<'de> Deserialize<'de> for Move {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse().map(Self::Uci).map_err(D::Error::custom),
            other => match Vec::<Step>::deserialize(other) {
                Ok(steps) if steps.len() <= 4 => Ok(Self::Steps(steps.into_iter().fold(Steps::NONE, Steps::then))),
                _ => Err(D::Error::custom("a move is a UCI string or a list of up to four [from, to] steps")),
            },
        }
    }
}

impl PartialSchema for Move {
    fn schema() -> RefOr<Schema> {
        Schema::OneOf(OneOfBuilder::new().item(<Vec<Vec<u8>>>::schema()).item(String::schema()).build()).into()
    }
}

impl ToSchema for Move {}
