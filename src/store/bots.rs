//! Bots. Built-in players and bare URLs are kept as bots too, so that limits,
//! tournaments and ratings treat all alike.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::Integer;
use super::sql::{Sql, list, rows, sql, values};
use super::versions::CurrentVersion;
use super::{
    BotHealth, BotId, BotKind, Change, Conn, ContestId, Error, Json, LadderStanding, Result, TournamentId, Transaction,
    UserId, VersionId, Window,
};
use crate::game::GameId;
use crate::protocol::Timestamp;

/// `null` lifts a limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Limits {
    /// Calls per second.
    pub rate: Option<f64>,
    /// Calls at once.
    pub concurrency: Option<u32>,
    /// Calls per UTC day.
    pub daily_calls: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct BotSettings {
    pub limits: Limits,
    /// Whether checks may lower `limits.concurrency` to what the bot can take. Setting that limit ends it.
    #[serde(default)]
    pub auto_concurrency: bool,
    /// Whether requests hold `after`.
    pub after: bool,
    /// The ladder's share of the daily calls. `null` is half until the rating has settled, then a tenth.
    pub ladder_share: Option<f64>,
    /// The share that other people's tournaments and challenges may take; 0 refuses them.
    pub guest_share: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Secrets {
    pub current: String,
    /// The one before, and until when it is also signed with.
    pub previous: Option<(String, Timestamp)>,
    /// Those before that, newest first.
    #[serde(default)]
    pub earlier: Vec<(String, Timestamp)>,
    /// The owner's own request headers, by lower-case name.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

/// A bot with its owner and its current version.
#[derive(Clone, FromRow)]
pub struct Bot {
    pub id: BotId,
    pub kind: BotKind,
    pub name: String,
    /// See `NewBot::key`. A deleted bot has none.
    #[sqlx(rename = "name_key")]
    pub key: Option<String>,
    pub game: GameId,
    pub owner_id: Option<UserId>,
    pub owner: Option<String>,
    pub owner_display_name: Option<String>,
    #[sqlx(try_from = "Integer")]
    pub owner_banned: Option<bool>,
    #[sqlx(try_from = "Integer")]
    pub owner_admin: Option<bool>,
    #[sqlx(try_from = "Integer")]
    pub owner_daily_calls: Option<u32>,
    pub settings: Json<BotSettings>,
    pub secrets: Option<Json<Secrets>>,
    #[sqlx(try_from = "Integer")]
    pub deleted: bool,
    pub created_at: Timestamp,
    #[sqlx(flatten)]
    pub health: BotHealth,
    #[sqlx(flatten)]
    pub version: CurrentVersion,
    #[sqlx(flatten)]
    pub standing: LadderStanding,
}

impl Bot {
    pub fn is_gone(&self) -> bool {
        self.deleted || self.owner_banned == Some(true)
    }
}

pub struct NewBot<'a> {
    pub kind: BotKind,
    pub name: &'a str,
    /// Unique among all bots. For a registered one it is the name in lower case.
    pub key: String,
    pub game: GameId,
    pub owner_id: Option<UserId>,
    pub settings: BotSettings,
    pub secrets: Option<Secrets>,
    pub version: u32,
    pub url: Option<&'a str>,
}

/// `table` has the columns of `bots`.
fn bots_from(table: Sql) -> Sql {
    let columns = "SELECT b.*, u.name AS owner, u.display_name AS owner_display_name, u.banned AS owner_banned, u.admin AS owner_admin, u.daily_calls AS owner_daily_calls,
                   v.number AS version, v.url, v.id AS source_id, v.language, v.rating, v.low, v.high, v.wins + v.draws + v.losses AS matches, v.settled FROM";
    sql!(columns)
        .and(table)
        .and(sql!("b JOIN versions v ON v.id = b.version_id LEFT JOIN users u ON u.id = b.owner_id"))
}

fn bots(condition: Sql) -> Sql {
    bots_from(sql!("bots")).and(sql!("WHERE")).and(condition)
}

impl Conn {
    pub async fn bot(&mut self, id: BotId) -> Result<Bot> {
        self.one(bots(sql!("b.id = ?", id))).await
    }

    pub async fn bot_with_key(&mut self, key: &str) -> Result<Option<Bot>> {
        self.first(bots(sql!("b.name_key = ?", key))).await
    }

    pub async fn removed_bot(&mut self, id: BotId) -> Result<Option<Bot>> {
        self.first(bots(sql!("b.id = ? AND b.deleted = 1", id))).await
    }

    /// The names and ids of the tournament's entrants that have been removed since.
    pub async fn removed_from_tournament(&mut self, id: TournamentId) -> Result<Vec<(String, BotId)>> {
        let query = "SELECT b.name, b.id FROM entries CROSS JOIN bots b WHERE tournament_id = ? AND b.id = bot_id AND b.deleted = 1";
        self.all(sql!(query, id)).await
    }

    /// The same for a contest's entries and its practice leaderboard.
    pub async fn removed_from_contest(&mut self, id: ContestId) -> Result<Vec<(String, BotId)>> {
        let query = "SELECT b.name, b.id FROM contest_entries CROSS JOIN bots b WHERE contest_id = ? AND b.id = bot_id AND b.deleted = 1
                     UNION SELECT b.name, b.id FROM practice_ratings p CROSS JOIN versions v CROSS JOIN bots b
                     WHERE contest_id = ? AND v.id = p.version_id AND b.id = v.bot_id AND b.deleted = 1";
        self.all(sql!(query, id, id)).await
    }

    pub async fn bots_with_keys(&mut self, keys: &[String]) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.name_key IN ?", list(keys)))).await
    }

    pub async fn bots_with_ids(&mut self, ids: Vec<BotId>) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.id IN ?", list(ids)))).await
    }

    /// Registered bots, oldest first.
    pub async fn registered_bots(
        &mut self,
        game: Option<GameId>,
        owner_id: Option<UserId>,
        window: Window,
    ) -> Result<Vec<Bot>> {
        let mut query = bots(sql!("b.owner_id IS NOT NULL AND b.deleted = 0 AND b.id > ?", window.above()));
        query = game.into_iter().fold(query, |query, game| query.and(sql!("AND b.game = ?", game)));
        query = owner_id.into_iter().fold(query, |query, owner| query.and(sql!("AND b.owner_id = ?", owner)));
        self.all(query.and(sql!("ORDER BY b.id LIMIT ?", window.limit))).await
    }

    /// Registered and built-in players.
    pub async fn bots_of_game(&mut self, game: GameId) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.game = ? AND b.deleted = 0 AND b.kind <> 'bare_url' ORDER BY b.id", game))).await
    }

    /// Registered bots, and the built-in players that have a rating.
    pub async fn bots_for_ladder(&mut self, game: GameId) -> Result<Vec<Bot>> {
        let condition = "b.game = ? AND b.deleted = 0 AND (b.owner_id IS NOT NULL OR b.rank IS NOT NULL) ORDER BY b.id";
        self.all(bots(sql!(condition, game))).await
    }

    /// In order of rank. The window's cursor is a rank.
    pub async fn ranked_bots(&mut self, game: GameId, window: Window) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.game = ? AND b.rank > ? ORDER BY b.rank LIMIT ?", game, window.above(), window.limit)))
            .await
    }

    /// In order of place. The window's cursor is a place.
    pub async fn placed_bots(&mut self, game: GameId, window: Window) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.game = ? AND b.place > ? ORDER BY b.place LIMIT ?", game, window.above(), window.limit)))
            .await
    }

    /// The first place, then registered bots, then built-in players to fill the list; all in order of place.
    pub async fn best_placed_bots(&mut self, game: GameId, most: usize) -> Result<Vec<Bot>> {
        let best = "b.id IN (SELECT id FROM bots WHERE game = ? AND place > 0 ORDER BY place > 1, owner_id IS NULL, place LIMIT ?)
                    ORDER BY b.place";
        self.all(bots(sql!(best, game, most))).await
    }

    /// Bots without a place that have a rating, or had one before their current version. The latter come first.
    pub async fn bots_being_placed(&mut self, game: GameId, most: usize) -> Result<Vec<Bot>> {
        let unplaced = "b.game = ? AND b.place IS NULL AND b.deleted = 0 AND coalesce(u.banned, 0) = 0
                        AND (b.rank IS NOT NULL OR (b.last_rating IS NOT NULL AND b.owner_id IS NOT NULL))
                        ORDER BY b.last_rating DESC NULLS LAST, b.rank LIMIT ?";
        self.all(bots(sql!(unplaced, game, most))).await
    }

    pub async fn bots_to_probe(&mut self, now: Timestamp, limit: i64) -> Result<Vec<Bot>> {
        self.all(bots(sql!("b.probe_at <= ? ORDER BY b.probe_at LIMIT ?", now, limit))).await
    }
}

