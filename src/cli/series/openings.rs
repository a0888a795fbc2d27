//! The file of `--openings`, which is read only as far as the run gets.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::Value;
use tempfile::SpooledTempFile;
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::cli::Usage;
use crate::game::{MAX_OPENING_REPORTS, OPENING_EXTENSIONS, OpeningEntry, Openings, Setup};
use crate::platform::unpack::{Member, for_each_member};

/// This many openings are read before the first match, so that a short file's faults are all told at once.
const READ_FIRST: usize = 100;
/// The openings that have been read are kept for when the file runs out: up to this size in memory, and then on disk.
const KEPT_IN_MEMORY: usize = 4 << 20;

pub struct OpeningFile {
    path: PathBuf,
    events: Receiver<Event>,
    ahead: VecDeque<Value>,
    /// How many openings have come from the reading thread.
    received: u64,
    /// How many openings the file has, once its end has been reached.
    total: Option<u64>,
    /// Reports that wait to be printed, and how many there have been in all.
    reports: Vec<Report>,
    left_out: usize,
}

/// What the reading thread sends. After `End` it sends the same starts again, without end.
enum Event {
    Start(Value),
    LeftOut(Report),
    End,
    Failed(anyhow::Error),
}

struct Report {
    heading: &'static str,
    file: String,
    cause: String,
}

impl OpeningFile {
    /// It is an error if none of the openings can be played.
    pub async fn open(path: &Path, setup: &Setup) -> Result<Self> {
        let (sender, events) = channel(1);
        let (thread_path, setup) = (path.to_owned(), setup.clone());
        std::thread::spawn(move || {
            if let Err(error) = send_openings(&thread_path, &setup, &sender) {
                let _ = sender.blocking_send(Event::Failed(error));
            }
        });
        let (path, ahead, reports) = (path.to_owned(), VecDeque::new(), Vec::new());
        let mut file = Self { path, events, ahead, received: 0, total: None, reports, left_out: 0 };
        while file.ahead.len() < READ_FIRST && file.total.is_none() {
            file.receive().await?;
        }
        if file.ahead.is_empty() {
            let causes: Vec<_> = file.reports.drain(..).map(|report| report.cause).collect();
            file.left_out = 0;
            return Err(Usage(format!("{}: {}", file.path.display(), Openings::why_none(&causes))).into());
        }
        file.print_reports();
        Ok(file)
    }

    pub fn total(&self) -> Option<u64> {
        self.total
    }

    /// The next start. At the end of the file, that is the first one again if `repeats`, and else there is none.
    pub async fn next(&mut self, repeats: bool) -> Result<Option<Value>> {
        while self.ahead.is_empty() && (repeats || self.total.is_none()) {
            self.receive().await?;
            self.print_reports();
        }
        Ok(self.ahead.pop_front())
    }

    async fn receive(&mut self) -> Result<()> {
        match self.events.recv().await.ok_or_else(|| anyhow!("{} can be read no further", self.path.display()))? {
            Event::Start(start) => {
                self.ahead.push_back(start);
                self.received += 1;
            }
            Event::LeftOut(report) => {
                self.left_out += 1;
                self.reports.extend((self.left_out <= MAX_OPENING_REPORTS).then_some(report));
            }
            Event::End => self.total = Some(self.received),
            Event::Failed(error) => return Err(error),
        }
        Ok(())
    }

    fn print_reports(&mut self) {
        for Report { heading, file, cause } in self.reports.drain(..) {
            eprintln!("{heading}: {file}, {cause}");
        }
    }
}

impl Drop for OpeningFile {
    fn drop(&mut self) {
        if self.left_out > MAX_OPENING_REPORTS {
            eprintln!("Left out: {} more of {}", self.left_out - MAX_OPENING_REPORTS, self.path.display());
        }
    }
}

/// Returns once the run wants no more. The file is read only once, because it may be a pipe.
fn send_openings(path: &Path, setup: &Setup, events: &Sender<Event>) -> Result<()> {
    let mut kept = SpooledTempFile::new(KEPT_IN_MEMORY);
    let read =
        for_each_member(path, &OPENING_EXTENSIONS, |member| match send_member(member, setup, &mut kept, events) {
            Ok(()) if !events.is_closed() => ControlFlow::Continue(()),
            stopped => ControlFlow::Break(stopped),
        });
    if let ControlFlow::Break(stopped) = read.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))? {
        return stopped;
    }
    let _ = events.blocking_send(Event::End);
    while kept.stream_position()? > 0 {
        kept.rewind()?;
        for line in BufReader::new(&mut kept).lines() {
            if events.blocking_send(Event::Start(serde_json::from_str(&line?)?)).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn send_member(member: Member, setup: &Setup, kept: &mut impl Write, events: &Sender<Event>) -> Result<()> {
    let report = |heading, cause| Event::LeftOut(Report { heading, file: member.name.clone(), cause });
    let Some(content) = member.content else {
        let _ = events.blocking_send(report("Left out", "which is not named as PGN or EPD".to_owned()));
        return Ok(());
    };
    let mut keeping = io::Result::Ok(());
    let read = setup.read_openings(content, |entry| {
        let event = match entry {
            OpeningEntry::Start(start) => {
                keeping = kept.write_all(format!("{start}\n").as_bytes());
                Event::Start(start)
            }
            OpeningEntry::Unplayable(cause) => report("Skipped an opening", cause),
            OpeningEntry::OtherText(cause) => report("Left out", cause),
        };
        if keeping.is_ok() && events.blocking_send(event).is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    keeping.map_err(|error| anyhow!("cannot keep the openings in a temporary file: {error}"))?;
    read.map_err(|cause| Usage(format!("{}: {cause}", member.name)).into())
}
