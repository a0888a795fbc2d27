//! A contest's practice leaderboard, and the first places of its final.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::pairing::ranking::is_provisional;
use crate::service::lookup::find_contest;
use crate::service::{App, Page, Paging, Result, Viewer};
use crate::store::{ContestEntry, FinalResult, PracticeRating, PracticeRow};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PracticeStanding {
    /// By rating, among the entries and the built-in players.
    pub rank: u32,
    /// Among the entries alone; `null` for a built-in player.
    pub place: Option<u32>,
    pub bot: String,
    /// `null` for a built-in player.
    pub owner: Option<String>,
    pub version: u32,
    pub rating: f64,
    /// The ends of the 95% interval.
    pub low: f64,
    pub high: f64,
    /// Whether the interval is still wide.
    pub provisional: bool,
    pub matches: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// The chance, from 0 to 1, that it is truly stronger than the next row; `null` in the last, and between fixed ratings.
    pub chance_above_next: Option<f64>,
}

/// An entry that played the final.
pub struct Placed {
    pub bot: String,
    pub owner: String,
    pub version: u32,
    pub result: FinalResult,
}

impl From<PracticeRow> for PracticeStanding {
    fn from(PracticeRow { bot, owner, version, rating: row }: PracticeRow) -> Self {
        let PracticeRating { rank, place, rating, low, high, wins, draws, losses, chance_above_next, .. } = row;
        let (matches, provisional) = (row.matches(), is_provisional(&row.rated(), row.matches()));
        Self {
            rank,
            place,
            bot,
            owner,
            version,
            rating,
            low,
            high,
            provisional,
            matches,
            wins,
            draws,
            losses,
            chance_above_next,
        }
    }
}

impl App {
    /// The entries that have a practice match, and the built-in players of known rating.
    pub async fn practice_leaderboard(
        &self,
        viewer: Viewer<'_>,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<PracticeStanding>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let contest = find_contest(&mut db, viewer, id).await?;
        Ok(Page::of(db.practice_leaderboard(contest.id, window).await?, window, |row| row.rating.rank.into())
            .map(Into::into))
    }

    /// As they stood when the contest last finished.
    pub async fn first_places(&self, viewer: Viewer<'_>, id: &str, most: usize) -> Result<Vec<Placed>> {
        let mut db = self.store.snapshot().await?;
        let contest = find_contest(&mut db, viewer, id).await?;
        let placed =
            |ContestEntry { bot, owner, version, result, .. }| Some(Placed { bot, owner, version, result: result?.0 });
        Ok(db.best_entries(contest.id, most).await?.into_iter().filter_map(placed).collect())
    }
}
