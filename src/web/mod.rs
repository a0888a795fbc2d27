//! The website. Each page parses its request, calls services and renders HTML. Only the forms that begin or end a
//! session are posted to the site; every other change is an API call from a script in `assets/`. Uses `service` and the
//! extractors of `api`.

mod assets;
mod cookies;
mod elsewhere;
mod layout;
mod markdown;
mod pages;
mod parts;
mod percent;
mod posted;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
pub use pages::SIGN_IN_CALLBACK;
use tower::ServiceBuilder;
use tower_http::set_header::SetResponseHeaderLayer;
use visit::Visit;

use crate::api::problem::Problem;
use crate::service::{App, Error};

const SECURITY_POLICY: &str =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let header = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    let layers = ServiceBuilder::new()
        .layer(header(CACHE_CONTROL, "no-store"))
        .layer(header(REFERRER_POLICY, "same-origin"))
        .layer(header(CONTENT_SECURITY_POLICY, SECURITY_POLICY))
        .layer(from_fn_with_state(app.clone(), with_visit));
    pages::routes().layer(layers).merge(elsewhere::routes(app)).route("/assets/{*path}", get(assets::serve))
}

/// Gives the page its [`Visit`], and shows any error as a page for the same visitor.
async fn with_visit(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let is_a_way_in =
        parts.extensions.get::<MatchedPath>().is_some_and(|route| pages::is_a_way_in(&app, route.as_str()));
    let mut visit = Visit::new(app, &parts);
    let mut response = match visit.authenticate(&parts).await {
        Ok(()) if visit.is_kept_out() && !is_a_way_in => {
            Error::Unauthorized("this site is private".to_owned()).into_response()
        }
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
