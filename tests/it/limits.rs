//! Limits on calling a bot, measured at the bot.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::durability::{assert_adds_up, assert_no_faults};
use crate::support::{Act, Api, MockBot, PASSWORD, QUIET, TestServer, eventually};

/// This process may be late in noting a call.
const SLACK: Duration = Duration::from_millis(200);

async fn add_limited(owner: &Api, name: &str, bot: &MockBot, limits: Value) {
    owner.post("/bots", json!({"name": name, "game": "nardy", "url": bot.url, "limits": limits})).await;
}

fn challenge(bot: &str) -> Value {
    json!({"game": "nardy", "players": [bot, "random"]})
}

#[tokio::test]
async fn rate_and_concurrency_hold_across_tournaments_and_matches() {
    let (server, paced, narrow) =
        (TestServer::start().await, MockBot::steady(), MockBot::new(|_| Act::index(0).after_ms(15)));
    let admin = server.admin();
    add_limited(&admin, "paced", &paced, json!({"rate": 60})).await;
    add_limited(&admin, "narrow", &narrow, json!({"rate": null, "concurrency": 2})).await;
    let paths =
        [admin.round_robin(&["paced", "narrow"], 3).await, admin.round_robin(&["paced", "narrow", "random"], 1).await];
    let single = admin.create("/matches", json!({"game": "nardy", "players": ["paced", "narrow"]})).await;
    for path in paths {
        assert_no_faults(&assert_adds_up(&admin, &path, 3).await);
    }
    admin.finished(&single).await;
    paced.assert_paced(60.0, SLACK);
    assert_eq!(narrow.most_at_once(), 2);
}

#[tokio::test]
async fn a_slow_bot_delays_its_own_matches_only() {
    let (server, fast, slow) = (TestServer::start().await, MockBot::steady(), MockBot::steady());
    let admin = server.admin();
    add_limited(&admin, "fast", &fast, json!({"rate": null, "concurrency": 1})).await;
    admin.add_bot("slow", &slow.url).await;
    slow.behave(|_| Act::Hang);
    let stuck = json!({"game": "nardy", "format": "round_robin", "bots": ["fast", "slow"], "matches_per_pair": 500, "settings": {"move_ms": 600_000}});
    let stuck = admin.create("/tournaments", stuck).await;
    eventually("the slow bot is at its concurrency", async || (slow.call_count() >= 10).then_some(())).await;
    assert_adds_up(&admin, &admin.round_robin(&["fast", "random"], 6).await, 6).await;
    assert_eq!(admin.get(&stuck).await["matches"]["finished"], 0);
}

#[tokio::test]
async fn daily_calls_stop_new_matches_and_survive_a_restart() {
    let (mut server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    add_limited(&ada, "thrifty", &bot, json!({"rate": null, "daily_calls": 100})).await;
    let path = ada.round_robin(&["thrifty", "random"], 10).await;
    ada.until(&path, |tournament| {
        tournament["note"].as_str().is_some_and(|note| note.contains("thrifty has too few of its daily_calls"))
    })
    .await;
    let is_spent = |shown: &Value| {
        shown["today"]["reserved"] == 0 && shown["today"]["calls"] == bot.call_count() && bot.call_count() > 62
    };
    let today = ada.until("/bots/thrifty", is_spent).await["today"].clone();
    assert!(bot.call_count() < 150, "{today}");
    server.restart(Signal::TERM).await;
    assert_eq!(ada.get("/bots/thrifty").await["today"]["calls"], bot.call_count());
    let refusal = ada.send("POST", "/matches", challenge("thrifty")).await;
    refusal.refused(429, "daily_calls");
    assert!(refusal.headers.contains_key("retry-after"));

    ada.patch("/bots/thrifty", json!({"limits": {"daily_calls": null}})).await;
    assert_adds_up(&ada, &path, 10).await;
}

#[tokio::test]
async fn an_owners_bots_share_a_daily_limit_and_guests_get_a_share_or_nothing() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, bob) = (server.user("ada").await, server.user("bob").await);
    add_limited(&ada, "one", &bot, json!({"rate": null, "daily_calls": 200})).await;
    ada.add_bot("two", &bot.url).await;
    bob.finished(&bob.create("/matches", challenge("one")).await).await;
    bob.send("POST", "/matches", challenge("one")).await.refused(429, "share of its daily_calls");
    ada.finished(&ada.create("/matches", challenge("one")).await).await;

    ada.patch("/me", json!({"daily_calls": 60})).await;
    ada.send("POST", "/matches", challenge("two")).await.refused(429, "owner's daily_calls");
    ada.patch("/me", json!({"daily_calls": null})).await;
    ada.patch("/bots/two", json!({"guest_share": 0})).await;
    bob.send("POST", "/matches", challenge("two")).await.refused(403, "refuses");
    let tournament = json!({"game": "nardy", "format": "gauntlet", "bots": ["two", "random"], "matches_per_pair": 1});
    bob.send("POST", "/tournaments", tournament).await.refused(403, "refuses");
}

