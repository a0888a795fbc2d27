//! The store's errors, which are sqlx's own, and the kinds that callers tell apart.

/// The database is away, or holds something that cannot be read.
pub type Error = sqlx::Error;
pub type Result<T> = std::result::Result<T, Error>;

pub(super) fn no_answer() -> Error {
    std::io::Error::new(std::io::ErrorKind::TimedOut, "the database does not answer").into()
}

/// Whether the database works, and a row in it is damaged. Trying again will not help.
pub fn is_unreadable_row(error: &Error) -> bool {
    matches!(error, Error::ColumnDecode { .. } | Error::Decode(_))
}

/// Whether the database could not store something because its disk is full or failing.
pub(super) fn is_disk_failure(error: &Error) -> bool {
    const SQLITE_IOERR: i32 = 10;
    const SQLITE_FULL: i32 = 13;
    let Some(refusal) = error.as_database_error() else { return false };
    let code = refusal.code().unwrap_or_default();
    if refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
        // The low byte of an extended code is the primary one.
        code.parse().is_ok_and(|code: i32| [SQLITE_IOERR, SQLITE_FULL].contains(&(code & 0xFF)))
    } else {
        ["53100", "58030"].contains(&&*code)
    }
}

/// A row names a game that this process has not loaded.
#[derive(Debug)]
pub(super) struct UnknownGame(pub String);

impl std::fmt::Display for UnknownGame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "there is no game {:?}", self.0)
    }
}

impl std::error::Error for UnknownGame {}

pub(super) fn names_an_unknown_game(error: &Error) -> bool {
    matches!(error, Error::ColumnDecode { source, .. } if source.is::<UnknownGame>())
}
