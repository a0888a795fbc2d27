//! The public record of a tournament's rulings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::game::whole_number;
use crate::protocol::Timestamp;
use crate::service::lookup::{find_match, find_tournament};
use crate::service::{App, Error, Page, Paging, Result, Viewer};
use crate::store::{Conn, PastStanding, Ruling, RulingAction, RulingId, TournamentId, Window};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RulingView {
    #[schema(value_type = i64)]
    pub id: RulingId,
    #[schema(value_type = String)]
    pub tournament: Uuid,
    pub tournament_name: String,
    pub action: RulingAction,
    pub reason: String,
    pub bot: Option<String>,
    #[serde(rename = "match")]
    #[schema(value_type = Option<String>)]
    pub match_id: Option<Uuid>,
    /// The user who made it.
    pub by: String,
    pub created_at: Timestamp,
    /// The matches that no longer count because of it.
    pub set_aside: Vec<String>,
    pub standings_before: Vec<StandingBefore>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct StandingBefore {
    pub rank: u32,
    pub bot: String,
    #[serde(serialize_with = "whole_number")]
    pub points: f64,
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
}

async fn page(db: &mut Conn, id: TournamentId, window: Window) -> Result<Page<RulingView>> {
    let page = Page::of(db.rulings(id, window).await?, window, |ruling| ruling.id.0);
    let set_aside = db.matches_set_aside_by(page.items.iter().map(|ruling| ruling.id).collect()).await?;
    let (tournament, entries) = (db.tournament(id).await?, db.entries(id).await?);
    let row = |(rank, PastStanding { entrant, points, wins, draws, losses })| {
        Some(StandingBefore { rank, bot: entries.get(entrant)?.bot.clone(), points, wins, draws, losses })
    };
    Ok(page.map(|Ruling { id, user, action, reason, bot, match_uuid, created_at, table_before }| RulingView {
        id,
        tournament: tournament.uuid,
        tournament_name: tournament.name.clone(),
        action,
        reason,
        bot,
        match_id: match_uuid,
        by: user,
        created_at,
        set_aside: set_aside.iter().filter(|(ruling_id, _)| *ruling_id == id).map(|(_, uuid)| uuid.clone()).collect(),
        standings_before: (1..).zip(table_before.0).filter_map(row).collect(),
    }))
}

impl App {
    /// Newest first.
    pub async fn rulings(&self, viewer: Viewer<'_>, id: &str, paging: &Paging) -> Result<Page<RulingView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let tournament = find_tournament(&mut db, viewer, id).await?;
        page(&mut db, tournament.id, window).await
    }

    pub(super) async fn ruling(&self, tournament_id: TournamentId, id: RulingId) -> Result<RulingView> {
        let only_it = Window { after: Some(id.0 + 1), limit: 2 };
        let found = page(&mut self.store.snapshot().await?, tournament_id, only_it).await?.items.pop();
        found.ok_or_else(|| Error::Internal("a ruling's row vanished".to_owned()))
    }

    /// The ruling that keeps a match from counting, if there is one.
    pub async fn ruling_on_match(&self, viewer: Viewer<'_>, id: &str) -> Result<Option<RulingAction>> {
        let mut db = self.store.read().await?;
        let stored = find_match(&mut db, viewer, id).await?;
        Ok(db.set_aside_among(vec![stored.id]).await?.remove(&stored.id))
    }
}
