//! The ladder and versions.

use serde_json::{Value, json};

use crate::support::{Act, MockBot, TestServer, botyard, column};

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
async fn a_fresh_server_knows_the_built_in_players_ratings_and_plays_nothing() {
    let server = TestServer::with(WITH_LADDER).await;
    let rows = server.stranger().all("/leaderboards/nardy").await;
    let names: Vec<_> = rows.iter().map(|row| row["bot"].as_str().unwrap().replace("engine:level=", "")).collect();
    assert_eq!(names, ["10", "9", "8", "7", "6", "5", "4", "3", "2", "heuristic", "1", "random"]);
    assert!(rows.iter().all(|row| row["low"] == row["high"] && row["provisional"] == false && row["matches"] == 0));
    assert_eq!((&rows[9]["rating"], &rows[11]["chance_above_next"]), (&json!(1000.0), &Value::Null));
    assert_eq!(server.stranger().all("/leaderboards/dark").await.len(), 2, "engines see through the fog");

    let is_idle = |game: &Value| game["ladder_note"] == "no bot is registered for this game";
    server.stranger().until("/games/nardy", is_idle).await;
    assert_eq!(server.stranger().all("/matches").await.len(), 0);
}

/// Bots that make the same moves, each of a different owner.
async fn twins(server: &TestServer, bot: &MockBot, limits: [Value; 2]) {
    // Unoptimised engines would take minutes over a match.
    server.database.execute("UPDATE bots SET deleted = 1 WHERE name LIKE 'engine%'").await;
    let mut owners = Vec::new();
    for (name, limits) in ["one", "two"].into_iter().zip(limits) {
        let form = json!({"name": name, "game": "nardy", "url": bot.url, "limits": {"rate": null}, "ladder_share": 0});
        let owner = server.user(&format!("owner-of-{name}")).await;
        owner.post("/bots", form).await;
        owners.push((owner, name, limits));
    }
    for (owner, name, limits) in owners {
        owner.patch(&format!("/bots/{name}"), json!({"ladder_share": null, "limits": limits})).await;
    }
}

#[tokio::test]
async fn rivals_meet_each_other_though_their_rates_differ() {
    let (server, bot) = (TestServer::with(WITH_LADDER).await, MockBot::steady());
    twins(&server, &bot, [json!({"rate": 200}), json!({"rate": 600})]).await;
    server.stranger().until("/bots/one", |shown| shown["matches"].as_u64() >= Some(200)).await;
    let rivals = server.stranger().all("/bots/one/head-to-head").await;
    let matches = |rival: &Value| rival["wins"].as_u64().unwrap() + rival["losses"].as_u64().unwrap();
    let against_twin: u64 = rivals.iter().filter(|rival| rival["bot"] == "two").map(matches).sum();
    assert!(4 * against_twin >= rivals.iter().map(matches).sum(), "{rivals:?}");
    let has_a_bot = |record: &Value| record["seats"].as_array().unwrap().iter().any(|seat| seat["kind"] == "bot");
    assert!(server.stranger().all("/matches").await.iter().all(has_a_bot));
}

