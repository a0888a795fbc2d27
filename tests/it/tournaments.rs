//! The four formats, and what a bot cannot do to a tournament.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::durability::{after_more_calls, assert_adds_up, fickle_bot};
use crate::support::{Act, MockBot, TestServer, column, id_of, with};

const FIVE: [&str; 5] = ["heuristic", "random", "heuristic:head=0", "heuristic:block=0", "heuristic:home=0"];

fn form(format: &str, bots: &[&str], matches_per_pair: u32) -> Value {
    json!({"game": "nardy", "format": format, "bots": bots, "matches_per_pair": matches_per_pair})
}

#[tokio::test]
async fn each_format_plays_its_plan() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let meetings = async |path: &str| Value::from(ada.all(&format!("{path}/meetings?limit=4")).await);

    let swiss = ada.create("/tournaments", with(form("swiss", &FIVE, 2), json!({"rounds": 3}))).await;
    assert_adds_up(&ada, &swiss, 12).await;
    let pairs: HashSet<Vec<_>> = column(&meetings(&swiss).await, "bots")
        .as_array()
        .unwrap()
        .iter()
        .map(|bots| {
            let mut names: Vec<_> = bots.as_array().unwrap().iter().map(Value::to_string).collect();
            names.sort();
            names
        })
        .collect();
    assert_eq!(pairs.len(), 9, "six different pairs and three different byes");
    assert!(ada.get(&swiss).await["standings"][0]["buchholz"].is_number());

    let knockout = ada.create("/tournaments", with(form("knockout", &FIVE, 3), json!({"scoring": "wins"}))).await;
    let table = ada.finished(&knockout).await;
    assert_eq!(table["matches"], json!({"total": 12, "finished": 12, "unplayed": 0}));
    assert_eq!(meetings(&knockout).await.as_array().unwrap().last().unwrap()["winner"], table["standings"][0]["bot"]);

    let gauntlet = ada.create("/tournaments", form("gauntlet", &FIVE, 2)).await;
    let records = assert_adds_up(&ada, &gauntlet, 8).await;
    assert_eq!(
        [0, 1].map(|seat| records.iter().filter(|record| record["players"][seat] == "heuristic").count()),
        [4, 4]
    );
    assert_eq!(
        ada.all("/leaderboards/nardy").await.iter().map(|item| item["matches"].as_u64().unwrap()).sum::<u64>(),
        0,
        "a user's tournaments are unrated"
    );
}

#[tokio::test]
async fn a_knockout_tie_is_played_on_and_then_goes_to_the_seed() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let admin = server.admin();
    for name in ["second", "first"] {
        admin.post("/bots", json!({"name": name, "game": "chess", "url": bot.url, "limits": {"rate": null}})).await;
    }
    // White's only move takes the last piece, so every match is drawn.
    let drawn = json!({"game": "chess", "openings": "7k/8/8/8/8/8/1q6/K7 w - -"});
    let tournament = admin
        .finished(&admin.create("/tournaments", with(form("knockout", &["first", "second"], 2), drawn)).await)
        .await;
    assert!(
        tournament["matches"]["finished"].as_u64() > Some(2) && tournament["standings"][0]["wins"] == 0,
        "{tournament}"
    );
    assert_eq!(column(&tournament["standings"], "bot"), json!(["first", "second"]));
}

#[tokio::test]
async fn chess_matches_start_from_openings_and_export_as_pgn() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let admin = server.admin();
    admin.post("/bots", json!({"name": "brief", "game": "chess", "url": bot.url, "limits": {"rate": null}})).await;
    bot.behave(|_| Act::body("no"));
    let chess = with(form("round_robin", &["brief", "random"], 4), json!({"game": "chess"}));
    let drawn = admin.create("/tournaments", chess.clone()).await;
    let starts: HashSet<_> =
        assert_adds_up(&admin, &drawn, 4).await.iter().map(|record| record["start"].to_string()).collect();
    assert!(starts.len() > 2 && !starts.contains("null"));

    let given = admin
        .create("/tournaments", with(chess, json!({"name": "Say \"hi\"", "openings": "1. e4 e5 *\n\n1. d4 d5 *"})))
        .await;
    let played: Vec<_> = assert_adds_up(&admin, &given, 4)
        .await
        .iter()
        .map(|record| json!([record["start"]["moves"][0], record["players"][0] == "brief"]))
        .collect();
    assert!(
        ["e2e4", "d2d4"]
            .iter()
            .all(|opening| [true, false].iter().all(|side| played.contains(&json!([opening, side])))),
        "{played:?}"
    );
    let pgn = admin.send("GET", &format!("/export?format=pgn&tournament={}", id_of(&given)), Value::Null).await.text;
    assert_eq!(pgn.matches(r#"[Event "Say \"hi\""]"#).count(), 4);
}

#[tokio::test]
async fn a_wrong_tournament_is_refused_and_nothing_is_created() {
    let server = TestServer::start().await;
    let admin = server.admin();
    admin.post("/bots", json!({"name": "rook", "game": "chess"})).await;
    for (changes, cause) in [
        (json!({"bots": ["random"]}), "bots: too few"),
        (json!({"bots": ["random", "RANDOM"]}), "random is listed twice"),
        (json!({"bots": ["random", "rook"]}), "rook plays chess"),
        (json!({"bots": ["random", "nobody"]}), "no bot \"nobody\""),
        (json!({"format": "ladder"}), "format: unknown value `ladder`"),
        (json!({"matches_per_pair": 0}), "matches_per_pair"),
        (json!({"matches_per_pair": 1_000_001}), "cap of 1000000"),
        (json!({"matches_per_pair": 1e30}), "matches_per_pair"),
        (json!({"matchs_per_pair": 2}), "matchs_per_pair"),
        (json!({"settings": {"move_ms": 0}}), "settings: move_ms"),
        (json!({"settings": [1, 1, 1, null, 1]}), "settings: invalid type: array, expected an object"),
        (json!({"min_limits": [1]}), "min_limits: invalid type: array, expected an object"),
        (json!({"entries_per_owner": 1025}), "entries_per_owner: give 1 to 1024"),
        (json!({"min_limits": {"daily_calls": 1_000_000_001}}), "min_limits.daily_calls: give 0 to 1000000000"),
        (json!({"deadline": "2099-01-01T12:00:00"}), "deadline: the time \"2099-01-01T12:00:00\" has no UTC offset"),
        (json!({"closes_at": "2001-01-01T12:00:00+03:00"}), "closes_at: that time has passed"),
        (json!({"invited": ["nobody"]}), "invited: there is no user"),
        (json!({"name": "two\nlines"}), "name:"),
    ] {
        admin.send("POST", "/tournaments", with(form("round_robin", &FIVE[..2], 2), changes)).await.refused(422, cause);
    }
    assert_eq!(admin.all("/tournaments").await.len(), 0);
}

#[tokio::test]
async fn a_million_matches_start_at_once_and_can_be_cancelled() {
    let (server, bot) = (TestServer::start().await, fickle_bot());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 1_000_000).await;
    after_more_calls(&bot, 20).await;
    assert_eq!(admin.post(&format!("{path}/cancel"), Value::Null).await["status"], "cancelled");
    let ended = admin.until(&path, |tournament| tournament["ended_at"].is_string()).await;
    let records = admin.records_of(&path).await;
    let unplayed = 1_000_000 - records.len();
    assert_eq!(ended["matches"], json!({"total": 1_000_000, "finished": records.len(), "unplayed": unplayed}));
    assert!(
        records.iter().all(|record| record["result"]["reason"] == "borne_off" || record["result"]["reason"] == "mars")
    );
}

