//! The layers that every HTTP request passes through.

use std::any::Any;
use std::time::{Duration, Instant};

use axum::error_handling::HandleErrorLayer;
use axum::extract::{MatchedPath, Request};
use axum::http::header::{CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Router};
use tower::ServiceBuilder;
use tower::timeout::TimeoutLayer;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::trace::TraceLayer;
use tracing::Span;

use crate::api::problem::Problem;

pub const MAX_HEADER_BYTES: usize = 64 * 1024;
/// Longer than the longest poll for turns. A streamed response is timed only until its headers are sent.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);

/// Wraps `routes` in the layers, which are listed from the outermost inwards.
pub fn apply<S: Clone + Send + Sync + 'static>(routes: Router<S>) -> Router<S> {
    routes.layer(
        ServiceBuilder::new()
            .layer(TraceLayer::new_for_http().make_span_with(request_span))
            .layer(from_fn(log_and_count))
            .layer(SetResponseHeaderLayer::overriding(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")))
            // Pages have a policy of their own. This keeps everything else, such as `/docs`, out of frames too.
            .layer(SetResponseHeaderLayer::if_not_present(
                CONTENT_SECURITY_POLICY,
                HeaderValue::from_static("frame-ancestors 'none'"),
            ))
            .layer(from_fn(limit_headers))
            .layer(HandleErrorLayer::new(timed_out))
            .layer(TimeoutLayer::new(REQUEST_TIMEOUT))
            .layer(CatchPanicLayer::custom(|_: Box<dyn Any + Send>| Problem::internal().into_response())),
    )
}

/// Logs and metrics name only the route's pattern, because a path or a query can hold anything, even a secret.
fn route(request: &Request) -> &str {
    request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str)
}

/// The span has the highest level so that it is attached to warnings and errors whatever `--log-level` is.
fn request_span(request: &Request) -> Span {
    tracing::error_span!("request", method = %request.method(), route = route(request))
}

async fn log_and_count(request: Request, next: Next) -> Response {
    let (route, started) = (route(&request).to_owned(), Instant::now());
    let response = next.run(request).await;
    let status = response.status().as_u16();
    tracing::debug!(status, ms = started.elapsed().as_millis() as u64, "responded");
    metrics::counter!("botyard_requests_total", "route" => route, "status" => status.to_string()).increment(1);
    metrics::histogram!("botyard_request_seconds").record(started.elapsed());
    response
}

async fn limit_headers(request: Request, next: Next) -> Response {
    let target = request.uri().path_and_query().map_or(0, |target| target.as_str().len());
    let lines = request.headers().iter().map(|(name, value)| name.as_str().len() + ": \r\n".len() + value.len());
    if target + lines.sum::<usize>() > MAX_HEADER_BYTES {
        let detail = format!("the request's path and headers are over {} KiB", MAX_HEADER_BYTES / 1024);
        return Problem::new(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, detail).into_response();
    }
    next.run(request).await
}

/// Handlers cannot fail, so the only error is the timeout's.
async fn timed_out(_: BoxError) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, format!("the request took more than {} s", REQUEST_TIMEOUT.as_secs()))
}

#[cfg(test)]
mod tests {
    use axum::body::{Body, to_bytes};
    use axum::routing::get;
    use tower::Service;

    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_a_problem_document() {
        async fn handler() {
            panic!("a secret");
        }
        let mut routes: Router = apply(Router::new().route("/", get(handler)));
        let (parts, body) = routes.call(Request::new(Body::empty())).await.unwrap().into_parts();
        assert_eq!(parts.headers[X_CONTENT_TYPE_OPTIONS], "nosniff");
        let problem: serde_json::Value = serde_json::from_slice(&to_bytes(body, 1024).await.unwrap()).unwrap();
        assert_eq!((parts.status.as_u16(), &problem["status"]), (500, &500.into()));
        assert_eq!(problem["detail"], "the server failed; its log has the cause");
    }
}
