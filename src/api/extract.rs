//! Extractors whose errors name the field and the cause.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::{CONTENT_LENGTH, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum_extra::extract::cookie::{Cookie, CookieJar};
use axum_extra::headers::authorization::Bearer;
use axum_extra::headers::{Authorization, HeaderMapExt, Host};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::problem::Problem;
use crate::protocol::{from_json, from_query, text};
use crate::service::{App, Asker, Error, Paging, Place};
use crate::store::User;

/// The cookie that holds a logged-in browser's token.
pub const SESSION_COOKIE: &str = "botyard_session";
/// A request that changes something and is authenticated by the cookie must have this header. Browsers do not let
/// another site send it.
const CSRF_HEADER: &str = "x-requested-with";
const MAX_BODY_BYTES: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The client's address, which a trusted proxy may have forwarded.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);

/// An authenticated user and their token.
#[derive(Clone)]
pub struct Session {
    pub user: User,
    pub token: String,
}

impl Session {
    /// An invalid bearer token is an error, but an invalid cookie only makes the request anonymous.
    pub async fn authenticate(parts: &Parts, app: &App) -> Result<Option<Self>, Error> {
        // A private site has looked it up already.
        if let Some(session) = parts.extensions.get::<Self>() {
            return Ok(Some(session.clone()));
        }
        if let Some(bearer) = parts.headers.typed_try_get::<Authorization<Bearer>>().map_err(|_| no_token())? {
            return Ok(Some(Self { user: app.authenticate(bearer.token()).await?, token: bearer.token().to_owned() }));
        }
        let cookies = CookieJar::from_headers(&parts.headers);
        if cookies.get(SESSION_COOKIE).is_some() && !parts.method.is_safe() && !parts.headers.contains_key(CSRF_HEADER)
        {
            return Err(Error::Forbidden(format!(
                "a request that relies on the cookie needs the header {CSRF_HEADER}"
            )));
        }
        Self::of_cookie(&cookies, app).await
    }

    /// The caller must make sure that no other site caused a request that changes something.
    pub async fn of_cookie(cookies: &CookieJar, app: &App) -> Result<Option<Self>, Error> {
        let Some(token) = cookies.get(SESSION_COOKIE).map(Cookie::value) else { return Ok(None) };
        match app.authenticate(token).await {
            Err(Error::Unauthorized(_) | Error::Forbidden(_)) => Ok(None),
            user => Ok(Some(Self { user: user?, token: token.to_owned() })),
        }
    }

    pub fn asker(&self, ClientAddress(address): ClientAddress) -> Asker<'_> {
        Asker { user: &self.user, token: &self.token, address }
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
        Self::authenticate(parts, app).await?.ok_or_else(no_token)
    }
}

/// The user, or `None` for an anonymous request.
pub struct MaybeUser(pub Option<User>);

impl FromRequestParts<Arc<App>> for MaybeUser {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        Ok(Self(Session::authenticate(parts, app).await?.map(|session| session.user)))
    }
}

/// The site's address as the client knows it, such as `https://bots.example.org`, for links that people are sent.
pub struct Origin(pub String);

impl Origin {
    pub fn of(app: &App, headers: &HeaderMap) -> Self {
        let of_request = || format!("{}://{}", if is_https(app, headers) { "https" } else { "http" }, host(headers));
        Self(app.policy.public_url.clone().unwrap_or_else(of_request))
    }
}

fn host(headers: &HeaderMap) -> String {
    headers.typed_get::<Host>().map_or_else(|| "localhost".to_owned(), |host| host.to_string())
}

/// The server speaks plain HTTP, so only the browser, a proxy or `--public-url` can say that TLS is in use.
pub fn is_https(app: &App, headers: &HeaderMap) -> bool {
    let mut said = [headers.get(ORIGIN), headers.get("x-forwarded-proto")].into_iter().flatten();
    said.any(|header| header.as_bytes().starts_with(b"https"))
        || app.policy.public_url.as_ref().is_some_and(|url| *url == format!("https://{}", host(headers)))
}

