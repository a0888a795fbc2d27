//! `botyard contest replay`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use http::StatusCode;

use crate::cli::client::game::load_script;
use crate::cli::client::{ServerArgs, bot, parse_id};
use crate::cli::replay::{self, Given};
use crate::cli::{Outcome, output};
use crate::client::{Client, Error};
use crate::game::Seat;
use crate::player::LocalPlayers;
use crate::player::remote::Caller;
use crate::protocol::{Record, SeatKind};

#[derive(clap::Args)]
pub struct ReplayArgs {
    /// The contest's id, or the address of its page
    #[arg(value_parser = parse_id)]
    id: String,
    /// The match's id, or the address of its page
    #[arg(value_name = "MATCH", value_parser = parse_id)]
    match_id: String,
    #[command(flatten)]
    sandbox: crate::cli::SandboxArgs,
}

/// Downloads the code that played this seat into `folder`. `None` if the server has none that this user may read.
async fn download(client: &Client, contest: &str, record: &Record, seat: Seat, folder: &Path) -> Result<Option<Given>> {
    let (name, info) = (&record.players[seat.index()], record.seats[seat.index()]);
    let Some(version) = info.version.filter(|_| info.kind == SeatKind::Bot) else { return Ok(None) };
    let request = || client.get(&["bots", name, "code"]).with("version", Some(version));
    let is_withheld = |error: &anyhow::Error| {
        matches!(
            error.downcast_ref(),
            Some(Error::Refused { status: StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, .. })
        )
    };
    // A bot that played in practice may have been replaced as an entry since.
    let fetched = match bot::code::fetch(request().with("contest", Some(contest))).await {
        Err(error) if is_withheld(&error) => bot::code::fetch(request()).await,
        fetched => fetched,
    };
    let code = match fetched {
        Err(error) if is_withheld(&error) => return Ok(None),
        fetched => fetched?,
    };
    output::create_files(folder, code.files().iter().map(|file| (&*file.path, &*file.content)))?;
    let text = folder.to_str().context("the path of the temporary folder is not UTF-8")?.to_owned();
    Ok(Some(Given {
        text,
        description: format!("the code of its version {version}, whose SHA-256 begins {}", &code.sha256()[..12]),
    }))
}

pub async fn replay(ReplayArgs { id, match_id, sandbox }: ReplayArgs, server: &ServerArgs) -> Outcome {
    let client = server.logged_in()?;
    let mut record: Record = client.get(&["matches", &match_id]).send().await?.read()?;
    ensure!(
        record.contest.is_some_and(|contest| contest.to_string().eq_ignore_ascii_case(&id)),
        "that match is not of this contest"
    );
    if let Some(script) = &record.script {
        record.game = load_script(
            &client.get(&["games", record.game.name(), "script"]).with("version", script.version).send().await?,
        )?;
    }
    let (record, folder) = (record.with_usual_spelling(), tempfile::tempdir()?);
    let first = download(&client, &id, &record, Seat::FIRST, &folder.path().join("first")).await?;
    let second = download(&client, &id, &record, Seat::SECOND, &folder.path().join("second")).await?;
    let players = LocalPlayers::new(Caller::new(None, None).map_err(anyhow::Error::msg)?, sandbox.sandbox());
    replay::replay(&record, players, [first, second], server.json).await
}
