//! `/new/tournament`: a form that shows what the tournament will cost before it can be launched.

use maud::{Markup, html};
use serde_json::json;

use super::PageResult;
use crate::game::GameId;
use crate::pairing::Format;
use crate::protocol::Fallback;
use crate::service::Paging;
use crate::service::bots::BotFilter;
use crate::store::Limits;
use crate::web::Visit;
use crate::web::parts::form::{
    Action, checkbox, description, field, format_choice, game_options, limits, match_settings, whole_number,
};
use crate::web::parts::game_tabs_of_form;

pub async fn page(visit: Visit) -> PageResult {
    let (app, user) = (&visit.app, visit.user()?);
    let game = visit.query::<BotFilter>()?.game.unwrap_or(visit.last_game);
    let own =
        app.bots(Some(user), &BotFilter { game: Some(game), owner: Some("me".to_owned()) }, &Paging::first(20)).await?;
    let ranked = app.leaderboard(game, &Paging::first(24)).await?.items;
    let top = ranked.into_iter().filter(|ranked| ranked.owner.is_some()).take(12);
    let mut suggested: Vec<_> = own.items.into_iter().map(|bot| bot.name).collect();
    for name in top.map(|ranked| ranked.bot).chain(crate::engine::BuiltIn::NAMES.map(str::to_owned)) {
        if !suggested.contains(&name) {
            suggested.push(name);
        }
    }
    Ok(visit.page("Create a tournament", html! {
        h1 { "Create a tournament" }
        (game_tabs_of_form("/new/tournament", game))
        (Action::new("POST", "/tournaments").body(json!({"game": game})).redirect_to("/tournaments/{id}").laid_out("columns uneven top-aligned", html! {
            section.card.fields {
                (field("Name", "", html! { input name="name" maxlength="120" placeholder="Optional"; }))
                div.row {
                    (field("Format", "", format_choice("format", Format::RoundRobin)))
                    (field("Matches per pair", "", html! { input type="number" name="matches_per_pair" min="1" value="10" required; }))
                    (field("Rounds", "Swiss only.", whole_number("rounds", 1, "automatic")))
                }
                (field("Bots", "In seeding order, on lines of their own or with commas.", list_area("bots", 4)))
                div.buttons { @for name in &suggested { button.small type="button" data-add=(name) { "+ " (name) } } }
                details { summary { "Take entries" } (entries()) }
                details { summary { "Rules, time and faults" } (rules(game)) }
            }
            section.card.fields.forecast {
                h3 { "What it will cost" }
                div data-widget="forecast" aria-live="polite" { p.muted { "Name two bots, or a time until which it takes entries." } }
                button.primary name="launch" disabled { "Launch the tournament" }
                div.answer aria-live="polite" {}
            }
        }))
    }))
}

fn list_area(name: &str, rows: u32) -> Markup {
    html! { textarea name=(name) rows=(rows) data-type="list" spellcheck="false" autocapitalize="none" {} }
}

fn entries() -> Markup {
    html! {
        div.row {
            (field("Entry closes", "Your local time. Without it the tournament starts at once.", html! { input type="datetime-local" name="closes_at"; }))
            (field("Entries per owner", "", whole_number("entries_per_owner", 1, 1)))
            (field("Bots expected", "For the cost only.", html! { input type="number" id="entrants" min="2" max="1024" placeholder="8"; }))
        }
        (field("Invited users", "With any, only they may enter.", list_area("invited", 2)))
        (checkbox("invitation_only", false, "Only invited users may enter, even if nobody is invited yet"))
        (checkbox("hidden", false, "Show it only to the invited and the entrants"))
        p.muted { "What a bot must allow in order to enter:" }
        (limits("min_limits", Limits { rate: None, concurrency: None, daily_calls: None }, ["anything"; 3]))
    }
}

fn rules(game: GameId) -> Markup {
    html! {
        (match_settings(game, Fallback::Heuristic))
        (field("Standings count", "", html! { select name="scoring" { option { "points" } option { "wins" } } }))
        (field("Deadline", "Your local time. No match starts after it.", html! { input type="datetime-local" name="deadline"; }))
        (game_options(game))
        (description(""))
        // It stays on the page in other games, so that looking at one loses nothing.
        div hidden[!game.has_notation()] {
            (field("Openings", "PGN or EPD. Each is played from both sides.", html! { textarea name="openings" rows="3" disabled[!game.has_notation()] {} }))
        }
    }
}
