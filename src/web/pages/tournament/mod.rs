//! `/tournaments/{id}`: progress, standings, meetings, and what the organiser and entrants can do.

mod meetings;
mod organising;
pub mod rulings;
mod standings;

use maud::{Markup, html};

use super::PageResult;
use crate::api::PREFIX;
use crate::api::extract::Path;
use crate::pairing::Scoring;
use crate::service::Paging;
use crate::service::bots::{BotFilter, BotView};
use crate::service::matches::MatchQuery;
use crate::service::standings::was_played;
use crate::service::tournaments::{TournamentSummary, TournamentView};
use crate::store::TournamentStatus;
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::names::Names;
use crate::web::parts::{lists, markdown, status, text};

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (app, viewer) = (&visit.app, visit.viewer());
    let tournament = app.tournament(viewer, &id).await?;
    let shown = standings::Places::of(&visit, &tournament)?;
    let summary = &tournament.summary;
    let users = shown.rows.iter().filter_map(|row| row.owner.as_deref()).chain([summary.organiser.as_str()]);
    let names = Names::of_users(&visit, users.collect())
        .await?
        .with_placeholders(app.removed_from_tournament(viewer, &id).await?);
    let meetings = meetings::section(&visit, &names, &tournament).await?;
    let matches =
        app.matches(viewer, &MatchQuery { tournament: Some(id), ..MatchQuery::default() }, &Paging::first(10)).await?;
    let matches = lists::matches(&visit, &matches.items, "No match has started.").await?;
    let mut own_bots = Vec::new();
    if viewer.is_some() && summary.status == TournamentStatus::Open {
        let filter = BotFilter { game: Some(summary.game), owner: Some("me".to_owned()) };
        own_bots = app.bots(viewer, &filter, &Paging::first(100)).await?.items;
    }
    let (is_live, is_organiser) = (summary.ended_at.is_none(), tournament.is_organisers());
    let rulings = rulings::section(&visit, summary).await?;
    Ok(visit.page(&summary.name, html! {
        div id="summary" data-live[is_live] { (heading(&names, &tournament)) }
        div id="entry" data-live[is_live] { @if summary.status == TournamentStatus::Open { (entry(&visit, &tournament, &own_bots)) } }
        div id="description" data-live[is_live] {
            @if !tournament.description.is_empty() { section.card.description { (markdown(&tournament.description)) } }
            @if is_organiser && summary.status == TournamentStatus::Open { (organising::section(&tournament)) }
        }
        div id="results" data-live[is_live || tournament.awaits_analysis] {
            h2 { @if summary.status == TournamentStatus::Open { "Entries" } @else { "Standings" } }
            (standings::section(&visit, &names, &tournament, &shown))
            (rulings)
            (meetings)
            div.heading { h2 { "Latest matches" } a href={ "/matches?tournament=" (summary.id) } { "All its matches" } }
            (matches)
        }
        div id="terms" data-live[is_live] {
            @if is_organiser && summary.status != TournamentStatus::Open { (rulings::form(&tournament)) }
            div.columns { (rules(summary)) (exports(summary)) }
        }
    }))
}

fn api(method: &'static str, summary: &TournamentSummary, rest: &str) -> Action {
    Action::new(method, format!("/tournaments/{}{rest}", summary.id))
}

