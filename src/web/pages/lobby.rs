//! `/play/{game}`: the duty bot, offers, challenges, and running matches.

use axum::response::{IntoResponse, Response};
use maud::{Markup, Render, html};
use serde::Deserialize;
use serde_json::json;

use crate::api::extract::Path;
use crate::engine::has_engine;
use crate::game::GameId;
use crate::protocol::Status;
use crate::service::games::{GameView, built_in_duty_bot, game_named};
use crate::service::leaderboard::Ranked;
use crate::service::lobby::OfferView;
use crate::service::matches::MatchQuery;
use crate::service::results::DUTY_LEVELS;
use crate::service::{Paging, Result};
use crate::web::Visit;
use crate::web::parts::form::{Action, field, game_options};
use crate::web::parts::names::Names;
use crate::web::parts::{Table, empty, game_tabs, link, lists, pager, retired_note, text};
use crate::web::visit::GAME_COOKIE;

const GAME_COOKIE_SECONDS: u32 = 365 * 86_400;

#[derive(Deserialize)]
struct Query {
    opponent: Option<String>,
}

pub async fn page(visit: Visit, Path(game): Path<String>) -> Result<Response> {
    let (app, viewer, game) = (&visit.app, visit.viewer(), game_named(&game)?);
    let (about, offers) = (app.game(game).await?, app.offers(Some(game), &visit.paging()?).await?);
    let top = app.leaderboard(game, &Paging::first(30)).await?.items;
    let running_query = MatchQuery { game: Some(game), status: Some(Status::Running), ..MatchQuery::default() };
    let running = app.matches(viewer, &running_query, &Paging::first(15)).await?.items;
    let (mut level, mut own) = (None, Vec::new());
    if let Some(user) = viewer {
        level = Some(app.duty_level(user, game).await?);
        for status in [Status::Running, Status::Queued] {
            let query = MatchQuery { person: Some("me".to_owned()), status: Some(status), ..MatchQuery::default() };
            own.extend(app.matches(viewer, &query, &Paging::first(20)).await?.items);
        }
    }
    let (has_own, own) = (!own.is_empty(), lists::matches(&visit, &own, "").await?);
    let running = lists::matches(&visit, &running, "No match of this game is being played.").await?;
    let names = Names::of_users(&visit, offers.items.iter().map(|offer| offer.owner.as_str()).collect()).await?;
    let best_bot = top.iter().find(|ranked| ranked.owner.is_some()).map(|ranked| ranked.bot.clone());
    let opponent = visit.query::<Query>()?.opponent.or(best_bot);
    let title = format!("Play {}", game.info().title);
    let page = visit.page(&title, html! {
        div.heading { h1 { (title) } a href={ "/games/" (game) } { "Rules" } }
        (game_tabs("/play/", Some(game), None))
        @if game.is_retired() { (retired_note()) } @else {
            div.cards { (duty_bot_card(&visit, game, &about, level)) (offer_card(&visit, game)) (challenge_card(&visit, game, opponent, &top)) }
        }
        div id="lobby" data-live {
            @if has_own { h2 { "Your matches" } (own) }
            h2 { "Open matches" }
            (open_offers(&visit, &names, &offers.items))
            (pager(&visit, offers.next.as_deref()))
            h2 { "Being played" }
            (running)
        }
    });
    Ok((visit.set_cookie(GAME_COOKIE, game.info().name, "/", GAME_COOKIE_SECONDS), page).into_response())
}

/// A submit button, or a link to the login page for an anonymous visitor.
fn submit_button(visit: &Visit, label: &str, class: &str) -> Markup {
    html! {
        @if visit.viewer().is_some() {
            button class=(class) { (label) }
        } @else {
            a class={ "button " (class) } href=(visit.link_and_return("/login")) { (label) }
        }
    }
}

fn seat_and_options(game: GameId, with_seat: bool) -> Markup {
    let [first, second] = if game.is_built_in() { ["White", "Black"] } else { ["First", "Second"] };
    html! {
        @if with_seat {
            (field("Your side", "", html! {
                select name="seat" data-type="number" { option value="" { "Either" } option value="0" { (first) } option value="1" { (second) } }
            }))
        }
        @if !game.info().options.is_empty() { details { summary { "Rule options" } (game_options(game)) } }
    }
}

