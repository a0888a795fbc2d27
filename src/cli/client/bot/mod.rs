//! `botyard bot`

mod calls;
pub mod code;
mod settings;
mod views;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use settings::SettingsArgs;

use super::ServerArgs;
use super::render::{one_line, or_dash, print_notice};
use crate::cli::games;
use crate::cli::{Outcome, Usage};
use crate::client::{Error, JsonReply, Request};
use crate::game::GameId;
use crate::player::remote::Secret;
use crate::service::bots::{BotPatch, NewVersion, Registered, Registration};

const SLOW_CHECK: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Register a bot: upload its code, or give its URL and get its signing secret
    Add(Add),
    /// Print a new signing secret, for a bot that is to check signatures before it is registered
    Secret,
    /// List your bots, or everyone's
    List(List),
    /// Show a bot's rating, faults, limits and versions
    Show {
        /// The bot's name
        name: String,
        /// The game of a built-in player [default: nardy]
        #[arg(long, value_parser = games::on_server)]
        game: Option<GameId>,
    },
    /// Change a bot's settings, pause it, start a new version, or rotate its secret
    Update(Update),
    /// Remove a bot for good; it forfeits the matches that it is playing
    Remove {
        /// The bot's name
        name: String,
    },
    /// Read a bot's call log, and send calls from it again
    Calls(calls::Args),
    /// Download the code of an uploaded bot
    Code(code::Args),
}

#[derive(clap::Args)]
struct Add {
    /// Letters, digits, - and _
    name: String,
    /// One of the server's games
    #[arg(long, default_value_t, value_parser = games::on_server)]
    game: GameId,
    /// Its file, folder or zip, for the server to run
    #[arg(long, value_name = "PATH", conflicts_with = "url")]
    code: Option<PathBuf>,
    /// Where the server calls it; without this or --code it is a polling bot, for `botyard connect`
    #[arg(long)]
    url: Option<String>,
    /// The signing secret that the bot already checks [default: a new one]
    #[arg(long, requires = "url")]
    secret: Option<String>,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(clap::Args)]
struct List {
    /// Everyone's bots, as when you are not logged in
    #[arg(long, conflicts_with = "owner")]
    all: bool,
    /// This user's bots
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Only bots of this game
    #[arg(long, value_parser = games::on_server)]
    game: Option<GameId>,
}

#[derive(clap::Args)]
struct Update {
    /// The bot's name
    name: String,
    /// Start a new, separately rated version at the same URL
    #[arg(long)]
    new_version: bool,
    /// Start a new, separately rated version at this URL
    #[arg(long)]
    url: Option<String>,
    /// Start a new, separately rated version with this file, folder or zip
    #[arg(long, value_name = "PATH", conflicts_with = "url")]
    code: Option<PathBuf>,
    /// Start no more matches; those of its tournaments are lost by walkover
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Play again, also after faults or a spent quota at its host
    #[arg(long)]
    resume: bool,
    /// Print a new signing secret; for a day, requests carry the old signature too
    #[arg(long)]
    rotate_secret: bool,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    match action {
        Action::Add(args) => add(args, &server).await?,
        Action::Secret => {
            let secret = Secret::random_text();
            server.print_message(json!({"secret": secret}), &secret)?;
        }
        Action::List(args) => list(args, &server).await?,
        Action::Show { name, game } => show(&name, game, &server).await?,
        Action::Update(args) => update(args, &server).await?,
        Action::Remove { name } => {
            server.logged_in()?.delete(&["bots", &name]).send().await?;
            server.print_message(json!({"name": name, "removed": true}), &format!("Removed {name}."))?;
        }
        Action::Code(args) => code::download(args, &server).await?,
        Action::Calls(args) => return calls::run(args, &server).await,
    }
    Ok(true)
}

async fn add(Add { name, game, code, url, secret, settings }: Add, server: &ServerArgs) -> Result<()> {
    let client = server.logged_in()?;
    let BotPatch { limits, after, ladder_share, guest_share, headers, .. } = settings.to_patch()?;
    let (ladder_share, headers) = (ladder_share.flatten(), headers.flatten());
    let code = code.as_deref().map(code::form).transpose()?;
    let form = Registration { name, game, code, url, secret, headers, limits, after, ladder_share, guest_share };
    let reply = wait_for_check(client.post(&["bots"], &form)).await?;
    let printed = server.print_reply(&reply, |registered: Registered| {
        let name = one_line(&registered.name);
        let mut lines = vec![format!("Registered {name} for {game}: {}/bots/{name}", client.server())];
        lines.extend(warnings(&registered));
        if let Some(why) = registered.not_playing.as_ref().filter(|_| form.url.is_some() || form.code.is_some()) {
            lines.push(format!("It is {}", views::describe_not_playing(why)));
        }
        lines.push(match form.url {
            Some(_) if form.secret.is_some() => "Its requests are signed with the secret that you gave.".to_owned(),
            Some(_) => format!("Its signing secret is shown only this once:\n  {}", or_dash(registered.secret)),
            None if form.code.is_some() => format!("The SHA-256 of its code is {}.", or_dash(registered.sha256)),
            None => format!("It has no URL, so it plays while this runs:\n  botyard connect PLAYER --bot {name}"),
        });
        lines.join("\n")
    });
    printed.or_else(warn_if_unreadable)
}

