//! `botyard bench`

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Outcome, output};
use crate::engine::nardy::{Workload, vector_instructions};

#[derive(clap::Args)]
pub struct Args {
    /// The turns of this many matches are timed
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    matches: u32,
    /// Milliseconds to spend on each measurement
    #[arg(long, default_value_t = 1000, value_name = "MS", value_parser = clap::value_parser!(u64).range(..=60_000))]
    time: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let workload = Workload::new(args.matches);
    let (turns, moves, budget) =
        (workload.turns.len() as f64, workload.moves() as f64, Duration::from_millis(args.time));
    let listing = fastest(budget, || workload.list_moves());
    let [vector, portable] =
        [true, false].map(|with_vectors| moves / fastest(budget, || drop(black_box(workload.evaluate(with_vectors)))));
    let (agree, instructions) = (workload.evaluate(true) == workload.evaluate(false), vector_instructions());
    if args.json {
        output::print_json(&json!({
            "positions_per_second": turns / listing,
            "moves_per_second": moves / listing,
            "evaluations_per_second": {"vector": vector, "portable": portable},
            "instructions": instructions,
            "speedup": vector / portable,
            "agree": agree,
        }))?;
    } else {
        let rows = [
            ("Positions whose moves are listed".to_owned(), turns / listing),
            ("Moves listed".to_owned(), moves / listing),
            (format!("Evaluations, vector path ({instructions})"), vector),
            ("Evaluations, portable path".to_owned(), portable),
        ];
        let rows = rows.map(|(job, rate)| vec![job, format!("{:.2}", rate / 1e6)]);
        output::print(output::table(&["Long nardy, one core", "Millions a second"], rows))?;
        let results = if agree { "the same results" } else { "DIFFERENT results" };
        output::print(format!("\nThe vector path is {:.1} times as fast, with {results}.", vector / portable))?;
    }
    Ok(agree)
}

/// The seconds of the quickest run, which is the one that other programs disturbed least.
fn fastest(budget: Duration, job: impl Fn()) -> f64 {
    let (started, mut least) = (Instant::now(), Duration::MAX);
    while least == Duration::MAX || started.elapsed() < budget {
        let run = Instant::now();
        job();
        least = least.min(run.elapsed());
    }
    least.as_secs_f64()
}
