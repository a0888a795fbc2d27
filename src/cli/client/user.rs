//! `botyard user`

use super::ServerArgs;
use crate::cli::Outcome;
use crate::service::admin::UserPatch;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Give a user a role, in place of the one that they have
    Role {
        /// The user's name
        name: String,
        role: Role,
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

pub async fn run(Args { action, server }: Args) -> Outcome {
    let client = server.logged_in()?;
    match action {
        Action::Role { name, role } => {
            let patch = UserPatch {
                admin: Some(role == Role::Administrator),
                organiser: Some(role == Role::Organiser),
                ..UserPatch::default()
            };
            let role = match role {
                Role::User => "an ordinary user",
                Role::Organiser => "an organiser",
                Role::Administrator => "an administrator",
            };
            server.print_message(
                client.patch(&["users", &name], patch).send().await?,
                &format!("{name} is now {role}."),
            )?;
        }
    }
    Ok(true)
}
