//! What owners send about their bots. A server refuses keys that it does not know, so the commands leave out keys
//! added since release 0.1.0 unless they have a value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::CodeForm;
use crate::game::GameId;
use crate::service::limits::LimitsPatch;
use crate::service::patch::nullable;
use crate::service::{Error, Result};
use crate::store::BotSettings;

/// Header values by name; `None` removes a header.
pub type HeadersPatch = BTreeMap<String, Option<String>>;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Registration {
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
    pub name: String,
    pub game: GameId,
    /// Without this or `code`, the bot fetches its decisions from `GET /me/turns`.
    pub url: Option<String>,
    /// For the server to run, in place of `url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeForm>,
    /// For a bot that already checks signatures: `whsec_` and 24 to 64 bytes in base64. Without it, one is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// Sent with every call, such as `Authorization`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>)]
    pub headers: Option<HeadersPatch>,
    pub limits: Option<LimitsPatch>,
    /// Whether requests hold `after`.
    pub after: Option<bool>,
    /// The ladder's share of the daily calls, 0 to 1.
    #[schema(minimum = 0, maximum = 1)]
    pub ladder_share: Option<f64>,
    /// The share for other people's tournaments and challenges, 0 to 1; 0 refuses them.
    #[schema(minimum = 0, maximum = 1)]
    pub guest_share: Option<f64>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BotPatch {
    pub limits: Option<LimitsPatch>,
    pub after: Option<bool>,
    /// `null` is half until the rating has settled, then a tenth.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 1)]
    pub ladder_share: Option<Option<f64>>,
    #[schema(minimum = 0, maximum = 1)]
    pub guest_share: Option<f64>,
    /// Sets the headers that it names. `null` as a value removes that header, and in place of the object all of them.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>)]
    pub headers: Option<Option<HeadersPatch>>,
    /// A paused bot finishes its started matches, and loses its other tournament matches by walkover. `false` also
    /// ends a pause for faults or for the host's quota.
    pub paused: Option<bool>,
    /// This key is read only so that its refusal can say what to do instead.
    #[schema(ignore)]
    pub url: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewVersion {
    /// By default, the current version's.
    pub url: Option<String>,
    /// Needed for an uploaded bot, and refused for any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeForm>,
}

impl Registration {
    pub(super) fn settings(&self) -> BotPatch {
        let Self { limits, after, ladder_share, guest_share, .. } = *self;
        BotPatch { limits, after, ladder_share: Some(ladder_share), guest_share, ..BotPatch::default() }
    }
}

impl BotPatch {
    pub(super) fn only_pauses(&self) -> bool {
        matches!(
            self,
            Self {
                limits: None,
                after: None,
                ladder_share: None,
                guest_share: None,
                headers: None,
                url: None,
                paused: _
            }
        )
    }

    /// Refuses the settings that are about calls over HTTP.
    pub(super) fn ensure_fits_an_upload(&self) -> Result<()> {
        if self.limits.is_some_and(|limits| {
            [
                limits.rate.flatten().is_some(),
                limits.concurrency.flatten().is_some(),
                limits.daily_calls.flatten().is_some(),
            ]
            .contains(&true)
        }) {
            return Err(Error::invalid("limits", "an uploaded bot is limited by its owner's CPU time, not by calls"));
        }
        if self.headers.iter().flatten().any(|headers| !headers.is_empty()) {
            return Err(needless_headers());
        }
        Ok(())
    }

    pub(super) fn over(&self, old: BotSettings) -> Result<BotSettings> {
        let share = |field, share: f64| {
            if (0.0..=1.0).contains(&share) {
                Ok(share)
            } else {
                Err(Error::invalid(field, format!("give a share from 0 to 1, not {share}")))
            }
        };
        Ok(BotSettings {
            limits: self.limits.unwrap_or_default().over("limits", old.limits)?,
            auto_concurrency: old.auto_concurrency && self.limits.is_none_or(|limits| limits.concurrency.is_none()),
            after: self.after.unwrap_or(old.after),
            ladder_share: self
                .ladder_share
                .unwrap_or(old.ladder_share)
                .map(|given| share("ladder_share", given))
                .transpose()?,
            guest_share: share("guest_share", self.guest_share.unwrap_or(old.guest_share))?,
        })
    }
}

pub(super) fn needless_headers() -> Error {
    Error::invalid("headers", "a bot without a URL is never called, so it needs none")
}
