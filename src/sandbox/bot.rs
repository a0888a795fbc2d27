//! The sandbox as its users see it: give it a program, and ask that for decisions.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::OnceCell;
use uuid::Uuid;

use super::runtimes::Runtimes;
use super::slots::{BotKey, SlotKey, Slots};
use super::{CpuMeter, Program, SandboxConfig};
use crate::code::Language;
use crate::platform::{PlatformError, Pool, Requester};
use crate::protocol::{BotRequest, Fault, Pick};

/// It starts no process until it is first used.
pub struct Sandbox {
    pub config: SandboxConfig,
    slots: usize,
    is_confined: bool,
    started: OnceCell<Result<Started, String>>,
    next_key: AtomicU64,
}

struct Started {
    runtimes: Runtimes,
    slots: Arc<Slots>,
}

/// Who pays for a bot's slots and its CPU time.
#[derive(Clone, Default)]
pub struct Share {
    pub requester: Requester,
    /// Whether a person is waiting for it.
    pub is_urgent: bool,
    pub meter: Arc<CpuMeter>,
}

/// Dropping it ends its processes.
pub struct SandboxedBot {
    sandbox: Arc<Sandbox>,
    program: Arc<Program>,
    share: Share,
    key: BotKey,
}

pub struct Decided {
    pub outcome: Result<Pick, Fault>,
    /// Since its last reply, and without loading.
    pub cpu: Duration,
    pub log: Option<String>,
}

impl Sandbox {
    /// At most `slots` matches have processes at once.
    pub fn new(config: SandboxConfig, slots: usize, is_confined: bool) -> Arc<Self> {
        Arc::new(Self { config, slots, is_confined, started: OnceCell::new(), next_key: AtomicU64::new(0) })
    }

    /// Enough that the cores have work while some processes start or wait for an opponent.
    pub fn usual_slots() -> usize {
        4 * Pool::cores()
    }

    /// Starts the language's runtime and tests its confinement, the first time. The error says why it cannot run here.
    pub async fn prepare(&self, language: Language) -> Result<(), String> {
        self.started(language).await.map(drop)
    }

    async fn started(&self, language: Language) -> Result<&Started, String> {
        let start = async || {
            let runtimes = Runtimes::start(self.config.clone(), self.is_confined).await?;
            Ok(Started { runtimes, slots: Slots::start(self.slots) })
        };
        // Boxed, because every match that waits for a decision would otherwise carry room for all of this.
        let started = self.started.get_or_init(|| Box::pin(start())).await.as_ref().map_err(String::clone)?;
        started.runtimes.prepare(language).await?;
        Ok(started)
    }

    pub fn bot(self: &Arc<Self>, program: Arc<Program>, share: Share) -> SandboxedBot {
        SandboxedBot { sandbox: self.clone(), program, share, key: self.next_key.fetch_add(1, Ordering::Relaxed) }
    }

    fn slots(&self) -> Option<&Slots> {
        Some(&self.started.get()?.as_ref().ok()?.slots)
    }
}

impl SandboxedBot {
    pub async fn prepare(&self) -> Result<(), String> {
        self.sandbox.prepare(self.program.language).await
    }

    /// `is_playing` is false for a request that only names a match, as one that is sent again does.
    pub async fn decide(
        &self,
        request: &BotRequest,
        limit: Duration,
        is_playing: bool,
    ) -> Result<Decided, PlatformError> {
        let Started { runtimes, slots } = self.sandbox.started(self.program.language).await.map_err(PlatformError)?;
        let installed = self.program.installed(runtimes.scratch()).await?;
        let key =
            if is_playing { SlotKey::Match(request.match_id) } else { SlotKey::Request(request.match_id, self.key) };
        let mut slot = slots.take(key, self.share.requester, self.share.is_urgent).await;
        let mut process = match slot.processes.insert(self.key, None).flatten() {
            Some(process) => process,
            None => {
                let mut process =
                    runtimes.start_process(installed.clone(), request.seed, self.share.meter.clone()).await?;
                match process.load(runtimes.config.load_time()).await? {
                    Ok(took) => slot.load_time = slot.load_time.max(took),
                    Err(fault) => {
                        slots.put_back(key, slot);
                        return Ok(Decided { outcome: Err(fault), cpu: Duration::ZERO, log: process.take_log() });
                    }
                }
                process
            }
        };
        let (cpu, outcome) = process.decide(request, limit).await;
        let decided = Decided { outcome: outcome?, cpu, log: process.take_log() };
        slot.processes.insert(self.key, decided.outcome.is_ok().then_some(process));
        slots.put_back(key, slot);
        Ok(decided)
    }

    pub fn end_match(&self, match_id: Uuid) {
        self.sandbox.slots().inspect(|slots| slots.free_match(match_id));
    }

    /// Ends this bot's processes that are not deciding.
    pub fn end_processes(&self) {
        self.sandbox.slots().inspect(|slots| slots.free_all_of(self.key));
    }
}

impl Drop for SandboxedBot {
    fn drop(&mut self) {
        self.end_processes();
    }
}
