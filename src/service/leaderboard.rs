//! A game's leaderboard: as one ranking for programs, and with provisional ratings set apart for people.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bots::NotPlaying;
use super::capacity::Capacity;
use super::{App, Figures, Page, Paging, Result, now};
use crate::game::GameId;
use crate::store::{Bot, Conn};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Ranked {
    pub rank: u32,
    pub bot: String,
    /// `null` for a built-in player.
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_display_name: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    /// The chance, from 0 to 1, that it is truly stronger than the next row; `null` in the last, and between fixed ratings.
    pub chance_above_next: Option<f64>,
}

/// A bot whose rating is provisional, or whose new version has none yet.
pub struct BeingPlaced {
    pub bot: String,
    pub owner: Option<String>,
    pub figures: Figures,
    /// The rating of its last version that had one.
    pub last_rating: Option<f64>,
    pub not_playing: Option<NotPlaying>,
}

async fn with_figures(db: &mut Conn, bots: Vec<Bot>) -> Result<Vec<(Figures, Bot)>> {
    let versions = db.versions_with_ids(bots.iter().map(|bot| bot.version.id).collect()).await?;
    let versions: HashMap<_, _> = versions.into_iter().map(|version| (version.id, version)).collect();
    Ok(bots.into_iter().map(|bot| (Figures::of(&versions[&bot.version.id]), bot)).collect())
}

fn by_rank((figures, bot): (Figures, Bot)) -> Ranked {
    let (rank, chance_above_next) = (bot.standing.rank.unwrap_or(0), bot.standing.chance_above_next_rank);
    Ranked {
        rank,
        bot: bot.name,
        owner: bot.owner,
        owner_display_name: bot.owner_display_name,
        figures,
        chance_above_next,
    }
}

fn by_place((figures, bot): (Figures, Bot)) -> Ranked {
    Ranked {
        rank: bot.standing.place.unwrap_or(0),
        chance_above_next: bot.standing.chance_above_next_place,
        ..by_rank((figures, bot))
    }
}

impl App {
    /// The current versions that have a rating, by the low end of their intervals.
    pub async fn leaderboard(&self, game: GameId, paging: &Paging) -> Result<Page<Ranked>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let bots = db.ranked_bots(game, window).await?;
        let rows = with_figures(&mut db, bots).await?.into_iter().map(by_rank).collect();
        Ok(Page::of(rows, window, |row: &Ranked| row.rank.into()))
    }

    /// The same without provisional ratings. Ranks and chances count these rows alone.
    pub async fn placed(&self, game: GameId, paging: &Paging) -> Result<Page<Ranked>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let bots = db.placed_bots(game, window).await?;
        let rows = with_figures(&mut db, bots).await?.into_iter().map(by_place).collect();
        Ok(Page::of(rows, window, |row: &Ranked| row.rank.into()))
    }

    /// The leader and the best registered bots, which a dozen built-in players would otherwise push out of a short list.
    pub async fn best_placed(&self, game: GameId, most: usize) -> Result<Vec<Ranked>> {
        let mut db = self.store.snapshot().await?;
        let bots = db.best_placed_bots(game, most).await?;
        Ok(with_figures(&mut db, bots).await?.into_iter().map(by_place).collect())
    }

    /// At most `limit` rows: those of `best_placed`, where registered bots with provisional ratings come before the
    /// built-in players that would fill the list. A new club has no others.
    pub async fn short_leaderboard(&self, game: GameId, limit: i64) -> Result<(Vec<Ranked>, Vec<BeingPlaced>)> {
        Paging::first(limit).window()?;
        let limit = limit as usize;
        let kept =
            self.best_placed(game, limit).await?.iter().filter(|row| row.rank == 1 || row.owner.is_some()).count();
        let mut provisional = self.being_placed(game, limit).await?;
        provisional.retain(|row| row.owner.is_some() && row.figures.rating.is_some());
        provisional.truncate(limit - kept);
        Ok((self.best_placed(game, limit - provisional.len()).await?, provisional))
    }

    /// Those that `placed` leaves out: new versions of rated bots first, then by rank.
    pub async fn being_placed(&self, game: GameId, most: usize) -> Result<Vec<BeingPlaced>> {
        let mut db = self.store.snapshot().await?;
        let bots = db.bots_being_placed(game, most).await?;
        if bots.is_empty() {
            return Ok(Vec::new());
        }
        let capacity = Capacity::of(&mut db, bots.clone(), now()).await?;
        let row = |(figures, bot): (Figures, Bot)| BeingPlaced {
            not_playing: NotPlaying::of(&capacity, &bot, false),
            bot: bot.name,
            owner: bot.owner,
            figures,
            last_rating: bot.standing.last_rating,
        };
        Ok(with_figures(&mut db, bots).await?.into_iter().map(row).collect())
    }
}
