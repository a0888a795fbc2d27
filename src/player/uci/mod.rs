//! A local chess engine that speaks UCI, as a player. Each match has a process of its own, and a process that faults
//! is ended, so a late `bestmove` can never answer another decision.

mod clock;
mod idle;
mod last_words;
mod options;
mod process;
mod spec;
mod spent;

use std::io::Write;
use std::sync::Once;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use clock::{Clock, MARGIN_MS};
use idle::{Idle, IdleProcesses};
use parking_lot::Mutex;
use process::NoStart;
pub use process::Process;
pub use spec::Spec;
use spent::SpentTimes;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use uuid::Uuid;

use super::restore::respond_by_asking;
use super::{Answer, Player, Question, Reply};
use crate::game::GameId;
use crate::game::chess::uci_engine;
use crate::game::chess::uci_engine::Dialect;
use crate::platform::{PlatformError, Pool};
use crate::protocol::{BotRequest, Decision, Fault, FaultKind, Pick, SeatInfo, SeatKind, text};

/// An engine may load for a minute, off the clock. The rest is for a busy machine.
const LONGEST_LOAD: Duration = Duration::from_secs(70);
/// After this long the user is told what the command is waiting for.
const LONG_LOAD: Duration = Duration::from_secs(5);

pub struct UciEngine {
    spec: Spec,
    dialect: Dialect,
    idle: Mutex<IdleProcesses>,
    spent: Mutex<SpentTimes>,
    thinking: Semaphore,
    warned: Once,
}

impl UciEngine {
    pub fn new(game: GameId, spec: Spec) -> Result<Self, String> {
        Ok(Self {
            spec,
            dialect: Dialect::of(game)?,
            idle: Mutex::default(),
            spent: Mutex::default(),
            thinking: Semaphore::new((2 * Pool::cores()).max(8)),
            warned: Once::new(),
        })
    }
}

#[async_trait]
impl Player for UciEngine {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Uci, version: None, after: false }
    }

    /// Only a running engine can tell its options. One that exits is left to be a fault in play, but one that stays
    /// silent is refused, since each of its faults would take a minute.
    async fn check_settings(&self) -> Result<(), String> {
        if let Some(setting) = self.spec.setting_among_arguments() {
            tell(&format!("Warning: {setting} is passed as an argument. To make it a setting, put a comma before it."));
        }
        let (program, mut loading) = (&self.spec.command.program, std::pin::pin!(timeout(LONGEST_LOAD, self.load())));
        let loaded = match timeout(LONG_LOAD, &mut loading).await {
            Ok(loaded) => loaded,
            Err(_) => {
                tell(&format!("Waiting for the engine {program} to load, which may take a minute."));
                loading.await
            }
        };
        match loaded {
            Ok(Ok(process)) => self.idle.lock().put(Idle { process, last_match: None, is_reserved: false }),
            Ok(Err(NoStart::WrongOption(cause))) => return Err(cause),
            Ok(Err(NoStart::Fault(fault))) => tell(&format!("Warning: {program} does not start: {fault}")),
            Err(_) => return Err(format!("cannot run {program}: {}; does it speak UCI?", not_loaded().detail)),
        }
        Ok(())
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        let decision = question.decision;
        let _permit = self.thinking.acquire().await;
        let ready = timeout(LONGEST_LOAD, self.ready_process(decision.match_id)).await;
        let mut process = match ready.unwrap_or_else(|_| Err(not_loaded())) {
            Ok(process) => process,
            Err(fault) => return Ok(Reply::timed(Answer::Fault(fault), Duration::ZERO, 1)),
        };
        let spent =
            self.spec.time_control.map(|_| self.spent.lock().take(decision.match_id, question.seat, decision.turn));
        let (clock, limit) = self.time_for(&question, spent.as_ref().map_or(0, |spent| spent.ms));

        let started = Instant::now();
        let index = timeout(limit, self.think(&mut process, &decision, clock)).await;
        let (index, latency) = (index.unwrap_or_else(|_| Err(self.too_slow(limit))), started.elapsed());

        if let Some(mut spent) = spent {
            // A clock that has run out stands at zero, so that later increments count.
            spent.ms += (latency.as_millis() as u64).min(clock.map_or(0, |clock| clock.left_ms));
            self.spent.lock().put(spent);
        }
        let index = index.map_err(|fault| self.with_likely_cause(fault, &process));
        if index.is_ok() {
            let (last_match, is_reserved) = (Some(decision.match_id), !question.is_relayed);
            self.idle.lock().put(Idle { process, last_match, is_reserved });
        }
        Ok(Reply::timed(index.map(|index| Pick { index, note: None }).into(), latency, 1))
    }

    /// Other runners ask for forced moves too, and the search leaves its traces in the engine's tables. A search of
    /// fixed size must leave the same traces here, or the later moves would differ.
    async fn see_forced_move(&self, question: Question<'_>) {
        if self.spec.has_fixed_search() {
            let _ = self.ask(question).await;
        }
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        respond_by_asking(self, request, limit).await
    }

    fn loads_off_the_clock(&self) -> bool {
        true
    }

    fn end_match(&self, match_id: Uuid) {
        self.idle.lock().release(match_id);
        self.spent.lock().forget(match_id);
    }
}

