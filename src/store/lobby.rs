//! Offers of a match to anyone, and each game's duty bot.

use sqlx::FromRow;
use uuid::Uuid;

use super::columns::UuidText;
use super::sql::{Sql, sql};
use super::{BotId, Conn, Json, OfferId, Result, Transaction, UserId, Window};
use crate::game::{GameId, Options};
use crate::protocol::Timestamp;

#[derive(FromRow)]
pub struct Offer {
    pub id: OfferId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub game: GameId,
    pub options: Json<Options>,
    pub user_id: UserId,
    pub user_name: String,
    /// The bot that will play, where the user will not.
    pub bot_id: Option<BotId>,
    pub bot_name: Option<String>,
    pub created_at: Timestamp,
    #[sqlx(try_from = "UuidText")]
    pub match_uuid: Option<Uuid>,
}

fn offers(condition: Sql) -> Sql {
    sql!("SELECT o.*, u.name AS user_name, b.name AS bot_name FROM offers o JOIN users u ON u.id = o.user_id LEFT JOIN bots b ON b.id = o.bot_id WHERE u.banned = 0 AND").and(condition)
}

impl Conn {
    pub async fn offer(&mut self, uuid: Uuid) -> Result<Option<Offer>> {
        self.first(offers(sql!("o.uuid = ?", uuid))).await
    }

    /// A polling bot's offers show only if it was seen since `seen_since`.
    pub async fn open_offers(
        &mut self,
        game: Option<GameId>,
        seen_since: Timestamp,
        window: Window,
    ) -> Result<Vec<Offer>> {
        self.all(offers(sql!(
            "o.match_uuid IS NULL AND o.game = coalesce(?, o.game) AND (b.id IS NULL OR b.kind <> 'polling' OR b.seen_at >= ?) AND o.id > ? ORDER BY o.id LIMIT ?",
            game, seen_since, window.above(), window.limit
        )))
        .await
    }

    pub async fn count_open_offers_by(&mut self, user_id: UserId) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM offers WHERE user_id = ? AND match_uuid IS NULL", user_id)).await
    }

    pub async fn duty_level(&mut self, user_id: UserId, game: GameId) -> Result<Option<u32>> {
        let query = "SELECT level FROM duty_levels WHERE user_id = ? AND game = ?";
        Ok(self.column::<i64>(sql!(query, user_id, game)).await?.pop().map(|level| level as u32))
    }
}

impl Transaction {
    pub async fn insert_offer(&mut self, offer: &Offer) -> Result<()> {
        let insert = "INSERT INTO offers (uuid, game, options, user_id, bot_id, created_at) VALUES (?, ?, ?, ?, ?, ?)";
        self.run(sql!(insert, offer.uuid, offer.game, &offer.options, offer.user_id, offer.bot_id, offer.created_at))
            .await
            .map(drop)
    }

    /// Says whether it was still open.
    pub async fn take_offer(&mut self, id: OfferId, match_uuid: Uuid) -> Result<bool> {
        Ok(self
            .run(sql!("UPDATE offers SET match_uuid = ? WHERE id = ? AND match_uuid IS NULL", match_uuid, id))
            .await?
            > 0)
    }

    /// Says whether it was still open.
    pub async fn delete_offer(&mut self, id: OfferId) -> Result<bool> {
        Ok(self.run(sql!("DELETE FROM offers WHERE id = ? AND match_uuid IS NULL", id)).await? > 0)
    }

    pub async fn set_duty_bot(&mut self, game: GameId, bot_id: Option<BotId>) -> Result<()> {
        self.run(sql!("UPDATE games SET duty_bot_id = ? WHERE name = ?", bot_id, game)).await.map(drop)
    }

    pub async fn set_duty_level(&mut self, user_id: UserId, game: GameId, level: u32) -> Result<()> {
        let upsert = "INSERT INTO duty_levels (user_id, game, level) VALUES (?, ?, ?) ON CONFLICT (user_id, game) DO UPDATE SET level = excluded.level";
        self.run(sql!(upsert, user_id, game, level)).await.map(drop)
    }
}
