//! `botyard compare`

mod evidence;
mod repeats;
mod report;

use std::ops::ControlFlow;
use std::str::FromStr;
use std::time::Instant;

use anyhow::Result;
use clap::builder::ArgPredicate;
use evidence::Evidence;
use report::{Played, Report};

use super::series::{Series, SeriesArgs, Tally};
use super::{Outcome, Usage, output};
use crate::engine::balanced_opening;
use crate::game::Reason;
use crate::rating::{Pentanomial, Sprt, SprtVerdict};

#[derive(clap::Args)]
#[command(mut_args(players_absent_with_counts))]
pub struct Args {
    /// A is "not stronger" at LOW and "stronger" at HIGH, in normalized Elo; half the gap takes four times the matches
    #[arg(long, default_value = "0,20", value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = bounds)]
    bounds: [f64; 2],
    /// The chance of "stronger" when the truth is LOW
    #[arg(long, default_value_t = 0.05, value_name = "RATE")]
    alpha: f64,
    /// The chance of "not stronger" when the truth is HIGH
    #[arg(long, default_value_t = 0.05, value_name = "RATE")]
    beta: f64,
    /// Give up, undecided, after this many matches (whole pairs only)
    #[arg(long, default_value_t = 100_000, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    max_matches: u64,
    /// Give each match its own dice or opening, for a bot that could remember them
    #[arg(long)]
    no_mirror: bool,
    /// Judge by who won, without taking the luck of the dice out. Needs far more matches, but less work for each
    #[arg(long)]
    raw: bool,
    /// Play nothing, and judge these counts of pairs that scored 0, ½, 1, 1½ and 2
    #[arg(long, value_name = "a,b,c,d,e", allow_hyphen_values = true, conflicts_with_all = ["a", "b"], value_parser = counts)]
    counts: Option<Pentanomial>,
    #[command(flatten)]
    series: SeriesArgs,
}

fn players_absent_with_counts(argument: clap::Arg) -> clap::Arg {
    if !argument.is_positional() {
        return argument;
    }
    argument.required(false).required_unless_present("counts").default_value_if("counts", ArgPredicate::IsPresent, "")
}

fn list<T: FromStr, const N: usize>(text: &str) -> Option<[T; N]> {
    text.split(',').map(|item| item.trim().parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn bounds(text: &str) -> Result<[f64; 2], &'static str> {
    list(text).ok_or("give two numbers with a comma between, such as 0,20")
}

fn counts(text: &str) -> Result<Pentanomial, &'static str> {
    list(text).map(Pentanomial).ok_or("give five whole numbers from 0 up, with commas between, such as 5,40,90,52,9")
}

pub async fn run(args: Args) -> Outcome {
    let test = Sprt::new(args.bounds, args.alpha, args.beta).map_err(Usage)?;
    let report = match args.counts {
        Some(counts) => Report::new(test, &Evidence { counts, ..Evidence::default() }, None),
        None => play(test, &args).await?,
    };
    let printed = if args.series.json { output::print_json(&report) } else { output::print(&report) };
    // A closed pipe counts as success elsewhere, which here would let a script deploy a weaker bot.
    match printed {
        Err(error) if !error.is::<output::Closed>() => Err(error),
        _ => Ok(args.counts.is_some() || report.verdict == SprtVerdict::Stronger),
    }
}

async fn play(test: Sprt, args: &Args) -> Result<Report> {
    let mut series = Series::new(&args.series).await?;
    if !args.raw {
        series.judge_luck();
    }
    let (mut tally, mut evidence) = (Tally::new(series.names()), Evidence::default());
    let most = args.max_matches / 2 * 2;
    let (progress, started) = (output::progress_bar(most), Instant::now());
    let deal = |series: &Series, index: u64, setup| {
        let seed = series.seed(if args.no_mirror { index } else { index / 2 });
        (balanced_opening(setup, &seed), seed)
    };
    let played = series.run(Some(most), deal, |finished| {
        tally.add(&finished);
        progress.inc(1);
        // A forfeit says that a player is broken, not that it is weaker.
        if finished.outcome.reason == Reason::Forfeit {
            return Ok(ControlFlow::Break(()));
        }
        if !evidence.add(&finished) {
            return Ok(if evidence.repeats.are_endless() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
        }
        let (llr, [low, high]) = (evidence.llr(&test), test.limits());
        progress.set_message(format!("LLR {llr:.2} ({low:.2}, {high:.2})  {}", tally.score()));
        Ok(if test.verdict(llr) == SprtVerdict::Undecided { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    let played = played.await;
    progress.finish_and_clear();
    played?;
    let (game, seconds, at_max_matches) = (series.setup.game, started.elapsed().as_secs_f64(), tally.matches == most);
    let (repeated_pairs, only_repeats) = (evidence.repeats.count, evidence.repeats.are_endless());
    Ok(Report::new(
        test,
        &evidence,
        Some(Played { game, seconds, tally, at_max_matches, repeated_pairs, only_repeats }),
    ))
}
