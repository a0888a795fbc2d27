//! Processes a file of match records on all cores, for `analyze` and `positions`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use super::games::{ScriptFiles, read_record};
use super::input::{Document, Documents};
use super::output;
use crate::engine::analysis::Effort;
use crate::engine::in_parallel;
use crate::platform::Pool;
use crate::protocol::{Record, verify};

const RECORDS_PER_THREAD: usize = 32;

#[derive(clap::Args)]
pub struct RecordArgs {
    /// Match records, as `play --record` and `export` write them; - reads standard input
    pub file: PathBuf,
    #[command(flatten)]
    _games: ScriptFiles,
    #[command(flatten)]
    pub effort: EffortArgs,
}

#[derive(clap::Args)]
pub struct EffortArgs {
    /// How deep the nardy engine looks; each level takes some twenty times longer [default: 2, but 1 in positions]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=i64::from(Effort::MAX_DEPTH)))]
    depth: Option<u8>,
    /// How many positions the chess engine searches for each turn; playouts in a scripted game scale with it
    #[arg(long, default_value_t = Effort::default().nodes, value_name = "N", value_parser = clap::value_parser!(u64).range(100..=100_000_000))]
    nodes: u64,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(clap::Args)]
pub struct Threads {
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(Pool::cores, usize::from)
    }
}

impl EffortArgs {
    pub fn or_depth(&self, default_depth: u8) -> Effort {
        Effort { depth: self.depth.unwrap_or(default_depth), nodes: self.nodes }
    }
}

impl RecordArgs {
    /// Runs `work` on each finished match in parallel, and passes the results to `consume` in the file's order.
    pub fn each<T: Send>(
        &self,
        work: impl Fn(&Record) -> Result<T, String> + Sync,
        mut consume: impl FnMut(Record, T) -> Result<()>,
    ) -> Result<()> {
        let process = |document: &Document| -> Result<Option<(Record, T)>> {
            let record = read_record(document)?;
            let done = record.result.as_ref().map(|_| verify(&record).and_then(|()| work(&record))).transpose();
            let done = done.map_err(|cause| anyhow!("line {}: match {}: {cause}", document.line, record.id))?;
            Ok(done.map(|done| (record, done)))
        };
        let (mut documents, threads) = (Documents::open(&self.file)?, self.effort.threads.count());
        let (progress, mut unfinished) = (output::counter("matches"), 0);
        loop {
            let batch = documents.by_ref().take(RECORDS_PER_THREAD * threads).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                break;
            }
            for done in in_parallel(batch.len(), threads, |index| process(&batch[index]).inspect(|_| progress.inc(1))) {
                match done? {
                    Some((record, done)) => progress.suspend(|| consume(record, done))?,
                    None => unfinished += 1,
                }
            }
        }
        ensure!(progress.position() > unfinished, "{} holds no finished matches", self.file.display());
        if unfinished > 0 {
            progress
                .suspend(|| eprintln!("Left out {} without a result.", output::count(unfinished, "match", "matches")));
        }
        Ok(())
    }
}
