//! One running engine and the UCI dialogue with it. Callers bound every wait.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::Spec;
use super::last_words::LastWords;
use super::options::Offered;
use crate::player::child::ProcessGroup;
use crate::protocol::{Fault, FaultKind, text};

const MAX_LINE_BYTES: u64 = 64 << 10;
/// How long the last output of an engine that has exited is waited for. Its children may hold its pipes open.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// Dropping it kills the engine and whatever that started.
pub struct Process {
    group: ProcessGroup,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    error_reader: Option<JoinHandle<()>>,
    last_words: LastWords,
    pub has_chess960: bool,
    /// Each completes a sentence about the engine.
    pub warnings: Vec<String>,
}

pub enum NoStart {
    Fault(Fault),
    /// The user's mistake, not the engine's.
    WrongOption(String),
}

impl From<Fault> for NoStart {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<NoStart> for Fault {
    fn from(failure: NoStart) -> Self {
        match failure {
            NoStart::Fault(fault) => fault,
            NoStart::WrongOption(cause) => FaultKind::Unreachable.because(cause),
        }
    }
}

impl Process {
    /// Starts the engine, and sets its options once it has listed them.
    pub async fn start(spec: &Spec, chess960: bool) -> Result<Self, NoStart> {
        let unreachable =
            |cause: String| FaultKind::Unreachable.because(format!("cannot run {}: {cause}", spec.command.program));
        let started =
            spec.command.start(|command| command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut group = started.map_err(|error| unreachable(error.to_string()))?;
        let pipes = group.leader.stdin.take().zip(group.leader.stdout.take());
        let (input, output) = pipes.ok_or_else(|| unreachable("it has no pipes".to_owned()))?;
        let last_words = LastWords::default();
        let error_reader =
            group.leader.stderr.take().map(|errors| tokio::spawn(last_words.clone().hear_errors(errors)));
        let output = BufReader::new(output);
        let mut process =
            Self { group, input, output, error_reader, last_words, has_chess960: false, warnings: Vec::new() };

        process.send("uci").await?;
        let mut offered = Offered::default();
        loop {
            match process.line().await?.as_str() {
                "uciok" => break,
                line => offered.read(line),
            }
        }
        let configuration = offered.configure(&spec.options, chess960).map_err(|cause| {
            NoStart::WrongOption(format!("cannot run the engine {}: {cause}", spec.command.program))
        })?;
        for command in &configuration.commands {
            process.send(command).await?;
        }
        (process.has_chess960, process.warnings) = (offered.has_chess960(), configuration.warnings);
        process.warnings.extend(spec.limit_names().filter(|limit| offered.has(limit)).map(|limit| {
            format!("is given {limit} as a limit of go; for its own option of that name, write option.{limit}")
        }));
        Ok(process)
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.group.leader.try_wait(), Ok(None))
    }

    pub async fn prepare(&mut self, new_match: bool) -> Result<(), Fault> {
        self.send(if new_match { "ucinewgame\nisready" } else { "isready" }).await?;
        while self.line().await? != "readyok" {}
        Ok(())
    }

    /// The word after `bestmove`. `position` and `go` are the words after those commands, and `on_line`
    /// is given each line that comes before the answer.
    pub async fn search(&mut self, position: &str, go: &str, mut on_line: impl FnMut(&str)) -> Result<String, Fault> {
        self.send(&format!("position {position}\ngo {go}")).await?;
        loop {
            let line = self.line().await?;
            let mut words = line.split(' ');
            if words.next() == Some("bestmove") {
                return Ok(words.next().unwrap_or_default().to_owned());
            }
            on_line(&line);
        }
    }

    async fn send(&mut self, lines: &str) -> Result<(), Fault> {
        match self.input.write_all(format!("{lines}\n").as_bytes()).await {
            Ok(()) => Ok(()),
            Err(_) => Err(self.exited().await),
        }
    }

    async fn line(&mut self) -> Result<String, Fault> {
        match self.line_unless_closed().await? {
            Some(line) => Ok(line),
            None => Err(self.exited().await),
        }
    }

    /// The next line, with single spaces between its words.
    async fn line_unless_closed(&mut self) -> Result<Option<String>, Fault> {
        let mut bytes = Vec::new();
        match (&mut self.output).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await {
            Ok(0) | Err(_) => Ok(None),
            Ok(length) if length as u64 == MAX_LINE_BYTES => {
                Err(FaultKind::TooLarge
                    .because(format!("the engine wrote a line of over {} KiB", MAX_LINE_BYTES >> 10)))
            }
            Ok(_) => {
                let line = text::decode(&bytes).split_whitespace().collect::<Vec<_>>().join(" ");
                self.last_words.hear_output(&line);
                Ok(Some(line))
            }
        }
    }

    async fn exited(&mut self) -> Fault {
        let ending = match self.group.exit_status().await {
            Some(status) => format!("the engine ended without an answer ({status})"),
            None => "the engine closed its input or output".to_owned(),
        };
        let _ = timeout(LAST_OUTPUT, async { while let Ok(Some(_)) = self.line_unless_closed().await {} }).await;
        if let Some(reader) = self.error_reader.take() {
            let _ = timeout(LAST_OUTPUT, reader).await;
        }
        FaultKind::Unreachable.because(ending + &self.last_words.as_clause())
    }
}
