//! Scripted games on a server: adding and retiring them, playing them, and a script that fails.

use serde_json::{Value, json};

use crate::support::code::{FIRST_MOVE_JS, code};
use crate::support::games::{NIM, nim_with_a_rare_fault};
use crate::support::{ADMIN_TOKEN, Author, MockBot, TestServer, WITH_UPLOADS, botyard, column, eventually, id_of};

#[tokio::test]
async fn every_kind_of_bot_plays_every_format() {
    let (server, bot) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let (admin, ada) = (server.admin(), Author::signed_up(&server, "ada").await);
    admin.post("/games", json!({"sample": "pig"})).await;
    ada.run(&format!("bot add web --game pig --url {} --rate 1000", bot.url)).succeeds().await;
    admin.post("/bots", json!({"name": "code", "game": "pig", "code": code("bot.js", FIRST_MOVE_JS)})).await;
    let mut connected = ada.run("connect engine:playouts=3 --bot poller --game pig --concurrency 8").spawn();
    connected.word_after("Playing pig as ").await;
    for format in ["round_robin", "swiss", "knockout", "gauntlet"] {
        let create =
            format!("tournament create web code poller heuristic --game pig --option target=20 -n 2 --format {format}");
        let path = format!("/tournaments/{}", ada.run(&create).json().await["id"].as_str().unwrap());
        let table = admin.finished(&path).await;
        assert_eq!(column(&table["standings"], "faults"), json!([0, 0, 0, 0]), "{table}");
        let records = admin.records_of(&path).await;
        assert!(
            records.len() >= 6
                && records.iter().all(|record| record["script"]["version"] == 1 && record["chance"].is_array())
        );
        assert!(ada.run(&format!("tournament show {}", id_of(&path))).succeeds().await.contains("poller"));
        for page in [path, format!("/matches/{}", records[0]["id"].as_str().unwrap())] {
            assert_eq!(admin.page(&page).await.status, 200, "{page}");
        }
    }
    for command in [
        "bot list --game pig",
        "bot show web",
        "bot calls web --to heuristic",
        "leaderboard --game pig",
        "export --game pig --format csv",
    ] {
        assert!(!ada.run(command).succeeds().await.is_empty(), "{command}");
    }
    for page in ["/", "/games", "/games/pig", "/play/pig", "/leaderboards/pig", "/bots/web", "/matches?game=pig"] {
        assert!(admin.page(page).await.text.contains("Pig"), "{page}");
    }
}

#[tokio::test]
async fn a_new_game_gets_landmarks_a_ladder_and_analysis() {
    let (server, bot) = (TestServer::with("--allow-net 127.0.0.0/8").await, MockBot::steady());
    let admin = server.admin();
    admin.add_game(NIM).await;
    admin.post("/bots", json!({"name": "one-by-one", "game": "nim", "url": bot.url, "limits": {"rate": null}})).await;
    let rating = |board: &Value, name: &str| {
        board["items"].as_array().unwrap().iter().find(|row| row["bot"] == name).and_then(|row| row["rating"].as_f64())
    };
    let board = admin
        .until("/leaderboards/nim", |board| {
            ["engine:level=3", "one-by-one"].iter().all(|name| rating(board, name).is_some())
        })
        .await;
    assert!(rating(&board, "heuristic") == Some(1000.0) && rating(&board, "random") < Some(950.0), "{board}");
    assert!(rating(&board, "engine:level=3") > Some(1050.0), "{board}");
    let mistakes = admin.until("/bots/one-by-one/mistakes", |mistakes| mistakes["items"][0].is_object()).await;
    let worst = &mistakes["items"][0];
    assert_eq!(worst["better"], worst["request"]["board"]["stones"].as_u64().unwrap() % 4, "{worst}");
}

