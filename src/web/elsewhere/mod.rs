//! What other sites may show: a leaderboard in a frame, and a bot's badge. Both are the same for every visitor.

mod badge;
mod leaderboard;

use std::sync::Arc;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CACHE_CONTROL;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::api::access::require_login_if_private;
use crate::service::App;

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let caching = if app.policy.private { "no-store" } else { "public, max-age=30" };
    Router::new()
        .route("/embed/leaderboards/{game}", get(leaderboard::page))
        .route("/bots/{name}/badge.svg", get(badge::image))
        .route_layer(from_fn_with_state(app.clone(), require_login_if_private))
        .route_layer(SetResponseHeaderLayer::overriding(CACHE_CONTROL, HeaderValue::from_static(caching)))
}
