//! Starts the launchers when they are first needed, and tests that their children are confined.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::{Mutex, OnceCell};
use uuid::Uuid;

use super::launcher::Launcher;
use super::meter::CpuMeter;
use super::process::{Confinement, Process};
use super::program::Installed;
use super::python::Python;
use super::{SandboxConfig, child, confinement};
use crate::code::{Code, File, Language};
use crate::platform::PlatformError;
use crate::protocol::BotRequest;

const PROBE: &str = include_str!("child/probe.py");
const PROBE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum LauncherKind {
    /// botyard itself, for JavaScript and WebAssembly.
    BuiltIn,
    Python,
    PythonWithNumpy,
}

pub struct Runtimes {
    pub config: SandboxConfig,
    /// Holds the bots' folders. The built-in launcher removes it if botyard is killed.
    scratch: TempDir,
    /// `None` if bots are not to be confined.
    filter: Option<String>,
    python: OnceCell<Result<Python, String>>,
    is_python_tested: OnceCell<Result<(), String>>,
    /// By `LauncherKind`.
    launchers: [Mutex<Option<Arc<Launcher>>>; 3],
}

impl Runtimes {
    pub async fn start(config: SandboxConfig, is_confined: bool) -> Result<Self, String> {
        let scratch = tempfile::Builder::new().prefix("botyard-").rand_bytes(12).tempdir();
        let scratch = scratch.map_err(|error| format!("cannot create a folder for bots; set TMPDIR ({error})"))?;
        let filter = is_confined.then(confinement::filter).transpose()?;
        let (python, is_python_tested, launchers) = Default::default();
        let runtimes = Self { config, scratch, filter, python, is_python_tested, launchers };
        runtimes.test_confinement(None).await?;
        Ok(runtimes)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Says why not, if this language cannot run here.
    pub async fn prepare(&self, language: Language) -> Result<(), String> {
        if language != Language::Python {
            return Ok(());
        }
        let test = async || {
            self.python().await?;
            self.test_confinement(Some(language)).await
        };
        self.is_python_tested.get_or_init(test).await.clone()
    }

    async fn python(&self) -> Result<&Python, String> {
        let found = self.python.get_or_init(|| Python::find(&self.config.python, self.scratch())).await;
        found.as_ref().map_err(String::clone)
    }

    pub async fn start_process(
        &self,
        installed: Arc<Installed>,
        seed: u64,
        meter: Arc<CpuMeter>,
    ) -> Result<Process, PlatformError> {
        let start = async {
            let python = match installed.language {
                Some(Language::Python) => Some(self.python().await.map_err(io::Error::other)?),
                _ => None,
            };
            let launcher = self.launcher(python, installed.mentions_numpy).await?;
            let mut readable = vec![installed.folder.path()];
            readable.extend(python.into_iter().flat_map(Python::readable));
            let ruleset = match self.filter {
                Some(_) => confinement::ruleset(readable).map_err(io::Error::other)?,
                // An order always has four descriptors.
                None => std::fs::File::open("/dev/null")?.into(),
            };
            let confinement = Confinement { ruleset, filter: self.filter.clone() };
            Process::start(&launcher, confinement, installed, &self.config, seed, meter).await
        };
        start.await.map_err(|error| PlatformError(format!("cannot start a bot's process: {error}")))
    }

    async fn launcher(&self, python: Option<&Python>, wants_numpy: bool) -> io::Result<Arc<Launcher>> {
        let with_numpy = wants_numpy && python.is_some_and(|python| python.has_numpy);
        let kind = match python {
            None => LauncherKind::BuiltIn,
            Some(_) if with_numpy => LauncherKind::PythonWithNumpy,
            Some(_) => LauncherKind::Python,
        };
        let mut current = self.launchers[kind as usize].lock().await;
        if let Some(launcher) = current.as_ref().filter(|launcher| launcher.is_running()) {
            return Ok(launcher.clone());
        }
        let command = match python {
            Some(python) => python.launcher(self.scratch(), with_numpy)?,
            None => self.built_in_launcher(),
        };
        Ok(current.insert(Arc::new(Launcher::start(command).await?)).clone())
    }

    fn built_in_launcher(&self) -> Command {
        // This is still the same program after an upgrade has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("botyard").args([child::COMMAND.as_ref(), self.scratch()]).env_clear();
        // The allocator would otherwise reserve a gigabyte at once, which the limit on address space would not count.
        command.env("MIMALLOC_ARENA_RESERVE", "0");
        command
    }

    /// Has a child try what no bot may do, on things that are made for the purpose.
    async fn test_confinement(&self, language: Option<Language>) -> Result<(), String> {
        let code = Code::new(vec![File { path: "probe.py".to_owned(), content: PROBE.into() }])?;
        let failed = |error: io::Error| format!("cannot write to {}: {error}", self.scratch().display());
        let canary = tempfile::NamedTempFile::new_in(self.scratch()).map_err(failed)?;
        let installed = Installed { language, ..Installed::write(&code, self.scratch()).map_err(failed)? };
        let body =
            serde_json::json!({"canary": canary.path(), "too_many_bytes": 2 * self.config.memory_bytes() + (64 << 20)});
        let request = BotRequest { match_id: Uuid::nil(), turn: 0, moves: 1, body: body.to_string().into(), seed: 0 };
        let probe = async {
            let mut process = self.start_process(Arc::new(installed), 0, Arc::default()).await?;
            match process.load(PROBE_TIME).await? {
                Ok(_) => process.decide(&request, PROBE_TIME).await.1,
                Err(fault) => Ok(Err(fault)),
            }
        };
        match probe.await.map_err(|error| error.0)?.map_err(|fault| format!("the sandbox's test failed: {fault}"))?.note
        {
            Some(succeeded) if self.filter.is_some() => {
                Err(format!("the sandbox failed its test: a bot could {succeeded}"))
            }
            _ => Ok(()),
        }
    }
}
