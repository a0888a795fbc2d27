//! A run of local matches between two players, as `play` and `compare` need it.

mod args;
mod bots;
mod matchup;
mod openings;
mod tally;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow, bail};
pub use args::{CallArgs, CredentialArgs, RuleArgs, SeriesArgs};
pub use matchup::Finished;
use matchup::Matchup;
use openings::OpeningFile;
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
    openings: Option<OpeningFile>,
    /// Whether the run ended early because the rest of its openings could not be read.
    pub is_cut_short: bool,
    /// By Ctrl-C or SIGTERM, while matches were being played.
    pub was_interrupted: bool,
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
        let openings = match &args.openings {
            Some(path) => Some(OpeningFile::open(path, &setup).await?),
            None => None,
        };
        output::ensure_apart("--record", args.record.as_ref(), args.openings.iter().chain(&args.pgn))?;
        output::ensure_apart("--pgn", args.pgn.as_ref(), &args.openings)?;
        if args.pgn.is_some() {
            setup.score_sheet(None, &[], None).map_err(|cause| Usage(format!("--pgn: {cause}")))?;
        }
        let player = |text: &str| local.player(setup.game, text).map_err(Usage);
        let players = [player(&args.a)?, player(&args.b)?];
        let checks = async { tokio::try_join!(players[0].check_settings(), players[1].check_settings()) };
        tokio::select! {
            checked = checks => checked.map_err(Usage)?,
            // An engine may be loading, and is ended as it is dropped.
            () = super::interrupted() => bail!("interrupted before the first match"),
        };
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
            is_cut_short: false,
            was_interrupted: false,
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

    /// How many matches `run` plays without a number. Not known for a file of openings that is still being read.
    pub fn usual_matches(&self) -> Option<u64> {
        self.openings.as_ref().map_or(Some(1), |openings| Some(2 * openings.total()?))
    }

    /// The setup of the next two matches. `None` once there are no more openings.
    async fn next_setup(&mut self, repeats: bool) -> Option<Setup> {
        let Some(openings) = &mut self.openings else { return Some(self.setup.clone()) };
        let start = openings.next(repeats).await.unwrap_or_else(|error| {
            eprintln!("Starting no more matches: {error:#}");
            self.is_cut_short = true;
            None
        });
        start.map(|start| Setup { start: Some(start), ..self.setup.clone() })
    }

    /// The seed numbered `index` in this run.
    pub fn seed(&self, index: u64) -> Seed {
        self.number.map_or_else(|| self.seed.child(index), |number| Seed::numbered(number, index))
    }

    /// Plays up to `matches` matches, or else `usual_matches`, with A in seat 0 of the even ones. `deal` turns a match's
    /// number and opening into its setup and seed, and `on_finished` gets the matches in the order in which they
    /// started. Ctrl-C ends the run early.
    pub async fn run(
        &mut self,
        matches: Option<u64>,
        deal: impl Fn(&Self, u64, Setup) -> (Setup, Seed),
        mut on_finished: impl FnMut(Finished) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (repeats, mut matches) = (matches.is_some(), matches.or(self.usual_matches()).unwrap_or(u64::MAX));
        let (mut running, mut waiting) = (JoinSet::new(), BTreeMap::new());
        let (mut started, mut taken, mut opening) = (0_u64, 0, self.setup.clone());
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
                if started.is_multiple_of(2) {
                    let next = tokio::select! {
                        next = self.next_setup(repeats) => next,
                        () = &mut interrupted => break 'run,
                    };
                    let Some(next) = next else {
                        matches = started;
                        break;
                    };
                    opening = next;
                }
                let (matchup, (setup, seed), index) =
                    (self.matchup.clone(), deal(self, started, opening.clone()), started);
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
                () = &mut interrupted => {
                    self.was_interrupted = true;
                    break;
                }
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
        if self.was_interrupted {
            eprintln!(
                "Interrupted: {} had begun, and will not count.",
                output::count(started - taken, "more match", "more matches")
            );
        }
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
