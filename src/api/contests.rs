//! Contests, their leaderboards and their results.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::TryStreamExt;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::csv::{ExcelQuery, FormatQuery, TableFormat, csv_file};
use super::extract::{Body, ListQuery, MaybeUser, Path, Query, Session};
use super::matches::IdPath;
use super::{AppState, CreatedResult, JsonResult, Routes, created};
use crate::service::contests::{
    CloseForm, ContestFilter, ContestForm, ContestPatch, ContestSummary, ContestView, Grade, PracticeStanding,
    grades_csv,
};
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_contest, list_contests))
        .routes(routes!(show_contest, update_contest))
        .routes(routes!(close_contest))
        .routes(routes!(cancel_contest))
        .routes(routes!(show_practice_leaderboard))
        .routes(routes!(export_grades))
        .routes(routes!(download_entered_code))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JoinCodeQuery {
    /// The code to join with, which also shows a hidden contest.
    code: Option<String>,
}

/// Create a contest
#[utoipa::path(post, path = "/contests", tag = "contests", security(("token" = [])), request_body = ContestForm, responses((status = 201, body = ContestView)))]
async fn create_contest(
    State(app): AppState,
    session: Session,
    Body(form): Body<ContestForm>,
) -> CreatedResult<ContestView> {
    app.create_contest(&session.user, form).await.map(created)
}

/// List contests, newest first
#[utoipa::path(get, path = "/contests", tag = "contests", params(ContestFilter, Paging), responses((status = 200, body = Page<ContestSummary>)))]
async fn list_contests(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Query(filter, paging): ListQuery<ContestFilter>,
) -> JsonResult<Page<ContestSummary>> {
    app.contests(viewer.as_ref(), &filter, &paging).await.map(Json)
}

/// Show a contest, with your own entry
#[utoipa::path(get, path = "/contests/{id}", tag = "contests", params(IdPath, JoinCodeQuery), responses((status = 200, body = ContestView)))]
async fn show_contest(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(query, _): Query<JoinCodeQuery>,
) -> JsonResult<ContestView> {
    app.contest(viewer.as_ref(), &path.id, query.code.as_deref()).await.map(Json)
}

/// Change an open contest's text, deadline or final
#[utoipa::path(patch, path = "/contests/{id}", tag = "contests", security(("token" = [])), params(IdPath), request_body = ContestPatch,
    responses((status = 200, body = ContestView)))]
async fn update_contest(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(patch): Body<ContestPatch>,
) -> JsonResult<ContestView> {
    app.update_contest(&session.user, &path.id, patch).await.map(Json)
}

/// End submission now, and start the final
#[utoipa::path(post, path = "/contests/{id}/close", tag = "contests", security(("token" = [])), params(IdPath), request_body = CloseForm, responses((status = 200, body = ContestView)))]
async fn close_contest(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<CloseForm>,
) -> JsonResult<ContestView> {
    app.close_contest(&session.user, &path.id, form).await.map(Json)
}

/// Cancel a contest; its started matches are played to their end
#[utoipa::path(post, path = "/contests/{id}/cancel", tag = "contests", security(("token" = [])), params(IdPath), responses((status = 200, body = ContestView)))]
async fn cancel_contest(State(app): AppState, session: Session, Path(path): Path<IdPath>) -> JsonResult<ContestView> {
    app.cancel_contest(&session.user, &path.id).await.map(Json)
}

/// Show the practice ladder
#[utoipa::path(get, path = "/contests/{id}/leaderboard", tag = "contests", params(IdPath, Paging), responses((status = 200, body = Page<PracticeStanding>)))]
async fn show_practice_leaderboard(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<PracticeStanding>> {
    app.practice_leaderboard(viewer.as_ref(), &path.id, &paging).await.map(Json)
}

/// Export the grade sheet, by default as CSV
#[utoipa::path(get, path = "/contests/{id}/grades", tag = "contests", security(("token" = [])), params(IdPath, FormatQuery, ExcelQuery),
    responses((status = 200, content((String = "text/csv"), (Page<Grade> = "application/json")))))]
async fn export_grades(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Query(export, _): Query<FormatQuery>,
    Query(excel, _): Query<ExcelQuery>,
) -> Result<Response> {
    let sheet = app.grades(&session.user, &path.id).await?;
    Ok(match excel.format(export.format, TableFormat::Csv)? {
        Some(TableFormat::Csv) | None => csv_file("grades", grades_csv(&sheet)),
        Some(TableFormat::Json) => Json(Page::whole(sheet.rows)).into_response(),
    })
}

/// Download all the code that is entered, in a folder for each member
#[utoipa::path(get, path = "/contests/{id}/code", tag = "contests", security(("token" = [])), params(IdPath),
    responses((status = 200, content((Vec<u8> = "application/zip")))))]
async fn download_entered_code(
    State(app): AppState,
    Session { user, .. }: Session,
    Path(path): Path<IdPath>,
) -> Result<Response> {
    let place = app.open_requests.exports.take(None, Some(&user))?;
    // The place is held until the client has read the last part.
    let parts = app.entered_code(user, &path.id).await?.inspect_ok(move |_| {
        let _place = &place;
    });
    let headers = [(CONTENT_TYPE, "application/zip"), (CONTENT_DISPOSITION, "attachment; filename=\"entries.zip\"")];
    Ok((headers, axum::body::Body::from_stream(parts)).into_response())
}
