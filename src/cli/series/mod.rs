//! A run of local matches between two players, as `play` and `compare` need it.

mod args;
mod bots;
mod matchup;
mod tally;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow};
pub use args::{CallArgs, CredentialArgs, RuleArgs, SeriesArgs};
pub use matchup::Finished;
use matchup::Matchup;
pub use tally::Tally;
use tokio::task::JoinSet;

use super::{Usage, output};
use crate::game::{Seed, Setup};
use crate::platform::Pool;
use crate::player::Remote;
use crate::protocol::{SeatKind, pgn};
use crate::sandbox::Sandbox;

const POLITE_MAX_CALLS: u64 = 20_000;
const BOT_CONCURRENCY: usize = 8;
/// Results are passed on in order, so those after a slow match wait in memory. At most this many may.
const MOST_WAITING: usize = 10_000;

pub struct Series {
    matchup: Arc<Matchup>,
    pub setup: Setup,
    pub openings: Vec<Setup>,
    seed: Seed,
    number: Option<u64>,
    concurrency: usize,
    /// Whether the user left it to the run to find out how many calls each bot can take at once.
    fits_to_bots: bool,
    max_calls: Option<u64>,
    records: Option<BufWriter<File>>,
    /// Where each match's luck is judged, if it is.
    judges: Option<Pool>,
    pgn: Option<File>,
    /// How many of the first matches keep what the bots said and printed, even if they are not recorded.
    pub shown_matches: u64,
}

impl Series {
    pub async fn new(args: &SeriesArgs) -> Result<Self> {
        let (setup, local) = (args.setup()?, args.calls.players()?);
        let settings = args.rules.settings().over(setup.game).map_err(Usage)?;
        let openings = args.openings(&setup)?;
        output::ensure_apart("--record", args.record.as_ref(), args.openings.iter().chain(&args.pgn))?;
        output::ensure_apart("--pgn", args.pgn.as_ref(), &args.openings)?;
        if args.pgn.is_some() {
            setup.score_sheet(None, &[], None).map_err(|cause| Usage(format!("--pgn: {cause}")))?;
        }
        let player = |text: &str| local.player(setup.game, text).map_err(Usage);
        let players = [player(&args.a)?, player(&args.b)?];
        for player in &players {
            player.check_settings().await.map_err(Usage)?;
        }
        let bots = players.each_ref().map(|player| player.downcast::<Remote>());
        let counted = bots.map(|bot| bot.is_some_and(|bot| args.max_calls.is_some() || !bot.url.is_loopback()));
        let usual_concurrency = if bots.iter().any(Option::is_some) {
            BOT_CONCURRENCY
        } else if matches!(
            players.each_ref().map(|player| player.seat_info().kind),
            [SeatKind::Code, SeatKind::Code | SeatKind::BuiltIn] | [SeatKind::BuiltIn, SeatKind::Code]
        ) {
            // Code is timed by its CPU clock, so it loses nothing when more matches run than there are cores.
            Sandbox::usual_slots()
        } else {
            Pool::cores()
        };
        let create =
            |path| File::create(path).with_context(|| format!("cannot write {}", std::path::Path::display(path)));
        let names = [&args.a, &args.b].map(|name| name.trim().to_owned());
        Ok(Self {
            matchup: Arc::new(Matchup { names, players, settings, calls: AtomicU64::new(0), counted }),
            setup,
            openings,
            seed: Seed(crate::platform::os_random()),
            number: args.seed,
            concurrency: args.concurrency.map_or(usual_concurrency, |matches| matches as usize),
            fits_to_bots: args.concurrency.is_none(),
            max_calls: counted.contains(&true).then(|| args.max_calls.unwrap_or(POLITE_MAX_CALLS)),
            records: args.record.as_deref().map(create).transpose()?.map(BufWriter::new),
            judges: None,
            shown_matches: 0,
            pgn: args.pgn.as_deref().map(create).transpose()?,
        })
    }

    /// Has the luck of each match judged once it ends, in a game with dice.
    pub fn judge_luck(&mut self) {
        self.judges = self.setup.game.info().dice.then(|| Pool::new(Pool::cores()));
    }

    pub fn names(&self) -> &[String; 2] {
        &self.matchup.names
    }

    /// The setup of match number `index`. Two matches in a row share an opening.
    pub fn setup_for(&self, index: u64) -> Setup {
        let opening = (index / 2).checked_rem(self.openings.len() as u64);
        opening.map_or(&self.setup, |opening| &self.openings[opening as usize]).clone()
    }

    /// The seed numbered `index` in this run.
    pub fn seed(&self, index: u64) -> Seed {
        self.number.map_or_else(|| self.seed.child(index), |number| Seed::numbered(number, index))
    }

    /// Plays up to `matches` matches, A in seat 0 of the even ones. `deal` gives each its setup and
    /// seed; `take` gets them in the order in which they started. Ctrl-C ends the run early.
    pub async fn run(
        &mut self,
        matches: u64,
        setup_of: impl Fn(&Self, u64) -> (Setup, Seed),
        mut on_finished: impl FnMut(Finished) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut running, mut waiting) = (JoinSet::new(), BTreeMap::new());
        let (mut started, mut taken) = (0, 0);
        let mut interrupted = std::pin::pin!(super::interrupted());
        let mut reporter = JoinSet::new();
        reporter.spawn(bots::report_waits(self.matchup.clone()));
        if self.fits_to_bots && matches > 1 {
            tokio::select! {
                fitted = bots::fit_concurrency(&self.matchup, self.setup.game) => fitted?,
                () = &mut interrupted => return Ok(()),
            }
        }
        'run: loop {
            while started < matches
                && running.len() < self.concurrency
                && waiting.len() < MOST_WAITING
                && !self.is_out_of_calls()
            {
                let (matchup, (setup, seed), index) = (self.matchup.clone(), setup_of(self, started), started);
                let (judges, keeps_remarks) =
                    (self.judges.clone(), self.records.is_some() || index < self.shown_matches);
                running.spawn(async move { (index, matchup.play(index, setup, seed, judges, keeps_remarks).await) });
                started += 1;
            }
            let (index, finished) = tokio::select! {
                joined = running.join_next() => match joined {
                    Some(joined) => joined?,
                    None => break,
                },
                () = &mut interrupted => break,
            };
            waiting.insert(index, finished?);
            while let Some(finished) = waiting.remove(&taken) {
                taken += 1;
                if let Some(file) = &mut self.records {
                    serde_json::to_writer(&mut *file, &finished.record)
                        .map_err(Into::into)
                        .and_then(|()| writeln!(file))
                        .context("cannot write the record")?;
                }
                if let Some(file) = &mut self.pgn {
                    let game = pgn::write(&finished.record, "Local match").map_err(|cause| anyhow!(cause))?;
                    file.write_all(game.as_bytes()).context("cannot write the PGN")?;
                }
                if on_finished(finished)?.is_break() {
                    break 'run;
                }
            }
        }
        running.shutdown().await;
        if started < matches && self.is_out_of_calls() {
            eprintln!(
                "Stopped after {taken} matches: the calls reached --max-calls ({}).",
                self.max_calls.unwrap_or_default()
            );
        }
        self.records.iter_mut().try_for_each(Write::flush).context("cannot write the record")
    }

    fn is_out_of_calls(&self) -> bool {
        self.max_calls.is_some_and(|most| self.matchup.calls.load(Ordering::Relaxed) >= most)
    }
}
