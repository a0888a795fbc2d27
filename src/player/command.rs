//! `cmd:COMMAND`: a local program that reads a request a line and writes a reply a line. It has no sandbox, and its
//! clock is the wall's. Each match has a process of its own, which a fault ends.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::net::unix::pipe::pipe;
use uuid::Uuid;

use super::child::{CommandLine, ProcessGroup};
use super::{Player, Question, Reply};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, Fault, FaultKind, Pick, SeatInfo, SeatKind, read_pick};
use crate::sandbox::{Heard, Pipes};

const PREFIX: &str = "cmd:";
/// `host` and `connect` never learn that a match has ended, so the processes that have waited longest make room.
const MOST_IDLE: usize = 64;

pub struct CommandPlayer {
    command: CommandLine,
    after: bool,
    log_bytes: usize,
    idle: Mutex<VecDeque<(Uuid, Process)>>,
}

struct Process {
    group: ProcessGroup,
    pipes: Pipes,
}

impl CommandPlayer {
    pub fn is_meant_by(text: &str) -> bool {
        text.trim_start().get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
    }

    /// `text` is one that `is_meant_by` accepts.
    pub fn new(text: &str, after: bool, log_bytes: usize) -> Result<Self, String> {
        let command = CommandLine::parse(text.trim()[PREFIX.len()..].trim(), None, "the program", "cmd:./bot")?;
        Ok(Self { command, after, log_bytes, idle: Mutex::default() })
    }

    fn take_idle(&self, match_id: Uuid) -> Option<Process> {
        let mut idle = self.idle.lock();
        let place = idle.iter().position(|(id, _)| *id == match_id)?;
        idle.remove(place).map(|(_, process)| process)
    }

    fn start(&self) -> io::Result<Process> {
        let ((requests, input), (output, replies), (errors, log)) = (pipe()?, pipe()?, pipe()?);
        let (input, output, errors) =
            (input.into_blocking_fd()?, output.into_blocking_fd()?, errors.into_blocking_fd()?);
        let group = self.command.start(|command| command.stdin(input).stdout(output).stderr(errors))?;
        Ok(Process { group, pipes: Pipes::new(requests, replies, log, self.log_bytes) })
    }
}

impl Process {
    async fn decide(&mut self, request: &BotRequest, limit: Duration) -> Result<Pick, Fault> {
        self.pipes.discard_unread();
        match tokio::time::timeout(limit, self.pipes.exchange(&request.as_line(""))).await {
            Ok(Heard::Line(line)) => read_pick(&line, request.moves).map_err(|fault| {
                let hint = "Standard output is for replies alone: print anything else to standard error";
                let is_a_stray_print = fault.kind == FaultKind::NotJson;
                Fault { hint: fault.hint.clone().or(is_a_stray_print.then(|| hint.to_owned())), ..fault }.in_line(&line)
            }),
            Ok(Heard::TooLong) => Err(FaultKind::TooLarge.because("the reply is over 64 KiB")),
            Ok(Heard::Closed) => Err(match self.group.exit_status().await {
                Some(status) if status.success() => Fault {
                    hint: Some("A command must answer each line of its input. For a file with choose_move or chooseMove, give its path without cmd:".to_owned()),
                    ..FaultKind::Crashed.because("the program ended without an answer")
                },
                Some(status) => FaultKind::Crashed.because(format!("the program ended without an answer ({status})")),
                None => FaultKind::Crashed.because("the program closed its standard output"),
            }),
            Err(_) => Err(Fault {
                hint: Some("End each reply with a line break, and flush standard output after it".to_owned()),
                ..FaultKind::Timeout.because(format!("the program wrote no line within {} ms", limit.as_millis()))
            }),
        }
    }
}

#[async_trait]
impl Player for CommandPlayer {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Command, version: None, after: self.after }
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        self.respond(&BotRequest::new(&question.decision, self.after), question.limit).await
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        let started = Instant::now();
        let mut process = match self.take_idle(request.match_id).map_or_else(|| self.start(), Ok) {
            Ok(process) => process,
            Err(error) => {
                let fault = FaultKind::Crashed.because(format!("cannot run {}: {error}", self.command.program));
                return Ok(Reply::timed(Err(fault).into(), started.elapsed(), 1));
            }
        };
        let outcome = process.decide(request, limit).await;
        let (latency, log) = (started.elapsed(), process.pipes.take_log());
        if outcome.is_ok() {
            let mut idle = self.idle.lock();
            idle.push_back((request.match_id, process));
            if idle.len() > MOST_IDLE {
                idle.pop_front();
            }
        }
        Ok(Reply { log, ..Reply::timed(outcome.into(), latency, 1) })
    }

    fn end_match(&self, match_id: Uuid) {
        self.take_idle(match_id);
    }
}
