//! Users' webhooks.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;
use uuid::Uuid;

use super::arguments::encoded_by_sqlx;
use super::columns::UuidText;
use super::sql::sql;
use super::{Conn, Json, Result, Transaction, UserId, WebhookId};
use crate::protocol::{Timestamp, display_as_serialized};

/// What a webhook can ask to be told of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, ValueEnum)]
pub enum EventType {
    /// A tournament that you organise has finished.
    #[serde(rename = "tournament.finished")]
    #[value(name = "tournament.finished")]
    TournamentFinished,
    /// A contest that you organise has reached its deadline.
    #[serde(rename = "contest.closed")]
    #[value(name = "contest.closed")]
    ContestClosed,
    /// A contest that you organise has its results.
    #[serde(rename = "contest.finished")]
    #[value(name = "contest.finished")]
    ContestFinished,
    /// A bot of yours has been paused.
    #[serde(rename = "bot.paused")]
    #[value(name = "bot.paused")]
    BotPaused,
    /// A version of a bot of yours gets a place on the leaderboard, for the first time.
    #[serde(rename = "bot.ranked")]
    #[value(name = "bot.ranked")]
    BotRanked,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum WebhookFormat {
    /// The event as JSON, for a program.
    #[default]
    Plain,
    /// A message for a Discord channel's webhook.
    Discord,
    /// A message for a Slack channel's incoming webhook.
    Slack,
}
encoded_by_sqlx!(WebhookFormat);
display_as_serialized!(EventType, WebhookFormat);

#[derive(Clone, FromRow)]
pub struct Webhook {
    pub id: WebhookId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub user_id: UserId,
    pub url: String,
    pub events: Json<Vec<EventType>>,
    pub format: WebhookFormat,
    pub secret: String,
    /// The site's address as its owner knew it.
    pub origin: String,
    pub created_at: Timestamp,
}

impl Conn {
    /// Oldest first.
    pub async fn webhooks_of(&mut self, user_id: UserId) -> Result<Vec<Webhook>> {
        self.all(sql!("SELECT * FROM webhooks WHERE user_id = ? ORDER BY id", user_id)).await
    }

    pub async fn webhook(&mut self, id: WebhookId) -> Result<Option<Webhook>> {
        self.first(sql!("SELECT * FROM webhooks WHERE id = ?", id)).await
    }
}

/// The owner must be locked for both of these.
impl Transaction {
    pub async fn insert_webhook(&mut self, new: &Webhook) -> Result<()> {
        let insert = "INSERT INTO webhooks (uuid, user_id, url, events, format, secret, origin, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let Webhook { uuid, user_id, url, events, format, secret, origin, created_at, .. } = new;
        self.run(sql!(insert, uuid, user_id, url, events, format, secret, origin, created_at)).await.map(drop)
    }

    /// Any delivery that is being stored or sent at this moment is left for `forget_deliveries_before`.
    pub async fn delete_webhook(&mut self, id: WebhookId) -> Result<()> {
        let delete =
            "DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE webhook_id = ? {skip locked})";
        self.run(sql!(delete, id)).await?;
        self.run(sql!("DELETE FROM webhooks WHERE id = ?", id)).await.map(drop)
    }
}
