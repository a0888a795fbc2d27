//! Transactions that run side by side on PostgreSQL.

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use crate::postgres::worker;
use crate::support::{Act, Api, Cluster, Database, MockBot, QUIET, TestServer, eventually};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_polling_decision_needs_no_lock_but_its_own_match() {
    let cluster = Cluster::start();
    let server = TestServer::on(cluster.database().await, QUIET).await;
    let ada = server.user("ada").await;
    for name in ["white", "black"] {
        ada.post("/bots", json!({"name": name, "game": "chess"})).await;
        ada.get(&format!("/me/turns?bot={name}")).await;
    }
    let form = json!({"game": "chess", "players": ["white", "black"], "settings": {"move_ms": 60_000},
                      "start": "4k3/8/8/8/8/8/8/R3K3 w - - 96 80"});
    let path = ada.create("/matches", form).await;
    ada.until(&path, |record| record["status"] == "running").await;
    let mut other = PgConnection::connect(&server.database.url).await.unwrap();
    let hold = "BEGIN; SELECT pg_advisory_xact_lock(x'626F7479'::int, number) FROM generate_series(1, 3) number;
                SELECT FROM users FOR NO KEY UPDATE; SELECT FROM games FOR UPDATE; SELECT FROM versions FOR UPDATE;
                LOCK usage, meetings, tournament_counts, pair_results IN EXCLUSIVE MODE";
    sqlx::raw_sql(hold).execute(&mut other).await.unwrap();
    for (turn, name) in ["white", "black", "white", "black"].into_iter().enumerate() {
        assert_eq!(ada.get(&format!("/me/turns?bot={name}&wait=60")).await["items"][0]["turn"], turn);
        ada.post(&format!("{path}/turns/{turn}"), json!({"index": 0, "note": "a note"})).await;
    }
    assert_eq!(ada.get(&path).await["status"], "finished");
    // A result that is not in the tallies yet has still used its calls.
    assert_eq!(server.database.number("SELECT count(*) FROM pending_results").await, Some(1.0));
    assert_eq!(ada.get("/bots/white").await["today"]["calls"], 2);
    other.close().await.unwrap();
    assert_eq!(ada.until("/bots/white", |bot| bot["decisions"] == 2).await["today"]["calls"], 2);
}

/// Each query counts the rows of a tally that differ from a recount.
const RECOUNTS: [&str; 4] = [
    "SELECT count(*) FROM meetings g, LATERAL (
         SELECT count(*) AS started, count(*) FILTER (WHERE status = 'cancelled') AS unplayed,
                count(*) FILTER (WHERE (result::json->>'winner')::int = swapped) AS wins
         FROM matches WHERE meeting_id = g.id) m
     WHERE (g.planned, g.started, g.finished, g.unplayed, coalesce((score::json->'wins'->>0)::int, 0))
        <> (m.started, m.started, m.started, m.unplayed, m.wins)",
    "SELECT count(*) FROM (
         SELECT tournament_id, count(*), sum(planned), sum(started), sum(finished), sum(unplayed) FROM meetings GROUP BY 1
         EXCEPT SELECT tournament_id, meetings, planned, started, finished, unplayed FROM tournament_counts) wrong",
    "SELECT count(*) FROM pair_results FULL JOIN (
         SELECT least(version_a, version_b) AS version_a, greatest(version_a, version_b) AS version_b, count(*) AS played,
                count(*) FILTER (WHERE ((result::json->>'winner')::int = 0) = (version_a < version_b)) AS won
         FROM matches WHERE rated = 1 AND status = 'finished' GROUP BY 1, 2) m USING (version_a, version_b)
     WHERE (wins_a, wins_a + wins_b + draws) IS DISTINCT FROM (won, played)",
    "SELECT count(*) FROM tournaments t WHERE ended_at IS NULL OR EXISTS (
         SELECT 1 FROM entries WHERE tournament_id = t.id GROUP BY entrant HAVING count(*) > 1)",
];

/// A request may lose a race and be refused, but it must not fail.
async fn attempt(api: &Api, method: &str, path: &str, body: Value) -> Value {
    let reply = api.send(method, path, body).await;
    assert!(reply.status < 500, "{method} {path}: {} {}", reply.status, reply.text);
    serde_json::from_str(&reply.text).unwrap_or_default()
}