#[tokio::test]
async fn a_hosts_cap_covers_all_its_bots() {
    let (server, host) = (TestServer::with(&format!("{QUIET} --host-rate 127.0.0.1=80")).await, MockBot::steady());
    server.user("ada").await.add_bot("one", &host.url).await;
    server.user("bob").await.add_bot("two", &host.url).await;
    let admin = server.admin();
    assert_no_faults(&assert_adds_up(&admin, &admin.round_robin(&["one", "two"], 3).await, 3).await);
    host.assert_paced(80.0, SLACK);
}

#[tokio::test]
async fn a_throttled_match_holds_no_slot_and_error_1027_stops_new_ones() {
    let (server, bot) = (TestServer::with(&format!("{QUIET} --concurrency 1")).await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    bot.behave(|_| Act::reply(429, "", "error code: 1027"));
    let path = admin.create("/matches", challenge("ada")).await;
    admin
        .until("/bots/ada", |shown| {
            shown["over_quota_until"].as_str().is_some_and(|until| until.ends_with("T00:00:00Z"))
        })
        .await;
    admin.finished(&admin.create("/matches", challenge("random")).await).await;
    admin.send("POST", "/matches", challenge("ada")).await.refused(429, "quota");
    bot.behave(|_| Act::index(0));
    let record = admin.finished(&path).await;
    assert!(record["turns"].as_array().unwrap().iter().any(|turn| turn["waited_ms"].as_u64() >= Some(1_000)));
    assert_no_faults(&[record]);
}

#[tokio::test]
async fn a_failing_bot_is_paused_probed_and_resumed_and_its_matches_end() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.add_bot("flaky", &bot.url).await;
    bot.behave(|_| Act::reply(500, "", "error code: 1101"));
    assert_adds_up(&ada, &ada.round_robin(&["flaky", "random"], 40).await, 40).await;
    let is_probed =
        |shown: &Value| shown["pause"]["reason"].as_str().is_some_and(|reason| reason.contains("threw an exception"));
    let paused = ada.until("/bots/flaky", is_probed).await;
    assert_eq!(
        (&paused["paused"], &paused["pause"]["by"], &paused["faults"]),
        (&json!(true), &json!("faults"), &json!({"http_status": 200}))
    );
    bot.behave(|_| Act::index(0));
    ada.until("/bots/flaky", |shown| shown["paused"] == false).await;
}

#[tokio::test]
async fn nobody_can_get_anothers_bot_paused_by_giving_it_no_time() {
    let (server, bot) = (TestServer::start().await, MockBot::new(|_| Act::index(0).after_ms(50)));
    server.user("ada").await.add_bot("victim", &bot.url).await;
    let bob = server.user("bob").await;
    let unfair = json!({"game": "nardy", "format": "gauntlet", "bots": ["victim", "random"], "matches_per_pair": 5, "settings": {"move_ms": 1, "bank_ms": 0, "fallback": "forfeit"}});
    assert_eq!(bob.finished(&bob.create("/tournaments", unfair).await).await["standings"][1]["forfeits"], 5);
    let shown = bob.get("/bots/victim").await;
    assert_eq!((&shown["paused"], &shown["faults"]), (&json!(false), &json!({})));
}

#[tokio::test]
async fn numbers_are_accepted_up_to_their_stated_maximum() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "big", "game": "nardy"})).await;
    let most = 1_000_000_000;
    let limits = |calls| json!({"limits": {"daily_calls": calls}});
    let login = |seconds| json!({"name": "ada", "password": PASSWORD, "expires_in": seconds});

    ada.patch("/bots/big", limits(most)).await;
    ada.patch("/me", json!({"daily_calls": most})).await;
    ada.post("/tokens", login(most)).await;

    ada.send("PATCH", "/bots/big", limits(most + 1)).await.refused(422, "limits.daily_calls: give 0 to 1000000000");
    ada.send("PATCH", "/me", json!({"daily_calls": most + 1})).await.refused(422, "daily_calls: give 0 to 1000000000");
    ada.send("POST", "/tokens", login(most + 1)).await.refused(422, "expires_in: give at most 1000000000");
    assert_eq!(ada.get("/bots/big").await["limits"]["daily_calls"], most);
    assert_eq!(ada.get("/me").await["daily_calls"], most);
}

#[tokio::test]
async fn an_array_is_not_read_as_limits_or_settings() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "one", "game": "nardy", "limits": null})).await;
    let players = ["random", "heuristic"];
    for (method, path, body, cause) in [
        ("POST", "/bots", json!({"name": "two", "game": "nardy", "limits": [null]}), "limits: invalid type: array"),
        ("PATCH", "/bots/one", json!({"limits": [null]}), "limits: invalid type: array, expected an object"),
        ("PATCH", "/bots/one", json!({"limits": {"rate": "fast"}}), "limits.rate: invalid type: string"),
        ("POST", "/matches", json!({"game": "nardy", "players": players, "settings": []}), "settings: invalid type"),
    ] {
        ada.send(method, path, body).await.refused(422, cause);
    }
    assert_eq!(ada.get("/bots/one").await["limits"]["rate"], 10.0);
}
