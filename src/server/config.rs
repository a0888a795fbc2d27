//! The flags of `serve` and `worker`. Each is also a `BOTYARD_*` variable.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum, value_parser};
use ipnet::IpNet;

use super::site_config::SiteConfig;
use crate::sandbox::{Sandbox, SandboxConfig};
use crate::service::Policy;
use crate::store::USUAL_CONNECTIONS;

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct CommonConfig {
    /// sqlite://FILE or postgres://USER:PASSWORD@HOST/NAME
    #[arg(
        long,
        env = "BOTYARD_DATABASE",
        hide_env_values = true,
        default_value = "sqlite://botyard.db",
        value_name = "URL"
    )]
    pub database: String,
    /// The most connections that this process opens to PostgreSQL
    #[arg(long, env = "BOTYARD_DATABASE_CONNECTIONS", default_value_t = USUAL_CONNECTIONS, value_name = "N", value_parser = value_parser!(u32).range(6..=1_000))]
    pub database_connections: u32,
    /// Also call bots and webhooks in this network, which is not public; repeatable
    #[arg(long, env = "BOTYARD_ALLOW_NET", value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    pub allow_net: Vec<IpNet>,
    /// Also trust the certificates in this PEM file
    #[arg(long, env = "BOTYARD_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Cap the calls per second to a host, shared fairly between owners; * is every other host; repeatable
    #[arg(long, env = "BOTYARD_HOST_RATE", value_name = "HOST=RATE", value_delimiter = ',', value_parser = host_rate)]
    host_rate: Vec<(String, f64)>,
    /// The most matches that this process plays at once
    #[arg(long, env = "BOTYARD_CONCURRENCY", default_value_t = 8_192, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub concurrency: u32,
    /// How long a silent worker keeps its matches, on PostgreSQL
    #[arg(long, env = "BOTYARD_LEASE_SECONDS", default_value_t = 10, value_name = "N", value_parser = value_parser!(u32).range(1..=3_600))]
    pub lease_seconds: u32,
    /// A person who does not move for this long has abandoned the match
    #[arg(long, env = "BOTYARD_ABANDON_SECONDS", default_value_t = 86_400, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    abandon_seconds: u32,
    /// Analyse no matches in this process: neither their luck, which sharpens ratings, nor their mistakes
    #[arg(long, env = "BOTYARD_NO_ANALYSIS", value_parser = BoolishValueParser::new())]
    pub no_analysis: bool,
    /// How log lines are written, on standard error
    #[arg(long, env = "BOTYARD_LOG_FORMAT", default_value = "text", value_name = "FORMAT")]
    pub log_format: LogFormat,
    /// error, warn, info, or debug, which adds a line for each request
    #[arg(long, env = "BOTYARD_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    pub log_level: tracing::Level,
    /// Run the code that users upload, in the sandbox
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_ALLOW_UPLOADS", value_parser = BoolishValueParser::new())]
    pub allow_uploads: bool,
    /// The most matches whose uploaded bots have processes at once [default: 4 a core]
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_SANDBOXES", value_name = "N", value_parser = value_parser!(u32).range(1..=4_096))]
    sandboxes: Option<u32>,
    #[command(flatten)]
    pub sandbox: SandboxConfig,
}

