//! The clock of a polling bot: it cannot be cheated, and the platform's delays are not on it.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Act, Api, Cluster, FaultyMachine, MockBot, QUIET, Reply, TestServer, eventually, with};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Starts a chess match in which the polling bot `raw` has Black, and gives its path. It has no drawn opening, after
/// which an early check could leave the bot a forced move, and so no decision.
async fn start_match(owner: &Api, settings: Value) -> String {
    owner.post("/bots", json!({"name": "raw", "game": "chess"})).await;
    owner.get("/me/turns?bot=raw").await;
    let form = json!({"game": "chess", "players": ["random", "raw"], "start": START, "settings": settings});
    owner.create("/matches", form).await
}

async fn fetch(owner: &Api) -> Value {
    owner.until("/me/turns?bot=raw&wait=5", |page| page["items"][0].is_object()).await["items"][0].take()
}

async fn answer(owner: &Api, path: &str, request: &Value) -> Reply {
    owner.send("POST", &format!("{path}/turns/{}", request["turn"]), json!({"index": 0})).await
}

async fn until_passed(since: Instant, ms: u64) {
    tokio::time::sleep_until((since + Duration::from_millis(ms)).into()).await;
}

async fn until_refused_as_unfetched(owner: &Api, path: &str, turn: u32) {
    eventually("the decision is waiting", async || {
        let reply = owner.send("POST", &format!("{path}/turns/{turn}"), json!({"index": 9_999})).await;
        assert_eq!(reply.status, 409, "{}", reply.text);
        reply.text.contains("has not been fetched").then_some(())
    })
    .await;
}

#[tokio::test]
async fn until_it_fetches_a_polling_bot_can_neither_see_its_position_nor_answer() {
    let server = TestServer::start().await;
    let (ada, stranger) = (server.user("ada").await, server.stranger());
    let path = start_match(&ada, json!({"move_ms": 60_000})).await;
    let mut events = stranger.request("GET", &format!("{path}/events")).send().await.unwrap();
    until_refused_as_unfetched(&ada, &path, 1).await;
    let offered = Instant::now();
    for viewer in [&ada, &stranger, &server.admin()] {
        assert_eq!(viewer.get(&path).await["turns"], json!([]));
        assert_eq!(viewer.get(&format!("{path}/frames")).await["turns"], json!([]));
        assert!(!viewer.page(&path).await.text.contains("<td>player</td>"));
    }
    let streamed = tokio::time::timeout(Duration::from_millis(1_200), events.chunk()).await;
    assert!(streamed.is_err(), "the stream gave {streamed:?}");

    let (before_fetch, request) = (Instant::now(), fetch(&ada).await);
    assert_eq!(
        stranger.get(&path).await["turns"][0]["move"],
        *request["board"]["moves"].as_array().unwrap().last().unwrap()
    );
    assert!(events.chunk().await.unwrap().unwrap().starts_with(b"event: turn"));
    answer(&ada, &path, &request).await.json();
    let in_hand = before_fetch.elapsed();
    until_refused_as_unfetched(&ada, &path, 3).await;
    let turn = &stranger.get(&path).await["turns"][1];
    assert!(
        turn["fault"].is_null() && turn["latency_ms"].as_f64().unwrap() <= in_hand.as_secs_f64() * 1e3 + 2.0,
        "{turn}"
    );
    assert!(u128::from(turn["waited_ms"].as_u64().unwrap()) + 2 >= (before_fetch - offered).as_millis(), "{turn}");
}

#[tokio::test]
async fn a_person_sees_their_own_move_before_the_bot_has_fetched() {
    let server = TestServer::start().await;
    let (ada, bob) = (server.user("ada").await, server.user("bob").await);
    ada.post("/bots", json!({"name": "raw", "game": "chess"})).await;
    ada.get("/me/turns?bot=raw").await;
    let path = bob.create("/matches", json!({"game": "chess", "players": ["me", "raw"]})).await;
    answer(&bob, &path, &bob.get("/me/turns?wait=60").await["items"][0]).await.json();
    let shown = async |viewer: &Api| viewer.get(&path).await["turns"].as_array().unwrap().len();
    assert_eq!((shown(&bob).await, shown(&ada).await), (1, 0));
}