impl Transaction {
    pub async fn lock_bot(&mut self, id: BotId) -> Result<Bot> {
        self.lock_bots(vec![id]).await?.pop().ok_or(Error::RowNotFound)
    }

    pub async fn lock_bots(&mut self, mut ids: Vec<BotId>) -> Result<Vec<Bot>> {
        ids.sort_unstable();
        ids.dedup();
        self.lock_bots_where(|| sql!("id IN ?", list(&ids)), ids.len()).await
    }

    pub async fn lock_bot_with_key(&mut self, key: &str) -> Result<Option<Bot>> {
        Ok(self.lock_bots_where(|| sql!("name_key = ?", key), 1).await?.pop())
    }

    async fn lock_bots_where(&mut self, condition: impl Fn() -> Sql, expected: usize) -> Result<Vec<Bot>> {
        let query =
            || bots_from(sql!("(SELECT * FROM bots WHERE").and(condition()).and(sql!("ORDER BY id {for update})")));
        let found = self.all(query()).await?;
        // A statement that had to wait for a lock sees the bot's new row, but not a version that was added meanwhile.
        if found.len() < expected { self.all(query()).await } else { Ok(found) }
    }

    /// Leaves out those whose keys are taken, and gives the others.
    pub async fn insert_bots(&mut self, mut new: Vec<NewBot<'_>>, now: Timestamp) -> Result<Vec<Bot>> {
        // Adding a key waits for any transaction that is adding the same, so keys too are taken in order.
        new.sort_by(|a, b| a.key.cmp(&b.key));
        let values = rows(new.iter().map(|new| {
            let secrets = new.secrets.as_ref().map(Json);
            values![new.kind, new.name, new.key, new.game, new.owner_id, Json(new.settings), secrets, now]
        }));
        let insert = "INSERT INTO bots (kind, name, name_key, game, owner_id, settings, secrets, created_at) VALUES ?
                      ON CONFLICT DO NOTHING RETURNING name_key, id";
        let mut inserted: BTreeMap<String, BotId> = self.all(sql!(insert, values)).await?.into_iter().collect();
        let ids: Vec<_> = inserted.values().copied().collect();
        let first_version = |new: &NewBot| inserted.remove(&new.key).map(|id| values![id, new.version, new.url, now]);
        let versions = rows(new.iter().filter_map(first_version));
        self.run(sql!("INSERT INTO versions (bot_id, number, url, created_at) VALUES ?", versions)).await?;
        let update = "UPDATE bots SET version_id = (SELECT id FROM versions WHERE bot_id = bots.id) WHERE id IN ?";
        if self.run(sql!(update, list(&ids))).await? > 0 {
            self.announce(Change::Bots);
        }
        self.bots_with_ids(ids).await
    }

