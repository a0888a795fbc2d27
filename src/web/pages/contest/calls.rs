//! `/contests/{id}/calls/{bot}`: an entry's decisions in the contest, for its owner and for an organiser who hears an appeal.

use maud::html;

use super::frame;
use crate::api::extract::Path;
use crate::service::bots::CallFilter;
use crate::web::Visit;
use crate::web::layout::PageResult;
use crate::web::pages::calls::{entry, paging};
use crate::web::parts::{empty, pager};

pub async fn page(visit: Visit, Path((id, bot)): Path<(String, String)>) -> PageResult {
    let (user, filter) = (visit.user()?, CallFilter { contest: Some(id.clone()), ..visit.query()? });
    let calls = visit.app.calls(user, &bot, &filter, &paging(&visit)?).await?;
    let (contest, only_faults) = (visit.app.contest(Some(user), &id, None).await?, filter.faults == Some(true));
    let replay =
        |match_id| format!("botyard contest replay {} {match_id} --server {}", contest.summary.id, visit.origin);
    Ok(visit.page(&format!("Calls of {bot}"), html! {
        (frame::heading(&visit, &contest))
        div.heading {
            h2 { @if only_faults { "Failing calls of " } @else { "Calls of " } (bot) }
            a href={ "?faults=" (!only_faults) } { @if only_faults { "Show all calls" } @else { "Show only faults" } }
        }
        @if calls.items.is_empty() { (empty("No calls to show.")) } @else {
            div.calls {
                @for call in &calls.items {
                    (entry(call, html! { button.small type="button" data-copy=(replay(call.match_id)) { "Copy the command to replay it" } }))
                }
            }
        }
        (pager(&visit, calls.next.as_deref()))
    }))
}
