//! The website. Each page parses its request, calls services and renders HTML. Only the forms that begin or end a
//! session are posted to the site; every other change is an API call from a script in `assets/`. Uses `service` and the
//! extractors of `api`.

mod assets;
mod cookies;
mod layout;
mod pages;
mod parts;
mod percent;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use tower::ServiceBuilder;
use tower_http::set_header::SetResponseHeaderLayer;
use visit::Visit;

use crate::api::problem::Problem;
use crate::service::App;

const SECURITY_POLICY: &str =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let header = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    let layers = ServiceBuilder::new()
        .layer(header(CACHE_CONTROL, "no-store"))
        .layer(header(REFERRER_POLICY, "same-origin"))
        .layer(header(CONTENT_SECURITY_POLICY, SECURITY_POLICY))
        .layer(from_fn_with_state(app.clone(), with_visit));
    pages::routes().layer(layers).route("/assets/{*path}", get(assets::serve))
}

/// Gives the page its [`Visit`], and shows any error as a page for the same visitor.
async fn with_visit(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let mut visit = Visit::new(app, &parts);
    let mut response = match visit.authenticate(&mut parts).await {
        Ok(()) => {
            parts.extensions.insert(visit.clone());
            next.run(Request::from_parts(parts, body)).await
        }
        Err(error) => error.into_response(),
    };
    let Some(problem) = response.extensions_mut().remove::<Problem>() else { return response };
    if problem.status == StatusCode::UNAUTHORIZED {
        return Redirect::to(&visit.link_and_return("/login")).into_response();
    }
    // Keep headers such as Retry-After, but not those that describe the JSON body.
    let mut headers = std::mem::take(response.headers_mut());
    headers.remove(CONTENT_TYPE);
    headers.remove(CONTENT_LENGTH);
    (problem.status, headers, pages::error::page(&visit, &problem)).into_response()
}
