//! `/bots/{name}/badge.svg`: a bot's place and rating, as an image for a README.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde::Deserialize;

use crate::api::extract::{Path, Query};
use crate::game::GameId;
use crate::service::{App, Result};
use crate::web::parts::text;

/// Each text is stretched to this width for a character, so it fits whatever font the reader has.
const CHARACTER_WIDTH: usize = 7;
const PADDING: usize = 7;

#[derive(Deserialize)]
pub struct Choice {
    /// Tells built-in players of the same name apart.
    game: Option<GameId>,
}

pub async fn image(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(choice, _): Query<Choice>,
) -> Result<Response> {
    let bot = app.bot(None, &name, choice.game).await?;
    let rating = text::rounded(bot.figures.rating);
    let (standing, colour) = match (bot.place, bot.figures.rating) {
        _ if bot.placeholder.is_some() => ("removed".to_owned(), "#626b67"),
        (Some(place), _) => (format!("#{place} · {rating}"), "#0b735e"),
        (None, Some(_)) => (format!("{rating}?"), "#8a5600"),
        (None, None) => ("unrated".to_owned(), "#626b67"),
    };
    let image = badge(&format!("{} · {}", bot.name, bot.game), &standing, colour).into_string();
    let shared = (!app.policy.private).then_some([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")]);
    Ok((shared, [(CONTENT_TYPE, "image/svg+xml; charset=utf-8")], image).into_response())
}

fn badge(label: &str, standing: &str, colour: &str) -> Markup {
    let [left, right] = [label, standing].map(|text| text.chars().count() * CHARACTER_WIDTH + 2 * PADDING);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="20" role="img" aria-label={ (label) ": " (standing) } {
            title { (label) ": " (standing) }
            rect width=(left + right) height="20" rx="3" fill=(colour) {}
            path d={ "M3 0H" (left) "V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" } fill="#3a4340" {}
            g fill="#fff" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="11.5" {
                text x=(PADDING) y="14" textLength=(left - 2 * PADDING) { (label) }
                text x=(left + PADDING) y="14" textLength=(right - 2 * PADDING) { (standing) }
            }
        }
    }
}
