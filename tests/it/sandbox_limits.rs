//! Bots that loop, sleep, allocate, flood and crash, and the processes that they must not leave behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::confinement::LAST_DECISION;
use crate::support::code::{FIRST_MOVE_JS, Workspace, has_ended, launchers_and_bots};
use crate::support::{Database, TestServer, WITH_UPLOADS, eventually};

/// Plays one decision, which must end in `fault`, and `play` must say `cause`.
async fn assert_fault(folder: &Workspace, file: &str, fault: &str, cause: &str) {
    // Only a loop should meet the clock, however slow the machine is.
    let move_ms = if fault == "timeout" { 100 } else { 60_000 };
    let flags = format!("{LAST_DECISION} --move-ms {move_ms} --bank-ms 0 --memory-mib 32 --load-seconds 1");
    let output = folder.run(&format!("play {file} random {flags} --record record.json")).run().await;
    let (record, printed) =
        (serde_json::from_str::<Value>(&folder.read("record.json")).unwrap(), output.stdout + &output.stderr);
    assert!(record["turns"][0]["fault"] == fault && printed.contains(cause), "wanted {fault}, {cause:?}: {printed}");
}

#[tokio::test]
async fn javascript_that_goes_wrong_gets_the_right_fault() {
    let cases = [
        ("for (;;);", "timeout", "more than 100 ms of CPU time"),
        // QuickJS's own interrupt would not stop these two.
        ("for (;;) new Promise(() => { for (;;); });", "timeout", "CPU time"),
        ("const big = new Uint8Array(1e7); for (;;) big.fill(1);", "timeout", "CPU time"),
        ("for (;;) console.log('x'.repeat(1000));", "timeout", "[cut after 4 KiB]"),
        ("new Uint8Array(1e9);", "out_of_memory", "more than 32 MiB"),
        ("const kept = []; for (;;) kept.push({ text: 'x'.repeat(99) + kept.length });", "out_of_memory", "32 MiB"),
        ("return chooseMove();", "crashed", "bot.js, line 2: RangeError"),
        ("null.x;", "crashed", "bot.js, line 2: TypeError"),
        ("return new Promise(() => {});", "crashed", "a promise that nothing will settle"),
        ("return { index: 0, note: 'x'.repeat(1e5) };", "too_large", "over 64 KiB"),
        ("return;", "no_index", "returned undefined"),
        ("return 99;", "bad_index", "99"),
    ];
    let folder = Workspace::new();
    for (body, fault, cause) in cases {
        folder.write("bot.js", format!("export function chooseMove() {{\n{body}\n}}"));
        assert_fault(&folder, "bot.js", fault, cause).await;
    }
    assert_fault(folder.write("bot.js", "for (;;);"), "bot.js", "timeout", "loading took more than 1000 ms").await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn python_that_goes_wrong_gets_the_right_fault() {
    let cases = [
        ("while True: pass", "timeout", "more than 100 ms of CPU time"),
        ("import time; time.sleep(1000)", "timeout", "still asleep or waiting after 5 s"),
        ("while True: print('x' * 1000)", "timeout", "[cut after 4 KiB]"),
        ("bytearray(10**9)", "out_of_memory", "more than 32 MiB"),
        ("[str(number) for number in range(10**9)]", "out_of_memory", "more than 32 MiB"),
        ("return choose_move(request)", "crashed", "bot.py, line 2: RecursionError"),
        ("request['nothing']", "crashed", "bot.py, line 2: KeyError: 'nothing'"),
        ("exit(3)", "crashed", "SystemExit: 3"),
        ("import os; os._exit(3)", "crashed", "exited with status 3"),
        ("import ctypes; ctypes.string_at(0)", "crashed", "signal 11"),
        ("input()", "crashed", "A bot has no standard input"),
        ("open('log.txt', 'w')", "crashed", "cannot write any"),
        ("pass", "no_index", "returned None"),
    ];
    let folder = Workspace::new();
    for (body, fault, cause) in cases {
        folder.write("bot.py", format!("def choose_move(request):\n    {body}\n"));
        assert_fault(&folder, "bot.py", fault, cause).await;
    }
}

#[tokio::test]
#[ignore = "needs clang"]
async fn webassembly_that_goes_wrong_gets_the_right_fault() {
    let cases = [
        ("for (;;) {}", "timeout", "more than 100 ms of CPU time"),
        (r#"for (;;) fputs("flood flood flood flood", stderr);"#, "timeout", "[cut after 4 KiB]"),
        ("for (;;) putchar('x');", "too_large", "over 64 KiB"),
        ("for (;;) { void *volatile kept = malloc(1 << 20); }", "out_of_memory", "more than 32 MiB"),
        ("abort();", "crashed", "aborted or panicked"),
        ("*(volatile int *)0xfffffff0 = 1;", "crashed", "out of bounds"),
        ("return 0;", "crashed", "exited with status 0"),
        ("while (getchar() > 0);", "crashed", "without having answered"),
        ("sleep(1000);", "crashed", "poll_oneoff"),
    ];
    let folder = Workspace::new();
    for (body, fault, cause) in cases {
        let includes = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
        folder.compile("bot", &format!("{includes}\nint main() {{ getchar(); {body} }}"));
        assert_fault(&folder, "bot.wasm", fault, cause).await;
    }
}

#[tokio::test]
async fn a_bot_that_uses_half_its_time_gets_no_timeout_while_every_core_is_busy() {
    let (folder, is_done) = (Workspace::new(), Arc::new(AtomicBool::new(false)));
    for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
        let is_done = is_done.clone();
        std::thread::spawn(move || while !is_done.load(Ordering::Relaxed) {});
    }
    let source = "export function chooseMove() {
        const [cpu, wall] = [performance.now(), Date.now()];
        while (performance.now() < cpu + 50);
        return { index: 0, note: String(Date.now() - wall) };
    }";
    let flags = format!("{LAST_DECISION} --move-ms 100 --bank-ms 0 -n 8 --record records.jsonl");
    let output = folder.write("bot.js", source).run(&format!("play bot.js bot.js {flags}")).run().await;
    is_done.store(true, Ordering::Relaxed);
    assert_eq!(output.code, Some(0));
    let records = folder.read("records.jsonl");
    let turns: Vec<Value> =
        records.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["turns"][0].clone()).collect();
    assert!(
        turns.len() == 8
            && turns.iter().all(|turn| turn["by"] == "player" && turn["latency_ms"].as_f64() >= Some(50.0)),
        "{turns:?}"
    );
    let took_too_long = |turn: &Value| turn["note"].as_str().unwrap().parse::<u32>().unwrap() > 100;
    assert!(turns.iter().any(took_too_long), "by the wall's clock, some move must have been late: {turns:?}");
}

