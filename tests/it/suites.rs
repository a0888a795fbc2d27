//! `botyard test`, and the commands that write its suites.

use serde_json::{Value, json};

use crate::support::code::{FIRST_MOVE_JS, Workspace};
use crate::support::{Author, TestServer, WITH_UPLOADS, column};

#[tokio::test]
async fn a_bot_fails_on_its_own_mistakes_and_the_engine_passes() {
    let folder = Workspace::new();
    folder.write("bot.js", FIRST_MOVE_JS).run("play bot.js bot.js --seed 1 --record match.json").succeeds().await;
    let analysis = folder.run("analyze match.json --worst 5 --depth 1 --suite suite.jsonl").json().await;
    let losses = column(&analysis["players"][0]["worst"], "loss");
    let mean = losses.as_array().unwrap().iter().map(|loss| loss.as_f64().unwrap()).sum::<f64>() / 5.0;

    folder.write("analysis.json", analysis.to_string());
    for suite in ["suite.jsonl", "analysis.json --depth 1"] {
        let output = folder.run(&format!("test bot.js {suite} --json")).run().await;
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        assert!(
            output.code == Some(1) && (report["mean_loss"].as_f64().unwrap() - mean).abs() < 1e-3,
            "{mean} {report}"
        );
    }
    assert!(folder.run("test bot.js suite.jsonl --max-loss 2").succeeds().await.contains("Passed: a mean loss"));
    folder.run("test engine:depth=1 suite.jsonl --max-loss 0.01").succeeds().await;
}

#[tokio::test]
async fn a_suite_written_by_hand_gives_the_values_and_a_fault_fails_it() {
    let folder = Workspace::new();
    let case = |values| json!({"board": {"white": [[0, 14], [5, 1]], "black": [[0, 15]]}, "dice": [1, 2], "steps": [[[0, 1], [1, 3]], [[5, 6], [6, 8]]], "values": values});
    folder.write("suite.jsonl", format!("\u{feff}{}\r\n\r\n{}\r\n", case(json!([1, 0])), case(json!([0, 0.5]))));
    let report = folder.write("bot.js", FIRST_MOVE_JS).run("test bot.js suite.jsonl --max-loss 0.25").json().await;
    assert_eq!((&report["mean_loss"], column(&report["positions"], "line")), (&json!(0.25), json!([1, 3])));

    folder.write("broken.js", "export const chooseMove = (request) => request.values.length;");
    let output = folder.run("test broken.js suite.jsonl --max-loss 9").run().await;
    assert!(output.code == Some(1) && output.stdout.contains("broken.js, line 1: TypeError"), "{}", output.stdout);
    for (suite, cause) in [
        (case(json!([1])).to_string(), "line 1: values must be a list of 2"),
        ("{}".to_owned(), "this is not a request"),
        (String::new(), "no positions"),
    ] {
        folder.write("suite.jsonl", suite).run("test bot.js suite.jsonl").fails(1, cause).await;
    }
}

#[tokio::test]
async fn the_servers_mistakes_make_a_suite() {
    let server = TestServer::with(&WITH_UPLOADS.replace("--no-analysis", "")).await;
    let author = Author::signed_up(&server, "ada").await;
    std::fs::write(author.folder.path().join("bot.js"), FIRST_MOVE_JS).unwrap();
    author.run("bot add first --code bot.js").succeeds().await;
    let admin = server.admin();
    admin.finished(&admin.round_robin(&["first", "random"], 1).await).await;
    crate::support::eventually("the match is analysed", async || {
        let output = author.run("bot calls first --mistakes --limit 2 --suite suite.jsonl").run().await;
        output.stderr.contains("Wrote 2 positions").then_some(())
    })
    .await;
    let output = author.run("test bot.js suite.jsonl --depth 1 --max-loss 0").run().await;
    assert!(output.code == Some(1) && output.stdout.contains("on 2 positions"), "{}{}", output.stdout, output.stderr);
}
