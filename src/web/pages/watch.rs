//! `/matches/{id}`: watching, replaying and playing. `assets/js/match.js` draws the board.

use maud::{Markup, html};

use super::{PageResult, match_state};
use crate::api::PREFIX;
use crate::api::extract::Path;
use crate::engine::has_engine;
use crate::game::Seat;
use crate::protocol::{Record, SeatKind, Status};
use crate::service::matches::View;
use crate::service::results::DUTY_LEVELS;
use crate::web::Visit;
use crate::web::parts::names::Names;
use crate::web::parts::{link, status, table, text};

/// Each button's command, label, key and icon.
const PLAYBACK_BUTTONS: [(&str, &str, &str, &str); 6] = [
    ("first", "First turn", "Home", "M6 5h2v14H6zM19 5v14L9 12z"),
    ("back", "Previous turn", "←", "M15 4l1.6 1.6L10.2 12l6.4 6.4L15 20l-8-8z"),
    ("play", "Play or pause", "space", "M7 4v16l13-8z"),
    ("forward", "Next turn", "→", "M9 4L7.4 5.6l6.4 6.4-6.4 6.4L9 20l8-8z"),
    ("last", "Last turn", "End", "M16 5h2v14h-2zM5 5v14l10-7z"),
    ("flip", "Turn the board", "f", "M8 3l5 6H9v10H7V9H3zM16 21l-5-6h4V5h2v10h4z"),
];

fn has_ended(record: &Record) -> bool {
    matches!(record.status, Status::Finished | Status::Cancelled)
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let view = visit.app.view_match(visit.viewer(), &id).await?;
    let (record, seat, level) = (view.record(), view.seat(), view.duty_level());
    let (info, title) = (record.game.info(), record.players.join(" vs "));
    let state = match_state::section(&visit, &view, &record).await?;
    let people = Seat::BOTH.into_iter().filter(|seat| record.seats[seat.index()].kind == SeatKind::Person);
    let names = Names::of_users(&visit, people.map(|seat| record.players[seat.index()].as_str()).collect()).await?;
    // Without an engine, the duty bot has no levels to show.
    let shown_level = level.filter(|_| has_engine(record.game));
    Ok(visit.page(&title, html! {
        h1.unseen { (title) }
        div.match data-widget="match" data-id=(record.id) data-board=(info.board) data-seat=[seat.map(Seat::index)] {
            div.stage {
                (name_plate(&names, &record, Seat::SECOND, shown_level)) div.board {} (name_plate(&names, &record, Seat::FIRST, shown_level))
            }
            (state)
            div.panel {
                @if seat.is_some() && !has_ended(&record) { (move_form()) }
                p.connection.note role="status" hidden { "The connection was lost. Trying again…" }
                ol.moves aria-label="Turns" {}
                p.remark aria-live="polite" {}
                input.slider type="range" min="0" max="0" value="0" aria-label="Turn";
                div.transport {
                    @for (name, label, key, icon) in PLAYBACK_BUTTONS {
                        button type="button" data-do=(name) title={ (label) " (" (key) ")" } aria-label=(label) {
                            svg viewBox="0 0 24 24" aria-hidden="true" { path d=(icon) {} }
                        }
                    }
                }
            }
            @if has_engine(record.game) { section.card.analysis hidden { h3 { "Winning chances" } div {} } }
            div.about.columns id="about" { (details(&visit, &view, &record)) @if info.dice || info.has_chance { (dice_proof(&record)) } }
        }
        noscript { (turns(&record)) }
    }))
}

/// A board without controls that plays the match automatically.
pub fn featured(record: &Record) -> Markup {
    html! {
        div.stage data-widget="featured" data-id=(record.id) data-board=(record.game.info().board) {
            (name_plate(&Names::default(), record, Seat::SECOND, None))
            a.board href={ "/matches/" (record.id) } aria-label="Open this match" {}
            (name_plate(&Names::default(), record, Seat::FIRST, None))
        }
        p.caption.muted {
            (status(if has_ended(record) { "replay" } else { "running" })) " " (record.game.info().title) " · "
            a href={ "/matches/" (record.id) } { "Open this match" }
        }
    }
}

