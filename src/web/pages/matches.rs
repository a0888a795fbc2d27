//! `/matches`

use maud::html;

use super::PageResult;
use crate::game::GameId;
use crate::protocol::Status;
use crate::service::matches::MatchQuery;
use crate::web::Visit;
use crate::web::parts::filter::{Filtered, filtered};
use crate::web::parts::form::field;
use crate::web::parts::{lists, pager};

pub async fn page(visit: Visit) -> PageResult {
    let find = async |query: MatchQuery| visit.app.matches(visit.viewer(), &query, &visit.paging()?).await;
    let Filtered { filter: query, page: found, problem } = filtered(&visit, find).await?;
    // An event is never typed in, so one that does not exist is an error as usual.
    let (app, viewer) = (&visit.app, visit.viewer());
    let event = match (&query.tournament, &query.contest) {
        (Some(id), _) => Some((format!("/tournaments/{id}"), app.tournament_summary(viewer, id).await?.name)),
        (None, Some(id)) => Some((format!("/contests/{id}"), app.contest(viewer, id, None).await?.summary.name)),
        (None, None) => None,
    };
    let list = lists::matches(&visit, &found.items, "No matches to show.").await?;
    Ok(visit.page("Matches", html! {
        h1 { "Matches" }
        form.filters {
            (field("Game", "", html! {
                select name="game" {
                    option value="" { "Any" }
                    @for game in GameId::all() { option value=(game) selected[query.game == Some(game)] { (game.info().title) } }
                }
            }))
            (field("Status", "", html! {
                select name="status" {
                    option value="" { "Any" }
                    @for status in [Status::Running, Status::Finished, Status::Queued, Status::Cancelled] {
                        option selected[query.status == Some(status)] { (status) }
                    }
                }
            }))
            (field("Bot", "", html! { input name="bot" value=[&query.bot] autocapitalize="none"; }))
            (field("Its version", "", html! { input type="number" name="version" min="1" value=[query.version] placeholder="any"; }))
            (field("Person", "", html! { input name="person" value=[&query.person] autocapitalize="none"; }))
            @if let Some(tournament) = &query.tournament { input type="hidden" name="tournament" value=(tournament); }
            @if let Some(contest) = &query.contest { input type="hidden" name="contest" value=(contest); }
            button { "Filter" }
        }
        @if let Some((path, name)) = event { p.note { "Only the matches of " a href=(path) { (name) } " are shown." } }
        div id="matches" data-live {
            (problem.unwrap_or(list))
            (pager(&visit, found.next.as_deref()))
        }
    }))
}
