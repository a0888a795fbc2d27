//! Uploaded bots on a server: their code, their checks, and playing as any other bot does.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::code::{FIRST_MOVE_JS, FIRST_MOVE_PY, code};
use crate::support::{Api, Author, MockBot, TestServer, WITH_UPLOADS, column, id_of};

fn binary(name: &str, bytes: impl AsRef<[u8]>) -> Value {
    json!({"files": [{"name": name, "base64": BASE64_STANDARD.encode(bytes)}]})
}

fn zipped(files: &[(&str, &[u8])]) -> Value {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    binary("bot.zip", zip.finish().unwrap().into_inner())
}

/// The ways in which Notepad and PowerShell save text.
fn saved_on_windows(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()]
}

async fn play(user: &Api, bot: &str) -> Value {
    user.finished(&user.create("/matches", json!({"game": "nardy", "players": [bot, "random"]})).await).await
}

fn has_no_faults(record: &Value) -> bool {
    record["turns"].as_array().unwrap().iter().all(|turn| turn["fault"].is_null())
}

/// Each case has the code, a part of the refusal, and the file and line that it must name.
async fn assert_refused(cases: Vec<(Value, &str, Value)>) {
    let server = TestServer::with(WITH_UPLOADS).await;
    let user = server.admin();
    user.upload("kept", "bot.js", FIRST_MOVE_JS).await;
    for (code, cause, place) in cases {
        let reply = user.send("POST", "/bots/kept/versions", json!({"code": code})).await;
        reply.refused(422, cause);
        let fault = serde_json::from_str::<Value>(&reply.text).unwrap()["fault"].take();
        assert_eq!(
            if fault["file"].is_null() { Value::Null } else { json!([fault["file"], fault["line"]]) },
            place,
            "{fault}"
        );
    }
    assert_eq!(user.get("/bots/kept").await["version"], 1);
    assert!(has_no_faults(&play(&user, "kept").await));
}

