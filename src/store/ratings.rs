//! Rated results by pair, the ratings fitted to them, and each game's bookkeeping.

use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::Integer;
use super::sql::{list, rows, sql, values};
use super::{BotId, Change, Conn, Result, Transaction, VersionId, Window};
use crate::game::GameId;
use crate::pairing::ranking;
use crate::protocol::Timestamp;
use crate::rating::{Judged, Rating};

#[derive(FromRow)]
pub struct GameRow {
    pub name: GameId,
    /// Rises with every change that may move the leaderboard. The ratings are current if it equals `fitted`.
    pub changes: i64,
    pub duty_bot_id: Option<BotId>,
    pub ladder_note: Option<String>,
}

/// Rated results between two versions. The lower version id is `a`.
#[derive(Clone, Copy, FromRow)]
pub struct PairRow {
    pub version_a: VersionId,
    pub version_b: VersionId,
    #[sqlx(try_from = "Integer")]
    pub wins_a: u64,
    #[sqlx(try_from = "Integer")]
    pub wins_b: u64,
    #[sqlx(try_from = "Integer")]
    pub draws: u64,
}

impl PairRow {
    pub fn matches(&self) -> u64 {
        self.wins_a + self.wins_b + self.draws
    }
}

/// All of a pair's rated results, with the luck of those that have been judged.
#[derive(FromRow)]
pub struct PairTotal {
    #[sqlx(flatten)]
    pub results: PairRow,
    #[sqlx(flatten, try_from = "LuckSums")]
    pub judged: Judged,
}

/// All null for a pair of which no match has been judged.
#[derive(FromRow)]
struct LuckSums {
    #[sqlx(try_from = "Integer")]
    matches: Option<u64>,
    edge: Option<f64>,
    edge_squares: Option<f64>,
    luck: Option<f64>,
    luck_squares: Option<f64>,
    edge_times_luck: Option<f64>,
}

impl From<LuckSums> for Judged {
    fn from(sums: LuckSums) -> Self {
        Self {
            matches: sums.matches.unwrap_or_default(),
            edge: sums.edge.unwrap_or_default(),
            edge_squares: sums.edge_squares.unwrap_or_default(),
            luck: sums.luck.unwrap_or_default(),
            luck_squares: sums.luck_squares.unwrap_or_default(),
            edge_times_luck: sums.edge_times_luck.unwrap_or_default(),
        }
    }
}

/// Where a bot's current version stands, as of the last fit.
#[derive(Clone, FromRow)]
pub struct LadderStanding {
    pub rating: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Its rated matches.
    #[sqlx(try_from = "Integer")]
    pub matches: u64,
    #[sqlx(try_from = "Integer")]
    pub settled: bool,
    #[sqlx(try_from = "Integer")]
    pub rank: Option<u32>,
    pub chance_above_next_rank: Option<f64>,
    /// Its rank among the ratings that are not provisional.
    #[sqlx(try_from = "Integer")]
    pub place: Option<u32>,
    pub chance_above_next_place: Option<f64>,
    /// The rating that the bot had when its last rated version was replaced.
    pub last_rating: Option<f64>,
    /// When its last ladder match started.
    pub ladder_at: Option<Timestamp>,
}

impl LadderStanding {
    pub fn rated(&self) -> Option<Rating> {
        Some(Rating { rating: self.rating?, low: self.low?, high: self.high? })
    }
}

/// One version's results against another.
#[derive(FromRow)]
pub struct HeadToHead {
    pub version_id: VersionId,
    pub bot_id: BotId,
    pub bot: String,
    #[sqlx(try_from = "Integer")]
    pub is_removed: bool,
    #[sqlx(try_from = "Integer")]
    pub version: u32,
    #[sqlx(try_from = "Integer")]
    pub wins: u64,
    #[sqlx(try_from = "Integer")]
    pub losses: u64,
    #[sqlx(try_from = "Integer")]
    pub draws: u64,
    #[sqlx(try_from = "Integer")]
    pub judged: u64,
    /// Over the judged matches, of the luck-adjusted score less ½.
    pub adjusted_sum: f64,
    pub adjusted_squares: f64,
}

