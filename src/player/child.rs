//! Finds and starts a program of the user's own, as `uci:` and `cmd:` name one.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf, absolute};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// How long a program that has closed its pipes is given to tell its exit status.
const EXITING: Duration = Duration::from_millis(200);

pub struct CommandLine {
    pub program: String,
    /// Where `program` was found, which holds in any working folder.
    path: PathBuf,
    pub arguments: Vec<String>,
    folder: Option<PathBuf>,
}

/// Dropping it kills the program and whatever that started.
pub struct ProcessGroup {
    pub leader: Child,
    id: Option<Pid>,
}

impl CommandLine {
    /// Names a missing program before any match starts. `what` is its kind, and `example` a whole player of that kind.
    /// The program runs in `folder`, and is looked for there first.
    pub fn parse(command: &str, folder: Option<&str>, what: &str, example: &str) -> Result<Self, String> {
        let prefix = example.split_inclusive(':').next().unwrap_or_default();
        let folder = folder.map(|folder| PathBuf::from(with_home_expanded(folder.to_owned())));
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(format!("cannot run {what} in {}: there is no such folder", folder.display()));
        }
        let in_folder = |program: &str| Some(folder.as_ref()?.join(program)).filter(|path| is_executable(path));
        // A path with spaces works without quotes too.
        let is_one_word = is_executable(Path::new(command)) || in_folder(command).is_some();
        let words = if is_one_word { Some(vec![command.to_owned()]) } else { shlex::split(command) };
        let mut words = words.ok_or_else(|| format!("the command {command:?} has a quote that is never closed"))?;
        if words.is_empty() {
            return Err(format!("{prefix} needs a command, as in {example}"));
        }
        let program = with_home_expanded(words.remove(0));
        let (path, search_path) = (Path::new(&program), std::env::var_os("PATH").unwrap_or_default());
        let found = in_folder(&program).or_else(|| match program.contains('/') {
            true => is_executable(path).then(|| path.to_owned()),
            false => {
                std::env::split_paths(&search_path).map(|folder| folder.join(path)).find(|path| is_executable(path))
            }
        });
        let exists = path.exists() || folder.as_ref().is_some_and(|folder| folder.join(path).exists());
        let cause = match found.map(absolute) {
            Some(Ok(path)) => return Ok(Self { program, path, arguments: words, folder }),
            Some(Err(error)) => error.to_string(),
            None if exists && (program.contains('/') || folder.is_some()) => "it is not an executable file".to_owned(),
            None if program.contains('/') => "there is no such file".to_owned(),
            None => format!("it is not on PATH; give its path, as in {prefix}./{program}"),
        };
        Err(format!("cannot run {what} {program}: {cause}"))
    }

    /// `connect` sets up its standard streams.
    pub fn start(&self, connect: impl FnOnce(&mut Command) -> &mut Command) -> std::io::Result<ProcessGroup> {
        let mut command = Command::new(&self.path);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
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
