//! `botyard webhook`

use clap::ValueEnum;
use serde_json::json;

use super::render::{one_line, or_dash};
use super::{ServerArgs, parse_id};
use crate::cli::{Outcome, output};
use crate::service::webhooks::{DeliveryStatus, DeliveryView, MadeWebhook, WebhookForm, WebhookView};
use crate::store::{EventType, WebhookFormat};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Args)]
struct Id {
    /// The webhook's id
    #[arg(value_parser = parse_id)]
    id: String,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a webhook, and print its id and its secret
    Add {
        /// Where to post
        url: String,
        /// What to send, separated by commas [default: everything]
        #[arg(long, value_delimiter = ',')]
        events: Vec<EventType>,
        /// What the receiver expects
        #[arg(long, default_value = "plain")]
        format: WebhookFormat,
    },
    /// List your webhooks
    List,
    /// Send a test event once; it exits with 1 unless that arrives
    Test(Id),
    /// List a webhook's latest deliveries
    Deliveries {
        #[command(flatten)]
        webhook: Id,
        /// How many to list
        #[arg(long, default_value_t = 20, value_name = "N")]
        limit: usize,
    },
    /// Remove a webhook, with whatever has not been sent to it yet
    Remove(Id),
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    let client = server.logged_in()?;
    match action {
        Action::Add { url, events, format } => {
            let events = if events.is_empty() { EventType::value_variants().to_vec() } else { events };
            let reply = client.post(&["webhooks"], WebhookForm { url, events, format: Some(format) }).send().await?;
            server.print_reply(&reply, |MadeWebhook { webhook, secret }| {
                if webhook.format != WebhookFormat::Plain {
                    return format!("Added the webhook {}.", webhook.id);
                }
                format!(
                    "Added the webhook {}.\nIts requests are signed with this secret, which is shown only once:\n{}",
                    webhook.id,
                    one_line(secret)
                )
            })?;
        }
        Action::List => server.print_list(
            &client.get(&["webhooks"]).items(usize::MAX).await?,
            "You have no webhooks.",
            webhook_table,
        )?,
        Action::Test(Id { id }) => {
            let reply = client.post(&["webhooks", &id, "test"], json!({})).send().await?;
            server.print_reply(&reply, |delivery: DeliveryView| match delivery.error {
                None => format!("The test arrived, and was answered with {}.", or_dash(delivery.http_status)),
                Some(error) => format!("The test failed: {}", one_line(error)),
            })?;
            return Ok(reply.read::<DeliveryView>()?.status == DeliveryStatus::Delivered);
        }
        Action::Deliveries { webhook, limit } => {
            let deliveries = client.get(&["webhooks", &webhook.id, "deliveries"]).items(limit).await?;
            server.print_list(&deliveries, "Nothing has been sent yet.", delivery_table)?;
        }
        Action::Remove(Id { id }) => {
            client.delete(&["webhooks", &id]).send().await?;
            server.print_message(json!({"id": id, "removed": true}), "Removed the webhook.")?;
        }
    }
    Ok(true)
}

fn webhook_table(webhooks: &[WebhookView]) -> String {
    let row = |webhook: &WebhookView| {
        let events = webhook.events.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let last = or_dash(webhook.last_delivery.as_ref().map(|last| last.status));
        vec![webhook.id.to_string(), one_line(webhook.shown_url()), webhook.format.to_string(), last, events]
    };
    output::table(&["Id", "URL", "Format", "Last delivery", "Events"], webhooks.iter().map(row))
}

fn delivery_table(deliveries: &[DeliveryView]) -> String {
    let row = |each: &DeliveryView| {
        vec![
            each.timestamp.to_string(),
            one_line(&each.event),
            each.status.to_string(),
            each.attempts.to_string(),
            or_dash(each.next_attempt_at),
            or_dash(each.error.as_ref()),
        ]
    };
    output::table(&["Time", "Event", "Status", "Attempts", "Next attempt", "Error"], deliveries.iter().map(row))
}
