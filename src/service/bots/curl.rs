//! Writes a bot's past requests as `curl` commands.

use std::collections::HashMap;

use crate::game::Seat;

use crate::player::remote::Credentials;
use crate::protocol::BotRequest;
use crate::service::Result;
use crate::service::state::credentials_of;
use crate::store::{Bot, Conn, Match, VersionId, Window};

/// Writes `curl` commands for one bot. The default knows no URL, and so writes none.
#[derive(Default)]
pub struct Curl {
    credentials: Credentials,
    urls: HashMap<VersionId, String>,
}

impl Curl {
    pub async fn new(db: &mut Conn, bot: &Bot) -> Result<Self> {
        let versions = db.versions_of(bot.id, Window::first(1_000)).await?;
        Ok(Self {
            credentials: credentials_of(bot),
            urls: versions
                .into_iter()
                .filter_map(|version| Some((version.id, version.source.url()?.to_owned())))
                .collect(),
        })
    }

    pub fn command(&self, stored: &Match, seat: Seat, request: &BotRequest) -> Option<String> {
        let url = self.urls.get(&stored.version(seat)?)?;
        let mut headers = http::HeaderMap::new();
        self.credentials.add_to(&mut headers, request);
        let headers = headers.iter().map(|(name, value)| format!("{name}: {}", value.to_str().unwrap_or_default()));
        let headers = std::iter::once("content-type: application/json".to_owned())
            .chain(headers)
            .flat_map(|header| ["-H".to_owned(), header]);
        let words: Vec<_> = ["curl", "-sS", "--globoff", "--path-as-is", url]
            .map(str::to_owned)
            .into_iter()
            .chain(headers)
            .chain(["--data-raw".to_owned(), String::from_utf8_lossy(&request.body).into_owned()])
            .collect();
        // Single quotes throughout keep the JSON readable.
        let quote = |word: &String| {
            if ["curl", "-sS", "--globoff", "--path-as-is", "-H", "--data-raw"].contains(&word.as_str()) {
                word.clone()
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        };
        Some(words.iter().map(quote).collect::<Vec<_>>().join(" "))
    }
}
