//! `/embed/leaderboards/{game}`: the only page that may be framed. It has no script and no form.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use crate::api::extract::{Path, read_query};
use crate::api::problem::Problem;
use crate::game::GameId;
use crate::service::games::game_named;
use crate::service::{App, Figures, Result};
use crate::web::parts::{empty, link, names, table, text};

const SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors *";
const USUAL_ROWS: i64 = 10;
const RELOAD_SECONDS: u32 = 60;

#[derive(Default, Deserialize)]
struct Query {
    limit: Option<i64>,
    /// By default it follows the reader's system.
    theme: Option<Theme>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Theme {
    Light,
    Dark,
}

/// An error is shown in the frame too, or the browser would show a blank one.
pub async fn page(State(app): State<Arc<App>>, Path(game): Path<String>, uri: Uri) -> Response {
    let query: Result<Query> = read_query(uri.query().unwrap_or_default());
    let theme = query.as_ref().ok().and_then(|query| query.theme).map(|theme| match theme {
        Theme::Light => "light",
        Theme::Dark => "dark",
    });
    let (status, content) = match leaderboard(&app, &game, query).await.map_err(Problem::from) {
        Ok(content) => (StatusCode::OK, content),
        Err(problem) => (problem.status, html! { p.error { (problem.detail) } }),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" data-theme=[theme] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="refresh" content=(RELOAD_SECONDS);
                title { "Leaderboard · " (app.site().name) }
                link rel="icon" href="/assets/logo.svg";
                @for sheet in ["base", "parts"] { link rel="stylesheet" href={ "/assets/css/" (sheet) ".css" }; }
            }
            body.embedded { (content) }
        }
    };
    (status, [(CONTENT_SECURITY_POLICY, SECURITY_POLICY)], Html(page.into_string())).into_response()
}

async fn leaderboard(app: &App, game: &str, query: Result<Query>) -> Result<Markup> {
    let (game, limit) = (game_named(game)?, query?.limit.unwrap_or(USUAL_ROWS));
    let (placed, provisional) = app.short_leaderboard(game, limit).await?;
    let head = html! { th { "#" } th { "Bot" } th.right { "Rating" } th.right { "Matches" } };
    Ok(html! {
        div.heading { h3 { (game.info().title) } a href={ "/leaderboards/" (game) } target="_blank" { (app.site().name) } }
        @if placed.is_empty() && provisional.is_empty() { (empty("No bot has a rating yet.")) } @else {
            (table(head, html! {
                @for each in &placed {
                    @let owner = each.owner.as_deref().map(|owner| names::user(owner, each.owner_display_name.as_deref()));
                    (row(game, html! { span.rank data-rank=(each.rank) { (each.rank) } }, &each.bot, owner, &each.figures))
                }
                @for each in &provisional {
                    @let owner = each.owner.as_deref().map(|owner| names::user(owner, None));
                    (row(game, html! { abbr.rank title="Its rating is provisional" { "?" } }, &each.bot, owner, &each.figures))
                }
            }))
        }
    })
}

fn row(game: GameId, place: Markup, bot: &str, owner: Option<Markup>, figures: &Figures) -> Markup {
    html! {
        tr {
            td { (place) }
            td.wraps {
                a.name href=(link::bot_path(bot, game)) target="_blank" { (bot) } " "
                span.muted { @match owner { Some(owner) => (owner), None => "built in" } }
            }
            td.right { strong { (text::rounded(figures.rating)) } span.muted { (text::margin(figures.low, figures.high)) } }
            td.right { (text::count(figures.matches)) }
        }
    }
}
