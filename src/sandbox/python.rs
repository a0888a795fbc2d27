//! Finds the machine's Python, and what its bots must be able to read.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tokio::process::Command;

use super::launcher::last_line;
use super::program::ensure_scratch;

const LAUNCHER: &str = include_str!("child/launcher.py");
/// Extension modules load shared libraries from here.
const SYSTEM_LIBRARIES: [&str; 6] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"];
/// A bot has one thread, and `--seed` must also repeat the order of its sets.
const VARIABLES: [(&str, &str); 4] =
    [("OPENBLAS_NUM_THREADS", "1"), ("OMP_NUM_THREADS", "1"), ("MKL_NUM_THREADS", "1"), ("PYTHONHASHSEED", "0")];

/// As `launcher.py describe` prints it.
#[derive(Deserialize)]
pub struct Python {
    /// The interpreter itself, where the command that was given may be a shim.
    executable: PathBuf,
    /// The standard library and the installed packages.
    path: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
    pub has_numpy: bool,
}

fn write_launcher(scratch: &Path) -> io::Result<PathBuf> {
    ensure_scratch(scratch)?;
    // A launcher that is starting may be reading the file, so it is replaced in one step.
    let (path, new) = (scratch.join("launcher.py"), tempfile::NamedTempFile::new_in(scratch)?);
    std::fs::write(&new, LAUNCHER)?;
    new.persist(&path)?;
    Ok(path)
}

impl Python {
    pub async fn find(command: &Path, scratch: &Path) -> Result<Self, String> {
        let describe = async {
            let mut python = Command::new(command);
            python.arg("-E").arg(write_launcher(scratch)?).arg("describe").stdin(Stdio::null()).kill_on_drop(true);
            let output = python.output().await?;
            serde_json::from_slice(&output.stdout).map_err(|_| io::Error::other(last_line(&output.stderr)))
        };
        describe.await.map_err(|error| {
            format!("{} cannot run bots ({error}); give --python a CPython of 3.9 or later", command.display())
        })
    }

    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        self.path.iter().chain(&self.libraries).map(PathBuf::as_path).chain(SYSTEM_LIBRARIES.map(Path::new))
    }

    /// numpy takes longer to import than most matches to play, but it also slows each fork. So it has its own launcher.
    pub fn launcher(&self, scratch: &Path, with_numpy: bool) -> io::Result<Command> {
        let mut command = Command::new(&self.executable);
        command.env_clear().envs(VARIABLES).args(["-S", "-B", "-X", "utf8"]).arg(write_launcher(scratch)?);
        command.arg(if with_numpy { "numpy" } else { "plain" }).args(&self.path);
        Ok(command)
    }
}
