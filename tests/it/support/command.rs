//! Runs the `botyard` binary, and other programs, as a user would.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::{PATIENCE, eventually};

pub struct Botyard {
    command: Command,
    input: Vec<u8>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// `botyard("play random random -n 2")`. Add arguments that hold spaces with `arg`.
pub fn botyard(words: &str) -> Botyard {
    let mut command = Command::new(env!("CARGO_BIN_EXE_botyard"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("BOTYARD_")) {
        command.env_remove(name);
    }
    // No test may find the logins of whoever runs it.
    command.env("BOTYARD_CONFIG_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-logins"));
    command.args(words.split_whitespace());
    Botyard { command, input: Vec::new() }
}

impl Botyard {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn envs(mut self, variables: Vec<(&str, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Starts the program from a shell that has first run `setup`, such as `ulimit -n 100`.
    pub fn after_shell(self, setup: &str) -> Self {
        let (program, mut shell) = (self.command.as_std(), Command::new("sh"));
        shell.arg("-c").arg(format!("{setup}; exec \"$0\" \"$@\"")).arg(program.get_program()).args(program.get_args());
        for (name, value) in program.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        Self { command: shell, ..self }
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    pub async fn run(mut self) -> Output {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        tokio::spawn(async move { stdin.write_all(&self.input).await });
        let output =
            tokio::time::timeout(PATIENCE, child.wait_with_output()).await.expect("the command hangs").unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Output { code: output.status.code(), stdout, stderr }
    }

    /// Standard output of a run that must succeed.
    pub async fn succeeds(self) -> String {
        let output = self.run().await;
        assert_eq!(output.code, Some(0), "{}{}", output.stdout, output.stderr);
        output.stdout
    }

    /// Adds `--json`, and parses what a successful run prints.
    pub async fn json(self) -> Value {
        serde_json::from_str(&self.arg("--json").succeeds().await).unwrap()
    }

    /// Asserts the exit status, and that standard error names `cause`.
    pub async fn fails(self, code: i32, cause: &str) {
        let output = self.run().await;
        assert!(
            output.code == Some(code) && output.stderr.contains(cause),
            "wanted {cause:?}: {:?} {}",
            output.code,
            output.stderr
        );
    }

    pub fn spawn(self) -> Background {
        Background::start(self.command)
    }
}

/// A process that runs beside a test, and is killed with it.
pub struct Background {
    child: Child,
    printed: Arc<Mutex<String>>,
}

impl Background {
    pub fn start(mut command: Command) -> Self {
        let command = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.kill_on_drop(true).spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let printed = Arc::<Mutex<String>>::default();
        tokio::spawn(collect(child.stdout.take().unwrap(), printed.clone()));
        tokio::spawn(collect(child.stderr.take().unwrap(), printed.clone()));
        Self { child, printed }
    }

    /// Standard output and standard error so far.
    pub fn printed(&self) -> String {
        self.printed.lock().unwrap().clone()
    }

    /// The rest of the word that follows `marker`, once it is printed.
    pub async fn word_after(&mut self, marker: &str) -> String {
        eventually(&format!("{marker:?} is printed"), async || {
            let exited = self.child.try_wait().unwrap().is_some();
            tokio::task::yield_now().await;
            let printed = self.printed();
            let word =
                printed.split_once(marker).map(|(_, rest)| rest.split([' ', '\n', '"']).next().unwrap().to_owned());
            assert!(word.is_some() || !exited, "it exited without printing {marker:?}: {printed}");
            word
        })
        .await
    }

    /// The first http:// address that it prints.
    pub async fn url(&mut self) -> String {
        format!("http://{}", self.word_after("http://").await)
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.id() as i32).unwrap(), signal).unwrap();
    }

    /// Its exit status, once it ends.
    pub async fn exit_code(&mut self) -> Option<i32> {
        tokio::time::timeout(PATIENCE, self.child.wait()).await.expect("the process does not end").unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let printed = self.printed();
        if std::thread::panicking() {
            eprintln!(
                "a background process printed:\n{}",
                &printed[printed.floor_char_boundary(printed.len().saturating_sub(4_000))..]
            );
        } else {
            assert!(!printed.contains("panicked"), "{printed}");
        }
    }
}

async fn collect(stream: impl AsyncRead + Unpin, printed: Arc<Mutex<String>>) {
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        printed.lock().unwrap().push_str(&format!("{line}\n"));
    }
}
