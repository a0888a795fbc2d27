//! `/tournaments`

use maud::html;

use super::PageResult;
use crate::service::tournaments::TournamentFilter;
use crate::web::Visit;
use crate::web::parts::filter::{Filtered, filtered};
use crate::web::parts::{game_tabs, lists, pager};

pub async fn page(visit: Visit) -> PageResult {
    let find = async |filter: TournamentFilter| visit.app.tournaments(visit.viewer(), &filter, &visit.paging()?).await;
    let Filtered { filter, page: found, problem } = filtered(&visit, find).await?;
    Ok(visit.page(
        "Tournaments",
        html! {
            div.heading { h1 { "Tournaments" } a.button.primary href="/new/tournament" { "Create a tournament" } }
            (game_tabs("/tournaments?game=", filter.game, Some("/tournaments")))
            div id="tournaments" data-live { (problem.unwrap_or_else(|| lists::tournaments(&found.items))) (pager(&visit, found.next.as_deref())) }
        },
    ))
}
