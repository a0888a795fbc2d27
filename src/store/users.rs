//! Users and their tokens.

use serde::Serialize;
use sqlx::FromRow;
use utoipa::ToSchema;

use super::columns::Integer;
use super::sql::{list, rows, sql, values};
use super::{Conn, Result, TokenId, Transaction, UserId, Window};
use crate::protocol::Timestamp;

#[derive(Clone, FromRow)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub email: Option<String>,
    /// An argon2 hash. The account behind the administrator's token has none, and nor has one whose link is unused.
    pub password: Option<String>,
    #[sqlx(try_from = "Integer")]
    pub admin: bool,
    /// May create contests.
    #[sqlx(try_from = "Integer")]
    pub organiser: bool,
    #[sqlx(try_from = "Integer")]
    pub banned: bool,
    /// Shared by all of the user's bots.
    #[sqlx(try_from = "Integer")]
    pub daily_calls: Option<u32>,
    pub created_at: Timestamp,
}

#[derive(Serialize, ToSchema, FromRow)]
pub struct Token {
    #[schema(value_type = i64)]
    pub id: TokenId,
    pub label: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Conn {
    pub async fn user_named(&mut self, name: &str) -> Result<Option<User>> {
        self.first(sql!("SELECT * FROM users WHERE name_key = ?", name.trim().to_lowercase())).await
    }

    pub async fn user(&mut self, id: UserId) -> Result<Option<User>> {
        self.first(sql!("SELECT * FROM users WHERE id = ?", id)).await
    }

    pub async fn users_named(&mut self, names: &[String]) -> Result<Vec<User>> {
        self.all(sql!(
            "SELECT * FROM users WHERE name_key IN ?",
            list(names.iter().map(|name| name.trim().to_lowercase()))
        ))
        .await
    }

    pub async fn users(&mut self, window: Window) -> Result<Vec<User>> {
        self.all(sql!("SELECT * FROM users WHERE id > ? ORDER BY id LIMIT ?", window.above(), window.limit)).await
    }

    pub async fn has_admin_with_password(&mut self) -> Result<bool> {
        Ok(self.count(sql!("SELECT count(*) FROM users WHERE admin = 1 AND password IS NOT NULL")).await? > 0)
    }

    pub async fn user_with_token(&mut self, hash: &str, now: Timestamp) -> Result<Option<User>> {
        self.first(sql!(
            "SELECT u.* FROM tokens t JOIN users u ON u.id = t.user_id WHERE t.hash = ? AND (t.expires_at IS NULL OR t.expires_at > ?)",
            hash, now
        ))
        .await
    }

    pub async fn tokens(&mut self, user_id: UserId, window: Window) -> Result<Vec<Token>> {
        self.all(sql!(
            "SELECT * FROM tokens WHERE user_id = ? AND id > ? ORDER BY id LIMIT ?",
            user_id,
            window.above(),
            window.limit
        ))
        .await
    }
}

impl Transaction {
    /// The lock also guards the user's tokens, and how many bots, matches, offers and tournaments they have.
    pub async fn lock_user(&mut self, id: UserId) -> Result<User> {
        self.one(sql!("SELECT * FROM users WHERE id = ? {for update}", id)).await
    }

    /// Leaves out those that no longer exist.
    pub async fn lock_users(&mut self, ids: Vec<UserId>) -> Result<Vec<User>> {
        self.all(sql!("SELECT * FROM users WHERE id IN ? ORDER BY id {for update}", list(ids))).await
    }

    /// `None` if the name is taken, in any letter case.
    pub async fn insert_user(&mut self, user: &User) -> Result<Option<User>> {
        self.first(sql!(
            "INSERT INTO users (name, name_key, email, password, admin, daily_calls, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO NOTHING RETURNING *",
            &user.name, user.name.to_lowercase(), &user.email, &user.password, user.admin, user.daily_calls, user.created_at
        ))
        .await
    }

    /// Adds accounts without a password. It leaves out the names that are taken, and gives the others.
    pub async fn insert_unclaimed_users(
        &mut self,
        names: &[String],
        daily_calls: u32,
        now: Timestamp,
    ) -> Result<Vec<User>> {
        let values = rows(names.iter().map(|name| values![name, name.to_lowercase(), daily_calls, now]));
        let insert =
            "INSERT INTO users (name, name_key, daily_calls, created_at) VALUES ? ON CONFLICT DO NOTHING RETURNING *";
        self.all(sql!(insert, values)).await
    }

    /// Only for an account that nobody has ever logged in to, and so has nothing of its own.
    pub async fn delete_unclaimed_user(&mut self, id: UserId) -> Result<()> {
        for table in ["links", "members", "invitations"] {
            self.run(sql!(format!("DELETE FROM {table} WHERE user_id = ?"), id)).await?;
        }
        self.run(sql!("DELETE FROM users WHERE id = ?", id)).await.map(drop)
    }

    /// The user must be locked.
    pub async fn update_user(&mut self, user: &User) -> Result<()> {
        self.run(sql!(
            "UPDATE users SET email = ?, password = ?, admin = ?, organiser = ?, banned = ?, daily_calls = ? WHERE id = ?",
            &user.email,
            &user.password,
            user.admin,
            user.organiser,
            user.banned,
            user.daily_calls,
            user.id
        ))
        .await
        .map(drop)
    }

    /// Adds a token, and revokes the user's expired ones and all but the newest `keep`.
    pub async fn insert_token(&mut self, user_id: UserId, hash: &str, token: &Token, keep: i64) -> Result<Token> {
        self.run(sql!(
            "DELETE FROM tokens WHERE user_id = ? AND (expires_at <= ? OR id NOT IN
                (SELECT id FROM tokens WHERE user_id = ? ORDER BY expires_at IS NULL DESC, id DESC LIMIT ?))",
            user_id,
            token.created_at,
            user_id,
            keep - 1
        ))
        .await?;
        self.one(sql!(
            "INSERT INTO tokens (user_id, label, hash, created_at, expires_at) VALUES (?, ?, ?, ?, ?) RETURNING *",
            user_id,
            &token.label,
            hash,
            token.created_at,
            token.expires_at
        ))
        .await
    }

    pub async fn delete_token(&mut self, user_id: UserId, id: TokenId) -> Result<bool> {
        Ok(self.run(sql!("DELETE FROM tokens WHERE user_id = ? AND id = ?", user_id, id)).await? > 0)
    }

    pub async fn delete_token_with_hash(&mut self, hash: &str) -> Result<()> {
        self.run(sql!("DELETE FROM tokens WHERE hash = ?", hash)).await.map(drop)
    }

    pub async fn delete_tokens_but(&mut self, user_id: UserId, kept_hash: &str) -> Result<()> {
        self.run(sql!("DELETE FROM tokens WHERE user_id = ? AND hash <> ?", user_id, kept_hash)).await.map(drop)
    }
}
