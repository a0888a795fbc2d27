//! `/account/webhooks`, and each webhook's page with its deliveries.

use clap::ValueEnum;
use maud::{Markup, html};

use super::{PageResult, account};
use crate::api::extract::Path;
use crate::service::Paging;
use crate::service::webhooks::{DeliveryView, WebhookView};
use crate::store::{EventType, WebhookFormat};
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::{empty, pager, status, table, text};

const FORMATS: [(WebhookFormat, &str); 3] = [
    (WebhookFormat::Plain, "Plain: signed JSON, for a program"),
    (WebhookFormat::Discord, "Discord: a message in a channel"),
    (WebhookFormat::Slack, "Slack: a message in a channel"),
];

pub async fn list(visit: Visit) -> PageResult {
    let user = visit.user()?;
    let webhooks = visit.app.webhooks(user, &Paging::first(500)).await?.items;
    Ok(visit.page(
        "Your webhooks",
        html! {
            (account::heading(&visit, user))
            div id="webhooks" data-live { (webhook_table(&webhooks)) }
            div.columns { section.card { h3 { "Add a webhook" } (new_webhook()) } }
        },
    ))
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (app, user) = (&visit.app, visit.user()?);
    let (webhook, deliveries) = (app.webhook(user, &id).await?, app.deliveries(user, &id, &visit.paging()?).await?);
    let api = |method, rest| Action::new(method, format!("/webhooks/{}{rest}", webhook.id));
    Ok(visit.page("A webhook", html! {
        (account::heading(&visit, user))
        section.card {
            dl {
                dt { "URL" } dd { (webhook.url) }
                dt { "Format" } dd { (webhook.format) }
                dt { "Events" } dd { (events(&webhook)) }
            }
            div.buttons.top-aligned {
                (api("POST", "/test").render_with("tested").button("Send a test", "primary"))
                (api("DELETE", "").redirect_to("/account/webhooks").confirm("Remove this webhook, and whatever has not been sent to it yet?").button("Remove", "danger"))
            }
        }
        h2 { "Deliveries" }
        div id="deliveries" data-live { (delivery_table(&deliveries.items)) (pager(&visit, deliveries.next.as_deref())) }
    }))
}

fn events(webhook: &WebhookView) -> String {
    webhook.events.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn webhook_table(webhooks: &[WebhookView]) -> Markup {
    if webhooks.is_empty() {
        return empty("No webhooks yet. A webhook tells a chat channel or a program of your results and your bots.");
    }
    table(
        html! { th { "Webhook" } th { "Last delivery" } },
        html! {
            @for webhook in webhooks {
                tr {
                    td.wraps { a.name href={ "/account/webhooks/" (webhook.id) } { (webhook.shown_url()) } small { (webhook.format) " · " (events(webhook)) } }
                    td { @match &webhook.last_delivery { Some(last) => { (status(last.status)) small { (text::relative_time(last.timestamp)) } @if let Some(error) = &last.error { small.reason.sentence { (error) } } }, None => span.muted { "none" } } }
                }
            }
        },
    )
}

fn delivery_table(deliveries: &[DeliveryView]) -> Markup {
    if deliveries.is_empty() {
        return empty("Nothing has been sent yet.");
    }
    table(
        html! { th { "Event" } th { "Result" } },
        html! {
            @for delivery in deliveries {
                tr {
                    td.wraps {
                        details id=(delivery.id) {
                            summary.unbroken { (delivery.event) }
                            pre { (serde_json::to_string_pretty(&delivery.data).unwrap_or_default()) }
                        }
                        small { (text::relative_time(delivery.timestamp)) }
                    }
                    td.wraps {
                        (status(delivery.status)) " " span.muted { (text::pluralised(delivery.attempts.into(), "attempt", "attempts")) }
                        @if let Some(error) = &delivery.error { small.sentence { (error) } }
                        @if let Some(next) = delivery.next_attempt_at.filter(|_| delivery.attempts > 0) { small { "Next attempt " (text::relative_time(next)) } }
                    }
                }
            }
        },
    )
}

fn new_webhook() -> Markup {
    Action::new("POST", "/webhooks").render_with("webhook").form(html! {
        (field("URL", "Only you see it.", html! { input type="url" name="url" required placeholder="https://…" autocomplete="off"; }))
        (field("Format", "", html! { select name="format" { @for (format, label) in FORMATS { option value=(format) { (label) } } } }))
        @for event in EventType::value_variants() {
            label.check {
                input type="checkbox" name="events" value=(event) data-type="item" checked;
                span { (event) small { @if let Some(help) = event.to_possible_value().as_ref().and_then(|value| value.get_help()) { (help) } } }
            }
        }
        button.primary { "Add" }
    })
}
