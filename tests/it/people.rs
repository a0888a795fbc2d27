//! People's matches through the API, and live events.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Api, MockBot, QUIET, Reply, TestServer, botyard, id_of};

/// Answers index 0 for each of `people` until the match is over.
async fn play_out(people: &[&Api], path: &str) -> Value {
    loop {
        let record = people[0].get(path).await;
        if record["status"] == "finished" {
            return record;
        }
        for person in people {
            for request in person.all("/me/turns").await {
                person.post(&format!("{path}/turns/{}", request["turn"]), json!({"index": 0})).await;
            }
        }
    }
}

#[tokio::test]
async fn a_persons_move_is_stored_before_it_is_acknowledged_and_counts_once() {
    let mut server = TestServer::with(&format!("{QUIET} --lease-seconds 2")).await;
    let ada = server.user("ada").await;
    let path = ada.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    let request = ada.get("/me/turns?wait=60").await["items"][0].clone();
    assert_eq!((&request["match"], &request["turn"]), (&json!(id_of(&path)), &json!(0)));
    let answer =
        async |turn: u32, index: i32| ada.send("POST", &format!("{path}/turns/{turn}"), json!({"index": index})).await;
    answer(0, 20).await.refused(422, "answer 0 to 19");
    answer(2, 0).await.refused(409, "has not come yet");
    answer(0, 3).await.json();
    server.restart(Signal::KILL).await;

    assert_eq!(ada.get(&path).await["turns"][0]["move"], request["steps"][3]);
    answer(0, 3).await.json();
    answer(0, 4).await.refused(409, "already played");
    assert_eq!(ada.get("/me/turns?wait=60").await["items"][0]["turn"], 2);
    answer(1, 0).await.refused(409, "not yours");
    let resigned = ada.post(&format!("{path}/resign"), Value::Null).await;
    assert_eq!(resigned["result"], json!({"winner": 1, "points": [0, 1], "reason": "resignation"}));
    botyard("verify -").input(resigned.to_string()).succeeds().await;
    answer(2, 0).await.refused(409, "ended");
}

#[tokio::test]
async fn two_people_meet_in_the_lobby_and_a_viewer_gets_every_turn_in_order() {
    let server = TestServer::start().await;
    let (ada, bob, stranger) = (server.user("ada").await, server.user("bob").await, server.stranger());
    let offer = ada.create("/offers", json!({"game": "nardy"})).await;
    assert_eq!(
        (stranger.all("/offers?game=nardy").await.len(), stranger.all("/offers?game=chess").await.len()),
        (1, 0)
    );
    let path = format!("/matches/{}", bob.post(&format!("{offer}/join"), Value::Null).await["id"].as_str().unwrap());
    assert_eq!((&ada.get(&offer).await["match"], stranger.all("/offers").await.len()), (&json!(id_of(&path)), 0));
    let live = stranger.request("GET", &format!("{path}/events")).send().await.unwrap();
    // A viewer that never reads must hold nothing up.
    let _stuck = stranger.request("GET", &format!("{path}/events")).send().await.unwrap();
    let record = play_out(&[&ada, &bob], &path).await;

    let ids = |events: &str| {
        events.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect::<Vec<usize>>()
    };
    let (events, turns) = (live.text().await.unwrap(), record["turns"].as_array().unwrap().len());
    assert_eq!((ids(&events), events.matches("event: end").count()), ((0..turns).collect(), 1));
    let resumed = Reply::to(stranger.request("GET", &format!("{path}/events")).header("last-event-id", "9")).await.text;
    assert_eq!(ids(&resumed), (10..turns).collect::<Vec<_>>());
    let last_id = events.lines().rfind(|line| line.starts_with("id: ")).unwrap().trim_start_matches("id: ");
    let again = Reply::to(stranger.request("GET", &format!("{path}/events")).header("last-event-id", last_id)).await;
    assert_eq!((again.status, again.text.as_str()), (204, ""));
    assert_eq!(record["rated"], false);
}

#[tokio::test]
async fn a_match_left_alone_is_abandoned() {
    let server = TestServer::with(&format!("{QUIET} --abandon-seconds 1")).await;
    let ada = server.user("ada").await;
    let path = ada.create("/matches", json!({"game": "nardy", "players": ["random", "me"]})).await;
    assert_eq!(ada.finished(&path).await["result"], json!({"winner": 0, "points": [2, 0], "reason": "abandoned"}));
}

#[tokio::test]
async fn the_duty_bot_follows_each_persons_results_within_bounds() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, bob, admin) = (server.user("ada").await, server.user("bob").await, server.admin());
    let challenge = async |person: &Api| {
        let created = person.post("/games/chess/duty", json!({"seat": 0})).await;
        (format!("/matches/{}", created["id"].as_str().unwrap()), created)
    };
    for level in [3, 2, 1, 1] {
        let (path, created) = challenge(&ada).await;
        assert_eq!(
            (&created["duty_level"], &created["players"][1]),
            (&json!(level), &json!(format!("engine:level={level}")))
        );
        ada.post(&format!("{path}/resign"), Value::Null).await;
    }

    admin.post("/bots", json!({"name": "house", "game": "chess", "url": bot.url})).await;
    admin.patch("/games/chess", json!({"duty_bot": "house"})).await;
    let ((_, at_one), (path, at_three)) = (challenge(&ada).await, challenge(&bob).await);
    assert!(
        at_three["players"][1] == "house"
            && at_three["settings"]["move_ms"].as_u64() > at_one["settings"]["move_ms"].as_u64().map(|ms| 2 * ms)
    );
    admin.delete("/bots/house").await;
    assert_eq!(
        (&bob.get(&path).await["result"]["winner"], &challenge(&bob).await.1["duty_level"]),
        (&json!(0), &json!(4))
    );
}

#[tokio::test]
async fn an_export_of_every_game_as_pgn_passes_over_nardy() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    for game in ["nardy", "chess"] {
        let path = ada.create("/matches", json!({"game": game, "players": ["me", "random"]})).await;
        ada.post(&format!("{path}/resign"), Value::Null).await;
    }
    let pgn = ada.send("GET", "/export?format=pgn&person=me", Value::Null).await;
    assert_eq!((pgn.status, pgn.text.matches("[Event ").count()), (200, 1));
    ada.send("GET", "/export?format=pgn&game=nardy", Value::Null).await.refused(422, "nardy has no PGN");
}
