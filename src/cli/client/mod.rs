//! The commands that are clients of a server's API.

pub mod bot;
pub mod connect;
pub mod export;
pub mod leaderboard;
pub mod login;
mod render;
pub mod tournament;
pub mod watch;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Usage;
use crate::client::{Client, Login, Logins, ServerUrl};

/// Where `botyard serve` listens unless it is told otherwise.
const USUAL_SERVER: &str = "http://127.0.0.1:8080";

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

/// A server, and what is known of the user there.
struct Destination {
    /// It has no token.
    stranger: Client,
    saved: Option<Login>,
    ca_cert: Option<PathBuf>,
}

/// An empty variable counts as unset, which is how CI systems pass a missing secret.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

impl Destination {
    fn token(&self) -> Option<String> {
        let given = variable("BOTYARD_TOKEN").map(|token| token.trim().to_owned());
        given.or_else(|| self.saved.as_ref().map(|login| login.token.clone()))
    }

    fn logged_in(&self) -> Result<Client> {
        let (server, token) = (self.stranger.server(), self.token());
        ensure!(
            token.is_some(),
            "you are not logged in to {server}: run `botyard login --server {server}`, or set BOTYARD_TOKEN"
        );
        Ok(self.stranger.with_token(token))
    }
}

impl ServerArgs {
    fn destination(&self) -> Result<Destination> {
        let logins = Logins::load()?;
        let server: ServerUrl = match (self.server.as_deref().filter(|text| !text.trim().is_empty()), logins.current())
        {
            (None, Some(current)) => current,
            (given, _) => given.unwrap_or(USUAL_SERVER).parse().map_err(Usage)?,
        };
        let saved = logins.at(&server).cloned();
        let ca_cert = self.ca_cert.clone().or_else(|| saved.as_ref()?.ca_cert.clone());
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let roots = ca_cert.as_ref().map(read).transpose()?;
        let stranger = Client::new(server, roots.as_deref()).map_err(|cause| Usage(format!("--ca-cert: {cause}")))?;
        Ok(Destination { stranger, saved, ca_cert })
    }

    /// With the user's token, if they have one for this server.
    fn client(&self) -> Result<Client> {
        let destination = self.destination()?;
        Ok(destination.stranger.with_token(destination.token()))
    }

    fn logged_in(&self) -> Result<Client> {
        self.destination()?.logged_in()
    }

    /// Prints `document` with `--json`, and else what `describe` makes of it.
    fn answer(&self, document: &Value, describe: impl FnOnce(&Value) -> String) -> Result<()> {
        if self.json { render::print_json(document) } else { render::say(describe(document)) }
    }

    /// The same for a list, which in JSON has the API's shape.
    fn answer_list(&self, items: Vec<Value>, if_empty: &str, describe: impl FnOnce(&[Value]) -> String) -> Result<()> {
        self.answer(&serde_json::json!({"items": items}), |list| match render::list(&list["items"]) {
            [] => if_empty.to_owned(),
            items => describe(items),
        })
    }
}
