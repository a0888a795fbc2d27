//! One user or visitor asks for all that they may, and others are still served.

use std::collections::HashSet;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use crate::support::{Act, Api, MockBot, QUIET, Reply, TestServer, botyard, column, eventually, id_of};

async fn slow_matches(api: &Api, count: u32) -> Vec<String> {
    let mut paths = Vec::new();
    for number in 0..count {
        let players = [5_000 - number, 4_900 - number].map(|ms| format!("engine:time={ms}"));
        paths.push(api.create("/matches", json!({"game": "chess", "players": players})).await);
    }
    paths
}

async fn until_none_is_played(server: &TestServer) {
    let is_idle = async || server.stranger().page("/metrics").await.text.contains("botyard_matches_playing 0\n");
    eventually("the worker has dropped every match", async || is_idle().await.then_some(())).await;
}

#[tokio::test]
async fn a_persons_opponent_moves_beside_a_hundred_long_searches_and_a_ban_ends_those() {
    let server = TestServer::start().await;
    let (greedy, ada, admin) = (server.user("greedy").await, server.user("ada").await, server.admin());
    let form = json!({"game": "chess", "format": "round_robin", "matches_per_pair": 100,
                      "bots": ["engine:time=4000", "engine:time=4001"]});
    let tournament = greedy.create("/tournaments", form).await;
    let in_person = greedy.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    let slow = slow_matches(&greedy, 99).await;
    admin.until("/status", |status| status["queue"]["playing"].as_u64() > Some(99)).await;

    // In order of arrival, this move would wait for over eight minutes of searches on two cores.
    let own = ada.create("/matches", json!({"game": "chess", "players": ["engine:level=1", "me"]})).await;
    ada.until("/me/turns", |turns| turns["items"][0]["match"] == id_of(&own)).await;

    admin.patch("/users/greedy", json!({"banned": true})).await;
    assert_eq!(column(&admin.get("/matches?status=running").await["items"], "id"), json!([id_of(&own)]));
    assert_eq!(admin.get(&slow[98]).await["status"], "cancelled");
    assert_eq!(admin.get(&in_person).await["result"]["winner"], 1);
    let ended = admin.until(&tournament, |tournament| !tournament["ended_at"].is_null()).await;
    assert_eq!((&ended["status"], &ended["note"]), (&json!("cancelled"), &json!("its organiser was banned")));
    until_none_is_played(&server).await;
}

#[tokio::test]
async fn an_administrator_cancels_any_unrated_match_and_no_rated_one() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    let path = slow_matches(&ada, 1).await.remove(0);
    ada.until(&path, |record| record["status"] == "running").await;
    for _ in 0..2 {
        let cancelled = admin.post(&format!("{path}/cancel"), Value::Null).await;
        assert_eq!((&cancelled["status"], &cancelled["result"]), (&json!("cancelled"), &Value::Null));
    }
    until_none_is_played(&server).await;

    admin.add_bot("slow", &bot.url).await;
    bot.behave(|_| Act::index(0).after_ms(500));
    let path = admin.create("/matches", json!({"game": "nardy", "players": ["slow", "random"]})).await;
    admin.until(&path, |record| record["turns"][0].is_object()).await;
    admin.post(&format!("{path}/cancel"), Value::Null).await;
    botyard("verify -").input(admin.get(&path).await.to_string()).succeeds().await;

    admin.round_robin(&["slow", "random"], 1).await;
    let rated = admin.until("/matches?bot=slow", |matches| matches["items"][0]["rated"] == true).await;
    let cancel = format!("/matches/{}/cancel", rated["items"][0]["id"].as_str().unwrap());
    admin.send("POST", &cancel, Value::Null).await.refused(409, "a rated match cannot be cancelled");
    let finished = ada.create("/matches", json!({"game": "nardy", "players": ["random", "random"]})).await;
    ada.finished(&finished).await;
    admin.send("POST", &format!("{finished}/cancel"), Value::Null).await.refused(409, "already ended");
}

