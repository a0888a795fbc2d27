//! Logs, metrics and the health check.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

use super::config::LogFormat;
use crate::api::access::require_login_if_private;
use crate::api::problem::Problem;
use crate::service::{App, now};

const DATABASE_TIMEOUT: Duration = Duration::from_secs(2);
const SECONDS_BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 3.0, 10.0];

static METRICS: OnceLock<PrometheusHandle> = OnceLock::new();

/// For a command that is no server.
pub fn log_as_text() {
    start_log(LogFormat::Text, Level::INFO);
}

fn start_log(format: LogFormat, level: Level) {
    let lines = fmt::layer().with_writer(std::io::stderr);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(false).with_target(false).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_current_span(false).boxed(),
    };
    // Events from libraries are dropped, because their SQL statements and URLs may hold a bot's secret.
    let _ =
        tracing_subscriber::registry().with(lines.with_filter(Targets::new().with_target("botyard", level))).try_init();
}

pub fn install(format: LogFormat, level: Level) {
    start_log(format, level);
    if let Ok(handle) =
        PrometheusBuilder::new().set_buckets(&SECONDS_BUCKETS).and_then(PrometheusBuilder::install_recorder)
    {
        let handle = METRICS.get_or_init(|| handle);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(5)).await;
                handle.run_upkeep();
            }
        });
    }
}

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let metrics = get(metrics).layer(from_fn_with_state(app.clone(), require_login_if_private));
    Router::new().route("/healthz", get(health)).route("/metrics", metrics)
}

async fn health(State(app): State<Arc<App>>) -> Response {
    match app.database_failure().await {
        None => Json(json!({"status": "ok"})).into_response(),
        Some(failure) => {
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, format!("{failure}; matches wait until it works"))
                .into_response()
        }
    }
}

async fn metrics(State(app): State<Arc<App>>) -> Response {
    let measure = async {
        let mut db = app.store.read().await?;
        for (state, size) in db.queue_sizes(now()).await? {
            metrics::gauge!("botyard_queue", "state" => state).set(size as f64);
        }
        db.database_bytes().await.map(|bytes| metrics::gauge!("botyard_database_bytes").set(bytes as f64))
    };
    let (failure, _) = tokio::join!(app.database_failure(), tokio::time::timeout(DATABASE_TIMEOUT, measure));
    metrics::gauge!("botyard_database_up").set(u8::from(failure.is_none()));
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], METRICS.get().map(PrometheusHandle::render).unwrap_or_default())
        .into_response()
}