/// Once the server has made a change, a reply that cannot be read must not make the command look as if it had failed.
fn warn_if_unreadable(error: anyhow::Error) -> Result<()> {
    if !matches!(error.downcast_ref(), Some(Error::UnreadableReply { .. })) {
        return Err(error);
    }
    print_notice(&format!("warning: {error}"));
    Ok(())
}

/// Sends a request that makes the server check a bot. That can take a minute, so a long wait is explained.
async fn wait_for_check(request: Request) -> Result<JsonReply, Error> {
    let mut reply = std::pin::pin!(request.send());
    if let Ok(reply) = tokio::time::timeout(SLOW_CHECK, &mut reply).await {
        return reply;
    }
    print_notice("The server is still checking the bot. One that is asleep gets a minute to wake up.");
    reply.await
}

fn warnings(registered: &Registered) -> impl Iterator<Item = String> {
    registered.check.iter().flat_map(|check| &check.advice).map(|advice| format!("Warning: {}", one_line(advice)))
}

async fn list(args: List, server: &ServerArgs) -> Result<()> {
    let client = server.client()?;
    let owner = args.owner.or_else(|| (client.has_token() && !args.all).then(|| "me".to_owned()));
    let bots = client.get(&["bots"]).with("owner", owner).with("game", args.game).items(usize::MAX).await?;
    server.print_list(&bots, "There are no bots: `botyard bot add` registers one.", views::table)
}

async fn show(name: &str, game: Option<GameId>, server: &ServerArgs) -> Result<()> {
    let client = server.client()?;
    let bot = client.get(&["bots", name]).with("game", game).send().await?;
    let mut bot = bot.with("versions", client.get(&["bots", name, "versions"]).with("game", game).items(20).await?);
    // Only the owner is sent the limits, and only the owner may read the call log.
    if !bot.get("limits").is_null() {
        let faulted = client.get(&["bots", name, "calls"]).with("faults", Some(true)).items(1).await?;
        // An earlier version's fault would make a cure look as if it had failed.
        let last = faulted.first().filter(|call| call.get("version") == bot.get("version"));
        let last_fault = last.map(|call| call.get("fault"));
        bot = bot.with("last_fault", last_fault);
    }
    server.print_reply(&bot, views::describe)
}

async fn update(args: Update, server: &ServerArgs) -> Result<()> {
    let patch = BotPatch { paused: (args.pause || args.resume).then_some(args.pause), ..args.settings.to_patch()? };
    let code = args.code.as_deref().map(code::form).transpose()?;
    let (has_settings, has_version) =
        (patch != BotPatch::default(), args.new_version || args.url.is_some() || code.is_some());
    if !(has_settings || has_version || args.rotate_secret) {
        return Err(Usage("there is nothing to change: `botyard bot update --help` lists the flags".to_owned()).into());
    }
    let (client, name) = (server.logged_in()?, args.name.as_str());
    // The settings go first, because the new version's check must use them, above all `after`.
    if has_settings {
        client.patch(&["bots", name], patch).send().await?;
    }
    if has_version {
        let reply = wait_for_check(client.post(&["bots", name, "versions"], NewVersion { url: args.url, code })).await;
        let reply = reply.context(if has_settings {
            "the settings were changed, but there is no new version"
        } else {
            "there is no new version"
        })?;
        match reply.read() {
            Ok(registered) => warnings(&registered).for_each(|warning| print_notice(&warning)),
            Err(error) => warn_if_unreadable(error.into())?,
        }
    }
    let mut bot = client.get(&["bots", name]).send().await?;
    // This goes last, so that no later failure can keep the new secret from being printed.
    if args.rotate_secret {
        bot = bot.with_keys_of(client.post(&["bots", name, "secret"], json!({})).send().await?);
    }
    server.print_reply(&bot, views::describe).or_else(warn_if_unreadable)
}