pub fn stand_in_note(game: &GameView) -> Markup {
    html! { @if let Some(cause) = &game.duty_note { p.note { (text::note(cause)) ", so a built-in player stands in for it." } } }
}

fn duty_bot_card(visit: &Visit, game: GameId, about: &GameView, level: Option<u32>) -> Markup {
    let bot = if about.duty_note.is_some() { built_in_duty_bot(game) } else { &about.duty_bot };
    html! {
        section.card.choice id="duty" {
            h3 { "The duty bot" }
            @let has_levels = has_engine(game);
            p.muted { strong { (bot) } " plays at once." @if has_levels { " It gets stronger when you win, and weaker when you lose." } }
            (stand_in_note(about))
            @if let Some(level) = level.filter(|_| has_levels) {
                p.progress { progress value=(level) max=(DUTY_LEVELS.end()) aria-label="Level" {} span { "Level " (level) " of " (DUTY_LEVELS.end()) } }
            }
            (Action::new("POST", format!("/games/{game}/duty")).redirect_to("/matches/{id}").form(html! {
                (seat_and_options(game, true)) (submit_button(visit, "Play against AI", "primary"))
            }))
        }
    }
}

fn offer_card(visit: &Visit, game: GameId) -> Markup {
    html! {
        section.card.choice id="launch" {
            h3 { "Another person" }
            p.muted { "Open a match that anyone can join for an hour, or send its link to a friend. Sides are drawn at random." }
            (Action::new("POST", "/offers").body(json!({"game": game})).redirect_to("/offers/{id}").form(html! {
                (seat_and_options(game, false)) (submit_button(visit, "Launch", ""))
            }))
        }
    }
}

fn challenge_card(visit: &Visit, game: GameId, opponent: Option<String>, top: &[Ranked]) -> Markup {
    html! {
        section.card.choice id="challenge" {
            h3 { "Any bot" }
            (Action::new("POST", "/matches").body(json!({"game": game})).redirect_to("/matches/{id}").form(html! {
                (field("Opponent", "A bot's name, or a URL. No rating moves.", html! {
                    input name="opponent" list="opponents" required value=(opponent.as_deref().unwrap_or("heuristic")) autocapitalize="none";
                }))
                datalist id="opponents" { @for ranked in top { option value=(ranked.bot) {} } }
                (seat_and_options(game, true)) (submit_button(visit, "Challenge", ""))
            }))
        }
    }
}

pub fn join_button(visit: &Visit, offer: &OfferView) -> Markup {
    match visit.viewer() {
        Some(_) => Action::new("POST", format!("/offers/{}/join", offer.id))
            .redirect_to("/matches/{id}")
            .button("Join", "primary small"),
        None => submit_button(visit, "Join", "primary small"),
    }
}

fn open_offers(visit: &Visit, names: &Names, offers: &[OfferView]) -> Markup {
    if offers.is_empty() {
        return empty("Nobody is waiting. Launch a match, and it shows here.");
    }
    let player = |offer: &OfferView| {
        html! { @match &offer.bot { Some(bot) => { (link::bot(bot, offer.game)) " " span.tag { "bot" } } None => span.name { (names.user(&offer.owner)) } } }
    };
    let rules = |offer: &OfferView| {
        Some(text::options(&offer.options, &offer.hidden_options))
            .filter(|rules| !rules.is_empty())
            .unwrap_or("usual".to_owned())
    };
    let join = |offer: &OfferView| {
        html! { @if visit.is_user(&offer.owner) && offer.bot.is_none() { a href={ "/offers/" (offer.id) } { "Yours" } } @else { (join_button(visit, offer)) } }
    };
    Table::of(offers)
        .column("Player", "", player)
        .column("Rules", "wraps muted", rules)
        .figure("Opened", "muted", |offer| text::relative_time(offer.created_at))
        .column("", "right", join)
        .render()
}
