//! What pages need besides a name: a user's display name, and where a removed bot can still be found.

use std::collections::HashMap;

use super::lookup::{find_contest, find_tournament};
use super::{App, Result, Viewer};
use crate::store::BotId;

fn placeholders(removed: Vec<(String, BotId)>) -> HashMap<String, String> {
    removed.into_iter().map(|(name, id)| (name, id.placeholder())).collect()
}

impl App {
    /// By user name, for those who have one.
    pub async fn display_names(&self, users: Vec<&str>) -> Result<HashMap<String, String>> {
        Ok(self.store.read().await?.display_names(users).await?)
    }

    /// The placeholders of the entrants that have been removed, by the names that they had.
    pub async fn removed_from_tournament(&self, viewer: Viewer<'_>, id: &str) -> Result<HashMap<String, String>> {
        let mut db = self.store.read().await?;
        let id = find_tournament(&mut db, viewer, id).await?.id;
        Ok(placeholders(db.removed_from_tournament(id).await?))
    }

    pub async fn removed_from_contest(&self, viewer: Viewer<'_>, id: &str) -> Result<HashMap<String, String>> {
        let mut db = self.store.read().await?;
        let id = find_contest(&mut db, viewer, id).await?.id;
        Ok(placeholders(db.removed_from_contest(id).await?))
    }
}
