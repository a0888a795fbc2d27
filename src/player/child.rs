//! Finds and starts a program of the user's own, as `uci:` and `cmd:` name one.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// How long a program that has closed its pipes is given to tell its exit status.
const EXITING: Duration = Duration::from_millis(200);

pub struct CommandLine {
    pub program: String,
    arguments: Vec<String>,
}

/// Dropping it kills the program and whatever that started.
pub struct ProcessGroup {
    pub leader: Child,
    id: Option<Pid>,
}

impl CommandLine {
    /// Names a missing program before any match starts. `what` is its kind, and `example` a whole player of that kind.
    pub fn parse(command: &str, what: &str, example: &str) -> Result<Self, String> {
        let prefix = example.split_inclusive(':').next().unwrap_or_default();
        // A path with spaces works without quotes too.
        let words =
            if is_executable(Path::new(command)) { Some(vec![command.to_owned()]) } else { shlex::split(command) };
        let mut words = words.ok_or_else(|| format!("the command {command:?} has a quote that is never closed"))?;
        if words.is_empty() {
            return Err(format!("{prefix} needs a command, as in {example}"));
        }
        let program = with_home_expanded(words.remove(0));
        let (path, folders) = (Path::new(&program), std::env::var_os("PATH").unwrap_or_default());
        let is_on_path = || std::env::split_paths(&folders).any(|folder| is_executable(&folder.join(path)));
        let cause = match program.contains('/') {
            true if is_executable(path) => return Ok(Self { program, arguments: words }),
            true if path.exists() => "it is not an executable file".to_owned(),
            true => "there is no such file".to_owned(),
            false if is_on_path() => return Ok(Self { program, arguments: words }),
            false => format!("it is not on PATH; give its path, as in {prefix}./{program}"),
        };
        Err(format!("cannot run {what} {program}: {cause}"))
    }

    /// `connect` sets up its standard streams.
    pub fn start(&self, connect: impl FnOnce(&mut Command) -> &mut Command) -> std::io::Result<ProcessGroup> {
        let mut command = Command::new(&self.program);
        let leader = connect(command.args(&self.arguments).process_group(0).kill_on_drop(true)).spawn()?;
        Ok(ProcessGroup { id: leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)), leader })
    }
}

/// A shell does not expand a `~` that follows a prefix.
fn with_home_expanded(program: String) -> String {
    let in_home = program.strip_prefix("~/").zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    in_home.map_or(program, |path| path.display().to_string())
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

impl ProcessGroup {
    /// For a program that has closed its pipes. `None` if it runs on.
    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        tokio::time::timeout(EXITING, self.leader.wait()).await.ok()?.ok()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            let _ = kill_process_group(id, Signal::KILL);
        }
        // The runtime would reap the process later, but may itself be about to end. A killed process exits at once.
        for _ in 0..50 {
            if !matches!(self.leader.try_wait(), Ok(None)) {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
