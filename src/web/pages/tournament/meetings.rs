//! A tournament's meetings, as a crosstable, a bracket or a list of pairings.

use std::collections::HashMap;

use maud::{Markup, Render, html};

use crate::game::GameId;
use crate::pairing::Format;
use crate::service::standings::StandingView;
use crate::service::tournaments::{Contender, MeetingView, Tie, TournamentSummary, TournamentView, bracket};
use crate::service::{Page, Paging, Result};
use crate::web::Visit;
use crate::web::parts::names::Names;
use crate::web::parts::{Table, pager, status, table, text};

/// A tournament with more entrants gets a paged list of pairings instead.
const MAX_IN_CROSSTABLE: usize = 32;
const MAX_IN_BRACKET: usize = 128;

pub async fn section(visit: &Visit, names: &Names, tournament: &TournamentView) -> Result<Markup> {
    let (summary, id) = (&tournament.summary, tournament.summary.id.to_string());
    let read =
        async |paging: Paging, newest_first| visit.app.meetings(visit.viewer(), &id, &paging, newest_first).await;
    let (has_overview, has_list) = match summary.format {
        Format::RoundRobin => (summary.entrants <= MAX_IN_CROSSTABLE, summary.entrants > MAX_IN_CROSSTABLE),
        Format::Knockout => (summary.entrants <= MAX_IN_BRACKET, summary.entrants > MAX_IN_BRACKET),
        Format::Swiss => (summary.entrants <= MAX_IN_CROSSTABLE, true),
        Format::Gauntlet => (false, true),
    };
    let (mut all, mut next) = (Vec::new(), has_overview.then(String::new));
    while let Some(cursor) = next {
        let page = read(Paging { cursor: Some(cursor), ..Paging::first(500) }, false).await?;
        all.extend(page.items);
        next = page.next;
    }
    let list = if has_list { read(visit.paging()?, true).await? } else { Page::whole(Vec::new()) };
    Ok(html! {
        @match summary.format {
            _ if all.is_empty() => {},
            Format::Knockout => { h2 { "Bracket" } (bracket_columns(names, tournament, &all)) },
            _ => { h2 { "Crosstable" } (crosstable(names, tournament, &all)) },
        }
        @if !list.items.is_empty() { h2 { "Pairings" } (pairings(names, summary.game, &list.items)) (pager(visit, list.next.as_deref())) }
    })
}

fn crosstable(names: &Names, tournament: &TournamentView, meetings: &[MeetingView]) -> Markup {
    // Each bot's meetings with each opponent, and its side in them. A long Swiss can pair two bots twice.
    let mut cells: HashMap<(&str, &str), Vec<(&MeetingView, usize)>> = HashMap::new();
    for meeting in meetings {
        if let [first, second] = &meeting.bots[..] {
            cells.entry((first, second)).or_default().push((meeting, 0));
            cells.entry((second, first)).or_default().push((meeting, 1));
        }
    }
    let (game, rows) = (tournament.summary.game, &tournament.standings);
    let has_byes = rows.iter().any(|row| row.byes > 0);
    let head = html! {
        th { "Bot" } @for (place, row) in (1..).zip(rows) { th.centre title=(row.bot) { (place) } } @if has_byes { th.centre { "Byes" } }
    };
    table(
        head,
        html! {
            @for (place, row) in (1..).zip(rows) {
                tr.cross {
                    td { span.muted { (place) " " } (entrant(names, game, row)) }
                    @for other in rows {
                        @match cells.get(&(row.bot.as_str(), other.bot.as_str())) {
                            Some(met) => (cross_cell(met)),
                            None => td.diagonal[row.bot == other.bot] {},
                        }
                    }
                    @if has_byes { td.centre { @if row.byes > 0 { (row.byes) } } }
                }
            }
        },
    )
}

fn cross_cell(met: &[(&MeetingView, usize)]) -> Markup {
    let sum = |offset: usize| met.iter().map(|(meeting, side)| meeting.points[side ^ offset]).sum::<f64>();
    let (won, lost) = (sum(0), sum(1));
    html! {
        td.centre.ahead[won > lost].behind[won < lost] {
            @if met.iter().any(|(meeting, _)| meeting.has_results()) { (text::points(won)) "–" (text::points(lost)) }
            @for (meeting, _) in met { (remarks(&meeting.remarks())) }
        }
    }
}

fn entrant(names: &Names, game: GameId, row: &StandingView) -> Markup {
    html! { (names.bot(&row.bot, game)) @if let Some(why) = row.why_out() { " " (status(why)) } }
}

fn remarks(text: &str) -> Markup {
    html! { @if !text.is_empty() { small.remarks { (text) } } }
}

fn bracket_columns(names: &Names, tournament: &TournamentView, meetings: &[MeetingView]) -> Markup {
    let summary = &tournament.summary;
    html! {
        div.bracket {
            @for (round, ties) in (1..).zip(bracket(tournament, meetings)) {
                section {
                    h3 { @match summary.rounds - round { 0 => "Final", 1 => "Semi-finals", 2 => "Quarter-finals", _ => { "Round " (round) } } }
                    ol { @for tie in &ties { li { (tie_card(names, summary, tie)) } } }
                }
            }
        }
    }
}

fn tie_card(names: &Names, tournament: &TournamentSummary, tie: &Tie) -> Markup {
    let goes_on = |row: &StandingView| tie.winner.bot().is_some_and(|winner| winner.bot == row.bot);
    html! {
        div.tie {
            @for (side, contender) in tie.sides.into_iter().enumerate() {
                @match contender {
                    Contender::Bot(row) => div.ahead[goes_on(row)] {
                        (entrant(names, tournament.game, row))
                        @if let Some(points) = tie.points { span.points { (text::points(points[side])) } }
                    },
                    Contender::Undecided if tournament.ended_at.is_none() => div.muted { "To be decided" },
                    Contender::Undecided | Contender::Nobody => div.muted { (text::NONE) },
                }
            }
            (remarks(&tie.remarks))
        }
    }
}

fn pairings(names: &Names, game: GameId, meetings: &[MeetingView]) -> Markup {
    let side = |side: usize| move |meeting: &MeetingView| html! { @match meeting.bots.get(side) { Some(bot) => (names.bot(bot, game)), None => span.muted { "bye" } } };
    let points = |meeting: &MeetingView| {
        html! { span.score { (text::points(meeting.points[0])) "–" (text::points(meeting.points[1])) } (remarks(&meeting.remarks())) }
    };
    Table::of(meetings)
        .column("Round", "", |meeting| meeting.round)
        .column("Bot", "right", side(0))
        .column("Points", "centre", points)
        .column("Opponent", "", side(1))
        .figure("Matches", "right muted", |meeting| match meeting.planned {
            0 => String::new(),
            planned => format!("{} of {planned}", meeting.finished - meeting.unplayed),
        })
        .render()
}
