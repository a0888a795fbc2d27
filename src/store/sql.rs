//! A statement with `?` for its arguments, rendered for either database.

use std::borrow::Cow;
use std::fmt::Write;

use super::cell::{Cell, ToCell};

/// Far below either database's limit, and small enough to be parsed quickly.
const MOST_CELLS: usize = 4_000;

pub struct Sql {
    text: Cow<'static, str>,
    args: Vec<Arg>,
}

pub enum Arg {
    One(Cell),
    /// `(a, b, c)`, for `IN ?`.
    List(Vec<Cell>),
    /// `(a, b), (c, d)`, for `VALUES ?`.
    Rows(Vec<Vec<Cell>>),
}

impl<T: ToCell> From<T> for Arg {
    fn from(value: T) -> Self {
        Self::One(value.to_cell())
    }
}

pub fn list(values: impl IntoIterator<Item: ToCell>) -> Arg {
    Arg::List(values.into_iter().map(|value| value.to_cell()).collect())
}

pub fn rows(rows: impl IntoIterator<Item = Vec<Cell>>) -> Arg {
    Arg::Rows(rows.into_iter().collect())
}

macro_rules! sql {
    ($text:expr $(, $arg:expr)* $(,)?) => {
        $crate::store::sql::Sql::new($text, vec![$($crate::store::sql::Arg::from($arg)),*])
    };
}
pub(super) use sql;

macro_rules! cells {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::store::cell::ToCell::to_cell(&$value)),*]
    };
}
pub(super) use cells;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

pub struct Statement {
    pub text: String,
    pub cells: Vec<Cell>,
    /// Whether the same text will come again, and so is worth keeping prepared.
    pub recurs: bool,
}

impl Sql {
    pub fn new(text: impl Into<Cow<'static, str>>, args: Vec<Arg>) -> Self {
        Self { text: text.into(), args }
    }

    /// Appends `more`.
    pub fn and(mut self, more: Sql) -> Self {
        self.text = format!("{} {}", self.text, more.text).into();
        self.args.extend(more.args);
        self
    }

    /// One statement for each part of a long list or set of rows, and none for an empty one. So
    /// a statement takes at most one of those, and treats each of its items on its own.
    pub fn statements(mut self, dialect: Dialect) -> Vec<Statement> {
        let Some(at) = self.args.iter().position(|arg| !matches!(arg, Arg::One(_))) else {
            return vec![self.render(dialect)];
        };
        let parts: Vec<_> = match std::mem::replace(&mut self.args[at], Arg::List(Vec::new())) {
            Arg::List(cells) => cells.chunks(MOST_CELLS).map(|part| Arg::List(part.into())).collect(),
            Arg::Rows(rows) => {
                rows.chunks(MOST_CELLS / rows.first().map_or(1, Vec::len)).map(|part| Arg::Rows(part.into())).collect()
            }
            one => vec![one],
        };
        let render = |part| {
            self.args[at] = part;
            self.render(dialect)
        };
        parts.into_iter().map(render).collect()
    }

    fn render(&self, dialect: Dialect) -> Statement {
        let source = match dialect {
            Dialect::Sqlite => {
                self.text.replace("{now}", "CAST(unixepoch('subsec') * 1000 AS BIGINT)").replace("{skip locked}", "")
            }
            Dialect::Postgres => self
                .text
                .replace("{now}", "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)")
                .replace("{skip locked}", "FOR UPDATE SKIP LOCKED"),
        };
        let mut statement = Statement { text: String::with_capacity(source.len()), cells: Vec::new(), recurs: true };
        let mut args = self.args.iter();
        for piece in source.split('?') {
            statement.text.push_str(piece);
            match args.next() {
                Some(Arg::One(cell)) => statement.push(cell, dialect),
                Some(Arg::List(cells)) => {
                    statement.recurs = cells.len() <= 4;
                    statement.push_tuple(cells, dialect);
                }
                Some(Arg::Rows(rows)) => {
                    statement.recurs = rows.len() <= 4;
                    for (index, row) in rows.iter().enumerate() {
                        statement.text.push_str(if index == 0 { "" } else { "," });
                        statement.push_tuple(row, dialect);
                    }
                }
                None => {}
            }
        }
        statement
    }
}

impl Statement {
    fn push_tuple(&mut self, cells: &[Cell], dialect: Dialect) {
        for (index, cell) in cells.iter().enumerate() {
            self.text.push(if index == 0 { '(' } else { ',' });
            self.push(cell, dialect);
        }
        self.text.push(')');
    }

    fn push(&mut self, cell: &Cell, dialect: Dialect) {
        if matches!(cell, Cell::Null(None)) {
            return self.text.push_str("NULL");
        }
        self.cells.push(cell.clone());
        match dialect {
            Dialect::Sqlite => self.text.push('?'),
            Dialect::Postgres => drop(write!(self.text, "${}", self.cells.len())),
        }
    }
}
