//! Users, tokens, and administration.

use axum::extract::State;
use axum::{Extension, Json};
use utoipa_axum::routes;

use super::extract::{Body, ClientAddress, ListQuery, MaybeUser, Path, Query, Session};
use super::{AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, no_content};
use crate::service::accounts::{Account, AccountPatch, Credentials, Login, SignUp};
use crate::service::admin::{ServerStatus, UserPatch};
use crate::service::contests::ContestView;
use crate::service::links::{LinkView, NewPassword};
use crate::service::{Page, Paging};
use crate::store::{Token, TokenId};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(sign_up, list_users))
        .routes(routes!(update_user))
        .routes(routes!(log_in, list_tokens))
        .routes(routes!(revoke_token))
        .routes(routes!(show_account, update_account))
        .routes(routes!(show_link))
        .routes(routes!(set_password_by_link))
        .routes(routes!(claim_link))
        .routes(routes!(show_status))
}

/// Sign up
#[utoipa::path(post, path = "/users", tag = "accounts", request_body = SignUp, responses((status = 201, body = Credentials)))]
async fn sign_up(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Extension(client): Extension<ClientAddress>,
    Body(form): Body<SignUp>,
) -> CreatedResult<Credentials> {
    app.sign_up(viewer.as_ref(), client.0, form, "sign-up", None).await.map(created)
}

/// Log in: make a new token
#[utoipa::path(post, path = "/tokens", tag = "accounts", request_body = Login, responses((status = 201, body = Credentials)))]
async fn log_in(
    State(app): AppState,
    Extension(client): Extension<ClientAddress>,
    Body(form): Body<Login>,
) -> CreatedResult<Credentials> {
    app.log_in(client.0, form).await.map(created)
}

/// List your tokens
#[utoipa::path(get, path = "/tokens", tag = "accounts", security(("token" = [])), params(Paging), responses((status = 200, body = Page<Token>)))]
async fn list_tokens(State(app): AppState, session: Session, Query(_, paging): ListQuery) -> JsonResult<Page<Token>> {
    app.tokens(&session.user, &paging).await.map(Json)
}

/// Revoke a token
#[utoipa::path(delete, path = "/tokens/{id}", tag = "accounts", security(("token" = [])), params(("id" = i64, Path)), responses((status = 204)))]
async fn revoke_token(State(app): AppState, session: Session, Path(id): Path<i64>) -> NoContentResult {
    app.revoke_token(&session.user, TokenId(id)).await.map(no_content)
}

/// Show your account
#[utoipa::path(get, path = "/me", tag = "accounts", security(("token" = [])), responses((status = 200, body = Account)))]
async fn show_account(session: Session) -> Json<Account> {
    Json(session.user.into())
}

/// Change your email, password or daily calls
#[utoipa::path(patch, path = "/me", tag = "accounts", security(("token" = [])), request_body = AccountPatch, responses((status = 200, body = Account)))]
async fn update_account(
    State(app): AppState,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Body(patch): Body<AccountPatch>,
) -> JsonResult<Account> {
    app.update_account(&session.user, &session.token, client.0, patch).await.map(Json)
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
    app.set_password_by_link(client.0, &token, form, "link", None).await.map(created)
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

/// List users
#[utoipa::path(get, path = "/users", tag = "administration", security(("token" = [])), params(Paging), responses((status = 200, body = Page<Account>)))]
async fn list_users(State(app): AppState, session: Session, Query(_, paging): ListQuery) -> JsonResult<Page<Account>> {
    app.users(&session.user, &paging).await.map(Json)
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

/// Show the workers and the queue
#[utoipa::path(get, path = "/status", tag = "administration", security(("token" = [])), responses((status = 200, body = ServerStatus)))]
async fn show_status(State(app): AppState, session: Session) -> JsonResult<ServerStatus> {
    app.server_status(&session.user).await.map(Json)
}