    /// Makes a new version current. It has no rank until it has a rating. The bot must be locked.
    pub async fn add_version(&mut self, bot_id: BotId, number: u32, url: Option<&str>, now: Timestamp) -> Result<Bot> {
        let version: VersionId = self
            .value(sql!(
                "INSERT INTO versions (bot_id, number, url, created_at) VALUES (?, ?, ?, ?) RETURNING id",
                bot_id,
                number,
                url,
                now
            ))
            .await?;
        let update = "UPDATE bots SET version_id = ?, rank = NULL, place = NULL, ladder_at = NULL,
                      last_rating = coalesce((SELECT rating FROM versions WHERE id = bots.version_id), last_rating) WHERE id = ?";
        self.run(sql!(update, version, bot_id)).await?;
        self.announce(Change::Bots);
        self.bot(bot_id).await
    }

    /// Stores the fields that owners and the server change. The bot must be locked.
    pub async fn update_bot(&mut self, bot: &Bot) -> Result<()> {
        self.announce(Change::Bots);
        self.run(sql!(
            "UPDATE bots SET settings = ?, secrets = ?, pause = ?, failures = ?, probes = ?, probe_at = ?, over_quota_until = ? WHERE id = ?",
            bot.settings, &bot.secrets, &bot.health.pause, bot.health.failures, bot.health.probes, bot.health.probe_at, bot.health.over_quota_until, bot.id
        ))
        .await
        .map(drop)
    }

    /// Its matches and results stay; its name is freed and its URLs, code and secrets are forgotten, except for code that
    /// a contest has pinned. It needs `Lock::Tallies`, under which the bot's versions and notes are otherwise changed.
    pub async fn delete_bot(&mut self, id: BotId) -> Result<()> {
        self.run(sql!(
            "UPDATE bots SET deleted = 1, name_key = NULL, secrets = NULL, rank = NULL, place = NULL, probe_at = NULL WHERE id = ?",
            id
        ))
        .await?;
        self.run(sql!("UPDATE versions SET url = NULL WHERE bot_id = ?", id)).await?;
        self.delete_code(id).await?;
        self.run(sql!("UPDATE games SET duty_bot_id = NULL WHERE duty_bot_id = ?", id)).await?;
        self.run(sql!("DELETE FROM offers WHERE bot_id = ?", id)).await?;
        self.run(sql!("DELETE FROM remarks WHERE bot_id = ?", id)).await.map(drop)
    }

    pub async fn mark_seen(&mut self, id: BotId, now: Timestamp) -> Result<()> {
        self.run(sql!("UPDATE bots SET seen_at = ? WHERE id = ?", now, id)).await.map(drop)
    }

    /// Unless the bot has a newer version, which may be on another host.
    pub async fn mark_over_quota(&mut self, id: BotId, version_id: VersionId, until: Timestamp) -> Result<()> {
        self.announce(Change::Bots);
        let update = "UPDATE bots SET over_quota_until = ? WHERE id = ? AND version_id = ?";
        self.run(sql!(update, until, id, version_id)).await.map(drop)
    }

    /// The bots must be locked.
    pub async fn mark_on_ladder(&mut self, ids: Vec<BotId>, now: Timestamp) -> Result<()> {
        self.run(sql!("UPDATE bots SET ladder_at = ? WHERE id IN ?", now, list(ids))).await.map(drop)
    }
}
