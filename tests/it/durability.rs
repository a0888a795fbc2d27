//! Crashes, restarts, backups and upgrades.

use std::collections::HashMap;
use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Act, Api, Database, MockBot, QUIET, TestServer, botyard, eventually, id_of};

/// Asserts that a finished tournament has exactly its planned matches, all valid, and that its table is their sum.
pub async fn assert_adds_up(api: &Api, path: &str, planned: usize) -> Vec<Value> {
    let tournament = api.finished(path).await;
    let records = api.records_of(path).await;
    assert_eq!(
        (records.len(), &tournament["matches"]),
        (planned, &json!({"total": planned, "finished": planned, "unplayed": 0}))
    );
    assert_eq!(api.all(&format!("/matches?tournament={}", id_of(path))).await.len(), planned);
    let mut recount: HashMap<&str, [f64; 3]> = HashMap::new();
    for (record, seat) in records.iter().flat_map(|record| [(record, 0), (record, 1)]) {
        let [points, wins, losses] = recount.entry(record["players"][seat].as_str().unwrap()).or_default();
        *points += record["result"]["points"][seat].as_f64().unwrap();
        *wins += f64::from(record["result"]["winner"] == seat);
        *losses += f64::from(record["result"]["winner"] == 1 - seat);
    }
    for standing in tournament["standings"].as_array().unwrap().iter().filter(|standing| standing["byes"] == 0) {
        let counted = recount.get(standing["bot"].as_str().unwrap()).copied().unwrap_or_default();
        assert_eq!(["points", "wins", "losses"].map(|field| standing[field].as_f64().unwrap()), counted, "{standing}");
    }
    records
}

pub fn assert_no_faults(records: &[Value]) {
    let mut turns = records.iter().flat_map(|record| record["turns"].as_array().unwrap());
    assert_eq!(turns.find(|turn| !turn["fault"].is_null()), None);
}

/// A bot whose answers differ when it is asked again, so that a turn played twice would show.
pub fn fickle_bot() -> MockBot {
    MockBot::new(|call| Act::index(call.number % 2).after_ms(10))
}

pub async fn after_more_calls(bot: &MockBot, more: usize) {
    let wanted = bot.call_count() + more;
    eventually("the bot has had more calls", async || (bot.call_count() >= wanted).then_some(())).await;
}

#[tokio::test]
async fn kills_at_random_moments_lose_nothing_that_was_acknowledged() {
    let (mut server, bot) =
        (TestServer::with(&format!("{QUIET} --lease-seconds 2 --concurrency 6")).await, fickle_bot());
    let admin = server.admin();
    admin.add_bot("a", &bot.url).await;
    admin.add_bot("b", &bot.url).await;
    let path = admin.round_robin(&["a", "b", "random"], 12).await;
    let (mut random, mut shown) = (fastrand::Rng::with_seed(5), Vec::new());
    for kill in 0..4 {
        after_more_calls(&bot, random.usize(1..250)).await;
        for running in admin.all("/matches?status=running").await {
            shown.push(admin.get(&format!("/matches/{}", running["id"].as_str().unwrap())).await);
        }
        admin.post("/bots", json!({"name": format!("late{kill}"), "game": "nardy"})).await;
        server.restart(Signal::KILL).await;
    }
    let records = assert_adds_up(&admin, &path, 36).await;
    assert_no_faults(&records);
    assert!(shown.iter().any(|seen| seen["turns"] != json!([])));
    for seen in shown {
        let ended = records.iter().find(|record| record["id"] == seen["id"]).unwrap();
        assert!(ended["turns"].as_array().unwrap().starts_with(seen["turns"].as_array().unwrap()));
    }
    assert_eq!(admin.all("/bots").await.len(), 6);
    admin.until("/bots/a", |bot| bot["matches"].as_u64() >= Some(24)).await;
    assert_eq!(admin.get("/bots/a").await["matches"], 24, "each result is rated once");
}

