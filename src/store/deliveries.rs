//! The events that are to be sent to webhooks, and how sending them went.

use serde_json::Value;
use sqlx::FromRow;
use uuid::Uuid;

use super::columns::{Integer, UuidText};
use super::sql::{list, sql};
use super::{Change, Conn, DeliveryId, Json, Result, Transaction, Webhook, WebhookId, Window};
use crate::protocol::Timestamp;

const KEPT_PER_WEBHOOK: i64 = 1_000;

pub struct NewDelivery<'a> {
    pub event: &'a str,
    /// The tournament or contest that it is about.
    pub about: Option<Uuid>,
    pub data: &'a Value,
    /// `None` if whoever stores it sends it too.
    pub next_attempt_at: Option<Timestamp>,
}

#[derive(Clone, FromRow)]
pub struct Delivery {
    pub id: DeliveryId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub webhook_id: WebhookId,
    pub event: String,
    pub data: Json<Value>,
    pub created_at: Timestamp,
    #[sqlx(try_from = "Integer")]
    pub attempts: u32,
    pub last_attempt_at: Option<Timestamp>,
    /// `None` once it has arrived or has been given up.
    pub next_attempt_at: Option<Timestamp>,
    #[sqlx(try_from = "Integer")]
    pub http_status: Option<u32>,
    /// Why the last attempt failed.
    pub error: Option<String>,
}

pub struct Attempt {
    pub at: Timestamp,
    pub http_status: Option<u32>,
    pub error: Option<String>,
    pub next_attempt_at: Option<Timestamp>,
}

impl Conn {
    /// Newest first.
    pub async fn deliveries(&mut self, id: WebhookId, window: Window) -> Result<Vec<Delivery>> {
        let query = "SELECT * FROM deliveries WHERE webhook_id = ? AND id < ? ORDER BY id DESC LIMIT ?";
        self.all(sql!(query, id, window.below(), window.limit)).await
    }

    /// For each webhook, its oldest delivery that is due. The webhooks that have waited longest come first.
    pub async fn due_deliveries(&mut self, now: Timestamp, most: usize) -> Result<Vec<Delivery>> {
        let query = "SELECT * FROM deliveries WHERE id IN (
                         SELECT min(d.id) FROM deliveries d JOIN webhooks w ON w.id = d.webhook_id JOIN users u ON u.id = w.user_id
                         WHERE d.next_attempt_at <= ? AND u.banned = 0 GROUP BY d.webhook_id ORDER BY min(d.next_attempt_at) LIMIT ?)
                     ORDER BY next_attempt_at";
        self.all(sql!(query, now, most)).await
    }
}

impl Transaction {
    /// It also deletes the webhook's oldest deliveries, down to those that are kept.
    pub async fn insert_delivery(
        &mut self,
        webhook: &Webhook,
        new: &NewDelivery<'_>,
        now: Timestamp,
    ) -> Result<Delivery> {
        self.announce(Change::Deliveries);
        let trim = "DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE webhook_id = ?
                    AND id <= (SELECT id FROM deliveries WHERE webhook_id = ? ORDER BY id DESC LIMIT 1 OFFSET ?) {skip locked})";
        self.run(sql!(trim, webhook.id, webhook.id, KEPT_PER_WEBHOOK - 1)).await?;
        let insert =
            "INSERT INTO deliveries (uuid, webhook_id, user_id, event, about, data, created_at, next_attempt_at)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *";
        let NewDelivery { event, about, data, next_attempt_at } = *new;
        self.one(sql!(
            insert,
            Uuid::now_v7(),
            webhook.id,
            webhook.user_id,
            event,
            about,
            Json(data),
            now,
            next_attempt_at
        ))
        .await
    }

    /// `None` if the delivery has been deleted meanwhile.
    pub async fn record_attempt(&mut self, id: DeliveryId, attempt: &Attempt) -> Result<Option<Delivery>> {
        self.announce(Change::Deliveries);
        let update = "UPDATE deliveries SET attempts = attempts + 1, last_attempt_at = ?, http_status = ?, error = ?, next_attempt_at = ?
                      WHERE id = ? RETURNING *";
        self.first(sql!(update, attempt.at, attempt.http_status, &attempt.error, attempt.next_attempt_at, id)).await
    }

    /// The deliveries about these tournaments and contests.
    pub async fn lock_deliveries_about(&mut self, events: Vec<Uuid>) -> Result<Vec<Delivery>> {
        self.all(sql!("SELECT * FROM deliveries WHERE about IN ? ORDER BY id {for update}", list(events))).await
    }

    pub async fn rewrite_delivery(&mut self, changed: &Delivery) -> Result<()> {
        let update = "UPDATE deliveries SET data = ?, error = ? WHERE id = ?";
        self.run(sql!(update, &changed.data, &changed.error, changed.id)).await.map(drop)
    }
}
