//! Nothing that a member does after the deadline changes the code that plays the final.

use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::code::code;
use crate::support::contests::{PERFECT, TIMID};
use crate::support::{Api, Cluster, Database, TestServer, WITH_UPLOADS, column, eventually, id_of};

const NAMES: [&str; 4] = ["uploader", "remover", "pauser", "rival"];

/// The first three play perfectly, and would lose to the last if anything that they do later counted.
async fn class(server: &TestServer, matches_per_pair: u32) -> (Api, String, Vec<Api>) {
    let teacher = server.organiser("teacher").await;
    let contest =
        teacher.contest(json!({"final": {"format": "round_robin", "matches_per_pair": matches_per_pair}})).await;
    let mut members = Vec::new();
    for name in NAMES {
        members.push(server.entrant(&contest, name, if name == "rival" { TIMID } else { PERFECT }).await);
    }
    (teacher, contest, members)
}

async fn tamper(contest: &str, members: &[Api]) {
    let added = members[0].new_code("uploader", TIMID).await;
    assert_eq!(added["version"], 2);
    members[0]
        .send("POST", &format!("{contest}/entries"), json!({"bot": "uploader", "late": true}))
        .await
        .refused(409, "version 1 of uploader is pinned");
    members[1].delete("/bots/remover").await;
    members[1].upload_nim("remover", TIMID).await;
    members[2].patch("/bots/pauser", json!({"paused": true})).await;
    members[2].send("DELETE", &format!("{contest}/entries/pauser"), Value::Null).await.refused(409, "is pinned");
    members[2].send("DELETE", &format!("{contest}/members/me"), Value::Null).await.refused(409, "is pinned");
}

async fn assert_untouched(teacher: &Api, contest: &str, matches_per_pair: u32) {
    let final_path = teacher.finished_final(contest).await;
    let grades = teacher.grades(contest).await;
    // Perfect players share their matches, and win all against the rival.
    let points = (2 * matches_per_pair).to_string();
    assert_eq!(
        (column(&grades, "points"), column(&grades, "version")),
        (json!([points, points, points, "0"]), json!(["1", "1", "1", "1"]))
    );
    let records = teacher.all(&format!("/matches?limit=500&tournament={}", id_of(&final_path))).await;
    assert!(
        records
            .iter()
            .all(|record| record["result"]["reason"] != "walkover" && record["result"]["reason"] != "forfeit")
    );
    assert_eq!(
        teacher.get(&format!("/bots/remover/code?contest={}", id_of(contest))).await["files"][0]["text"],
        PERFECT
    );
    assert_eq!(
        teacher.send("GET", "/bots/remover/code", Value::Null).await.status,
        403,
        "the new bot of that name was never entered"
    );
}

#[tokio::test]
async fn changes_in_the_middle_of_the_final_do_not_reach_it() {
    let mut server = TestServer::with(WITH_UPLOADS).await;
    let (teacher, contest, members) = class(&server, 60).await;
    let started = teacher.post(&format!("{contest}/close"), json!({})).await;
    let final_path = format!("/tournaments/{}", started["tournament"].as_str().unwrap());
    tamper(&contest, &members).await;
    members[2].send("DELETE", &format!("{final_path}/entries/pauser"), Value::Null).await.refused(409, "only a ruling");
    server.restart(Signal::KILL).await;
    assert_untouched(&teacher, &contest, 60).await;
    teacher
        .post(&format!("{final_path}/rulings"), json!({"action": "replay", "bot": "remover", "reason": "Again"}))
        .await;
    assert_untouched(&teacher, &contest, 60).await;
}

#[tokio::test]
async fn entries_are_pinned_by_the_clock_even_if_no_job_has_run_since_the_deadline() {
    let mut server = TestServer::with(WITH_UPLOADS).await;
    let (teacher, contest, members) = class(&server, 2).await;
    // The deadline passes while the server is down. After the restart, the missing column keeps it from starting the final.
    server.stop(Signal::KILL).await;
    server
        .database
        .execute("UPDATE contests SET closes_at = created_at + 1; ALTER TABLE entries RENAME COLUMN late TO away")
        .await;
    server.resume().await;
    tamper(&contest, &members).await;
    assert_eq!(teacher.get(&contest).await["status"], "open");
    server.stop(Signal::KILL).await;
    server.database.execute("ALTER TABLE entries RENAME COLUMN away TO late").await;
    server.resume().await;
    assert_untouched(&teacher, &contest, 2).await;
}

/// Uploads version after version until the deadline has passed, and gives the last of which the server did not say
/// that it came too late.
async fn upload_across_the_deadline(member: Api, bot: &str) -> Value {
    let mut in_time = json!(1);
    for number in 2.. {
        let source = code("bot.js", &format!("{PERFECT} // {number}"));
        let reply = eventually("an upload is taken", async || {
            Some(member.send("POST", &format!("/bots/{bot}/versions"), json!({"code": source})).await)
                .filter(|reply| reply.status != 429)
        });
        let added = reply.await.json();
        if added["check"]["advice"].to_string().contains(&format!("has passed, so version {in_time} plays there")) {
            break;
        }
        in_time = added["version"].clone();
    }
    in_time
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn with_several_servers_the_final_has_the_last_version_that_was_in_time() {
    let cluster = Cluster::start();
    let database: Arc<Database> = cluster.database().await;
    let (first, second) =
        (TestServer::on(database.clone(), WITH_UPLOADS).await, TestServer::on(database, WITH_UPLOADS).await);
    let (teacher, contest, members) = class(&first, 2).await;
    // A bot that never fetches its turns keeps the final from ending before the late uploads have been answered.
    let absent = first.user("absent").await;
    absent.post("/bots", json!({"name": "absent", "game": "nim"})).await;
    absent.post(&format!("{contest}/members"), json!({})).await;
    absent.post(&format!("{contest}/entries"), json!({"bot": "absent"})).await;
    let through = |member: &Api, server: &TestServer| Api { server: server.url.clone(), ..member.clone() };
    let close_on_both = async {
        members[0].until("/bots/uploader", |bot| bot["version"].as_u64() > Some(3)).await;
        let (close, elsewhere) = (format!("{contest}/close"), through(&teacher, &second));
        let (one, other) =
            tokio::join!(teacher.send("POST", &close, json!({})), elsewhere.send("POST", &close, json!({})));
        assert_eq!([one.status.min(other.status), one.status.max(other.status)], [200, 409]);
    };
    let (uploader, pauser, ()) = tokio::join!(
        upload_across_the_deadline(through(&members[0], &second), "uploader"),
        upload_across_the_deadline(through(&members[2], &first), "pauser"),
        close_on_both
    );
    through(&members[1], &second).delete("/bots/remover").await;
    through(&members[2], &second).patch("/bots/pauser", json!({"paused": true})).await;
    absent.delete("/bots/absent").await;
    teacher.finished(&contest).await;
    let grades = teacher.grades(&contest).await;
    assert_eq!(column(&grades, "version"), json!([uploader.to_string(), "1", pauser.to_string(), "1", "1"]));
    assert_eq!(column(&grades, "points"), json!(["6", "6", "6", "2", "0"]));
    assert_eq!(teacher.all("/tournaments").await.len(), 1);
}
