//! The names on a page: users with their display names, and bots with links that never lead to another bot.

use std::collections::HashMap;

use maud::{Markup, html};

use super::link;
use crate::game::GameId;
use crate::service::Result;
use crate::web::Visit;

#[derive(Default)]
pub struct Names {
    display_names: HashMap<String, String>,
    /// Of the removed bots of one tournament or contest, by the names that they had.
    placeholders: HashMap<String, String>,
}

/// Anyone can take any display name, so it never stands without the user name.
pub fn user(name: &str, display_name: Option<&str>) -> Markup {
    html! { @match display_name { Some(shown) => { bdi { (shown) } " (" (name) ")" } None => (name) } }
}

impl Names {
    pub async fn of_users(visit: &Visit, users: Vec<&str>) -> Result<Self> {
        Ok(Self { display_names: visit.app.display_names(users).await?, placeholders: HashMap::new() })
    }

    pub fn with_placeholders(self, placeholders: HashMap<String, String>) -> Self {
        Self { placeholders, ..self }
    }

    pub fn display_name(&self, name: &str) -> Option<&str> {
        self.display_names.get(name).map(String::as_str)
    }

    pub fn user(&self, name: &str) -> Markup {
        user(name, self.display_name(name))
    }

    pub fn bot(&self, name: &str, game: GameId) -> Markup {
        link::past_bot(name, self.placeholders.get(name).map(String::as_str), game)
    }

    /// A bot with its avatar, version and owner.
    pub fn bot_label(&self, name: &str, game: GameId, version: u32, owner: Option<&str>) -> Markup {
        html! {
            div.entrant {
                (link::avatar(name))
                div { (self.bot(name, game)) small.owner { "v" (version) " · " @match owner { Some(owner) => (self.user(owner)), None => "built in" } } }
            }
        }
    }
}
