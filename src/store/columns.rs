//! How types that sqlx does not know are kept in columns. Both schemas use only BIGINT, DOUBLE
//! PRECISION, TEXT and byte strings, so that a database can be copied from one to the other.

use std::convert::Infallible;
use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::error::BoxDynError;
use sqlx::{Database, Decode, Type};
use uuid::Uuid;

use super::arguments::Argument;
use super::error::UnknownGame;
use crate::code::Language;
use crate::game::{GameId, Seat, Seed};
use crate::protocol::{Status, Timestamp};

/// Keeps a type in a column of another type, given the conversion in each direction.
macro_rules! stored_as {
    ($type:ty as $column:ty: $write:expr, $read:expr) => {
        impl $crate::store::arguments::Argument for $type {
            type Stored = $column;

            fn stored(&self) -> $column {
                let write: fn(&Self) -> $column = $write;
                write(self)
            }
        }

        impl<DB: sqlx::Database> sqlx::Type<DB> for $type
        where
            $column: sqlx::Type<DB>,
        {
            fn type_info() -> DB::TypeInfo {
                <$column as sqlx::Type<DB>>::type_info()
            }
        }

        impl<'r, DB: sqlx::Database> sqlx::Decode<'r, DB> for $type
        where
            $column: sqlx::Decode<'r, DB>,
        {
            fn decode(value: DB::ValueRef<'r>) -> std::result::Result<Self, sqlx::error::BoxDynError> {
                let read: fn($column) -> std::result::Result<Self, sqlx::error::BoxDynError> = $read;
                read(<$column as sqlx::Decode<DB>>::decode(value)?)
            }
        }
    };
}
pub(super) use stored_as;

stored_as!(Timestamp as i64: |time| time.0, |ms| Ok(Timestamp(ms)));
stored_as!(Seat as i64: |seat| seat.index() as i64, |number| Ok(u8::try_from(number)?.try_into()?));
stored_as!(Seed as Vec<u8>: |seed| seed.0.into(), |bytes| Ok(Seed(bytes[..].try_into()?)));
stored_as!(GameId as String: |game| game.key(), |key| Ok(GameId::with_key(&key).ok_or(UnknownGame(key))?));
stored_as!(Language as String: |language| language.to_string().to_lowercase(), |name| Ok(serde_json::from_value(name.into())?));
stored_as!(Status as String: ToString::to_string, |name| Ok(serde_json::from_value(name.into())?));

/// A BIGINT column. A field of an unsigned or boolean type is read through it, with `#[sqlx(try_from = "Integer")]`.
#[derive(Type)]
#[sqlx(transparent, no_pg_array)]
pub struct Integer(Option<i64>);

/// A UUID in a TEXT column, which fields are read through in the same way.
#[derive(Type)]
#[sqlx(transparent, no_pg_array)]
pub struct UuidText(Option<String>);

/// Lets a column be read as a type, and as an `Option` of it.
macro_rules! read_through {
    ($column:ty => $type:ty: $convert:expr) => {
        impl TryFrom<$column> for Option<$type> {
            type Error = BoxDynError;

            fn try_from(column: $column) -> Result<Self, BoxDynError> {
                Ok(column.0.map($convert).transpose()?)
            }
        }

        impl TryFrom<$column> for $type {
            type Error = BoxDynError;

            fn try_from(column: $column) -> Result<Self, BoxDynError> {
                Option::<Self>::try_from(column)?.ok_or_else(|| "it is null".into())
            }
        }
    };
}

read_through!(Integer => u32: u32::try_from);
read_through!(Integer => u64: u64::try_from);
read_through!(Integer => usize: usize::try_from);
read_through!(Integer => bool: |number| Ok::<_, Infallible>(number != 0));
read_through!(UuidText => Uuid: |text| text.parse());

/// A value kept as JSON in a TEXT column. sqlx's own `Json` needs a JSONB column on PostgreSQL.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize> Argument for Json<T> {
    type Stored = String;

    fn stored(&self) -> String {
        serde_json::to_string(&self.0).expect("stored types have only string keys")
    }
}

impl<T, DB: Database> Type<DB> for Json<T>
where
    str: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        <str as Type<DB>>::type_info()
    }
}

impl<'r, T: DeserializeOwned, DB: Database> Decode<'r, DB> for Json<T>
where
    &'r str: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self(serde_json::from_str(<&str as Decode<DB>>::decode(value)?)?))
    }
}

/// `None` if the column cannot be read as a `T`. The rest of its row can then still be used, so that one damaged match
/// fails no query that reads many.
pub struct OrDamaged<T>(pub Option<T>);

impl<T: Type<DB>, DB: Database> Type<DB> for OrDamaged<T> {
    fn type_info() -> DB::TypeInfo {
        T::type_info()
    }

    fn compatible(_: &DB::TypeInfo) -> bool {
        true
    }
}

impl<'r, T: Decode<'r, DB>, DB: Database> Decode<'r, DB> for OrDamaged<T> {
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self(T::decode(value).ok()))
    }
}

/// A null or damaged column is read as `None`.
impl<T> From<OrDamaged<Option<Json<T>>>> for Option<Json<T>> {
    fn from(column: OrDamaged<Self>) -> Self {
        column.0.flatten()
    }
}
