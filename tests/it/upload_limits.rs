//! What one owner's uploaded bots may take of a server, and which workers run them.

use serde_json::{Value, json};

use crate::postgres::worker;
use crate::support::code::{FIRST_MOVE_JS, code, launchers_and_bots};
use crate::support::{Cluster, Database, TestServer, WITH_UPLOADS, botyard, eventually, id_of};

fn thinking(ms: u32) -> String {
    format!(
        "export function chooseMove() {{ const start = performance.now(); while (performance.now() < start + {ms}); return 0; }}"
    )
}

#[tokio::test]
async fn an_owners_bots_stop_when_the_days_cpu_time_is_spent_and_go_on_the_next_day() {
    let server = TestServer::with(&format!("{WITH_UPLOADS} --daily-cpu-seconds 1")).await;
    let (ada, bob) = (server.user("ada").await, server.user("bob").await);
    ada.upload("hungry", "bot.js", &thinking(10)).await;
    bob.upload("modest", "bot.js", FIRST_MOVE_JS).await;
    let path = ada.round_robin(&["hungry", "random"], 50).await;
    let bot = ada
        .until("/bots/hungry", |bot| {
            bot["not_playing"]["cause"] == "out_of_cpu" && bot["today"]["owner_cpu_seconds"].as_f64() >= Some(1.0)
        })
        .await;
    assert_eq!(bot["today"]["owner_daily_cpu_seconds"], 1);
    let form = json!({"game": "nardy", "format": "round_robin", "bots": ["hungry", "modest"], "matches_per_pair": 2});
    assert_eq!(
        crate::support::column(&server.admin().post("/forecasts", form).await["bots"], "waits_for_tomorrow"),
        json!([true, false])
    );
    let trial = json!({"game": "nardy", "code": code("bot.js", FIRST_MOVE_JS)});
    ada.send("POST", "/trials", trial.clone()).await.refused(429, "used their 1 s of CPU time");
    bob.post("/trials", trial).await;
    let started = async || ada.all(&format!("/matches?tournament={}", id_of(&path))).await.len();
    let today = started().await;
    assert!(today <= 5, "{today}");

    ada.post("/bots/hungry/versions", json!({"code": code("bot.js", FIRST_MOVE_JS)})).await;
    server.database.execute("UPDATE cpu_usage SET day = day - 1").await;
    eventually("the tournament goes on", async || (started().await > today).then_some(())).await;
}

#[tokio::test]
async fn guests_spend_only_their_share_of_an_owners_cpu_time() {
    let server = TestServer::with(&format!("{WITH_UPLOADS} --daily-cpu-seconds 100")).await;
    let (ada, guest) = (server.user("ada").await, server.user("guest").await);
    ada.upload("hungry", "bot.js", &thinking(10)).await;
    ada.patch("/bots/hungry", json!({"guest_share": 0.005})).await;
    let form = json!({"game": "nardy", "players": ["hungry", "random"]});
    let refusal = eventually("the guest is refused", async || {
        let reply = guest.send("POST", "/matches", form.clone()).await;
        if reply.status != 201 {
            return Some(reply);
        }
        guest.finished(&format!("/matches/{}", reply.json()["id"].as_str().unwrap())).await;
        None
    });
    refusal.await.refused(429, "share of its owner's CPU time");
    ada.finished(&ada.create("/matches", form).await).await;
}

#[tokio::test]
async fn stored_code_is_limited_and_a_file_that_versions_share_counts_once() {
    let server = TestServer::with(&format!("{WITH_UPLOADS} --code-mib-per-user 1")).await;
    let ada = server.user("ada").await;
    let with_data = |comment: &str, letter: &str| json!({"files": [{"name": "bot.js", "text": format!("{FIRST_MOVE_JS} // {comment}")}, {"name": "data.txt", "text": letter.repeat(700_000)}]});
    ada.post("/bots", json!({"name": "big", "game": "nardy", "code": with_data("first", "a")})).await;
    ada.post("/bots/big/versions", json!({"code": with_data("second", "a")})).await;
    ada.send("POST", "/bots/big/versions", json!({"code": with_data("third", "b")}))
        .await
        .refused(409, "more than 1 MiB");
    assert_eq!(ada.get("/bots/big").await["version"], 2);
    ada.delete("/bots/big").await;
    ada.post("/bots", json!({"name": "next", "game": "nardy", "code": with_data("third", "b")})).await;
}

#[tokio::test]
async fn one_owners_crowd_of_matches_leaves_another_a_sandbox() {
    let server = TestServer::with(&format!("{WITH_UPLOADS} --sandboxes 1")).await;
    let (greedy, modest) = (server.user("greedy").await, server.user("modest").await);
    let names: Vec<_> = (0..8).map(|number| format!("slow{number}")).collect();
    for name in &names {
        greedy.upload(name, "bot.js", &thinking(3)).await;
    }
    modest.upload("quick", "bot.js", FIRST_MOVE_JS).await;
    let crowd = greedy.round_robin(&names.iter().map(String::as_str).collect::<Vec<_>>(), 50).await;
    let finished = async || greedy.all(&format!("/matches?tournament={}&status=finished", id_of(&crowd))).await.len();
    eventually("the crowd is playing", async || (finished().await > 0).then_some(())).await;

    let (before, path) =
        (finished().await, modest.create("/matches", json!({"game": "nardy", "players": ["quick", "random"]})).await);
    eventually("the other owner's match has finished", async || {
        let running =
            launchers_and_bots(server.process.id()).1.into_iter().filter(|&pid| !crate::support::code::has_ended(pid));
        // Two are playing, and two may be dying.
        assert!(running.count() <= 4);
        (modest.get(&path).await["status"] == "finished").then_some(())
    })
    .await;
    let passed = finished().await - before;
    assert!(passed < 10, "it waited for {passed} of the 16 matches that were ahead of it");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn only_workers_with_a_sandbox_take_uploaded_bots_and_a_copied_database_keeps_their_code() {
    let mut first = TestServer::on(Database::sqlite().into(), WITH_UPLOADS).await;
    first.admin().upload("mine", "bot.js", FIRST_MOVE_JS).await;
    first.stop(rustix::process::Signal::TERM).await;
    let cluster = Cluster::start();
    let database = cluster.database().await;
    botyard(&format!("database copy --database {} {}", first.database.url, database.url)).succeeds().await;

    let server = TestServer::on(database.clone(), &format!("{WITH_UPLOADS} --no-worker")).await;
    let (admin, _without_sandbox) = (server.admin(), worker(&database).await);
    assert_eq!(admin.get("/bots/mine/code").await["files"][0]["text"], FIRST_MOVE_JS);
    let path = admin.round_robin(&["mine", "random", "heuristic"], 4).await;
    admin.until(&path, |tournament| tournament["matches"]["finished"] == 4).await;
    assert_eq!(admin.get("/bots/mine").await["not_playing"]["cause"], "no_sandbox");

    let _with_sandbox =
        botyard(&format!("worker --allow-uploads --allow-net 127.0.0.0/8 --database {}", database.url)).spawn();
    admin.finished(&path).await;
    let records = admin.records_of(&path).await;
    let turns = records.iter().flat_map(|record| record["turns"].as_array().unwrap());
    assert!(records.len() == 12 && turns.map(|turn| &turn["fault"]).all(Value::is_null));
}
