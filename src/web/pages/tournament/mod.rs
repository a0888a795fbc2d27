//! `/tournaments/{id}`: progress, standings, meetings, and what the organiser and entrants can do.

mod meetings;
mod organising;
pub mod rulings;

use maud::{Markup, html};
use serde::Deserialize;

use super::PageResult;
use crate::api::PREFIX;
use crate::api::extract::Path;
use crate::pairing::Scoring;
use crate::service::Paging;
use crate::service::bots::{BotFilter, BotView};
use crate::service::matches::MatchQuery;
use crate::service::standings::StandingView;
use crate::service::tournaments::{TournamentSummary, TournamentView};
use crate::store::TournamentStatus;
use crate::web::Visit;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::form::{Action, field};
use crate::web::parts::names::Names;
use crate::web::parts::{empty, link, lists, markdown, status, table, text};

const ROWS_PER_PAGE: usize = 100;

#[derive(Deserialize)]
struct Query {
    /// The first place of the standings that is shown.
    from: Option<usize>,
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (app, viewer) = (&visit.app, visit.viewer());
    let mut tournament = app.tournament(viewer, &id).await?;
    let (first, places) = (visit.query::<Query>()?.from.unwrap_or(1).max(1), tournament.standings.len());
    if places > ROWS_PER_PAGE {
        tournament.standings =
            tournament.standings.into_iter().skip(first.min(places) - 1).take(ROWS_PER_PAGE).collect();
    }
    let summary = &tournament.summary;
    let users = tournament.standings.iter().filter_map(|row| row.owner.as_deref()).chain([summary.organiser.as_str()]);
    let names = Names::of_users(&visit, users.collect())
        .await?
        .with_placeholders(app.removed_from_tournament(viewer, &id).await?);
    let meetings = meetings::section(&visit, &names, &tournament).await?;
    let matches =
        app.matches(viewer, &MatchQuery { tournament: Some(id), ..MatchQuery::default() }, &Paging::first(10)).await?;
    let mut own_bots = Vec::new();
    if viewer.is_some() && summary.status == TournamentStatus::Open {
        let filter = BotFilter { game: Some(summary.game), owner: Some("me".to_owned()) };
        own_bots = app.bots(viewer, &filter, &Paging::first(100)).await?.items;
    }
    let (is_live, is_organiser) = (summary.ended_at.is_none(), viewer_is_organiser(&tournament));
    let rulings = rulings::section(&visit, summary).await?;
    Ok(visit.page(&summary.name, html! {
        div id="summary" data-live[is_live] { (heading(&names, &tournament)) }
        div id="entry" data-live[is_live] { @if summary.status == TournamentStatus::Open { (entry(&visit, &tournament, &own_bots)) } }
        @if !tournament.description.is_empty() { section.card.description { (markdown(&tournament.description)) } }
        @if is_organiser && summary.status == TournamentStatus::Open { (organising::section(&tournament)) }
        div id="results" data-live[is_live] {
            h2 { @if summary.status == TournamentStatus::Open { "Entries" } @else { "Standings" } }
            @if places > ROWS_PER_PAGE {
                nav.tabs aria-label="Places" {
                    @for from in (1..=places).step_by(ROWS_PER_PAGE) {
                        a href=(visit.link_with("from", &from.to_string())) aria-current=[(from == first).then_some("page")] { (from) "–" (places.min(from + ROWS_PER_PAGE - 1)) }
                    }
                }
            }
            (standings(&visit, &names, &tournament))
            (rulings)
            (meetings)
            div.heading { h2 { "Latest matches" } a href={ "/matches?tournament=" (summary.id) } { "All its matches" } }
            (lists::matches(&matches.items, "No match has started."))
        }
        @if is_organiser && summary.status != TournamentStatus::Open { (rulings::form(&tournament)) }
        div.columns { (rules(summary)) (exports(summary)) }
    }))
}

fn viewer_is_organiser(tournament: &TournamentView) -> bool {
    tournament.invited.is_some()
}

fn api(method: &'static str, summary: &TournamentSummary, rest: &str) -> Action {
    Action::new(method, format!("/tournaments/{}{rest}", summary.id))
}

