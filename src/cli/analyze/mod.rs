//! `botyard analyze`

mod report;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use report::{Mistake, Report};
use serde_json::value::RawValue;

use super::records::RecordArgs;
use super::{Outcome, output, suite};
use crate::engine::analysis::{Analysis, Effort, analyze, values};
use crate::game::Perspective;
use crate::protocol::{Record, Replay};

#[derive(clap::Args)]
pub struct Args {
    /// How many of each player's worst decisions to list
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1000))]
    worst: u16,
    /// Show every turn of every match, as is done anyway for a single match
    #[arg(long)]
    turns: bool,
    /// Write the worst decisions to this file, for `botyard test`
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    records: RecordArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (effort, worst) = (args.records.effort.or_depth(Effort::default().depth), usize::from(args.worst));
    output::ensure_apart("--suite", args.suite.as_ref(), [&args.records.file])?;
    let (mut report, started) = (Report::new(worst, args.turns), Instant::now());
    let judge = |record: &Record| {
        let analysis = analyze(record, effort, &AtomicBool::new(false))?;
        Ok((mistakes(record, &analysis, worst, args.suite.as_ref().map(|_| effort))?, analysis))
    };
    args.records.each(judge, |record, (mistakes, analysis)| {
        report.add(record, analysis, mistakes);
        Ok(())
    })?;
    if let Some(path) = &args.suite {
        suite::write(path, report.worst().map(|mistake| (&*mistake.request, mistake.values.as_deref())))?;
    }
    let seconds = started.elapsed().as_secs_f64();
    if args.json { output::print_json(&report.to_json(seconds)) } else { output::print(report.describe(seconds)) }?;
    Ok(true)
}

/// The `most` worst decisions of each seat. With an `effort`, every move that they offered gets its value.
fn mistakes(
    record: &Record,
    analysis: &Analysis,
    most: usize,
    effort: Option<Effort>,
) -> Result<[Vec<Mistake>; 2], String> {
    let (mut replay, mut found) = (Replay::of(record)?, [Vec::new(), Vec::new()]);
    for (turn, judged) in record.turns().iter().zip(&analysis.turns) {
        if let (Some((seat, decision)), Some(played), Some(loss), Some(better)) =
            (replay.decision(), turn.chosen.clone(), judged.loss, judged.better.clone())
        {
            let request = decision.request(Perspective::Bot(seat), record.seats[seat.index()].after);
            let request = RawValue::from_string(request).map_err(|error| error.to_string())?;
            let values = effort.map(|effort| values(&decision, effort, &AtomicBool::new(false))).transpose()?;
            let (note, log) = (turn.note.clone(), turn.log.clone());
            let mistake =
                Mistake { match_id: record.id, turn: judged.turn, loss, played, better, request, note, log, values };
            Mistake::keep_worst(&mut found[seat.index()], [mistake], most);
        }
        replay.apply(turn)?;
    }
    Ok(found)
}
