//! A tournament's meetings, as they are shown.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::pairing::{Format, goes_through};
use crate::service::lookup::find_tournament;
use crate::service::{App, Page, Paging, Result, Viewer};
use crate::store::{Entry, MeetingRow};

/// A cell of the crosstable, or a tie in the bracket. Pairs of figures follow `bots`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct MeetingView {
    pub round: u32,
    /// One bot is a bye.
    pub bots: Vec<String>,
    pub planned: u32,
    pub finished: u32,
    /// Of `finished`, those without a result.
    #[serde(default)] // Release 0.1.0 sends neither this, `walkovers` nor `forfeits`.
    #[schema(required = true)]
    pub unplayed: u32,
    pub points: [f64; 2],
    pub wins: [u32; 2],
    pub draws: u32,
    /// Matches lost without play.
    #[serde(default)]
    #[schema(required = true)]
    pub walkovers: [u32; 2],
    /// Matches lost by forfeit.
    #[serde(default)]
    #[schema(required = true)]
    pub forfeits: [u32; 2],
    /// In a knockout, who goes on.
    pub winner: Option<String>,
}

impl MeetingView {
    pub fn has_results(&self) -> bool {
        self.finished > self.unplayed
    }

    /// What its score does not show, such as `2 walkovers, 1 unplayed`. It is empty if every match was played out.
    pub fn remarks(&self) -> String {
        let kinds = [
            (self.walkovers.iter().sum(), "walkover", "walkovers"),
            (self.forfeits.iter().sum(), "forfeit", "forfeits"),
            (self.unplayed, "unplayed", "unplayed"),
        ];
        let counted = kinds.into_iter().filter(|(count, ..)| *count > 0);
        let words = counted.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }));
        words.collect::<Vec<_>>().join(", ")
    }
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
        let out: Vec<_> = (0..plan.entrants).map(|entrant| entries.get(&entrant).is_some_and(Entry::is_out)).collect();
        let winner =
            |row: &MeetingRow| goes_through(&plan, &out, &row.meeting()).filter(|_| plan.format == Format::Knockout);
        Ok(page.map(|row| MeetingView {
            round: row.round,
            bots: row.entrants().map(name).collect(),
            planned: row.planned,
            finished: row.finished,
            unplayed: row.unplayed,
            points: plan.scores_of(&row.meeting()),
            wins: row.score.wins,
            draws: row.score.draws,
            walkovers: [row.score.walkovers[1], row.score.walkovers[0]],
            forfeits: row.score.forfeits,
            winner: winner(&row).map(name),
        }))
    }
}
