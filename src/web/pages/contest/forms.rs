//! `/new/contest` and `/contests/{id}/settings`

use maud::{Markup, html};
use serde_json::json;

use super::frame::{self, api, can_be_changed};
use crate::api::extract::Path;
use crate::pairing::Scoring;
use crate::protocol::Fallback;
use crate::service::Error;
use crate::service::bots::BotFilter;
use crate::service::contests::{ContestView, require_organiser};
use crate::store::{FinalRules, Joining};
use crate::web::Visit;
use crate::web::layout::PageResult;
use crate::web::parts::form::{
    Action, checkbox, description, field, format_choice, game_options, match_settings, time,
};
use crate::web::parts::game_tabs_of_form;

const JOINING: [(Joining, &str); 3] = [
    (Joining::Open, "Anyone with an account"),
    (Joining::Link, "Anyone with its link"),
    (Joining::Roster, "Only its roster"),
];

pub async fn new_page(visit: Visit) -> PageResult {
    require_organiser(visit.user()?)?;
    let game = visit.query::<BotFilter>()?.game.unwrap_or(visit.last_game);
    Ok(visit.page("Create a contest", html! {
        h1 { "Create a contest" }
        (game_tabs_of_form("/new/contest", game))
        section.card.sheet {
            (Action::new("POST", "/contests").body(json!({"game": game})).redirect_to("/contests/{id}").form(html! {
                (changeable_fields(None))
                (field("Entries", "Only uploaded code is truly pinned at the deadline: the code behind a URL can change.", html! {
                    select name="submissions" {
                        @if visit.takes_uploads() { option value="uploaded" { "Uploaded code only" } }
                        option value="any" { "Any bot" }
                    }
                }))
                (checkbox("hidden", false, "Show it and its matches only to its members"))
                details { summary { "Options, time and faults" } (match_settings(game, Fallback::Random)) (game_options(game)) }
                button.primary { "Create the contest" }
            }))
        }
    }))
}

pub async fn settings_page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let contest = visit.app.contest(Some(visit.user()?), &id, None).await?;
    let summary = &contest.summary;
    if !contest.is_organisers() {
        return Err(Error::Forbidden(format!("only its organiser, {}, may change it", summary.organiser)));
    }
    Ok(visit.page(&format!("Settings of {}", summary.name), html! {
        (frame::heading(&visit, &contest))
        section.card.sheet {
            @if can_be_changed(summary) {
                (api("PATCH", summary, "").redirect_to("/contests/{id}").form(html! {
                    (changeable_fields(Some(&contest)))
                    @if contest.code.is_some() { (checkbox("new_link", false, "Replace the link to join, so that the old one stops working")) }
                    button.primary { @if summary.takes_entries() { "Save" } @else { "Reopen" } }
                }))
            } @else {
                p.muted { "The deadline has passed, so the rules and dates are fixed." }
            }
        }
    }))
}

fn changeable_fields(contest: Option<&ContestView>) -> Markup {
    let (summary, rules) =
        (contest.map(|contest| &contest.summary), contest.map_or(FinalRules::USUAL, |contest| contest.final_rules));
    let closes_at = summary.filter(|summary| summary.takes_entries()).map(|summary| summary.closes_at);
    let number = |name, value: Option<u32>, least: u32, placeholder| html! { input type="number" name=(name) min=(least) value=[value] placeholder=(placeholder); };
    html! {
        (field("Name", "", html! { input name="name" required maxlength="120" value=[summary.map(|summary| &summary.name)]; }))
        div.row {
            (field("Deadline", "In your local time.", time("closes_at", closes_at, true)))
            (field("Who may join", "", html! {
                select name="joining" { @for (joining, label) in JOINING { option value=(joining) selected[summary.is_some_and(|summary| summary.joining == joining)] { (label) } } }
            }))
        }
        (description(contest.map_or("", |contest| &contest.description)))
        div.row {
            (field("Final", "A round robin can take a late entry at any time.", format_choice("final.format", rules.format)))
            (field("Matches per pair", "", html! { input type="number" name="final.matches_per_pair" min="1" value=(rules.matches_per_pair) required; }))
        }
        div.row {
            (field("Finalists", "By practice rating.", number("final.top", rules.top, 2, "all")))
            (field("Rounds", "Swiss only.", number("final.rounds", rules.rounds, 1, "automatic")))
            (field("Standings count", "", html! {
                select name="final.scoring" {
                    option value="" { "as usual" }
                    @for scoring in [Scoring::Points, Scoring::Wins] { option selected[rules.scoring == Some(scoring)] { (scoring) } }
                }
            }))
        }
        (field("Benchmarks", "Built-in players that every entry plays for the grade sheet, with commas between them.", html! {
            input name="benchmarks" data-type="list" data-empty="list" placeholder="random, heuristic, engine:level=3" autocapitalize="none"
                spellcheck="false" value=[contest.map(|contest| contest.benchmarks.join(", "))];
        }))
    }
}
