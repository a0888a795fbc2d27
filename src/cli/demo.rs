//! `botyard demo`

use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args as _, FromArgMatches};
use serde_json::json;
use tokio::net::TcpListener;

use super::client::{leaderboard, watch};
use super::{Outcome, host, interrupted, output};
use crate::client::Client;
use crate::engine::BuiltIn;
use crate::game::GameId;
use crate::platform::os_random;
use crate::sandbox::Sandbox;
use crate::server::{self, Running, ServeConfig};
use crate::service::leaderboard::Ranked;
use crate::service::tokens::Credentials;
use crate::service::tournaments::TournamentSummary;
use crate::store::TournamentStatus;

const GAME: GameId = crate::game::nardy::NARDY;
const SCRIPTED_GAME: &str = "connect-four";
const USER: &str = "demo";
/// Each bot's name, and the player behind its URL.
const SAMPLE_BOTS: [(&str, &str); 3] =
    [("blocker", "heuristic:block=10"), ("runner", "heuristic:block=0,start_block=0"), ("gambler", "random")];
const RATING_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// Stop once the leaderboard is printed
    #[arg(long)]
    exit: bool,
    /// The address to listen on [default: 127.0.0.1:8080, or a free port if that is busy]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Matches for each pair of bots
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=200))]
    matches_per_pair: u32,
}

/// A private folder that is removed when this is dropped.
struct TempFolder(PathBuf);

impl TempFolder {
    fn new() -> Result<Self> {
        let path = std::env::temp_dir().join(format!("botyard-demo-{}", random_hex(8)));
        let created = fs::DirBuilder::new().mode(0o700).create(&path);
        created.with_context(|| format!("cannot create {}; set TMPDIR to a writable folder", path.display()))?;
        Ok(Self(path))
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn random_hex(bytes: usize) -> String {
    hex::encode(&os_random()[..bytes])
}

pub async fn run(args: Args) -> Outcome {
    let (stop, folder, admin_token) = (interrupted(), TempFolder::new()?, random_hex(32));
    let running = start_server(&args, &folder, &admin_token).await?;
    let mut address = running.address.context("the server does not listen")?;
    if !address.ip().is_loopback() {
        eprintln!(
            "Anyone who can reach {address} can sign up and have the server call this machine's own ports and run their code."
        );
    }
    if address.ip().is_unspecified() {
        address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
    }
    let server = format!("http://{address}").parse().map_err(anyhow::Error::msg)?;
    let operator = Client::new(server, None).map_err(anyhow::Error::msg)?.with_token(Some(admin_token));
    let mut outcome = Ok(());
    let demo_until_stopped = async {
        tokio::select! {
            result = run_demo(&args, &operator) => outcome = result,
            () = stop => {}
        }
    };
    running.until(demo_until_stopped).await?;
    outcome.map(|()| true)
}

fn serve_config() -> Result<ServeConfig> {
    // Ignore the BOTYARD_* variables, which are meant for a real server.
    let command = ServeConfig::augment_args(clap::Command::new("serve")).mut_args(|arg| arg.env(None::<&str>));
    let flags = ["serve", "--allow-uploads", "--allow-net", "127.0.0.0/8,::1", "--log-level", "error"];
    Ok(ServeConfig::from_arg_matches(&command.try_get_matches_from(flags)?)?)
}

async fn start_server(args: &Args, folder: &TempFolder, admin_token: &str) -> Result<Running> {
    let start = async |listen: &str| {
        let mut config = serve_config()?;
        config.common.database = format!("sqlite://{}", folder.0.join("botyard.db").display());
        (config.listen, config.admin_token) = (listen.to_owned(), Some(admin_token.to_owned()));
        (config.no_ladder, config.common.no_analysis) = (args.exit, args.exit);
        server::serve(config).await
    };
    let is_busy = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::AddrInUse)
    };
    match start(args.listen.as_deref().unwrap_or("127.0.0.1:8080")).await {
        Err(error) if args.listen.is_none() && is_busy(&error) => start("127.0.0.1:0").await,
        started => started,
    }
}

async fn run_demo(args: &Args, operator: &Client) -> Result<()> {
    let password = random_hex(6);
    let signed_up = operator.post(&["users"], json!({"name": USER, "password": password})).send().await?;
    operator.patch(&["users", USER], json!({"admin": true})).send().await?;
    let client = operator.with_token(Some(signed_up.read::<Credentials>()?.token));
    for (name, player) in SAMPLE_BOTS {
        add_sample_bot(&client, name, player).await?;
    }
    client.post(&["games"], json!({"sample": SCRIPTED_GAME})).send().await?;
    eprintln!("Added {SCRIPTED_GAME}, a game that is written as a script");
    let ranked = play_tournament(&client, args.matches_per_pair).await?;
    output::print(leaderboard::table(&ranked))?;
    let server = client.server();
    output::print(format!("\nLeaderboard: {server}/leaderboards/{GAME}"))?;
    if args.exit {
        return Ok(());
    }
    for (name, _) in SAMPLE_BOTS {
        // Put the bots on the ladder, at a rate that is slow enough to watch.
        client.patch(&["bots", name], json!({"limits": {"rate": 5}, "ladder_share": null})).send().await?;
    }
    output::print(format!(
        "The ladder is playing, and bots on this machine can be registered.\n\
         Log in as the administrator {USER} with the password {password} on the site, or with\n  \
         botyard login {USER} --server {server}\n\
         Ctrl-C stops the server and removes its database."
    ))?;
    std::future::pending().await
}

async fn add_sample_bot(client: &Client, name: &str, player: &str) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
    let address = listener.local_addr()?;
    tokio::spawn(host::serve(
        listener,
        host::hosted(player, Sandbox::new(serve_config()?.common.sandbox, 1, true)).await?,
    ));
    let url = format!("http://{address}/");
    let bot = json!({"name": name, "game": GAME, "url": url, "limits": {"rate": null}, "ladder_share": 0});
    client.post(&["bots"], bot).send().await?;
    eprintln!("Registered {name}, which plays as {player} over HTTP on port {}", address.port());
    Ok(())
}

/// Plays a round robin, and returns the leaderboard once it counts all of the matches.
async fn play_tournament(client: &Client, matches_per_pair: u32) -> Result<Vec<Ranked>> {
    let bots: Vec<_> = SAMPLE_BOTS.iter().map(|(name, _)| *name).chain([BuiltIn::ANCHOR]).collect();
    let form = json!({
        "name": "Demo round robin", "game": GAME, "format": "round_robin", "bots": bots,
        "matches_per_pair": matches_per_pair,
    });
    let created: TournamentSummary = client.post(&["tournaments"], form).send().await?.read()?;
    eprintln!("Playing a rated round robin of {} {GAME} matches\n", created.matches.total);
    let status = watch::until_ended(client, &created.id.to_string()).await?;
    ensure!(status == TournamentStatus::Finished, "the tournament was cancelled");

    let (matches_per_bot, started) = (u64::from(matches_per_pair) * (bots.len() as u64 - 1), Instant::now());
    while started.elapsed() < RATING_TIMEOUT {
        let ranked: Vec<Ranked> = client.get(&["leaderboards", &GAME.to_string()]).read_items().await?;
        let is_counted =
            |name: &&str| ranked.iter().any(|row| row.bot == *name && row.figures.matches >= matches_per_bot);
        if bots.iter().all(is_counted) {
            return Ok(ranked);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Err(anyhow!("the tournament finished, but its matches did not reach the leaderboard"))
}
