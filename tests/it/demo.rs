//! `botyard demo`

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Api, FaultyMachine, botyard};

#[tokio::test]
async fn two_demos_at_once_each_rank_their_bots_and_leave_no_files() {
    let folder = tempfile::tempdir().unwrap();
    let demo = || {
        // A real server's variables must not reach it.
        let command = botyard("demo --exit --matches-per-pair 2").env("BOTYARD_NO_WORKER", "true");
        command.in_folder(&folder).env("TMPDIR", folder.path()).succeeds()
    };
    let (first, second) = tokio::join!(demo(), demo());
    for printed in [first, second] {
        for bot in ["blocker", "runner", "gambler", "heuristic"] {
            let mut rows = printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            let row = rows.find(|cells| cells.get(1) == Some(&bot)).expect(&printed);
            assert_eq!(row[8], "6", "the matches of {bot}: {printed}");
        }
        assert!(printed.contains("/leaderboards/nardy"), "{printed}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn the_demo_keeps_serving_and_its_visitor_is_an_administrator() {
    let folder = tempfile::tempdir().unwrap();
    let mut demo = botyard("demo --listen 127.0.0.1:0 --matches-per-pair 2").env("TMPDIR", folder.path()).spawn();
    let (server, password) = (demo.word_after("--server ").await, demo.word_after("the password ").await);
    let stranger = Api::at(&server);
    let login = stranger.post("/tokens", json!({"name": "demo", "password": password})).await;
    let visitor = Api { token: login["token"].as_str().map(str::to_owned), ..stranger };
    assert_eq!(visitor.get("/me").await["admin"], true);
    let bot = visitor.get("/bots/blocker").await;
    assert!(bot["kind"] == "http" && bot["decisions"].as_u64() > Some(100) && bot["faults"] == json!({}), "{bot}");
    let uploaded = visitor.get("/bots/planner").await;
    assert!(uploaded["language"] == "javascript" && uploaded["faults"] == json!({}), "{uploaded}");
    assert!(uploaded["game"] == "connect-four" && uploaded["decisions"].as_u64() > Some(0), "{uploaded}");
    visitor.until("/matches?bot=planner&limit=1", |newest| newest["items"][0]["tournament"].is_null()).await;
    visitor.until("/matches?bot=blocker&limit=1", |newest| newest["items"][0]["tournament"].is_null()).await;

    botyard("demo --exit --listen").arg(server.trim_start_matches("http://")).fails(1, "cannot listen on").await;
    demo.signal(Signal::INT);
    assert_eq!(demo.exit_code().await, Some(0));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn the_demo_needs_no_python_and_says_why_a_kernel_runs_no_uploads() {
    let demo = || botyard("demo --exit --matches-per-pair 2").env("PATH", "/nonexistent");
    let printed = demo().succeeds().await;
    assert!(printed.contains(" planner ") && printed.contains("/leaderboards/connect-four"), "{printed}");

    let machine = FaultyMachine::new(0);
    machine.disable_system_call(libc::SYS_landlock_create_ruleset, libc::ENOSYS);
    let ran = demo().envs(machine.variables()).run().await;
    assert!(ran.stderr.contains("The uploaded bot is left out") && ran.stderr.contains("Linux 5.13"), "{}", ran.stderr);
    assert!(!ran.stdout.contains("planner") && ran.stdout.contains("/leaderboards/connect-four"), "{}", ran.stdout);
}