#[tokio::test]
async fn a_bad_upload_is_refused_with_its_cause_and_the_last_version_plays_on() {
    let (js, bot, nowhere) = (|text| code("bot.js", text), FIRST_MOVE_JS.as_bytes(), Value::Null);
    let imports_sockets = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x02\x24\x01\x16wasi_snapshot_preview1\x09sock_send\0\0";
    assert_refused(vec![
        (js("\nexport function chooseMove( {\n  return 0;\n}"), "SyntaxError", json!(["bot.js", 3])),
        (js("function chooseMove() { return 0; }"), "exports neither a function chooseMove", nowhere.clone()),
        (js("\nimport './rules.js';"), "the bot has no such file", json!(["bot.js", 2])),
        (js("import fs from 'fs';"), "can import only its own files", json!(["bot.js", 1])),
        (js("module.exports = {};"), "A bot is an ES module", json!(["bot.js", 1])),
        (js("export const chooseMove = () => -1;"), "bad_index", nowhere.clone()),
        (zipped(&[("bot.js", b"import './lib/a.js';"), ("lib/a.js", b"\n\n)")]), "SyntaxError", json!(["lib/a.js", 3])),
        (code("bot.java", "class Bot {}"), "bot.java is not a .js, .py, .wasm or .zip file", nowhere.clone()),
        (binary("bot.wasm", imports_sockets), "it imports wasi_snapshot_preview1.sock_send", nowhere.clone()),
        (binary("bot.wasm", b"\0asm\x01\0\0\0"), "exports no _start", nowhere.clone()),
        (binary("bot.wasm", b"\0asm\x01\0\0\0\xff"), "not a valid module", nowhere.clone()),
        (zipped(&[("bot.js", bot), ("../up.js", b"")]), "../up.js leaves the bot's folder", nowhere.clone()),
        (zipped(&[("bot.js", bot), ("zeros", &vec![0; 51 << 20])]), "over 50 MiB unpacked", nowhere.clone()),
        (binary("bot.wasm", vec![0; 11 << 20]), "the upload is over 10 MiB", nowhere.clone()),
        (json!({"files": [{"name": "bot.js"}]}), "needs either text or base64", nowhere),
    ])
    .await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn bad_python_is_refused_with_its_line() {
    let python = |text| code("bot.py", text);
    assert_refused(vec![
        (python("def choose_move(request)\n    return 0"), "SyntaxError", json!(["bot.py", 1])),
        (python("def choose_move(request):\n\tx = 1\n        return 0"), "TabError", json!(["bot.py", 3])),
        (python("def chooseMove(request):\n    return 0"), "defines no function choose_move", Value::Null),
        (python("\nimport no_such_package"), "No module named 'no_such_package'", json!(["bot.py", 2])),
        (zipped(&[("bot.py", b"import rules"), ("rules.py", b"\n1 / 0")]), "ZeroDivisionError", json!(["rules.py", 2])),
    ])
    .await;
}

async fn assert_works_from_windows(file: &str, source: &str) {
    let server = TestServer::with(WITH_UPLOADS).await;
    for bytes in saved_on_windows(source) {
        let form = json!({"game": "nardy", "matches": 1, "code": zipped(&[(&format!("My Bot\\{file}"), &bytes)])});
        let tried = server.admin().post("/trials", form).await["matches"][0].take();
        assert!(
            tried["fault"].is_null() && tried["turns"].as_array().unwrap().iter().any(|turn| turn["log"] == "ход"),
            "{tried}"
        );
    }
}

#[tokio::test]
async fn javascript_saved_on_windows_works() {
    assert_works_from_windows("Bot.JS", "export function chooseMove() {\n  console.log('ход');\n  return 0;\n}\n")
        .await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn python_saved_on_windows_works() {
    assert_works_from_windows("bot.py", "def choose_move(request):\n    print('ход')\n    return \\\n 0\n").await;
}

#[tokio::test]
async fn a_server_runs_no_code_without_the_flag_and_never_a_command_or_a_path() {
    let server = TestServer::start().await;
    let (admin, code) = (server.admin(), code("bot.js", FIRST_MOVE_JS));
    admin
        .send("POST", "/bots", json!({"name": "a", "game": "nardy", "code": code}))
        .await
        .refused(409, "--allow-uploads");
    admin.send("POST", "/trials", json!({"game": "nardy", "code": code})).await.refused(409, "--allow-uploads");
    assert!(!admin.page("/").await.text.contains("/new/code"));

    let server = TestServer::with(&format!("{WITH_UPLOADS} --python /nowhere/python")).await;
    let admin = server.admin();
    let python = json!({"name": "a", "game": "nardy", "code": self::code("bot.py", FIRST_MOVE_PY)});
    admin.send("POST", "/bots", python).await.refused(409, "but no Python");
    admin.upload("a", "bot.js", FIRST_MOVE_JS).await;
    for player in ["cmd:true", concat!(env!("CARGO_MANIFEST_DIR"), "/sample-bots/upload-javascript")] {
        let in_a_match = admin.send("POST", "/matches", json!({"game": "nardy", "players": [player, "random"]})).await;
        let in_a_trial =
            admin.send("POST", "/trials", json!({"game": "nardy", "code": code, "opponent": player})).await;
        assert_eq!([in_a_match.status, in_a_trial.status], [422; 2], "{} {}", in_a_match.text, in_a_trial.text);
    }
}

#[tokio::test]
async fn an_author_uploads_debugs_and_downloads_from_a_shell() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let author = Author::signed_up(&server, "ada").await;
    let write = |text: &str| std::fs::write(author.folder.path().join("bot.js"), text).unwrap();
    let broken = "export function chooseMove({ time }) {\n  console.log('<b>', Math.random());\n  return time.move_ms == 777 ? null.x : 0;\n}";
    write(broken);
    let sha256 = hex::encode(Sha256::digest(broken));
    assert!(author.run("bot add mine --code bot.js").succeeds().await.contains(&sha256));
    let admin = server.admin();
    let form = json!({"game": "nardy", "players": ["mine", "random"], "settings": {"move_ms": 777}});
    let record = admin.finished(&admin.create("/matches", form).await).await;
    assert!(!record.to_string().contains("<b>"), "a log is for the bot's owner");

    let call = author.run("bot calls mine --faults --limit 1").json().await["items"][0].take();
    assert_eq!(
        (&call["fault"]["kind"], &call["fault"]["file"], &call["fault"]["line"]),
        (&json!("crashed"), &json!("bot.js"), &json!(3))
    );
    let shown = author.run("bot calls mine --faults --limit 1").succeeds().await;
    assert!(shown.contains("3 | return time.move_ms") && shown.contains("Printed"), "{shown}");
    let again = author.run("bot calls mine --faults --limit 1 --resend").run().await;
    assert!(
        again.code == Some(1) && again.stdout.contains(call["log"].as_str().unwrap()),
        "the same random numbers: {}",
        again.stdout
    );

    write("export const chooseMove = () => { console.log('mended'); return 0; };");
    assert!(author.run("bot calls mine --faults --limit 1 --to bot.js").run().await.stderr.contains("mended"));
    assert!(author.run("bot update mine --code bot.js").succeeds().await.contains("version 2"));
    assert!(author.run("bot update mine --code bot.js").run().await.stderr.contains("version 2 plays on"));
    author.run("bot calls mine --mistakes --suite bot.js").fails(1, "bot.js was not written").await;
    author.run("bot update mine --new-version").fails(1, "a new version needs its code").await;
    author.run("bot update mine --rate 5").fails(1, "limited by its owner's CPU time").await;
    author.run("bot code mine old --version 1").succeeds().await;
    assert_eq!(std::fs::read_to_string(author.folder.path().join("old/bot.js")).unwrap(), broken);
    let versions = server.stranger().get("/bots/mine/versions").await;
    assert_eq!(column(&versions["items"], "sha256")[1], sha256);

    author.run("bot remove mine").succeeds().await;
    assert_eq!(server.database.number("SELECT count(*) FROM files").await, Some(0.0));
}

#[tokio::test]
async fn uploaded_bots_play_a_tournament_beside_others_across_a_crash() {
    let (mut server, remote) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    let thinking = "export function chooseMove() { const start = performance.now(); while (performance.now() < start + 1); return 0; }";
    ada.upload("one", "bot.js", thinking).await;
    ada.upload("two", "bot.js", FIRST_MOVE_JS).await;
    admin.add_bot("remote", &remote.url).await;
    let form = json!({"game": "nardy", "format": "round_robin", "bots": ["one", "two", "remote", "random"], "matches_per_pair": 6});
    let forecast = admin.post("/forecasts", form.clone()).await;
    let of_one = forecast["bots"].as_array().unwrap().iter().find(|bot| bot["bot"] == "one").unwrap();
    assert!(of_one["calls"] == 0 && of_one["cpu_seconds"].as_f64() >= Some(18.0 * 40.0 * 0.001), "{forecast}");

    let path = admin.create("/tournaments", form).await;
    admin
        .until(&format!("/matches?tournament={}&status=finished", id_of(&path)), |page| page["items"] != json!([]))
        .await;
    ada.post(
        "/bots/one/versions",
        json!({"code": code("bot.js", "export const chooseMove = () => ({ index: 0, note: 'new' });")}),
    )
    .await;
    server.restart(Signal::KILL).await;
    admin.finished(&path).await;
    let records = admin.records_of(&path).await;
    assert!(records.len() == 36 && records.iter().all(has_no_faults));
    let calls = ada.all("/bots/one/calls?limit=100").await;
    assert!(
        calls.iter().all(|call| call["version"] == 1 && call["note"].is_null()),
        "a tournament keeps the version that entered"
    );
    ada.until("/bots/one", |bot| bot["today"]["owner_cpu_seconds"].as_f64() > Some(0.1)).await;
}

#[tokio::test]
async fn an_uploaded_bot_is_rated_by_the_ladder_and_meets_people_as_the_duty_bot() {
    let server = TestServer::with("--allow-uploads --no-analysis").await;
    let (ada, guest) = (server.user("ada").await, server.user("guest").await);
    ada.upload("mine", "bot.js", FIRST_MOVE_JS).await;
    ada.until("/bots/mine", |bot| bot["rank"].is_u64()).await;
    ada.post("/bots", json!({"name": "duty", "game": "chess", "code": code("bot.js", FIRST_MOVE_JS)})).await;
    server.admin().patch("/games/chess", json!({"duty_bot": "duty"})).await;
    let path =
        format!("/matches/{}", guest.post("/games/chess/duty", json!({"seat": 0})).await["id"].as_str().unwrap());
    guest.post(&format!("{path}/turns/0"), json!({"index": 0})).await;
    let record = guest.until(&path, |found| found["turns"][1].is_object()).await;
    assert_eq!((&record["players"][1], &record["turns"][1]["by"]), (&json!("duty"), &json!("player")));
}

#[tokio::test]
async fn a_trial_plays_both_seats_stops_at_a_fault_and_stores_nothing() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let user = server.user("ada").await;
    let tried = user.post("/trials", json!({"game": "nardy", "code": code("bot.js", FIRST_MOVE_JS)})).await;
    assert_eq!(column(&tried["matches"], "seat"), json!([0, 1, 0, 1]));
    assert!(tried["matches"].as_array().unwrap().iter().all(|each| each["result"]["winner"].is_u64()));
    let broken = code("bot.js", "export function chooseMove({ turn }) {\n  return turn > 5 ? nothing : 0;\n}");
    let tried = user.post("/trials", json!({"game": "chess", "code": broken, "matches": 1})).await["matches"][0].take();
    assert!(tried["fault"]["line"] == 2 && tried["turns"].as_array().unwrap().len() == 7, "{tried}");
    user.send("POST", "/trials", json!({"game": "chess", "code": broken, "matches": 7})).await.refused(422, "1 to 6");
    assert_eq!(
        server.database.number("SELECT (SELECT count(*) FROM matches) + (SELECT count(*) FROM files)").await,
        Some(0.0)
    );
}

