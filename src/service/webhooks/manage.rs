//! Adding, listing, testing and removing one's webhooks.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::events::Event;
use super::{DeliveryView, WebhookView};
use crate::player::remote::{BotUrl, Secret};
use crate::protocol::FaultKind;
use crate::service::lookup::write_as;
use crate::service::{App, Error, Page, Paging, Result, names, now};
use crate::store::{Conn, EventType, Json, User, Webhook, WebhookFormat, WebhookId, Window};

const MOST_PER_USER: usize = 20;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookForm {
    pub url: String,
    #[schema(min_items = 1)]
    pub events: Vec<EventType>,
    pub format: Option<WebhookFormat>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MadeWebhook {
    #[serde(flatten)]
    pub webhook: WebhookView,
    /// What its requests are signed with. Shown only this once.
    pub secret: String,
}

fn no_webhook(id: &str) -> Error {
    Error::NotFound(format!("you have no webhook {}", names::quoted(id)))
}

async fn find_webhook(db: &mut Conn, user: &User, id: &str) -> Result<Webhook> {
    let uuid: Option<Uuid> = id.trim().parse().ok();
    db.webhooks_of(user.id).await?.into_iter().find(|webhook| Some(webhook.uuid) == uuid).ok_or_else(|| no_webhook(id))
}

async fn view(db: &mut Conn, webhook: Webhook) -> Result<WebhookView> {
    let last = db.deliveries(webhook.id, Window::first(1)).await?.pop();
    Ok(WebhookView::of(webhook, last))
}

impl App {
    /// `origin` is the site's address.
    pub async fn add_webhook(&self, user: &User, form: WebhookForm, origin: String) -> Result<MadeWebhook> {
        let (url, mut events): (BotUrl, _) = (form.url.parse().map_err(Error::in_field("url"))?, form.events);
        events.sort_unstable();
        events.dedup();
        if events.is_empty() {
            return Err(Error::invalid("events", "choose at least one"));
        }
        self.request_limits.probe(user)?;
        // A name that does not resolve now may do so later. The guard is asked again at every attempt.
        if let Some(fault) =
            self.caller.reason_to_refuse(&url).await.filter(|fault| fault.kind == FaultKind::BlockedAddress)
        {
            return Err(Error::invalid("url", fault.detail));
        }
        let webhook = Webhook {
            id: WebhookId::default(),
            uuid: Uuid::now_v7(),
            user_id: user.id,
            url: url.expose().to_owned(),
            events: Json(events),
            format: form.format.unwrap_or_default(),
            secret: Secret::random_text(),
            origin,
            created_at: now(),
        };
        let mut tx = write_as(&self.store, user).await?;
        if tx.webhooks_of(user.id).await?.len() >= MOST_PER_USER {
            return Err(Error::Conflict(format!(
                "you have {MOST_PER_USER} webhooks, the most that a user may: remove one first"
            )));
        }
        tx.insert_webhook(&webhook).await?;
        tx.commit().await?;
        Ok(MadeWebhook { secret: webhook.secret.clone(), webhook: WebhookView::of(webhook, None) })
    }

    /// Oldest first.
    pub async fn webhooks(&self, user: &User, paging: &Paging) -> Result<Page<WebhookView>> {
        let (mut db, mut views) = (self.store.snapshot().await?, Vec::new());
        for webhook in db.webhooks_of(user.id).await? {
            views.push(view(&mut db, webhook).await?);
        }
        Page::slice(views, paging)
    }

    pub async fn webhook(&self, user: &User, id: &str) -> Result<WebhookView> {
        let mut db = self.store.snapshot().await?;
        let webhook = find_webhook(&mut db, user, id).await?;
        view(&mut db, webhook).await
    }

    /// Newest first.
    pub async fn deliveries(&self, user: &User, id: &str, paging: &Paging) -> Result<Page<DeliveryView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let webhook = find_webhook(&mut db, user, id).await?;
        Ok(Page::of(db.deliveries(webhook.id, window).await?, window, |delivery| delivery.id.0).map(Into::into))
    }

    /// Sends `webhook.test` once, and waits for the answer.
    pub async fn test_webhook(&self, user: &User, id: &str) -> Result<DeliveryView> {
        self.request_limits.probe(user)?;
        let mut tx = write_as(&self.store, user).await?;
        let webhook = find_webhook(&mut tx, user, id).await?;
        let delivery = Event::Test { id: webhook.uuid }.store_for(&mut tx, &webhook).await?;
        tx.commit().await?;
        self.attempt_delivery(&delivery).await?.map(Into::into).ok_or_else(|| no_webhook(id))
    }

    pub async fn delete_webhook(&self, user: &User, id: &str) -> Result<()> {
        let mut tx = write_as(&self.store, user).await?;
        let webhook = find_webhook(&mut tx, user, id).await?;
        tx.delete_webhook(webhook.id).await?;
        Ok(tx.commit().await?)
    }
}
