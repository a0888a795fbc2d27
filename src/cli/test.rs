//! `botyard test`

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::games::ScriptFiles;
use super::records::EffortArgs;
use super::series::CallArgs;
use super::suite::{self, Case};
use super::{Outcome, Usage, output};
use crate::engine::analysis::{Effort, values};
use crate::engine::{has_engine, in_parallel};
use crate::game::{GameId, Move};
use crate::player::{Answer, ParsedRequest, Player};
use crate::protocol::{BotRequest, Decision, Fault, Settings};

/// The table lists no more positions than this.
const MOST_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The path of the bot's code, its URL, or any other player
    bot: String,
    /// Positions, as `analyze --suite`, `bot calls --suite` and `positions` write them; - reads standard input
    suite: PathBuf,
    /// The most points that the bot may give away on a position, on average; give a large number to fail only on faults
    #[arg(long, default_value_t = 0.05, value_name = "POINTS", value_parser = points)]
    max_loss: f64,
    #[command(flatten)]
    _games: ScriptFiles,
    #[command(flatten)]
    effort: EffortArgs,
    #[command(flatten)]
    calls: CallArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

fn points(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|points: &f64| (0.0..1e9).contains(points))
        .ok_or("give a number from 0, such as 0.05")
}

/// A position with the value of each move.
struct Judged {
    line: usize,
    game: GameId,
    request: Value,
    moves: Vec<Move>,
    values: Vec<f64>,
}

#[derive(Serialize)]
struct Answered {
    line: usize,
    /// A fault loses as much as the worst move.
    loss: f64,
    played: Option<Move>,
    best: Move,
    note: Option<String>,
    log: Option<String>,
    fault: Option<Fault>,
}

pub async fn run(args: Args) -> Outcome {
    GameId::know_samples();
    let (local, cases) = (args.calls.players()?, suite::read(&args.suite)?);
    let effort = args.effort.or_depth(Effort::default().depth);
    let judged = in_parallel(cases.len(), args.effort.threads.count(), |index| {
        judge(&cases[index], effort, local.after).map_err(|cause| anyhow!("line {}: {cause}", cases[index].line))
    });
    let judged = judged.into_iter().collect::<Result<Vec<_>>>()?;

    let (progress, mut answers) = (output::progress_bar(judged.len() as u64), Vec::new());
    for of_one_game in judged.chunk_by(|a, b| a.game == b.game) {
        let player = local.player_or_url(of_one_game[0].game, &args.bot).map_err(Usage)?;
        player.check_settings().await.map_err(Usage)?;
        for position in of_one_game {
            answers.push(ask(&*player, position).await?);
            progress.inc(1);
        }
    }
    progress.finish_and_clear();

    let mean_loss = answers.iter().map(|answer| answer.loss).sum::<f64>() / answers.len() as f64;
    let faults = answers.iter().filter(|answer| answer.fault.is_some()).count();
    let ok = faults == 0 && mean_loss <= args.max_loss;
    if args.json {
        let report = json!({"ok": ok, "mean_loss": mean_loss, "max_loss": args.max_loss, "faults": faults, "positions": answers});
        output::print_json(&report)?;
    } else {
        let (verdict, count) = (if ok { "Passed" } else { "Failed" }, answers.len() as u64);
        output::write(describe_worst(answers).as_bytes())?;
        output::print(format!(
            "{verdict}: a mean loss of {mean_loss:.4} on {}, where --max-loss is {}, and {}.",
            output::count(count, "position", "positions"),
            args.max_loss,
            output::count(faults as u64, "fault", "faults")
        ))?;
    }
    Ok(ok)
}

fn judge(case: &Case, effort: Effort, with_after: bool) -> Result<Judged, String> {
    let mut request = Value::Object(case.request.clone());
    let parsed = ParsedRequest::deserialize(&request).map_err(|error| format!("the request is not valid: {error}"))?;
    let (setup, position, moves) = parsed.restore()?;
    let legal = position.moves();
    let are_legal = moves.iter().all(|offered| legal.contains(offered));
    let values = match &case.values {
        _ if moves.is_empty() => return Err("steps is empty, so there is nothing to choose".to_owned()),
        Some(given) => (Vec::deserialize(given).ok().filter(|values| values.len() == moves.len()))
            .ok_or_else(|| format!("values must be a list of {} numbers, one for each of the steps", moves.len()))?,
        // Without an engine, only faults count.
        None if !has_engine(setup.game) => vec![0.0; moves.len()],
        None if are_legal => {
            values(&Decision::outside_a_match(&setup, &position, &moves), effort, &AtomicBool::new(false))?
        }
        None => return Err("not all of the steps are legal on this board, so the engine cannot judge them".to_owned()),
    };
    if with_after && are_legal && request.get("after").is_none() {
        request["after"] = json!(moves.iter().map(|chosen| position.after(chosen)).collect::<Option<Vec<_>>>());
    }
    Ok(Judged { line: case.line, game: setup.game, request, moves, values })
}

async fn ask(player: &dyn Player, Judged { line, game, request, moves, values }: &Judged) -> Result<Answered> {
    // With one match and one seed for all, a bot is loaded once and a run can be repeated.
    let request =
        BotRequest { match_id: Uuid::nil(), turn: 0, moves: moves.len(), body: request.to_string().into(), seed: 0 };
    let limit = Settings::usual(*game).longest_decision();
    let reply = player.respond(&request, limit).await?;
    let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
    let (best, worst) =
        ((0..moves.len()).max_by(by_value).unwrap_or(0), (0..moves.len()).min_by(by_value).unwrap_or(0));
    let (index, note, fault) = match reply.answer {
        Answer::Pick(pick) => (Some(pick.index), pick.note, None),
        Answer::Fault(fault) | Answer::TryLater { fault, .. } => (None, None, Some(fault)),
        Answer::Pending => return Err(anyhow!("the player gave no answer")),
    };
    let (loss, played) = (values[best] - values[index.unwrap_or(worst)], index.map(|index| moves[index].clone()));
    Ok(Answered { line: *line, loss, played, best: moves[best].clone(), note, log: reply.log, fault })
}

fn describe_worst(mut answers: Vec<Answered>) -> String {
    let first_fault = answers.iter().find_map(|answer| {
        Some(format!("On the position in line {} of the suite, {}\n\n", answer.line, answer.fault.as_ref()?.in_full()))
    });
    answers.retain(|answer| answer.loss > 0.0);
    answers.sort_by(|a, b| b.loss.total_cmp(&a.loss));
    let rows = answers.iter().take(MOST_SHOWN).map(|Answered { line, loss, played, best, .. }| {
        let played = played.as_ref().map_or("a fault".to_owned(), Move::to_string);
        vec![line.to_string(), format!("{loss:.3}"), played, best.to_string()]
    });
    let table = (!answers.is_empty()).then(|| output::table(&["Line", "Loss", "Played", "Better"], rows) + "\n\n");
    table.into_iter().chain(first_fault).collect()
}
