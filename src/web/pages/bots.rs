//! `/bots`

use maud::html;

use super::PageResult;
use crate::service::bots::BotFilter;
use crate::web::Visit;
use crate::web::parts::new_bot_links;
use crate::web::parts::{game_tabs, lists, pager};

pub async fn page(visit: Visit) -> PageResult {
    let filter: BotFilter = visit.query()?;
    let bots = visit.app.bots(visit.viewer(), &filter, &visit.paging()?).await?;
    Ok(visit.page(
        "Bots",
        html! {
            div.heading {
                h1 { "Bots" @if let Some(owner) = &filter.owner { " of " (owner) } }
                div.buttons { (new_bot_links(&visit, "")) }
            }
            (game_tabs("/bots?game=", filter.game, Some("/bots")))
            (lists::bots(&bots.items, |_| html! {}))
            (pager(&visit, bots.next.as_deref()))
        },
    ))
}
