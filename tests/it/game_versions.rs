//! A scripted game that changes, and processes that learn of it.

use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::code::{FIRST_MOVE_JS, Workspace, code};
use crate::support::games::NIM;
use crate::support::{Api, Cluster, Database, MockBot, QUIET, TestServer, WITH_UPLOADS, botyard, column};

fn nim_of(stones: u32) -> String {
    NIM.replace("stones: 9", &format!("stones: {stones}"))
}

async fn first_board(api: &Api, record: &Value) -> Value {
    api.get(&format!("/matches/{}/frames", record["id"].as_str().unwrap())).await["start"]["text"].clone()
}

#[tokio::test]
async fn a_new_version_has_its_own_ratings_and_old_matches_keep_their_rules() {
    let (mut server, bot) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let (admin, ada) = (server.admin(), server.user("ada").await);
    admin.add_game(NIM).await;
    admin.post("/bots", json!({"name": "web", "game": "nim", "url": bot.url, "limits": {"rate": null}})).await;
    admin.post("/bots", json!({"name": "code", "game": "nim", "code": code("bot.js", FIRST_MOVE_JS)})).await;
    admin.patch("/games/nim", json!({"duty_bot": "web"})).await;
    let form =
        json!({"game": "nim", "format": "round_robin", "bots": ["web", "code", "heuristic"], "matches_per_pair": 2});
    admin.finished(&admin.create("/tournaments", form.clone()).await).await;
    admin.until("/bots/code", |bot| bot["matches"] == 4).await;
    let open =
        admin.create("/tournaments", crate::support::with(form, json!({"closes_at": "2999-01-01T00:00:00Z"}))).await;
    let under_way = ada.create("/matches", json!({"game": "nim", "players": ["me", "code"]})).await;

    assert_eq!(admin.add_game(&NIM.replace('\n', "\r\n")).await["script"]["version"], 1);
    let added = admin.add_game(&nim_of(6)).await;
    assert_eq!(
        (&added["script"]["version"], &added["is_new"], &added["duty_bot"]),
        (&json!(2), &json!(true), &json!("web"))
    );
    server.restart(Signal::KILL).await;

    let versions = admin.get("/bots/code/versions").await["items"].clone();
    assert_eq!([column(&versions, "matches"), column(&versions, "game_version")], [json!([0, 4]), json!([2, null])]);
    admin.post(&format!("{open}/start"), Value::Null).await;
    let table = admin.finished(&open).await;
    assert_eq!((&table["rated"], column(&table["standings"], "faults")), (&json!(true), json!([0, 0, 0])));
    let board = admin.until("/leaderboards/nim", |board| column(&board["items"], "matches") == json!([4, 4, 4])).await;
    assert!(board["items"].as_array().unwrap().iter().all(|row| row["version"] == 2 || row["bot"] == "heuristic"));

    while ada.get(&under_way).await["status"] != "finished" {
        for request in ada.get("/me/turns?wait=1").await["items"].as_array().unwrap() {
            ada.post(&format!("{under_way}/turns/{}", request["turn"]), json!({"index": 0})).await;
        }
    }
    assert_eq!(ada.get(&under_way).await["turns"].as_array().unwrap().len(), 9);
    let all = admin.all("/matches?game=nim").await;
    assert_eq!((all.len(), admin.all("/tournaments?game=nim").await.len()), (13, 2));
    assert_eq!(
        [first_board(&admin, &all[0]).await, first_board(&admin, &all[12]).await],
        ["stones: 6\nseat: 0", "stones: 9\nseat: 0"]
    );

    let (work, at) = (Workspace::new(), format!("--server {}", server.url));
    for command in ["export --game nim -o all.jsonl", "game get nim -o two.js", "game get nim --version 1 -o one.js"] {
        work.run(&format!("{command} {at}")).succeeds().await;
    }
    assert_eq!(work.read("one.js"), NIM);
    work.run("verify all.jsonl --game two.js").fails(1, "botyard game get nim --version 1").await;
    work.run("verify all.jsonl --game one.js --game two.js").succeeds().await;
    work.run(&format!("game get nim --version 3 {at}")).fails(1, "it has 1 to 2").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn running_servers_and_workers_learn_of_a_game_without_a_restart() {
    let cluster = Cluster::start();
    let database: Arc<Database> = cluster.database().await;
    let flags = format!("{QUIET} --no-worker");
    let (first, second) =
        (TestServer::on(database.clone(), &flags).await, TestServer::on(database.clone(), &flags).await);
    let _worker = botyard("worker --no-analysis --database").arg(&database.url).spawn();
    for (version, stones) in [(1, 9), (2, 5)] {
        first.admin().add_game(&nim_of(stones)).await;
        let path = first.admin().create("/matches", json!({"game": "nim", "players": ["engine", "random"]})).await;
        let record = second.admin().finished(&path).await;
        assert_eq!((&record["script"]["version"], &record["result"]["winner"]), (&json!(version), &json!(0)));
    }
    second.admin().patch("/games/nim", json!({"retired": true})).await;
    first.admin().until("/games/nim", |game| game["retired"] == true).await;
}
