//! Entries, invitations, deadlines, forecasts and exports.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::durability::assert_adds_up;
use crate::support::{MockBot, QUIET, TestServer, column, id_of, with};

/// In another time zone, as an organiser might write it.
fn in_seconds(seconds: u64) -> String {
    let time = chrono::DateTime::<chrono::Utc>::from(SystemTime::now() + Duration::from_secs(seconds));
    time.with_timezone(&chrono::FixedOffset::east_opt(3 * 3_600).unwrap()).to_rfc3339()
}

fn open(changes: Value) -> Value {
    with(
        json!({"game": "nardy", "format": "round_robin", "matches_per_pair": 2, "closes_at": in_seconds(3_600)}),
        changes,
    )
}

#[tokio::test]
async fn open_entry_takes_one_bot_per_owner_and_starts_when_it_closes() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (teacher, ada, bob) = (server.user("teacher").await, server.user("ada").await, server.user("bob").await);
    for (owner, name) in [(&ada, "a1"), (&ada, "a2"), (&bob, "b1")] {
        owner.add_bot(name, &bot.url).await;
    }
    bob.post("/bots", json!({"name": "slow", "game": "nardy", "url": bot.url})).await;
    let path = teacher.create("/tournaments", open(json!({"min_limits": {"rate": 20}}))).await;
    let entries = format!("{path}/entries");
    teacher.send("POST", &format!("{path}/start"), Value::Null).await.refused(409, "too few");
    ada.post(&entries, json!({"bot": "a1"})).await;
    ada.send("POST", &entries, json!({"bot": "a2"})).await.refused(409, "1 per owner");
    ada.send("POST", &entries, json!({"bot": "b1"})).await.refused(403, "not your bot");
    bob.send("POST", &entries, json!({"bot": "slow"})).await.refused(422, "rate of at least 20");
    ada.delete(&format!("{entries}/a1")).await;
    ada.post(&entries, json!({"bot": "a2"})).await;
    assert_eq!(bob.post(&entries, json!({"bot": "b1"})).await["status"], "open");
    bob.post("/bots/b1/versions", Value::Null).await;

    server.database.execute("UPDATE tournaments SET closes_at = 1").await;
    assert_adds_up(&teacher, &path, 2).await;
    ada.send("POST", &entries, json!({"bot": "a1"})).await.refused(409, "closed");
    let table = teacher.get(&path).await["standings"].clone();
    let pinned = table.as_array().unwrap().iter().find(|standing| standing["bot"] == "b1").unwrap();
    assert_eq!((&pinned["version"], &pinned["owner"]), (&json!(2), &json!("bob")));

    bob.send("DELETE", &format!("{entries}/b1"), Value::Null).await.refused(409, "never changes");
    bob.delete("/bots/b1").await;
    assert_eq!(teacher.get(&path).await["standings"], table);
}

#[tokio::test]
async fn a_hidden_event_exists_only_for_those_invited() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (teacher, ada, bob) = (server.user("teacher").await, server.user("ada").await, server.user("bob").await);
    ada.add_bot("a1", &bot.url).await;
    bob.add_bot("b1", &bot.url).await;
    let listed = teacher.create("/tournaments", open(json!({"invited": []}))).await;
    bob.send("POST", &format!("{listed}/entries"), json!({"bot": "b1"})).await.refused(403, "by invitation");
    teacher.post(&format!("{listed}/invitations"), json!({"user": "BOB"})).await;
    bob.post(&format!("{listed}/entries"), json!({"bot": "b1"})).await;

    let hidden =
        teacher.create("/tournaments", open(json!({"invited": ["ada"], "hidden": true, "bots": ["random"]}))).await;
    ada.post(&format!("{hidden}/entries"), json!({"bot": "a1"})).await;
    let planned = teacher.get(&hidden).await;
    let started = teacher.post(&format!("{hidden}/start"), Value::Null).await;
    assert!(started["closes_at"].as_str() < planned["closes_at"].as_str(), "entry closed early");
    server.stranger().send("GET", &hidden, Value::Null).await.refused(404, "log in first");
    let played = format!("/matches/{}", assert_adds_up(&ada, &hidden, 2).await[0]["id"].as_str().unwrap());
    for outsider in [bob, server.stranger()] {
        let of_match = ["", "/events", "/frames", "/analysis"].map(|rest| format!("{played}{rest}"));
        let of_event = ["", "/standings", "/meetings"].map(|rest| format!("{hidden}{rest}"));
        for path in of_match.into_iter().chain(of_event).chain([format!("/export?tournament={}", id_of(&hidden))]) {
            outsider.send("GET", &path, Value::Null).await.refused(404, "there is no");
        }
        assert_eq!(
            [
                outsider.all("/tournaments").await.len(),
                outsider.all("/matches").await.len(),
                outsider.all("/matches?bot=a1").await.len()
            ],
            [1, 0, 0]
        );
    }
}

