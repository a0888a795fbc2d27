//! Webhooks. An event is stored by the transaction that causes it, and a job sends it later, so no match ever waits
//! for a receiver.

mod bodies;
mod events;
mod manage;
mod send;
mod views;

pub use events::{bot_paused, contest_closed, contest_finished, tournament_ended, versions_placed};
pub use manage::{MadeWebhook, WebhookForm};
pub use views::{DeliveryStatus, DeliveryView, WebhookView};
