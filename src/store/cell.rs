//! The four column types that both databases share, and the Rust types kept in them.

use std::ops::Deref;

use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use uuid::Uuid;

use crate::game::{GameId, Seat, Seed};
use crate::protocol::{Status, Timestamp};

#[derive(Clone, Debug)]
pub enum Cell {
    Int(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
    /// PostgreSQL wants to know the type of a null that is bound; one that was read has none.
    Null(Option<Kind>),
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Int,
    Real,
    Text,
    Blob,
}

pub trait ToCell {
    const KIND: Kind;
    fn to_cell(&self) -> Cell;
}

pub trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

/// `Type as Variant: |value| cell's content, |content| Option<Type>`
macro_rules! column {
    ($type:ty as $kind:ident: |$value:ident| $write:expr, |$content:ident| $read:expr) => {
        impl $crate::store::cell::ToCell for $type {
            const KIND: $crate::store::cell::Kind = $crate::store::cell::Kind::$kind;

            fn to_cell(&self) -> $crate::store::cell::Cell {
                let $value = self;
                $crate::store::cell::Cell::$kind($write)
            }
        }

        impl $crate::store::cell::FromCell for $type {
            fn from_cell(cell: $crate::store::cell::Cell) -> Option<Self> {
                let $crate::store::cell::Cell::$kind($content) = cell else { return None };
                $read
            }
        }
    };
}
pub(super) use column;

/// Enums are stored under the names that they have in JSON.
macro_rules! named_columns {
    ($($type:ty),*) => {$(
        $crate::store::cell::column!($type as Text: |value| $crate::store::cell::name_of(value), |text| $crate::store::cell::named(text));
    )*};
}
pub(super) use named_columns;

pub fn name_of(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub fn named<T: DeserializeOwned>(name: String) -> Option<T> {
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name)).ok()
}

column!(i64 as Int: |number| *number, |number| Some(number));
column!(u32 as Int: |number| (*number).into(), |number| number.try_into().ok());
column!(u64 as Int: |number| *number as i64, |number| number.try_into().ok());
column!(usize as Int: |number| *number as i64, |number| number.try_into().ok());
column!(bool as Int: |flag| (*flag).into(), |number| Some(number != 0));
column!(Timestamp as Int: |time| time.0, |number| Some(Timestamp(number)));
column!(Seat as Int: |seat| seat.index() as i64, |number| Seat::try_from(number as u8).ok());
column!(f64 as Real: |number| *number, |number| Some(number));
column!(String as Text: |text| text.clone(), |text| Some(text));
column!(Uuid as Text: |id| id.to_string(), |text| text.parse().ok());
column!(Seed as Blob: |seed| seed.0.into(), |bytes| bytes.try_into().ok().map(Seed));
named_columns!(GameId, Status);

impl ToCell for str {
    const KIND: Kind = Kind::Text;

    fn to_cell(&self) -> Cell {
        Cell::Text(self.to_owned())
    }
}

impl<T: ToCell + ?Sized> ToCell for &T {
    const KIND: Kind = T::KIND;

    fn to_cell(&self) -> Cell {
        T::to_cell(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    const KIND: Kind = T::KIND;

    fn to_cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Null(Some(T::KIND)), T::to_cell)
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if matches!(cell, Cell::Null(_)) { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// A value kept as JSON text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize> ToCell for Json<T> {
    const KIND: Kind = Kind::Text;

    fn to_cell(&self) -> Cell {
        Cell::Text(serde_json::to_string(&self.0).expect("stored types have only string keys"))
    }
}

impl<T: DeserializeOwned> FromCell for Json<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        serde_json::from_str(&String::from_cell(cell)?).ok().map(Json)
    }
}
