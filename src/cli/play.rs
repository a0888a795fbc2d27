//! `botyard play`

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde_json::json;

use super::luck::Results;
use super::series::{Finished, Series, SeriesArgs, Tally};
use super::{Outcome, output};
use crate::engine::in_parallel;
use crate::platform::Pool;
use crate::protocol::Record;

/// Without `--luck`, at most this many matches are kept so that their luck can be judged afterwards.
const MOST_KEPT: usize = 2_000;

#[derive(clap::Args)]
pub struct Args {
    /// How many matches to play; A has seat 0 in the first, then seats alternate [default: 1, or two
    /// for each opening]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    matches: Option<u64>,
    /// Take the luck of the dice out of every match, which costs about 30 ms each. Without it, only the first matches
    /// are judged, and none with --json
    #[arg(long)]
    luck: bool,
    /// The matches in which what bots print is shown, on standard error
    #[arg(long, value_name = "MATCHES", default_value = "first")]
    logs: Logs,
    #[command(flatten)]
    series: SeriesArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Logs {
    None,
    First,
    All,
}

pub async fn run(args: Args) -> Outcome {
    let mut series = Series::new(&args.series).await?;
    if args.luck {
        series.judge_luck();
    }
    series.shown_matches = match args.logs {
        Logs::None => 0,
        Logs::First => 1,
        Logs::All => u64::MAX,
    };
    let (mut results, mut kept) = (Results::default(), Vec::new());
    let most_kept = if series.setup.game.info().dice && !args.series.json { MOST_KEPT } else { 0 };
    let mut tally = Tally::new(series.names());
    let total = args.matches.or(series.usual_matches());
    let (progress, started) = (total.map_or_else(|| output::counter("matches"), output::progress_bar), Instant::now());
    let deal = |series: &Series, index, setup| (setup, series.seed(index));
    let shown_matches = series.shown_matches;
    let played = series.run(args.matches, deal, |mut finished| {
        if tally.matches < shown_matches {
            progress.suspend(|| print_logs(tally.matches + 1, &finished.record));
        }
        finished.forget_remarks();
        tally.add(&finished);
        progress.set_message(tally.score());
        progress.inc(1);
        match finished.luck {
            Some(luck) => results.add(&finished.outcome, finished.seats[0], luck),
            None if kept.len() < most_kept => kept.push(finished),
            None => {}
        }
        Ok(ControlFlow::Continue(()))
    });
    let played = played.await;
    progress.finish_and_clear();
    played?;

    let (game, seconds, elo) = (series.setup.game, started.elapsed().as_secs_f64(), tally.elo());
    if args.series.json {
        eprint!("{}", tally.describe_faults().map(|fault| fault + "\n").collect::<String>());
        let Tally { matches, draws, players } = &tally;
        let adjusted = (results.matches > 0).then_some(results);
        output::print_json(
            &json!({"game": game, "matches": matches, "draws": draws, "seconds": seconds, "elo": elo, "players": players, "adjusted": adjusted}),
        )?;
    } else {
        let signed = |elo: Option<f64>| elo.map_or("unbounded".to_owned(), |elo| format!("{elo:+.0}"));
        output::print(format!("{}\n", tally.describe()))?;
        output::print(format!(
            "{} after {} of {game} in {seconds:.1} s",
            tally.score(),
            output::count(tally.matches, "match", "matches")
        ))?;
        output::print(format!(
            "Elo of the first player: {} (95%: {} to {})",
            signed(elo.diff),
            signed(elo.low),
            signed(elo.high)
        ))?;
        let judging_seconds = if series.was_interrupted { 1.0 } else { f64::max(1.0, seconds / 4.0) };
        judge_for(Duration::from_secs_f64(judging_seconds), &kept, &mut results);
        if results.matches > 0 {
            output::print(format!("\n{}", results.describe("First player (95%)")))?;
        }
        if (1..tally.matches).contains(&results.matches) {
            output::print(format!(
                "That is over the first {}; --luck judges all.",
                output::count(results.matches, "match", "matches")
            ))?;
        }
    }
    Ok(!series.is_cut_short)
}

fn print_logs(number: u64, record: &Record) {
    for (turn_number, turn) in record.turns().iter().enumerate() {
        let Some(log) = &turn.log else { continue };
        let (name, fault) = (&record.players[turn.seat.index()], turn.fault.map(|kind| format!(" ({kind})")));
        let heading = format!("Match {number}, turn {turn_number}, {name}{}:", fault.unwrap_or_default());
        // A closed pipe must not end the run, as it would with `eprintln!`.
        let _ = writeln!(std::io::stderr(), "{heading}\n{}", output::indented(log));
    }
}

/// Judges matches in the order played until the time is up. It runs after the matches, so that it slows no bot.
fn judge_for(time: Duration, matches: &[Finished], results: &mut Results) {
    let (started, never) = (Instant::now(), AtomicBool::new(false));
    let judge = |index: usize| (started.elapsed() < time).then(|| matches[index].judge_luck(&never).ok()).flatten();
    let judged = in_parallel(matches.len(), Pool::cores(), judge).into_iter().map_while(|luck| luck);
    for (finished, luck) in matches.iter().zip(judged) {
        results.add(&finished.outcome, finished.seats[0], luck);
    }
}