fn name_plate(names: &Names, record: &Record, seat: Seat, duty_level: Option<u32>) -> Markup {
    let info = record.seats[seat.index()];
    html! {
        div.plate data-seat=(seat.index()) {
            span.disc {} (link::player(record, seat))
            @match (info.kind, duty_level, info.version) {
                (SeatKind::Person, ..) => {
                    @if let Some(shown) = names.display_name(&record.players[seat.index()]) { bdi.name.muted { (shown) } }
                    span.tag { "person" }
                },
                (_, Some(level), _) => span.tag.level { "level " (level) " of " (DUTY_LEVELS.end()) },
                (SeatKind::Bot, _, Some(version)) => span.tag { "v" (version) },
                _ => {}
            }
            span.tally {}
        }
    }
}

fn move_form() -> Markup {
    html! {
        form.own-turn {
            p.prompt role="status" {}
            button.primary.whole type="button" name="rejoin" data-do="last" hidden { "Back to the match" }
            div.move-buttons hidden {}
            div.buttons.entry {
                input name="typed" aria-label="Type a move" autocomplete="off" autocapitalize="none" spellcheck="false";
                button type="button" name="undo" { "Undo" }
                button.primary name="confirm" { "Confirm" }
            }
        }
    }
}

fn details(visit: &Visit, view: &View, record: &Record) -> Markup {
    let options = text::options(&record.options, &view.hidden_options());
    let (settings, api) = (record.settings, format!("{PREFIX}/matches/{}", record.id));
    html! {
        section.card {
            h3 { "This match" }
            dl {
                dt { "Started" } dd { (text::relative_time(record.created_at)) ", " @if record.rated { "rated" } @else { "unrated" } }
                @if let Some(tournament) = record.tournament { dt { "Part of" } dd { a href={ "/tournaments/" (tournament) } { "a tournament" } } }
                @if let Some(contest) = record.contest {
                    dt { @if record.tournament.is_some() { "In" } @else { "Practice for" } } dd { a href={ "/contests/" (contest) } { "a contest" } }
                }
                @if let Some(version) = record.game.version() { dt { "Rules" } dd { "Version " (version) " of the game's script" } }
                @if !options.is_empty() { dt { "Options" } dd { (options) } }
                @if view.seat().is_some() && !view.has_ended() {
                    dt { "Your time" } dd { "Left alone for " (text::duration(visit.app.policy.abandon_after.as_secs())) ", the match is abandoned, which counts as resigning." }
                }
                dt { "Bots' time" } dd { (settings.move_ms) " ms a move, " (settings.bank_ms) " ms in the bank" }
                dt { "After a fault" } dd { (settings.fallback) @if settings.max_faults > 0 { "; " (settings.max_faults) " faults forfeit" } }
                dt { "Record" } dd {
                    a href=(api) { "JSON" }
                    @if record.status == Status::Finished && record.turns.is_some() && record.game.has_notation() { " · " a href={ (api) "/pgn" } download="match.pgn" { "PGN" } }
                }
            }
        }
    }
}

fn dice_proof(record: &Record) -> Markup {
    let has_dice = record.game.info().dice;
    html! {
        section.card {
            h3 { @if has_dice { "Dice proof" } @else { "Proof of chance" } }
            dl {
                dt { "Commitment" } dd { code { (record.dice_commit) } }
                dt { "Seed" } dd { @match &record.dice_seed { Some(seed) => code { (seed) }, None => "Published when the match has ended." } }
            }
            p.muted.proof[has_dice] { "The commitment is the SHA-256 of the seed that all chance comes from. " code { "botyard verify" } " checks both." }
        }
    }
}

fn turns(record: &Record) -> Markup {
    let head = html! { th { "Turn" } th { "Player" } th { "Dice" } th { "Move" } th { "By" } th { "Fault" } };
    table(
        head,
        html! {
            @for (number, turn) in record.turns().iter().enumerate() {
                tr {
                    td { (number) } td { (record.players[turn.seat.index()]) }
                    td { @if let Some([first, second]) = turn.dice.map(|dice| dice.faces()) { (first) "-" (second) } }
                    td { @if let Some(chosen) = &turn.chosen { (chosen) } }
                    td { (turn.by) } td { @if let Some(fault) = turn.fault { (fault) } }
                }
            }
        },
    )
}
