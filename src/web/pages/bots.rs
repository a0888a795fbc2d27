//! `/bots`

use maud::html;

use super::PageResult;
use crate::service::bots::BotFilter;
use crate::web::Visit;
use crate::web::parts::filter::{Filtered, filtered};
use crate::web::parts::names::Names;
use crate::web::parts::new_bot_links;
use crate::web::parts::{game_tabs, lists, pager};

pub async fn page(visit: Visit) -> PageResult {
    let find = async |filter: BotFilter| visit.app.bots(visit.viewer(), &filter, &visit.paging()?).await;
    let Filtered { filter, page: bots, problem } = filtered(&visit, find).await?;
    let owners = bots.items.iter().filter_map(|bot| bot.owner.as_deref()).chain(filter.owner.as_deref());
    let names = Names::of_users(&visit, owners.collect()).await?;
    Ok(visit.page(
        "Bots",
        html! {
            div.heading {
                h1 { "Bots" @if let Some(owner) = &filter.owner { " of " (names.user(owner)) } }
                div.buttons { (new_bot_links(&visit, "")) }
            }
            (game_tabs("/bots?game=", filter.game, Some("/bots")))
            (problem.unwrap_or_else(|| lists::bots(&bots.items, &names, |_| html! {})))
            (pager(&visit, bots.next.as_deref()))
        },
    ))
}
