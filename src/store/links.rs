//! One-time links that open an account. An account has at most one.

use sqlx::FromRow;

use super::sql::{rows, sql, values};
use super::{Conn, ContestId, Result, Transaction, UserId};
use crate::protocol::Timestamp;

#[derive(FromRow)]
pub struct Link {
    pub user_id: UserId,
    /// Of its token.
    pub hash: String,
    /// Set if the account was made for a row of this contest's roster.
    pub contest_id: Option<ContestId>,
    pub expires_at: Timestamp,
}

impl Conn {
    pub async fn link_with_hash(&mut self, hash: &str) -> Result<Option<Link>> {
        self.first(sql!("SELECT * FROM links WHERE hash = ?", hash)).await
    }

    pub async fn link_of(&mut self, user_id: UserId) -> Result<Option<Link>> {
        self.first(sql!("SELECT * FROM links WHERE user_id = ?", user_id)).await
    }

    /// The unused links of the rosters' rows that have this address, which is in lower case. Expired ones count too.
    pub async fn roster_links_for(&mut self, address: &str) -> Result<Vec<Link>> {
        #[derive(FromRow)]
        struct Listed {
            email: String,
            #[sqlx(flatten)]
            link: Link,
        }
        let query =
            "SELECT l.*, m.email FROM members m JOIN links l ON l.user_id = m.user_id AND l.contest_id = m.contest_id
                     WHERE lower(m.email) = lower(?) ORDER BY m.id";
        let found: Vec<Listed> = self.all(sql!(query, address)).await?;
        // PostgreSQL also folds letters that only look alike, such as the Kelvin sign and k.
        Ok(found.into_iter().filter(|row| row.email.eq_ignore_ascii_case(address)).map(|row| row.link).collect())
    }
}

impl Transaction {
    /// Each replaces any earlier link of its account.
    pub async fn save_links(&mut self, links: &[Link]) -> Result<()> {
        let values = rows(links.iter().map(|link| values![link.user_id, link.hash, link.contest_id, link.expires_at]));
        let upsert = "INSERT INTO links (user_id, hash, contest_id, expires_at) VALUES ? ON CONFLICT (user_id)
                      DO UPDATE SET hash = excluded.hash, contest_id = excluded.contest_id, expires_at = excluded.expires_at";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    pub async fn delete_link(&mut self, user_id: UserId) -> Result<()> {
        self.run(sql!("DELETE FROM links WHERE user_id = ?", user_id)).await.map(drop)
    }
}
