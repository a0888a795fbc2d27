//! `/bots/{name}/settings`: what a bot's owner can change.

use maud::{Markup, html};
use serde_json::json;

use super::{PageResult, bot};
use crate::api::extract::Path;
use crate::service::Error;
use crate::service::bots::Private;
use crate::web::Visit;
use crate::web::parts::form::{Action, field, headers, limits, shares};
use crate::web::parts::{stat, text};

pub async fn page(visit: Visit, Path(name): Path<String>) -> PageResult {
    let bot = visit.app.bot(Some(visit.user()?), &name, None).await?;
    let name = &bot.name;
    let private = bot
        .private
        .as_ref()
        .ok_or_else(|| Error::Forbidden(format!("{name} is not your bot: only its owner sees its settings")))?;
    let api = |method, rest: &str| Action::new(method, format!("/bots/{name}{rest}"));
    let is_uploaded = bot.language.is_some();
    let set_paused = |paused: bool| api("PATCH", "").body(json!({"paused": paused}));
    Ok(visit.page(&format!("Settings of {name}"), html! {
        (bot::heading(&visit, &bot))
        (usage(private))
        div.columns {
            section.card id="limits" {
                h3 { "Limits" }
                @if private.limits_in_force != private.settings.limits {
                    p.note { "A running tournament holds this bot to the higher limits that it entered with." }
                }
                (api("PATCH", "").say("Saved.").form(html! {
                    // Only changed fields are sent, because the server treats any concurrency that it is sent as
                    // the owner's own choice.
                    div.fields data-optional {
                        @if !is_uploaded { (limits("limits", private.settings.limits, ["no limit"; 3])) }
                        (shares(&private.settings, if is_uploaded { "your daily CPU time" } else { "the daily calls" }))
                    }
                    button.primary { "Save" }
                }))
            }
            section.card id="version" {
                h3 { "New version" }
                p.muted { "Each version is rated apart, so add one whenever the bot's play changes." }
                @if is_uploaded {
                    a.button href={ "/bots/" (name) "/code" } { "Edit the code" }
                } @else {
                    (api("POST", "/versions").render_with("version").form(html! {
                        @if let Some(url) = &private.url { (field("URL", "Only you see it.", html! { input type="url" name="url" value=(url) required; })) }
                        button { "Add a version" }
                    }))
                }
            }
            section.card id="check" {
                @if private.url.is_some() || is_uploaded {
                    h3 { "Check" }
                    p.muted { "The server tries the bot on ordinary and extreme positions" @if !is_uploaded { ", and measures how many calls it can take at once" } "." }
                    (api("POST", "/check").render_with("checked").form(html! { button { "Run the check" } }))
                } @else {
                    h3 { "Polling" }
                    p.muted { "This bot has no URL. It fetches its decisions from " code { "/api/v1/me/turns?bot=" (name) } " with one of your tokens." }
                }
            }
            @if private.url.is_some() {
                section.card id="headers" {
                    h3 { "Request headers" }
                    (api("PATCH", "").say("Saved.").form(html! { (headers(&private.headers)) button { "Save the headers" } }))
                }
            }
            @if !is_uploaded {
                section.card id="secret" {
                    h3 { "Signing secret" }
                    p.muted { "After a rotation, requests also carry the old secret's signature for a day." }
                    (api("POST", "/secret").render_with("secret").confirm("Replace the signing secret?").form(html! { button { "Rotate the secret" } }))
                }
            }
            section.card {
                h3 { "Pause or remove" }
                p.muted { "A paused bot finishes its started matches. A removed one forfeits them, and cannot be brought back." }
                div.buttons {
                    @if bot.paused || private.over_quota_until.is_some() { (set_paused(false).button("Resume", "")) }
                    @if !bot.paused { (set_paused(true).button("Pause", "")) }
                    (api("DELETE", "").confirm(bot::removal_question(name)).redirect_to("/account").button("Remove", "danger"))
                }
            }
        }
    }))
}

fn usage(private: &Private) -> Markup {
    let out_of =
        |limit: Option<u32>| limit.map_or("no limit".to_owned(), |limit| format!("of {}", text::count(limit.into())));
    let today = &private.today;
    if let Some(used) = today.owner_cpu_seconds {
        let limit =
            today.owner_daily_cpu_seconds.map_or("no limit".to_owned(), |limit| format!("of {} s", text::count(limit)));
        return html! { div.figures { (stat("CPU time of all your bots today", format!("{used:.1} s"), limit)) } };
    }
    html! {
        div.figures {
            (stat("Calls today", text::count(today.calls), out_of(private.limits_in_force.daily_calls)))
            (stat("Reserved", text::count(today.reserved), "by running matches"))
            (stat("All your bots", text::count(today.owner_calls), out_of(today.owner_daily_calls)))
        }
    }
}