#[tokio::test]
async fn a_trial_names_an_endless_loop_and_an_upload_may_be_slow_on_the_longest_list() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let user = server.user("ada").await;
    let slow = user
        .upload("slow", "bot.js", "export function chooseMove({ steps }) { while (steps.length > 1000); return 0; }")
        .await;
    assert!(slow["check"]["advice"][0].as_str().unwrap().contains("ran out of time on a position with"), "{slow}");
    // On a very busy machine the trial's own time runs out first.
    let endless = json!({"game": "nardy", "code": code("bot.js", "export function chooseMove() { for (;;); }")});
    let tried = crate::support::eventually("the loop meets its clock", async || {
        Some(user.post("/trials", endless.clone()).await["matches"].take())
            .filter(|matches| matches[0]["result"].is_object())
    });
    assert_eq!(column(&column(&tried.await, "fault"), "kind"), json!(["timeout"]));
}

#[tokio::test]
async fn an_upload_is_also_tried_past_the_opening() {
    let server = TestServer::with(WITH_UPLOADS).await;
    server.admin().post("/games", json!({"sample": "connect-four"})).await;
    // The empty board is both the opening and the longest list of moves.
    let only_opens = "export const chooseMove = ({ board }) => (board.columns.flat().length > 0 ? 99 : 0);";
    let form = json!({"name": "a", "game": "connect-four", "code": code("bot.js", only_opens)});
    server.admin().send("POST", "/bots", form).await.refused(422, "bad_index");

    let expects_a_reply = r#"import { flip, moves, play } from "./nardy.js";
        export const chooseMove = ({ board, steps }) => moves(flip(play(board, steps[0])), [1, 2])[0].length && 0;"#;
    let rules = include_str!("../../sample-bots/upload-javascript/nardy.js");
    let files = json!([{"name": "bot.js", "text": expects_a_reply}, {"name": "nardy.js", "text": rules}]);
    let form = json!({"name": "a", "game": "nardy", "code": {"files": files}});
    server.admin().send("POST", "/bots", form).await.refused(422, "TypeError");
}
