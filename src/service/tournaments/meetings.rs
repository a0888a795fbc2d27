//! A tournament's meetings, as they are shown.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::pairing::Format;
use crate::service::lookup::find_tournament;
use crate::service::{App, Page, Paging, Result, Viewer};
use crate::store::MeetingRow;

/// A cell of the crosstable, or a tie in the bracket. Pairs of figures follow `bots`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct MeetingView {
    pub round: u32,
    /// One bot is a bye.
    pub bots: Vec<String>,
    pub planned: u32,
    pub finished: u32,
    pub points: [f64; 2],
    pub wins: [u32; 2],
    pub draws: u32,
    /// In a knockout, who goes on.
    pub winner: Option<String>,
}

impl App {
    /// In the order in which they were paired, or its reverse.
    pub async fn meetings(
        &self,
        viewer: Viewer<'_>,
        id: &str,
        paging: &Paging,
        newest_first: bool,
    ) -> Result<Page<MeetingView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let tournament = find_tournament(&mut db, viewer, id).await?;
        let page = Page::of(db.page_of_meetings(tournament.id, window, newest_first).await?, window, |row| row.id.0);
        let entries = db.entries_of(tournament.id, page.items.iter().flat_map(MeetingRow::entrants).collect()).await?;
        let plan = tournament.rules.plan(db.count_entries(tournament.id).await?);
        let name = |entrant: usize| entries[&entrant].bot.clone();
        Ok(page.map(|row| MeetingView {
            round: row.round,
            bots: row.entrants().map(name).collect(),
            planned: row.planned,
            finished: row.finished,
            points: plan.scores_of(&row.meeting()),
            wins: row.score.wins,
            draws: row.score.draws,
            winner: (plan.format == Format::Knockout).then(|| plan.winner_of(&row.meeting()).map(name)).flatten(),
        }))
    }
}
