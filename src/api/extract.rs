//! The parts of a request, with refusals that name the field and the cause.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH, COOKIE};
use axum::http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::problem::Problem;
use crate::protocol::{from_json, in_plain_words, text};
use crate::service::{App, Error, Paging};
use crate::store::User;

/// The site's cookie. It holds a token.
pub const SESSION_COOKIE: &str = "botyard_session";
/// A request that changes something on the cookie's word must have this header, which no other site can send.
pub const SAME_SITE_HEADER: &str = "x-requested-with";
const MAX_BODY_BYTES: usize = 2 << 20;
const BODY_WAIT: Duration = Duration::from_secs(30);

/// The client's address, as the server has settled it.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);

pub fn cookie<'a>(parts: &'a Parts, name: &str) -> Option<&'a str> {
    let pairs = parts
        .headers
        .get_all(COOKIE)
        .into_iter()
        .filter_map(|header| header.to_str().ok())
        .flat_map(|header| header.split(';'));
    pairs.filter_map(|pair| pair.trim().split_once('=')).find_map(|(key, value)| (key == name).then_some(value))
}

/// A user, and the token that they showed.
pub struct Session {
    pub user: User,
    pub token: String,
}

impl Session {
    /// A bad bearer token is refused; a stale cookie only makes its holder a stranger.
    async fn of(parts: &Parts, app: &App) -> Result<Option<Self>, Error> {
        if let Some(header) = parts.headers.get(AUTHORIZATION) {
            let credentials = header.to_str().ok().and_then(|header| header.trim().split_once(' '));
            let (_, token) =
                credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(no_token)?;
            return Ok(Some(Self { user: app.authenticate(token).await?, token: token.to_owned() }));
        }
        let Some(token) = cookie(parts, SESSION_COOKIE) else { return Ok(None) };
        if !parts.method.is_safe() && !parts.headers.contains_key(SAME_SITE_HEADER) {
            return Err(Error::Forbidden(format!(
                "a request that relies on the cookie needs the header {SAME_SITE_HEADER}"
            )));
        }
        match app.authenticate(token).await {
            Err(Error::Unauthorized(_) | Error::Forbidden(_)) => Ok(None),
            user => Ok(Some(Self { user: user?, token: token.to_owned() })),
        }
    }
}

fn no_token() -> Error {
    Error::Unauthorized(
        "this needs a token: send Authorization: Bearer TOKEN, from POST /api/v1/users or /api/v1/tokens".to_owned(),
    )
}

impl FromRequestParts<Arc<App>> for Session {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        Self::of(parts, app).await?.ok_or_else(no_token)
    }
}

/// A user or a stranger.
pub struct Anyone(pub Option<User>);

impl FromRequestParts<Arc<App>> for Anyone {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        Ok(Self(Session::of(parts, app).await?.map(|session| session.user)))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|_| Error::NotFound(format!("nothing has the path {}", text::excerpt(parts.uri.path(), 200))))
    }
}

/// A query with the keys of `A` and `B`.
pub struct Query<A, B = Nothing>(pub A, pub B);

/// A list's filter and paging.
pub type Listing<F = Nothing> = Query<F, Paging>;

#[derive(serde::Deserialize)]
pub struct Nothing {}

impl<A: DeserializeOwned, B: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<A, B> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(read_query(query)?, read_query(query)?))
    }
}

pub fn read_query<T: DeserializeOwned>(query: &str) -> Result<T, Error> {
    let reader = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(reader)
        .map_err(|error| Error::Invalid(in_plain_words(&text::excerpt(&error.to_string(), 400))))
}

pub struct RawBody(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for RawBody {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let too_large =
            || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {} MiB", MAX_BODY_BYTES >> 20));
        let declared =
            request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
        // A body somewhat over the limit is read first: a client that is cut off while sending never sees the refusal.
        if declared.is_some_and(|length| length > 8 * MAX_BODY_BYTES) {
            return Err(too_large());
        }
        let mut body = request.into_body();
        let read = async {
            let kept = Limited::new(&mut body, MAX_BODY_BYTES).collect().await;
            let mut rest = Limited::new(&mut body, 8 * MAX_BODY_BYTES);
            while kept.is_err() && rest.frame().await.is_some_and(|frame| frame.is_ok()) {}
            kept
        };
        match tokio::time::timeout(BODY_WAIT, read).await {
            Ok(Ok(body)) => Ok(Self(body.to_bytes())),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(error)) => {
                Err(Problem::new(StatusCode::BAD_REQUEST, format!("the body could not be read: {error}")))
            }
            Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took more than 30 s to arrive")),
        }
    }
}

/// A JSON object, whatever the content type says. No body counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let RawBody(bytes) = RawBody::from_request(request, state).await?;
        let body = text::decode(&bytes);
        let body = Some(body.trim()).filter(|body| !body.is_empty()).unwrap_or("{}");
        serde_json::from_str::<IgnoredAny>(body)
            .map_err(|error| Error::Malformed(format!("the body is not valid JSON: {error}")))?;
        if !body.starts_with('{') {
            return Err(Error::Invalid("the body must be a JSON object".to_owned()).into());
        }
        Ok(Self(from_json(body).map_err(Error::Invalid)?))
    }
}
