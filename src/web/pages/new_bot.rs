//! `/new/bot`

use std::collections::BTreeMap;

use maud::html;

use super::PageResult;
use crate::service::bots::BotFilter;
use crate::service::limits::{USUAL_LIMITS, USUAL_SETTINGS};
use crate::store::Limits;
use crate::web::Visit;
use crate::web::parts::form::{Action, field, game_choice, headers, limits, shares};

pub async fn page(visit: Visit) -> PageResult {
    visit.user()?;
    let game = visit.query::<BotFilter>()?.game.unwrap_or(visit.last_game);
    Ok(visit.page("Register a bot", html! {
        div.heading {
            h1 { "Register a bot" }
            @if visit.takes_uploads() { a.button.primary href={ "/new/code?game=" (game) } { "Write or upload one here" } }
        }
        div.columns.uneven {
            section.card {
                (Action::new("POST", "/bots").render_with("registered").form(html! {
                    div.row {
                        (field("Name", "Letters, digits, - and _.", html! { input name="name" required maxlength="40" autocomplete="off" autocapitalize="none"; }))
                        (field("Game", "", game_choice(game)))
                    }
                    (field("URL", "Only you see it. Leave it empty for a bot that polls for its turns.", html! {
                        input type="url" name="url" placeholder="https://my-bot.example.com/";
                    }))
                    details {
                        summary { "Secret and headers" }
                        (field("Signing secret", "Only if the bot checks signatures already. Left empty, one is made for it.", html! {
                            input name="secret" placeholder="whsec_…" autocomplete="off" autocapitalize="none" spellcheck="false";
                        }))
                        (headers(&BTreeMap::new()))
                    }
                    details data-optional {
                        summary { "Limits and shares" }
                        (limits("limits", Limits { concurrency: None, ..USUAL_LIMITS }, ["no limit", "automatic", "no limit"]))
                        small { "Left automatic, the calls at once are measured by the check. A bot that polls gets 1." }
                        (shares(&USUAL_SETTINGS, "the daily calls"))
                    }
                    button.primary { "Check and register" }
                }))
            }
            section.card {
                h3 { "No bot yet?" }
                p.muted { "A bot gets a POST with " code { "board" } " and " code { "steps" } ", the legal moves, and answers " code { r#"{"index": n}"# } ". Start from a working one:" }
                pre { "botyard init cloudflare-worker my-bot\nbotyard check URL\nbotyard play URL heuristic -n 100" }
                p.muted { "The server tries the URL before it registers the bot, and the ladder then finds it opponents. A bot that is asleep gets a minute to wake up." }
            }
        }
    }))
}
