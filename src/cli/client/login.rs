//! `botyard login` and `botyard logout`

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::render::{mention, text};
use super::{ServerArgs, variable};
use crate::cli::{Outcome, Usage};
use crate::client::{Error, Login, Logins};

#[derive(clap::Args)]
#[command(after_help = "The password is asked for, or read from BOTYARD_PASSWORD or from standard input.")]
pub struct Args {
    /// Your name on the server [default: asked for]
    #[arg(env = "BOTYARD_USER")]
    name: Option<String>,
    /// Create the account
    #[arg(long, alias = "signup")]
    sign_up: bool,
    /// An address at which the administrator can reach you
    #[arg(long, requires = "sign_up")]
    email: Option<String>,
    #[command(flatten)]
    server: ServerArgs,
}

fn read_line() -> Result<String> {
    let mut line = String::new();
    io::stdin().read_line(&mut line).context("cannot read standard input")?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// A new one is asked for twice, since a slip cannot be seen.
pub(super) fn read_password(is_new: bool) -> Result<String> {
    let ask = |prompt| rpassword::prompt_password(prompt).context("cannot ask for the password: set BOTYARD_PASSWORD");
    let password = match variable("BOTYARD_PASSWORD") {
        Some(password) => password,
        None if io::stdin().is_terminal() => {
            let password = ask("Password: ")?;
            ensure!(!is_new || ask("Once more: ")? == password, "the two passwords differ");
            password
        }
        None => read_line()?,
    };
    if password.is_empty() {
        return Err(Usage("there is no password: type it, pipe it in, or set BOTYARD_PASSWORD".to_owned()).into());
    }
    Ok(password)
}

fn ask_for_name() -> Result<String> {
    if !io::stdin().is_terminal() {
        return Err(Usage("give your name: botyard login NAME".to_owned()).into());
    }
    eprint!("Name: ");
    read_line()
}

pub async fn log_in(args: Args) -> Outcome {
    let destination = args.server.destination()?;
    let (client, server) = (&destination.stranger, destination.stranger.server());
    // A wrong address should show before a password is typed for it.
    client.get(&["games"]).items(1).await?;
    if server.is_exposed() {
        mention(&format!("warning: {server} is not https, so others on the network can read your password"));
    }
    let name = args.name.map_or_else(ask_for_name, Ok)?;
    let (name, password) = (name.trim(), read_password(args.sign_up)?);
    let request = if args.sign_up {
        client.post(&["users"], json!({"name": name, "password": password, "email": args.email}))
    } else {
        client.post(&["tokens"], json!({"name": name, "password": password, "label": "command line"}))
    };
    let mut issued = request.json().await.map_err(|error| match error {
        Error::Refused { status: 401, detail } => Error::Other(format!("{detail}; if you are new here, add --sign-up")),
        other => other,
    })?;
    let login = Login {
        name: text(&issued["name"]),
        token: issued["token"].as_str().context("the server gave no token")?.to_owned(),
        token_id: issued["token_id"].as_i64(),
        ca_cert: destination.ca_cert.as_ref().map(std::path::absolute).transpose()?,
    };
    Logins::remember(server, login)?;
    if variable("BOTYARD_TOKEN").is_some() {
        mention("warning: BOTYARD_TOKEN is set, and is used instead of this login");
    }
    issued["server"] = server.to_string().into();
    args.server.answer(&issued, |issued| format!("Logged in to {server} as {}.", text(&issued["name"])))?;
    Ok(true)
}

pub async fn log_out(args: ServerArgs) -> Outcome {
    let destination = args.destination()?;
    let server = destination.stranger.server();
    let login = destination.saved.as_ref().with_context(|| format!("you are not logged in to {server}"))?;
    Logins::forget(server)?;
    let client = destination.stranger.with_token(Some(login.token.clone()));
    match client.delete(&["tokens", &login.token_id.unwrap_or_default().to_string()]).json().await {
        Ok(_) | Err(Error::Refused { status: 401, .. }) => {}
        Err(error) => return Err(error).context("the token is forgotten here, but was not revoked"),
    }
    args.answer(&json!({"server": server.to_string(), "name": login.name}), |_| format!("Logged out of {server}."))?;
    Ok(true)
}
