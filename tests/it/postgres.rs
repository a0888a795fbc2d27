//! Several processes on one PostgreSQL database, as `docker-compose.yml` runs them.

use std::sync::Arc;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::credentials::change_everything_in_mid_match;
use crate::durability::{after_more_calls, assert_adds_up, assert_no_faults, fickle_bot};
use crate::support::{Act, Background, Cluster, Database, MockBot, PASSWORD, QUIET, TestServer, botyard, eventually};

pub async fn worker(database: &Database) -> Background {
    let mut worker = botyard(&format!(
        "worker --allow-net 127.0.0.0/8 --lease-seconds 3 --concurrency 4 --database {}",
        database.url
    ))
    .spawn();
    worker.word_after("the worker is ready").await;
    worker
}

async fn server_without_worker(cluster: &Cluster) -> TestServer {
    TestServer::on(cluster.database().await, &format!("{QUIET} --no-worker")).await
}

fn busy_workers(status: &Value) -> usize {
    status["workers"].as_array().unwrap().iter().filter(|worker| worker["matches"] != 0).count()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn killing_workers_and_servers_at_random_changes_nothing() {
    let (cluster, bot) = (Cluster::start(), fickle_bot());
    let database = cluster.database().await;
    let playing = format!("{QUIET} --lease-seconds 3 --concurrency 2");
    let mut servers = [
        TestServer::on(database.clone(), &format!("{QUIET} --no-worker")).await,
        TestServer::on(database.clone(), &playing).await,
    ];
    let mut workers = [worker(&database).await, worker(&database).await];
    let admin = servers[0].admin();
    admin.add_bot("a", &bot.url).await;
    admin.add_bot("b", &bot.url).await;
    let path = admin.create("/tournaments", json!({"game": "nardy", "format": "swiss", "bots": ["a", "b", "random", "heuristic"], "matches_per_pair": 8, "rounds": 3})).await;
    let mut random = fastrand::Rng::with_seed(9);
    for victim in [0, 2, 1, 3, 0, 2] {
        after_more_calls(&bot, random.usize(1..200)).await;
        match workers.get_mut(victim) {
            Some(killed) => {
                killed.signal(Signal::KILL);
                *killed = worker(&database).await;
            }
            None => servers[victim - 2].restart(Signal::KILL).await,
        }
    }
    assert_no_faults(&assert_adds_up(&admin, &path, 48).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_worker_frozen_past_its_lease_changes_no_result() {
    let (cluster, bot) = (Cluster::start(), fickle_bot());
    let server = server_without_worker(&cluster).await;
    let (mut frozen, admin) = (worker(&server.database).await, server.admin());
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 8).await;
    after_more_calls(&bot, 40).await;
    frozen.signal(Signal::STOP);
    let _other = worker(&server.database).await;
    let records = assert_adds_up(&admin, &path, 8).await;
    frozen.signal(Signal::CONT);
    frozen.word_after("the worker stopped playing").await;
    admin.until("/status", |status| status["workers"].as_array().unwrap().len() == 2).await;
    assert_eq!(assert_adds_up(&admin, &path, 8).await, records);
    assert_no_faults(&records);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn matches_wait_out_a_restart_of_the_database() {
    let (mut cluster, bot) = (Cluster::start(), fickle_bot());
    let server = TestServer::on(cluster.database().await, &format!("{QUIET} --concurrency 4")).await;
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 16).await;
    after_more_calls(&bot, 60).await;
    cluster.crash();
    admin.page("/healthz").await.refused(503, "database");
    let calls = bot.call_count();
    admin.send("GET", &path, Value::Null).await.refused(503, "database");
    assert!(bot.call_count() <= calls + 4, "play went on without the database");
    cluster.resume();
    eventually("it is healthy", async || (admin.page("/healthz").await.status == 200).then_some(())).await;
    assert_no_faults(&assert_adds_up(&admin, &path, 16).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn two_workers_together_keep_one_bots_limits() {
    let cluster = Cluster::start();
    let server = server_without_worker(&cluster).await;
    let _workers = [worker(&server.database).await, worker(&server.database).await];
    let admin = server.admin();
    for (name, limits, delay_ms) in
        [("paced", json!({"rate": 50}), 0), ("narrow", json!({"rate": null, "concurrency": 3}), 20)]
    {
        let bot = MockBot::new(move |_| Act::index(0).after_ms(delay_ms));
        admin.post("/bots", json!({"name": name, "game": "nardy", "url": bot.url, "limits": limits})).await;
        let path = admin.round_robin(&[name, "random"], 8).await;
        admin.until("/status", |status| busy_workers(status) == 2).await;
        assert_no_faults(&assert_adds_up(&admin, &path, 8).await);
        match name {
            "paced" => bot.assert_paced(50.0, Duration::from_millis(200)),
            _ => assert!((2..=3).contains(&bot.most_at_once()), "{}", bot.most_at_once()),
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn new_secrets_headers_and_limits_reach_every_worker() {
    let cluster = Cluster::start();
    let server = server_without_worker(&cluster).await;
    let _workers = [worker(&server.database).await, worker(&server.database).await];
    change_everything_in_mid_match(&server.admin()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_bot_that_serves_one_connection_at_a_time_is_not_held_by_any_one_process() {
    let (cluster, bot) = (Cluster::start(), MockBot::one_connection_at_a_time());
    let server = server_without_worker(&cluster).await;
    let _workers = [worker(&server.database).await, worker(&server.database).await];
    let admin = server.admin();
    admin.post("/bots", json!({"name": "simple", "game": "nardy", "url": bot.url, "limits": {"rate": 100}})).await;
    let records = assert_adds_up(&admin, &admin.round_robin(&["simple", "random"], 8).await, 8).await;
    assert_no_faults(&records);
    assert_eq!(admin.post("/bots/simple/check", Value::Null).await["ok"], true);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_viewer_on_one_server_follows_a_match_played_on_another() {
    let (cluster, bot) = (Cluster::start(), fickle_bot());
    let watching = server_without_worker(&cluster).await;
    let admin = watching.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.create("/matches", json!({"game": "nardy", "players": ["ada", "random"]})).await;
    let events = admin.request("GET", &format!("{path}/events")).send().await.unwrap();
    let _playing = TestServer::on(watching.database.clone(), QUIET).await;
    let events = events.text().await.unwrap();
    assert_eq!(events.matches("event: turn").count(), admin.finished(&path).await["turns"].as_array().unwrap().len());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_installation_moves_from_sqlite_in_mid_tournament() {
    let (cluster, bot) = (Cluster::start(), fickle_bot());
    let mut old = TestServer::on(Arc::new(Database::sqlite()), QUIET).await;
    let ada = old.user("ada").await;
    ada.add_bot("mine", &bot.url).await;
    let done = old.admin().round_robin(&["mine", "heuristic"], 2).await;
    let before = assert_adds_up(&ada, &done, 2).await;
    let running = old.admin().round_robin(&["mine", "heuristic"], 12).await;
    after_more_calls(&bot, 40).await;
    let target = cluster.database().await;
    let copy = |from: &Database| botyard(&format!("database copy {} --database {}", target.url, from.url));
    copy(&old.database).fails(1, "stop that one first").await;
    old.stop(Signal::KILL).await;
    copy(&old.database).succeeds().await;
    copy(&old.database).fails(1, "empty").await;

    let new = TestServer::on(target, QUIET).await;
    let ada = new.with_token(ada.token.as_deref().unwrap());
    assert_eq!(ada.records_of(&done).await, before);
    assert_adds_up(&ada, &running, 12).await;
    ada.until("/bots/mine", |bot| bot["matches"] == 14).await;
    ada.post("/tokens", json!({"name": "ada", "password": PASSWORD})).await;
    new.user("bob").await.add_bot("newer", &bot.url).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_missing_worker_or_one_without_the_servers_networks_is_named_and_costs_no_bot_anything() {
    let (cluster, bot) = (Cluster::start(), MockBot::steady());
    let server = server_without_worker(&cluster).await;
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 2).await;
    assert_eq!(admin.get(&path).await["note"], "no worker is running");
    let mut narrow = botyard(&format!("worker --database {}", server.database.url)).spawn();
    assert!(narrow.word_after("this worker lacks the server's --allow-net ").await.starts_with("127.0.0.0/8"));
    narrow.signal(Signal::TERM);
    let _worker = worker(&server.database).await;
    assert_no_faults(&assert_adds_up(&admin, &path, 2).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_worker_says_that_it_lacks_the_servers_uploads() {
    let cluster = Cluster::start();
    let server = TestServer::on(cluster.database().await, "--no-worker --allow-uploads").await;
    assert!(
        worker(&server.database).await.printed().contains("the server has --allow-uploads and this worker does not")
    );
}
