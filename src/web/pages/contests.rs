//! `/contests`

use maud::html;

use super::PageResult;
use crate::service::contests::ContestFilter;
use crate::web::Visit;
use crate::web::parts::filter::{Filtered, filtered};
use crate::web::parts::{empty, lists, pager};

pub async fn page(visit: Visit) -> PageResult {
    let find = async |filter: ContestFilter| visit.app.contests(visit.viewer(), &filter, &visit.paging()?).await;
    let Filtered { filter, page: found, problem } = filtered(&visit, find).await?;
    let (may_create, is_mine) =
        (visit.viewer().is_some_and(|user| user.admin || user.organiser), filter.mine == Some(true));
    Ok(visit.page("Contests", html! {
        div.heading { h1 { "Contests" } @if may_create { a.button.primary href="/new/contest" { "Create a contest" } } }
        @if visit.viewer().is_some() {
            nav.tabs aria-label="Contests" {
                a href="/contests" aria-current=[(!is_mine).then_some("page")] { "All" }
                a href="/contests?mine=true" aria-current=[is_mine.then_some("page")] { "Mine" }
            }
        }
        div id="contests" data-live {
            @if let Some(problem) = problem { (problem) } @else if found.items.is_empty() { (empty("No contests yet.")) } @else { (lists::contests(&found.items)) }
            (pager(&visit, found.next.as_deref()))
        }
        @if !may_create { p.footnote.muted { "To run a contest of your own, ask an administrator to make you an organiser." } }
    }))
}
