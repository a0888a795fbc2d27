//! The tokens that users log in with. A browser's session is one too.

use sqlx::FromRow;

use super::columns::Integer;
use super::sql::sql;
use super::{Conn, Result, TokenId, Transaction, User, UserId, Window};
use crate::protocol::Timestamp;

#[derive(FromRow)]
pub struct Token {
    pub id: TokenId,
    pub label: String,
    pub hash: String,
    /// Whether it was given at a sign-in through the OpenID provider.
    #[sqlx(try_from = "Integer")]
    pub by_provider: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Conn {
    pub async fn user_with_token(&mut self, hash: &str, now: Timestamp) -> Result<Option<User>> {
        self.first(sql!(
            "SELECT u.* FROM tokens t JOIN users u ON u.id = t.user_id WHERE t.hash = ? AND (t.expires_at IS NULL OR t.expires_at > ?)",
            hash, now
        ))
        .await
    }

    pub async fn token_with_hash(&mut self, hash: &str) -> Result<Option<Token>> {
        self.first(sql!("SELECT * FROM tokens WHERE hash = ?", hash)).await
    }

    pub async fn tokens(&mut self, user_id: UserId, window: Window) -> Result<Vec<Token>> {
        let query = "SELECT * FROM tokens WHERE user_id = ? AND id > ? ORDER BY id LIMIT ?";
        self.all(sql!(query, user_id, window.above(), window.limit)).await
    }
}

impl Transaction {
    /// Adds a token, and revokes the user's expired ones and all but the newest `keep`.
    pub async fn insert_token(&mut self, user_id: UserId, token: &Token, keep: i64) -> Result<TokenId> {
        let delete = "DELETE FROM tokens WHERE user_id = ? AND (expires_at <= ? OR id NOT IN
                      (SELECT id FROM tokens WHERE user_id = ? ORDER BY expires_at IS NULL DESC, id DESC LIMIT ?))";
        self.run(sql!(delete, user_id, token.created_at, user_id, keep - 1)).await?;
        let insert = "INSERT INTO tokens (user_id, label, hash, by_provider, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?) RETURNING id";
        let Token { label, hash, by_provider, created_at, expires_at, .. } = token;
        self.value(sql!(insert, user_id, label, hash, by_provider, created_at, expires_at)).await
    }

    pub async fn delete_token(&mut self, user_id: UserId, id: TokenId) -> Result<bool> {
        Ok(self.run(sql!("DELETE FROM tokens WHERE user_id = ? AND id = ?", user_id, id)).await? > 0)
    }

    pub async fn delete_token_with_hash(&mut self, hash: &str) -> Result<()> {
        self.run(sql!("DELETE FROM tokens WHERE hash = ?", hash)).await.map(drop)
    }

    pub async fn delete_tokens(&mut self, user_id: UserId) -> Result<()> {
        self.delete_tokens_but(user_id, "").await
    }

    pub async fn delete_tokens_but(&mut self, user_id: UserId, kept_hash: &str) -> Result<()> {
        self.run(sql!("DELETE FROM tokens WHERE user_id = ? AND hash <> ?", user_id, kept_hash)).await.map(drop)
    }
}
