//! Tables of matches, tournaments and bots.

use maud::{Markup, html};

use super::names::Names;
use super::{empty, link, status, table, text};
use crate::game::{Options, Seat};
use crate::protocol::{Record, Settings, Status};
use crate::service::Figures;
use crate::service::bots::{BotView, Cause};
use crate::service::contests::ContestSummary;
use crate::service::tournaments::TournamentSummary;

pub fn matches(records: &[Record], empty_message: &str) -> Markup {
    if records.is_empty() {
        return empty(empty_message);
    }
    let head = html! {
        th.right { "White" } th.centre { "Result" } th { "Black" }
        th.wide { "Game" } th.wide { "Ending" } th.wide { "Started" } th { span.unseen { "Link" } }
    };
    let lost =
        |record: &Record, seat: Seat| record.result.as_ref().is_some_and(|result| result.winner == Some(seat.other()));
    table(
        head,
        html! {
            @for record in records {
                tr {
                    td.right.lost[lost(record, Seat::FIRST)] { (link::player(record, Seat::FIRST)) }
                    td.centre {
                        @match &record.result {
                            Some(result) => span.score { (text::points(result.points[0])) "–" (text::points(result.points[1])) },
                            None => (status(record.status)),
                        }
                    }
                    td.lost[lost(record, Seat::SECOND)] { (link::player(record, Seat::SECOND)) }
                    td.wide { (record.game.info().title) @if record.rated { " " span.tag { "rated" } } }
                    td.wide.muted { @if let Some(result) = &record.result { (text::words(&result.reason)) } }
                    td.wide.muted { (text::relative_time(record.created_at)) }
                    td.right { a href={ "/matches/" (record.id) } { @if record.status == Status::Finished { "Replay" } @else { "View" } } }
                }
            }
        },
    )
}

pub fn tournaments(tournaments: &[TournamentSummary]) -> Markup {
    if tournaments.is_empty() {
        return empty(html! { "No tournaments yet. " a href="/new/tournament" { "Create one" } "." });
    }
    let head = html! {
        th { "Tournament" } th { "Status" } th.wide { "Game" } th.wide { "Format" } th.right { "Bots" } th.wide { "Matches" }
    };
    table(
        head,
        html! {
            @for tournament in tournaments {
                tr {
                    td.wraps { a.name href={ "/tournaments/" (tournament.id) } { (tournament.name) } small { "by " (tournament.organiser) } }
                    td { (status(tournament.status)) }
                    td.wide { (tournament.game.info().title) }
                    td.wide { (text::words(tournament.format)) }
                    td.right { (tournament.entrants) }
                    td.wide { (progress(tournament)) }
                }
            }
        },
    )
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
                }
            }
        }
    }
}

/// The rows that say how the matches of an event are timed, for a `dl`.
pub fn match_settings(settings: Settings, options: &Options) -> Markup {
    html! {
        dt { "Time" } dd { (settings.move_ms) " ms a move, " (settings.bank_ms) " ms in the bank" }
        dt { "After a fault" } dd { (settings.fallback) @if settings.max_faults > 0 { "; " (settings.max_faults) " faults forfeit" } }
        @if !options.is_empty() { dt { "Options" } dd { (text::options(options)) } }
    }
}

pub fn progress(tournament: &TournamentSummary) -> Markup {
    let matches = &tournament.matches;
    html! {
        span.progress {
            progress value=(matches.finished) max=(matches.total.max(1)) aria-label="Matches finished" {}
            span.muted { (text::count(matches.finished)) " of " (text::count(matches.total)) }
        }
    }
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
    let head = html! { th { "Bot" } th.wide { "Game" } th.right { "Rating" } th.right.wide { "Matches" } th { "State" } th {} };
    table(
        head,
        html! {
            @for bot in bots {
                tr {
                    td { (names.bot_label(&bot.name, bot.game, bot.figures.version, bot.owner.as_deref())) }
                    td.wide { (bot.game.info().title) }
                    td.right { (rating(&bot.figures)) }
                    td.right.wide { (text::count(bot.figures.matches)) }
                    td { (bot_state(bot)) }
                    td { div.buttons.end { (controls(bot)) } }
                }
            }
        },
    )
}