#[tokio::test]
async fn a_settled_bot_gives_the_ladder_a_tenth_of_its_calls_spread_over_the_day() {
    let (server, bot) = (TestServer::with(WITH_LADDER).await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    server.database.execute("UPDATE bots SET deleted = 1 WHERE name LIKE 'engine%'").await;
    ada.post(
        "/bots",
        json!({"name": "old", "game": "nardy", "url": bot.url, "limits": {"rate": null}, "ladder_share": 0}),
    )
    .await;
    admin.finished(&admin.round_robin(&["old", "heuristic"], 2).await).await;
    assert_eq!(ada.until("/bots/old", |shown| shown["matches"] == 2).await["settled"], false);
    server
        .database
        .execute("UPDATE pair_results SET wins_a = 1500, wins_b = 1000; UPDATE games SET changes = changes + 1")
        .await;
    ada.until("/bots/old", |shown| shown["settled"] == true).await;

    ada.patch("/bots/old", json!({"ladder_share": null})).await;
    ada.until("/bots/old", |shown| shown["matches"] == 2501).await;
    let has_settled = |game: &Value| game["ladder_note"].as_str().is_some_and(|note| note.contains("have settled"));
    ada.until("/games/nardy", has_settled).await;
    assert_eq!(ada.all("/matches?bot=old").await.len(), 3);

    // Its pause is over, but 5,000 calls are a tenth of its day.
    let spend = "UPDATE usage SET calls = 5000 WHERE purse = 'ladder'; UPDATE bots SET ladder_at = 0";
    server.database.execute(spend).await;
    ada.post(
        "/bots",
        json!({"name": "new", "game": "nardy", "url": bot.url, "limits": {"rate": null, "daily_calls": 100}}),
    )
    .await;
    ada.until("/bots/new", |shown| shown["matches"] == 1).await;
    assert_eq!(ada.all("/matches?bot=old").await.len(), 3);
}

#[tokio::test]
async fn the_ladder_leaves_a_bot_room_for_its_tournament() {
    let server = TestServer::with(WITH_LADDER).await;
    server.database.execute("UPDATE bots SET deleted = 1 WHERE name LIKE 'engine%'").await;
    let mut clients = Vec::new();
    for name in ["one", "two"] {
        let owner = server.user(name).await;
        owner.post("/bots", json!({"name": name, "game": "nardy"})).await;
        let connect = botyard(&format!("connect random --bot {name} --server {}", server.url));
        clients.push(connect.env("BOTYARD_TOKEN", owner.token.as_deref().unwrap()).spawn());
        owner.until(&format!("/bots/{name}"), |shown| shown["today"]["reserved"] != 0).await;
    }
    let admin = server.admin();
    let tournament = admin.round_robin(&["one", "two"], 2).await;
    // The tournament's `created_at` is earlier than the moment when the ladder can first see it.
    let earlier: Vec<String> = admin.all("/matches").await.iter().map(|record| record["id"].to_string()).collect();
    let ended = admin.finished(&tournament).await;
    let on_ladder = admin.all("/matches").await.into_iter().filter(|record| record["tournament"].is_null());
    let meanwhile = on_ladder.filter(|record| {
        !earlier.contains(&record["id"].to_string()) && record["created_at"].as_str() < ended["ended_at"].as_str()
    });
    // A pass that began before the tournament may still start a match for each.
    assert!(meanwhile.count() <= 2);
}

#[tokio::test]
async fn every_rated_match_with_dice_has_its_luck_counted_once_however_it_ended() {
    let server = TestServer::with("--allow-net 127.0.0.0/8").await;
    server.database.execute("UPDATE bots SET deleted = 1 WHERE name LIKE 'engine%'").await;
    let (bot, ada) = (MockBot::steady(), server.user("ada").await);
    let form = json!({"name": "quitter", "game": "nardy", "url": bot.url, "limits": {"rate": null}, "ladder_share": 0});
    ada.post("/bots", form).await;
    bot.behave(|_| Act::body("no move"));
    ada.patch("/bots/quitter", json!({"ladder_share": null})).await;
    ada.until("/bots/quitter", |shown| shown["paused"] == true && shown["today"]["reserved"] == 0).await;

    let (records, database) = (ada.all("/matches?bot=quitter").await, &server.database);
    let mut lucks = Vec::new();
    for record in &records {
        assert_eq!(record["result"]["reason"], "forfeit");
        let id = record["id"].as_str().unwrap();
        let analysis = ada.get(&format!("/matches/{id}/analysis")).await;
        let query =
            format!("SELECT luck FROM match_luck JOIN matches ON id = match_id WHERE uuid = '{id}' AND judge = 1");
        let stored = crate::support::eventually("the match is judged", async || database.number(&query).await).await;
        assert!((stored - analysis["seats"][0]["win_luck"].as_f64().unwrap()).abs() < 1e-9);
        lucks.push(if record["players"][0] == "quitter" { stored } else { -stored });
    }
    // The built-in players are older, so the sums are from their side.
    assert_eq!(database.number("SELECT sum(matches) FROM pair_luck").await, Some(records.len() as f64));
    assert!(
        (database.number("SELECT sum(luck) FROM pair_luck").await.unwrap() + lucks.iter().sum::<f64>()).abs() < 1e-9
    );
    let shown = ada.until("/bots/quitter", |shown| shown["matches"] == records.len()).await;
    assert_eq!((&shown["wins"], &shown["losses"]), (&json!(0), &json!(records.len())));
}

#[tokio::test]
async fn pages_set_provisional_ratings_apart_and_keep_a_bot_that_has_a_new_version() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    for name in ["veteran", "novice"] {
        ada.add_bot(name, &bot.url).await;
        admin.finished(&admin.round_robin(&[name, "heuristic"], 2).await).await;
    }
    // The veteran is 400 above the anchor, and the novice has won its few matches.
    let results = "UPDATE pair_results SET wins_a = 0, wins_b = 20;
                   UPDATE pair_results SET wins_a = 40, wins_b = 400 WHERE version_b = (SELECT min(version_b) FROM pair_results);
                   UPDATE games SET changes = changes + 1";
    server.database.execute(results).await;
    let novice = ada.until("/bots/novice", |shown| shown["matches"] == 20).await;
    let veteran = ada.get("/bots/veteran").await;
    assert!(novice["rank"].is_number() && novice["place"].is_null() && veteran["place"].is_number(), "{novice}");
    let rows = ada.all("/leaderboards/nardy").await;
    assert!(rows.is_sorted_by(|a, b| a["low"].as_f64() >= b["low"].as_f64()));
    for pair in rows.windows(2) {
        let are_both_built_in = pair.iter().all(|row| row["owner"].is_null());
        let has_chance = pair[0]["chance_above_next"].as_f64().is_some_and(|chance| (0.0..=1.0).contains(&chance));
        assert_eq!(has_chance, !are_both_built_in, "{pair:?}");
    }

    let sections = async |path: &str| {
        let page = ada.page(path).await.text;
        let (placed, rest) = page.split_once("Being placed").unwrap();
        (placed.to_owned(), rest.split("</section>").next().unwrap().to_owned())
    };
    let last_rating = format!("{:.0}", veteran["rating"].as_f64().unwrap());
    for path in ["/leaderboards/nardy", "/"] {
        let (_, apart) = sections(path).await;
        assert!(
            apart.contains("/bots/novice") && !apart.contains("/bots/veteran") && !apart.contains("data-rank"),
            "{apart}"
        );
    }
    assert!(sections("/leaderboards/nardy").await.0.contains("/bots/veteran"));
    ada.post("/bots/veteran/versions", json!({})).await;
    for path in ["/leaderboards/nardy", "/"] {
        let (_, apart) = sections(path).await;
        assert!(apart.contains("/bots/veteran") && apart.contains(&last_rating), "{apart}");
    }
    assert!(!sections("/leaderboards/nardy").await.1.contains("Not playing"));
    ada.patch("/bots/veteran", json!({"paused": true})).await;
    assert!(sections("/leaderboards/nardy").await.1.contains("Not playing: its owner paused it"));
}

#[tokio::test]
async fn calibrate_measures_built_in_players_and_writes_what_the_project_ships() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let report = botyard("calibrate --game dark --percent 1 -o").arg(file.path()).json().await;
    assert_eq!(column(&report["players"], "name"), json!(["heuristic", "random"]));
    assert!(
        report["players"][0]["rating"] == 1000.0 && report["players"][1]["rating"].as_f64() < Some(1000.0),
        "{report}"
    );
    let written: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
    let shipped: Value = serde_json::from_str(include_str!("../../src/engine/landmarks/dark.json")).unwrap();
    assert_eq!(written["pairs"][0]["first_match"], shipped["pairs"][0]["first_match"]);
    botyard("calibrate -o no-such-folder/nardy.json").fails(1, "cannot write no-such-folder").await;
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
