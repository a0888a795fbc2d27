//! Administration, and what the site says of itself.

use axum::Json;
use axum::extract::State;
use utoipa_axum::routes;

use super::extract::{Body, ListQuery, Path, Query, Session};
use super::{AppState, JsonResult, NoContentResult, Routes, deletion_status};
use crate::service::accounts::Account;
use crate::service::admin::{ServerStatus, UserFilter, UserPatch};
use crate::service::site::{Site, SitePatch};
use crate::service::{Page, Paging};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_users))
        .routes(routes!(update_user, delete_user))
        .routes(routes!(show_status))
        .routes(routes!(show_site, update_site))
}

/// List users
#[utoipa::path(get, path = "/users", tag = "administration", security(("token" = [])), params(UserFilter, Paging), responses((status = 200, body = Page<Account>)))]
async fn list_users(
    State(app): AppState,
    session: Session,
    Query(filter, paging): ListQuery<UserFilter>,
) -> JsonResult<Page<Account>> {
    app.users(&session.user, &filter, &paging).await.map(Json)
}

/// Ban a user, reset their password, or give them a role
#[utoipa::path(patch, path = "/users/{name}", tag = "administration", security(("token" = [])), params(("name" = String, Path)), request_body = UserPatch,
    responses((status = 200, body = Account)))]
async fn update_user(
    State(app): AppState,
    session: Session,
    Path(name): Path<String>,
    Body(patch): Body<UserPatch>,
) -> JsonResult<Account> {
    app.update_user(&session.user, &name, patch).await.map(Json)
}

/// Delete a user's account
#[utoipa::path(delete, path = "/users/{name}", tag = "administration", security(("token" = [])), params(("name" = String, Path)),
    responses((status = 204, description = "It is deleted"), (status = 202, description = "It is closed, and the rest of its data will be gone shortly")))]
async fn delete_user(State(app): AppState, session: Session, Path(name): Path<String>) -> NoContentResult {
    app.delete_user(&session.user, &name).await.map(deletion_status)
}

/// Show the workers and the queue
#[utoipa::path(get, path = "/status", tag = "administration", security(("token" = [])), responses((status = 200, body = ServerStatus)))]
async fn show_status(State(app): AppState, session: Session) -> JsonResult<ServerStatus> {
    app.server_status(&session.user).await.map(Json)
}

/// Show the site's name, announcement and contact
#[utoipa::path(get, path = "/site", tag = "administration", responses((status = 200, description = "The site", body = Site)))]
async fn show_site(State(app): AppState) -> Json<Site> {
    Json(app.site())
}

/// Change the announcement
#[utoipa::path(patch, path = "/site", tag = "administration", security(("token" = [])), request_body = SitePatch,
    responses((status = 200, description = "The site", body = Site)))]
async fn update_site(State(app): AppState, session: Session, Body(patch): Body<SitePatch>) -> JsonResult<Site> {
    app.update_site(&session.user, patch).await.map(Json)
}
