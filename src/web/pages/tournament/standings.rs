//! A tournament's entries, and once it has started its standings.

use maud::{Markup, Render, html};
use serde::Deserialize;

use crate::service::Result;
use crate::service::standings::StandingView;
use crate::service::tournaments::TournamentView;
use crate::store::TournamentStatus;
use crate::web::Visit;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::form::Action;
use crate::web::parts::names::Names;
use crate::web::parts::{Table, empty, link, lists, status, text};

const ROWS_PER_PAGE: usize = 100;

/// The part of the standings that the address asks for.
pub struct Places<'a> {
    /// Counted from 1.
    first: usize,
    pub rows: &'a [StandingView],
}

impl<'a> Places<'a> {
    pub fn of(visit: &Visit, tournament: &'a TournamentView) -> Result<Self> {
        #[derive(Deserialize)]
        struct Query {
            from: Option<usize>,
        }
        let (all, from) = (&tournament.standings, visit.query::<Query>()?.from);
        let first = from.filter(|_| all.len() > ROWS_PER_PAGE).map_or(1, |from| from.clamp(1, all.len()));
        Ok(Self { first, rows: &all[first - 1..all.len().min(first - 1 + ROWS_PER_PAGE)] })
    }
}

pub fn section(visit: &Visit, names: &Names, tournament: &TournamentView, shown: &Places) -> Markup {
    let places = tournament.standings.len();
    let has_tie_break = tournament.summary.status != TournamentStatus::Open
        && shown.rows.iter().any(|row| row.sonneborn_berger.is_some());
    let has_luck = shown.rows.iter().any(|row| row.adjusted_score.is_some());
    html! {
        @if places > ROWS_PER_PAGE {
            nav.tabs aria-label="Places" {
                @for from in (1..=places).step_by(ROWS_PER_PAGE) {
                    a href=(visit.link_with("from", &from.to_string())) aria-current=[(from == shown.first).then_some("page")] { (from) "–" (places.min(from + ROWS_PER_PAGE - 1)) }
                }
            }
        }
        @if places == 0 { (empty("No bot has entered yet.")) } @else { (table(visit, names, tournament, shown.rows)) }
        p.footnote.muted {
            @if has_tie_break { "“SB” is the Sonneborn-Berger tie-break. " }
            @if has_luck {
                "“Without luck” is the score with the luck of the dice taken out, and its 95% interval. It moves no rank."
                @if tournament.awaits_analysis { " Some matches have not been analysed yet." }
            }
        }
    }
}

fn table(visit: &Visit, names: &Names, tournament: &TournamentView, rows: &[StandingView]) -> Markup {
    let summary = &tournament.summary;
    let bot = |row: &StandingView| {
        html! {
            (names.bot_label(&row.bot, summary.game, row.version, row.owner.as_deref()))
            @if let Some(why) = row.why_out() { (status(why)) }
            @if let Some(remarks) = remarks(row) { small.reason { (remarks) } }
        }
    };
    let withdraw = |row: &StandingView| withdraw_button(visit, tournament, row);
    if summary.status == TournamentStatus::Open {
        return Table::of(rows)
            .column("#", "seed", |row| row.seed)
            .column("Bot", "", bot)
            .column("", "right", withdraw)
            .render();
    }
    let has_earned_its_place = |row: &StandingView| {
        let has_played = row.played() > 0 || tournament.champion.as_ref() == Some(&row.bot);
        has_played && !row.disqualified && summary.status == TournamentStatus::Finished
    };
    let scale = Scale::over(rows.iter().flat_map(|row| [row.low, row.high]).flatten());
    let tie_break = |figure: Option<f64>| figure.map(|figure| format!("{figure:.1}")).unwrap_or_default();
    Table::of(rows)
        .column("#", "seed", |row| lists::rank(row.rank, has_earned_its_place(row)))
        .column("Bot", "", bot)
        .column("Points", "right", |row| html! { strong { (text::points(row.points)) } })
        .column("W–D–L", "right", |row| text::wins_draws_losses(row.wins, row.draws, row.losses))
        .figure("Score", "right", |row| text::score(row.wins.into(), row.draws.into(), row.losses.into()))
        .figure("Without luck", "right", |row| text::estimate(row.adjusted_score))
        .only_if(summary.game.info().dice)
        .figure("Buchholz", "right muted", |row| tie_break(row.buchholz))
        .only_if(rows[0].buchholz.is_some())
        .figure("SB", "right muted", |row| tie_break(row.sonneborn_berger))
        .only_if(rows[0].sonneborn_berger.is_some())
        .figure("Elo", "right", |row| text::signed(row.elo))
        .figure("95% interval", "muted", |row| html! { (interval(scale, [row.low, row.elo, row.high], false)) (text::range(row.low, row.high, text::signed)) })
        .figure("Faults", "right muted", |row| row.faults)
        .detail("", "right", withdraw)
        .only_if(summary.ended_at.is_none())
        .render()
}

/// How it got points, or lost them, without playing to the end.
fn remarks(row: &StandingView) -> Option<String> {
    let kinds = [
        (row.byes, "bye", "byes"),
        (row.walkover_wins, "won by walkover", "won by walkover"),
        (row.walkovers, "lost by walkover", "lost by walkover"),
        (row.forfeits, "forfeited", "forfeited"),
    ];
    let counted = kinds.into_iter().filter(|(count, ..)| *count > 0);
    let remarks: Vec<_> = counted.map(|(count, one, many)| text::pluralised(count.into(), one, many)).collect();
    (!remarks.is_empty()).then(|| remarks.join(", "))
}

fn withdraw_button(visit: &Visit, tournament: &TournamentView, row: &StandingView) -> Markup {
    let summary = &tournament.summary;
    let may_withdraw = tournament.is_organisers() || row.owner.as_deref().is_some_and(|owner| visit.is_user(owner));
    let cost = if summary.status == TournamentStatus::Open {
        ""
    } else {
        " It loses its remaining matches, and cannot come back."
    };
    let action = Action::new("DELETE", format!("/tournaments/{}/entries/{}", summary.id, link::encoded(&row.bot)));
    html! {
        @if may_withdraw && summary.contest.is_none() && !row.withdrawn {
            (action.confirm(format!("Withdraw {}?{cost}", row.bot)).button("Withdraw", "small"))
        }
    }
}
