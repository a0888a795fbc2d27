//! The routes of the pages. Each page has its own file.

mod account;
mod admin;
mod admin_games;
mod admin_users;
mod bot;
mod bot_settings;
mod bots;
mod calls;
mod contest;
mod contests;
mod editor;
pub mod error;
mod games;
mod home;
mod leaderboard;
mod link;
mod lobby;
mod login;
mod match_state;
mod matches;
mod new_bot;
mod new_tournament;
mod offer;
mod sign_in;
mod tournament;
mod tournaments;
mod watch;
mod webhooks;
mod welcome;

use std::sync::Arc;

use axum::Router;
use axum::response::Redirect;
use axum::routing::{get, post};

pub use sign_in::CALLBACK as SIGN_IN_CALLBACK;

use super::Visit;
use super::layout::PageResult;
use crate::service::App;

/// Whether somebody needs this route in order to log in, so that even a private site must serve it.
pub fn is_a_way_in(app: &App, route: &str) -> bool {
    ["/login", "/logout", "/links/"].iter().any(|start| route.starts_with(start))
        || (route == "/signup" && app.policy.open_signup)
}

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(home::page))
        .route("/games", get(games::list))
        .route("/games/{game}", get(games::page))
        .route("/leaderboards", get(async |visit: Visit| Redirect::to(&format!("/leaderboards/{}", visit.last_game))))
        .route("/leaderboards/{game}", get(leaderboard::page))
        .route("/play", get(async |visit: Visit| Redirect::to(&format!("/play/{}", visit.last_game))))
        .route("/play/{game}", get(lobby::page))
        .route("/offers/{id}", get(offer::page))
        .route("/matches", get(matches::page))
        .route("/matches/{id}", get(watch::page))
        .route("/bots", get(bots::page))
        .route("/bots/{name}", get(bot::page))
        .route("/bots/{name}/settings", get(bot_settings::page))
        .route("/bots/{name}/code", get(editor::of_bot))
        .route("/bots/{name}/calls", get(calls::log))
        .route("/bots/{name}/mistakes", get(calls::mistakes))
        .route("/tournaments", get(tournaments::page))
        .route("/tournaments/{id}", get(tournament::page))
        .route("/tournaments/{id}/rulings", get(tournament::rulings::page))
        .route("/contests", get(contests::page))
        .route("/contests/{id}", get(contest::page))
        .route("/contests/{id}/leaderboard", get(contest::tables::leaderboard_page))
        .route("/contests/{id}/members", get(contest::members::page))
        .route("/contests/{id}/settings", get(contest::forms::settings_page))
        .route("/contests/{id}/calls/{bot}", get(contest::calls::page))
        .route("/links/{token}", get(link::page).post(link::set_password))
        .route("/new/contest", get(contest::forms::new_page))
        .route("/new/bot", get(new_bot::page))
        .route("/new/code", get(editor::new_bot))
        .route("/new/tournament", get(new_tournament::page))
        .route("/account", get(account::page))
        .route("/account/webhooks", get(webhooks::list))
        .route("/account/webhooks/{id}", get(webhooks::page))
        .route("/welcome", get(welcome::page))
        .route("/admin", get(admin::page))
        .route("/login", get(login::login_page).post(login::log_in))
        .route("/login/oidc", get(sign_in::begin))
        .route("/login/oidc/connect", post(sign_in::connect))
        .route("/links/{token}/oidc", post(sign_in::begin_by_link))
        .route(SIGN_IN_CALLBACK, get(sign_in::finish))
        .route("/signup", get(login::signup_page).post(login::sign_up))
        .route("/logout", post(login::log_out))
        .method_not_allowed_fallback(error::wrong_method)
        .fallback(error::no_page)
}
