//! A statement with `?` for its arguments, rendered for either database.

use std::borrow::Cow;
use std::ops::Range;

use sqlx::{Postgres, QueryBuilder, Sqlite};

use super::arguments::{Argument, Bind};

/// Far below SQLite's limit on arguments, and small enough to be parsed quickly.
const MOST_VALUES: usize = 4_000;
/// On SQLite a statement's text changes with the length of its list, so not every length is kept prepared.
const LONGEST_PREPARED_LIST: usize = 4;

/// Where the two databases' SQL differs: a placeholder, SQLite's text and PostgreSQL's.
const DIALECTS: [(&str, &str, &str); 4] = [
    // The database's time in milliseconds.
    (
        "{now}",
        "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
        "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
    ),
    // These two let others go on adding rows that refer to the locked ones.
    ("{for update}", "", "FOR NO KEY UPDATE"),
    ("{skip locked}", "", "FOR NO KEY UPDATE SKIP LOCKED"),
    // Only keeps the rows from being deleted.
    ("{for key share}", "", "FOR KEY SHARE"),
];

pub struct Sql {
    text: Cow<'static, str>,
    args: Vec<Arg>,
}

pub type Values = Vec<Box<dyn Bind>>;

pub enum Arg {
    One(Box<dyn Bind>),
    /// `(a, b, c)`, for `IN ?`.
    List(Values),
    /// `(a, b), (c, d)`, for `VALUES ?`.
    Rows(Vec<Values>),
}

impl<T: Argument> From<T> for Arg {
    fn from(value: T) -> Self {
        Self::One(value.boxed())
    }
}

pub fn list(values: impl IntoIterator<Item: Argument>) -> Arg {
    Arg::List(values.into_iter().map(|value| value.boxed()).collect())
}

pub fn rows(rows: impl IntoIterator<Item = Values>) -> Arg {
    Arg::Rows(rows.into_iter().collect())
}

macro_rules! sql {
    ($text:expr $(, $arg:expr)* $(,)?) => {
        $crate::store::sql::Sql::new($text, vec![$($crate::store::sql::Arg::from($arg)),*])
    };
}
pub(super) use sql;

/// One row for `rows`.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::store::arguments::Argument::boxed(&$value)),*]
    };
}
pub(super) use values;

pub struct SqliteStatement {
    pub query: QueryBuilder<Sqlite>,
    pub keep_prepared: bool,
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

    /// The number of items in its list or rows, and the number of values in each item.
    fn list_size(&self) -> Option<(usize, usize)> {
        self.args.iter().find_map(|arg| match arg {
            Arg::One(_) => None,
            Arg::List(values) => Some((values.len(), 1)),
            Arg::Rows(rows) => Some((rows.len(), rows.first().map_or(1, Vec::len))),
        })
    }

    /// A long list or set of rows is sent in parts, with one statement for each part, and an empty one
    /// gives no statement at all. So a statement may have only one list, and must treat each item on its own.
    pub fn for_sqlite(&self) -> impl Iterator<Item = SqliteStatement> {
        let (items, width) = self.list_size().unwrap_or((1, 1));
        let per_part = MOST_VALUES / width;
        (0..items).step_by(per_part).map(move |first| {
            let part = first..items.min(first + per_part);
            let keep_prepared = part.len() <= LONGEST_PREPARED_LIST || part.len() == per_part;
            SqliteStatement { query: self.part_for_sqlite(part), keep_prepared }
        })
    }

    fn part_for_sqlite(&self, part: Range<usize>) -> QueryBuilder<Sqlite> {
        let text = DIALECTS.iter().fold(self.text.to_string(), |text, (from, to, _)| text.replace(from, to));
        let (mut query, mut args) = (QueryBuilder::default(), self.args.iter());
        for piece in text.split('?') {
            query.push(piece);
            match args.next() {
                Some(Arg::One(value)) => value.to_sqlite(&mut query),
                Some(Arg::List(values)) => push_tuple(&mut query, &values[part.clone()]),
                Some(Arg::Rows(rows)) => {
                    for (index, row) in rows[part.clone()].iter().enumerate() {
                        query.push(if index == 0 { "" } else { "," });
                        push_tuple(&mut query, row);
                    }
                }
                None => {}
            }
        }
        query
    }

    /// Lists and rows are sent as arrays. The text is then the same for any number of them, so the statement stays
    /// prepared and takes one round trip. `None` if its list is empty.
    pub fn for_postgres(&self) -> Option<QueryBuilder<Postgres>> {
        if self.list_size().is_some_and(|(items, _)| items == 0) {
            return None;
        }
        let text = DIALECTS.iter().fold(self.text.to_string(), |text, (from, _, to)| text.replace(from, to));
        let (mut query, mut args) = (QueryBuilder::default(), self.args.iter());
        for piece in text.split('?') {
            match args.next() {
                Some(Arg::One(value)) => value.to_postgres(query.push(piece)),
                Some(Arg::List(values)) => {
                    query.push(piece.trim_end().trim_end_matches("IN")).push("= ANY(");
                    values[0].column_to_postgres(&mut values.iter().map(Box::as_ref), &mut query);
                    query.push(')');
                }
                Some(Arg::Rows(rows)) => {
                    query.push(piece.trim_end().trim_end_matches("VALUES")).push("SELECT * FROM unnest");
                    for (column, first) in rows[0].iter().enumerate() {
                        query.push(if column == 0 { '(' } else { ',' });
                        first.column_to_postgres(&mut rows.iter().map(|row| row[column].as_ref()), &mut query);
                    }
                    query.push(')');
                }
                None => _ = query.push(piece),
            }
        }
        Some(query)
    }
}

fn push_tuple(query: &mut QueryBuilder<Sqlite>, values: &[Box<dyn Bind>]) {
    for (index, value) in values.iter().enumerate() {
        query.push(if index == 0 { '(' } else { ',' });
        value.to_sqlite(query);
    }
    query.push(')');
}
