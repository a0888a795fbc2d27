//! Why a request failed, in words that are safe to print.

use std::fmt;
use std::time::Duration;

use http::header::{LOCATION, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::ServerUrl;
use crate::protocol::text::excerpt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The same request may succeed later.
    Away {
        cause: String,
        retry_after: Option<Duration>,
    },
    /// The server's own problem document.
    Refused {
        status: u16,
        detail: String,
    },
    Other(String),
}

impl Error {
    pub(super) fn silent(server: &ServerUrl) -> Self {
        Self::Away { cause: format!("{server} did not answer in time"), retry_after: None }
    }

    pub(super) fn foreign(server: &ServerUrl) -> Self {
        Self::Other(format!("{server} does not answer as a botyard server does: check --server"))
    }

    pub(super) fn of_transport(server: &ServerUrl, error: &reqwest::Error) -> Self {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        if error.is_builder() {
            Self::Other("the token holds a character that no header can carry".to_owned())
        } else if error.is_timeout() {
            Self::silent(server)
        } else if cause.contains("certificate") {
            Self::Other(format!("cannot trust {server}: {cause}; --ca-cert FILE adds an authority"))
        } else if error.is_connect() {
            Self::Away { cause: format!("cannot reach {server}: {cause}"), retry_after: None }
        } else {
            Self::Away { cause: format!("the connection to {server} broke: {cause}"), retry_after: None }
        }
    }

    pub(super) fn of_answer(server: &ServerUrl, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let problem: Value = serde_json::from_slice(body).unwrap_or_default();
        let detail = problem["detail"].as_str().map(str::to_owned);
        match (status.as_u16(), detail) {
            (300..400, _) => Self::Other(format!(
                "{server} redirects to {}: give the server's final address as --server",
                header(LOCATION).unwrap_or("another address")
            )),
            (408 | 429 | 500.., detail) => Self::Away {
                cause: detail.unwrap_or_else(|| format!("{server} answered {status}")),
                retry_after: header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs),
            },
            (status, Some(detail)) => Self::Refused { status, detail },
            (_, None) => Self::Other(format!("{} (it answered {status})", Self::foreign(server))),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Away { cause, .. } | Self::Refused { detail: cause, .. } | Self::Other(cause)) = self;
        f.write_str(&excerpt(cause, 4_000))
    }
}

impl std::error::Error for Error {}