#[derive(Serialize, ToSchema, FromRow)]
pub struct RatingPoint {
    #[sqlx(try_from = "Integer")]
    pub matches: u64,
    pub at: Timestamp,
    pub rating: f64,
    pub low: f64,
    pub high: f64,
}

pub struct Fitted {
    pub version_id: VersionId,
    pub rating: Rating,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    pub settled: bool,
}

pub struct RankedBot {
    pub bot_id: BotId,
    pub version_id: VersionId,
    pub row: ranking::Row,
}

impl Conn {
    pub async fn game(&mut self, game: GameId) -> Result<GameRow> {
        self.one(sql!("SELECT * FROM games WHERE name = ?", game)).await
    }

    pub async fn games(&mut self) -> Result<Vec<GameRow>> {
        self.all(sql!("SELECT * FROM games")).await
    }

    pub async fn games_to_fit(&mut self) -> Result<Vec<GameRow>> {
        self.all(sql!("SELECT * FROM games WHERE fitted <> changes")).await
    }

    pub async fn pair_totals(&mut self, game: GameId) -> Result<Vec<PairTotal>> {
        self.all(sql!(
            "SELECT version_a, version_b, wins_a, wins_b, draws, matches, edge, edge_squares, luck, luck_squares, edge_times_luck
             FROM pair_results LEFT JOIN pair_luck USING (version_a, version_b) WHERE game = ?",
            game
        ))
        .await
    }

    /// Newest opponents first; the window's cursor is an opponent's version id.
    pub async fn head_to_head(&mut self, version_id: VersionId, window: Window) -> Result<Vec<HeadToHead>> {
        self.all(sql!(
            "SELECT r.*, v.bot_id, b.name AS bot, b.deleted AS is_removed, v.number AS version FROM (
                SELECT * FROM (SELECT version_b AS version_id, wins_a AS wins, wins_b AS losses, draws, judged, adjusted_sum, adjusted_squares
                               FROM pair_results WHERE version_a = ? AND version_b < ? ORDER BY version_b DESC LIMIT ?) newer
                UNION ALL
                SELECT * FROM (SELECT version_a, wins_b, wins_a, draws, judged, -adjusted_sum, adjusted_squares
                               FROM pair_results WHERE version_b = ? AND version_a < ? ORDER BY version_a DESC LIMIT ?) older
                ORDER BY 1 DESC LIMIT ?
             ) r JOIN versions v ON v.id = r.version_id JOIN bots b ON b.id = v.bot_id ORDER BY r.version_id DESC",
            version_id, window.below(), window.limit, version_id, window.below(), window.limit, window.limit
        ))
        .await
    }

    pub async fn rating_history(&mut self, version_id: VersionId, window: Window) -> Result<Vec<RatingPoint>> {
        self.all(sql!(
            "SELECT * FROM rating_history WHERE version_id = ? AND matches > ? ORDER BY matches LIMIT ?",
            version_id,
            window.above(),
            window.limit
        ))
        .await
    }
}

impl Transaction {
    pub async fn insert_game(&mut self, game: GameId) -> Result<()> {
        self.run(sql!("INSERT INTO games (name) VALUES (?) ON CONFLICT DO NOTHING", game)).await.map(drop)
    }

    /// Do this last, since it locks rows that every rated result needs.
    pub async fn outdate_ratings(&mut self, games: impl IntoIterator<Item = GameId>) -> Result<()> {
        let update = "UPDATE games SET changes = changes + 1
                      WHERE name IN (SELECT name FROM games WHERE name IN ? ORDER BY name {for update})";
        if self.run(sql!(update, list(games))).await? > 0 {
            self.announce(Change::Ratings);
        }
        Ok(())
    }

    pub async fn set_ladder_note(&mut self, game: GameId, note: Option<&str>) -> Result<()> {
        self.run(sql!("UPDATE games SET ladder_note = ? WHERE name = ?", note, game)).await.map(drop)
    }

