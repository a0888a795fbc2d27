//! Bots, their versions and their call logs.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Body, BodyWithCode, ListQuery, MaybeUser, Path, Query, Session};
use super::{AppState, CreatedResult, JsonResult, NoContentResult, Routes, created, no_content};
use crate::game::GameId;
use crate::player::check::Report;
use crate::service::bots::{
    BotFilter, BotPatch, BotView, Call, CallFilter, NewVersion, Registered, Registration, Resent, Rival, Rotated,
    VersionView,
};
use crate::service::{Page, Paging};
use crate::store::RatingPoint;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(register_bot, list_bots))
        .routes(routes!(show_bot, update_bot, delete_bot))
        .routes(routes!(add_version, list_versions))
        .routes(routes!(rotate_secret))
        .routes(routes!(check_bot))
        .routes(routes!(list_history))
        .routes(routes!(list_rivals))
        .routes(routes!(list_calls))
        .routes(routes!(show_call))
        .routes(routes!(resend_call))
        .routes(routes!(list_mistakes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct EntryQuery {
    /// A contest's id. The name is then that of one of its entries, even if the bot has been removed.
    pub contest: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct BotPath {
    pub name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct CallPath {
    name: String,
    /// The match's id.
    id: String,
    turn: u32,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct GameQuery {
    /// For a built-in player, which exists in every game.
    game: Option<GameId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct VersionQuery {
    /// By default, the current one.
    version: Option<u32>,
}

/// Register a bot, once its URL or its code has passed a short check
#[utoipa::path(post, path = "/bots", tag = "bots", security(("token" = [])), request_body = Registration, responses((status = 201, body = Registered)))]
async fn register_bot(
    State(app): AppState,
    BodyWithCode { user, form, place: _place }: BodyWithCode<Registration>,
) -> CreatedResult<Registered> {
    app.register_bot(&user, form).await.map(created)
}

/// List registered bots
#[utoipa::path(get, path = "/bots", tag = "bots", params(BotFilter, Paging), responses((status = 200, body = Page<BotView>)))]
async fn list_bots(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Query(filter, paging): ListQuery<BotFilter>,
) -> JsonResult<Page<BotView>> {
    app.bots(viewer.as_ref(), &filter, &paging).await.map(Json)
}

/// Show a bot; its owner also gets the keys of `Private`
#[utoipa::path(get, path = "/bots/{name}", tag = "bots", params(BotPath, GameQuery), responses((status = 200, body = BotView)))]
async fn show_bot(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(bot): Path<BotPath>,
    Query(query, _): Query<GameQuery>,
) -> JsonResult<BotView> {
    app.bot(viewer.as_ref(), &bot.name, query.game).await.map(Json)
}

/// Change a bot's settings, or pause or resume it
#[utoipa::path(patch, path = "/bots/{name}", tag = "bots", security(("token" = [])), params(BotPath), request_body = BotPatch, responses((status = 200, body = BotView)))]
async fn update_bot(
    State(app): AppState,
    session: Session,
    Path(bot): Path<BotPath>,
    Body(patch): Body<BotPatch>,
) -> JsonResult<BotView> {
    app.update_bot(&session.user, &bot.name, patch).await.map(Json)
}

/// Remove a bot; it forfeits its started matches
#[utoipa::path(delete, path = "/bots/{name}", tag = "bots", security(("token" = [])), params(BotPath), responses((status = 204)))]
async fn delete_bot(State(app): AppState, session: Session, Path(bot): Path<BotPath>) -> NoContentResult {
    app.delete_bot(&session.user, &bot.name).await.map(no_content)
}

/// Start a new, separately rated version
#[utoipa::path(post, path = "/bots/{name}/versions", tag = "bots", security(("token" = [])), params(BotPath), request_body = NewVersion,
    responses((status = 201, body = Registered)))]
async fn add_version(
    State(app): AppState,
    Path(bot): Path<BotPath>,
    BodyWithCode { user, form, place: _place }: BodyWithCode<NewVersion>,
) -> CreatedResult<Registered> {
    app.add_version(&user, &bot.name, form).await.map(created)
}

/// List a bot's versions, newest first
#[utoipa::path(get, path = "/bots/{name}/versions", tag = "bots", params(BotPath, GameQuery, Paging), responses((status = 200, body = Page<VersionView>)))]
async fn list_versions(
    State(app): AppState,
    MaybeUser(viewer): MaybeUser,
    Path(bot): Path<BotPath>,
    Query(query, paging): ListQuery<GameQuery>,
) -> JsonResult<Page<VersionView>> {
    app.versions(viewer.as_ref(), &bot.name, query.game, &paging).await.map(Json)
}

/// Rotate the signing secret
#[utoipa::path(post, path = "/bots/{name}/secret", tag = "bots", security(("token" = [])), params(BotPath), responses((status = 201, body = Rotated)))]
async fn rotate_secret(State(app): AppState, session: Session, Path(bot): Path<BotPath>) -> CreatedResult<Rotated> {
    app.rotate_secret(&session.user, &bot.name).await.map(created)
}

/// Run the whole check from the server
#[utoipa::path(post, path = "/bots/{name}/check", tag = "bots", security(("token" = [])), params(BotPath), responses((status = 200, body = Report)))]
async fn check_bot(State(app): AppState, session: Session, Path(bot): Path<BotPath>) -> JsonResult<Report> {
    app.check_bot(&session.user, &bot.name).await.map(Json)
}

/// List a version's rating over time
#[utoipa::path(get, path = "/bots/{name}/history", tag = "bots", params(BotPath, GameQuery, VersionQuery, Paging), responses((status = 200, body = Page<RatingPoint>)))]
async fn list_history(
    State(app): AppState,
    Path(bot): Path<BotPath>,
    Query(scope, _): Query<GameQuery>,
    Query(query, paging): ListQuery<VersionQuery>,
) -> JsonResult<Page<RatingPoint>> {
    app.rating_history(&bot.name, scope.game, query.version, &paging).await.map(Json)
}

/// List a version's rated results against each opponent
#[utoipa::path(get, path = "/bots/{name}/head-to-head", tag = "bots", params(BotPath, GameQuery, VersionQuery, Paging), responses((status = 200, body = Page<Rival>)))]
async fn list_rivals(
    State(app): AppState,
    Path(bot): Path<BotPath>,
    Query(scope, _): Query<GameQuery>,
    Query(query, paging): ListQuery<VersionQuery>,
) -> JsonResult<Page<Rival>> {
    app.head_to_head(&bot.name, scope.game, query.version, &paging).await.map(Json)
}

/// List your bot's decisions, newest first
#[utoipa::path(get, path = "/bots/{name}/calls", tag = "calls", security(("token" = [])), params(BotPath, CallFilter, Paging), responses((status = 200, body = Page<Call>)))]
async fn list_calls(
    State(app): AppState,
    session: Session,
    Path(bot): Path<BotPath>,
    Query(filter, paging): ListQuery<CallFilter>,
) -> JsonResult<Page<Call>> {
    app.calls(&session.user, &bot.name, &filter, &paging).await.map(Json)
}

/// Show one decision
#[utoipa::path(get, path = "/bots/{name}/calls/{id}/{turn}", tag = "calls", security(("token" = [])), params(CallPath, EntryQuery), responses((status = 200, body = Call)))]
async fn show_call(
    State(app): AppState,
    session: Session,
    Path(call): Path<CallPath>,
    Query(entry, _): Query<EntryQuery>,
) -> JsonResult<Call> {
    app.call(&session.user, &call.name, entry.contest.as_deref(), &call.id, call.turn).await.map(Json)
}

/// Send a decision to the bot again
#[utoipa::path(post, path = "/bots/{name}/calls/{id}/{turn}/resend", tag = "calls", security(("token" = [])), params(CallPath), responses((status = 200, body = Resent)))]
async fn resend_call(State(app): AppState, session: Session, Path(call): Path<CallPath>) -> JsonResult<Resent> {
    app.resend(&session.user, &call.name, &call.id, call.turn).await.map(Json)
}

/// List your bot's worst decisions
#[utoipa::path(get, path = "/bots/{name}/mistakes", tag = "calls", security(("token" = [])), params(BotPath, VersionQuery, Paging), responses((status = 200, body = Page<Call>)))]
async fn list_mistakes(
    State(app): AppState,
    session: Session,
    Path(bot): Path<BotPath>,
    Query(query, paging): ListQuery<VersionQuery>,
) -> JsonResult<Page<Call>> {
    app.mistakes(&session.user, &bot.name, query.version, &paging).await.map(Json)
}
