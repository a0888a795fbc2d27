//! The ladder and versions.

use serde_json::{Value, json};

use crate::support::{MockBot, TestServer, column};

const WITH_LADDER: &str = "--allow-net 127.0.0.0/8 --no-analysis";

#[tokio::test]
async fn a_new_bot_is_ranked_unasked_within_its_share_and_never_meets_its_sibling() {
    let (server, bot) = (TestServer::with(WITH_LADDER).await, MockBot::steady());
    // Unoptimised engines would take minutes over a match.
    server.database.execute("UPDATE bots SET deleted = 1 WHERE name LIKE 'engine%'").await;
    let ada = server.user("ada").await;
    for name in ["one", "two"] {
        ada.post(
            "/bots",
            json!({"name": name, "game": "nardy", "url": bot.url, "limits": {"rate": null, "daily_calls": 260}}),
        )
        .await;
    }
    ada.until("/games/nardy", |game| {
        game["ladder_note"].as_str().is_some_and(|note| note.contains("have used the calls"))
    })
    .await;
    let shown = ada.until("/bots/one", |shown| shown["rank"].is_number() && shown["today"]["reserved"] == 0).await;
    assert!(shown["provisional"] == true && (90..=170).contains(&shown["today"]["calls"].as_u64().unwrap()), "{shown}");
    for record in ada.all("/matches?bot=one").await {
        assert!(record["rated"] == true && !record["players"].to_string().contains("two"), "{record}");
    }
}

#[tokio::test]
async fn an_idle_ladder_says_why() {
    let is =
        |words: &'static str| move |game: &Value| game["ladder_note"].as_str().is_some_and(|note| note.contains(words));
    let off = TestServer::start().await;
    off.stranger().until("/games/nardy", is("--no-ladder")).await;
    let without_worker = TestServer::with(&format!("{WITH_LADDER} --no-worker")).await;
    without_worker.stranger().until("/games/chess", is("no worker")).await;
}

#[tokio::test]
async fn a_new_version_is_rated_apart() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    ada.add_bot("mine", &bot.url).await;
    admin.round_robin(&["mine", "heuristic"], 4).await;
    let first = ada.until("/bots/mine", |shown| shown["matches"] == 4).await;
    ada.send("PATCH", "/bots/mine", json!({"url": bot.url})).await.refused(422, "add a version");
    assert_eq!(ada.post("/bots/mine/versions", json!({})).await["version"], 2);
    let fresh = ada.get("/bots/mine").await;
    assert_eq!((&fresh["rating"], &fresh["matches"], &fresh["rank"]), (&Value::Null, &json!(0), &Value::Null));

    admin.round_robin(&["mine", "heuristic"], 2).await;
    ada.until("/bots/mine", |shown| shown["matches"] == 2).await;
    let listed: Vec<_> =
        ada.all("/leaderboards/nardy").await.into_iter().filter(|item| item["bot"] == "mine").collect();
    assert_eq!(column(&listed.into(), "version"), json!([2]));
    assert_eq!(column(&ada.get("/bots/mine/versions").await["items"], "matches"), json!([2, 4]));
    assert_eq!(ada.all("/bots/mine/history?version=1").await.last().unwrap()["matches"], first["matches"]);
    assert_eq!(column(&ada.get("/bots/heuristic/head-to-head").await["items"], "version"), json!([2, 1]));
}

#[tokio::test]
async fn a_built_in_player_that_plays_differently_is_a_new_version() {
    let mut server = TestServer::start().await;
    server.stop(rustix::process::Signal::TERM).await;
    server
        .database
        .execute("UPDATE versions SET number = 0 WHERE bot_id IN (SELECT id FROM bots WHERE name = 'engine:level=2')")
        .await;
    server.resume().await;
    assert_eq!(server.stranger().all("/bots/engine:level=2/versions?game=chess").await.len(), 2);
}
