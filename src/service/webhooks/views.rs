//! A webhook and its deliveries, as their owner sees them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::protocol::{Timestamp, display_as_serialized};
use crate::store::{Delivery, EventType, Webhook, WebhookFormat};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct WebhookView {
    #[schema(value_type = String)]
    pub id: Uuid,
    pub url: String,
    pub events: Vec<EventType>,
    pub format: WebhookFormat,
    pub created_at: Timestamp,
    pub last_delivery: Option<DeliveryView>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    /// It has not been tried yet, or will be tried again.
    Pending,
    Delivered,
    /// It is not tried any more.
    Failed,
}
display_as_serialized!(DeliveryStatus);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DeliveryView {
    /// The `webhook-id` header, which is the same at every attempt.
    pub id: String,
    #[serde(rename = "type")]
    pub event: String,
    /// When the event happened.
    pub timestamp: Timestamp,
    #[schema(value_type = Object)]
    pub data: Value,
    pub status: DeliveryStatus,
    pub attempts: u32,
    pub last_attempt_at: Option<Timestamp>,
    pub next_attempt_at: Option<Timestamp>,
    /// Of the last attempt, as is `error`.
    pub http_status: Option<u32>,
    pub error: Option<String>,
}

pub(super) fn message_id(delivery: &Delivery) -> String {
    format!("msg_{}", delivery.uuid.simple())
}

impl WebhookView {
    /// The start and the end of the URL, for a list. A chat's URL is its secret.
    pub fn shown_url(&self) -> String {
        let letters: Vec<_> = self.url.split_once("://").map_or("", |(_, rest)| rest).chars().collect();
        if letters.len() <= 40 {
            return letters.into_iter().collect();
        }
        letters[..32].iter().chain(&['…']).chain(&letters[letters.len() - 4..]).collect()
    }

    pub(super) fn of(webhook: Webhook, last_delivery: Option<Delivery>) -> Self {
        let Webhook { uuid, url, events, format, created_at, .. } = webhook;
        Self { id: uuid, url, events: events.0, format, created_at, last_delivery: last_delivery.map(Into::into) }
    }
}

impl From<Delivery> for DeliveryView {
    fn from(delivery: Delivery) -> Self {
        let id = message_id(&delivery);
        let Delivery {
            event, data, created_at, attempts, last_attempt_at, next_attempt_at, http_status, error, ..
        } = delivery;
        let status = match (attempts, next_attempt_at, &error) {
            (0, ..) | (_, Some(_), _) => DeliveryStatus::Pending,
            (_, None, None) => DeliveryStatus::Delivered,
            (_, None, Some(_)) => DeliveryStatus::Failed,
        };
        Self {
            id,
            event,
            timestamp: created_at,
            data: data.0,
            status,
            attempts,
            last_attempt_at,
            next_attempt_at,
            http_status,
            error,
        }
    }
}
