//! What a bot in the sandbox cannot do. Each probe is harmless, and aims at something that the test made.

use std::net::{TcpListener, UdpSocket};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::code::{FIRST_MOVE_JS, Workspace, code, files_named, launchers_and_bots};
use crate::support::{Background, Database, FaultyMachine, TestServer, WITH_UPLOADS, eventually};

/// White has one decision left.
pub const LAST_DECISION: &str = r#"--start {"white":[[0,13],[1,1],[2,1]],"black":[[23,1]]}"#;

struct Targets {
    server: TestServer,
    folder: Workspace,
    tcp: TcpListener,
    udp: UdpSocket,
    _sleeper: Background,
}

impl Targets {
    /// The server has another user's bot on disk, and keeps it there by a match that waits for that user.
    async fn new() -> Self {
        let folder = Workspace::new();
        folder.write("canary", "secret").write("tmp/.keep", "");
        let (database, variables) = (Arc::new(Database::sqlite()), vec![("TMPDIR", folder.path("tmp").into())]);
        let server = TestServer::launch(database, WITH_UPLOADS, variables).await;
        let rival = server.user("rival").await;
        rival.upload("rival-bot", "rival.mjs", FIRST_MOVE_JS).await;
        let path = rival.create("/matches", json!({"game": "nardy", "players": ["rival-bot", "random"]})).await;
        rival.finished(&path).await;
        let other_bot: PathBuf = files_named(&folder.path("tmp"), "rival.mjs").pop().unwrap();

        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        tcp.set_nonblocking(true).unwrap();
        udp.set_nonblocking(true).unwrap();
        let mut sleep = Command::new("sleep");
        sleep.arg("1000");
        let sleeper = Background::start(sleep);
        let targets = json!({
            "canary": folder.path("canary"), "written": folder.path("written"), "other_bot": other_bot,
            "database": server.database.folder.path().join("botyard.db"), "sleeper": sleeper.id(),
            "tcp": tcp.local_addr().unwrap().port(), "udp": udp.local_addr().unwrap().port(),
        });
        folder.write("probe/targets.json", targets.to_string());
        Self { server, folder, tcp, udp, _sleeper: sleeper }
    }

    /// A call that the probe answered in a match on the server.
    async fn on_the_server(&self, name: &str, source: &str) -> Value {
        self.folder.write(&format!("probe/{name}"), source);
        let files = [name, "targets.json"]
            .map(|name| json!({"name": name, "text": self.folder.read(&format!("probe/{name}"))}));
        let user = self.server.user("prober").await;
        user.post("/bots", json!({"name": "probe", "game": "nardy", "code": {"files": files}})).await;
        user.finished(&user.create("/matches", json!({"game": "nardy", "players": ["probe", "random"]})).await).await;
        user.get("/bots/probe/calls").await["items"][0].clone()
    }

    async fn local_note(&self, player: &str, flags: &str) -> String {
        let words = format!("play {LAST_DECISION} --move-ms 60000 --record record.json {flags}");
        self.folder.run(&words).arg(player).arg("random").succeeds().await;
        let record: Value = serde_json::from_str(&self.folder.read("record.json")).unwrap();
        record["turns"][0]["note"].as_str().unwrap_or_else(|| panic!("{record}")).to_owned()
    }

