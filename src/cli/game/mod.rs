//! `botyard game`

mod check;

use std::path::PathBuf;

use super::client::game as on_server;
use super::{Outcome, Usage, output};
use crate::game::script::samples;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a sample game to edit
    New {
        #[arg(help = samples::names())]
        sample: String,
        /// The folder to write game.js in; no file is overwritten
        dir: PathBuf,
    },
    /// Play random matches of a script, and show where it breaks its contract; exit with 1 if it does
    Check(check::Args),
    #[command(flatten)]
    OnServer(on_server::Command),
}

pub async fn run(command: Command) -> Outcome {
    match command {
        Command::New { sample, dir } => write_sample(&sample, &dir),
        Command::Check(args) => check::run(args).await,
        Command::OnServer(command) => on_server::run(command).await,
    }
}

fn write_sample(name: &str, folder: &std::path::Path) -> Outcome {
    let sample = samples::named(name);
    let sample =
        sample.ok_or_else(|| Usage(format!("there is no sample {name:?}: choose one of {}", samples::names())))?;
    let written = output::create_files(folder, [("game.js", sample.source.as_bytes())].into_iter())?;
    let path = written[0].display();
    output::print(format!(
        "Wrote {path}\n\nGive it a name of its own in `info`, and change its rules. Then:\n  \
         botyard game check {path}\n  botyard play heuristic random --game {path}\n  botyard game add {path}"
    ))?;
    Ok(true)
}
