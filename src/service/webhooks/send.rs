//! One attempt at a delivery, and when to make the next.

use std::time::Duration;

use super::bodies::body;
use super::events::Event;
use super::views::message_id;
use crate::player::remote::{Receipt, Signer};
use crate::service::{App, Result, now};
use crate::store::{Attempt, Delivery, Webhook};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_hours(6);
/// With those pauses, the last comes about 39 hours after the first.
const MOST_ATTEMPTS: u32 = 20;
/// By Standard Webhooks, this is how a receiver says that it wants no more.
const GONE: u16 = 410;

/// The pause after failed attempt number `attempt`, counted from 1. `None` gives up.
fn pause_after(attempt: u32, receipt: &Receipt) -> Option<Duration> {
    let is_worth_repeating = receipt.error.is_some() && receipt.status != Some(GONE) && attempt < MOST_ATTEMPTS;
    is_worth_repeating
        .then(|| (FIRST_PAUSE * (1 << (attempt - 1))).max(receipt.retry_after.unwrap_or_default()).min(LONGEST_PAUSE))
}

impl App {
    /// Gives the delivery as it stands afterwards, or `None` if its webhook has been deleted.
    pub async fn attempt_delivery(&self, delivery: &Delivery) -> Result<Option<Delivery>> {
        let Some(webhook) = self.store.read().await?.webhook(delivery.webhook_id).await? else { return Ok(None) };
        let (at, receipt) = (now(), self.post(&webhook, delivery).await);
        // A test is never queued, so it is not repeated.
        let pause = delivery.next_attempt_at.and(pause_after(delivery.attempts + 1, &receipt));
        metrics::counter!("botyard_webhook_attempts_total", "ok" => receipt.error.is_none().to_string()).increment(1);
        let attempt = Attempt {
            at,
            http_status: receipt.status.map(u32::from),
            error: receipt.error,
            next_attempt_at: pause.map(|pause| now().plus_ms(pause.as_millis() as i64)),
        };
        let mut tx = self.store.autocommit().await?;
        let stored = tx.record_attempt(delivery.id, &attempt).await?;
        tx.commit().await?;
        Ok(stored)
    }

    async fn post(&self, webhook: &Webhook, delivery: &Delivery) -> Receipt {
        let (Some(event), Ok(url), Ok(secret)) = (Event::of(delivery), webhook.url.parse(), webhook.secret.parse())
        else {
            return Receipt::failed("what is stored for it is damaged");
        };
        let body = body(
            webhook.format,
            &event,
            delivery.created_at,
            self.policy.public_url.as_ref().unwrap_or(&webhook.origin),
        );
        self.caller.post_message(&url, &Signer(vec![secret]), message_id(delivery), body.to_string()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_from_two_seconds_and_end_after_39_hours() {
        let down = Receipt::failed("down");
        let pauses: Vec<_> =
            (1..).map_while(|attempt| pause_after(attempt, &down)).map(|pause| pause.as_secs()).collect();
        assert_eq!((&pauses[..4], pauses.len(), pauses.iter().sum::<u64>() / 3_600), (&[2, 4, 8, 16][..], 19, 39));
        let asks_for = |seconds| Receipt { retry_after: Some(Duration::from_secs(seconds)), ..Receipt::failed("busy") };
        assert_eq!(pause_after(1, &asks_for(30)), Some(Duration::from_secs(30)));
        assert_eq!(pause_after(1, &asks_for(1_000_000)), Some(LONGEST_PAUSE));
        assert_eq!(pause_after(1, &Receipt { status: Some(GONE), ..down }), None);
    }
}