#[tokio::test]
async fn at_the_deadline_the_side_that_kept_a_match_from_starting_loses_it() {
    let server = TestServer::start().await;
    let admin = server.admin();
    for name in ["away", "also-away"] {
        admin.post("/bots", json!({"name": name, "game": "nardy"})).await;
    }
    let form = json!({"game": "nardy", "format": "round_robin", "bots": ["away", "also-away", "random"], "matches_per_pair": 2, "deadline": in_seconds(3_600)});
    let path = admin.create("/tournaments", form).await;
    admin
        .until(&path, |tournament| tournament["note"].as_str().is_some_and(|note| note.contains("is not connected")))
        .await;
    server.database.execute("UPDATE tournaments SET deadline = 1").await;
    let tournament = admin.finished(&path).await;
    assert_eq!(
        (&tournament["matches"], column(&tournament["standings"], "walkovers")),
        (&json!({"total": 4, "finished": 4, "unplayed": 2}), json!([0, 2, 2]))
    );
    assert!(admin.records_of(&path).await.iter().all(|record| record["rated"] == false));
}

#[tokio::test]
async fn a_forecast_gives_the_cost_and_creates_nothing() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "usual", "game": "nardy", "url": bot.url})).await;
    let form = |matches_per_pair: u32| json!({"game": "nardy", "format": "round_robin", "bots": ["usual", "random", "engine:level=1"], "matches_per_pair": matches_per_pair});
    let (small, large) = (ada.post("/forecasts", form(50)).await, ada.post("/forecasts", form(5_000)).await);
    let calls = 100 * ada.get("/games/nardy").await["expected_calls"].as_u64().unwrap();
    assert_eq!(
        (&small["matches"], column(&small["bots"], "calls"), small["seconds"].as_f64()),
        (&json!(150), json!([calls, 0, 0]), Some(calls as f64 / 10.0))
    );
    assert!(large["seconds"].as_f64() > Some(6.0 * 86_400.0), "50,000 calls a day make it last a week");
    assert!((small["resolvable_elo"].as_f64().unwrap() / large["resolvable_elo"].as_f64().unwrap() - 10.0).abs() < 0.5);
    assert_eq!(
        ada.post("/forecasts", open(json!({"bots": ["random", "heuristic"], "invited": ["ada"]}))).await["entrants"],
        3
    );
    assert!(small["unrated_reason"].as_str().unwrap().contains("administrator"));
    assert_eq!(ada.all("/tournaments").await.len(), 0);
}

#[tokio::test]
async fn exports_hold_the_whole_event_and_no_formula() {
    let server = TestServer::with(&format!("{QUIET} --tournaments-per-user 1")).await;
    let ada = server.user("ada").await;
    let form = json!({"name": "=cmd|'/c calc'!A1", "game": "nardy", "format": "gauntlet", "bots": ["heuristic:head=1,block=2", "random"], "matches_per_pair": 3});
    let path = ada.create("/tournaments", form).await;
    let records = assert_adds_up(&ada, &path, 3).await;
    let table = async |path: String| {
        let text = ada.send("GET", &path, Value::Null).await.text;
        csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect::<Vec<_>>()
    };
    let (standings, matches) = (
        table(format!("{path}/standings?format=csv")).await,
        table(format!("/export?format=csv&tournament={}", id_of(&path))).await,
    );
    assert!(standings.len() == 2 && standings.iter().any(|row| &row[1] == "heuristic:block=2,head=1"));
    assert_eq!((matches.len(), &matches[0][13], &matches[0][14]), (3, "'=cmd|'/c calc'!A1", "1"));
    assert_eq!(ada.get(&format!("{path}/standings?limit=1")).await["items"].as_array().unwrap().len(), 1);
    assert_eq!(ada.get(&format!("/export?format=json&tournament={}", id_of(&path))).await, Value::from(records));

    ada.create("/tournaments", open(json!({}))).await;
    ada.send("POST", "/tournaments", open(json!({}))).await.refused(409, "the most that this server allows");
}
