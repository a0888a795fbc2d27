//! Tournaments and their rulings.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::csv::{ExcelQuery, FormatQuery, TableFormat, csv_file};
use super::extract::{Body, ListQuery, MaybeUser, Path, Query, Session};
use super::matches::IdPath;
use super::{AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, no_content};
use crate::service::rulings::{RulingForm, RulingView};
use crate::service::standings::{StandingView, standings_csv};
use crate::service::tournaments::{
    CreatedTournament, Forecast, Invitation, MeetingView, NewEntry, TournamentFilter, TournamentForm, TournamentPatch,
    TournamentSummary, TournamentView,
};
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_tournament, list_tournaments))
        .routes(routes!(forecast_tournament))
        .routes(routes!(show_tournament, update_tournament))
        .routes(routes!(export_standings))
        .routes(routes!(list_meetings))
        .routes(routes!(enter_tournament))
        .routes(routes!(withdraw_entry))
        .routes(routes!(invite_user))
        .routes(routes!(uninvite_user))
        .routes(routes!(make_ruling, list_rulings))
        .routes(routes!(start_tournament))
        .routes(routes!(cancel_tournament))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ForecastQuery {
    /// How many bots are expected to enter, in all.
    #[param(minimum = 2, maximum = 1024)]
    entrants: Option<u16>,
}

/// Create a tournament
#[utoipa::path(post, path = "/tournaments", tag = "tournaments", security(("token" = [])), request_body = TournamentForm, responses((status = 201, body = CreatedTournament)))]
async fn create_tournament(
    State(app): AppState,
    session: Session,
    Body(form): Body<TournamentForm>,
) -> CreatedResult<CreatedTournament> {
    app.create_tournament(&session.user, form).await.map(created)
}

/// Show what a tournament would cost, without creating it
#[utoipa::path(post, path = "/forecasts", tag = "tournaments", security(("token" = [])), params(ForecastQuery), request_body = TournamentForm, responses((status = 200, body = Forecast)))]
async fn forecast_tournament(
    State(app): AppState,
    session: Session,
    Query(query, _): Query<ForecastQuery>,
    Body(form): Body<TournamentForm>,
) -> JsonResult<Forecast> {
    app.forecast_tournament(&session.user, form, query.entrants.map(usize::from)).await.map(Json)
}

/// List tournaments, newest first
#[utoipa::path(get, path = "/tournaments", tag = "tournaments", params(TournamentFilter, Paging), responses((status = 200, body = Page<TournamentSummary>)))]
async fn list_tournaments(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Query(filter, paging): ListQuery<TournamentFilter>,
) -> JsonResult<Page<TournamentSummary>> {
    app.tournaments(viewer.as_ref(), &filter, &paging).await.map(Json)
}

/// Show a tournament with its standings
#[utoipa::path(get, path = "/tournaments/{id}", tag = "tournaments", params(IdPath), responses((status = 200, body = TournamentView)))]
async fn show_tournament(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
) -> JsonResult<TournamentView> {
    app.tournament(viewer.as_ref(), &path.id).await.map(Json)
}

/// Change an open tournament's name, description or dates, or make it invitation-only
#[utoipa::path(patch, path = "/tournaments/{id}", tag = "tournaments", security(("token" = [])), params(IdPath), request_body = TournamentPatch,
    responses((status = 200, body = TournamentView)))]
async fn update_tournament(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(patch): Body<TournamentPatch>,
) -> JsonResult<TournamentView> {
    app.update_tournament(&session.user, &path.id, patch).await.map(Json)
}

/// Export the standings: all of them, unless a page is asked for
#[utoipa::path(get, path = "/tournaments/{id}/standings", tag = "tournaments", params(IdPath, FormatQuery, ExcelQuery, Paging),
    responses((status = 200, content((Page<StandingView> = "application/json"), (String = "text/csv")))))]
