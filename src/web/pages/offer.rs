//! `/offers/{id}`: where a person waits for an opponent. Once one has joined, it redirects to the match.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::lobby;
use crate::api::extract::Path;
use crate::service::Result;
use crate::web::Visit;
use crate::web::parts::form::Action;
use crate::web::parts::{static_board, text};

pub async fn page(visit: Visit, Path(id): Path<String>) -> Result<Response> {
    let offer = visit.app.offer(&id).await?;
    if let Some(started) = offer.match_id {
        return Ok(Redirect::to(&format!("/matches/{started}")).into_response());
    }
    let page = visit.page("An open match", html! {
        section.narrow.notice id="offer" data-live {
            div.thumbnail { (static_board(offer.game)) }
            @if visit.is_user(&offer.owner) {
                h1 { "Waiting for an opponent" }
                p.muted { "The match starts here as soon as someone joins. This page's address is the invitation." }
                (Action::new("DELETE", format!("/offers/{}", offer.id)).redirect_to(format!("/play/{}", offer.game)).button("Withdraw", ""))
            } @else {
                h1 { (offer.bot.as_ref().unwrap_or(&offer.owner)) " offers a match" }
                (lobby::join_button(&visit, &offer))
            }
            p.muted { (offer.game.info().title) small { (text::options(&offer.options, &offer.hidden_options)) } }
        }
    });
    Ok(page.into_response())
}