#[tokio::test]
async fn a_bad_script_is_refused_with_its_function_line_and_state() {
    let server = TestServer::start().await;
    let admin = server.admin();
    let refused = async |body: Value, cause: &str| admin.send("POST", "/games", body).await.refused(422, cause);
    let broken = NIM.replace("state.stones - count", "state.pile.size");
    refused(json!({"source": broken}), "play, line 5: TypeError").await;
    refused(json!({"source": broken}), r#"state: {"stones":9,"seat":0}"#).await;
    refused(json!({"source": "export const = 1;"}), "line 1: SyntaxError").await;
    refused(json!({"source": NIM.replace("\"nim\"", "\"nardy\"")}), "built-in game").await;
    refused(json!({"source": "/".repeat(300_000)}), "256 KiB").await;
    refused(json!({"source": "\0"}), "zero byte").await;
    refused(json!({"sample": "go"}), "connect-four").await;
    refused(json!({}), "give either").await;
    assert_eq!(admin.post("/game-checks", json!({"source": broken})).await["problem"]["line"], 5);
    assert_eq!(admin.post("/game-checks", json!({"source": NIM})).await["ok"], true);
    admin.send("GET", "/games/nim", Value::Null).await.refused(404, "unknown game");
    admin.send("POST", "/bots", json!({"name": "early", "game": "pig"})).await.refused(422, "unknown game");
}

#[tokio::test]
async fn a_script_that_fails_cancels_that_match_alone_and_charges_nobody() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (admin, ada) = (server.admin(), server.user("ada").await);
    admin.add_game(&nim_with_a_rare_fault()).await;
    ada.post("/bots", json!({"name": "web", "game": "nim", "url": bot.url})).await;
    ada.post("/bots", json!({"name": "poller", "game": "nim", "after": true})).await;
    let start = async |players: [&str; 2], stones: u32| {
        ada.create("/matches", json!({"game": "nim", "players": players, "start": {"stones": stones, "seat": 0}})).await
    };
    let sound = start(["web", "random"], 40).await;
    let doomed = [
        start(["web", "web"], 53).await,
        start(["engine", "web"], 60).await,
        start(["me", "web"], 51).await,
        start(["poller", "web"], 51).await,
    ];
    ada.until("/me/turns?wait=5", |turns| turns["items"][0].is_object()).await;
    ada.send("POST", &format!("{}/turns/0", doomed[2]), json!({"index": 0})).await;
    eventually("the poller's match is cancelled", async || {
        assert_eq!(ada.get("/me/turns?bot=poller").await["items"], json!([]));
        (ada.get(&doomed[3]).await["status"] == "cancelled").then_some(())
    })
    .await;

    for path in &doomed {
        let record = ada.until(path, |record| record["status"] == "cancelled").await;
        assert!(record["result"].is_null() && !record["turns"].to_string().contains("fallback"), "{record}");
        assert!(ada.get(&format!("{path}/frames")).await["start"]["text"].is_string());
        let page = ada.page(path).await.text;
        assert!(page.contains("Neither player is at fault") && !page.contains("oops"));
    }
    assert_eq!(ada.get(&doomed[0]).await["turns"].as_array().unwrap().len(), 2);
    ada.finished(&sound).await;
    assert_eq!(ada.get("/bots/web").await["paused"], false);
    let errors = admin.all("/games/nim/errors").await;
    assert_eq!(errors.len(), 4);
    assert!(
        errors.iter().all(|error| error["error"].as_str().unwrap().starts_with("play, line 5: ReferenceError")),
        "{errors:?}"
    );
    let listed =
        botyard(&format!("game errors nim --server {}", server.url)).env("BOTYARD_TOKEN", ADMIN_TOKEN).succeeds().await;
    assert!(listed.contains(id_of(&doomed[0])) && listed.contains(r#"state: {"stones":51"#), "{listed}");
}

#[tokio::test]
async fn a_tournament_ends_although_some_of_its_matches_cannot_even_start() {
    let server = TestServer::start().await;
    let admin = server.admin();
    // The check tries each option by itself, so it does not see this.
    let source = NIM
        .replace("rules:", "options: { a: [0, 1], b: [0, 1] }, rules:")
        .replace("start = () => ({ stones: 9,", "start = ({ a, b }) => ({ stones: a && b ? oops : 9,");
    admin.add_game(&source).await;
    let form = json!({"game": "nim", "format": "knockout", "bots": ["random", "heuristic"], "matches_per_pair": 2, "options": {"a": 1, "b": 1}});
    let path = admin.create("/tournaments", form).await;
    admin.finished(&path).await;
    let error = &admin.all("/games/nim/errors").await[0];
    assert!(error["error"].as_str().unwrap().contains("start, line 2: ReferenceError"), "{error}");
    let cancelled = format!("/matches/{}", error["match"].as_str().unwrap());
    assert_eq!(admin.get(&format!("{cancelled}/frames")).await["turns"], json!([]));
    assert!(admin.send("GET", &format!("{cancelled}/events"), Value::Null).await.text.contains("event: end"));
}

#[tokio::test]
async fn a_retired_game_starts_nothing_and_keeps_its_matches() {
    let server = TestServer::start().await;
    let (admin, ada) = (server.admin(), server.user("ada").await);
    let run = |words: &str| botyard(&format!("game {words} --server {}", server.url)).env("BOTYARD_TOKEN", ADMIN_TOKEN);
    admin.add_game(NIM).await;
    let played = ada.create("/matches", json!({"game": "nim", "players": ["random", "random"]})).await;
    ada.finished(&played).await;
    ada.post("/offers", json!({"game": "nim"})).await;
    for game in ["nim", "nardy", "chess960", "budyonny", "dark", "mines"] {
        run(&format!("retire {game}")).succeeds().await;
    }
    run("retire chess").fails(1, "the last game on offer").await;
    assert_eq!(column(&ada.get("/games").await["items"], "name"), json!(["chess"]));
    assert_eq!(run("list").succeeds().await.matches("retired").count(), 6);
    assert_eq!(ada.get("/offers").await["items"], json!([]));
    for game in ["nim", "nardy"] {
        let tournament =
            json!({"game": game, "format": "swiss", "bots": ["random", "heuristic"], "matches_per_pair": 1});
        for (path, body) in [
            ("/matches".to_owned(), json!({"game": game, "players": ["me", "random"]})),
            ("/bots".to_owned(), json!({"name": "late", "game": game})),
            ("/offers".to_owned(), json!({"game": game})),
            ("/tournaments".to_owned(), tournament),
            (format!("/games/{game}/duty"), json!({})),
        ] {
            ada.send("POST", &path, body).await.refused(409, "is retired");
        }
    }
    for page in ["/", "/games", "/play", "/leaderboards", "/tournaments"] {
        assert!(!ada.page(page).await.text.contains("nardy"), "{page}");
    }
    assert!(!ada.get(&format!("{played}/frames")).await["turns"].as_array().unwrap().is_empty());

    run("restore nardy").succeeds().await;
    assert_eq!(admin.add_game(NIM).await["is_new"], false);
    assert_eq!(column(&ada.get("/games").await["items"], "name"), json!(["nardy", "chess", "nim"]));
}

#[tokio::test]
async fn a_scripts_text_stays_text() {
    let server = TestServer::start().await;
    let admin = server.admin();
    let source = NIM
        .replace("\"Nim\"", "\"<b>Nim</b>\"")
        .replace("Whoever", "</li><script>")
        .replace("winner: 1 - state.seat", "winner: 1 - state.seat, reason: '=1+1<i>', points: [0.25, -2]");
    admin.add_game(&source).await;
    let path = admin.create("/matches", json!({"game": "nim", "players": ["random", "random"]})).await;
    admin.finished(&path).await;
    for page in ["/", "/games", "/games/nim", "/matches", &path] {
        let text = admin.page(page).await.text;
        assert!(
            text.contains("&lt;b&gt;Nim") && !["<b>", "<i>", "<script>"].iter().any(|tag| text.contains(tag)),
            "{page}"
        );
    }
    assert!(admin.page(&path).await.text.contains("0.25–-2"));
    assert!(admin.send("GET", "/export?format=csv", Value::Null).await.text.contains(",0.25,-2,'=1+1<i>,"));
}
