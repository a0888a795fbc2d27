//! `/admin?show=games`: adding, checking and retiring games, and how their scripts have failed.

use maud::{Markup, html};
use serde_json::json;

use crate::api::PREFIX;
use crate::game::GameId;
use crate::game::script::samples;
use crate::service::games::{GameFilter, GameView};
use crate::service::{Paging, Result};
use crate::store::{GameError, User};
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::{table, text};

const ERRORS_PER_GAME: i64 = 5;

pub async fn tab(visit: &Visit, admin: &User) -> Result<Markup> {
    let (games, mut failures) = (visit.app.games(&GameFilter { all: Some(true) }).await?, Vec::new());
    for game in GameId::all().filter(|game| !game.is_built_in()) {
        let errors = visit.app.game_errors(admin, game, &Paging::first(ERRORS_PER_GAME)).await?.items;
        failures.extend(errors.into_iter().map(|error| (game, error)));
    }
    failures.sort_by_key(|(_, error)| std::cmp::Reverse(error.id));
    Ok(html! {
        div id="games" { (game_table(&games)) }
        h2 { "Add a game" }
        section.card id="new-game" { (script_form()) }
        @if !failures.is_empty() { h2 { "Latest errors in scripts" } }
        @for (game, error) in &failures { (failure(*game, error)) }
    })
}

fn game_table(games: &[GameView]) -> Markup {
    table(
        html! { th { "Game" } th { "Version" } th { "Status" } th {} },
        html! {
            @for GameView { info, retired, .. } in games {
                @let change = Action::new("PATCH", format!("/games/{}", info.name)).body(json!({"retired": !retired}));
                tr {
                    td.wraps { a.name href={ "/games/" (info.name) } { (info.title) } small { (info.name) } }
                    td { @match info.script.and_then(|script| script.version.version) { Some(version) => (version), None => span.muted { "built in" } } }
                    td { @if *retired { span.tag { "retired" } } @else { span.tag.active { "on offer" } } }
                    td {
                        div.buttons.end {
                            @if *retired { (change.button("Restore", "small")) } @else {
                                (change.confirm(format!("Retire {}? Its ladder stops and its open offers are withdrawn. Its matches stay readable.", info.title))
                                    .button("Retire", "danger small"))
                            }
                        }
                    }
                }
            }
        },
    )
}

fn script_form() -> Markup {
    Action::new("POST", "/games").render_with("gameAdded").keep_fields().form(html! {
        div.row {
            (field("Start from a sample", "", html! {
                select data-fills="source" {
                    option value="" { "Choose…" }
                    @for sample in &samples::ALL { option data-text=(sample.source) { (sample.name) } }
                }
            }))
            (field("Or open a file", "", html! { input type="file" accept=".js,.mjs" data-fills="source"; }))
        }
        (field("Script", "A script with the name of an existing game becomes its next version, in which its bots are rated afresh.", html! {
            textarea.script name="source" data-type="verbatim" rows="18" required wrap="off" spellcheck="false" autocapitalize="none" {}
        }))
        div.buttons {
            button data-api={ (PREFIX) "/game-checks" } data-show="gameChecked" { "Check" }
            button.primary { "Check and add" }
        }
    })
}

fn failure(game: GameId, GameError { version, match_uuid, at, error, .. }: &GameError) -> Markup {
    html! {
        p.muted {
            strong { (game.info().title) } ", version " (version) ", " (text::relative_time(*at)) ", "
            @match match_uuid {
                Some(id) => { "in " a href={ "/matches/" (id) } { "a match that was cancelled" } },
                None => "while its built-in players were measured",
            }
        }
        pre { (error) }
    }
}
