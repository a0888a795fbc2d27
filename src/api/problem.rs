//! Errors as RFC 9457 problem documents.

use axum::http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use crate::protocol::Fault;
use crate::service::Error;

pub const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Clone, Serialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    #[serde(serialize_with = "status_as_number")]
    #[schema(value_type = u16)]
    pub status: StatusCode,
    /// The field, where there is one, and the cause.
    pub detail: String,
    /// For uploaded code that failed its check: how, and at which line.
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Box<Fault>>,
    #[serde(skip)]
    retry_after_s: Option<u64>,
}

fn status_as_number<S: Serializer>(status: &StatusCode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u16(status.as_u16())
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status,
            detail: detail.into(),
            fault: None,
            retry_after_s: None,
        }
    }

    pub fn internal() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log has the cause")
    }
}

impl From<Error> for Problem {
    /// The cause of a failure in the server itself is logged, and is not sent to the client.
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Malformed(_) => StatusCode::BAD_REQUEST,
            Error::Unauthorized(_) => StatusCode::UNAUTHORIZED,
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Conflict(_) => StatusCode::CONFLICT,
            Error::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Provider(_) => StatusCode::BAD_GATEWAY,
            Error::Faulted { cause, fault } => {
                return Self { fault: Some(fault.clone()), ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause) };
            }
            Error::TooMany { cause, retry_after } => {
                return Self {
                    retry_after_s: Some(retry_after.as_secs().max(1)),
                    ..Self::new(StatusCode::TOO_MANY_REQUESTS, cause)
                };
            }
            Error::Database(_) => {
                tracing::error!(%error, "a request failed");
                return Self {
                    retry_after_s: Some(2),
                    ..Self::new(StatusCode::SERVICE_UNAVAILABLE, "the database is not available: try again shortly")
                };
            }
            Error::Damaged(_) => {
                tracing::error!(%error, "a request failed");
                let detail = "what is stored for this is damaged and cannot be read; the server's log has the details";
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail);
            }
            Error::Internal(_) => {
                tracing::error!(%error, "a request failed");
                return Self::internal();
            }
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, [(CONTENT_TYPE, MEDIA_TYPE)], axum::Json(&self)).into_response();
        response.headers_mut().extend(self.retry_after_s.map(|seconds| (RETRY_AFTER, seconds.into())));
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // Otherwise a client that is refused for having too much open would keep a connection for each refusal.
        if self.status == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        // The website reads this to show the problem as a page.
        response.extensions_mut().insert(self);
        response
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        Problem::from(self).into_response()
    }
}

pub async fn no_route() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "there is no such route: /docs lists them all")
}

pub async fn wrong_method(method: Method) -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        format!("this route does not take {method}: the Allow header says what it takes"),
    )
}