#[derive(Args)]
#[command(
    after_help = "BOTYARD_ADMIN_TOKEN sets a bearer token with an administrator's rights, free of the per-user limits."
)]
pub struct ServeConfig {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, env = "BOTYARD_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDR")]
    pub listen: String,
    #[command(flatten)]
    pub common: CommonConfig,
    /// Play no ladder matches
    #[arg(long, env = "BOTYARD_NO_LADDER", value_parser = BoolishValueParser::new())]
    pub no_ladder: bool,
    /// Play no matches in this process; leave them to `botyard worker`
    #[arg(long, env = "BOTYARD_NO_WORKER", value_parser = BoolishValueParser::new())]
    pub no_worker: bool,
    /// The most bots that one user may have
    #[arg(long, env = "BOTYARD_BOTS_PER_USER", default_value_t = 50, value_name = "N")]
    bots_per_user: u32,
    /// The most tournaments that one user may have open or running
    #[arg(long, env = "BOTYARD_TOURNAMENTS_PER_USER", default_value_t = 10, value_name = "N")]
    tournaments_per_user: u32,
    /// The most event streams and long polls that one address or user may have open; twice as many connections
    #[arg(long, env = "BOTYARD_STREAMS_PER_CLIENT", default_value_t = 1_024, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    streams_per_client: u32,
    /// Delete the turns of ladder matches after this many days, such as 30d, and keep their results [default: keep them]
    #[arg(long, env = "BOTYARD_KEEP_LADDER_TURNS", value_name = "DAYS", value_parser = days)]
    keep_ladder_turns: Option<u32>,
    /// The CPU time that one user's uploaded bots may use in a UTC day
    #[arg(
        long,
        help_heading = "Sandbox",
        env = "BOTYARD_DAILY_CPU_SECONDS",
        default_value_t = 3_600,
        value_name = "N"
    )]
    daily_cpu_seconds: u32,
    /// The code that is kept for one user, over all versions of all their bots
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_CODE_MIB_PER_USER", default_value_t = 200, value_name = "N")]
    code_mib_per_user: u32,
    /// Believe X-Forwarded-For from proxies in this network; repeatable
    #[arg(long, env = "BOTYARD_TRUSTED_PROXY", value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    pub trusted_proxy: Vec<IpNet>,
    #[command(flatten)]
    site: SiteConfig,
    /// Read only from the environment, because other users can see a process's arguments.
    #[arg(skip = std::env::var("BOTYARD_ADMIN_TOKEN").ok())]
    pub admin_token: Option<String>,
}

#[derive(Args)]
pub struct WorkerConfig {
    #[command(flatten)]
    pub common: CommonConfig,
    /// Serve /healthz and /metrics on this address
    #[arg(long = "metrics-listen", env = "BOTYARD_METRICS_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,
}

fn days(text: &str) -> Result<u32, &'static str> {
    let days = text.strip_suffix('d').unwrap_or(text).parse().ok();
    days.filter(|days| (1..=100_000).contains(days)).ok_or("give a number of days from 1 to 100000")
}

fn network(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "give a network such as 127.0.0.0/8, or one address".to_owned())
}

fn host_rate(text: &str) -> Result<(String, f64), String> {
    let (host, rate) = text.split_once('=').ok_or("write it as HOST=RATE, such as faas.example.com=50")?;
    Ok((host.trim().to_ascii_lowercase(), crate::player::remote::parse_rate(rate)?))
}

impl CommonConfig {
    pub fn sandboxes(&self) -> usize {
        self.sandboxes.map_or_else(Sandbox::usual_slots, |count| count as usize)
    }

    /// The certificates of `--ca-cert`.
    pub fn extra_roots(&self) -> Result<Option<Vec<u8>>> {
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        self.ca_cert.as_ref().map(read).transpose()
    }

    /// The policy of a worker, which serves no users and so needs no limits for them.
    pub fn policy(&self) -> Policy {
        let (host_rates, abandon_after) =
            (self.host_rate.iter().cloned().collect(), Duration::from_secs(self.abandon_seconds.into()));
        Policy {
            admin_token: None,
            open_signup: false,
            passwords: false,
            provider: None,
            private: false,
            public_url: None,
            site_name: None,
            contact: None,
            announcement: None,
            bots_per_user: 0,
            tournaments_per_user: 0,
            host_rates,
            abandon_after,
            streams_per_client: usize::MAX,
            streams: usize::MAX,
            keep_ladder_turns: None,
            daily_cpu: None,
            code_bytes_per_user: 0,
        }
    }
}

impl ServeConfig {
    pub fn policy(&self) -> Result<Policy> {
        let admin_token =
            self.admin_token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(str::to_owned);
        ensure!(
            admin_token.as_ref().is_none_or(|token| token.is_ascii()),
            "BOTYARD_ADMIN_TOKEN must be ASCII, or no header could carry it"
        );
        Ok(Policy {
            admin_token,
            bots_per_user: self.bots_per_user as usize,
            tournaments_per_user: self.tournaments_per_user as usize,
            streams_per_client: self.streams_per_client as usize,
            keep_ladder_turns: self.keep_ladder_turns.map(|days| Duration::from_hours(24 * u64::from(days))),
            daily_cpu: Some(Duration::from_secs(self.daily_cpu_seconds.into())),
            code_bytes_per_user: u64::from(self.code_mib_per_user) << 20,
            ..self.site.added_to(self.common.policy(), self.common.extra_roots()?.as_deref())?
        })
    }
}