impl FromRequestParts<Arc<App>> for Origin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Error> {
        Ok(Self::of(app, &parts.headers))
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

/// A query string, read as both `A` and `B`.
pub struct Query<A, B = NoParameters>(pub A, pub B);

/// A list's filter and paging.
pub type ListQuery<F = NoParameters> = Query<F, Paging>;

#[derive(serde::Deserialize)]
pub struct NoParameters {}

impl<A: DeserializeOwned, B: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<A, B> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(read_query(query)?, read_query(query)?))
    }
}

pub fn read_query<T: DeserializeOwned>(query: impl AsRef<[u8]>) -> Result<T, Error> {
    from_query(query.as_ref()).map_err(Error::Invalid)
}

pub struct RawBody(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for RawBody {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Self::read(request, MAX_BODY_BYTES, format!("the body is over {} MiB", MAX_BODY_BYTES >> 20)).await
    }
}

fn declared_length(headers: &HeaderMap) -> Option<usize> {
    headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok())
}

impl RawBody {
    async fn read(request: Request, most_bytes: usize, refusal: String) -> Result<Self, Problem> {
        let too_large = || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, refusal);
        // A client that is disconnected while it is still sending never sees the error. So a body that is too large is
        // read to its end and discarded, unless it is far too large.
        if declared_length(request.headers()).is_some_and(|length| length > 8 * most_bytes) {
            return Err(too_large());
        }
        let mut body = request.into_body();
        let read = async {
            let kept = Limited::new(&mut body, most_bytes).collect().await;
            let mut rest = Limited::new(&mut body, 8 * most_bytes);
            while kept.is_err() && rest.frame().await.is_some_and(|frame| frame.is_ok()) {}
            kept
        };
        match tokio::time::timeout(BODY_TIMEOUT, read).await {
            Ok(Ok(body)) => Ok(Self(body.to_bytes())),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(error)) => {
                Err(Problem::new(StatusCode::BAD_REQUEST, format!("the body could not be read: {error}")))
            }
            Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took more than 30 s to arrive")),
        }
    }
}

/// A JSON object, whatever the content type says. An empty body is read as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        RawBody::from_request(request, state).await?.parse().map(Self)
    }
}

/// As `Body`, for a logged-in user's request that may hold code, and so may be larger. Keep it until that is handled.
pub struct BodyWithCode<T> {
    pub user: User,
    pub form: T,
    pub place: Option<Place>,
}

impl<T: DeserializeOwned> FromRequest<Arc<App>> for BodyWithCode<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let Session { user, .. } = Session::from_request_parts(&mut parts, app).await?;
        let may_be_large = declared_length(&parts.headers).is_none_or(|length| length > MAX_BODY_BYTES);
        let place = may_be_large.then(|| app.open_requests.large_bodies.take(None, Some(&user))).transpose()?;
        // Base64 and JSON's escapes make code longer.
        let upload_bytes = app.uploads.code_limits().upload_bytes as usize;
        let most_bytes = 2 * upload_bytes + MAX_BODY_BYTES;
        let refusal =
            format!("the body is over {} MiB, and a bot's code may be {} MiB", most_bytes >> 20, upload_bytes >> 20);
        let form = RawBody::read(Request::from_parts(parts, body), most_bytes, refusal).await?.parse()?;
        Ok(Self { user, form, place })
    }
}

impl RawBody {
    fn parse<T: DeserializeOwned>(self) -> Result<T, Problem> {
        let body = text::decode(&self.0);
        let body = Some(body.trim()).filter(|body| !body.is_empty()).unwrap_or("{}");
        serde_json::from_str::<IgnoredAny>(body)
            .map_err(|error| Error::Malformed(format!("the body is not valid JSON: {error}")))?;
        if !body.starts_with('{') {
            return Err(Error::Invalid("the body must be a JSON object".to_owned()).into());
        }
        Ok(from_json(body).map_err(Error::Invalid)?)
    }
}
