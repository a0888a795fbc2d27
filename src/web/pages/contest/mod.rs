//! `/contests/{id}`: what to do next, the rules, and how things stand.

pub mod calls;
mod entry_card;
pub mod forms;
mod frame;
pub mod members;
pub mod next_step;
mod organiser;
pub mod tables;

use maud::{Markup, html};
use serde::Deserialize;

use super::PageResult;
use crate::api::extract::Path;
use crate::service::contests::{ContestView, QUALIFYING_MATCHES};
use crate::store::{FinalRules, Submissions};
use crate::web::Visit;
use crate::web::parts::{lists, markdown, text};

#[derive(Deserialize)]
struct Query {
    /// From the link to join by.
    code: Option<String>,
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let Query { code } = visit.query()?;
    let contest = visit.app.contest(visit.viewer(), &id, code.as_deref()).await?;
    let (summary, is_insider) = (&contest.summary, contest.member.is_some() || contest.is_organisers());
    let own = match contest.is_organisers() && contest.member.is_none() {
        true => html! {},
        false => next_step::section(&visit, &contest, code.as_deref()).await?,
    };
    let organising = if contest.is_organisers() {
        organiser::section(&visit, &contest).await?
    } else {
        html! {}
    };
    // The link to join by shows a hidden contest's rules, but not who is in it.
    let results = if is_insider || !summary.hidden {
        tables::section(&visit, &contest).await?
    } else {
        html! {}
    };
    Ok(visit.page(&summary.name, html! {
        (frame::heading(&visit, &contest))
        (own)
        (organising)
        div.columns.uneven.top-aligned id="rules" data-live {
            section.card {
                h2 { "Rules" }
                @if contest.description.is_empty() {
                    p.muted { "The organiser has added nothing to the " a href={ "/games/" (summary.game) } { "rules of the game" } "." }
                } @else { (markdown(&contest.description)) }
            }
            section.card { h2 { "How it is played" } (terms(&contest)) }
        }
        div id="results" data-live { (results) }
    }))
}

fn terms(contest: &ContestView) -> Markup {
    let FinalRules { format, matches_per_pair, rounds, top, .. } = contest.final_rules;
    let summary = &contest.summary;
    html! {
        dl {
            dt { "Game" } dd { a href={ "/games/" (summary.game) } { (summary.game.info().title) } }
            dt { "Entries" } dd { @if summary.submissions == Submissions::Uploaded { "Uploaded code" } @else { "Any bot" } ", one for each member" }
            dt { "Final" } dd {
                span.sentence { (text::words(format)) } @if let Some(rounds) = rounds { " of " (text::pluralised(rounds.into(), "round", "rounds")) }
                ", " (text::pluralised(matches_per_pair.into(), "match", "matches")) " a pair"
            }
            dt { "Finalists" } dd {
                @match top {
                    Some(top) => { "The best " (top) " by practice rating, once each has " (QUALIFYING_MATCHES) " matches" },
                    None => "All entries",
                }
            }
            @if !contest.benchmarks.is_empty() { dt { "Benchmarks" } dd { (contest.benchmarks.join(", ")) } }
            (lists::match_settings(contest.settings, &contest.options, &contest.hidden_options))
        }
    }
}