#[tokio::test]
async fn a_losing_bot_gains_nothing_and_holds_nothing_up() {
    let server = TestServer::start().await;
    let (ada, admin) = (server.user("ada").await, server.admin());
    for (name, method, route, body) in [
        ("slows", "PATCH", "", json!({"limits": {"rate": 0.1, "concurrency": 1, "daily_calls": 1}, "guest_share": 0})),
        ("renews", "POST", "/versions", json!({"url": "elsewhere"})),
        ("pauses", "PATCH", "", json!({"paused": true})),
        ("vanishes", "DELETE", "", Value::Null),
    ] {
        let (bot, elsewhere) = (MockBot::steady(), MockBot::steady());
        ada.post(
            "/bots",
            json!({"name": name, "game": "nardy", "url": bot.url, "limits": {"rate": 500, "concurrency": 1}}),
        )
        .await;
        // Held at its first decision until its owner has acted.
        bot.behave(|_| Act::reply(429, "retry-after: 1\r\n", ""));
        let planned = if name == "slows" { 1 } else { 5 };
        let path = admin.round_robin(&[name, "heuristic"], planned).await;
        eventually_called(&bot).await;
        let body = if name == "renews" { json!({"url": elsewhere.url}) } else { body };
        ada.send(method, &format!("/bots/{name}{route}"), body).await.json();
        if name == "slows" {
            assert_eq!(
                ada.get("/bots/slows").await["limits_in_force"],
                json!({"rate": 10.0, "concurrency": 1, "daily_calls": 50_000})
            );
        }
        bot.behave(|_| Act::index(0));

        let records = assert_adds_up(&admin, &path, planned as usize).await;
        let with_reason =
            |reason: &str| records.iter().filter(|record| record["result"]["reason"] == reason).collect::<Vec<_>>();
        let (forfeits, walkovers) = (with_reason("forfeit"), with_reason("walkover"));
        assert_eq!(
            (!forfeits.is_empty(), !walkovers.is_empty()),
            (name == "vanishes", name == "vanishes" || name == "pauses"),
            "{name}"
        );
        assert!(
            forfeits.iter().all(|record| record["rated"] == true)
                && walkovers.iter().all(|record| record["rated"] == false)
        );
        for record in forfeits.iter().chain(&walkovers) {
            assert_eq!(record["players"][record["result"]["winner"].as_u64().unwrap() as usize], "heuristic");
        }
        assert!(
            elsewhere.call_count() <= 2
                && records
                    .iter()
                    .all(|record| record["seats"][0]["version"] == 1 && record["seats"][1]["version"] == 1)
        );
    }
}

async fn eventually_called(bot: &MockBot) {
    crate::support::eventually("a match has called the bot", async || (bot.call_count() > 2).then_some(())).await;
}

#[tokio::test]
async fn dice_luck_is_taken_out_beside_the_raw_score() {
    let (server, bot) = (TestServer::with("--allow-net 127.0.0.0/8 --no-ladder").await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("quits", &bot.url).await;
    bot.behave(|_| Act::body("no"));
    let path = admin.round_robin(&["heuristic", "quits"], 2).await;
    let table = admin
        .until(&path, |tournament| tournament["standings"][0]["adjusted_score"]["error"].is_number())
        .await["standings"]
        .clone();
    let [winner, loser] = [0, 1].map(|rank| table[rank]["adjusted_score"]["mean"].as_f64().unwrap());
    assert!((winner + loser - 1.0).abs() < 1e-9 && winner > 0.6 && winner <= 1.0, "{table}");
    assert_eq!(column(&table, "wins"), json!([2, 0]));
    let rival = &admin.all("/bots/quits/head-to-head").await[0];
    assert!((rival["adjusted_score"]["mean"].as_f64().unwrap() - loser).abs() < 1e-9 && rival["losses"] == 2);
}
