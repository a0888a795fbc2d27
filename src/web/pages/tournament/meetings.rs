//! A tournament's meetings, as a crosstable, a bracket or a list of pairings.

use std::collections::HashMap;

use maud::{Markup, html};

use crate::game::GameId;
use crate::pairing::Format;
use crate::service::tournaments::{MeetingView, TournamentView};
use crate::service::{Page, Paging, Result};
use crate::web::Visit;
use crate::web::parts::names::Names;
use crate::web::parts::{pager, table, text};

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
            Format::Knockout => { h2 { "Bracket" } (bracket(names, summary.game, summary.rounds, &all)) },
            _ => { h2 { "Crosstable" } (crosstable(names, tournament, &all)) },
        }
        @if !list.items.is_empty() { h2 { "Pairings" } (pairings(names, summary.game, &list.items)) (pager(visit, list.next.as_deref())) }
    })
}

fn crosstable(names: &Names, tournament: &TournamentView, meetings: &[MeetingView]) -> Markup {
    let mut cells: HashMap<(&str, &str), f64> = HashMap::new();
    for meeting in meetings.iter().filter(|meeting| meeting.finished > 0) {
        if let [first, second] = &meeting.bots[..] {
            *cells.entry((first, second)).or_default() += meeting.points[0];
            *cells.entry((second, first)).or_default() += meeting.points[1];
        }
    }
    let (summary, rows) = (&tournament.summary, &tournament.standings);
    let points = |own: &str, other: &str| cells.get(&(own, other)).copied();
    let head = html! { th { "Bot" } @for (place, row) in (1..).zip(rows) { th.centre title=(row.bot) { (place) } } };
    table(
        head,
        html! {
            @for (place, row) in (1..).zip(rows) {
                tr.cross {
                    td { span.muted { (place) " " } (names.bot(&row.bot, summary.game)) }
                    @for other in rows {
                        @match points(&row.bot, &other.bot).zip(points(&other.bot, &row.bot)) {
                            Some((won, lost)) => td.centre.ahead[won > lost].behind[won < lost] { (text::points(won)) "–" (text::points(lost)) },
                            None => td.diagonal[row.bot == other.bot] {},
                        }
                    }
                }
            }
        },
    )
}

fn bracket(names: &Names, game: GameId, rounds: u32, meetings: &[MeetingView]) -> Markup {
    html! {
        div.bracket {
            @for round in 1..=rounds {
                @let ties: Vec<_> = meetings.iter().filter(|meeting| meeting.round == round).collect();
                section {
                    h3 { @match rounds - round { 0 => "Final", 1 => "Semi-finals", 2 => "Quarter-finals", _ => { "Round " (round) } } }
                    ol {
                        @for tie in &ties { li { (tie_card(names, game, tie)) } }
                        @if ties.is_empty() { @for _ in 0..1_u32 << (rounds - round) { li { div.tie { div.muted { "To be decided" } div {} } } } }
                    }
                }
            }
        }
    }
}

fn tie_card(names: &Names, game: GameId, tie: &MeetingView) -> Markup {
    html! {
        div.tie {
            @for (bot, points) in tie.bots.iter().zip(tie.points) {
                div.ahead[tie.winner.as_ref() == Some(bot)] { (names.bot(bot, game)) @if tie.bots.len() > 1 { span { (text::points(points)) } } }
            }
            @if tie.bots.len() == 1 { div.muted { "bye" } }
        }
    }
}

fn pairings(names: &Names, game: GameId, meetings: &[MeetingView]) -> Markup {
    let head = html! { th { "Round" } th.right { "Bot" } th.centre { "Points" } th { "Opponent" } th.right.wide { "Matches" } };
    table(
        head,
        html! {
            @for meeting in meetings {
                tr {
                    td { (meeting.round) }
                    td.right { @if let Some(bot) = meeting.bots.first() { (names.bot(bot, game)) } }
                    td.centre { span.score { (text::points(meeting.points[0])) "–" (text::points(meeting.points[1])) } }
                    td { @match meeting.bots.get(1) { Some(bot) => (names.bot(bot, game)), None => span.muted { "bye" } } }
                    td.right.wide.muted { (meeting.finished) " of " (meeting.planned) }
                }
            }
        },
    )
}
