//! The first places of the final, and the practice leaderboard with its own page, `/contests/{id}/leaderboard`.

use maud::{Markup, Render, html};

use super::frame;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::pairing::Format;
use crate::service::contests::{ContestView, Placed, PracticeStanding};
use crate::service::{Paging, Result};
use crate::store::{BenchmarkResult, ContestStatus};
use crate::web::Visit;
use crate::web::layout::PageResult;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::names::Names;
use crate::web::parts::{Table, empty, lists, pager, status, text};

const FIRST_PLACES: usize = 10;
const FIRST_IN_PRACTICE: i64 = 20;

async fn names_in(visit: &Visit, id: &str, practice: &[PracticeStanding], places: &[Placed]) -> Result<Names> {
    let owners =
        practice.iter().filter_map(|row| row.owner.as_deref()).chain(places.iter().map(|row| row.owner.as_str()));
    let names = Names::of_users(visit, owners.collect()).await?;
    Ok(names.with_placeholders(visit.app.removed_from_contest(visit.viewer(), id).await?))
}

pub async fn section(visit: &Visit, contest: &ContestView) -> Result<Markup> {
    let (app, viewer, summary, id) = (&visit.app, visit.viewer(), &contest.summary, contest.summary.id.to_string());
    let practice = app.practice_leaderboard(viewer, &id, &Paging::first(FIRST_IN_PRACTICE)).await?;
    let is_finished = summary.status == ContestStatus::Finished;
    let places = if is_finished { app.first_places(viewer, &id, FIRST_PLACES).await? } else { Vec::new() };
    let names = names_in(visit, &id, &practice.items, &places).await?;
    let mut tournaments = Vec::new();
    for tournament in summary.tournament.iter().chain(&contest.benchmark_tournaments) {
        tournaments.push(app.tournament_summary(viewer, &tournament.to_string()).await?);
    }
    Ok(html! {
        @if let Some(tournament) = summary.tournament {
            div.heading { h2 { "Final" } a href={ "/tournaments/" (tournament) } { "The whole table" } }
            @if !places.is_empty() { (first_places(&names, contest, &places)) }
            @for each in &tournaments {
                p.footnote { a href={ "/tournaments/" (each.id) } { (each.name) }
                    @if each.rulings > 0 { " · " a href={ "/tournaments/" (each.id) "/rulings" } { (text::pluralised(each.rulings.into(), "ruling", "rulings")) } }
                    @if !is_finished || each.matches.unplayed > 0 { (lists::progress(each)) }
                }
                @if let Some(note) = &each.note { p.note { (text::note(note)) } }
            }
        }
        div.heading { h2 { "Practice" } @if practice.next.is_some() { a href={ "/contests/" (id) "/leaderboard" } { "The whole leaderboard" } } }
        (leaderboard(visit, &names, summary.game, &practice.items))
    })
}

pub async fn leaderboard_page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let contest = visit.app.contest(visit.viewer(), &id, None).await?;
    let rows = visit.app.practice_leaderboard(visit.viewer(), &id, &visit.paging()?).await?;
    let names = names_in(&visit, &id, &rows.items, &[]).await?;
    Ok(visit.page(&format!("Practice for {}", contest.summary.name), html! {
        (frame::heading(&visit, &contest))
        div id="leaderboard" data-live { (leaderboard(&visit, &names, contest.summary.game, &rows.items)) (pager(&visit, rows.next.as_deref())) }
        p.footnote.muted {
            "These ratings come from this contest's practice matches alone, and each new version is rated afresh. "
            "The built-in players have fixed ratings. A question mark means that the interval is still wide."
        }
    }))
}

pub fn benchmark_score(result: &BenchmarkResult) -> Markup {
    let whole = |share: Option<f64>| text::rounded(share.map(|share| 100.0 * share));
    html! {
        @if result.score.is_some() { (whole(result.score)) "% " span.muted { "(" (whole(result.low)) " to " (whole(result.high)) ")" } }
        @else { (text::NONE) }
    }
}

fn first_places(names: &Names, contest: &ContestView, places: &[Placed]) -> Markup {
    let game = contest.summary.game;
    if places.iter().all(|placed| placed.result.played == 0) {
        return empty("No match of the final was played, so nobody has won.");
    }
    let bot = |Placed { bot, owner, version, result }: &Placed| {
        html! {
            (names.bot_label(bot, game, *version, Some(owner)))
            @if result.disqualified { (status("disqualified")) } @else if result.withdrawn { (status("withdrawn")) }
        }
    };
    let champion =
        places.first().filter(|first| !first.result.disqualified && contest.final_rules.format != Format::Gauntlet);
    let table = Table::of(places)
        .column("#", "seed", |Placed { result, .. }| {
            lists::rank(result.rank.unwrap_or_default(), result.played > 0 && !result.disqualified)
        })
        .column("Bot", "", bot)
        .column(
            "Points",
            "right",
            |placed| html! { strong { (text::points(placed.result.points.unwrap_or_default())) } },
        )
        .column("W–D–L", "right", |Placed { result, .. }| {
            [result.wins, result.draws, result.losses].map(|count| count.unwrap_or_default().to_string()).join("–")
        });
    html! { @if let Some(champion) = champion { p.success.champion { "Champion: " (names.bot(&champion.bot, game)) } } (table) }
}

fn leaderboard(visit: &Visit, names: &Names, game: GameId, rows: &[PracticeStanding]) -> Markup {
    if rows.iter().all(|row| row.matches == 0)
        && rows.first().is_none_or(|row| row.rank == 1)
        && rows.len() < FIRST_IN_PRACTICE as usize
    {
        return empty("No practice match has been played yet.");
    }
    let scale = Scale::over(rows.iter().flat_map(|row| [row.low, row.high]));
    let place = |row: &PracticeStanding| {
        let is_own = row.owner.as_deref().is_some_and(|owner| visit.is_user(owner));
        html! { span.rank.own[is_own] { @if let Some(place) = row.place { (place) } } }
    };
    let rating = |row: &PracticeStanding| {
        html! {
            strong { (text::rounded(Some(row.rating))) }
            @if row.provisional { abbr.provisional title="provisional: the interval is still wide" { "?" } }
            small { (text::range(Some(row.low), Some(row.high), text::rounded)) }
        }
    };
    Table::of(rows)
        .column("#", "seed", place)
        .column("Bot", "", |row| names.bot_label(&row.bot, game, row.version, row.owner.as_deref()))
        .column("Rating", "right", rating)
        .drawing("95% interval", |row| interval(scale, [row.low, row.rating, row.high].map(Some), row.provisional))
        .figure("Matches", "right", |row| text::count(row.matches))
        .figure("Score", "right", |row| text::score(row.wins, row.draws, row.losses))
        .render()
}
