//! Bots as files, and the processes that run them.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Api, Botyard, botyard};

pub const FIRST_MOVE_JS: &str = "export const chooseMove = () => 0;";
pub const FIRST_MOVE_PY: &str = "def choose_move(request):\n    return 0\n";

/// The folder in which an author works.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, words: &str) -> Botyard {
        botyard(words).in_folder(&self.0)
    }

    pub fn shell(&self, line: &str) {
        let output = Command::new("sh").args(["-c", line]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Builds `NAME.wasm` from C.
    pub fn compile(&self, name: &str, source: &str) {
        self.write(&format!("{name}.c"), source);
        self.shell(&format!("clang --target=wasm32-wasi --sysroot=/usr -O1 -o {name}.wasm {name}.c"));
    }

    /// The record of one match that `play` plays with these words.
    pub async fn record(&self, words: &str) -> Value {
        self.run(&format!("play {words} --record record.json")).succeeds().await;
        serde_json::from_str(&self.read("record.json")).unwrap()
    }
}

/// One file as the API takes it.
pub fn code(name: &str, text: &str) -> Value {
    json!({"files": [{"name": name, "text": text}]})
}

impl Api {
    /// Registers a nardy bot of one file.
    pub async fn upload(&self, bot: &str, file: &str, text: &str) -> Value {
        self.post("/bots", json!({"name": bot, "game": "nardy", "code": code(file, text)})).await
    }
}

fn children(pid: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

/// The launchers of a botyard process, and the bots' processes below those.
pub fn launchers_and_bots(pid: u32) -> (Vec<u32>, Vec<u32>) {
    let launchers = children(pid);
    let bots = launchers.iter().copied().flat_map(children).collect();
    (launchers, bots)
}

/// A zombie has ended too: it only waits to be reaped.
pub fn has_ended(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |status| status.contains(") Z "))
}

/// Every file below `folder` that has this name.
pub fn files_named(folder: &Path, name: &str) -> Vec<PathBuf> {
    let found = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    found.flat_map(|path| if path.ends_with(name) { vec![path] } else { files_named(&path, name) }).collect()
}
