//! `botyard user`

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use serde_json::json;

use super::render::{one_line, or_dash};
use super::{ServerArgs, read_line, times};
use crate::cli::{Outcome, Usage, output};
use crate::client::JsonReply;
use crate::service::accounts::Account;
use crate::service::admin::UserPatch;
use crate::service::links::{LinkForm, MadeLink};

#[derive(clap::Args)]
#[command(
    after_help = "These need an administrator: log in as one, or set BOTYARD_TOKEN to the server's BOTYARD_ADMIN_TOKEN."
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make an account, and print the one-time link that opens it
    Add {
        /// Letters, digits, - and _
        name: String,
        /// A public name in any script
        #[arg(long, value_name = "TEXT")]
        display_name: Option<String>,
        /// An address at which administrators can reach the person; nothing is sent to it
        #[arg(long)]
        email: Option<String>,
        /// The account's role
        #[arg(long, default_value = "user")]
        role: Role,
        /// How long the link works, such as 12h; at most 30d [default: 7d]
        #[arg(long, value_name = "SPAN", value_parser = times::seconds)]
        expires_in: Option<u32>,
    },
    /// List the users
    List {
        /// A part of the name, the display name or the email address
        search: Option<String>,
    },
    /// Print a one-time link for a forgotten password; using it ends the user's sessions and tokens
    Reset {
        /// The user's name
        name: String,
        /// How long the link works, such as 90m; at most 30d [default: 1d]
        #[arg(long, value_name = "SPAN", value_parser = times::seconds)]
        expires_in: Option<u32>,
    },
    /// Give a user a role, in place of the one that they have
    Role {
        /// The user's name
        name: String,
        /// The new role
        role: Role,
    },
    /// Shut a user out, end what they are running, and withdraw their bots
    Ban {
        /// The user's name
        name: String,
    },
    /// Lift a ban
    Unban {
        /// The user's name
        name: String,
    },
    /// Delete an account for good; its matches stay under a placeholder
    Delete {
        /// The user's name
        name: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    User,
    /// May also create contests
    #[value(alias = "organizer")]
    Organiser,
    /// May do everything
    #[value(alias = "admin")]
    Administrator,
}

impl Role {
    fn patch(self) -> UserPatch {
        UserPatch {
            admin: Some(self == Self::Administrator),
            organiser: Some(self == Self::Organiser),
            ..UserPatch::default()
        }
    }
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    let client = server.logged_in()?;
    let set_banned = async |name: &str, banned| {
        client.patch(&["users", name], UserPatch { banned: Some(banned), ..UserPatch::default() }).send().await
    };
    match action {
        Action::Add { name, display_name, email, role, expires_in } => {
            let form = LinkForm { user: name.clone(), new_account: Some(true), display_name, email, expires_in };
            print_link(&server, &client.post(&["links"], form).send().await?)?;
            if role != Role::User {
                client.patch(&["users", &name], role.patch()).send().await?;
            }
        }
        Action::List { search } => {
            let users = client.get(&["users"]).with("search", search).items(usize::MAX).await?;
            server.print_list(&users, "No user matches that.", user_table)?;
        }
        Action::Reset { name, expires_in } => {
            let form = LinkForm { user: name, expires_in, ..LinkForm::default() };
            print_link(&server, &client.post(&["links"], form).send().await?)?;
        }
        Action::Role { name, role } => {
            let reply = client.patch(&["users", &name], role.patch()).send().await?;
            let role = match role {
                Role::User => "an ordinary user",
                Role::Organiser => "an organiser",
                Role::Administrator => "an administrator",
            };
            server.print_message(reply, &format!("{name} is now {role}."))?;
        }
        Action::Ban { name } => {
            let message = format!("{name} is now banned, and their entries in tournaments and contests are gone.");
            server.print_message(set_banned(&name, true).await?, &message)?;
        }
        Action::Unban { name } => {
            let message = format!("{name} is no longer banned. Entries that the ban took out must be made again.");
            server.print_message(set_banned(&name, false).await?, &message)?;
        }
        Action::Delete { name, yes } => {
            if !yes {
                confirm_deletion(&name)?;
            }
            client.delete(&["users", &name]).send().await?;
            server.print_message(json!({"name": name, "deleted": true}), &format!("Deleted {name}."))?;
        }
    }
    Ok(true)
}

fn confirm_deletion(name: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Usage("a deletion cannot be undone: add --yes to confirm it".to_owned()).into());
    }
    eprint!("This deletes the account, its bots and its code for good. Type its name to confirm: ");
    ensure!(read_line()?.trim().eq_ignore_ascii_case(name.trim()), "that is not its name, so nothing was deleted");
    Ok(())
}

fn print_link(server: &ServerArgs, reply: &JsonReply) -> Result<()> {
    server.print_reply(reply, |MadeLink { user, link, expires_at }| {
        format!("Send this link to {}. It works once, until {expires_at}:\n{}", one_line(user), one_line(link))
    })
}

fn user_table(users: &[Account]) -> String {
    let row = |user: &Account| {
        let way_in = match (user.has_password, user.issuer.is_some()) {
            (true, true) => "password, provider",
            (true, false) => "password",
            (false, true) => "provider",
            (false, false) if user.is_operator() => "BOTYARD_ADMIN_TOKEN",
            (false, false) => "none yet",
        };
        vec![
            one_line(&user.name),
            or_dash(user.display_name.as_ref()),
            or_dash(user.email.as_ref()),
            user.role().to_owned(),
            way_in.to_owned(),
            user.created_at.to_string(),
        ]
    };
    output::table(&["User", "Display name", "Email", "Role", "Gets in by", "Joined"], users.iter().map(row))
}
