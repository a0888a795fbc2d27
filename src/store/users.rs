//! Users.

use std::collections::HashMap;

use sqlx::FromRow;

use super::columns::Integer;
use super::sql::{list, rows, sql, values};
use super::{Conn, Result, Transaction, UserId, Window};
use crate::protocol::Timestamp;

/// The account that `BOTYARD_ADMIN_TOKEN` stands for.
pub const OPERATOR: &str = "admin";

#[derive(Clone, FromRow)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub display_name: Option<String>,
    /// As the user typed it, so it proves nothing.
    pub email: Option<String>,
    /// An argon2 hash.
    pub password: Option<String>,
    /// With `subject`, who the user is at an OpenID provider.
    pub issuer: Option<String>,
    pub subject: Option<String>,
    /// The address that the provider had verified at the last sign-in, in lower case.
    pub verified_email: Option<String>,
    #[sqlx(try_from = "Integer")]
    pub admin: bool,
    /// May create contests.
    #[sqlx(try_from = "Integer")]
    pub organiser: bool,
    /// A deleted account is banned too.
    #[sqlx(try_from = "Integer")]
    pub banned: bool,
    #[sqlx(try_from = "Integer")]
    pub deleted: bool,
    /// Shared by all of the user's bots.
    #[sqlx(try_from = "Integer")]
    pub daily_calls: Option<u32>,
    pub created_at: Timestamp,
}

impl User {
    /// An account that is not stored yet, with no role and no way to log in.
    pub fn new(name: String, daily_calls: Option<u32>, created_at: Timestamp) -> Self {
        Self {
            id: UserId::default(),
            name,
            display_name: None,
            email: None,
            password: None,
            issuer: None,
            subject: None,
            verified_email: None,
            admin: false,
            organiser: false,
            banned: false,
            deleted: false,
            daily_calls,
            created_at,
        }
    }

    /// Whether somebody can log in to it. One that was made with a link is not, until the link is used.
    pub fn is_claimed(&self) -> bool {
        self.password.is_some() || self.subject.is_some()
    }

    pub fn is_operator(&self) -> bool {
        self.name == OPERATOR && !self.is_claimed()
    }
}

impl Conn {
    /// A deleted account is found by its placeholder.
    pub async fn user_named(&mut self, name: &str) -> Result<Option<User>> {
        self.first(sql!("SELECT * FROM users WHERE name_key = ?", name.trim().to_lowercase())).await
    }

    pub async fn user(&mut self, id: UserId) -> Result<Option<User>> {
        self.first(sql!("SELECT * FROM users WHERE id = ?", id)).await
    }

    pub async fn users_named(&mut self, names: &[String]) -> Result<Vec<User>> {
        let keys = list(names.iter().map(|name| name.trim().to_lowercase()));
        self.all(sql!("SELECT * FROM users WHERE deleted = 0 AND name_key IN ?", keys)).await
    }

    /// By user name, for those who have one.
    pub async fn display_names(&mut self, names: Vec<&str>) -> Result<HashMap<String, String>> {
        let query =
            "SELECT name, display_name FROM users WHERE display_name IS NOT NULL AND banned = 0 AND name_key IN ?";
        let found =
            self.all::<(String, String)>(sql!(query, list(names.iter().map(|name| name.to_lowercase())))).await?;
        Ok(found.into_iter().collect())
    }

    pub async fn user_with_identity(&mut self, issuer: &str, subject: &str) -> Result<Option<User>> {
        self.first(sql!("SELECT * FROM users WHERE issuer = ? AND subject = ?", issuer, subject)).await
    }

    /// The addresses are in lower case.
    pub async fn users_with_verified_emails(&mut self, addresses: Vec<String>) -> Result<Vec<User>> {
        self.all(sql!("SELECT * FROM users WHERE verified_email IN ?", list(addresses))).await
    }

