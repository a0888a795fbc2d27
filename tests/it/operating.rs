//! What an operator relies on: health checks, metrics, the machine's limits, and how much is kept.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::durability::{after_more_calls, assert_adds_up, assert_no_faults, fickle_bot};
use crate::support::{Act, Api, Database, MockBot, QUIET, TestServer, botyard, column, eventually};

const DAY_MS: u64 = 86_400_000;

pub async fn metric(api: &Api, name: &str) -> f64 {
    let metrics = api.page("/metrics").await.text;
    metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or_else(|| panic!("{metrics}"))
}

pub async fn until_health_is(api: &Api, status: u16) {
    eventually(&format!("/healthz gives {status}"), async || {
        (api.page("/healthz").await.status == status).then_some(())
    })
    .await;
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_full_disk_shows_in_the_health_check_and_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    // With this signal ignored, a write past the limit on a file's size fails as on a full disk.
    let (server, bot) = (TestServer::after_shell(Database::sqlite(), "trap '' XFSZ").await, fickle_bot());
    let limit_files_to = |current| {
        let server = Pid::from_raw(server.process.id() as i32);
        prlimit(server, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    };
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 8).await;
    after_more_calls(&bot, 20).await;
    assert_eq!(metric(&admin, "botyard_database_up").await, 1.0);
    limit_files_to(Some(4_096));
    until_health_is(&admin, 503).await;
    admin.page("/healthz").await.refused(503, "disk is full");
    assert_eq!(metric(&admin, "botyard_database_up").await, 0.0);
    limit_files_to(None);
    until_health_is(&admin, 200).await;
    assert_no_faults(&assert_adds_up(&admin, &path, 8).await);
}

#[tokio::test]
async fn a_low_limit_on_open_files_slows_play_and_wastes_no_call() {
    let (server, bot) = (TestServer::after_shell(Database::new().await, "ulimit -n 300").await, MockBot::steady());
    let admin = server.admin();
    let limits = json!({"rate": null, "concurrency": null, "daily_calls": null});
    admin.post("/bots", json!({"name": "ada", "game": "chess", "url": bot.url, "limits": limits})).await;
    bot.behave(|_| Act::index(0).after_ms(200));
    // Four plies before the fifty-move rule ends each match.
    let form = json!({"game": "chess", "format": "round_robin", "bots": ["ada", "random"], "matches_per_pair": 450,
                      "openings": "4k3/8/8/8/8/8/8/R3K3 w - - 96 80", "settings": {"move_ms": 60_000}});
    assert_no_faults(&assert_adds_up(&admin, &admin.create("/tournaments", form).await, 450).await);
    assert_eq!(admin.get("/bots/ada").await["today"]["calls"], bot.call_count());
    let logged = server.process.printed();
    assert!(logged.contains("the limit of 300 open files allows 41 matches"), "{logged}");
    assert!(!logged.contains("Too many open files"), "{logged}");
}

#[tokio::test]
async fn a_match_that_rests_after_a_429_is_not_counted_as_waiting_for_a_worker() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    bot.behave(|_| Act::reply(429, "retry-after: 500\r\n", ""));
    admin
        .create("/matches", json!({"game": "nardy", "players": ["ada", "ada"], "settings": {"wait_ms": 600_000}}))
        .await;
    assert_eq!(
        admin.until("/status", |status| status["queue"]["resting"] == 1).await["queue"]["waiting_for_worker"],
        0
    );
    assert_eq!(metric(&admin, r#"botyard_queue{state="resting"}"#).await, 1.0);
}

#[tokio::test]
async fn without_analysis_only_the_newest_matches_wait_for_it_and_the_size_is_measured() {
    let mut server = TestServer::start().await;
    let admin = server.admin();
    let empty = metric(&admin, "botyard_database_bytes").await;
    admin.finished(&admin.round_robin(&["random", "heuristic"], 1_100).await).await;
    let growth_per_match = (metric(&admin, "botyard_database_bytes").await - empty) / 1_100.0;
    assert!((500.0..20_000.0).contains(&growth_per_match), "{growth_per_match}");
    server.restart(Signal::TERM).await;
    let oldest = async || server.database.number("SELECT min(match_id) FROM unjudged").await;
    eventually("the queue is shortened", async || (oldest().await == Some(101.0)).then_some(())).await;
}

#[tokio::test]
async fn old_ladder_matches_lose_their_turns_and_nothing_else() {
    let (mut ladder, bot) = (TestServer::with("--allow-net 127.0.0.0/8 --no-analysis").await, MockBot::steady());
    let admin = ladder.admin();
    admin.finished(&admin.round_robin(&["random", "heuristic"], 2).await).await;
    admin.add_bot("ada", &bot.url).await;
    admin.until("/bots/ada", |bot| bot["matches"].as_u64() >= Some(4)).await;
    admin.patch("/bots/ada", json!({"paused": true})).await;
    let waiting = async || {
        ladder.database.number("SELECT (SELECT count(*) FROM queue) + (SELECT count(*) FROM pending_results)").await
    };
    eventually("every match is counted", async || (waiting().await == Some(0.0)).then_some(())).await;
    let export = async |api: &Api| api.get("/export?format=json").await.as_array().unwrap().clone();
    let before = export(&admin).await;
    ladder.stop(Signal::TERM).await;
    ladder
        .database
        .execute(&format!("UPDATE matches SET created_at = created_at - {} WHERE id <= 4", 8 * DAY_MS))
        .await;

    let server = TestServer::on(ladder.database.clone(), &format!("{QUIET} --keep-ladder-turns 7d")).await;
    let (admin, old) = (server.admin(), format!("/matches/{}", before[2]["id"].as_str().unwrap()));
    admin.until(&old, |record| record.get("turns").is_none()).await;
    let after = export(&admin).await;
    let without_turns: Vec<_> = (0..after.len()).filter(|&index| after[index].get("turns").is_none()).collect();
    assert_eq!(without_turns, [2, 3]);
    assert_eq!(column(&json!(after), "result"), column(&json!(before), "result"));
    admin.until("/bots/ada", |bot| bot["matches"] == before.len() - 2).await;
    assert!(admin.page(&old).await.text.contains("no longer kept"));
    admin.send("GET", &format!("{old}/analysis"), Value::Null).await.refused(409, "no longer kept");
    admin.send("GET", &format!("{old}/pgn"), Value::Null).await.refused(409, "no longer kept");
    assert!(!admin.all("/bots/ada/calls?limit=500").await.is_empty());

    let since = |time: &str| botyard(&format!("export --since {time} --server {}", server.url));
    assert_eq!(since("7d").succeeds().await.lines().count(), before.len() - 4);
    assert_eq!(since("2020-01-01").succeeds().await.lines().count(), before.len());
    assert_eq!(since("2999-01-01T00:00+03:00").succeeds().await, "");
    since("yesterday").fails(2, "a span such as 12h or 7d").await;
}
