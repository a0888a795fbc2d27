//! Keeps a bot's offers of a match open in the lobby.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::client::render::{mention, text};
use crate::client::{Error, Link, Result};
use crate::game::GameId;

const LOOK_EVERY: Duration = Duration::from_secs(2);
const AFTER_REFUSAL: Duration = Duration::from_secs(30);

pub struct Offers<'a> {
    link: &'a Link,
    bot: &'a str,
    game: GameId,
    /// Their ids.
    open: BTreeSet<String>,
}

impl<'a> Offers<'a> {
    pub fn new(link: &'a Link, bot: &'a str, game: GameId) -> Self {
        Self { link, bot, game, open: BTreeSet::new() }
    }

    /// Runs until the login is refused.
    pub async fn keep_open(&mut self, wanted: usize) -> Result<Infallible> {
        if wanted == 0 {
            return std::future::pending().await;
        }
        loop {
            let pause = match self.adjust_to(wanted).await {
                Err(refusal @ Error::Refused { .. }) => {
                    mention(&format!("Cannot offer a match: {refusal}"));
                    AFTER_REFUSAL
                }
                done => done.map(|()| LOOK_EVERY)?,
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// Makes or withdraws offers until `wanted` are open.
    pub async fn adjust_to(&mut self, wanted: usize) -> Result<()> {
        let (bot, game) = (self.bot, self.game);
        // Offers that an earlier run left, or whose answer was lost, count too.
        let lobby = self.link.items(|client| client.get(&["offers"]).with("game", Some(game))).await?;
        let is_own = |offer: &&Value| text(&offer["bot"]).eq_ignore_ascii_case(bot);
        let mut open: BTreeSet<_> = lobby.iter().filter(is_own).map(|offer| text(&offer["id"])).collect();
        // The lobby also hides the offers of a bot that has just been away.
        for id in &(&self.open - &open) {
            match self.link.call(|client, _| client.get(&["offers", id])).await {
                Ok(offer) if offer["match"].is_null() => drop(open.insert(id.clone())),
                Ok(offer) => mention(&format!("Someone took an offer: match {}", text(&offer["match"]))),
                Err(Error::Refused { status: 404, .. }) => {}
                Err(error) => return Err(error),
            }
        }
        self.open = open;
        for _ in self.open.len()..wanted {
            let offer = self.link.call(|client, _| client.post(&["offers"], json!({"game": game, "bot": bot}))).await?;
            self.open.insert(text(&offer["id"]));
        }
        self.withdraw_beyond(wanted).await
    }

    async fn withdraw_beyond(&mut self, kept: usize) -> Result<()> {
        while self.open.len() > kept
            && let Some(id) = self.open.pop_last()
        {
            match self.link.call(|client, _| client.delete(&["offers", &id])).await {
                // It was taken or has lapsed.
                Ok(_) | Err(Error::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