#[tokio::test]
async fn a_tournament_hides_the_opening_from_a_polling_bot_and_the_last_move_from_a_called_one() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (admin, stranger) = (server.admin(), server.stranger());
    admin.post("/bots", json!({"name": "raw", "game": "chess"})).await;
    admin.post("/bots", json!({"name": "called", "game": "chess", "url": bot.url, "limits": {"concurrency": 8}})).await;
    bot.behave(|_| Act::Hang);
    admin.get("/me/turns?bot=raw").await;
    let form = json!({"game": "chess", "format": "gauntlet", "bots": ["raw", "called"], "matches_per_pair": 1});
    admin.create("/tournaments", with(form, json!({"openings": "1. e4 e5", "settings": {"move_ms": 600_000}}))).await;
    let listed = eventually("the match starts", async || stranger.all("/matches").await.pop()).await;
    let path = format!("/matches/{}", listed["id"].as_str().unwrap());
    until_refused_as_unfetched(&admin, &path, 0).await;
    let first_board = async || stranger.get(&format!("{path}/frames")).await["start"]["fen"].clone();
    assert_eq!((&listed["start"], &stranger.get(&path).await["start"]), (&Value::Null, &Value::Null));
    assert_eq!(first_board().await, START);

    let request = fetch(&admin).await;
    assert_eq!(first_board().await, request["board"]["fen"]);
    answer(&admin, &path, &request).await.json();
    assert_eq!(stranger.get(&path).await["turns"], json!([]));
}

#[tokio::test]
async fn an_answer_to_a_fetched_decision_is_accepted_after_a_crash() {
    let mut server = TestServer::start().await;
    let ada = server.user("ada").await;
    let path = start_match(&ada, json!({"move_ms": 60_000})).await;
    let request = fetch(&ada).await;
    server.restart(Signal::KILL).await;
    answer(&ada, &path, &request).await.json();
}

/// The bot answers at once, but to a server that stands still for longer than the move's time.
async fn answer_during_a_stall(server: &TestServer, owner: &Api, path: &str, stall_ms: u64) {
    let request = fetch(owner).await;
    server.process.signal(Signal::STOP);
    let wake_up = async {
        until_passed(Instant::now(), stall_ms).await;
        server.process.signal(Signal::CONT);
    };
    tokio::join!(answer(owner, path, &request), wake_up).0.json();
}

#[tokio::test]
async fn a_short_or_long_stall_of_the_server_is_not_charged_but_the_bots_own_delay_is() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let path = start_match(&ada, json!({"move_ms": 1_000, "bank_ms": 0, "fallback": "forfeit"})).await;
    for stall_ms in [1_800, 3_500] {
        answer_during_a_stall(&server, &ada, &path, stall_ms).await;
    }
    let request = fetch(&ada).await;
    let record = ada.finished(&path).await;
    assert_eq!(record["turns"][request["turn"].as_u64().unwrap() as usize]["fault"], "timeout");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_server_does_not_time_out_an_answer_that_waits_at_another() {
    let cluster = Cluster::start();
    // The first to start keeps the clocks.
    let keeper = TestServer::on(cluster.database().await, QUIET).await;
    let stalling = TestServer::on(keeper.database.clone(), &format!("{QUIET} --no-worker")).await;
    let ada = stalling.user("ada").await;
    let path = start_match(&ada, json!({"move_ms": 1_000, "bank_ms": 0, "fallback": "forfeit"})).await;
    for stall_ms in [1_800, 3_500] {
        answer_during_a_stall(&stalling, &ada, &path, stall_ms).await;
    }

    // A server that never comes back does not stop the clocks for good.
    fetch(&ada).await;
    stalling.process.signal(Signal::KILL);
    keeper.database.execute("UPDATE heartbeats SET beat_at = 0").await;
    let ada = keeper.with_token(ada.token.as_deref().unwrap());
    eventually("the bot times out", async || {
        ada.get("/me/turns?bot=raw").await;
        (ada.get(&path).await["result"]["reason"] == "forfeit").then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_server_whose_clock_is_fast_neither_takes_time_from_a_bot_nor_gives_it_any() {
    let (cluster, machine) = (Cluster::start(), FaultyMachine::new(7));
    let database = cluster.database().await;
    let fast = TestServer::on_machine(database.clone(), QUIET, &machine).await;
    let right = TestServer::on(database, QUIET).await;
    let at_right = right.user("ada").await;
    let at_fast = fast.with_token(at_right.token.as_deref().unwrap());
    let path = start_match(&at_right, json!({"move_ms": 5_000, "bank_ms": 0})).await;
    for (fetching, answering) in [(&at_right, &at_fast), (&at_fast, &at_right), (&at_right, &at_right)] {
        let request = fetch(fetching).await;
        until_passed(Instant::now(), 1_000).await;
        answer(answering, &path, &request).await.json();
        let number = request["turn"].as_u64().unwrap() as usize;
        let turn = at_right.until(&path, |record| record["turns"][number].is_object()).await["turns"][number].take();
        assert!((100.0..5_000.0).contains(&turn["latency_ms"].as_f64().unwrap()), "{turn}");
    }
}
