//! What a process needs to run uploaded bots: its sandbox, the code that is in use, and the CPU time not yet stored.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::code::{Code, CodeLimits, Language};
use crate::platform::PlatformError;
use crate::sandbox::{CpuMeter, Program, Sandbox, SandboxedBot, Share};
use crate::service::{Error, Result, now};
use crate::store::{CallBudget, CpuSpent, Runtimes, Store, UserId, VersionId};

/// A version's files stay on disk this long after its last match began.
const KEEP_PROGRAMS: Duration = Duration::from_secs(60);
/// Requests may together hold as much unpacked code as this many of the largest uploads.
const LARGEST_AT_ONCE: u64 = 8;

pub struct Uploads {
    sandbox: Arc<Sandbox>,
    /// Why no code runs here, and why no Python does.
    built_in_refusal: Option<String>,
    python_refusal: Option<String>,
    programs: Mutex<HashMap<VersionId, (Arc<Program>, Instant)>>,
    meters: Mutex<HashMap<Payer, Arc<CpuMeter>>>,
    /// A permit is a mebibyte.
    memory: Semaphore,
}

/// Whose CPU time a bot spends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Payer {
    pub owner_id: UserId,
    pub budget: CallBudget,
    /// The version whose mean cost of a decision is being measured, if any.
    pub version_id: Option<VersionId>,
}

impl Uploads {
    /// Tests the sandbox, if the operator has allowed uploads.
    pub async fn start(sandbox: Arc<Sandbox>, is_allowed: bool) -> Self {
        let test = async |language| match is_allowed {
            true => sandbox.prepare(language).await.err(),
            false => Some("its operator has not started it with --allow-uploads".to_owned()),
        };
        let (built_in_refusal, python_refusal) = (test(Language::JavaScript).await, test(Language::Python).await);
        match (&built_in_refusal, &python_refusal) {
            _ if !is_allowed => {}
            (Some(cause), _) => tracing::error!("no uploaded bot will run here: {cause}"),
            (None, Some(cause)) => tracing::warn!("uploaded bots will run here, but none in Python: {cause}"),
            (None, None) => tracing::info!("the sandbox has passed its test, and uploaded bots will run here"),
        }
        let memory = Semaphore::new((LARGEST_AT_ONCE * (sandbox.config.code_limits().unpacked_bytes >> 20)) as usize);
        Self { sandbox, built_in_refusal, python_refusal, programs: Mutex::default(), meters: Mutex::default(), memory }
    }

    pub fn runtimes(&self) -> Runtimes {
        match (&self.built_in_refusal, &self.python_refusal) {
            (Some(_), _) => Runtimes::None,
            (None, Some(_)) => Runtimes::BuiltIn,
            (None, None) => Runtimes::WithPython,
        }
    }

    pub fn code_limits(&self) -> CodeLimits {
        self.sandbox.config.code_limits()
    }

    /// Refuses if this process cannot run `language`, or without one any code at all.
    pub fn ensure_runs(&self, language: Option<Language>) -> Result<()> {
        match (&self.built_in_refusal, &self.python_refusal) {
            (Some(cause), _) => Err(Error::Conflict(format!("this server runs no uploaded code: {cause}"))),
            (None, Some(cause)) if language == Some(Language::Python) => {
                Err(Error::Conflict(format!("this server runs JavaScript and WebAssembly, but no Python: {cause}")))
            }
            (None, _) => Ok(()),
        }
    }

    /// Waits until a request may unpack the largest upload. A permit is a mebibyte.
    pub async fn memory_for_an_upload(&self) -> SemaphorePermit<'_> {
        let mebibytes = (self.code_limits().unpacked_bytes >> 20) as u32;
        self.memory.acquire_many(mebibytes).await.expect("the semaphore is never closed")
    }

    pub fn stored_program(&self, store: &Store, version_id: VersionId, language: Language) -> Arc<Program> {
        let mut programs = self.programs.lock();
        let (program, last_used) = programs.entry(version_id).or_insert_with(|| {
            let store = store.clone();
            (
                Arc::new(Program::fetched_by(language, move || Box::pin(fetch(store.clone(), version_id)))),
                Instant::now(),
            )
        });
        *last_used = Instant::now();
        program.clone()
    }

    /// `is_urgent` says whether a person is waiting for it.
    pub fn bot(&self, program: Arc<Program>, payer: Payer, is_urgent: bool) -> Result<SandboxedBot> {
        self.ensure_runs(Some(program.language))?;
        Ok(self.sandbox.bot(program, Share { requester: payer.owner_id.into(), is_urgent, meter: self.meter(payer) }))
    }

    pub fn meter(&self, payer: Payer) -> Arc<CpuMeter> {
        self.meters.lock().entry(payer).or_default().clone()
    }

    pub fn forget_unused_programs(&self) {
        let is_unused = |_: &VersionId, (program, last_used): &mut (Arc<Program>, Instant)| {
            Arc::strong_count(program) == 1 && last_used.elapsed() > KEEP_PROGRAMS
        };
        let unused: Vec<_> = self.programs.lock().extract_if(is_unused).collect();
        if !unused.is_empty() {
            // Dropping them deletes their files.
            tokio::task::spawn_blocking(|| drop(unused));
        }
    }

    /// Adds what the meters have counted to their owners' budgets. If that fails, they keep it.
    pub async fn store_cpu_time(&self, store: &Store) -> Result<()> {
        let mut spent = Vec::new();
        self.meters.lock().retain(|&Payer { owner_id, budget, version_id }, meter| {
            // This is asked first, since a meter that is still in use may be added to at any moment.
            let is_in_use = Arc::strong_count(meter) > 1;
            let (time, decisions) = meter.take();
            spent.extend((!time.is_zero()).then_some(CpuSpent { owner_id, budget, version_id, time, decisions }));
            is_in_use
        });
        if spent.is_empty() {
            return Ok(());
        }
        let write = async {
            let mut tx = store.write().await?;
            tx.add_cpu_use(now().day(), &spent).await?;
            tx.commit().await
        };
        let written = write.await;
        for &CpuSpent { owner_id, budget, version_id, time, decisions } in &spent {
            match written {
                Ok(()) => {
                    metrics::counter!("botyard_sandbox_cpu_microseconds_total").increment(time.as_micros() as u64)
                }
                Err(_) => self.meter(Payer { owner_id, budget, version_id }).add(time, decisions),
            }
        }
        Ok(written?)
    }
}

async fn fetch(store: Store, version_id: VersionId) -> std::result::Result<Arc<Code>, PlatformError> {
    let failed = |cause: String| PlatformError(format!("cannot read a bot's code: {cause}"));
    let files = async { store.read().await?.files_of(version_id).await };
    let files = files.await.map_err(|error| failed(error.to_string()))?;
    let code = tokio::task::spawn_blocking(|| Code::new(files)).await.map_err(|error| failed(error.to_string()))?;
    code.map(Arc::new).map_err(failed)
}
