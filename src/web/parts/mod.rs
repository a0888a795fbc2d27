//! Pieces that several pages share.

pub mod chart;
pub mod filter;
pub mod form;
pub mod link;
pub mod lists;
pub mod names;
mod table;
pub mod text;

use maud::{Markup, Render, html};

pub use table::{Table, table};

use super::Visit;
pub use super::markdown::markdown;
use crate::game::GameId;

pub fn empty(message: impl Render) -> Markup {
    html! { p.empty { (message) } }
}

pub fn pager(visit: &Visit, next: Option<&str>) -> Markup {
    html! { @if let Some(next) = next { p.pager { a.button rel="next" href=(visit.link_with("cursor", next)) { "Next page" } } } }
}

/// A tab for each game, which links to `prefix` followed by the game's name.
pub fn game_tabs(prefix: &str, current: Option<GameId>, all: Option<&str>) -> Markup {
    html! {
        nav.tabs aria-label="Games" {
            @if let Some(all) = all { a href=(all) aria-current=[current.is_none().then_some("page")] { "All games" } }
            @for game in GameId::offered() {
                a href={ (prefix) (game) } aria-current=[(current == Some(game)).then_some("page")] { (game.info().title) }
            }
        }
    }
}

/// The tabs above a form. Choosing one changes the page in place, so that what has been typed stays.
pub fn game_tabs_of_form(path: &str, current: GameId) -> Markup {
    html! { div data-in-place { (game_tabs(&format!("{path}?game="), Some(current), None)) } }
}

/// A refusal by the server, in words for people.
pub fn refusal(detail: &str) -> Markup {
    html! { p.error.sentence role="alert" { (text::for_people(detail)) } }
}

/// `state` is a status as the API spells it.
pub fn status(state: impl ToString) -> Markup {
    let state = state.to_string();
    html! { span class={ "tag " (state) } { (text::words(&state)) } }
}

pub fn stat(label: &str, value: impl Render, note: impl Render) -> Markup {
    html! { div.figure { span.label { (label) } strong { (value) } span.muted { (note) } } }
}

/// A picture of the game's starting position, or of an early one.
pub fn static_board(game: GameId) -> Markup {
    html! { div.board data-widget="still" data-board=(game.info().board) data-picture=(game.sample_picture()) {} }
}

/// Text to paste elsewhere, with a button that copies it.
pub fn snippet(text: &str) -> Markup {
    html! { pre { (text) } button.small type="button" data-copy=(text) { "Copy" } }
}

pub fn retired_note() -> Markup {
    html! { p.note { "This game is retired. Its matches can still be watched, but no new ones start." } }
}

pub fn new_bot_links(visit: &Visit, size: &str) -> Markup {
    html! {
        @if visit.takes_uploads() { a class={ "button primary " (size) } href="/new/code" { "Write a bot" } }
        a class={ "button " (size) @if !visit.takes_uploads() { " primary" } } href="/new/bot" { "Register a bot" }
    }
}
