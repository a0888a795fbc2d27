//! Games and leaderboards.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Body, ListQuery, Path, Query, Session};
use super::{AppState, CreatedResult, JsonResult, Routes, created};
use crate::game::GameId;
use crate::service::games::{
    AddedGame, GameFilter, GamePatch, GameReport, GameView, ScriptForm, ScriptView, game_named,
};
use crate::service::leaderboard::Ranked;
use crate::service::{Page, Paging};
use crate::store::GameError;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_games, add_game))
        .routes(routes!(check_game))
        .routes(routes!(show_game, update_game))
        .routes(routes!(show_script))
        .routes(routes!(list_game_errors))
        .routes(routes!(show_leaderboard))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ScriptQuery {
    /// By default, the newest.
    version: Option<u32>,
}

/// List the games and their options
#[utoipa::path(get, path = "/games", tag = "games", params(GameFilter, Paging), responses((status = 200, body = Page<GameView>)))]
async fn list_games(State(app): AppState, Query(filter, paging): ListQuery<GameFilter>) -> JsonResult<Page<GameView>> {
    Page::slice(app.games(&filter).await?, &paging).map(Json)
}

/// Add a scripted game, or a new version of one
///
/// The script is first checked in the sandbox.
#[utoipa::path(post, path = "/games", tag = "administration", security(("token" = [])), request_body = ScriptForm,
    responses((status = 201, body = AddedGame)))]
async fn add_game(State(app): AppState, session: Session, Body(form): Body<ScriptForm>) -> CreatedResult<AddedGame> {
    app.add_game(&session.user, form).await.map(created)
}

/// Check a game's script, and store nothing
#[utoipa::path(post, path = "/game-checks", tag = "administration", security(("token" = [])), request_body = ScriptForm,
    responses((status = 200, body = GameReport)))]
async fn check_game(State(app): AppState, session: Session, Body(form): Body<ScriptForm>) -> JsonResult<GameReport> {
    app.check_game(&session.user, form).await.map(Json)
}

/// Show the script of a scripted game
#[utoipa::path(get, path = "/games/{game}/script", tag = "games", params(("game" = GameId, Path), ScriptQuery), responses((status = 200, body = ScriptView)))]
async fn show_script(
    State(app): AppState,
    Path(game): Path<String>,
    Query(query, _): Query<ScriptQuery>,
) -> JsonResult<ScriptView> {
    app.script(game_named(&game)?, query.version).await.map(Json)
}

/// List how a game's script has failed, newest first
#[utoipa::path(get, path = "/games/{game}/errors", tag = "administration", security(("token" = [])), params(("game" = GameId, Path), Paging),
    responses((status = 200, body = Page<GameError>)))]
async fn list_game_errors(
    State(app): AppState,
    session: Session,
    Path(game): Path<String>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<GameError>> {
    app.game_errors(&session.user, game_named(&game)?, &paging).await.map(Json)
}

/// Show a game, and why its ladder is idle
#[utoipa::path(get, path = "/games/{game}", tag = "games", params(("game" = GameId, Path)), responses((status = 200, body = GameView)))]
async fn show_game(State(app): AppState, Path(game): Path<String>) -> JsonResult<GameView> {
    app.game(game_named(&game)?).await.map(Json)
}

/// Appoint a game's duty bot, retire the game or offer it again
#[utoipa::path(patch, path = "/games/{game}", tag = "administration", security(("token" = [])), params(("game" = GameId, Path)), request_body = GamePatch,
    responses((status = 200, body = GameView)))]
async fn update_game(
    State(app): AppState,
    session: Session,
    Path(game): Path<String>,
    Body(patch): Body<GamePatch>,
) -> JsonResult<GameView> {
    app.update_game(&session.user, game_named(&game)?, patch).await.map(Json)
}

/// Show a leaderboard, ranked by the low end of each interval
#[utoipa::path(get, path = "/leaderboards/{game}", tag = "games", params(("game" = GameId, Path), Paging), responses((status = 200, body = Page<Ranked>)))]
async fn show_leaderboard(
    State(app): AppState,
    Path(game): Path<String>,
    Query(_, paging): ListQuery,
) -> JsonResult<Page<Ranked>> {
    app.leaderboard(game_named(&game)?, &paging).await.map(Json)
}
