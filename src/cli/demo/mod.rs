//! `botyard demo`: a throwaway server, which `tour` fills.

mod tour;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args as _, FromArgMatches};
use serde_json::json;

use self::tour::Tour;
use super::{Outcome, interrupted, output};
use crate::client::Client;
use crate::platform::os_random;
use crate::server::{self, Running, ServeConfig};
use crate::service::tokens::Credentials;

const USER: &str = "demo";

#[derive(clap::Args)]
pub struct Args {
    /// Stop once the leaderboards are printed
    #[arg(long)]
    exit: bool,
    /// The address to listen on [default: 127.0.0.1:8080, or a free port if that is busy]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Matches for each pair of bots
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=200))]
    matches_per_pair: u32,
}

fn random_hex(bytes: usize) -> String {
    hex::encode(&os_random()[..bytes])
}

pub async fn run(args: Args) -> Outcome {
    let (stop, admin_token) = (interrupted(), random_hex(32));
    let folder =
        tempfile::Builder::new().prefix("botyard-demo-").permissions(PermissionsExt::from_mode(0o700)).tempdir();
    let folder = folder.context("cannot create a folder for the database; set TMPDIR to a writable folder")?;
    let running = start_server(&args, folder.path(), &admin_token).await?;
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

async fn start_server(args: &Args, folder: &Path, admin_token: &str) -> Result<Running> {
    let start = async |listen: &str| {
        let mut config = serve_config()?;
        config.common.database = format!("sqlite://{}", folder.join("botyard.db").display());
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
    let tour = Tour { client: &client, matches_per_pair: args.matches_per_pair };
    let mut bots = tour.show_url_bots(&serve_config()?).await?;
    bots.extend(tour.show_scripted_game().await?);
    if args.exit {
        return Ok(());
    }
    tour.start_ladder(&bots).await?;
    let server = client.server();
    output::print(format!(
        "The ladder is playing at {server}/, where you can write a bot or register one on this machine.\n\
         Log in as the administrator {USER} with the password {password} on the site, or with\n  \
         botyard login {USER} --server {server}\n\
         Ctrl-C stops the server and removes its database."
    ))?;
    std::future::pending().await
}