    fn assert_untouched(&self) {
        assert!(
            !self.folder.path("written").exists() && self.tcp.accept().is_err() && self.udp.recv(&mut [0]).is_err()
        );
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn python_can_do_none_of_what_it_can_without_the_sandbox() {
    let targets = Targets::new().await;
    let call = targets.on_the_server("bot.py", include_str!("../probes/attempts.py")).await;
    assert_eq!(call["note"], "ran", "{call}");
    let variables = call["log"].as_str().unwrap().replace("LC_CTYPE ", "");
    assert_eq!(variables, "MKL_NUM_THREADS OMP_NUM_THREADS OPENBLAS_NUM_THREADS PYTHONHASHSEED");
    assert_eq!(targets.local_note("probe", "").await, "ran");
    targets.assert_untouched();

    let everything = "ran, read the canary, read the database, read another bot, list the bots, read the environment, \
                      write a file, write its own folder, truncate a file, change a mode, connect, send a datagram, \
                      start a process, fork, start a thread, signal a process, limit a process";
    assert_eq!(targets.local_note("probe", "--no-sandbox").await, everything);
    assert!(
        targets.folder.path("written").exists() && targets.tcp.accept().is_ok() && targets.udp.recv(&mut [0]).is_ok()
    );
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn javascript_can_do_none_of_what_it_can_in_node() {
    let targets = Targets::new().await;
    let call = targets.on_the_server("bot.mjs", include_str!("../probes/attempts.mjs")).await;
    assert_eq!(call["note"], "ran", "{call}");
    targets.assert_untouched();
    let everything = "ran, read the canary, read the database, import another bot, import it from above, \
                      read the environment, write a file, connect, start a process, signal a process";
    assert_eq!(targets.local_note("cmd:node probe/bot.mjs", "").await, everything);
}

#[tokio::test]
#[ignore = "needs clang"]
async fn webassembly_can_do_none_of_what_the_same_c_can_natively() {
    let folder = Workspace::new();
    folder.write("canary", "secret");
    let program = |has_worked: &str| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
             int main() {{ for (int c; (c = getchar()) > 0;) if (c == 10) {{\
             printf(\"{{\\\"index\\\":0,\\\"note\\\":\\\"%d\\\"}}\\n\", {has_worked}); fflush(stdout); }} }}"
        )
    };
    let probes = [
        (r#"!!fopen("canary", "r")"#, Some("path_open")),
        (r#"!!fopen("written", "w")"#, Some("path_open")),
        (r#"!unlink("written")"#, Some("path_unlink_file")),
        (r#"!!getenv("PATH")"#, None),
    ];
    for (probe, refused_import) in probes {
        folder.compile("probe", &program(probe));
        if let Some(import) = refused_import {
            let output = folder.run("check probe.wasm").run().await;
            assert!(output.code == Some(1) && output.stdout.contains(import), "{}", output.stdout);
        } else {
            assert_eq!(folder.record(&format!("probe.wasm random {LAST_DECISION}")).await["turns"][0]["note"], "0");
        }
        folder.shell("cc -o probe probe.c");
        assert_eq!(folder.record(&format!("cmd:./probe random {LAST_DECISION}")).await["turns"][0]["note"], "1");
    }
}

/// A bot that broke out of QuickJS or wasmi would find itself in this process.
#[tokio::test]
async fn the_process_of_a_built_in_runtime_is_confined_and_inherits_nothing() {
    let folder = Workspace::new();
    folder.write("canary", "secret").write("bot.js", "export function chooseMove() { for (;;); }");
    let words = format!("play {} random --move-ms 60000", folder.path("bot.js").display());
    let play = folder
        .run(&words)
        .env("CANARY", "secret")
        .after_shell(&format!("exec 7<{}", folder.path("canary").display()))
        .spawn();
    let of = |pid: u32, name: &str| PathBuf::from(format!("/proc/{pid}/{name}"));
    let filters = |pid| {
        let status = std::fs::read_to_string(of(pid, "status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:")?.trim().parse::<u32>().ok())
    };
    let bot = eventually("the bot is confined", async || {
        let is_the_bot = |pid: &u32| of(*pid, "cwd/bot.js").exists() && filters(*pid) > filters(play.id());
        launchers_and_bots(play.id()).1.into_iter().find(is_the_bot)
    });
    let bot = bot.await;
    assert!(!std::fs::read_to_string(of(bot, "environ")).unwrap().contains("secret"));
    eventually("it has only its pipes", async || {
        let open = of(bot, "fd").read_dir().unwrap().flat_map(|entry| entry?.path().read_link());
        let others: Vec<_> = open.filter(|target| !target.to_string_lossy().starts_with("pipe:")).collect();
        (others == [PathBuf::from("/dev/null")]).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_kernel_that_lacks_or_fakes_landlock_runs_no_code() {
    let cases = [
        (libc::SYS_landlock_create_ruleset, libc::ENOSYS, "Linux 5.13 or later"),
        (libc::SYS_landlock_restrict_self, 0, "a bot could read a file outside its folder"),
    ];
    for (call, error, cause) in cases {
        let (machine, folder) = (FaultyMachine::new(0), Workspace::new());
        machine.disable_system_call(call, error);
        let server = TestServer::on_machine(Arc::new(Database::new().await), WITH_UPLOADS, &machine).await;
        let form = json!({"name": "a", "game": "nardy", "code": code("bot.js", FIRST_MOVE_JS)});
        server.admin().send("POST", "/bots", form).await.refused(409, cause);
        folder.write("bot.js", FIRST_MOVE_JS);
        folder.run("play bot.js random").envs(machine.variables()).fails(2, cause).await;
        folder.run("play bot.js random --no-sandbox").envs(machine.variables()).succeeds().await;
    }
}
