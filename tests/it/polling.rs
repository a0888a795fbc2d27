//! Bots with no public URL, and `botyard connect`.

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Act, Api, Author, Background, MockBot, PASSWORD, TestServer, eventually};

/// Ten plies before the fifty-move rule ends it.
const SHORT_CHESS: &str = "4k3/8/8/8/8/8/8/R3K3 w - - 90 80";

/// Only the bear-off is left.
fn short_nardy(bot: &str) -> Value {
    let side = json!([[18, 3], [19, 3], [20, 3], [21, 2], [22, 2], [23, 2]]);
    let start = json!({"white": side, "black": side});
    json!({"game": "nardy", "players": [bot, "random"], "start": start, "settings": {"move_ms": 60_000}})
}

async fn play(api: &Api, challenge: Value) -> Value {
    api.finished(&api.create("/matches", challenge).await).await
}

async fn until_connected(api: &Api, bot: &str) {
    let is_connected = |bots: &Value| {
        bots["items"].as_array().unwrap().iter().any(|found| found["name"] == bot && found["connected"] == true)
    };
    api.until("/bots", is_connected).await;
}

#[track_caller]
fn assert_faultless(record: &Value) {
    let turns = record["turns"].as_array().unwrap();
    assert!(turns.iter().all(|turn| turn["fault"].is_null()), "{record}");
    assert!(turns.iter().any(|turn| turn["latency_ms"].is_number()), "no bot was asked: {record}");
}

#[tokio::test]
async fn a_polling_bot_and_a_url_bot_finish_a_tournament_across_a_crash() {
    let (mut server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (Author::signed_up(&server, "ada").await, server.admin());
    admin.add_bot("called", &bot.url).await;
    let connected = ada.run("connect heuristic --concurrency 4").spawn();
    until_connected(&admin, "ada-nardy").await;
    let form = json!({
        "game": "nardy", "format": "round_robin", "bots": ["ada-nardy", "called"], "matches_per_pair": 4,
        "settings": {"move_ms": 60_000},
    });
    let tournament = admin.create("/tournaments", form).await;
    eventually("play is under way", async || (bot.call_count() > 20).then_some(())).await;
    assert_eq!(admin.all("/matches?status=running").await.len(), 4);

    server.stop(Signal::KILL).await;
    eventually("the absence is noticed", async || connected.printed().contains("trying again").then_some(())).await;
    server.resume().await;
    admin.finished(&tournament).await;
    let records = admin.records_of(&tournament).await;
    assert_eq!(records.len(), 4);
    records.iter().for_each(assert_faultless);
}

#[tokio::test]
async fn it_plays_chess_through_a_local_url_and_keeps_the_notes() {
    let (server, local) = (TestServer::start().await, MockBot::new(|_| Act::body(r#"{"index":0,"note":"book"}"#)));
    let (ada, admin) = (Author::signed_up(&server, "ada").await, server.admin());
    let mut connected = ada.run(&format!("connect {} --bot rook --game chess --json", local.url)).spawn();
    until_connected(&admin, "rook").await;
    let settings = json!({"move_ms": 60_000});
    let challenge = json!({"game": "chess", "players": ["rook", "random"], "start": SHORT_CHESS, "settings": settings});
    assert_faultless(&play(&admin, challenge).await);
    let log = ada.run("bot calls rook").json().await;
    assert_eq!(
        (&log["items"][0]["note"], &log["items"][0]["request"]),
        (&json!("book"), &local.calls().pop().unwrap().json())
    );

    ada.run("connect random --bot rook --game nardy").fails(1, "rook plays chess").await;
    ada.run("connect nonsense --bot pawn").fails(2, "unknown player").await;
    connected.signal(Signal::TERM);
    assert_eq!(connected.exit_code().await, Some(0));
}

#[tokio::test]
async fn it_logs_in_again_when_its_token_expires_and_stops_when_that_is_refused() {
    let server = TestServer::start().await;
    let (ada, admin) = (Author::signed_up(&server, "ada").await, server.admin());
    let mut connected = ada.run("connect random").env("BOTYARD_PASSWORD", PASSWORD).spawn();
    until_connected(&admin, "ada-nardy").await;
    server.database.execute("UPDATE tokens SET expires_at = 1").await;
    assert_faultless(&play(&admin, short_nardy("ada-nardy")).await);
    assert_eq!(connected.printed().matches("Logged in again").count(), 1, "{}", connected.printed());

    admin.patch("/users/ada", json!({"password": "something else"})).await;
    admin.create("/matches", short_nardy("ada-nardy")).await;
    assert_eq!(connected.exit_code().await, Some(1));
    let refusal = "the login of ada was refused: the name or the password is wrong";
    eventually("the cause is printed", async || connected.printed().contains(refusal).then_some(())).await;
    ada.run("connect random --user ada").input(PASSWORD).fails(1, refusal).await;
    ada.run("connect random").fails(1, "no password to log in again with").await;
}

#[tokio::test]
async fn offers_are_kept_open_and_withdrawn_at_the_end() {
    let server = TestServer::start().await;
    let (ada, bob) = (Author::signed_up(&server, "ada").await, server.user("bob").await);
    let mut connected = ada.run("connect random --offers 2").spawn();
    let has_two = |lobby: &Value| lobby["items"].as_array().unwrap().len() == 2;
    let taken = bob.until("/offers", has_two).await["items"][0]["id"].clone();
    let joined = bob.post(&format!("/offers/{}/join", taken.as_str().unwrap()), json!({})).await;
    assert!(joined["players"].as_array().unwrap().contains(&json!("ada-nardy")));
    bob.until("/offers", has_two).await;
    connected.signal(Signal::INT);
    assert_eq!(connected.exit_code().await, Some(0));
    assert_eq!(bob.get("/offers").await["items"], json!([]));
}

#[tokio::test]
async fn a_polling_bots_timeout_and_bad_index_are_named_faults() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "raw", "game": "nardy"})).await;
    for (answer, move_ms, fault) in [(None, 100, "timeout"), (Some(9_999), 60_000, "bad_index")] {
        let mut challenge = short_nardy("raw");
        challenge["settings"] = json!({"move_ms": move_ms, "bank_ms": 0, "fallback": "forfeit"});
        let path = ada.create("/matches", challenge).await;
        let waiting = ada.until("/me/turns?bot=raw&wait=5", |page| page["items"][0].is_object()).await;
        if let Some(index) = answer {
            let turn = format!("{path}/turns/{}", waiting["items"][0]["turn"]);
            ada.send("POST", &turn, json!({"index": index})).await.refused(422, "out of range");
        }
        let record = ada.finished(&path).await;
        assert_eq!(record["turns"].as_array().unwrap().last().unwrap()["fault"], fault, "{record}");
    }
}

