//! The site: pages that parse, call services and render. Whatever changes something, but for logging in and
//! out, is a call of the API from a script in `assets/`. Uses `service`, and `api`'s extractors.

mod assets;
mod layout;
mod pages;
mod parts;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use visit::Visit;

use crate::api::problem::MEDIA_TYPE;
use crate::service::App;

const POLICY: &str =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
const MAX_PROBLEM_BYTES: usize = 1 << 16;

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    pages::routes().layer(from_fn_with_state(app.clone(), around_page)).route("/assets/{*path}", get(assets::serve))
}

/// Finds out who is visiting, shows refusals as pages, and adds the headers that every page has.
async fn around_page(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let mut visit = Visit::of(app, &parts);
    let mut response = match visit.identify(&mut parts).await {
        Ok(()) => {
            parts.extensions.insert(visit.clone());
            next.run(Request::from_parts(parts, body)).await
        }
        Err(error) => error.into_response(),
    };
    if response.headers().get(CONTENT_TYPE).is_some_and(|media_type| media_type == MEDIA_TYPE) {
        response = problem_as_page(&visit, response).await;
    }
    for (name, value) in
        [(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "same-origin"), (CACHE_CONTROL, "no-store")]
    {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn problem_as_page(visit: &Visit, response: Response) -> Response {
    let (mut parts, body) = response.into_parts();
    if parts.status == StatusCode::UNAUTHORIZED {
        return Redirect::to(&visit.returning_from("/login")).into_response();
    }
    let body = axum::body::to_bytes(body, MAX_PROBLEM_BYTES).await.unwrap_or_default();
    let problem: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    let page = pages::error::page(visit, parts.status, problem["detail"].as_str().unwrap_or_default());
    (parts.status, parts.headers, page).into_response()
}
