//! One's own webhooks, and their deliveries.

use axum::Json;
use axum::extract::State;
use utoipa_axum::routes;

use super::extract::{Body, ListQuery, Origin, Path, Query, Session};
use super::{AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, no_content};
use crate::service::webhooks::{DeliveryView, MadeWebhook, WebhookForm, WebhookView};
use crate::service::{Page, Paging};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(add_webhook, list_webhooks))
        .routes(routes!(show_webhook, delete_webhook))
        .routes(routes!(list_deliveries))
        .routes(routes!(test_webhook))
}

/// Add a webhook
#[utoipa::path(post, path = "/webhooks", tag = "webhooks", security(("token" = [])), request_body = WebhookForm,
    responses((status = 201, description = "The webhook, with its secret", body = MadeWebhook)))]
async fn add_webhook(
    State(app): AppState,
    session: Session,
    Origin(origin): Origin,
    Body(form): Body<WebhookForm>,
) -> CreatedResult<MadeWebhook> {
    app.add_webhook(&session.user, form, origin).await.map(created)
}

/// List your webhooks
#[utoipa::path(get, path = "/webhooks", tag = "webhooks", security(("token" = [])), params(Paging),
    responses((status = 200, description = "Oldest first", body = Page<WebhookView>)))]
async fn list_webhooks(
    State(app): AppState,
    session: Session,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<WebhookView>> {
    app.webhooks(&session.user, &paging).await.map(Json)
}

/// Show a webhook
#[utoipa::path(get, path = "/webhooks/{id}", tag = "webhooks", security(("token" = [])), params(("id" = String, Path)),
    responses((status = 200, description = "The webhook", body = WebhookView)))]
async fn show_webhook(State(app): AppState, session: Session, Path(id): Path<String>) -> JsonResult<WebhookView> {
    app.webhook(&session.user, &id).await.map(Json)
}

/// Remove a webhook, with whatever has not been sent to it yet
#[utoipa::path(delete, path = "/webhooks/{id}", tag = "webhooks", security(("token" = [])), params(("id" = String, Path)),
    responses((status = 204, description = "It is removed")))]
async fn delete_webhook(State(app): AppState, session: Session, Path(id): Path<String>) -> NoContentResult {
    app.delete_webhook(&session.user, &id).await.map(no_content)
}

/// List a webhook's deliveries
#[utoipa::path(get, path = "/webhooks/{id}/deliveries", tag = "webhooks", security(("token" = [])), params(("id" = String, Path), Paging),
    responses((status = 200, description = "Newest first", body = Page<DeliveryView>)))]
async fn list_deliveries(
    State(app): AppState,
    session: Session,
    Path(id): Path<String>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<DeliveryView>> {
    app.deliveries(&session.user, &id, &paging).await.map(Json)
}

/// Send a test event once, and wait for the answer
#[utoipa::path(post, path = "/webhooks/{id}/test", tag = "webhooks", security(("token" = [])), params(("id" = String, Path)),
    responses((status = 200, description = "The delivery, whether it arrived or not", body = DeliveryView)))]
async fn test_webhook(State(app): AppState, session: Session, Path(id): Path<String>) -> JsonResult<DeliveryView> {
    app.test_webhook(&session.user, &id).await.map(Json)
}
