//! A bot's code, written to a folder that its processes can read.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::code::{Code, Language};
use crate::game::script::check::Plan;
use crate::platform::PlatformError;
use crate::protocol::text;

type Fetch = Box<dyn Fn() -> BoxFuture<'static, Result<Arc<Code>, PlatformError>> + Send + Sync>;

/// The code is fetched and written when it first runs, and removed when this and its processes have been dropped.
pub struct Program {
    pub language: Language,
    fetch: Fetch,
    installed: OnceCell<Arc<Installed>>,
}

pub struct Installed {
    pub folder: TempDir,
    pub entry: String,
    /// `None` for what is not a bot: a game's check, or the built-in launcher's test of its confinement.
    pub language: Option<Language>,
    pub mentions_numpy: bool,
    pub game_check: Option<Plan>,
}

impl Program {
    pub fn new(code: Arc<Code>) -> Self {
        Self::fetched_by(code.language(), move || Box::pin(std::future::ready(Ok(code.clone()))))
    }

    pub fn fetched_by(
        language: Language,
        fetch: impl Fn() -> BoxFuture<'static, Result<Arc<Code>, PlatformError>> + Send + Sync + 'static,
    ) -> Self {
        Self { language, fetch: Box::new(fetch), installed: OnceCell::new() }
    }

    pub(super) async fn installed(&self, scratch: &Path) -> Result<&Arc<Installed>, PlatformError> {
        let install = async || {
            let (code, scratch) = ((self.fetch)().await?, scratch.to_owned());
            let written = tokio::task::spawn_blocking(move || Installed::write(&code, &scratch)).await;
            let written = written.unwrap_or_else(|error| Err(error.into()));
            written.map(Arc::new).map_err(|error| PlatformError(format!("cannot write a bot's files: {error}")))
        };
        self.installed.get_or_try_init(install).await
    }
}

/// Makes the scratch folder again if a clean-up of old temporary files has removed it.
pub fn ensure_scratch(scratch: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(scratch)
}

impl Installed {
    pub fn write(code: &Code, scratch: &Path) -> io::Result<Self> {
        ensure_scratch(scratch)?;
        // A process can tell whether a path exists, so other bots' folders have names that it cannot guess.
        let folder = tempfile::Builder::new().prefix("bot-").rand_bytes(20).tempdir_in(scratch)?;
        let mut mentions_numpy = false;
        for file in code.files() {
            let path = folder.path().join(&file.path);
            path.parent().map(std::fs::create_dir_all).transpose()?;
            if Language::of_file(&file.path).is_some_and(Language::is_text) {
                // The runtimes want UTF-8, and Windows may have saved UTF-16.
                let source = text::decode(&file.content);
                mentions_numpy |= source.contains("numpy");
                std::fs::write(path, source.as_bytes())?;
            } else {
                std::fs::write(path, &file.content)?;
            }
        }
        Ok(Self {
            folder,
            entry: code.entry().to_owned(),
            language: Some(code.language()),
            mentions_numpy,
            game_check: None,
        })
    }

    pub fn write_game(source: &str, plan: Plan, scratch: &Path) -> io::Result<Self> {
        let (folder, entry) = (tempfile::tempdir_in(scratch)?, "game.js".to_owned());
        std::fs::write(folder.path().join(&entry), source)?;
        Ok(Self { folder, entry, language: None, mentions_numpy: false, game_check: Some(plan) })
    }
}