#[tokio::test]
async fn a_large_tournament_plays_whatever_can_start_and_is_read_by_the_page() {
    let server = TestServer::start().await;
    let admin = server.admin();
    // Polling bots that never connect: of 2,211 meetings only the one between the built-in players can start.
    let mut bots: Vec<_> = (0..65).map(|number| format!("away{number}")).collect();
    for name in &bots {
        admin.post("/bots", json!({"name": name, "game": "nardy"})).await;
    }
    bots.splice(30..30, ["random".to_owned(), "heuristic".to_owned()]);
    let path = admin.round_robin(&bots.iter().map(String::as_str).collect::<Vec<_>>(), 4).await;
    let tournament = admin.until(&path, |tournament| tournament["matches"]["finished"] == 4).await;
    let wins = |row: &Value| row["wins"].as_u64().unwrap();
    assert_eq!(tournament["standings"].as_array().unwrap().iter().map(wins).sum::<u64>(), 4);
    assert!(tournament["note"].as_str().unwrap().contains("is not connected"));

    let meetings = admin.all(&format!("{path}/meetings?limit=500")).await;
    let pairs: HashSet<_> =
        meetings.iter().map(|meeting| &meeting["bots"]).filter(|bots| bots[1].is_string()).collect();
    assert_eq!(pairs.len(), 67 * 66 / 2);
    let played = meetings.iter().position(|meeting| meeting["finished"] == 4).unwrap();
    assert!(played > 512, "meeting {played} lies within what one pass reads");
    assert!(admin.page(&path).await.text.contains("Pairings"));

    admin.delete(&format!("{path}/entries/away0")).await;
    let standings = admin.get(&path).await["standings"].clone();
    assert!(standings.as_array().unwrap().iter().any(|row| row["withdrawn"] == true), "the table is out of date");
}

/// Sends a request from this loopback address, and gives the connection and the start of the reply.
async fn open(server: &TestServer, from: &str, path: &str, header: &str) -> (TcpStream, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(2_048).unwrap();
    socket.bind(format!("{from}:0").parse().unwrap()).unwrap();
    let mut stream = socket.connect(server.url.trim_start_matches("http://").parse().unwrap()).await.unwrap();
    stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: botyard\r\n{header}\r\n").as_bytes()).await.unwrap();
    let mut reply = vec![0; 12];
    stream.read_exact(&mut reply).await.unwrap();
    if reply.ends_with(b"429") {
        stream.read_to_end(&mut reply).await.unwrap();
    }
    (stream, String::from_utf8(reply).unwrap())
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn each_address_and_user_has_a_limit_on_streams_and_connections() {
    let mut server = TestServer::with(&format!("{QUIET} --streams-per-client 3")).await;
    let ada = server.user("ada").await;
    let path = ada.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    let (events, as_ada) =
        (format!("/api/v1{path}/events"), format!("authorization: Bearer {}\r\n", ada.token.unwrap()));
    let mut held = Vec::new();
    for (from, header) in [("127.0.0.2", ""), ("127.0.0.3", &as_ada)].repeat(3) {
        let (stream, reply) = open(&server, from, &events, header).await;
        assert_eq!(reply, "HTTP/1.1 200");
        held.push(stream);
    }
    assert!(open(&server, "127.0.0.2", &events, "").await.1.contains("the address 127.0.0.2 has 3 event streams"));
    assert!(open(&server, "127.0.0.4", "/api/v1/me/turns?wait=9", &as_ada).await.1.contains("the user ada has 3"));
    assert_eq!(open(&server, "127.0.0.4", &events, "").await.1, "HTTP/1.1 200");
    assert_eq!(open(&server, "127.0.0.2", "/healthz", "").await.1, "HTTP/1.1 200");
    assert_eq!(server.process.word_after("more are refused: the address ").await, "127.0.0.2");
    held.clear();
    eventually("a place is free", async || {
        open(&server, "127.0.0.2", &events, "").await.1.ends_with("200").then_some(())
    })
    .await;

    for _ in 0..64 {
        held.push(open(&server, "127.0.0.5", "/healthz", "").await.0);
    }
    assert!(open(&server, "127.0.0.5", "/healthz", "").await.1.contains("has 64 connections open"));
    assert_eq!(open(&server, "127.0.0.6", "/healthz", "").await.1, "HTTP/1.1 200");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn an_address_has_a_limit_on_exports_that_it_does_not_read() {
    let server = TestServer::start().await;
    let admin = server.admin();
    // Enough that an export does not fit into the buffers of a connection.
    admin.finished(&admin.round_robin(&["random", "heuristic"], 800).await).await;
    let mut held = Vec::new();
    for _ in 0..8 {
        held.push(open(&server, "127.0.0.2", "/api/v1/export", "").await.0);
    }
    assert!(open(&server, "127.0.0.2", "/api/v1/export", "").await.1.contains("has 8 exports open"));
    assert_eq!(open(&server, "127.0.0.3", "/api/v1/export", "").await.1, "HTTP/1.1 200");
}

#[tokio::test]
async fn headers_are_held_to_64_kib() {
    let server = TestServer::start().await;
    let with_header =
        |bytes: usize| Reply::to(server.stranger().request("GET", "/games").header("x-long", "a".repeat(bytes)));
    assert_eq!(with_header(65_000).await.status, 200);
    for bytes in [65_536, 70_000] {
        with_header(bytes).await.refused(431, "over 64 KiB");
    }
}