async fn meddle(api: Api, own: String, url: &str, tournaments: &[String], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let bot = json!({"name": own, "game": "nardy", "url": url, "limits": {"rate": null, "concurrency": 8}});
    api.post("/bots", bot.clone()).await;
    for step in 0..40 {
        // The first steps enter tournaments, so that the later ones have matches to disturb.
        let (tournament, action) = match tournaments.get(step) {
            Some(tournament) => (tournament, 0),
            None => (&tournaments[random.usize(..tournaments.len())], random.u8(..14)),
        };
        let (method, path, body) = match action {
            0..=3 => ("POST", format!("{tournament}/entries"), json!({"bot": own})),
            4..=5 => ("DELETE", format!("{tournament}/entries/{own}"), Value::Null),
            6..=7 => (
                "POST",
                "/matches".to_owned(),
                json!({"game": "nardy", "players": [own, format!("bot{}", random.u8(..6))]}),
            ),
            8 => ("POST", format!("/bots/{own}/versions"), json!({})),
            9 => ("PATCH", format!("/bots/{own}"), json!({"guest_share": 1})),
            10 => ("POST", format!("/bots/{own}/check"), Value::Null),
            11 => ("DELETE", format!("/bots/{own}"), Value::Null),
            _ => ("POST", "/bots".to_owned(), bot.clone()),
        };
        attempt(&api, method, &path, body).await;
    }
}

async fn until_all_is_counted(database: &Database) {
    let open = "SELECT (SELECT count(*) FROM queue) + (SELECT count(*) FROM pending_results)
                + (SELECT count(*) FROM tournaments WHERE ended_at IS NULL)";
    eventually("everything has ended", async || (database.number(open).await == Some(0.0)).then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn entries_withdrawals_and_finishes_at_once_leave_tallies_equal_to_a_recount() {
    let (cluster, bot) = (Cluster::start(), MockBot::new(|_| Act::body(r#"{"index":0,"note":"a note"}"#)));
    let database = cluster.database().await;
    let flags = "--allow-net 127.0.0.0/8 --no-analysis";
    let mut servers = [TestServer::on(database.clone(), flags).await, TestServer::on(database.clone(), QUIET).await];
    let mut workers = [worker(&database).await, worker(&database).await];
    let admin = servers[0].admin();
    let mut tournaments = Vec::new();
    for format in ["round_robin", "swiss", "knockout", "round_robin", "gauntlet", "round_robin"] {
        let form = json!({"game": "nardy", "format": format, "bots": ["random", "heuristic"], "matches_per_pair": 4,
                          "closes_at": "2999-01-01T00:00Z"});
        tournaments.push(admin.create("/tournaments", form).await);
    }
    let mut users = Vec::new();
    for number in 0..6 {
        users.push(servers[number % 2].user(&format!("user{number}")).await);
    }
    let meddling =
        (0..).zip(users).map(|(number, api)| meddle(api, format!("bot{number}"), &bot.url, &tournaments, number));
    let organising = async {
        for (number, tournament) in tournaments.iter().enumerate() {
            admin.until(tournament, |open| number > 0 || open["entrants"].as_u64() >= Some(5)).await;
            admin.post(&format!("{tournament}/start"), Value::Null).await;
            admin.until(tournament, |running| running["matches"]["finished"] != 0).await;
        }
        attempt(&admin, "POST", &format!("{}/cancel", tournaments[5]), Value::Null).await;
        admin.patch("/users/user5", json!({"banned": true})).await;
    };
    tokio::join!(join_all(meddling), organising);
    // Otherwise the ladder would never stop.
    for bot in admin.all("/bots").await {
        admin.patch(&format!("/bots/{}", bot["name"].as_str().unwrap()), json!({"paused": true})).await;
    }
    until_all_is_counted(&database).await;

    assert!(database.number("SELECT count(*) FROM matches WHERE rated = 1").await > Some(24.0));
    for recount in RECOUNTS {
        assert_eq!(database.number(recount).await, Some(0.0), "{recount}");
    }
    let records = admin.get("/export?format=json").await;
    let turns = records.as_array().unwrap().iter().flat_map(|record| record["turns"].as_array().unwrap());
    let decisions = turns.filter(|turn| turn["latency_ms"].is_number()).count() as f64;
    let counted = "SELECT sum(value::int) FROM versions, json_each_text(conduct::json->'latencies')";
    assert_eq!(database.number(counted).await, Some(decisions));
    // A session reports its deadlocks by the time it ends.
    for process in servers.iter_mut().map(|server| &mut server.process).chain(&mut workers) {
        process.signal(Signal::TERM);
        process.exit_code().await;
        assert!(!process.printed().contains("the database failed"), "{}", process.printed());
    }
    assert_eq!(database.number("SELECT sum(deadlocks) FROM pg_stat_database").await, Some(0.0));
}