    /// Each pair appears at most once in `results`.
    pub async fn add_pair_results(&mut self, results: Vec<(GameId, PairRow)>) -> Result<()> {
        let values =
            rows(results.iter().map(|(game, pair)| {
                values![pair.version_a, pair.version_b, game, pair.wins_a, pair.wins_b, pair.draws]
            }));
        let upsert = "INSERT INTO pair_results (version_a, version_b, game, wins_a, wins_b, draws) VALUES ? ON CONFLICT (version_a, version_b) DO UPDATE
                      SET wins_a = pair_results.wins_a + excluded.wins_a, wins_b = pair_results.wins_b + excluded.wins_b, draws = pair_results.draws + excluded.draws";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    /// `edge` is the first version's luck-adjusted score less ½.
    pub async fn add_pair_edge(&mut self, [first, second]: [VersionId; 2], edge: f64) -> Result<()> {
        let update = "UPDATE pair_results SET judged = judged + 1, adjusted_sum = adjusted_sum + ?, adjusted_squares = adjusted_squares + ?
                      WHERE version_a = ? AND version_b = ?";
        self.run(sql!(
            update,
            if first < second { edge } else { -edge },
            edge * edge,
            first.min(second),
            first.max(second)
        ))
        .await
        .map(drop)
    }

    /// Stores a fit of the game as it was at `changes`, with the `ranked` bots from the top. It needs `Lock::Tallies`.
    pub async fn save_fit(
        &mut self,
        game: GameId,
        changes: i64,
        fitted: &[Fitted],
        ranked: &[RankedBot],
        now: Timestamp,
    ) -> Result<()> {
        let lock = "SELECT 1 FROM bots WHERE game = ? AND (rank IS NOT NULL OR id IN ?) ORDER BY id {for update}";
        // The list is never empty, or the statement would be left out.
        self.lock(sql!(lock, game, list(ranked.iter().map(|each| each.bot_id).chain([BotId::default()])))).await?;
        let values = || {
            rows(fitted.iter().map(|fit| {
                values![
                    fit.version_id,
                    fit.rating.rating,
                    fit.rating.low,
                    fit.rating.high,
                    fit.wins,
                    fit.draws,
                    fit.losses,
                    fit.settled
                ]
            }))
        };
        let with = "WITH v (id, rating, low, high, wins, draws, losses, settled) AS (VALUES ?)";
        let update = "UPDATE versions SET rating = v.rating, low = v.low, high = v.high, wins = v.wins, draws = v.draws, losses = v.losses,
                      settled = v.settled FROM v WHERE versions.id = v.id";
        self.run(sql!(with, values()).and(sql!(update))).await?;
        // A point is added only once the matches have grown by a tenth, which keeps even a long history short.
        let history = "INSERT INTO rating_history SELECT id, wins + draws + losses, ?, rating, low, high FROM v
                       WHERE (wins + draws + losses) * 10 > 11 * coalesce((SELECT max(matches) FROM rating_history WHERE version_id = v.id), 0)";
        self.run(sql!(with, values()).and(sql!(history, now))).await?;
        self.run(sql!("UPDATE bots SET rank = NULL, place = NULL WHERE game = ? AND rank IS NOT NULL", game)).await?;
        let ranks = rows(ranked.iter().zip(1_i64..).map(|(RankedBot { bot_id, version_id, row }, rank)| {
            values![bot_id, version_id, rank, row.chance_above_next, row.place, row.chance_above_next_place]
        }));
        let rank = "WITH v (id, version, rank, rank_chance, place, place_chance) AS (VALUES ?)
                    UPDATE bots SET rank = v.rank, chance_above_next_rank = v.rank_chance, place = v.place,
                                    chance_above_next_place = v.place_chance
                    FROM v WHERE bots.id = v.id AND bots.version_id = v.version AND deleted = 0";
        self.run(sql!(rank, ranks)).await?;
        self.announce(Change::Ladder);
        self.run(sql!("UPDATE games SET fitted = ? WHERE name = ?", changes, game)).await.map(drop)
    }
}
