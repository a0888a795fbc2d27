//! `botyard connect`

mod offers;
mod turns;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::StatusCode;
use offers::Offers;
use serde_json::json;
use turns::AnswerCounts;

use super::game::load_script;
use super::login::read_password;
use super::render::{one_line, or_dash, print_notice};
use super::{ServerArgs, env_var};
use crate::cli::games;
use crate::cli::series::CredentialArgs;
use crate::cli::{Outcome, SandboxArgs, Usage, interrupted};
use crate::client::{Error, ReconnectingClient};
use crate::game::GameId;
use crate::platform::Pool;
use crate::player::remote::Caller;
use crate::player::{LocalPlayers, ProtocolResponder};
use crate::service::accounts::Account;
use crate::service::bots::BotView;
use crate::store::BotKind;

/// A bot that this command registers plays one match for each of this machine's cores, up to this many.
const MAX_DEFAULT_CONCURRENCY: usize = 4;
/// How long the command may spend withdrawing its offers after Ctrl-C.
const WITHDRAW_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(after_help = "With --user or BOTYARD_PASSWORD, it logs in again whenever its token expires.")]
pub struct Args {
    /// A built-in player, the path of a bot's code, cmd:COMMAND, uci:COMMAND, or a URL that this machine can reach
    player: String,
    /// The polling bot to play as; it is registered if it is missing [default: USER-GAME]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// The game of a bot that is registered here [default: nardy]
    #[arg(long, value_parser = games::on_server)]
    game: Option<GameId>,
    /// Matches at once; the server remembers it [at first: one a core, up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=500))]
    concurrency: Option<u32>,
    /// Keep this many offers of a match open in the lobby
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(u8).range(..=20))]
    offers: u8,
    /// Log in as this user, with the password asked for, or read from BOTYARD_PASSWORD or standard input
    #[arg(long, env = "BOTYARD_USER", value_name = "NAME")]
    user: Option<String>,
    #[command(flatten)]
    credentials: CredentialArgs,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub(super) fn local_players(credentials: &CredentialArgs, sandbox: &SandboxArgs) -> Result<LocalPlayers, Usage> {
    let mut players = LocalPlayers::new(Caller::new(None, None).map_err(Usage)?, sandbox.sandbox());
    players.credentials = credentials.credentials()?;
    Ok(players)
}

pub async fn run(args: Args) -> Outcome {
    let local = local_players(&args.credentials, &args.sandbox)?;
    let player = ProtocolResponder::new(local, &args.player).await.map_err(Usage)?;
    let server = connect(&args).await?;
    let (bot, game) = find_or_register_bot(&args, &server, &player).await?;
    let stop = interrupted();
    print_notice(&format!("Playing {game} as {bot}. Ctrl-C stops."));

    let (mut counts, mut offers) = (AnswerCounts::default(), Offers::new(&server, &bot, game));
    let outcome = tokio::select! {
        Err(error) = turns::play(&server, &bot, game, &player, &mut counts) => Err(error),
        Err(error) = offers.keep_open(args.offers.into()) => Err(error),
        () = stop => Ok(()),
    };
    outcome?;
    if args.offers > 0 {
        let _ = tokio::time::timeout(WITHDRAW_TIMEOUT, offers.adjust_to(0)).await;
    }
    let AnswerCounts { answered, faults } = counts;
    let summary = json!({"bot": bot, "game": game, "answered": answered, "faults": faults});
    args.server.print_message(summary, &format!("Decisions answered: {answered}. Faults: {faults}."))?;
    Ok(true)
}

async fn connect(args: &Args) -> Result<ReconnectingClient> {
    let profile = args.server.profile()?;
    if let Some(name) = args.user.as_deref().map(str::trim).filter(|name| !name.is_empty()) {
        let server = ReconnectingClient::new(profile.anonymous, print_notice);
        return Ok(server.with_password(name.to_owned(), read_password(false)?));
    }
    let server = ReconnectingClient::new(profile.logged_in()?, print_notice);
    let Some(password) = env_var("BOTYARD_PASSWORD") else { return Ok(server) };
    // BOTYARD_TOKEN may belong to another user than the saved login does.
    let name = match profile.login.filter(|_| env_var("BOTYARD_TOKEN").is_none()) {
        Some(login) => login.name,
        None => user_name(&server).await?,
    };
    Ok(server.with_password(name, password))
}

async fn user_name(server: &ReconnectingClient) -> Result<String> {
    Ok(server.send(|client, _| client.get(&["me"])).await?.read::<Account>()?.name)
}

/// Returns the name and game of the polling bot to play as.
async fn find_or_register_bot(
    args: &Args,
    server: &ReconnectingClient,
    player: &ProtocolResponder,
) -> Result<(String, GameId)> {
    let user = user_name(server).await?;
    let new_game = args.game.unwrap_or_default();
    let name = args.bot.as_deref().map_or_else(|| format!("{user}-{new_game}"), |name| name.trim().to_owned());
    let found: Option<BotView> = match server.send(|client, _| client.get(&["bots", &name])).await {
        Err(Error::Refused { status: StatusCode::NOT_FOUND, .. }) => None,
        reply => Some(reply?.read()?),
    };
    if let Some(bot) = &found {
        ensure_can_play_as(bot, &user, args.game)?;
    }
    let mut game = found.as_ref().map_or(new_game, |bot| bot.game);
    if !game.is_built_in() {
        game = load_script(&server.send(|client, _| client.get(&["games", game.name(), "script"])).await?)?;
    }
    player.player(game).map_err(Usage)?;
    if let Some(bot) = found {
        if let Some(concurrency) = args.concurrency {
            let patch = json!({"limits": {"concurrency": concurrency}});
            server.send(|client, _| client.patch(&["bots", &name], &patch)).await?;
        }
        if bot.paused {
            let reason = bot.private.and_then(|private| private.pause).map(|pause| pause.reason);
            print_notice(&format!("{name} is paused: {}", or_dash(reason)));
        }
    } else {
        let concurrency = args.concurrency.map_or(Pool::cores().min(MAX_DEFAULT_CONCURRENCY), |given| given as usize);
        let form = json!({"name": name, "game": game, "limits": {"concurrency": concurrency}});
        let registered = server.send(|client, _| client.post(&["bots"], &form)).await;
        registered.context("cannot register the bot; --bot NAME chooses its name")?;
        print_notice(&format!("Registered the polling bot {name}."));
    }
    Ok((name, game))
}

fn ensure_can_play_as(bot: &BotView, user: &str, wanted_game: Option<GameId>) -> Result<()> {
    let (name, game) = (one_line(&bot.name), bot.game);
    ensure!(bot.owner.as_deref() == Some(user), "{name} is not your bot: choose another name with --bot");
    ensure!(bot.kind == BotKind::Polling, "{name} is not a polling bot: choose another name with --bot");
    ensure!(
        wanted_game.is_none_or(|wanted| wanted.name() == game.name()),
        "{name} plays {game}: choose another name with --bot"
    );
    Ok(())
}