fn heading(names: &Names, tournament: &TournamentView) -> Markup {
    let summary = &tournament.summary;
    html! {
        div.heading {
            h1 { (summary.name) }
            @if viewer_is_organiser(tournament) {
                div.buttons {
                    @if summary.status == TournamentStatus::Open { (api("POST", summary, "/start").confirm("Close entry and start now?").button("Start now", "primary")) }
                    @if matches!(summary.status, TournamentStatus::Open | TournamentStatus::Running) && summary.contest.is_none() {
                        (api("POST", summary, "/cancel").confirm("Cancel this tournament?").button("Cancel", "danger"))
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
        @if let Some(note) = &summary.note { p.note.sentence { (note) } }
    }
}

fn entry(visit: &Visit, tournament: &TournamentView, own_bots: &[BotView]) -> Markup {
    let summary = &tournament.summary;
    html! {
        div.columns {
            section.card {
                h3 { "Enter a bot" }
                @if let Some(closes) = summary.closes_at {
                    p.muted { "Entry closes " (text::relative_time(closes)) ", " (text::local_time(closes)) ". Each owner may enter " (summary.entries_per_owner) "." }
                }
                @if visit.viewer().is_none() {
                    a.button.primary href=(visit.link_and_return("/login")) { "Log in to enter" }
                } @else {
                    (api("POST", summary, "/entries").form(html! {
                        (field("Bot", "", html! { input name="bot" list="own-bots" required value=[own_bots.first().map(|bot| &bot.name)]; }))
                        datalist id="own-bots" { @for bot in own_bots { option value=(bot.name) {} } }
                        button.primary { "Enter" }
                    }))
                }
            }
        }
    }
}

fn standings(visit: &Visit, names: &Names, tournament: &TournamentView) -> Markup {
    let (summary, rows) = (&tournament.summary, &tournament.standings);
    if rows.is_empty() {
        return empty("No bot has entered yet.");
    }
    let (has_dice, scale) =
        (summary.game.info().dice, Scale::over(rows.iter().flat_map(|row| [row.low, row.high]).flatten()));
    let has_started = summary.status != TournamentStatus::Open;
    let (has_buchholz, has_berger) = (rows[0].buchholz.is_some(), rows[0].sonneborn_berger.is_some());
    let may_withdraw = |row: &StandingView| {
        summary.ended_at.is_none()
            && summary.contest.is_none()
            && !row.withdrawn
            && (viewer_is_organiser(tournament) || row.owner.as_deref().is_some_and(|owner| visit.is_user(owner)))
    };
    let head = html! {
        th { "#" } th { "Bot" }
        @if has_started {
            th.right { "Points" } th.right { "W–D–L" } th.right { "Score" }
            @if has_dice { th.right { abbr title="The score with the luck of the dice taken out, over the matches analysed so far. It moves no rank." { "Without luck" } } }
            @if has_buchholz { th.right.wide { "Buchholz" } }
            @if has_berger { th.right.wide { abbr title="Sonneborn-Berger" { "SB" } } }
            th.right.wide { "Elo" } th.wide { "95% interval" } th.right.wide { "Faults" }
        }
        th {}
    };
    table(
        head,
        html! {
            @for row in rows {
                tr {
                    td.seed { @if has_started { span.rank data-rank=[(!row.disqualified).then_some(row.rank)] { (row.rank) } } @else { (row.seed) } }
                    td { (names.bot_label(&row.bot, summary.game, row.version, row.owner.as_deref())) @if row.disqualified { (status("disqualified")) } }
                    @if has_started {
                        td.right { strong { (text::points(row.points)) } }
                        td.right { (row.wins) "–" (row.draws) "–" (row.losses) }
                        td.right { (text::score(row.wins.into(), row.draws.into(), row.losses.into())) }
                        @if has_dice { td.right { (text::estimate(row.adjusted_score.as_ref())) } }
                        @for tie_break in [row.buchholz, row.sonneborn_berger].into_iter().flatten() { td.right.wide.muted { (format!("{tie_break:.1}")) } }
                        td.right.wide { (text::signed(row.elo)) }
                        td.wide { (interval(scale, [row.low, row.elo, row.high], false)) }
                        td.right.wide.muted { (row.faults) }
                    }
                    td.right {
                        @if row.withdrawn { (status("withdrawn")) }
                        @if may_withdraw(row) {
                            (api("DELETE", summary, &format!("/entries/{}", link::encoded(&row.bot))).confirm(format!("Withdraw {}?", row.bot)).button("Withdraw", "small"))
                        }
                    }
                }
            }
        },
    )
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
                (lists::match_settings(summary.settings, &summary.options))
                @if summary.openings > 0 { dt { "Openings" } dd { (summary.openings) " of its own" } }
                @for (calls, unit) in minimum { @if let Some(calls) = calls { dt { "Bots must allow" } dd { (calls) " calls " (unit) } } }
                @if let Some(deadline) = summary.deadline { dt { "Deadline" } dd { (text::local_time(deadline)) } }
            }
        }
    }
}

fn exports(summary: &TournamentSummary) -> Markup {
    let id = summary.id;
    let formats = if summary.game.has_notation() { &["csv", "jsonl", "pgn"][..] } else { &["csv", "jsonl"] };
    html! {
        section.card {
            h3 { "Export" }
            dl {
                dt { "Standings" }
                dd.buttons { @for format in ["csv", "json"] { a href={ (PREFIX) "/tournaments/" (id) "/standings?format=" (format) } { (format.to_uppercase()) } } }
                dt { "Matches" }
                dd.buttons { @for format in formats { a href={ (PREFIX) "/export?tournament=" (id) "&format=" (format) } { (format.to_uppercase()) } } }
            }
        }
    }
}
