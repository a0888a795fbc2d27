//! One bot's process in one match: starts it, keeps its clock, and names its faults.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio::net::unix::pipe::pipe;

use super::SandboxConfig;
use super::handle::{Handle, Overrun};
use super::hints::hint;
use super::launcher::Launcher;
use super::messages::{Failure, Job};
use super::meter::CpuMeter;
use super::pipes::{Heard, Pipes};
use super::program::Installed;
use crate::code::Language;
use crate::platform::PlatformError;
use crate::protocol::text::excerpt;
use crate::protocol::{BotRequest, Fault, FaultKind, Pick, read_pick};

const LONGEST_START: Duration = Duration::from_secs(60);
/// A bot that sleeps is waited for this many times its time, within the bounds below.
const SLEEP_FACTOR: u32 = 10;
const LEAST_SLEEP: Duration = Duration::from_secs(5);
const MOST_SLEEP: Duration = Duration::from_secs(120);
/// A bot that has used more than this since its last reply is thinking on, and is stopped until its next decision.
const BETWEEN_DECISIONS: Duration = Duration::from_millis(10);
/// Room for a runtime to report that the bot has run out of memory.
const SPARE_BYTES: u64 = 16 << 20;
const MAX_DETAIL_CHARS: usize = 500;
const MAX_TRACEBACK_CHARS: usize = 4_000;
/// A bot cannot send a signal, so one of these came from the operator or the kernel.
const FROM_OUTSIDE: [Signal; 4] = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP];
/// The faults that a runtime reports.
const REPORTED: [FaultKind; 4] =
    [FaultKind::Crashed, FaultKind::OutOfMemory, FaultKind::NoIndex, FaultKind::HttpStatus];

/// `Err` is the platform's failure, and `Ok(Err(_))` the bot's.
pub type Attempt<T> = Result<Result<T, Fault>, PlatformError>;

pub struct Process {
    handle: Handle,
    pipes: Pipes,
    installed: Arc<Installed>,
    meter: Arc<CpuMeter>,
    memory_bytes: u64,
    /// Its CPU clock at its last reply.
    cpu_at_reply: Duration,
    is_stopped: bool,
}

/// What a new process is confined by.
pub struct Confinement {
    pub ruleset: OwnedFd,
    pub filter: Option<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        self.take_cpu_time();
    }
}

impl Process {
    /// Returns once the process is confined and has begun to load the bot.
    pub async fn start(
        launcher: &Launcher,
        Confinement { ruleset, filter }: Confinement,
        installed: Arc<Installed>,
        config: &SandboxConfig,
        seed: u64,
        meter: Arc<CpuMeter>,
    ) -> io::Result<Self> {
        let ((requests, their_requests), (their_replies, replies), (their_log, log)) = (pipe()?, pipe()?, pipe()?);
        let theirs =
            [their_requests.into_blocking_fd()?, their_replies.into_blocking_fd()?, their_log.into_blocking_fd()?];
        let [their_requests, their_replies, their_log] = theirs;
        let launched = launcher.launch([their_requests, their_replies, their_log, ruleset]);
        let mut pipes = Pipes::new(requests, replies, log, config.log_bytes());

        let pid = expect_line(&mut pipes, b"", "pid ").await?.parse().ok().and_then(Pid::from_raw);
        let (handle, memory_bytes) =
            (Handle::new(launched, pid.ok_or(io::ErrorKind::InvalidData)?)?, config.memory_bytes());
        // wasmi keeps a module to the limit itself, and needs room to move its memory when that grows.
        let copies = if installed.language == Some(Language::WebAssembly) { 4 } else { 1 };
        handle.set_limits(copies * memory_bytes + SPARE_BYTES, filter.is_some())?;

        let (folder, entry) = (installed.folder.path().to_owned(), installed.entry.clone());
        let job = Job {
            folder,
            entry,
            language: installed.language,
            game_check: installed.game_check,
            memory_bytes,
            seed,
            filter,
        };
        expect_line(&mut pipes, format!("{}\n", serde_json::to_string(&job)?).as_bytes(), "confined").await?;
        Ok(Self { handle, pipes, installed, meter, memory_bytes, cpu_at_reply: Duration::ZERO, is_stopped: false })
    }

    /// Gives the CPU time that loading took.
    pub async fn load(&mut self, limit: Duration) -> Attempt<Duration> {
        let patience = (2 * limit).max(LEAST_SLEEP);
        let (cpu, heard) = self.exchange(b"", limit, patience, "loading").await;
        Ok(heard?.and_then(|line| if line == b"loaded" { Ok(cpu) } else { Err(self.reported_fault(&line)) }))
    }

    /// The line that a child writes unasked, when it runs no bot.
    pub async fn report(&mut self, limit: Duration) -> Attempt<Vec<u8>> {
        self.exchange(b"", limit, LEAST_SLEEP, "the check").await.1
    }

