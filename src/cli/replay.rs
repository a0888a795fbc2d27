//! `botyard replay`

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::games::{ScriptFiles, read_record};
use super::input::Documents;
use super::series::CallArgs;
use super::{Outcome, Usage, output};
use crate::engine::BuiltIn;
use crate::game::{RulesError, Seat};
use crate::player::{LocalPlayers, Player, RecordedPlayer};
use crate::protocol::text::excerpt;
use crate::protocol::{Fault, Record, SeatKind, Turn};
use crate::referee::{Played, PlayedOut, Terms, play_out};

#[derive(clap::Args)]
pub struct Args {
    /// One match record, as `export` and GET /api/v1/matches/ID give it; - reads standard input
    file: PathBuf,
    /// Who plays seat 0, such as the path of a bot's code [default: the same built-in player, or the recorded moves]
    #[arg(long, value_name = "PLAYER")]
    first: Option<String>,
    /// Who plays seat 1
    #[arg(long, value_name = "PLAYER")]
    second: Option<String>,
    #[command(flatten)]
    _games: ScriptFiles,
    #[command(flatten)]
    calls: CallArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Outcome {
    let mut documents = Documents::open(&args.file)?;
    let record =
        read_record(&documents.next().with_context(|| format!("{} holds no match record", args.file.display()))??)?;
    if documents.next().is_some() {
        return Err(Usage(format!(
            "{} holds several records: give one, as with `grep ID FILE | botyard replay -`",
            args.file.display()
        ))
        .into());
    }
    let given = [args.first, args.second].map(|player| player.map(|text| Given { description: text.clone(), text }));
    replay(&record, args.calls.players()?, given, args.json).await
}

/// A player for one seat.
pub struct Given {
    /// As on a command line.
    pub text: String,
    pub description: String,
}

/// What a bot did that an appeal may turn on.
struct Remark {
    turn: u32,
    seat: Seat,
    fault: Option<Fault>,
    log: Option<String>,
}

/// The player of one seat, and what to call it.
fn seat_player(
    record: &Record,
    seat: Seat,
    given: Option<Given>,
    local: &mut LocalPlayers,
    has_diverged: &Arc<AtomicBool>,
) -> Result<(Box<dyn Player>, String)> {
    let (name, seat_info) = (&record.players[seat.index()], record.seats[seat.index()]);
    local.after = seat_info.after;
    // A record may come from anyone, so a name in it must never start a program or read a file.
    let is_plain_built_in =
        seat_info.kind == SeatKind::BuiltIn && BuiltIn::parse(record.game, name, &|_| Err(String::new())).is_ok();
    Ok(match given {
        Some(Given { text, description }) => (local.player(record.game, &text).map_err(Usage)?, description),
        None if is_plain_built_in => {
            (local.player(record.game, name).map_err(Usage)?, "the built-in player".to_owned())
        }
        None => {
            let substitute = local.player(record.game, BuiltIn::ANCHOR).map_err(Usage)?;
            let player = RecordedPlayer {
                seat_info,
                turns: record.turns().to_vec(),
                has_diverged: has_diverged.clone(),
                substitute,
            };
            (Box::new(player), format!("its recorded moves, and {} if the match takes another course", BuiltIn::ANCHOR))
        }
    })
}

/// Plays `record` again, prints how it went, and says whether it went the same way.
pub async fn replay(record: &Record, mut local: LocalPlayers, given: [Option<Given>; 2], as_json: bool) -> Outcome {
    let seed = record
        .seed()
        .context("the record has no seed, which is published once its match has ended and keeps no secrets")?;
    record.turns.as_ref().context("the record has no turns, so there is nothing to compare a replay with")?;
    let (has_diverged, [first, second]) = (Arc::new(AtomicBool::new(false)), given);
    let (first, first_description) = seat_player(record, Seat::FIRST, first, &mut local, &has_diverged)?;
    let (second, second_description) = seat_player(record, Seat::SECOND, second, &mut local, &has_diverged)?;

    let (mut first_difference, mut remarks) = (None, Vec::new());
    let on_turn = |Played { turn, number, log, fault, .. }: Played| {
        let is_same = |recorded: &Turn| (&recorded.chosen, recorded.fault) == (&turn.chosen, turn.fault);
        if first_difference.is_none() && !record.turns().get(number as usize).is_some_and(is_same) {
            first_difference = Some(number as usize);
            has_diverged.store(true, Ordering::Relaxed);
        }
        if fault.is_some() || log.is_some() {
            remarks.push(Remark { turn: number, seat: turn.seat, fault, log: log.clone() });
        }
        Turn { log, ..turn }
    };
    let terms = Terms {
        id: record.id,
        setup: record.setup().map_err(|cause| anyhow!(cause))?,
        settings: record.settings,
        seed,
        until: None,
    };
    let PlayedOut { record: replayed, broken } =
        play_out(terms, record.players.clone(), [&*first, &*second], on_turn).await?;
    if let Some(RulesError(error)) = broken {
        bail!("the game's script failed on turn {}. {error}", replayed.turns().len());
    }

    let is_same = first_difference.is_none() && replayed.result == record.result;
    if as_json {
        let faults: Vec<_> = remarks
            .iter()
            .filter_map(|each| Some(json!({"turn": each.turn, "seat": each.seat, "fault": each.fault.as_ref()?})))
            .collect();
        output::print_json(
            &json!({"same": is_same, "first_difference": first_difference, "faults": faults, "record": replayed}),
        )?;
        return Ok(is_same);
    }
    let seats = record
        .players
        .iter()
        .zip([first_description, second_description])
        .map(|(name, who)| format!("{name} is played by {who}."));
    let verdict = match first_difference {
        Some(turn) => format!(
            "It took another course on turn {turn}: {} in the record, {} here.",
            action(record, turn),
            action(&replayed, turn)
        ),
        None if is_same => format!("All {} turns are the same as in the record.", replayed.turns().len()),
        None => "The turns are the same, but the match ended differently.".to_owned(),
    };
    let results = [format!("Recorded: {}", result(record)), format!("Replayed: {}", result(&replayed))];
    let lines: Vec<_> =
        seats.chain(remarks.iter().map(|remark| describe(record, remark))).chain([verdict]).chain(results).collect();
    output::print(excerpt(&lines.join("\n"), usize::MAX))?;
    Ok(is_same)
}

fn action(record: &Record, turn: usize) -> String {
    match record.turns().get(turn) {
        Some(Turn { fault: Some(kind), .. }) => format!("the fault {kind}"),
        Some(Turn { chosen: Some(chosen), .. }) => chosen.to_string(),
        _ => "nothing".to_owned(),
    }
}

fn result(record: &Record) -> String {
    match &record.result {
        None => format!("the match is {}", record.status),
        Some(result) => {
            let who =
                result.winner.map_or("a draw".to_owned(), |seat| format!("{} wins", record.players[seat.index()]));
            format!("{who}, {} to {} ({})", result.points[0], result.points[1], result.reason)
        }
    }
}

fn describe(record: &Record, Remark { turn, seat, fault, log }: &Remark) -> String {
    let details =
        log.iter().cloned().chain(fault.as_ref().map(Fault::in_full)).map(|text| output::indented(text.trim_end()));
    std::iter::once(format!("Turn {turn}, {}:", record.players[seat.index()]))
        .chain(details)
        .collect::<Vec<_>>()
        .join("\n")
}
