//! `botyard contest rule` and `botyard contest replay`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use http::StatusCode;

use crate::cli::client::game::load_script;
use crate::cli::client::render::print_notice;
use crate::cli::client::tournament::rulings::describe;
use crate::cli::client::{ServerArgs, bot, parse_id};
use crate::cli::replay::{self, Given};
use crate::cli::{Outcome, output};
use crate::client::{Client, Error};
use crate::game::Seat;
use crate::player::LocalPlayers;
use crate::player::remote::Caller;
use crate::protocol::{Record, SeatKind};
use crate::service::contests::ContestView;
use crate::service::rulings::{RulingForm, RulingView};
use crate::store::RulingAction;

/// The ids of the contest's final, and then of its benchmarks' gauntlets.
pub async fn tournaments_of(server: &ServerArgs, id: &str) -> Result<Vec<String>> {
    let contest: ContestView = server.client()?.get(&["contests", id]).send().await?.read()?;
    let waits_for = contest.summary.note.map(|note| format!(": {note}")).unwrap_or_default();
    let final_id = contest
        .summary
        .tournament
        .with_context(|| format!("rulings are made on the final, which has not started{waits_for}"))?;
    Ok([final_id].iter().chain(&contest.benchmark_tournaments).map(ToString::to_string).collect())
}

/// A ruling on a match is made in that match's tournament. A replay of a bot's matches covers the benchmarks too.
pub async fn rule(server: &ServerArgs, id: &str, form: RulingForm) -> Result<()> {
    let (client, mut tournaments) = (server.logged_in()?, tournaments_of(server, id).await?);
    if let Some(match_id) = &form.match_id {
        let record: Record = client.get(&["matches", match_id]).send().await?.read()?;
        tournaments.retain(|id| record.tournament.is_some_and(|own| own.to_string() == *id));
        ensure!(!tournaments.is_empty(), "that match is neither of this contest's final nor of its benchmarks");
    } else if form.action != RulingAction::Replay {
        tournaments.truncate(1);
    }
    let (mut made, mut refusals) = (Vec::new(), Vec::new());
    for tournament in &tournaments {
        match client.post(&["tournaments", tournament, "rulings"], &form).send().await {
            Ok(ruling) => made.push(ruling),
            Err(error) => refusals.push(error),
        }
    }
    if made.is_empty() {
        return Err(refusals.remove(0).into());
    }
    // An entry that did not qualify, for one, has played only the benchmarks.
    refusals
        .iter()
        .for_each(|error| print_notice(&format!("warning: one of the contest's tournaments refused it: {error}")));
    server.print_list(&made, "", |all: &[RulingView]| all.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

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
