//! What the site says of itself: its name, its announcement and whom to ask.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::patch::nullable;
use super::{App, Result, names, require_admin};
use crate::store::User;

pub const MAX_ANNOUNCEMENT_CHARS: usize = 1_000;

#[derive(Serialize, ToSchema)]
pub struct Site {
    pub name: String,
    /// Markdown, shown at the top of every page.
    pub announcement: Option<String>,
    /// Whom to ask, as for a forgotten password.
    pub contact: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SitePatch {
    /// An empty text shows none, and `null` goes back to the server's `--announcement`.
    #[serde(default, deserialize_with = "nullable")]
    #[schema(max_length = 1000)]
    pub announcement: Option<Option<String>>,
}

impl App {
    pub fn site(&self) -> Site {
        let announcement = self.announcement.lock().clone().or_else(|| self.policy.announcement.clone());
        Site {
            name: self.policy.site_name.clone().unwrap_or_else(|| "botyard".to_owned()),
            announcement: announcement.filter(|text| !text.is_empty()),
            contact: self.policy.contact.clone(),
        }
    }

    pub async fn update_site(&self, admin: &User, patch: SitePatch) -> Result<Site> {
        require_admin(admin)?;
        if let Some(given) = patch.announcement {
            let markdown = given.map(|text| names::text("announcement", &text, MAX_ANNOUNCEMENT_CHARS)).transpose()?;
            let mut tx = self.store.write_for(admin.id).await?;
            tx.set_announcement(markdown.as_deref()).await?;
            tx.commit().await?;
            self.follow_announcement().await?;
        }
        Ok(self.site())
    }

    /// Every page shows it, so it is kept in memory.
    pub async fn follow_announcement(&self) -> Result<()> {
        let stored = self.store.read().await?.announcement().await?;
        *self.announcement.lock() = stored;
        Ok(())
    }
}
