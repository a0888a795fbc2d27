//! What the demo shows: bots at URLs that play nardy, and an uploaded bot that plays a scripted game. It all goes through
//! the API, as a user's commands would.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use http::StatusCode;
use serde_json::json;
use tokio::net::TcpListener;

use crate::cli::client::{leaderboard, watch};
use crate::cli::{host, output};
use crate::client::{Client, Error};
use crate::engine::BuiltIn;
use crate::game::script::samples;
use crate::sandbox::Sandbox;
use crate::server::ServeConfig;
use crate::service::leaderboard::Ranked;
use crate::service::tournaments::TournamentSummary;
use crate::store::TournamentStatus;

const BUILT_IN_GAME: &str = "nardy";
/// Each bot's name, and the player behind its URL.
const URL_BOTS: [(&str, &str); 3] =
    [("blocker", "heuristic:block=10"), ("runner", "heuristic:block=0,start_block=0"), ("gambler", "random")];
const SCRIPTED_GAME: &str = "connect-four";
const UPLOADED_BOT: &str = "planner";
const RATING_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Tour<'a> {
    pub client: &'a Client,
    pub matches_per_pair: u32,
}

impl Tour<'_> {
    /// Gives the names of the bots that it registered.
    pub async fn show_url_bots(&self, config: &ServeConfig) -> Result<Vec<&'static str>> {
        for (name, player) in URL_BOTS {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
            let url = format!("http://{}/", listener.local_addr()?);
            let sandbox = Sandbox::new(config.common.sandbox.clone(), 1, true);
            tokio::spawn(host::serve(listener, host::hosted(player, sandbox).await?));
            let form = json!({
                "name": name, "game": BUILT_IN_GAME, "url": url, "limits": {"rate": null}, "ladder_share": 0,
            });
            self.client.post(&["bots"], form).send().await?;
            eprintln!("Registered {name}, a bot at a URL, which plays as {player}");
        }
        let bots = URL_BOTS.map(|(name, _)| name).to_vec();
        self.play_round_robin(BUILT_IN_GAME, "Demo round robin", &bots).await?;
        Ok(bots)
    }

    /// Gives the name of the uploaded bot, unless this machine cannot run one.
    pub async fn show_scripted_game(&self) -> Result<Option<&'static str>> {
        let script = samples::named(SCRIPTED_GAME).context("the demo's game is not a sample")?.source;
        self.client.post(&["games"], json!({"sample": SCRIPTED_GAME})).send().await?;
        eprintln!("Added {SCRIPTED_GAME}, a game that is a script of {} lines", script.lines().count());
        let files =
            json!([{"name": "bot.js", "text": include_str!("planner.mjs")}, {"name": "game.js", "text": script}]);
        let form = json!({"name": UPLOADED_BOT, "game": SCRIPTED_GAME, "code": {"files": files}, "ladder_share": 0});
        let uploaded = match self.client.post(&["bots"], form).send().await {
            Ok(_) => {
                eprintln!("Uploaded {UPLOADED_BOT}, a JavaScript bot that runs in the sandbox");
                Some(UPLOADED_BOT)
            }
            Err(Error::Refused { status: StatusCode::CONFLICT, detail }) => {
                eprintln!("The uploaded bot is left out, because {detail}");
                None
            }
            Err(error) => return Err(error.into()),
        };
        let players: Vec<_> = uploaded.into_iter().chain(["random"]).collect();
        self.play_round_robin(SCRIPTED_GAME, "Demo of a scripted game", &players).await?;
        Ok(uploaded)
    }

    pub async fn start_ladder(&self, bots: &[&str]) -> Result<()> {
        for &name in bots {
            let mut patch = json!({"ladder_share": null});
            if name != UPLOADED_BOT {
                // Slow enough to watch.
                patch["limits"] = json!({"rate": 5});
            }
            self.client.patch(&["bots", name], patch).send().await?;
        }
        Ok(())
    }

    /// Has these players and `heuristic` play each other, and prints the game's leaderboard.
    async fn play_round_robin(&self, game: &str, title: &str, players: &[&str]) -> Result<()> {
        let players = [players, &[BuiltIn::ANCHOR]].concat();
        let form = json!({
            "name": title, "game": game, "format": "round_robin", "bots": players,
            "matches_per_pair": self.matches_per_pair,
        });
        let created: TournamentSummary = self.client.post(&["tournaments"], form).send().await?.read()?;
        eprintln!("Playing a rated round robin of {} {game} matches\n", created.matches.total);
        let status = watch::until_ended(self.client, &created.id.to_string()).await?;
        ensure!(status == TournamentStatus::Finished, "the tournament was cancelled");
        output::print(leaderboard::table(&self.leaderboard_once_counted(game, &players).await?))?;
        output::print(format!("\nLeaderboard: {}/leaderboards/{game}\n", self.client.server()))
    }

    /// Ratings follow the results by a moment.
    async fn leaderboard_once_counted(&self, game: &str, players: &[&str]) -> Result<Vec<Ranked>> {
        let (matches_each, started) = (u64::from(self.matches_per_pair) * (players.len() as u64 - 1), Instant::now());
        while started.elapsed() < RATING_TIMEOUT {
            let ranked: Vec<Ranked> = self.client.get(&["leaderboards", game]).read_items().await?;
            let is_counted =
                |name: &&str| ranked.iter().any(|row| row.bot == *name && row.figures.matches >= matches_each);
            if players.iter().all(is_counted) {
                return Ok(ranked);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        bail!("the tournament finished, but its matches did not reach the leaderboard")
    }
}
