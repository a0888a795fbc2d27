//! The parts of `botyard game` that talk to a server.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::ServerArgs;
use super::render::{one_line, or_dash, print_notice};
use crate::cli::{Outcome, games, output};
use crate::client::JsonReply;
use crate::game::script::Script;
use crate::game::script::check::{Findings, Spread};
use crate::game::{GameId, ScriptVersion};
use crate::protocol::text::excerpt;
use crate::service::games::{ScriptForm, ScriptView};
use crate::store::GameError;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a game to a server, or a new version of it; for administrators
    Add {
        /// The script's file, or a sample's name
        file: String,
        #[command(flatten)]
        server: ServerArgs,
    },
    /// List a server's games
    List(ServerArgs),
    /// Download a game's script
    Get {
        /// The game's name
        name: String,
        /// The version's number [default: the newest]
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// Write it to this file [default: standard output]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        server: ServerArgs,
    },
    /// Show how a game's script has failed in matches, newest first; for administrators
    Errors(Named),
    /// Stop offering a game, scripted or built in; its matches stay readable; for administrators
    Retire(Named),
    /// Offer a retired game again; for administrators
    Restore(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The game's name
    name: String,
    #[command(flatten)]
    server: ServerArgs,
}

/// As much of a game as is printed.
#[derive(Deserialize)]
struct Listed {
    name: String,
    title: String,
    script: Option<ScriptVersion>,
    #[serde(default)]
    retired: bool,
}

#[derive(Deserialize)]
struct Added {
    #[serde(flatten)]
    game: Listed,
    is_new: bool,
    was_retired: bool,
    check: Findings,
}

pub async fn run(command: Command) -> Outcome {
    match command {
        Command::Add { file, server } => add(&file, &server).await?,
        Command::List(server) => {
            let listed = server.client()?.get(&["games"]).with("all", Some(true)).items(usize::MAX).await?;
            server.print_list(&listed, "The server has no games.", table)?;
        }
        Command::Get { name, version, output, server } => get(&name, version, output, &server).await?,
        Command::Errors(Named { name, server }) => {
            let errors = server.logged_in()?.get(&["games", &name, "errors"]).items(usize::MAX).await?;
            server.print_list(&errors, "Its script has not failed.", describe_errors)?;
        }
        Command::Retire(Named { name, server }) => {
            let reply = server.logged_in()?.patch(&["games", &name], json!({"retired": true})).send().await?;
            server.print_reply(&reply, |Listed { name, .. }| {
                format!(
                    "{name} is retired. Its matches stay readable, and `botyard game restore {name}` offers it again."
                )
            })?;
        }
        Command::Restore(Named { name, server }) => {
            let reply = server.logged_in()?.patch(&["games", &name], json!({"retired": false})).send().await?;
            server.print_reply(&reply, |Listed { name, .. }| format!("{name} is on offer."))?;
        }
    }
    Ok(true)
}

async fn add(file: &str, server: &ServerArgs) -> Result<()> {
    let (source, client) = (Script::normalise(&games::source(file)?)?, server.logged_in()?);
    print_notice("The server is checking the script…");
    let reply = client.post(&["games"], ScriptForm { source: Some(source), sample: None }).send().await?;
    server.print_reply(&reply, |Added { game: Listed { name, script, .. }, is_new, was_retired, check }| {
        let (version, page) =
            (script.and_then(|script| script.version).unwrap_or(1), format!("{}/games/{name}", client.server()));
        let verdict = match version {
            _ if !is_new => format!("The script has not changed, so version {version} of {name} stays: {page}"),
            1 => format!("Added {name}: {page}"),
            _ => format!("Added version {version} of {name}, in which its bots are rated afresh: {page}\nBots that carry a copy of the old script need a new upload."),
        };
        let restored = if was_retired { "\nIt was retired, and is on offer again." } else { "" };
        format!("{}\n\n{verdict}{restored}", describe_findings(&check))
    })
}

async fn get(name: &str, version: Option<u32>, path: Option<PathBuf>, server: &ServerArgs) -> Result<()> {
    let reply = server.client()?.get(&["games", name, "script"]).with("version", version).send().await?;
    let ScriptView { name, version, source, .. } = reply.read()?;
    match path {
        Some(path) => {
            std::fs::write(&path, source).with_context(|| format!("cannot write {}", path.display()))?;
            server.print_message(reply, &format!("Wrote version {version} of {name} to {}.", path.display()))
        }
        None if server.json => output::print_json(&reply),
        None => output::write(source.as_bytes()),
    }
}

/// Loads the game in a reply from `/games/{game}/script`, so that local players can play it.
pub fn load_script(reply: &JsonReply) -> Result<GameId> {
    let ScriptView { source, version, .. } = reply.read()?;
    Ok(Script::read(&source).context("the game's script does not load")?.into_game(Some(version)).install())
}

fn table(games: &[Listed]) -> String {
    let row = |Listed { name, title, script, retired }: &Listed| {
        let version = script
            .as_ref()
            .map_or("built in".to_owned(), |script| or_dash(script.version.map(|number| number.to_string())));
        vec![one_line(name), one_line(title), version, if *retired { "retired" } else { "on offer" }.to_owned()]
    };
    output::table(&["Game", "Title", "Version", "Status"], games.iter().map(row))
}

fn describe_errors(errors: &[GameError]) -> String {
    let describe = |GameError { version, match_uuid, at, error, .. }: &GameError| {
        let place =
            match_uuid.map_or("while its built-in players were measured".to_owned(), |id| format!("match {id}"));
        format!("{at}, version {version}, {place}\n{}", output::indented(&excerpt(error, 10_000)))
    };
    errors.iter().map(describe).collect::<Vec<_>>().join("\n\n")
}

pub fn describe_findings(findings: &Findings) -> String {
    let Findings { matches, wins: [first, second], draws, first_seat_score, .. } = *findings;
    let spread = |Spread { min, mean, max, .. }| format!("{mean:.1} on average, from {min} to {max}");
    let margin = 1.96 * (first_seat_score * (1.0 - first_seat_score) / f64::from(matches)).sqrt();
    let mut lines = vec![
        format!("In {} of random play:", output::count(matches.into(), "match", "matches")),
        format!("  Turns in a match  {}", spread(findings.length)),
        format!("  Moves on a turn   {}", spread(findings.branching)),
        format!(
            "  Seat 0 scores     {:.0}% ± {:.0}: {first} won, {draws} drawn, {second} lost",
            100.0 * first_seat_score,
            100.0 * margin
        ),
    ];
    let lacking: Vec<_> = ["heuristic", "draw"]
        .into_iter()
        .filter(|name| !findings.exports.iter().any(|export| export == name))
        .collect();
    if !lacking.is_empty() {
        lines.push(format!("It exports no {}, so the default is used.", lacking.join(" and no ")));
    }
    lines.extend(findings.warnings.iter().map(|warning| format!("Warning: {}.", one_line(warning))));
    lines.join("\n")
}
