//! A local chess engine that speaks UCI, as a player. Each decision in flight has a process of its
//! own, and a process that faults is ended, so a late `bestmove` can never answer another decision.

mod process;
mod spec;

use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use process::NoStart;
pub use process::Process;
pub use spec::Spec;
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

/// Starting up is not on the engine's clock. It may take as long as a move, within these bounds.
const START_UP: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
/// Kept back from the move time, for the answer to arrive in.
const MARGIN_MS: u32 = 100;

pub struct UciEngine {
    spec: Spec,
    dialect: Dialect,
    /// Each with the match that it last played in.
    idle: Mutex<Vec<(Uuid, Process)>>,
    processes: Semaphore,
}

impl UciEngine {
    pub fn new(game: GameId, spec: Spec) -> Result<Self, String> {
        let processes = Semaphore::new((2 * Pool::cores()).max(8));
        Ok(Self { spec, dialect: Dialect::of(game)?, idle: Mutex::default(), processes })
    }
}

#[async_trait]
impl Player for UciEngine {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Uci, version: None, after: false }
    }

    /// Only a running engine can tell its options. Any other failure to start is left to be a fault in play.
    async fn check_settings(&self) -> Result<(), String> {
        if self.spec.options.is_empty() {
            return Ok(());
        }
        match timeout(START_UP[0], Process::start(&self.spec, self.dialect.chess960)).await {
            Ok(Ok(process)) => self.idle.lock().push((Uuid::max(), process)),
            Ok(Err(NoStart::WrongOption(cause))) => return Err(cause),
            Ok(Err(NoStart::Fault(_))) | Err(_) => {}
        }
        Ok(())
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        let Question { decision, limit, .. } = question;
        let _permit = self.processes.acquire().await;
        let mut clock = Instant::now();
        let picked = async {
            let patience = limit.clamp(START_UP[0], START_UP[1]);
            let ready = timeout(patience, self.ready_process(decision.match_id)).await;
            let mut process = ready.map_err(|_| silence("uciok and readyok", patience))??;
            clock = Instant::now();
            let index = timeout(limit, self.think(&mut process, &decision)).await;
            let index = index.map_err(|_| silence("bestmove", limit))??;
            self.idle.lock().push((decision.match_id, process));
            Ok(Pick { index, note: None })
        };
        let answer = Answer::from(picked.await);
        Ok(Reply::timed(answer, clock.elapsed(), 1))
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        respond_by_asking(self, request, limit).await
    }
}

impl UciEngine {
    /// Waiting for `readyok` also passes over whatever the engine wrote since its last move.
    async fn ready_process(&self, match_id: Uuid) -> Result<Process, Fault> {
        let waiting = {
            let mut idle = self.idle.lock();
            let same_match = idle.iter().position(|(last, _)| *last == match_id);
            same_match.or(idle.len().checked_sub(1)).map(|index| idle.swap_remove(index))
        };
        // One that has exited between moves has missed no decision, so it is replaced without a fault.
        if let Some((last, mut process)) = waiting
            && process.prepare(last != match_id).await.is_ok()
        {
            return Ok(process);
        }
        let mut process = Process::start(&self.spec, self.dialect.chess960).await?;
        process.prepare(true).await?;
        Ok(process)
    }

    async fn think(&self, process: &mut Process, decision: &Decision<'_>) -> Result<usize, Fault> {
        let move_ms = decision.clock.time.move_ms;
        let usual = || format!("movetime {}", (move_ms - MARGIN_MS.min(move_ms / 10)).max(1));
        let mut go = self.spec.limits().unwrap_or_else(usual);
        if self.dialect.forbids_moves {
            go.push_str(" searchmoves");
            go.extend(decision.moves.iter().map(|offered| format!(" {offered}")));
        }
        let best = process.search(&uci_engine::position_words(decision.position), &go, |_| {}).await?;
        if ["", "(none)", "0000"].contains(&best.as_str()) {
            return Err(FaultKind::NoIndex.because("the engine's bestmove names no move"));
        }
        uci_engine::index_of(decision.position, decision.moves, &best).ok_or_else(|| Fault {
            hint: self.dialect.forbids_moves.then(|| "In this game the engine must obey searchmoves".to_owned()),
            ..FaultKind::BadIndex.because(format!("the engine's bestmove {} is not legal", text::excerpt(&best, 40)))
        })
    }
}

fn silence(awaited: &str, waited: Duration) -> Fault {
    FaultKind::Timeout.because(format!("the engine sent no {awaited} within {} ms", waited.as_millis()))
}
