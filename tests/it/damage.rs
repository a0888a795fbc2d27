//! Rows that cannot be read.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::durability::{after_more_calls, fickle_bot};
use crate::support::{TestServer, id_of};

const GARBAGE: &str = "not what was stored";

/// Statements that each damage the match with this id in another way.
fn damages(server: &TestServer) -> [String; 4] {
    let bytes =
        |hex| if server.database.url.starts_with("sqlite") { format!("x'{hex}'") } else { format!("'\\x{hex}'") };
    [
        format!("UPDATE matches SET header = '{GARBAGE}' WHERE id = ID"),
        format!("UPDATE matches SET seed = {} WHERE id = ID", bytes("01")),
        format!("UPDATE queue SET packed = {} WHERE match_id = ID", bytes("ff")),
        // A whole turn, but no legal one.
        format!("UPDATE queue SET packed = {} WHERE match_id = ID", bytes("8002000000")),
    ]
}

#[tokio::test]
async fn damaged_matches_are_cancelled_and_their_tournament_goes_on() {
    let (mut server, bot) =
        (TestServer::with(&format!("{} --lease-seconds 2", crate::support::QUIET)).await, fickle_bot());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 8).await;
    after_more_calls(&bot, 16).await;
    server.stop(Signal::TERM).await;
    for (id, damage) in (1..).zip(damages(&server)) {
        server.database.execute(&damage.replace("ID", &id.to_string())).await;
    }
    server.database.execute(&format!("UPDATE queue SET open_turn = '{GARBAGE}' WHERE match_id = 5")).await;
    server.resume().await;

    assert_eq!(admin.all("/matches").await.len(), 8);
    let tournament = admin.finished(&path).await;
    assert_eq!(tournament["matches"], json!({"total": 4, "finished": 4, "unplayed": 4}));
    let cancelled = admin.all("/matches?status=cancelled").await;
    assert_eq!(cancelled.len(), 4);
    for record in &cancelled {
        let id = record["id"].as_str().unwrap();
        let logged = server.process.printed();
        assert!(logged.lines().any(|line| line.contains(id) && line.contains("the match is cancelled")), "{logged}");
        assert_eq!(admin.get(&format!("/matches/{id}")).await["result"], Value::Null);
        assert_eq!(admin.page(&format!("/matches/{id}")).await.status, 200);
    }
    assert_eq!(admin.send("GET", "/export", Value::Null).await.text.lines().count(), 8);
    assert!(!admin.all("/bots/ada/calls?limit=500").await.is_empty());
    assert_eq!(admin.get("/bots/ada").await["faults"], json!({}));
    let kept = format!("SELECT count(*) FROM matches WHERE header = '{GARBAGE}'");
    assert_eq!(server.database.number(&kept).await, Some(1.0));
}

#[tokio::test]
async fn a_damaged_match_that_waits_hides_no_other_and_blocks_no_withdrawal() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let mut paths = Vec::new();
    for _ in 0..6 {
        paths.push(ada.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await);
    }
    ada.until("/me/turns", |turns| turns["items"].as_array().unwrap().len() == 6).await;
    for (id, damage) in (1..).zip(damages(&server)).chain([(5, damages(&server)[2].clone())]) {
        server.database.execute(&damage.replace("ID", &id.to_string())).await;
    }
    ada.send("POST", &format!("{}/turns/0", paths[0]), json!({"index": 0})).await.refused(500, "damaged");
    assert_eq!(ada.post(&format!("{}/resign", paths[4]), Value::Null).await["status"], "finished");
    let waiting = ada.all("/me/turns").await;
    assert_eq!(waiting.iter().map(|request| &request["match"]).collect::<Vec<_>>(), [id_of(&paths[5])]);
    ada.until("/matches?status=cancelled", |matches| matches["items"].as_array().unwrap().len() == 4).await;

    ada.post("/bots", json!({"name": "poller", "game": "nardy"})).await;
    ada.get("/me/turns?bot=poller").await;
    let tournament = ada.round_robin(&["poller", "random"], 2).await;
    ada.until("/matches?bot=poller&status=running", |matches| matches["items"] != json!([])).await;
    server.database.execute(&damages(&server)[0].replace("ID", "7")).await;
    ada.delete(&format!("{tournament}/entries/poller")).await;
    assert_eq!(ada.finished(&tournament).await["standings"][0]["wins"], 2);
}
