//! Tables of matches, tournaments and bots.

use std::collections::HashSet;

use maud::{Markup, Render, html};
use uuid::Uuid;

use super::names::Names;
use super::{Table, empty, link, status, text};
use crate::game::{Options, Seat};
use crate::protocol::{Record, SeatKind, Settings, Status};
use crate::service::bots::{BotView, Cause};
use crate::service::contests::ContestSummary;
use crate::service::tournaments::{MatchCounts, TournamentSummary};
use crate::service::{Figures, Result};
use crate::store::TournamentStatus;
use crate::web::Visit;

/// The visitor's own matches say whose turn it is.
pub async fn matches(visit: &Visit, records: &[Record], empty_message: &str) -> Result<Markup> {
    if records.is_empty() {
        return Ok(empty(empty_message));
    }
    let own_turns = match visit.viewer().filter(|_| records.iter().any(|record| is_playing_in(visit, record))) {
        Some(user) => visit.app.matches_waiting_for(user).await?,
        None => HashSet::new(),
    };
    Ok(match_table(visit, records, &own_turns))
}

fn is_playing_in(visit: &Visit, record: &Record) -> bool {
    let is_own = |seat: usize| record.seats[seat].kind == SeatKind::Person && visit.is_user(&record.players[seat]);
    matches!(record.status, Status::Queued | Status::Running) && (is_own(0) || is_own(1))
}

fn match_table(visit: &Visit, records: &[Record], own_turns: &HashSet<Uuid>) -> Markup {
    let has_colours = records.iter().all(|record| record.game.is_built_in());
    let [first, second] = if has_colours { ["White", "Black"] } else { ["First", "Second"] };
    let player = |seat: Seat| {
        move |record: &Record| {
            let has_lost = record.result.as_ref().is_some_and(|result| result.winner == Some(seat.other()));
            html! { span.lost[has_lost] { (link::player(record, seat)) } }
        }
    };
    let result = |record: &Record| match &record.result {
        Some(result) => html! { span.score { (text::points(result.points[0])) "–" (text::points(result.points[1])) } },
        None if own_turns.contains(&record.id) => status("your_turn"),
        None if record.status == Status::Running && is_playing_in(visit, record) => status("their_turn"),
        None => status(record.status),
    };
    let link = |record: &Record| {
        let label = match record.status {
            Status::Finished => "Replay",
            _ if is_playing_in(visit, record) => "Play",
            _ => "View",
        };
        html! { a href={ "/matches/" (record.id) } { (label) } }
    };
    Table::of(records)
        .column(first, "right", player(Seat::FIRST))
        .column("Result", "centre", result)
        .column(second, "", player(Seat::SECOND))
        .detail("Game", "", |record| html! { (record.game.info().title) @if record.rated { " " span.tag { "rated" } } })
        .detail("Ending", "muted", |record| {
            record.result.as_ref().map(|result| text::words(&result.reason)).unwrap_or_default()
        })
        .detail("Started", "muted", |record| text::relative_time(record.created_at))
        .detail("", "right", link)
        .render()
}

pub fn tournaments(tournaments: &[TournamentSummary]) -> Markup {
    if tournaments.is_empty() {
        return empty(html! { "No tournaments yet. " a href="/new/tournament" { "Create one" } "." });
    }
    let name = |each: &TournamentSummary| {
        html! { a.name href={ "/tournaments/" (each.id) } { (each.name) } small { "by " (each.organiser) } }
    };
    let state = |each: &TournamentSummary| match each.closes_at.filter(|_| each.status == TournamentStatus::Open) {
        Some(closes) => html! { small { "Entry closes " (text::local_time(closes)) } },
        None => progress(each),
    };
    Table::of(tournaments)
        .column("Tournament", "wraps", name)
        .column("Status", "", |each| status(each.status))
        .detail("Game", "", |each| each.game.info().title)
        .detail("Format", "", |each| text::words(each.format))
        .column("Bots", "right", |each| each.entrants)
        .detail("Matches", "", state)
        .render()
}

