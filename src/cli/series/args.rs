//! The flags that local matches share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cli::{SandboxArgs, Usage, games};
use crate::game::{GameId, Options, Setup};
use crate::player::LocalPlayers;
use crate::player::remote::{Caller, Credentials, CustomHeaders, Signer, parse_header, parse_rate};
use crate::protocol::{Fallback, SettingsPatch};

/// What calls from this machine carry.
#[derive(clap::Args)]
pub struct CredentialArgs {
    /// Sign requests with this secret (whsec_…)
    #[arg(long)]
    secret: Option<String>,
    /// Add this header to requests, such as 'Authorization: Bearer …'; repeatable
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
}

impl CredentialArgs {
    pub fn credentials(&self) -> Result<Credentials, Usage> {
        let secret = self.secret.as_deref().map(str::parse).transpose().map_err(Usage)?;
        let pairs: Result<Vec<_>, _> = self.headers.iter().map(|line| parse_header(line)).collect();
        let headers = pairs.and_then(|pairs| CustomHeaders::new(pairs.iter().map(|(name, value)| (name, value))));
        Ok(Credentials {
            signer: secret.map(|secret| Signer(vec![secret])),
            headers: headers.map_err(|cause| Usage(format!("--header: {cause}")))?,
        })
    }
}

/// How bots are called.
#[derive(clap::Args)]
pub struct CallArgs {
    /// Calls per second to each bot [default: no limit on loopback, else 10]
    #[arg(long, value_parser = parse_rate)]
    rate: Option<f64>,
    #[command(flatten)]
    credentials: CredentialArgs,
    /// Add `after`, the board once each move is played, to requests
    #[arg(long)]
    after: bool,
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

impl CallArgs {
    pub fn players(&self) -> Result<LocalPlayers> {
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let roots = self.ca_cert.as_ref().map(read).transpose()?;
        let mut players = LocalPlayers::new(
            Caller::new(None, roots.as_deref()).map_err(|cause| Usage(format!("--ca-cert: {cause}")))?,
            self.sandbox.sandbox(),
        );
        (players.rate, players.after, players.credentials) = (self.rate, self.after, self.credentials.credentials()?);
        Ok(players)
    }
}

/// The rules, time and fault settings of a match.
#[derive(clap::Args)]
pub struct RuleArgs {
    /// A rule option, such as block_rule=home; repeatable
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = option)]
    options: Vec<(String, Value)>,
    /// Milliseconds for each move [default: 1000 in nardy, 3000 in chess, and a script's move_ms]
    #[arg(long, value_name = "MS")]
    move_ms: Option<u32>,
    /// Milliseconds per seat and match for moves that take longer [default: 5000]
    #[arg(long, value_name = "MS")]
    bank_ms: Option<u32>,
    /// A seat forfeits at this many faults in a match; 0 means never [default: 5]
    #[arg(long, value_name = "N")]
    max_faults: Option<u32>,
    /// Who moves for a bot after a fault [default: heuristic]
    #[arg(long)]
    fallback: Option<Fallback>,
    /// Milliseconds that a seat may keep a match waiting while it is throttled, asleep or restarting [default: 60000]
    #[arg(long, value_name = "MS")]
    wait_ms: Option<u32>,
}

fn option(text: &str) -> Result<(String, Value), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE, such as block_rule=home")?;
    Ok((key.to_owned(), value.into()))
}

impl RuleArgs {
    pub fn options(&self) -> Options {
        self.options.iter().cloned().collect()
    }

    pub fn settings(&self) -> SettingsPatch {
        let Self { move_ms, bank_ms, max_faults, fallback, wait_ms, .. } = *self;
        SettingsPatch { move_ms, bank_ms, max_faults, fallback, wait_ms }
    }
}

#[derive(clap::Args)]
pub struct SeriesArgs {
    /// The first player: random, heuristic, engine[:SETTINGS], the path of a bot's code, a URL, cmd:COMMAND or uci:COMMAND
    pub a: String,
    /// The second player
    pub b: String,
    #[arg(long, default_value_t, value_parser = games::local, help = games::local_help())]
    pub game: GameId,
    #[command(flatten)]
    pub rules: RuleArgs,
    /// The first board, as JSON or FEN
    #[arg(long, value_name = "BOARD")]
    start: Option<String>,
    /// Start from the chess openings in this file, in order, each from both sides: PGN, EPD or lines of moves, which may be .gz, .zst or .zip
    #[arg(long, value_name = "FILE", conflicts_with = "start")]
    pub(super) openings: Option<PathBuf>,
    /// Matches at once [default: one a core, or four with code; with a URL 8, and as many calls at once as it is measured to take]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pub concurrency: Option<u32>,
    /// Fixes the dice, the built-in players' choices and the random numbers of code in the sandbox [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub calls: CallArgs,
    /// Start no more matches after this many calls [default: no limit on loopback, else 20000]
    #[arg(long, value_name = "N")]
    pub max_calls: Option<u64>,
    /// Write the match records to this file, one a line
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Write the chess matches to this file as PGN
    #[arg(long, value_name = "FILE")]
    pub pgn: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

impl SeriesArgs {
    pub fn setup(&self) -> Result<Setup, Usage> {
        let start = match self.start.as_deref().map(str::trim) {
            Some(json) if json.starts_with('{') || self.game.script().is_some() => {
                Some(serde_json::from_str(json).map_err(|error| Usage(format!("--start is not valid JSON: {error}")))?)
            }
            other => other.map(Value::from),
        };
        Setup::new(self.game, &self.rules.options(), start.as_ref()).map_err(Usage)
    }
}
