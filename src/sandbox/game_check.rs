//! Checks a game's script in a child process, which can be killed however the script misbehaves.

use std::sync::Arc;
use std::time::Duration;

use super::SandboxConfig;
use super::program::Installed;
use super::runtimes::Runtimes;
use crate::game::script::check::{Findings, Plan};
use crate::game::script::{Script, ScriptError};
use crate::platform::PlatformError;
use crate::protocol::FaultKind;

/// `limit` is in CPU time. Where the kernel cannot confine the child it runs unconfined, since a script has no I/O.
pub async fn check_game(
    source: &str,
    plan: Plan,
    limit: Duration,
) -> Result<Result<Findings, Box<ScriptError>>, PlatformError> {
    let source = match Script::normalise(source) {
        Ok(source) => source,
        Err(error) => return Ok(Err(error)),
    };
    let config = SandboxConfig::for_a_game_check();
    let runtimes = match Runtimes::start(config.clone(), true).await {
        Ok(runtimes) => runtimes,
        Err(cause) => {
            tracing::warn!(cause, "a game is checked in a process that is not confined");
            Runtimes::start(config, false).await.map_err(PlatformError)?
        }
    };
    let installed = Installed::write_game(&source, plan, runtimes.scratch());
    let installed = installed.map_err(|error| PlatformError(format!("cannot write a game's script: {error}")))?;
    let mut process = runtimes.start_process(Arc::new(installed), 0, Arc::default()).await?;
    let message = match process.report(limit).await? {
        Ok(line) => {
            return serde_json::from_slice(&line)
                .map_err(|error| PlatformError(format!("a game's check cannot be read: {error}")));
        }
        Err(fault) if fault.kind == FaultKind::Timeout => format!(
            "the check did not end in {} s: either its matches are far too long, or a built-in function is given a huge \
             list or a slow regular expression",
            limit.as_secs()
        ),
        Err(fault) => format!("the check crashed, perhaps for lack of memory ({})", fault.detail),
    };
    Ok(Err(Box::new(ScriptError { message, ..ScriptError::default() })))
}
