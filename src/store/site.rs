//! What administrators have set for the whole site.

use super::sql::sql;
use super::{Change, Conn, Result, Transaction};

const ANNOUNCEMENT: &str = "announcement";

impl Conn {
    pub async fn announcement(&mut self) -> Result<Option<String>> {
        Ok(self.column(sql!("SELECT value FROM site_settings WHERE name = ?", ANNOUNCEMENT)).await?.pop())
    }
}

impl Transaction {
    pub async fn set_announcement(&mut self, markdown: Option<&str>) -> Result<()> {
        self.announce(Change::Site);
        let upsert = "INSERT INTO site_settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        let change = match markdown {
            Some(markdown) => sql!(upsert, ANNOUNCEMENT, markdown),
            None => sql!("DELETE FROM site_settings WHERE name = ?", ANNOUNCEMENT),
        };
        self.run(change).await.map(drop)
    }
}