#[tokio::test]
async fn the_fault_of_a_player_behind_connect_keeps_its_name() {
    let (server, local) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (Author::signed_up(&server, "ada").await, server.admin());
    let _connected = ada.run("connect").arg(&local.url).spawn();
    until_connected(&admin, "ada-nardy").await;
    for (act, move_ms, kind, body) in [
        (Act::index(9_999), 60_000, "bad_index", json!(r#"{"index":9999}"#)),
        (Act::reply(500, "", "KeyError"), 60_000, "http_status", json!("KeyError")),
        (Act::Hang, 200, "timeout", Value::Null),
    ] {
        local.behave(move |_| act.clone());
        let mut challenge = short_nardy("ada-nardy");
        challenge["settings"] = json!({"move_ms": move_ms, "bank_ms": 0, "fallback": "forfeit"});
        play(&admin, challenge).await;
        let fault = &ada.run("bot calls ada-nardy --faults").json().await["items"][0]["fault"];
        assert_eq!((&fault["kind"], &fault["body"]), (&json!(kind), &body));
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_python_sample_plays_nardy_and_chess_on_a_real_server() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let chess = json!({"game": "chess", "players": ["chess", "random"], "start": SHORT_CHESS});
    for (game, challenge) in [("nardy", short_nardy("nardy")), ("chess", chess)] {
        ada.post("/bots", json!({"name": game, "game": game})).await;
        let mut python = Command::new("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/sample-bots/python-polling/polling_bot.py"));
        python.args([&server.url, game]).env("BOTYARD_TOKEN", ada.token.as_ref().unwrap()).env("no_proxy", "*");
        let _running = Background::start(python);
        assert_faultless(&play(&ada, challenge).await);
    }
}
