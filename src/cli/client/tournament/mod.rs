//! `botyard tournament`

mod create;
pub mod rulings;
mod show;
mod views;

use std::path::PathBuf;

use anyhow::Result;
use http::StatusCode;
use serde::Serialize;
use serde_json::json;
pub use show::show;
use show::watch_and_show;

use super::export::{FileArgs, Format};
use super::files::read_text;
use super::{ServerArgs, parse_id, times};
use crate::cli::games;
use crate::cli::{Outcome, Usage};
use crate::client::{Error, JsonReply};
use crate::game::GameId;
use crate::protocol::Timestamp;
use crate::service::tournaments::{Invitation, NewEntry, TournamentPatch};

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
        #[arg(long, value_parser = games::on_server)]
        game: Option<GameId>,
        /// Only those in this state
        #[arg(long, value_parser = ["open", "running", "finished", "cancelled"])]
        status: Option<String>,
        /// How many to show
        #[arg(long, default_value = "50", value_name = "N")]
        limit: std::num::NonZeroUsize,
    },
    /// Show the standings, and the crosstable or bracket
    Show(IdArg),
    /// Follow a tournament until it ends, then show it; exit with 1 if it was cancelled
    Watch(IdArg),
    /// Export the standings, or the matches
    Export {
        #[command(flatten)]
        tournament: IdArg,
        /// The ended matches instead of the standings
        #[arg(long)]
        matches: bool,
        #[command(flatten)]
        file: FileArgs,
    },
    /// Enter a bot, while entry is open
    Enter {
        #[command(flatten)]
        tournament: IdArg,
        /// The bot's name
        bot: String,
    },
    /// Take a bot out; after the start it loses its remaining matches
    Withdraw {
        #[command(flatten)]
        tournament: IdArg,
        /// The bot's name
        bot: String,
    },
    /// Let users enter a tournament that is by invitation, and see a hidden one
    Invite {
        #[command(flatten)]
        tournament: IdArg,
        /// Their names
        #[arg(required = true, value_delimiter = ',')]
        users: Vec<String>,
    },
    /// Take back an invitation
    Uninvite {
        #[command(flatten)]
        tournament: IdArg,
        /// The user's name
        user: String,
    },
    /// Change its name, description or dates while entry is open
    Edit(Edit),
    /// Make a ruling, on public record: replay, void, disqualify or admit
    Rule {
        #[command(flatten)]
        tournament: IdArg,
        #[command(flatten)]
        ruling: rulings::Args,
    },
    /// List its rulings, newest first
    Rulings(IdArg),
    /// Close entry and start now
    Start(IdArg),
    /// Start no more of its matches; those under way are played out
    Cancel(IdArg),
}

