//! A shell script that speaks UCI.

use serde_json::Value;
use tempfile::TempDir;

use super::{Botyard, botyard, eventually};

/// White promotes on b8 and so mates.
pub const MATE_IN_ONE: &str = "7k/1P4pp/8/8/8/8/8/4K2R w K - 0 1";

/// An engine that logs its input, notes the ids of its processes, and runs `on_go` to answer.
pub struct Script(pub TempDir);

impl Script {
    pub fn new(on_go: &str) -> Self {
        Self::with_start("", on_go)
    }

    /// `on_uci` runs before it lists its usual option.
    pub fn with_start(on_uci: &str, on_go: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(
            r#"sleep 600 >/dev/null 2>&1 & echo $! $$ >> pids
            while read -r line; do
              echo "$line" >> log
              case $line in
                uci) {on_uci}
                     printf 'option name Skill Level type spin default 1 min 0 max 20\r\nuciok\r\n';;
                isready) echo readyok;;
                go*) {on_go};;
              esac
            done"#
        );
        std::fs::write(folder.path().join("my engine.sh"), script).unwrap();
        Self(folder)
    }

    /// `settings` follow the engine's command.
    pub fn command(&self, words: &str, settings: &str) -> Botyard {
        botyard(words).arg(format!("uci:sh 'my engine.sh'{settings}")).in_folder(&self.0)
    }

    pub fn against_random(&self, flags: &str, settings: &str, start: &str) -> Botyard {
        self.command(&format!("play {flags} --record record"), settings).arg("random").arg("--start").arg(start)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }

    pub fn turns(&self) -> Value {
        serde_json::from_str::<Value>(&self.read("record")).unwrap()["turns"].take()
    }

    pub async fn leaves_no_process(&self) {
        let pids = self.read("pids");
        assert!(!pids.is_empty());
        for pid in pids.split_whitespace() {
            let status = || std::fs::read_to_string(format!("/proc/{pid}/stat"));
            let is_gone = async || (!status().is_ok_and(|status| !status.contains(") Z "))).then_some(());
            eventually("the engine's processes are gone", is_gone).await;
        }
    }
}
