//! Signing up, tokens, and one's own account.

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use utoipa_axum::routes;

use super::extract::{Body, ClientAddress, ListQuery, MaybeUser, Path, Query, Session};
use super::{
    AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, deletion_status, holding, no_content,
};
use crate::service::accounts::{Account, AccountPatch, SignUp};
use crate::service::deletion::DeletionForm;
use crate::service::tokens::{Credentials, Login, Terms, TokenForm, TokenView};
use crate::service::{Page, Paging, Result};
use crate::store::TokenId;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(sign_up))
        .routes(routes!(log_in, list_tokens))
        .routes(routes!(revoke_token))
        .routes(routes!(show_account, update_account, delete_account))
        .routes(routes!(make_token))
        .routes(routes!(export_account))
}

/// Sign up
#[utoipa::path(post, path = "/users", tag = "accounts", request_body = SignUp, responses((status = 201, body = Credentials)))]
async fn sign_up(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Extension(client): Extension<ClientAddress>,
    Body(form): Body<SignUp>,
) -> CreatedResult<Credentials> {
    app.sign_up(viewer.as_ref(), client.0, form, Terms::lasting("sign-up")).await.map(created)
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
#[utoipa::path(get, path = "/tokens", tag = "accounts", security(("token" = [])), params(Paging), responses((status = 200, body = Page<TokenView>)))]
async fn list_tokens(
    State(app): AppState,
    session: Session,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<TokenView>> {
    app.tokens(&session.user, &session.token, &paging).await.map(Json)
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

/// Change your names, email, password or daily calls
#[utoipa::path(patch, path = "/me", tag = "accounts", security(("token" = [])), request_body = AccountPatch, responses((status = 200, body = Account)))]
async fn update_account(
    State(app): AppState,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Body(patch): Body<AccountPatch>,
) -> JsonResult<Account> {
    app.update_account(session.asker(client), patch).await.map(Json)
}

/// Make another token, as somebody who signs in through the provider must
#[utoipa::path(post, path = "/me/tokens", tag = "accounts", security(("token" = [])), request_body = TokenForm,
    responses((status = 201, description = "The token", body = Credentials)))]
async fn make_token(
    State(app): AppState,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Body(form): Body<TokenForm>,
) -> CreatedResult<Credentials> {
    app.make_token(session.asker(client), form).await.map(created)
}

/// Download everything that is stored about you
#[utoipa::path(get, path = "/me/export", tag = "accounts", security(("token" = [])),
    responses((status = 200, description = "One JSON document, as a stream", body = Object)))]
async fn export_account(
    State(app): AppState,
    Session { user, token }: Session,
    Extension(client): Extension<ClientAddress>,
) -> Result<Response> {
    let place = app.open_requests.exports.take(Some(client.0), Some(&user))?;
    let attachment = format!("attachment; filename=\"{}.json\"", user.name);
    let body = axum::body::Body::from_stream(holding(place, app.export_account(user, token)));
    Ok(([(CONTENT_TYPE, "application/json"), (CONTENT_DISPOSITION, &attachment)], body).into_response())
}

/// Delete your account
#[utoipa::path(delete, path = "/me", tag = "accounts", security(("token" = [])), request_body = DeletionForm,
    responses((status = 204, description = "It is deleted"), (status = 202, description = "It is closed, and the rest of its data will be gone shortly")))]
async fn delete_account(
    State(app): AppState,
    session: Session,
    Extension(client): Extension<ClientAddress>,
    Body(form): Body<DeletionForm>,
) -> NoContentResult {
    app.delete_own_account(session.asker(client), form).await.map(deletion_status)
}