#[tokio::test]
async fn a_match_resumes_at_once_with_its_bank_and_faults() {
    // The lease would outlast the test, so only a SQLite server that does not wait for it passes.
    let mut server = TestServer::on(Arc::new(Database::sqlite()), &format!("{QUIET} --lease-seconds 3600")).await;
    let (admin, bot) = (server.admin(), MockBot::steady());
    admin.add_bot("ada", &bot.url).await;
    let first = bot.call_count();
    bot.behave(move |call| match call.number - first {
        0 => Act::index(0).after_ms(400),
        1 | 2 => Act::body("oops"),
        _ => Act::Hang,
    });
    let path = admin
        .create(
            "/matches",
            json!({"game": "nardy", "players": ["ada", "random"], "settings": {"move_ms": 100, "bank_ms": 600_000}}),
        )
        .await;
    eventually("the fourth call hangs", async || (bot.call_count() == first + 4).then_some(())).await;
    let hanging = bot.calls()[first + 3].clone();
    admin.until(&path, |record| json!(record["turns"].as_array().unwrap().len()) == hanging.json()["turn"]).await;
    bot.behave(|_| Act::body("oops"));
    server.restart(Signal::KILL).await;

    assert_eq!(admin.finished(&path).await["result"]["reason"], "forfeit");
    // The call before it woke the bot, which the new process had not heard from.
    let again = &bot.calls()[first + 5];
    assert_eq!((&again.text, &again.headers["webhook-id"]), (&hanging.text, &hanging.headers["webhook-id"]));
    assert!(again.json()["time"]["bank_ms"].as_u64() < Some(600_000));
    assert_eq!(bot.call_count(), first + 8, "two faults before the crash and three after it");
}

#[tokio::test]
async fn sigterm_drains_without_charging_a_bot_that_is_being_called() {
    let (mut server, bot) = (TestServer::start().await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    bot.behave(|_| Act::Hang);
    let path = admin
        .create("/matches", json!({"game": "nardy", "players": ["ada", "random"], "settings": {"move_ms": 600_000}}))
        .await;
    eventually("the bot is called", async || (bot.call_count() > 2).then_some(())).await;
    let _viewer = admin.request("GET", &format!("{path}/events")).send().await.unwrap();
    assert_eq!(server.stop(Signal::TERM).await, Some(0));
    bot.behave(|_| Act::index(0));
    server.resume().await;
    assert_no_faults(&[admin.finished(&path).await]);
}

#[tokio::test]
async fn a_backup_of_a_running_server_plays_on() {
    let (server, bot) = (TestServer::on(Arc::new(Database::sqlite()), QUIET).await, fickle_bot());
    server.admin().add_bot("ada", &bot.url).await;
    let path = server.admin().round_robin(&["ada", "random"], 12).await;
    after_more_calls(&bot, 50).await;
    let copy = Database::sqlite();
    let backup = || {
        botyard(&format!("database backup --database {}", server.database.url))
            .arg(copy.folder.path().join("botyard.db"))
    };
    backup().succeeds().await;
    backup().fails(1, "exists already").await;
    drop(server);
    assert_adds_up(&TestServer::on(Arc::new(copy), QUIET).await.admin(), &path, 12).await;
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused_and_untouched() {
    let mut server = TestServer::start().await;
    server.stop(Signal::TERM).await;
    let database = &server.database;
    database.execute("INSERT INTO _sqlx_migrations SELECT 999, 'future', installed_on, success, checksum, 0 FROM _sqlx_migrations LIMIT 1").await;
    let file = || std::fs::read(database.folder.path().join("botyard.db")).ok();
    let before = file();
    botyard(&format!("serve --listen 127.0.0.1:0 --database {}", database.url)).fails(1, "newer release").await;
    assert!(file() == before);
}

#[tokio::test]
async fn health_metrics_and_logs_are_for_machines_to_read() {
    let (server, bot) = (TestServer::with(&format!("{QUIET} --log-format json")).await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    bot.behave(|_| Act::body("{}"));
    admin.finished(&admin.create("/matches", json!({"game": "nardy", "players": ["ada", "random"]})).await).await;
    assert_eq!(admin.page("/healthz").await.json(), json!({"status": "ok"}));
    let metrics = admin.page("/metrics").await.text;
    for line in [
        "botyard_calls_total 5",
        r#"botyard_faults_total{fault="no_index"} 5"#,
        r#"botyard_matches_total{game="nardy"} 1"#,
        "botyard_database_up 1",
    ] {
        assert!(metrics.lines().any(|printed| printed == line), "{line} is not in {metrics}");
    }
    assert!(
        server.process.printed().lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["level"].is_string())
    );
}
