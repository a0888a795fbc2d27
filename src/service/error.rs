//! Why a use case was refused. Each message says what happened and what to do next.

use std::fmt;
use std::time::Duration;

use crate::platform::PlatformError;
use crate::protocol::Fault;
use crate::{oidc, store};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The body is not JSON.
    Malformed(String),
    Unauthorized(String),
    Forbidden(String),
    NotFound(String),
    /// The request is valid, but the present state does not allow it.
    Conflict(String),
    Invalid(String),
    /// Uploaded code failed its check.
    Faulted {
        cause: String,
        fault: Box<Fault>,
    },
    TooMany {
        cause: String,
        retry_after: Duration,
    },
    /// The OpenID provider is away.
    Provider(String),
    /// The database is away.
    Database(store::Error),
    /// Something that was stored cannot be read, and trying again will not help.
    Damaged(String),
    Internal(String),
}

impl Error {
    /// For `map_err`: names the field whose value was refused.
    pub fn in_field(field: &str) -> impl Fn(String) -> Self {
        move |cause| Self::Invalid(format!("{field}: {cause}"))
    }

    pub fn invalid(field: &str, cause: impl fmt::Display) -> Self {
        Self::Invalid(format!("{field}: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(cause)
            | Self::Unauthorized(cause)
            | Self::Forbidden(cause)
            | Self::NotFound(cause)
            | Self::Conflict(cause)
            | Self::Invalid(cause)
            | Self::Faulted { cause, .. }
            | Self::TooMany { cause, .. }
            | Self::Provider(cause)
            | Self::Damaged(cause)
            | Self::Internal(cause) => f.write_str(cause),
            Self::Database(error) => write!(f, "the database failed: {error}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        if store::is_unreadable_row(&error) {
            Self::Damaged(format!("a stored row cannot be read: {error}"))
        } else {
            Self::Database(error)
        }
    }
}

impl From<oidc::Failure> for Error {
    fn from(failure: oidc::Failure) -> Self {
        match failure {
            oidc::Failure::Unavailable(cause) => Self::Provider(cause),
            oidc::Failure::Refused(cause) => Self::Forbidden(cause),
        }
    }
}

impl From<PlatformError> for Error {
    fn from(error: PlatformError) -> Self {
        Self::Internal(error.0)
    }
}
