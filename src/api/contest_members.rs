//! A contest's roster, members and entries.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use utoipa_axum::routes;

use super::csv::{ExcelQuery, csv_file};
use super::extract::{Body, ListQuery, Origin, Path, Query, RawBody, Session};
use super::matches::IdPath;
use super::{AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, no_content};
use crate::service::contests::{EntryForm, EntryView, ImportedRoster, JoinForm, MemberFilter, MemberView};
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_roster, export_roster))
        .routes(routes!(join_contest, list_members))
        .routes(routes!(show_member, remove_member))
        .routes(routes!(renew_link))
        .routes(routes!(enter_contest))
        .routes(routes!(withdraw_contest_entry))
}

/// Import a roster: a CSV or xlsx file, whatever the content type says
#[utoipa::path(post, path = "/contests/{id}/roster", tag = "contests", security(("token" = [])), params(IdPath),
    request_body(content((String = "text/csv"), (Vec<u8> = "application/octet-stream"))), responses((status = 200, body = ImportedRoster)))]
async fn import_roster(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Origin(origin): Origin,
    RawBody(file): RawBody,
) -> JsonResult<ImportedRoster> {
    app.import_roster(&session.user, &path.id, file, &origin).await.map(Json)
}

/// Export the roster with its unused links, as CSV
#[utoipa::path(get, path = "/contests/{id}/roster", tag = "contests", security(("token" = [])), params(IdPath, ExcelQuery),
    responses((status = 200, content((String = "text/csv")))))]
async fn export_roster(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Origin(origin): Origin,
    // The file always has the mark, but a wrong value is still refused.
    Query(..): Query<ExcelQuery>,
) -> Result<Response> {
    Ok(csv_file("roster", app.roster_csv(&session.user, &path.id, &origin).await?))
}

/// Join a contest
#[utoipa::path(post, path = "/contests/{id}/members", tag = "contests", security(("token" = [])), params(IdPath), request_body = JoinForm,
    responses((status = 201, body = MemberView)))]
async fn join_contest(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<JoinForm>,
) -> CreatedResult<MemberView> {
    app.join_contest(&session.user, &path.id, form).await.map(created)
}

/// List the members with their entries, for the organiser
#[utoipa::path(get, path = "/contests/{id}/members", tag = "contests", security(("token" = [])), params(IdPath, MemberFilter, Paging),
    responses((status = 200, body = Page<MemberView>)))]
async fn list_members(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Origin(origin): Origin,
    Query(filter, paging): ListQuery<MemberFilter>,
) -> JsonResult<Page<MemberView>> {
    app.members(&session.user, &path.id, &filter, &paging, &origin).await.map(Json)
}

/// Show a member, to the organiser or to that member; the name may be `me`
#[utoipa::path(get, path = "/contests/{id}/members/{user}", tag = "contests", security(("token" = [])),
    params(("id" = String, Path), ("user" = String, Path)), responses((status = 200, body = MemberView)))]
async fn show_member(
    State(app): AppState,
    session: Session,
    Path((id, user)): Path<(String, String)>,
    Origin(origin): Origin,
) -> JsonResult<MemberView> {
    app.member(&session.user, &id, &user, &origin).await.map(Json)
}

/// Remove a member, or leave
#[utoipa::path(delete, path = "/contests/{id}/members/{user}", tag = "contests", security(("token" = [])),
    params(("id" = String, Path), ("user" = String, Path)), responses((status = 204)))]
async fn remove_member(
    State(app): AppState,
    session: Session,
    Path((id, user)): Path<(String, String)>,
) -> NoContentResult {
    app.remove_member(&session.user, &id, &user).await.map(no_content)
}

/// Replace the link of a member who has not used theirs
#[utoipa::path(post, path = "/contests/{id}/members/{user}/link", tag = "contests", security(("token" = [])),
    params(("id" = String, Path), ("user" = String, Path)), responses((status = 201, body = MemberView)))]
async fn renew_link(
    State(app): AppState,
    session: Session,
    Path((id, user)): Path<(String, String)>,
    Origin(origin): Origin,
) -> CreatedResult<MemberView> {
    app.renew_link(&session.user, &id, &user, &origin).await.map(created)
}

/// Enter your bot, in place of any earlier entry; the organiser can then read its code and calls
#[utoipa::path(post, path = "/contests/{id}/entries", tag = "contests", security(("token" = [])), params(IdPath), request_body = EntryForm,
    responses((status = 201, body = EntryView)))]
async fn enter_contest(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<EntryForm>,
) -> CreatedResult<EntryView> {
    app.enter_contest(&session.user, &path.id, form).await.map(created)
}

/// Withdraw an entry before the deadline
#[utoipa::path(delete, path = "/contests/{id}/entries/{bot}", tag = "contests", security(("token" = [])),
    params(("id" = String, Path), ("bot" = String, Path)), responses((status = 204)))]
async fn withdraw_contest_entry(
    State(app): AppState,
    session: Session,
    Path((id, bot)): Path<(String, String)>,
) -> NoContentResult {
    app.withdraw_from_contest(&session.user, &id, &bot).await.map(no_content)
}
