//! `botyard login` and `botyard logout`

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use http::StatusCode;
use serde_json::json;

use super::render::{one_line, print_notice};
use super::{ServerArgs, env_var, read_line};
use crate::cli::{Outcome, Usage};
use crate::client::{Client, Error, JsonReply, SavedLogin, SavedLogins};
use crate::service::accounts::{Account, SignUp};
use crate::service::links::NewPassword;
use crate::service::tokens::{Credentials, Login, TokenView};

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
    /// A public name in any script
    #[arg(long, requires = "sign_up", value_name = "TEXT")]
    display_name: Option<String>,
    /// Paste or pipe in a token from your account page, as you must if you sign in through a provider
    #[arg(long, conflicts_with_all = ["sign_up", "link"])]
    with_token: bool,
    /// Use a one-time link: it names the server and the account, and you choose the password
    #[arg(long, value_name = "URL", conflicts_with = "sign_up")]
    link: Option<String>,
    #[command(flatten)]
    server: ServerArgs,
}

/// A new password is asked for twice, because the user cannot see a typing mistake.
pub(super) fn read_password(is_new: bool) -> Result<String> {
    let ask = |prompt| rpassword::prompt_password(prompt).context("cannot ask for the password: set BOTYARD_PASSWORD");
    let password = match env_var("BOTYARD_PASSWORD") {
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

/// The server and the token of a one-time link.
pub(super) fn split_link(link: &str) -> Option<(&str, &str)> {
    let (server, rest) = link.trim().rsplit_once("/links/")?;
    Some((server, rest.split(['/', '?', '#']).next()?))
}

/// A private server refuses every read, and its refusal is just as good a sign of a botyard server.
fn unless_private<T>(answer: Result<T, Error>) -> Result<(), Error> {
    match answer {
        Ok(_) | Err(Error::Refused { status: StatusCode::UNAUTHORIZED, .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

async fn by_password(client: &Client, args: &Args) -> Result<JsonReply> {
    let name = args.name.clone().map_or_else(ask_for_name, Ok)?.trim().to_owned();
    let password = read_password(args.sign_up)?;
    let request = if args.sign_up {
        client.post(
            &["users"],
            SignUp { name, password, email: args.email.clone(), display_name: args.display_name.clone() },
        )
    } else {
        client.post(&["tokens"], Login { name, password, label: Some("command line".to_owned()), expires_in: None })
    };
    Ok(request.send().await.map_err(|error| match error {
        Error::Refused { status: StatusCode::UNAUTHORIZED, detail } => {
            Error::Other(format!("{detail}; if you are new here, add --sign-up, or use the --link that you were sent"))
        }
        other => other,
    })?)
}

/// Gives the same keys as a login does.
async fn pasted_token(client: &Client) -> Result<JsonReply> {
    let token = if io::stdin().is_terminal() {
        let prompt = format!("Make a token at {}/account#new-token and paste it here: ", client.server());
        rpassword::prompt_password(prompt).context("cannot ask for the token: pipe it in")?
    } else {
        read_line()?
    };
    let token = token.trim().to_owned();
    if token.is_empty() {
        return Err(Usage("there is no token: paste it, or pipe it in".to_owned()).into());
    }
    let client = client.with_token(Some(token.clone()));
    let Account { name, .. } = client.get(&["me"]).send().await?.read()?;
    let tokens: Vec<TokenView> = client.get(&["tokens"]).read_items().await?;
    // The administrator's token is in no list.
    let (token_id, expires_at) =
        tokens.iter().find(|token| token.current).map(|token| (token.id, token.expires_at)).unwrap_or_default();
    Ok(JsonReply::default().with_keys_of(Credentials { name, token, token_id, expires_at }))
}

pub async fn log_in(mut args: Args) -> Outcome {
    let not_a_link = || Usage("--link: give the whole link, such as https://bots.example.org/links/4f9c…".to_owned());
    let link = args.link.as_deref().map(|link| split_link(link).ok_or_else(not_a_link)).transpose()?;
    if let Some((server, _)) = link {
        args.server.server = Some(server.to_owned());
    }
    let profile = args.server.profile()?;
    let (client, server) = (&profile.anonymous, profile.anonymous.server());
    // Check that this is a botyard server before the user types a password for it.
    unless_private(client.get(&["games"]).items(1).await)?;
    if server.is_insecure() {
        print_notice(&format!("warning: {server} is not https, so others on the network can read your password"));
    }
    let reply = match link {
        Some((_, token)) => {
            unless_private(client.get(&["links", token]).send().await)?;
            client.post(&["links", token, "password"], NewPassword { password: read_password(true)? }).send().await?
        }
        None if args.with_token => pasted_token(client).await?,
        None => by_password(client, &args).await?,
    };
    let Credentials { name, token, token_id, .. } = reply.read()?;
    let message = format!("Logged in to {server} as {}.", one_line(&name));
    let ca_cert = profile.ca_cert.as_ref().map(std::path::absolute).transpose()?;
    SavedLogins::save(server, SavedLogin { name, token, token_id: Some(token_id.0), ca_cert })?;
    if env_var("BOTYARD_TOKEN").is_some() {
        print_notice("warning: BOTYARD_TOKEN is set, and is used instead of this login");
    }
    args.server.print_message(reply.with("server", server.to_string()), &message)?;
    Ok(true)
}

pub async fn log_out(args: ServerArgs) -> Outcome {
    let profile = args.profile()?;
    let server = profile.anonymous.server();
    let login = profile.login.as_ref().with_context(|| format!("you are not logged in to {server}"))?;
    SavedLogins::remove(server)?;
    let client = profile.anonymous.with_token(Some(login.token.clone()));
    match client.delete(&["tokens", &login.token_id.unwrap_or_default().to_string()]).send().await {
        Ok(_) | Err(Error::Refused { status: StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND, .. }) => {}
        Err(error) => return Err(error).context("the token is forgotten here, but was not revoked"),
    }
    args.print_message(json!({"server": server.to_string(), "name": login.name}), &format!("Logged out of {server}."))?;
    Ok(true)
}