#[derive(clap::Args)]
struct IdArg {
    /// The tournament's id, or the address of its page
    #[arg(value_parser = parse_id)]
    id: String,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
struct Edit {
    #[command(flatten)]
    tournament: IdArg,
    /// Its title
    #[arg(long, group = "change")]
    name: Option<String>,
    /// A Markdown file to show on its page
    #[arg(long, group = "change", value_name = "FILE")]
    description: Option<PathBuf>,
    /// Take entries until then, such as 2027-01-31T18:00+03:00, or 30m, 2h or 7d from now
    #[arg(long, group = "change", value_name = "TIME", value_parser = times::future)]
    closes_at: Option<Timestamp>,
    /// Start no match after then
    #[arg(long, group = "change", value_name = "TIME", value_parser = times::future)]
    deadline: Option<Timestamp>,
    /// Lift the deadline
    #[arg(long, group = "change", conflicts_with = "deadline")]
    no_deadline: bool,
    /// Whether only invited users may enter
    #[arg(long, group = "change", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    invitation_only: Option<bool>,
}

impl Edit {
    fn patch(&self) -> Result<TournamentPatch> {
        Ok(TournamentPatch {
            name: self.name.clone(),
            description: self.description.as_deref().map(read_text).transpose()?,
            closes_at: self.closes_at,
            deadline: if self.no_deadline { Some(None) } else { self.deadline.map(Some) },
            invitation_only: self.invitation_only,
        })
    }
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    let (message, reply) = match action {
        Action::Create(args) => return create::run(*args, &server).await,
        Action::List { game, status, limit } => {
            let request = server.client()?.get(&["tournaments"]).with("game", game).with("status", status);
            server.print_list(&request.items(limit.get()).await?, "There are no such tournaments.", views::table)?;
            return Ok(true);
        }
        Action::Show(IdArg { id }) => return show(&server, &server.client()?, &id).await.map(|()| true),
        Action::Watch(IdArg { id }) => return watch_and_show(&server, &server.client()?, &id).await,
        Action::Export { tournament, matches, file } => return export(&server, &tournament.id, matches, &file).await,
        Action::Enter { tournament, bot } => {
            (format!("Entered {bot}."), post(&server, &tournament.id, "entries", NewEntry { bot }).await?)
        }
        Action::Withdraw { tournament, bot } => {
            (format!("Withdrew {bot}."), withdraw(&server, &tournament.id, &bot).await?)
        }
        Action::Invite { tournament, users } => {
            let mut reply = JsonReply::default();
            for user in &users {
                reply = post(&server, &tournament.id, "invitations", Invitation { user: user.clone() }).await?;
            }
            (format!("Invited {}.", users.join(", ")), reply)
        }
        Action::Uninvite { tournament, user } => {
            let reply =
                server.logged_in()?.delete(&["tournaments", &tournament.id, "invitations", &user]).send().await?;
            (format!("{user} is no longer invited."), reply)
        }
        Action::Edit(edit) => (
            "Saved.".to_owned(),
            server.logged_in()?.patch(&["tournaments", &edit.tournament.id], edit.patch()?).send().await?,
        ),
        Action::Rule { tournament, ruling } => return rulings::rule(&server, &tournament.id, ruling).await,
        Action::Rulings(IdArg { id }) => return rulings::list(&server, &[id]).await,
        Action::Start(IdArg { id }) => {
            ("Entry is closed, and play has started.".to_owned(), post(&server, &id, "start", json!({})).await?)
        }
        Action::Cancel(IdArg { id }) => {
            let reply = post(&server, &id, "cancel", json!({})).await?;
            ("It is cancelled; matches under way are played out.".to_owned(), reply)
        }
    };
    server.print_message(reply, &message)?;
    Ok(true)
}

async fn post(server: &ServerArgs, id: &str, route: &str, form: impl Serialize) -> Result<JsonReply> {
    Ok(server.logged_in()?.post(&["tournaments", id, route], form).send().await?)
}

async fn withdraw(server: &ServerArgs, id: &str, bot: &str) -> Result<JsonReply> {
    let client = server.logged_in()?;
    client.delete(&["tournaments", id, "entries", bot]).send().await?;
    match client.get(&["tournaments", id]).send().await {
        // The tournament is hidden, and only the withdrawn entry let this user see it.
        Err(Error::Refused { status: StatusCode::NOT_FOUND, .. }) => Ok(JsonReply::default().with("id", id)),
        reply => Ok(reply?),
    }
}

async fn export(server: &ServerArgs, id: &str, matches: bool, file: &FileArgs) -> Outcome {
    let client = server.client()?;
    let (request, default_format) = match (matches, file.format(server)?) {
        (true, _) => (client.get(&["export"]).with("tournament", Some(id)), Format::Jsonl),
        (false, Some(Format::Jsonl | Format::Pgn)) => {
            return Err(Usage("standings are csv or json: add --matches for the matches".to_owned()).into());
        }
        (false, _) => (client.get(&["tournaments", id, "standings"]), Format::Csv),
    };
    file.save(request, file.format(server)?.unwrap_or(default_format)).await?;
    Ok(true)
}