async fn export_standings(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(export, paging): ListQuery<FormatQuery>,
    Query(excel, _): Query<ExcelQuery>,
) -> Result<Response> {
    let TournamentView { standings, summary, .. } = app.tournament(viewer.as_ref(), &path.id).await?;
    let is_unpaged = paging.limit.is_none() && paging.cursor.is_none();
    let page = if is_unpaged { Page::whole(standings) } else { Page::slice(standings, &paging)? };
    Ok(match excel.format(export.format, TableFormat::Csv)? {
        Some(TableFormat::Csv) => csv_file(
            "standings",
            excel.mark().unwrap_or_default().to_owned() + &standings_csv(&page.items, summary.rulings > 0),
        ),
        Some(TableFormat::Json) | None => Json(page).into_response(),
    })
}

/// List the meetings: the cells of the crosstable, or the ties of the bracket
#[utoipa::path(get, path = "/tournaments/{id}/meetings", tag = "tournaments", params(IdPath, Paging), responses((status = 200, body = Page<MeetingView>)))]
async fn list_meetings(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<MeetingView>> {
    app.meetings(viewer.as_ref(), &path.id, &paging, false).await.map(Json)
}

/// Enter a bot
#[utoipa::path(post, path = "/tournaments/{id}/entries", tag = "tournaments", security(("token" = [])), params(IdPath), request_body = NewEntry,
    responses((status = 201, body = TournamentView)))]
async fn enter_tournament(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<NewEntry>,
) -> CreatedResult<TournamentView> {
    app.enter_tournament(&session.user, &path.id, form).await.map(created)
}

/// Withdraw a bot
#[utoipa::path(delete, path = "/tournaments/{id}/entries/{bot}", tag = "tournaments", security(("token" = [])), params(("id" = String, Path), ("bot" = String, Path)),
    responses((status = 204)))]
async fn withdraw_entry(
    State(app): AppState,
    session: Session,
    Path((id, bot)): Path<(String, String)>,
) -> NoContentResult {
    app.withdraw(&session.user, &id, &bot).await.map(no_content)
}

/// Invite a user
#[utoipa::path(post, path = "/tournaments/{id}/invitations", tag = "tournaments", security(("token" = [])), params(IdPath), request_body = Invitation,
    responses((status = 201, body = TournamentView)))]
async fn invite_user(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<Invitation>,
) -> CreatedResult<TournamentView> {
    app.invite(&session.user, &path.id, form).await.map(created)
}

/// Take back an invitation
#[utoipa::path(delete, path = "/tournaments/{id}/invitations/{user}", tag = "tournaments", security(("token" = [])),
    params(("id" = String, Path), ("user" = String, Path)), responses((status = 204)))]
async fn uninvite_user(
    State(app): AppState,
    session: Session,
    Path((id, user)): Path<(String, String)>,
) -> NoContentResult {
    app.uninvite(&session.user, &id, &user).await.map(no_content)
}

/// Make a ruling: replay, void, disqualify or admit
#[utoipa::path(post, path = "/tournaments/{id}/rulings", tag = "tournaments", security(("token" = [])), params(IdPath), request_body = RulingForm,
    responses((status = 201, body = RulingView)))]
async fn make_ruling(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
    Body(form): Body<RulingForm>,
) -> CreatedResult<RulingView> {
    app.rule(&session.user, &path.id, form).await.map(created)
}

/// List the rulings, newest first
#[utoipa::path(get, path = "/tournaments/{id}/rulings", tag = "tournaments", params(IdPath, Paging), responses((status = 200, body = Page<RulingView>)))]
async fn list_rulings(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(path): Path<IdPath>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<RulingView>> {
    app.rulings(viewer.as_ref(), &path.id, &paging).await.map(Json)
}

/// Close entry and start now
#[utoipa::path(post, path = "/tournaments/{id}/start", tag = "tournaments", security(("token" = [])), params(IdPath), responses((status = 200, body = TournamentView)))]
async fn start_tournament(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
) -> JsonResult<TournamentView> {
    app.start_tournament(&session.user, &path.id).await.map(Json)
}

/// Cancel a tournament; its started matches are played to their end
#[utoipa::path(post, path = "/tournaments/{id}/cancel", tag = "tournaments", security(("token" = [])), params(IdPath), responses((status = 200, body = TournamentView)))]
async fn cancel_tournament(
    State(app): AppState,
    session: Session,
    Path(path): Path<IdPath>,
) -> JsonResult<TournamentView> {
    app.cancel_tournament(&session.user, &path.id).await.map(Json)
}
