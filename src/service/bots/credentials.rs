//! A bot's signing secrets and headers: changing them, and getting the change to running matches.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::forms::HeadersPatch;
use crate::player::remote::{CustomHeaders, Secret};
use crate::protocol::Timestamp;
use crate::service::lookup::{lock_bot, owned_by};
use crate::service::state::in_grace;
use crate::service::{App, Error, Result, now};
use crate::store::{Json, Secrets, User};

/// How long a secret is still signed with after a rotation has replaced it.
const GRACE_MS: i64 = 24 * 3_600_000;
/// How many secrets can be in their grace at once. Each makes the signature header longer.
const MOST_IN_GRACE: usize = 10;
/// Every process reads its bots' settings this often, in case it has missed the news of a change.
pub const FOLLOW_SETTINGS_EVERY: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Rotated {
    pub secret: String,
    /// Until then, requests also carry the old secret's signature.
    pub previous_until: Timestamp,
}

/// A new bot's secrets, with the one that its owner chose or else a random one.
pub(super) fn first_secrets(chosen: Option<&str>, headers: Option<&HeadersPatch>) -> Result<Secrets> {
    let current = chosen.map_or_else(|| Ok(Secret::random_text()), Secret::checked_text);
    let mut secrets = Secrets {
        current: current.map_err(Error::in_field("secret"))?,
        previous: None,
        earlier: Vec::new(),
        headers: BTreeMap::new(),
    };
    headers.into_iter().try_for_each(|patch| patch_headers(&mut secrets, Some(patch)))?;
    Ok(secrets)
}

/// Sets or removes the headers that `patch` names; `None` removes them all.
pub(super) fn patch_headers(secrets: &mut Secrets, patch: Option<&HeadersPatch>) -> Result<()> {
    let Some(patch) = patch else {
        secrets.headers.clear();
        return Ok(());
    };
    let given: Vec<_> = patch.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))).collect();
    CustomHeaders::new(given.iter().copied()).map_err(Error::in_field("headers"))?;
    for name in patch.keys() {
        secrets.headers.remove(&name.to_ascii_lowercase());
    }
    secrets.headers.extend(given.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned())));
    CustomHeaders::new(&secrets.headers).map(drop).map_err(Error::in_field("headers"))
}

impl App {
    pub async fn rotate_secret(&self, user: &User, name: &str) -> Result<Rotated> {
        let mut tx = self.store.write_for(user.id).await?;
        let mut bot = owned_by(user, lock_bot(&mut tx, name).await?)?;
        let old =
            bot.secrets.ok_or_else(|| Error::Conflict(format!("{} is uploaded, so it needs no secret", bot.name)))?.0;
        let rotated = Rotated { secret: Secret::random_text(), previous_until: now().plus_ms(GRACE_MS) };
        bot.secrets = Some(Json(Secrets {
            earlier: in_grace(&old).take(MOST_IN_GRACE - 1).cloned().collect(),
            previous: Some((old.current, rotated.previous_until)),
            current: rotated.secret.clone(),
            headers: old.headers,
        }));
        tx.update_bot(&bot).await?;
        tx.commit().await?;
        // The owner may install the secret the moment they have it, so every worker must have it first.
        tokio::time::sleep(FOLLOW_SETTINGS_EVERY * 5 / 4).await;
        Ok(rotated)
    }
}
