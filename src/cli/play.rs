//! `botyard play`

use std::ops::ControlFlow;
use std::time::Instant;

use serde_json::json;

use super::series::{Series, SeriesArgs, Tally};
use super::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// How many matches to play; A has seat 0 in the first, then seats alternate
    #[arg(short = 'n', long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    matches: u64,
    #[command(flatten)]
    series: SeriesArgs,
}

pub async fn run(args: Args) -> Outcome {
    let mut series = Series::new(&args.series)?;
    let mut tally = Tally::new(series.names());
    let (progress, started) = (output::progress_bar(args.matches), Instant::now());
    let deal = |series: &Series, index| (series.setup.clone(), series.seed(index));
    let played = series.run(args.matches, deal, |finished| {
        tally.add(&finished);
        progress.set_message(tally.score());
        progress.inc(1);
        Ok(ControlFlow::Continue(()))
    });
    let played = played.await;
    progress.finish_and_clear();
    played?;

    let (game, seconds, elo) = (series.setup.game, started.elapsed().as_secs_f64(), tally.elo());
    if args.series.json {
        let Tally { matches, draws, players } = &tally;
        output::print_json(
            &json!({"game": game, "matches": matches, "draws": draws, "seconds": seconds, "elo": elo, "players": players}),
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
    }
    Ok(true)
}
