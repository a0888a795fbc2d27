//! The commands that are clients of a server's API.

pub mod bot;
pub mod connect;
pub mod contest;
pub mod export;
mod files;
pub mod game;
pub mod leaderboard;
pub mod login;
mod render;
mod times;
pub mod tournament;
pub mod user;
pub mod watch;
pub mod webhook;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use render::{print_json, print_text};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Usage;
use crate::client::{Client, JsonReply, SavedLogin, SavedLogins, ServerUrl};
use crate::service::Page;

/// Where `botyard serve` listens unless it is told otherwise.
const DEFAULT_SERVER: &str = "http://127.0.0.1:8080";

/// The flags that every client command has.
#[derive(clap::Args)]
pub struct ServerArgs {
    /// The server [default: the one you last logged in to, else http://127.0.0.1:8080]
    #[arg(long, global = true, env = "BOTYARD_SERVER", value_name = "URL", display_order = 100)]
    server: Option<String>,
    /// Also trust the certificates in this PEM file; `login` remembers it
    #[arg(long, global = true, env = "BOTYARD_CA_CERT", value_name = "FILE", display_order = 100)]
    ca_cert: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

/// The server that a command talks to, and the user's saved login there.
struct ServerProfile {
    /// A client without a token.
    anonymous: Client,
    login: Option<SavedLogin>,
    ca_cert: Option<PathBuf>,
}

/// Reads the id of a contest, a tournament or a match, or takes it from the address of its page.
fn parse_id(text: &str) -> Result<String, std::convert::Infallible> {
    let path = text.trim().split(['?', '#']).next().unwrap_or_default();
    Ok(path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned())
}

fn read_line() -> Result<String> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).context("cannot read standard input")?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// An empty variable counts as unset, which is how CI systems pass a missing secret.
fn env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

impl ServerProfile {
    fn token(&self) -> Option<String> {
        let given = env_var("BOTYARD_TOKEN").map(|token| token.trim().to_owned());
        given.or_else(|| self.login.as_ref().map(|login| login.token.clone()))
    }

    fn logged_in(&self) -> Result<Client> {
        let (server, token) = (self.anonymous.server(), self.token());
        ensure!(
            token.is_some(),
            "you are not logged in to {server}: run `botyard login --server {server}`, or set BOTYARD_TOKEN"
        );
        Ok(self.anonymous.with_token(token))
    }
}

impl ServerArgs {
    fn profile(&self) -> Result<ServerProfile> {
        let logins = SavedLogins::load()?;
        let server: ServerUrl = match (self.server.as_deref().filter(|text| !text.trim().is_empty()), logins.current())
        {
            (None, Some(current)) => current,
            (given, _) => given.unwrap_or(DEFAULT_SERVER).parse().map_err(Usage)?,
        };
        let login = logins.get(&server).cloned();
        let ca_cert = self.ca_cert.clone().or_else(|| login.as_ref()?.ca_cert.clone());
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let roots = ca_cert.as_ref().map(read).transpose()?;
        let anonymous = Client::new(server, roots.as_deref()).map_err(|cause| Usage(format!("--ca-cert: {cause}")))?;
        Ok(ServerProfile { anonymous, login, ca_cert })
    }

    /// A client with the user's token if there is one for this server, and otherwise an anonymous one.
    fn client(&self) -> Result<Client> {
        let profile = self.profile()?;
        Ok(profile.anonymous.with_token(profile.token()))
    }

    fn logged_in(&self) -> Result<Client> {
        self.profile()?.logged_in()
    }

    /// Prints `document` with `--json`, and otherwise `message`.
    fn print_message(&self, document: impl Serialize, message: &str) -> Result<()> {
        if self.json { print_json(&document) } else { print_text(message) }
    }

    /// Prints the reply as it came with `--json`, and otherwise what `describe` makes of it. A reply that cannot be
    /// read is printed as JSON before the error, because it may hold a secret that the server shows only once.
    fn print_reply<T: DeserializeOwned>(&self, reply: &JsonReply, describe: impl FnOnce(T) -> String) -> Result<()> {
        if self.json {
            return print_json(reply);
        }
        match reply.read() {
            Ok(view) => print_text(&describe(view)),
            Err(error) => print_json(reply).and(Err(error.into())),
        }
    }

    /// Like `print_reply`, for the items of a list. The JSON is `{"items": […]}`.
    fn print_list<T: DeserializeOwned>(
        &self,
        items: &[JsonReply],
        if_empty: &str,
        describe: impl FnOnce(&[T]) -> String,
    ) -> Result<()> {
        self.print_reply(&JsonReply::default().with("items", items), |Page { items, .. }| {
            if items.is_empty() { if_empty.to_owned() } else { describe(&items) }
        })
    }
}
