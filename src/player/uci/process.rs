//! One running engine and the UCI dialogue with it. Callers bound every wait.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::Spec;
use crate::player::child::ProcessGroup;
use crate::protocol::{Fault, FaultKind};

const MAX_LINE_BYTES: u64 = 64 << 10;
const MAX_OPTIONS: usize = 1000;

/// Dropping it kills the engine and whatever that started.
pub struct Process {
    group: ProcessGroup,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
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
        let started = spec.command.start(|command| command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut group = started.map_err(|error| unreachable(error.to_string()))?;
        let pipes = group.leader.stdin.take().zip(group.leader.stdout.take());
        let (input, output) = pipes.ok_or_else(|| unreachable("it has no pipes".to_owned()))?;
        let mut process = Self { group, input, output: BufReader::new(output) };

        process.send("uci").await?;
        let mut offered = Vec::new();
        loop {
            match process.line().await?.as_str() {
                "uciok" => break,
                line if offered.len() < MAX_OPTIONS => offered.extend(Offered::parse(line)),
                _ => {}
            }
        }
        if chess960 {
            process.send("setoption name UCI_Chess960 value true").await?;
        }
        for (name, value) in &spec.options {
            let name = check_option(&offered, name, value).map_err(|cause| {
                NoStart::WrongOption(format!("cannot run the engine {}: {cause}", spec.command.program))
            })?;
            process.send(&format!("setoption name {name} value {value}")).await?;
        }
        Ok(process)
    }

    pub async fn prepare(&mut self, new_match: bool) -> Result<(), Fault> {
        self.send(if new_match { "ucinewgame\nisready" } else { "isready" }).await?;
        while self.line().await? != "readyok" {}
        Ok(())
    }

    /// The word after `bestmove`. `position` and `go` are the words after those commands, and `hear`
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

    /// The next line, with single spaces between its words.
    async fn line(&mut self) -> Result<String, Fault> {
        let mut bytes = Vec::new();
        match (&mut self.output).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await {
            Ok(0) | Err(_) => Err(self.exited().await),
            Ok(length) if length as u64 == MAX_LINE_BYTES => {
                Err(FaultKind::TooLarge
                    .because(format!("the engine wrote a line of over {} KiB", MAX_LINE_BYTES >> 10)))
            }
            Ok(_) => Ok(String::from_utf8_lossy(&bytes).split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }

    async fn exited(&mut self) -> Fault {
        FaultKind::Unreachable.because(match self.group.exit_status().await {
            Some(status) => format!("the engine ended without an answer ({status})"),
            None => "the engine closed its input or output".to_owned(),
        })
    }
}

/// An option as the engine lists it.
struct Offered {
    name: String,
    range: Option<(i64, i64)>,
}

impl Offered {
    fn parse(line: &str) -> Option<Self> {
        let (name, kind) = line.strip_prefix("option name ")?.split_once(" type ")?;
        let bound = |word: &str| kind.split(' ').skip_while(|&other| other != word).nth(1)?.parse().ok();
        Some(Self { name: name.to_owned(), range: bound("min").zip(bound("max")) })
    }
}

/// The engine's own spelling of the name. Engines ignore a wrong option in silence, and the matches
/// would then measure something else.
fn check_option<'a>(offered: &'a [Offered], name: &str, value: &str) -> Result<&'a str, String> {
    let Some(option) = offered.iter().find(|option| option.name.eq_ignore_ascii_case(name)) else {
        let names: Vec<_> = offered.iter().map(|option| option.name.as_str()).collect();
        let offer = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(format!("it has no option {name:?}; it has {offer}"));
    };
    match option.range {
        Some((min, max)) if !value.parse().is_ok_and(|number| (min..=max).contains(&number)) => {
            Err(format!("its option {name} cannot be {value:?}; give a number from {min} to {max}"))
        }
        _ => Ok(&option.name),
    }
}
