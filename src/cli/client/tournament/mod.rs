//! `botyard tournament`

mod create;
mod views;

use anyhow::Result;
use serde_json::{Value, json};

use super::export::{FileArgs, Format};
use super::{ServerArgs, watch};
use crate::cli::{Outcome, Usage};
use crate::client::Client;
use crate::game::GameId;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what a tournament will cost, and create it
    Create(Box<create::Args>),
    /// List tournaments, newest first
    List {
        /// Only those of this game
        #[arg(long)]
        game: Option<GameId>,
        /// Only those in this state
        #[arg(long, value_parser = ["open", "running", "finished", "cancelled"])]
        status: Option<String>,
        /// How many to show
        #[arg(long, default_value = "50", value_name = "N")]
        limit: std::num::NonZeroUsize,
    },
    /// Show the standings, and the crosstable or bracket
    Show(Which),
    /// Follow a tournament until it ends, then show it; exit with 1 if it was cancelled
    Watch(Which),
    /// Export the standings, or the matches
    Export {
        #[command(flatten)]
        which: Which,
        /// The ended matches instead of the standings
        #[arg(long)]
        matches: bool,
        #[command(flatten)]
        file: FileArgs,
    },
    /// Enter a bot, while entry is open
    Enter {
        #[command(flatten)]
        which: Which,
        /// The bot's name
        bot: String,
    },
    /// Take a bot out; after the start it loses its remaining matches
    Withdraw {
        #[command(flatten)]
        which: Which,
        /// The bot's name
        bot: String,
    },
    /// Let users enter a tournament that is by invitation, and see a hidden one
    Invite {
        #[command(flatten)]
        which: Which,
        /// Their names
        #[arg(required = true, value_delimiter = ',')]
        users: Vec<String>,
    },
    /// Close entry and start now
    Start(Which),
    /// Start no more of its matches; those under way are played out
    Cancel(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The tournament's id, or the address of its page
    #[arg(value_parser = id)]
    id: String,
}

fn id(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned())
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    let post = async |id: &str, route, body| {
        anyhow::Ok(server.logged_in()?.post(&["tournaments", id, route], body).json().await?)
    };
    let (said, changed) = match action {
        Action::Create(args) => return create::run(*args, &server).await,
        Action::List { game, status, limit } => {
            let request = server.client()?.get(&["tournaments"]).with("game", game).with("status", status);
            server.answer_list(request.items(limit.get()).await?, "There are no such tournaments.", views::table)?;
            return Ok(true);
        }
        Action::Show(Which { id }) => return show(&server, &server.client()?, &id).await.map(|_| true),
        Action::Watch(Which { id }) => return follow(&server, &server.client()?, &id).await,
        Action::Export { which, matches, file } => return export(&server, &which.id, matches, &file).await,
        Action::Enter { which, bot } => {
            (format!("Entered {bot}."), post(&which.id, "entries", json!({"bot": bot})).await?)
        }
        Action::Withdraw { which, bot } => {
            let client = server.logged_in()?;
            client.delete(&["tournaments", &which.id, "entries", &bot]).json().await?;
            let tournament = match client.get(&["tournaments", &which.id]).json().await {
                // Its entry was all that let this user see a hidden tournament.
                Err(crate::client::Error::Refused { status: 404, .. }) => json!({"id": which.id}),
                seen => seen?,
            };
            (format!("Withdrew {bot}."), tournament)
        }
        Action::Invite { which, users } => {
            let mut tournament = Value::Null;
            for user in &users {
                tournament = post(&which.id, "invitations", json!({"user": user})).await?;
            }
            (format!("Invited {}.", users.join(", ")), tournament)
        }
        Action::Start(Which { id }) => {
            ("Entry is closed, and play has started.".to_owned(), post(&id, "start", json!({})).await?)
        }
        Action::Cancel(Which { id }) => {
            ("It is cancelled; matches under way are played out.".to_owned(), post(&id, "cancel", json!({})).await?)
        }
    };
    server.answer(&changed, |_| said)?;
    Ok(true)
}

async fn show(server: &ServerArgs, client: &Client, id: &str) -> Result<Value> {
    let mut tournament = client.get(&["tournaments", id]).object().await?;
    if server.json || views::shows_meetings(&tournament) {
        tournament["meetings"] = client.get(&["tournaments", id, "meetings"]).items(usize::MAX).await?.into();
    }
    server.answer(&tournament, views::describe)?;
    Ok(tournament)
}

async fn follow(server: &ServerArgs, client: &Client, id: &str) -> Outcome {
    watch::until_ended(client, id).await?;
    Ok(show(server, client, id).await?["status"] == "finished")
}

async fn export(server: &ServerArgs, id: &str, matches: bool, file: &FileArgs) -> Outcome {
    let client = server.client()?;
    let (request, usual) = match (matches, file.format(server)?) {
        (true, _) => (client.get(&["export"]).with("tournament", Some(id)), Format::Jsonl),
        (false, Some(Format::Jsonl | Format::Pgn)) => {
            return Err(Usage("standings are csv or json: add --matches for the matches".to_owned()).into());
        }
        (false, _) => (client.get(&["tournaments", id, "standings"]), Format::Csv),
    };
    file.save(request, file.format(server)?.unwrap_or(usual)).await?;
    Ok(true)
}