impl UciEngine {
    async fn load(&self) -> Result<Process, NoStart> {
        let mut process = Process::start(&self.spec, self.dialect.chess960).await?;
        self.warned.call_once(|| {
            for warning in &process.warnings {
                tell(&format!("Warning: the engine {} {warning}.", self.spec.command.program));
            }
        });
        process.prepare(true).await?;
        Ok(process)
    }

    /// Waiting for `readyok` also passes over whatever the engine wrote since its last move.
    async fn ready_process(&self, match_id: Uuid) -> Result<Process, Fault> {
        let idle = self.idle.lock().take_for(match_id);
        if let Some(Idle { mut process, last_match, .. }) = idle {
            let is_ready = match last_match {
                Some(last) => process.prepare(last != match_id).await.is_ok(),
                None => process.is_running(),
            };
            // One that has exited between moves has missed no decision, so it is replaced without a fault.
            if is_ready {
                return Ok(process);
            }
        }
        Ok(self.load().await?)
    }

    /// The clock that the engine is told, if any, and how long it may take.
    fn time_for(&self, question: &Question<'_>, spent_ms: u64) -> (Option<Clock>, Duration) {
        let (move_ms, limit) = (question.decision.clock.time.move_ms, question.limit);
        // The sides take turns, and a forced move earns its increment too.
        match self.spec.time_control.map(|control| control.clock(question.decision.turn / 2, spent_ms)) {
            Some(own) if question.is_relayed => (Some(own.within(move_ms, limit)), limit),
            Some(own) => (Some(own), Duration::from_millis(own.left_ms + MARGIN_MS)),
            None => (self.spec.limits().is_none().then(|| Clock::usual(move_ms, limit)), limit),
        }
    }

    async fn think(
        &self,
        process: &mut Process,
        decision: &Decision<'_>,
        clock: Option<Clock>,
    ) -> Result<usize, Fault> {
        let mut go: Vec<_> = clock.map(|clock| clock.to_string()).into_iter().chain(self.spec.limits()).collect();
        if self.dialect.forbids_moves {
            go.push("searchmoves".to_owned());
            go.extend(decision.moves.iter().map(ToString::to_string));
        }
        let best = process.search(&uci_engine::position_words(decision.position), &go.join(" "), |_| {}).await?;
        if ["", "(none)", "0000"].contains(&best.as_str()) {
            return Err(FaultKind::NoIndex.because("the engine's bestmove names no move"));
        }
        uci_engine::index_of(decision.position, decision.moves, &best).ok_or_else(|| {
            FaultKind::BadIndex.because(format!("the engine's bestmove {} is not legal", text::excerpt(&best, 40)))
        })
    }

    fn too_slow(&self, limit: Duration) -> Fault {
        let has_own_limits = self.spec.limits().is_some() && self.spec.time_control.is_none();
        Fault {
            hint: has_own_limits.then(|| "Lower its movetime, depth or nodes, or raise --move-ms".to_owned()),
            ..FaultKind::Timeout.because(format!("the engine sent no bestmove within {} ms", limit.as_millis()))
        }
    }

    fn with_likely_cause(&self, fault: Fault, process: &Process) -> Fault {
        let cause = match fault.kind {
            FaultKind::Timeout => None,
            _ if self.dialect.chess960 && !process.has_chess960 => Some("The engine has no option UCI_Chess960"),
            FaultKind::BadIndex if self.dialect.forbids_moves => Some("In this game the engine must obey searchmoves"),
            _ => None,
        };
        Fault { hint: cause.map(str::to_owned).or(fault.hint), ..fault }
    }
}

fn not_loaded() -> Fault {
    FaultKind::Timeout.because(format!("the engine sent no uciok and readyok within {} s", LONGEST_LOAD.as_secs()))
}

/// A failed write must not take a hosted engine down, as `eprintln!` would.
fn tell(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
