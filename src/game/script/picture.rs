//! What `draw` returns. It is checked here, so that a browser gets only numbers, known words and text.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::shortened;

const MOST_CELLS: u8 = 40;
const MOST_ITEMS: usize = 2_000;
const MOST_TEXT_CHARS: usize = 200;
const MOST_CLICKS: usize = 64;

/// A position as the site draws it.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Picture {
    Drawn(Drawing),
    Text { text: String },
}

/// Lengths are in cells, from the top left.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a text, or an object with columns and rows")]
pub struct Drawing {
    columns: u8,
    rows: u8,
    #[serde(default)]
    style: Style,
    /// By seat.
    #[serde(default = "usual_colours", alias = "colors")]
    colours: [Colour; 2],
    /// Whether seat 1 sees the board turned round.
    #[serde(default)]
    turns_round: bool,
    /// Writes letters under the columns, and numbers beside the rows that count this way.
    coordinates: Option<Counting>,
    #[serde(default)]
    cells: Vec<Cell>,
    #[serde(default)]
    pieces: Vec<Piece>,
    #[serde(default)]
    lines: Vec<Line>,
    #[serde(default)]
    labels: Vec<Label>,
    /// By seat, shown beside the players' names.
    scores: Option<[Text; 2]>,
    /// For each of `steps`, what to click in turn.
    #[serde(default, skip_serializing)]
    pub clicks: Vec<Vec<Click>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Style {
    #[default]
    Grid,
    Checkered,
    Green,
    Holes,
    Table,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Counting {
    Up,
    Down,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Colour {
    White,
    Black,
    Red,
    Yellow,
    Blue,
    Green,
    Orange,
    Purple,
    #[serde(alias = "gray")]
    Grey,
}

fn usual_colours() -> [Colour; 2] {
    [Colour::White, Colour::Black]
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cell {
    x: f32,
    y: f32,
    #[serde(alias = "color")]
    colour: Colour,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Piece {
    x: f32,
    y: f32,
    #[serde(default)]
    shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<crate::game::Seat>,
    /// In place of its seat's.
    #[serde(alias = "color", skip_serializing_if = "Option::is_none")]
    colour: Option<Colour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<f32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    #[default]
    Disc,
    King,
    Square,
    Cross,
    Ring,
    Card,
    Die,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    from: [f32; 2],
    to: [f32; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<crate::game::Seat>,
    #[serde(alias = "color", skip_serializing_if = "Option::is_none")]
    colour: Option<Colour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Label {
    x: f32,
    y: f32,
    text: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<f32>,
}

/// A text or a number.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "Value")]
struct Text(String);

impl TryFrom<Value> for Text {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(shortened(&text, MOST_TEXT_CHARS))),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err("it must be a text or a number"),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a click is [x, y], [x, y, width, height] or a button's text")]
pub enum Click {
    Cell([u8; 2]),
    Area([u8; 4]),
    Button(String),
}

impl Picture {
    /// `steps` is how many moves `draw` was given.
    pub fn read(drawn: Value, steps: usize) -> Result<Self, String> {
        if let Value::String(text) = drawn {
            return Ok(Self::Text { text });
        }
        let drawing: Drawing =
            serde_path_to_error::deserialize(drawn).map_err(|error| format!("in its picture, {error}"))?;
        drawing.check(steps).map(|()| Self::Drawn(drawing))
    }

    /// For a game without `draw`: a line for each of the board's keys, and one for each row of a grid.
    pub fn of_board(board: &Value) -> Self {
        let spell = |value: &Value| match value {
            Value::Array(rows) if rows.len() > 1 && rows.iter().all(Value::is_array) => {
                rows.iter().map(|row| format!("\n  {row}")).collect()
            }
            Value::String(text) if text.contains('\n') => format!("\n{text}"),
            other => other.to_string(),
        };
        let text = match board {
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| format!("{key}: {}", spell(value))).collect::<Vec<_>>().join("\n")
            }
            other => spell(other).trim_start_matches('\n').to_owned(),
        };
        Self::Text { text }
    }
}

impl Drawing {
    fn check(&self, steps: usize) -> Result<(), String> {
        let Self { columns, rows, .. } = *self;
        if ![columns, rows].iter().all(|count| (1..=MOST_CELLS).contains(count)) {
            return Err(format!("columns and rows must be from 1 to {MOST_CELLS}"));
        }
        let cells = self.cells.iter().map(|cell| (cell.x, cell.y, None));
        let pieces = self.pieces.iter().map(|piece| (piece.x, piece.y, piece.size));
        let labels = self.labels.iter().map(|label| (label.x, label.y, label.size));
        let line_ends = self.lines.iter().flat_map(|line| [line.from, line.to].map(|[x, y]| (x, y, line.size)));
        let items: Vec<_> = cells.chain(pieces).chain(labels).chain(line_ends).collect();
        if items.len() - self.lines.len() > MOST_ITEMS {
            return Err(format!("a picture has at most {MOST_ITEMS} cells, pieces, lines and labels"));
        }
        let off_the_board = |what: String| format!("{what} is off the board of {columns} columns and {rows} rows");
        for (x, y, size) in items {
            if !(-0.5..=f32::from(columns) - 0.5).contains(&x) || !(-0.5..=f32::from(rows) - 0.5).contains(&y) {
                return Err(off_the_board(format!("x: {x}, y: {y}")));
            }
            if size.is_some_and(|size| !(0.1..=f32::from(MOST_CELLS)).contains(&size)) {
                return Err(format!("a size must be from 0.1 to {MOST_CELLS}"));
            }
        }
        if steps > 0 && !self.clicks.is_empty() && self.clicks.len() != steps {
            return Err(format!(
                "clicks has {} entries, but needs one for each of the {steps} steps",
                self.clicks.len()
            ));
        }
        if self.clicks.iter().any(|clicks| clicks.len() > MOST_CLICKS) {
            return Err(format!("a move has at most {MOST_CLICKS} clicks"));
        }
        let fits = |start: u8, length: u8, most: u8| length > 0 && start.saturating_add(length) <= most;
        let is_on_the_board = |click: &&Click| match **click {
            Click::Cell([x, y]) => x < columns && y < rows,
            Click::Area([x, y, width, height]) => fits(x, width, columns) && fits(y, height, rows),
            Click::Button(_) => true,
        };
        match self.clicks.iter().flatten().find(|click| !is_on_the_board(click)) {
            Some(click) => Err(off_the_board(format!("the click {}", serde_json::json!(click)))),
            None => Ok(()),
        }
    }
}
