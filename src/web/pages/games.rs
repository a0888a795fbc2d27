//! `/games` and `/games/{game}`: the rules.

use maud::{Markup, html};

use super::PageResult;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::protocol::{Decision, Settings};
use crate::service::games::{ScriptView, game_named};
use crate::web::Visit;
use crate::web::parts::{game_tabs, retired_note, static_board};

pub async fn list(visit: Visit) -> PageResult {
    Ok(visit.page(
        "Games",
        html! {
            h1 { "Games" }
            div.cards {
                @for game in GameId::offered() {
                    section.card.game {
                        a.thumbnail href={ "/games/" (game) } aria-label=(game.info().title) { (static_board(game)) }
                        h3 { a.name href={ "/games/" (game) } { (game.info().title) } }
                        p.muted { (game.info().rules.first().unwrap_or(&"")) }
                        div.buttons { (game_links(game)) a.button href={ "/games/" (game) } { "Rules" } }
                    }
                }
            }
        },
    ))
}

pub async fn page(visit: Visit, Path(game): Path<String>) -> PageResult {
    let game = game_named(&game)?;
    let script = if game.is_built_in() { None } else { Some(visit.app.script(game, None).await?) };
    let (info, settings) = (game.info(), Settings::usual(game));
    Ok(visit.page(info.title, html! {
        div.heading { h1 { (info.title) } div.buttons { (game_links(game)) } }
        (game_tabs("/games/", Some(game), Some("/games")))
        @if game.is_retired() { (retired_note()) }
        div.columns {
            div {
                ol.rules { @for rule in info.rules { li { (rule) } } }
                @if !info.options.is_empty() { h2 { "Options" } }
                @for option in info.options {
                    p { code { (option.name) } " " (option.description) @if let Some(default) = option.values.first() { " The default is " code { (default) } "." } }
                }
                h2 { "For bots" }
                p {
                    "The game's name is " code { (info.name) } ". A move may take " (settings.move_ms) " ms, and time over that comes out of a bank of "
                    (settings.bank_ms) " ms. After a fault the " (settings.fallback) " moves instead, and " (settings.max_faults)
                    " faults forfeit the match. A seat gets about " (info.expected_calls) " calls in a match."
                }
                @if let Some(script) = &script { (for_authors(game, script)) }
            }
            div { (static_board(game)) }
        }
    }))
}

/// A scripted game has no page in the manual, so this is where an author learns its `board` and `steps`.
fn for_authors(game: GameId, ScriptView { name, version, source, .. }: &ScriptView) -> Markup {
    html! {
        @if let Some(sample) = game.samples().get(1) {
            p { "A request looks like this:" }
            pre { (Decision::outside_a_match(&sample.setup, &sample.position, &sample.position.moves()).bot_request(false)) }
        }
        p {
            "The rules are a script, now at version " (version) ". " code { "botyard game get " (name) " -o game.js" }
            " downloads it, to play with " code { "--game game.js" } " or to import into a JavaScript bot."
        }
        details { summary { "The script" } pre.script { (source) } }
    }
}

fn game_links(game: GameId) -> Markup {
    html! {
        @if !game.is_retired() { a.button.primary href={ "/play/" (game) } { "Play" } }
        a.button href={ "/leaderboards/" (game) } { "Leaderboard" }
    }
}
