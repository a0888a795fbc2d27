//! Matches: records, live events, exports, and the turns of people and polling bots.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::csv::ExcelQuery;
use super::extract::{Body, ClientAddress, ListQuery, MaybeUser, Path, Query, RawBody, Session};
use super::{AppState, CreatedResult, JsonResult, Routes, created, holding};
use crate::engine::analysis::Analysis;
use crate::protocol::{Fault, Record, pgn};
use crate::service::matches::{
    Accepted, Challenge, Choices, CreatedMatch, ExportFormat, FeedItem, Frame, MatchQuery, TurnsQuery,
};
use crate::service::{Error, Page, Paging, Result};

/// The id of a stream's last event.
const END_ID: &str = "end";
const PGN: &str = "application/x-chess-pgn";

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_match, list_matches))
        .routes(routes!(show_match))
        .routes(routes!(show_frames))
        .routes(routes!(show_analysis))
        .routes(routes!(show_pgn))
        .routes(routes!(follow_match))
        .routes(routes!(show_choices))
        .routes(routes!(answer_turn))
        .routes(routes!(resign))
        .routes(routes!(cancel_match))
        .routes(routes!(list_waiting_turns))
        .routes(routes!(export_matches))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct IdPath {
    pub id: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ResumeQuery {
    /// Start after this turn. The Last-Event-ID header does the same, and wins.
    after: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FormatQuery {
    format: Option<ExportFormat>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ChoicesQuery {
    /// A chess move as people write it, such as `Nf3` or `O-O`, to look up.
    typed: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Frames {
    /// The position before the first turn.
    start: Value,
    turns: Vec<Frame>,
}

/// The body that a bot would answer with. It is read as leniently.
#[derive(Serialize, ToSchema)]
struct TurnAnswer {
    /// A position in `steps`, from 0.
    index: Option<u32>,
    note: Option<String>,
    /// Instead of an index: the fault of the player behind a polling client.
    fault: Option<Fault>,
}

/// The request of the bot protocol.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
struct Request(Box<RawValue>);

/// Start a single, unrated match
#[utoipa::path(post, path = "/matches", tag = "matches", security(("token" = [])), request_body = Challenge, responses((status = 201, body = CreatedMatch)))]
async fn create_match(
    State(app): AppState,
    session: Session,
    Body(form): Body<Challenge>,
) -> CreatedResult<CreatedMatch> {
    app.create_match(&session.user, form).await.map(created)
}

/// List matches, newest first, without their turns
#[utoipa::path(get, path = "/matches", tag = "matches", params(MatchQuery, Paging), responses((status = 200, body = Page<Record>)))]
async fn list_matches(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Query(query, paging): ListQuery<MatchQuery>,
) -> JsonResult<Page<Record>> {
    app.matches(viewer.as_ref(), &query, &paging).await.map(Json)
}

/// Show a match's record
#[utoipa::path(get, path = "/matches/{id}", tag = "matches", params(IdPath), responses((status = 200, body = Record)))]
async fn show_match(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
) -> JsonResult<Record> {
    Ok(Json(app.view_match(viewer.as_ref(), &path.id).await?.record()))
}

/// Show the position after each turn, for drawing
#[utoipa::path(get, path = "/matches/{id}/frames", tag = "matches", params(IdPath), responses((status = 200, body = Frames)))]
async fn show_frames(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
) -> JsonResult<Frames> {
    let view = app.view_match(viewer.as_ref(), &path.id).await?;
    view.timeline().map(|(start, turns)| Json(Frames { start, turns }))
}

/// Judge every move of a finished match
#[utoipa::path(get, path = "/matches/{id}/analysis", tag = "matches", params(IdPath), responses((status = 200, body = Analysis)))]
async fn show_analysis(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
) -> JsonResult<Arc<Analysis>> {
    app.analysis(viewer.as_ref(), &path.id).await.map(Json)
}

/// Show an ended chess match as PGN
#[utoipa::path(get, path = "/matches/{id}/pgn", tag = "matches", params(IdPath), responses((status = 200, body = String, content_type = "application/x-chess-pgn")))]
async fn show_pgn(State(app): AppState, MaybeUser(viewer): MaybeUser, Path(path): Path<IdPath>) -> Result<Response> {
    let record = app.view_match(viewer.as_ref(), &path.id).await?.record();
    Ok(([(CONTENT_TYPE, PGN)], pgn::write(&record, "botyard").map_err(Error::Conflict)?).into_response())
}

/// Follow a match
///
/// Server-sent events. Each `turn` event holds a frame, and its id is the turn's number. A last `end` event holds
/// the record without its turns, and its id is `end`.
#[utoipa::path(get, path = "/matches/{id}/events", tag = "matches", params(IdPath, ResumeQuery), responses((status = 200, body = String, content_type = "text/event-stream"),
    (status = 204, description = "The Last-Event-ID is `end`, so there is nothing more. An EventSource stops at this")))]
async fn follow_match(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(resume, _): Query<ResumeQuery>,
    Extension(ClientAddress(address)): Extension<ClientAddress>,
    headers: HeaderMap,
) -> Result<Response> {
    let last_id = headers.get("last-event-id").and_then(|id| id.to_str().ok()).map(str::trim);
    if last_id == Some(END_ID) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let place = app.open_requests.streams.take(Some(address), viewer.as_ref())?;
    let last_seen = last_id.and_then(|id| id.parse().ok()).or(resume.after);
    let items = app.follow_match(viewer.as_ref(), &path.id, last_seen.map_or(0, |turn| turn as usize + 1)).await?;
    let events = holding(place, items).map(|item| match item {
        FeedItem::Turn(number, frame) => Event::default().event("turn").id(number.to_string()).data(frame),
        FeedItem::End(record) => Event::default().event("end").id(END_ID).data(record),
    });
    // This header stops a reverse proxy from buffering the events.
    Ok(([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()))
        .into_response())
}

/// List the decisions that wait for you or your polling bot
#[utoipa::path(get, path = "/me/turns", tag = "playing", security(("token" = [])), params(TurnsQuery, Paging), responses((status = 200, body = Page<Request>)))]
async fn list_waiting_turns(
    State(app): AppState,
    session: Session,
    Query(query, paging): ListQuery<TurnsQuery>,
    Extension(ClientAddress(address)): Extension<ClientAddress>,
) -> JsonResult<Page<Request>> {
    let take_place = || app.open_requests.streams.take(Some(address), Some(&session.user));
    let _place = query.wait.is_some_and(|seconds| seconds > 0).then(take_place).transpose()?;
    Ok(Json(app.waiting_turns(&session.user, &query, &paging).await?.map(Request)))
}

/// Show your decision step by step
///
/// Every legal order of the steps of every move, for a board to offer.
#[utoipa::path(get, path = "/matches/{id}/choices", tag = "playing", security(("token" = [])), params(IdPath, ChoicesQuery),
    responses((status = 200, body = Choices), (status = 204, description = "The match does not wait for you")))]
