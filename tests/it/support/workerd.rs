//! A Worker inside `workerd`, Cloudflare's own runtime, which must be on the PATH.

use tokio::process::Command;

use super::Background;

pub struct Workerd {
    pub url: String,
    _process: Background,
    _folder: tempfile::TempDir,
}

impl Workerd {
    /// `secret` becomes the Worker's `BOTYARD_SECRET`. The Worker can call nothing.
    pub async fn start(worker_source: &str, secret: Option<&str>) -> Self {
        let binding =
            secret.map(|secret| format!(r#"(name = "BOTYARD_SECRET", text = "{secret}")"#)).unwrap_or_default();
        let config = format!(
            r#"using Workerd = import "/workerd/workerd.capnp";
            const config :Workerd.Config = (
              services = [
                (name = "bot", worker = (
                  modules = [(name = "worker.js", esModule = embed "worker.js")],
                  compatibilityDate = "2025-09-01",
                  bindings = [{binding}],
                )),
                (name = "internet", network = (allow = [])),
              ],
              sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "bot")],
            );"#
        );
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("worker.js"), worker_source).unwrap();
        std::fs::write(folder.path().join("config.capnp"), config).unwrap();
        let mut command = Command::new(native_program().await);
        command.args(["serve", "config.capnp", "--control-fd=1"]).current_dir(&folder);
        let mut process = Background::start(command);
        let port = process.word_after(r#""port":"#).await;
        Self {
            url: format!("http://127.0.0.1:{}/", port.trim_end_matches(['}', ','])),
            _process: process,
            _folder: folder,
        }
    }
}

/// npm's `workerd` can be a script that starts the real program, and killing the script would leave that running.
async fn native_program() -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join("workerd"));
    let program = places.find_map(|place| place.canonicalize().ok()).expect("workerd is not on the PATH: run `npm ci`");
    let package = program.with_file_name("..").join("lib/main.js");
    if !package.exists() {
        return program;
    }
    let asked =
        Command::new("node").args(["-p", "require(process.argv[1]).default"]).arg(package).output().await.unwrap();
    String::from_utf8(asked.stdout).unwrap().trim().into()
}