    /// Gives the CPU time since the last reply too. After a fault the process is of no more use.
    pub async fn decide(&mut self, request: &BotRequest, limit: Duration) -> (Duration, Attempt<Pick>) {
        if std::mem::take(&mut self.is_stopped) {
            self.handle.signal(Signal::CONT);
        }
        let message = request.as_line(&format!("{} ", request.seed));
        let patience = (SLEEP_FACTOR * limit).clamp(LEAST_SLEEP, MOST_SLEEP);
        let (cpu, heard) = self.exchange(&message, limit, patience, "the move").await;
        self.meter.add(Duration::ZERO, 1);
        let read = |line: Vec<u8>| match line.strip_prefix(b"reply ") {
            Some(reply) => read_pick(reply, request.moves).map_err(|fault| fault.in_line(reply)),
            None => Err(self.reported_fault(&line)),
        };
        (cpu, heard.map(|line| line.and_then(read)))
    }

    pub fn take_log(&mut self) -> Option<String> {
        self.pipes.take_log().map(|log| self.without_folder(&log))
    }

    /// Call it now and then between decisions. What the process has used by then counts in its next one.
    pub fn stop_if_busy(&mut self) {
        if !self.is_stopped && self.handle.cpu_time() > self.cpu_at_reply + BETWEEN_DECISIONS {
            self.handle.signal(Signal::STOP);
            self.is_stopped = true;
        }
    }

    fn take_cpu_time(&mut self) -> Duration {
        let used = self.handle.cpu_time().saturating_sub(self.cpu_at_reply);
        self.cpu_at_reply += used;
        self.meter.add(used, 0);
        used
    }

    async fn exchange(
        &mut self,
        message: &[u8],
        limit: Duration,
        patience: Duration,
        what: &str,
    ) -> (Duration, Attempt<Vec<u8>>) {
        let heard = tokio::select! {
            biased;
            heard = self.pipes.exchange(message) => Ok(heard),
            overrun = self.handle.overrun(self.cpu_at_reply, self.cpu_at_reply + limit, patience) => Err(overrun),
        };
        let cpu = self.take_cpu_time();
        let fault = match if cpu > limit { Err(Overrun::Cpu) } else { heard } {
            Ok(Heard::Line(line)) => return (cpu, Ok(Ok(line))),
            Ok(Heard::Closed) => return (cpu, self.why_ended().map(Err)),
            Ok(Heard::TooLong) => FaultKind::TooLarge.because("the reply is over 64 KiB"),
            Err(Overrun::Cpu) => {
                FaultKind::Timeout.because(format!("{what} took more than {} ms of CPU time", limit.as_millis()))
            }
            Err(Overrun::Asleep(waited)) => FaultKind::Timeout
                .because(format!("the bot was still asleep or waiting after {} s of {what}", waited.as_secs())),
        };
        (cpu, Ok(Err(fault)))
    }

    fn why_ended(&self) -> Result<Fault, PlatformError> {
        let killed = || PlatformError("a bot's process was killed from outside, as when memory is short".to_owned());
        let status = self.handle.exit_status().ok_or_else(killed)?;
        let signal = libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status));
        Ok(FaultKind::Crashed.because(match signal {
            Some(number) if FROM_OUTSIDE.iter().any(|outside| outside.as_raw() == number) => return Err(killed()),
            Some(number) => format!("the bot's process was ended by signal {number}"),
            None => format!("the bot exited with status {} before it answered", libc::WEXITSTATUS(status)),
        }))
    }

    fn reported_fault(&self, line: &[u8]) -> Fault {
        let failure = line.strip_prefix(b"fault ").and_then(|json| serde_json::from_slice::<Failure>(json).ok());
        let Some(Failure { kind, detail, file, line, traceback }) = failure.filter(|it| REPORTED.contains(&it.kind))
        else {
            return FaultKind::Crashed.because("the bot wrote to a descriptor that is not its own");
        };
        let clean = |text: String, most| excerpt(self.without_folder(&text).trim_end(), most);
        let (file, mut detail) = (file.map(|file| clean(file, MAX_DETAIL_CHARS)), clean(detail, MAX_DETAIL_CHARS));
        if kind == FaultKind::OutOfMemory {
            detail = format!("the bot wanted more than {} MiB of memory", self.memory_bytes >> 20);
        }
        let place = file.as_ref().zip(line).map_or(String::new(), |(file, line)| format!("{file}, line {line}: "));
        let body = traceback.map(|traceback| clean(traceback, MAX_TRACEBACK_CHARS));
        Fault { hint: hint(&detail), body, file, line, ..kind.because(place + &detail) }
    }

    /// Authors know their files by the paths that they gave.
    fn without_folder(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.installed.folder.path().display()), "")
    }
}

/// The rest of a line from before the bot is loaded, which only botyard's own code can have written.
async fn expect_line(pipes: &mut Pipes, message: &[u8], start: &str) -> io::Result<String> {
    match tokio::time::timeout(LONGEST_START, pipes.exchange(message)).await? {
        Heard::Line(line) if line.starts_with(start.as_bytes()) => {
            Ok(String::from_utf8_lossy(&line[start.len()..]).into())
        }
        _ => Err(io::Error::other(pipes.take_log().unwrap_or_else(|| "its launcher could not fork".to_owned()))),
    }
}
