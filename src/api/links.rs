//! One-time links.

use axum::extract::State;
use axum::{Extension, Json};
use utoipa_axum::routes;

use super::extract::{Body, ClientAddress, Origin, Path, Session};
use super::{AppState, CreatedResult, JsonResult, Routes, created};
use crate::service::contests::ContestView;
use crate::service::links::{LinkForm, LinkView, MadeLink, NewPassword};
use crate::service::tokens::{Credentials, Terms};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(make_link))
        .routes(routes!(show_link))
        .routes(routes!(set_password_by_link))
        .routes(routes!(claim_link))
}

/// Make a one-time link, for a new account or a forgotten password
#[utoipa::path(post, path = "/links", tag = "administration", security(("token" = [])), request_body = LinkForm,
    responses((status = 201, description = "The link", body = MadeLink)))]
async fn make_link(
    State(app): AppState,
    session: Session,
    Origin(origin): Origin,
    Body(form): Body<LinkForm>,
) -> CreatedResult<MadeLink> {
    app.make_link(&session.user, form, &origin).await.map(created)
}

/// Show what a one-time link is for
#[utoipa::path(get, path = "/links/{token}", tag = "accounts", params(("token" = String, Path)), responses((status = 200, body = LinkView)))]
async fn show_link(State(app): AppState, Path(token): Path<String>) -> JsonResult<LinkView> {
    app.link(&token).await.map(Json)
}

/// Use a one-time link to set its account's password, and log in
#[utoipa::path(post, path = "/links/{token}/password", tag = "accounts", params(("token" = String, Path)), request_body = NewPassword,
    responses((status = 201, body = Credentials)))]
async fn set_password_by_link(
    State(app): AppState,
    Extension(client): Extension<ClientAddress>,
    Path(token): Path<String>,
    Body(form): Body<NewPassword>,
) -> CreatedResult<Credentials> {
    app.set_password_by_link(client.0, &token, form, Terms::lasting("link")).await.map(created)
}

/// Use a roster's link to move its row to your own account
#[utoipa::path(post, path = "/links/{token}/claim", tag = "accounts", security(("token" = [])), params(("token" = String, Path)),
    responses((status = 200, body = ContestView)))]
async fn claim_link(
    State(app): AppState,
    Session { user, .. }: Session,
    Path(token): Path<String>,
) -> JsonResult<ContestView> {
    let id = app.claim_link(&user, &token).await?;
    app.contest(Some(&user), &id.to_string(), None).await.map(Json)
}