    /// With `search`, only those who have that text in a name or an address, be it their own or a roster's.
    pub async fn users(&mut self, search: Option<&str>, window: Window) -> Result<Vec<User>> {
        let matching = match search {
            Some(text) => sql!("AND id IN ?", list(self.search_users(text, window).await?)),
            None => sql!(""),
        };
        let query = sql!("SELECT * FROM users WHERE deleted = 0 AND id > ?", window.above());
        self.all(query.and(matching).and(sql!("ORDER BY id LIMIT ?", window.limit))).await
    }

    /// The texts are compared here, because SQLite knows the letter case of ASCII alone.
    async fn search_users(&mut self, text: &str, window: Window) -> Result<Vec<UserId>> {
        let query = "SELECT id, name || ' ' || coalesce(display_name, '') || ' ' || coalesce(email, '') FROM users WHERE deleted = 0 AND id > ?
                     UNION ALL SELECT user_id, full_name || ' ' || coalesce(email, '') FROM members WHERE full_name IS NOT NULL AND user_id > ?
                     ORDER BY 1";
        let (known, wanted) =
            (self.all::<(UserId, String)>(sql!(query, window.above(), window.above())).await?, text.to_lowercase());
        let mut found: Vec<_> =
            known.into_iter().filter(|(_, texts)| texts.to_lowercase().contains(&wanted)).map(|(id, _)| id).collect();
        found.dedup();
        found.truncate(window.limit as usize);
        Ok(found)
    }

    pub async fn has_admin_who_can_log_in(&mut self) -> Result<bool> {
        let query = "SELECT count(*) FROM users WHERE admin = 1 AND (password IS NOT NULL OR subject IS NOT NULL)";
        Ok(self.count(sql!(query)).await? > 0)
    }

    /// Whether the user has ever had a bot, played a match or organised anything.
    pub async fn has_history(&mut self, id: UserId) -> Result<bool> {
        let query = "SELECT count(*) FROM users u WHERE id = ? AND (EXISTS (SELECT 1 FROM bots WHERE owner_id = u.id)
                     OR EXISTS (SELECT 1 FROM matches WHERE user_a = u.id) OR EXISTS (SELECT 1 FROM matches WHERE user_b = u.id)
                     OR EXISTS (SELECT 1 FROM tournaments WHERE owner_id = u.id) OR EXISTS (SELECT 1 FROM contests WHERE owner_id = u.id))";
        Ok(self.count(sql!(query, id)).await? > 0)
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
        let insert = "INSERT INTO users (name, name_key, display_name, email, password, admin, daily_calls, created_at)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING *";
        let User { name, display_name, email, password, admin, daily_calls, created_at, .. } = user;
        self.first(sql!(
            insert,
            name,
            name.to_lowercase(),
            display_name,
            email,
            password,
            admin,
            daily_calls,
            created_at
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

    /// Stores everything but the name. The user must be locked.
    pub async fn update_user(&mut self, user: &User) -> Result<()> {
        let update =
            "UPDATE users SET display_name = ?, email = ?, password = ?, issuer = ?, subject = ?, verified_email = ?,
                      admin = ?, organiser = ?, banned = ?, daily_calls = ? WHERE id = ?";
        let User {
            id,
            display_name,
            email,
            password,
            issuer,
            subject,
            verified_email,
            admin,
            organiser,
            banned,
            daily_calls,
            ..
        } = user;
        self.run(sql!(
            update,
            display_name,
            email,
            password,
            issuer,
            subject,
            verified_email,
            admin,
            organiser,
            banned,
            daily_calls,
            id
        ))
        .await
        .map(drop)
    }

    /// Says whether the name was free. The user must be locked.
    pub async fn rename_user(&mut self, id: UserId, name: &str) -> Result<bool> {
        let key = name.to_lowercase();
        let update = "UPDATE users SET name = ?, name_key = ? WHERE id = ?
                      AND NOT EXISTS (SELECT 1 FROM users other WHERE other.name_key = ? AND other.id <> users.id)";
        Ok(self.run(sql!(update, name, &key, id, &key)).await? > 0)
    }
}