async fn show_choices(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Query(query, _): Query<ChoicesQuery>,
) -> Result<Response> {
    let choices = app.choices(&session.user, &path.id, query.typed.as_deref()).await?;
    Ok(choices.map_or(StatusCode::NO_CONTENT.into_response(), |choices| Json(choices).into_response()))
}

/// Answer a decision
#[utoipa::path(post, path = "/matches/{id}/turns/{turn}", tag = "playing", security(("token" = [])), params(("id" = String, Path), ("turn" = u32, Path)),
    request_body = TurnAnswer, responses((status = 200, body = Accepted)))]
async fn answer_turn(
    State(app): AppState,
    session: Session,
    Path((id, turn)): Path<(String, u32)>,
    RawBody(body): RawBody,
) -> JsonResult<Accepted> {
    app.answer_turn(&session.user, &id, turn, &body).await.map(Json)
}

/// Resign a match that you play in
#[utoipa::path(post, path = "/matches/{id}/resign", tag = "playing", security(("token" = [])), params(IdPath), responses((status = 200, body = Record)))]
async fn resign(State(app): AppState, session: Session, Path(path): Path<IdPath>) -> JsonResult<Record> {
    app.resign(&session.user, &path.id).await?;
    Ok(Json(app.view_match(Some(&session.user), &path.id).await?.record()))
}

/// Cancel an unrated match, as an administrator
#[utoipa::path(post, path = "/matches/{id}/cancel", tag = "matches", security(("token" = [])), params(IdPath), responses((status = 200, description = "The cancelled match", body = Record)))]
async fn cancel_match(State(app): AppState, session: Session, Path(path): Path<IdPath>) -> JsonResult<Record> {
    app.cancel_match(&session.user, &path.id).await?;
    Ok(Json(app.view_match(Some(&session.user), &path.id).await?.record()))
}

/// Export ended matches, oldest first, as a stream
#[utoipa::path(get, path = "/export", tag = "matches", params(MatchQuery, FormatQuery, ExcelQuery), responses((status = 200, content(
    (String = "application/x-ndjson"), (Vec<Record> = "application/json"), (String = "text/csv"), (String = "application/x-chess-pgn")
))))]
async fn export_matches(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Query(query, export): Query<MatchQuery, FormatQuery>,
    Query(excel, _): Query<ExcelQuery>,
    Extension(ClientAddress(address)): Extension<ClientAddress>,
) -> Result<Response> {
    let place = app.open_requests.exports.take(Some(address), viewer.as_ref())?;
    let format = excel.format(export.format, ExportFormat::Csv)?.unwrap_or_default();
    let (media_type, extension) = match format {
        ExportFormat::Jsonl => ("application/x-ndjson", "jsonl"),
        ExportFormat::Json => ("application/json", "json"),
        ExportFormat::Csv => ("text/csv; charset=utf-8", "csv"),
        ExportFormat::Pgn => (PGN, "pgn"),
    };
    let headers = [
        (CONTENT_TYPE, media_type.to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"matches.{extension}\"")),
    ];
    let parts = app.export_matches(viewer, &query, format).await?;
    let parts = stream::iter(excel.mark().map(|mark| Ok(mark.to_owned()))).chain(parts);
    Ok((headers, axum::body::Body::from_stream(holding(place, parts))).into_response())
}