async fn nothing_outlives_a_killed_server(file: &str, endless_in_play: &str) {
    let folder = Workspace::new();
    let variables = vec![("TMPDIR", folder.path("").into())];
    let mut server = TestServer::launch(Arc::new(Database::new().await), WITH_UPLOADS, variables).await;
    let admin = server.admin();
    admin.upload("endless", file, endless_in_play).await;
    let form = json!({"game": "nardy", "players": ["endless", "endless"], "settings": {"move_ms": 30_000}});
    admin.create("/matches", form).await;
    let (launchers, bots) = eventually("the bot has played for a while", async || {
        let (launchers, bots) = launchers_and_bots(server.process.id());
        let is_busy = |pid: &u32| {
            let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            status.split(' ').nth(13).and_then(|ticks| ticks.parse().ok()) > Some(10)
        };
        bots.iter().any(is_busy).then_some((launchers, bots))
    })
    .await;
    server.stop(Signal::KILL).await;
    eventually("its processes and files are gone", async || {
        let are_gone = launchers.iter().chain(&bots).all(|&pid| has_ended(pid));
        (are_gone && folder.path("").read_dir().unwrap().count() == 0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn no_javascript_outlives_a_killed_server() {
    nothing_outlives_a_killed_server(
        "bot.js",
        "export function chooseMove({ time }) { while (time.move_ms == 30000); return 0; }",
    )
    .await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn no_python_outlives_a_killed_server() {
    let source = "def choose_move(request):\n    while request['time']['move_ms'] == 30000: pass\n    return 0";
    nothing_outlives_a_killed_server("bot.py", source).await;
}

#[tokio::test]
async fn matches_that_wait_or_have_ended_in_faults_hold_no_process() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let user = server.user("ada").await;
    user.upload("steady", "bot.js", FIRST_MOVE_JS).await;
    user.upload("endless", "bot.js", "export function chooseMove({ time }) { while (time.move_ms == 50); return 0; }")
        .await;
    let form = json!({"game": "nardy", "players": ["endless", "steady"], "settings": {"move_ms": 50, "bank_ms": 0}});
    assert_eq!(user.finished(&user.create("/matches", form).await).await["result"]["reason"], "forfeit");
    let start = json!({"white": [[0, 10], [1, 5]], "black": [[0, 10], [1, 5]]});
    let waiting = user.create("/matches", json!({"game": "nardy", "players": ["steady", "me"], "start": start})).await;
    user.until(&waiting, |found| found["turns"].as_array().is_some_and(|turns| !turns.is_empty())).await;
    eventually("no bot has a process", async || launchers_and_bots(server.process.id()).1.is_empty().then_some(()))
        .await;
}

#[tokio::test]
async fn a_launcher_or_a_bot_that_is_killed_from_outside_costs_no_fault() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let admin = server.admin();
    let source = "export function chooseMove() { const start = performance.now(); while (performance.now() < start + 10); return 0; }";
    admin.upload("slow", "bot.js", source).await;
    for kills_the_launcher in [false, true] {
        eventually("no bot has a process", async || launchers_and_bots(server.process.id()).1.is_empty().then_some(()))
            .await;
        let path = admin.create("/matches", json!({"game": "nardy", "players": ["slow", "slow"]})).await;
        eventually("a process is killed", async || {
            let (launchers, bots) = launchers_and_bots(server.process.id());
            let victims = if kills_the_launcher && !bots.is_empty() { launchers } else { bots };
            victims.iter().for_each(|&pid| _ = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL));
            (!victims.is_empty()).then_some(())
        })
        .await;
        let record = admin.finished(&path).await;
        assert!(record["turns"].as_array().unwrap().iter().all(|turn| turn["fault"].is_null()), "{record}");
    }
}
