//! The values that a statement is given, in a form that either database takes.

use std::any::Any;

use sqlx::postgres::PgHasArrayType;
use sqlx::{Encode, Postgres, QueryBuilder, Sqlite, Type};
use uuid::Uuid;

/// A type that sqlx can write to both databases.
pub trait Encodable:
    for<'q> Encode<'q, Sqlite>
    + Type<Sqlite>
    + for<'q> Encode<'q, Postgres>
    + Type<Postgres>
    + PgHasArrayType
    + Send
    + Sync
    + 'static
{
}

impl<T> Encodable for T where
    T: for<'q> Encode<'q, Sqlite>
        + Type<Sqlite>
        + for<'q> Encode<'q, Postgres>
        + Type<Postgres>
        + PgHasArrayType
        + Send
        + Sync
        + 'static
{
}

/// A statement is put together before its database is known, so its values must be able to go to either.
pub trait Bind: Any + Send + Sync {
    fn to_sqlite(&self, query: &mut QueryBuilder<Sqlite>);
    fn to_postgres(&self, query: &mut QueryBuilder<Postgres>);
    /// Binds `column`, whose values all have this one's type, as an array.
    fn column_to_postgres(&self, column: &mut dyn Iterator<Item = &dyn Bind>, query: &mut QueryBuilder<Postgres>);
}

impl<T: Encodable> Bind for T {
    fn to_sqlite(&self, query: &mut QueryBuilder<Sqlite>) {
        query.push_bind(self);
    }

    fn to_postgres(&self, query: &mut QueryBuilder<Postgres>) {
        query.push_bind(self);
    }

    fn column_to_postgres(&self, column: &mut dyn Iterator<Item = &dyn Bind>, query: &mut QueryBuilder<Postgres>) {
        let values = column.map(|value| (value as &dyn Any).downcast_ref().expect("a column has one type"));
        query.push_bind(values.collect::<Vec<&T>>());
    }
}

/// A Rust value that can be an argument of a statement.
pub trait Argument {
    type Stored: Encodable;

    fn stored(&self) -> Self::Stored;

    fn boxed(&self) -> Box<dyn Bind> {
        Box::new(self.stored())
    }
}

/// For types that sqlx writes as they are.
macro_rules! encoded_by_sqlx {
    ($($type:ty),*) => {$(
        impl $crate::store::arguments::Argument for $type {
            type Stored = Self;

            fn stored(&self) -> Self {
                *self
            }
        }
    )*};
}
pub(super) use encoded_by_sqlx;

encoded_by_sqlx!(i64, f64);

/// The schema keeps every whole number and flag as a BIGINT.
macro_rules! written_as_bigint {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Stored = i64;

            fn stored(&self) -> i64 {
                *self as i64
            }
        }
    )*};
}

written_as_bigint!(bool, u32, u64, usize);

impl Argument for str {
    type Stored = String;

    /// PostgreSQL refuses a NUL, so none is stored in either database.
    fn stored(&self) -> String {
        self.replace('\0', "\u{FFFD}")
    }
}

impl Argument for String {
    type Stored = Self;

    fn stored(&self) -> Self {
        self.as_str().stored()
    }
}

impl Argument for Vec<u8> {
    type Stored = Self;

    fn stored(&self) -> Self {
        self.clone()
    }
}

impl Argument for Uuid {
    type Stored = String;

    fn stored(&self) -> String {
        self.to_string()
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    type Stored = T::Stored;

    fn stored(&self) -> T::Stored {
        T::stored(self)
    }
}

impl<T: Argument> Argument for Option<T> {
    type Stored = Option<T::Stored>;

    fn stored(&self) -> Self::Stored {
        self.as_ref().map(T::stored)
    }
}
