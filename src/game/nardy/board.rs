//! Writes the `board` of a request, and reads and validates one that a user gave.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::rules::Rules;
use super::side::{CHECKERS, OFF, Side, each_point, to_other_side};

/// Both sides, each in its own points. White is the mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Board {
    pub white: Side,
    pub black: Side,
}

impl Serialize for Side {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(each_point(self.held()).map(|point| [point, self.count(point)]))
    }
}

const SHAPE: &str = r#"{"white": [[0, 15]], "black": [[0, 15]]}"#;

impl Board {
    pub const START: Self = Self { white: Side::START, black: Side::START };

    /// Refuses what no match under `rules` can reach.
    ///
    /// A board that passes cannot deadlock. A side that holds two neighbouring points can always play a 1 from one to
    /// the other. A side that does not is too scattered for the block rule to forbid a step, so it is stuck only behind
    /// six opposing points in a row, and then the opponent can move.
    pub fn read(rules: Rules, board: &Value) -> Result<Self, String> {
        if !board.is_object() {
            return Err(format!("a nardy board is a JSON object such as {SHAPE}"));
        }
        let (white, black) = (read_side(board, "white")?, read_side(board, "black")?);
        if white == Side::EMPTY && black == Side::EMPTY {
            return Err("neither side has any checkers".to_owned());
        }
        if let Some(point) = each_point(white.held() & to_other_side(black.held())).next() {
            return Err(format!("both sides stand on one point: white's {point} is black's {}", (point + 12) % OFF));
        }
        for (name, side, opponent) in [("white", white, black), ("black", black, white)] {
            if rules.forbidden_blocks(opponent).any_held_in(side.held()) {
                let needed = if rules.block_needs_home { "is home" } else { "is past them" };
                return Err(format!(
                    "{name} holds six points in a row, a block that is illegal until an opposing checker {needed}"
                ));
            }
        }
        Ok(Self { white, black })
    }
}

fn read_side(board: &Value, name: &str) -> Result<Side, String> {
    let pairs = board.get(name).and_then(Value::as_array);
    let pairs =
        pairs.ok_or_else(|| format!("the board needs {name}, a list of [point, count] pairs, as in {SHAPE}"))?;
    let whole = |number: &Value| number.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    let (mut side, mut total) = (Side::EMPTY, 0);
    for pair in pairs {
        let numbers = pair.as_array().and_then(|numbers| numbers.iter().map(whole).collect::<Option<Vec<_>>>());
        let Some(&[point, count]) = numbers.as_deref() else {
            return Err(format!("{name} has {pair}, which is not a [point, count] pair of whole numbers"));
        };
        let point = u8::try_from(point).ok().filter(|&point| point < OFF).ok_or_else(|| {
            format!("{name} has checkers on point {point}: points are 0 to 23, and checkers borne off are left out")
        })?;
        let count = u8::try_from(count).ok().filter(|&count| count <= CHECKERS);
        let count = count.ok_or_else(|| format!("{name} has {} checkers on point {point}: a side has 15", pair[1]))?;
        if side.count(point) > 0 {
            return Err(format!("{name} lists point {point} twice"));
        }
        total += count;
        if total > CHECKERS {
            return Err(format!("{name} has more than 15 checkers"));
        }
        side = side.with(point, count);
    }
    match total {
        1..CHECKERS if !side.is_home() => Err(format!(
            "{name} has only {total} of its 15 checkers, but none can be borne off until all are home (18 to 23)"
        )),
        _ => Ok(side),
    }
}
