//! Who may read without a login: nobody on a private site, and otherwise even scripts on other sites.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{ACCESS_CONTROL_REQUEST_METHOD, AUTHORIZATION, CONTENT_TYPE, COOKIE, RETRY_AFTER, VARY};
use axum::http::{HeaderName, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tower::{Layer, Service};
use tower_http::cors::{Any, CorsLayer};
use utoipa::openapi::OpenApi;

use super::extract::Session;
use crate::service::{App, Error, Result};

/// The routes that give a token to somebody who has none. Each takes a POST.
const WAYS_IN: [&str; 3] = ["/api/v1/users", "/api/v1/tokens", "/api/v1/links/{token}/password"];
/// It needs no login, but what it shows is for the link's holder alone.
const LINK: &str = "/api/v1/links/{token}";

fn route(request: &Request) -> &str {
    request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str)
}

pub async fn require_login_if_private(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response> {
    if !app.policy.private || (request.method() == Method::POST && WAYS_IN.contains(&route(&request))) {
        return Ok(next.run(request).await);
    }
    let (mut parts, body) = request.into_parts();
    let refused = || Error::Unauthorized("this server is private: log in first, as with `botyard login`".to_owned());
    let session = Session::authenticate(&parts, &app).await?.ok_or_else(refused)?;
    parts.extensions.insert(session);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// The routes whose GET needs no token.
pub struct PublicReads(HashSet<String>);

impl PublicReads {
    pub fn new(document: &OpenApi) -> Arc<Self> {
        let paths =
            document.paths.paths.iter().filter(|(_, item)| item.get.as_ref().is_some_and(|get| get.security.is_none()));
        Arc::new(Self(paths.map(|(path, _)| path.clone()).filter(|path| path != LINK).collect()))
    }
}

/// Only a request without credentials gets CORS headers, since the same routes show more to somebody who is logged in.
pub async fn allow_other_sites(State(public): State<Arc<PublicReads>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let is_read = match *request.method() {
        Method::OPTIONS => headers.get(ACCESS_CONTROL_REQUEST_METHOD).is_some_and(|method| method == "GET"),
        ref method => method.is_safe(),
    };
    if !is_read || !public.0.contains(route(&request)) {
        return next.run(request).await;
    }
    let mut response = if headers.contains_key(AUTHORIZATION) || headers.contains_key(COOKIE) {
        next.run(request).await
    } else {
        let cors = CorsLayer::new()
            .allow_origin(Any)
            .allow_methods([Method::GET])
            .allow_headers([CONTENT_TYPE, HeaderName::from_static("last-event-id")])
            .expose_headers([RETRY_AFTER])
            .max_age(Duration::from_hours(1));
        let answered = cors.layer(next).call(request);
        answered.await.into_response()
    };
    response.headers_mut().insert(VARY, HeaderValue::from_static("authorization, cookie"));
    response
}
