//! The top of a match's panel: how the match stands, what it waits for, and what a player or an administrator can do.

use maud::{Markup, html};
use serde_json::json;

use crate::protocol::Record;
use crate::service::Result;
use crate::service::matches::{Holdup, LONGEST_WAIT_TO_START_MS, View};
use crate::store::{GameError, RulingAction};
use crate::web::Visit;
use crate::web::parts::form::Action;
use crate::web::parts::{status, text};

pub async fn section(visit: &Visit, view: &View, record: &Record) -> Result<Markup> {
    let (app, id) = (&visit.app, record.id.to_string());
    let script_error = app.error_of_match(record).await?;
    let ruling = if record.tournament.is_some() { app.ruling_on_match(visit.viewer(), &id).await? } else { None };
    let holdup = if view.has_ended() { Holdup::default() } else { app.holdup(visit.viewer(), &id).await? };
    let (info, is_admin) = (record.game.info(), visit.viewer().is_some_and(|viewer| viewer.admin));
    Ok(html! {
        div.state id="state" {
            div.heading {
                span { a.name href={ "/games/" (record.game) } { (info.title) } " " (status(record.status)) }
                @if view.seat().is_some() { (player_controls(view, record, &holdup)) }
            }
            @if let Some(result) = &record.result {
                p.verdict { strong { (text::points(result.points[0])) "–" (text::points(result.points[1])) } " " (text::outcome(record)) }
            }
            div id="holdup" data-live[holdup.is_before_start || holdup.has_polling_bot] { (holdup_note(&holdup)) }
            @if view.seat().is_none() && !view.has_ended() && !info.watchable {
                p.note { "The moves are hidden from spectators until the match has ended." }
            }
            @if record.turns.is_none() { p.note { "The moves of this match are no longer kept." } }
            @if is_admin && !record.rated && !view.has_ended() {
                (Action::new("POST", format!("/matches/{id}/cancel")).confirm("Cancel this match? It will have no result.").button("Cancel the match", "danger small"))
            }
            @if let Some(error) = &script_error { (script_failure(error, is_admin)) }
            (set_aside(record, ruling))
        }
    })
}

fn player_controls(view: &View, record: &Record, holdup: &Holdup) -> Markup {
    if !view.has_ended() {
        let question = match view.cost_of_resigning() {
            _ if holdup.is_before_start => "Call this match off? It has not started, so nobody loses.".to_owned(),
            Some(1.0) => "Resign this match? Your opponent gets 1 point.".to_owned(),
            Some(points) => {
                format!("Resign this match? Your opponent gets {points} points, the most that you could still lose.")
            }
            None => "Resign this match?".to_owned(),
        };
        return Action::new("POST", format!("/matches/{}/resign", record.id))
            .confirm_afresh(question, "state")
            .button("Resign", "danger small");
    }
    let again = Action::new("POST", format!("/games/{}/duty", record.game)).body(json!({"options": record.options}));
    html! {
        div.buttons {
            @if view.duty_level().is_some() { (again.redirect_to("/matches/{id}").button("Play again", "primary small")) }
            a.button.small href={ "/play/" (record.game) } { "Lobby" }
        }
    }
}

fn holdup_note(holdup: &Holdup) -> Markup {
    let longest_wait = text::duration(LONGEST_WAIT_TO_START_MS as u64 / 1_000);
    html! {
        @if let Some(cause) = &holdup.cause {
            p.note role="status" {
                (text::note(cause)) ". "
                @if holdup.is_before_start { "The match starts once it can play, and is cancelled if that takes " (longest_wait) "." }
                @else { "Each turn that it does not fetch is a fault." }
            }
        }
    }
}

fn set_aside(record: &Record, ruling: Option<RulingAction>) -> Markup {
    html! {
        @if let (Some(action), Some(tournament)) = (ruling, record.tournament) {
            p.note {
                "By a " a href={ "/tournaments/" (tournament) "/rulings" } { "ruling" } ", this match "
                @if action == RulingAction::Void { "counts for neither side." } @else { "no longer counts: a replay takes its place." }
            }
        }
    }
}

fn script_failure(error: &GameError, is_admin: bool) -> Markup {
    html! {
        p.note { "The game's own script failed, so the match was cancelled. Neither player is at fault." }
        @if is_admin { pre { (error.error) } }
    }
}