fn heading(names: &Names, tournament: &TournamentView) -> Markup {
    let summary = &tournament.summary;
    html! {
        div.heading {
            h1 { (summary.name) }
            @if tournament.is_organisers() {
                div.buttons {
                    @if summary.status == TournamentStatus::Open { (api("POST", summary, "/start").confirm("Close entry and start now?").button("Start now", "primary")) }
                    @if matches!(summary.status, TournamentStatus::Open | TournamentStatus::Running) && summary.contest.is_none() {
                        (api("POST", summary, "/cancel").confirm("Cancel this tournament? No more of its matches start, and nobody wins it.").button("Cancel", "danger"))
                    }
                }
            }
        }
        p.muted {
            (status(summary.status)) " " a href={ "/games/" (summary.game) } { (summary.game.info().title) } " · " (text::words(summary.format))
            " · " @if summary.rated { "rated" } @else { "unrated" } " · by " (names.user(&summary.organiser))
            @if summary.hidden { " · hidden" } @if summary.invitation_only { " · by invitation" }
            @if let Some(contest) = summary.contest { " · " a href={ "/contests/" (contest) } { "its contest" } }
        }
        @if summary.status != TournamentStatus::Open { p { (lists::progress(summary)) } }
        // While it runs, the note may begin with a bot's name, which must not be capitalised.
        @if let Some(note) = &summary.note { p.note.sentence { @if summary.status == TournamentStatus::Running { "It is waiting: " } (text::note(note)) "." } }
        @if let Some(bot) = &tournament.champion { p.success.champion { "Champion: " (names.bot(bot, summary.game)) } }
        @if summary.status == TournamentStatus::Finished && !was_played(&tournament.standings) {
            p.note { "No match was played, so nobody has won." }
        }
    }
}

fn entry(visit: &Visit, tournament: &TournamentView, own_bots: &[BotView]) -> Markup {
    let summary = &tournament.summary;
    // With several, a name that is filled in could be entered by mistake.
    let only_bot = if let [bot] = own_bots { Some(&bot.name) } else { None };
    html! {
        div.columns {
            section.card {
                h3 { "Enter a bot" }
                @if let Some(closes) = summary.closes_at {
                    p.muted { "Entry closes " (text::relative_time(closes)) ". Each owner may enter " (summary.entries_per_owner) "." }
                }
                @if visit.viewer().is_none() {
                    a.button.primary href=(visit.link_and_return("/login")) { "Log in to enter" }
                } @else {
                    (api("POST", summary, "/entries").say("Entered.").form(html! {
                        (field("Bot", "", html! { input name="bot" list="own-bots" required autocapitalize="none" value=[only_bot]; }))
                        datalist id="own-bots" { @for bot in own_bots { option value=(bot.name) {} } }
                        button.primary { "Enter" }
                    }))
                }
            }
        }
    }
}

fn rules(summary: &TournamentSummary) -> Markup {
    let minimum = summary.min_limits;
    let minimum = [
        (minimum.rate, "a second"),
        (minimum.concurrency.map(f64::from), "at once"),
        (minimum.daily_calls.map(f64::from), "a day"),
    ];
    html! {
        section.card {
            h3 { "Rules" }
            dl {
                dt { "Each pair" } dd { (text::pluralised(summary.matches_per_pair.into(), "match", "matches")) ", counted by " @if summary.scoring == Scoring::Wins { "wins" } @else { "points" } }
                (lists::match_settings(summary.settings, &summary.options, &summary.hidden_options))
                @if summary.openings > 0 { dt { "Openings" } dd { (summary.openings) " of its own" } }
                @for (calls, unit) in minimum { @if let Some(calls) = calls { dt { "Bots must allow" } dd { (calls) " calls " (unit) } } }
                @if let Some(deadline) = summary.deadline { dt { "Deadline" } dd { (text::local_time(deadline)) } }
            }
        }
    }
}

fn exports(summary: &TournamentSummary) -> Markup {
    let id = summary.id;
    let download = |format: &str| format!("format={format}{}", if format == "csv" { "&excel=true" } else { "" });
    let formats = if summary.game.has_notation() { &["csv", "jsonl", "pgn"][..] } else { &["csv", "jsonl"] };
    html! {
        section.card {
            h3 { "Export" }
            dl {
                dt { "Standings" }
                dd.buttons { @for format in ["csv", "json"] { a href={ (PREFIX) "/tournaments/" (id) "/standings?" (download(format)) } { (format.to_uppercase()) } } }
                dt { "Matches" }
                dd.buttons { @for format in formats { a href={ (PREFIX) "/export?tournament=" (id) "&" (download(format)) } { (format.to_uppercase()) } } }
            }
        }
    }
}