pub fn contests(contests: &[ContestSummary]) -> Markup {
    html! {
        div.cards {
            @for contest in contests {
                section.card.contest {
                    div.heading { h3 { a.name href={ "/contests/" (contest.id) } { (contest.name) } } (status(contest.status)) }
                    p.muted { (contest.game.info().title) " · by " (contest.organiser) @if contest.hidden { " · hidden" } }
                    p {
                        @if contest.takes_entries() { strong { (text::time_left(contest.closes_at)) " left" } " · " }
                        (text::pluralised(contest.members as u64, "member", "members")) ", " (text::pluralised(contest.entries as u64, "entry", "entries"))
                    }
                    @if contest.takes_entries() { small { "Entries close " (text::local_time(contest.closes_at)) } }
                }
            }
        }
    }
}

/// The rows that say how the matches of an event are timed, for a `dl`.
pub fn match_settings(settings: Settings, options: &Options, hidden_options: &[String]) -> Markup {
    let options = text::options(options, hidden_options);
    html! {
        dt { "Time" } dd { (settings.move_ms) " ms a move, " (settings.bank_ms) " ms in the bank" }
        dt { "After a fault" } dd { (settings.fallback) @if settings.max_faults > 0 { "; " (settings.max_faults) " faults forfeit" } }
        @if !options.is_empty() { dt { "Options" } dd { (options) } }
    }
}

pub fn progress(tournament: &TournamentSummary) -> Markup {
    let (MatchCounts { finished, unplayed, .. }, planned) = (tournament.matches, tournament.matches.planned());
    html! {
        span.progress {
            progress value=(finished) max=(planned.max(1)) aria-label="Matches finished" {}
            span.muted { (text::count(finished)) " of " (text::count(planned)) @if unplayed > 0 { ", " (text::count(unplayed)) " unplayed" } }
        }
    }
}

/// A place in a table. The first three are coloured as medals, if they were `earned`.
pub fn rank(place: u32, earned: bool) -> Markup {
    html! { span.rank data-rank=[earned.then_some(place)] { (place) } }
}

pub fn rating(figures: &Figures) -> Markup {
    html! {
        strong { (text::rounded(figures.rating)) }
        @if figures.provisional && figures.rating.is_some() { abbr.provisional title="provisional: the interval is still wide" { "?" } }
    }
}

pub fn bot_state(bot: &BotView) -> Markup {
    status(match bot.not_playing.as_ref().map(|not_playing| (not_playing.cause, not_playing.ladder_only)) {
        None if bot.placeholder.is_some() => "removed",
        None => "active",
        Some((Cause::Paused | Cause::Faults, _)) => "paused",
        Some((Cause::Offline, _)) => "offline",
        Some((Cause::OverQuota, _)) => "over_quota",
        Some((Cause::OutOfCalls, false)) => "out_of_calls",
        Some((Cause::OutOfCpu, false)) => "out_of_time",
        Some((Cause::NoSandbox, _)) => "offline",
        Some((Cause::OutOfCalls | Cause::OutOfCpu, true)) => "off_the_ladder",
    })
}

/// `controls` fills each row's last cell.
pub fn bots(bots: &[BotView], names: &Names, controls: impl Fn(&BotView) -> Markup) -> Markup {
    if bots.is_empty() {
        return empty(html! { "No bots yet. " a href="/new/bot" { "Register one" } "." });
    }
    Table::of(bots)
        .column("Bot", "", |bot| names.bot_label(&bot.name, bot.game, bot.figures.version, bot.owner.as_deref()))
        .detail("Game", "", |bot| bot.game.info().title)
        .column("Rating", "right", |bot| rating(&bot.figures))
        .figure("Matches", "right", |bot| text::count(bot.figures.matches))
        .column("State", "", bot_state)
        .detail("", "", |bot| {
            Some(controls(bot))
                .filter(|found| !found.0.is_empty())
                .map_or(html! {}, |found| html! { div.buttons.end { (found) } })
        })
        .render()
}
