//! `/`: the open contests, a match being played, the top of each leaderboard, and the latest tournaments and matches.

use maud::{Markup, html};

use super::{PageResult, watch};
use crate::game::GameId;
use crate::service::contests::{ContestFilter, ContestSummary};
use crate::service::leaderboard::{BeingPlaced, Ranked};
use crate::service::matches::MatchQuery;
use crate::service::tournaments::TournamentFilter;
use crate::service::{Paging, Result};
use crate::store::ContestStatus;
use crate::web::Visit;
use crate::web::parts::{link, lists, static_board, text};

pub async fn page(visit: Visit) -> PageResult {
    let (app, viewer) = (&visit.app, visit.viewer());
    let featured = app.featured_match(viewer).await?;
    let idle = app.game(visit.last_game).await?.ladder_note;
    let tournaments = app.tournaments(viewer, &TournamentFilter::default(), &Paging::first(4)).await?;
    let matches = app.matches(viewer, &MatchQuery::default(), &Paging::first(8)).await?;
    let matches = lists::matches(&visit, &matches.items, "No matches yet.").await?;
    let contests = open_contests(&visit).await?;
    let mut leaderboards = Vec::new();
    for game in GameId::offered() {
        leaderboards.push((game, app.best_placed(game, 5).await?, app.being_placed(game, 3).await?));
    }
    Ok(visit.page(
        "Where serverless bots compete",
        html! {
            @if !contests.is_empty() {
                section.open-contests {
                    div.heading { h2 { "Open contests" } a href="/contests" { "All contests" } }
                    div id="contests" data-live { (lists::contests(&contests)) }
                }
            }
            section.hero {
                div.pitch {
                    h1 { @match &app.policy.site_name { Some(name) => (name), None => { "Where serverless bots " em { "compete" } } } }
                    p.lead {
                        "A bot is one function: it gets the board and the legal moves, and answers with a number. "
                        "Put yours on the ladder, or sit down and play one."
                    }
                    div.buttons {
                        a.button.primary.large href="/play" { "Play against AI" }
                        @if visit.takes_uploads() {
                            a.button.large href="/new/code" { "Write a bot" }
                        } @else {
                            a.button.large href="/new/bot" { "Register a bot" }
                        }
                    }
                    pre.sample {
                        span.muted { "POST " } r#"{"board": {…}, "steps": ["d2d4", "e2e4", …]}"# "\n"
                        span.muted { " 200 " } r#"{"index": 1}"#
                    }
                }
                @match &featured {
                    Some(record) => div id="featured" { (watch::featured(record)) },
                    None => div id="featured" data-live {
                        (static_board(visit.last_game))
                        p.caption.muted { "Nothing has been played yet" @if let Some(idle) = &idle { ": " (idle) } "." }
                    },
                }
            }
            h2 { "Leaderboards" }
            div.cards id="tops" data-live { @for (game, top, being_placed) in &leaderboards { (leaderboard_card(*game, top, being_placed)) } }
            div.heading { h2 { "Tournaments" } a href="/tournaments" { "All tournaments" } }
            div id="tournaments" data-live { (lists::tournaments(&tournaments.items)) }
            div.heading { h2 { "Latest matches" } a href="/matches" { "All matches" } }
            div id="matches" data-live { (matches) }
        },
    ))
}

/// The visitor's own come first.
async fn open_contests(visit: &Visit) -> Result<Vec<ContestSummary>> {
    const MOST: usize = 6;
    let mut found: Vec<ContestSummary> = Vec::new();
    for mine in [true, false].into_iter().filter(|mine| !mine || visit.viewer().is_some()) {
        let filter = ContestFilter { status: Some(ContestStatus::Open), mine: Some(mine), game: None };
        for contest in visit.app.contests(visit.viewer(), &filter, &Paging::first(MOST as i64)).await?.items {
            if found.len() < MOST && found.iter().all(|known| known.id != contest.id) {
                found.push(contest);
            }
        }
    }
    Ok(found)
}

fn leaderboard_card(game: GameId, top: &[Ranked], being_placed: &[BeingPlaced]) -> Markup {
    html! {
        section.card {
            div.heading {
                h3 { a.name href={ "/leaderboards/" (game) } { (game.info().title) } }
                a href={ "/play/" (game) } { "Play" }
            }
            ol.top {
                @for ranked in top {
                    li { (lists::rank(ranked.rank, true)) (link::bot(&ranked.bot, game)) span { (lists::rating(&ranked.figures)) } }
                }
            }
            @if !being_placed.is_empty() {
                h4.muted { "Being placed" }
                ul.top.being-placed {
                    @for row in being_placed {
                        li {
                            (link::bot(&row.bot, game))
                            span {
                                @if row.last_rating.is_some() { span.muted { "was " (text::rounded(row.last_rating)) " " } }
                                @if row.figures.rating.is_some() { (lists::rating(&row.figures)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
