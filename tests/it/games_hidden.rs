//! While a match of `leduc-poker` runs, nothing shows a card to anyone who may not see it.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Act, Api, MockBot, TestServer, eventually, id_of};

/// Every card that a text names.
fn cards_in(text: &str) -> BTreeSet<String> {
    let deck = ["J♠", "J♥", "Q♠", "Q♥", "K♠", "K♥"];
    deck.into_iter().filter(|card| text.contains(card)).map(str::to_owned).collect()
}

/// What an event stream sends for this many turns.
async fn events_so_far(api: &Api, path: &str, turns: usize) -> String {
    let (mut stream, mut text) = (api.request("GET", &format!("{path}/events")).send().await.unwrap(), Vec::new());
    while String::from_utf8_lossy(&text).matches("\"picture\"").count() < turns || !text.ends_with(b"\n\n") {
        text.extend(tokio::time::timeout(Duration::from_secs(60), stream.chunk()).await.unwrap().unwrap().unwrap());
    }
    String::from_utf8(text).unwrap()
}

/// Everything that this caller can read which could tell of the match.
async fn all_that_is_shown(api: &Api, path: &str, turns: usize) -> String {
    let mut shown = events_so_far(api, path, turns).await;
    let of_match = ["", "/frames", "/choices", "/analysis", "/pgn"].map(|route| format!("{path}{route}"));
    let others = [
        "/matches",
        "/export",
        "/export?format=csv",
        "/me/turns",
        "/bots/caller/calls",
        "/bots/caller/mistakes",
        "/games/leduc-poker/errors",
    ];
    let calls = (0..turns).map(|turn| format!("/bots/caller/calls/{}/{turn}", id_of(path)));
    for route in of_match.into_iter().chain(others.map(str::to_owned)).chain(calls) {
        shown += &api.send("GET", &route, Value::Null).await.text;
    }
    for page in [path, "/", "/matches", "/play/leduc-poker", "/bots/caller", "/bots/caller/calls"] {
        let request = api.client.get(format!("{}{page}", api.server));
        let cookie = format!("botyard_session={}", api.token.as_deref().unwrap_or_default());
        shown += &request.header("cookie", cookie).send().await.unwrap().text().await.unwrap();
    }
    shown
}

#[tokio::test]
async fn nobody_sees_a_card_or_a_move_that_is_not_theirs_until_the_match_ends() {
    let server = TestServer::start().await;
    let bot = MockBot::new(|call| {
        Act::index(call.json()["steps"].as_array().unwrap().iter().position(|step| step == "call").unwrap())
    });
    let (admin, player, owner) = (server.admin(), server.user("player").await, server.user("owner").await);
    admin.post("/games", json!({"sample": "leduc-poker"})).await;
    owner.post("/bots", json!({"name": "caller", "game": "leduc-poker", "url": bot.url, "after": true})).await;
    let path = player.create("/matches", json!({"game": "leduc-poker", "players": ["caller", "me"]})).await;

    // By round: what the bot's owner, the player, a stranger and the administrator were shown.
    let mut rounds = Vec::new();
    for turn in [1, 3] {
        eventually("it is the player's turn", async || {
            (player.get("/me/turns?wait=5").await["items"][0]["turn"] == turn).then_some(())
        })
        .await;
        let mut shown = Vec::new();
        for viewer in [&owner, &player, &server.stranger(), &admin] {
            shown.push(all_that_is_shown(viewer, &path, turn).await);
            let record = viewer.get(&path).await;
            assert!(
                record["dice_seed"].is_null() && record["start"].is_null() && record.get("chance").is_none(),
                "{record}"
            );
            let is_own = |turn: &&Value| turn["seat"] == 1 && viewer.token == player.token;
            let mut others = record["turns"].as_array().unwrap().iter().filter(|turn| !is_own(turn));
            assert!(others.all(|turn| turn["move"].is_null() && turn["latency_ms"].is_null()), "{record}");
        }
        rounds.push(shown);
        player.post(&format!("{path}/turns/{turn}"), json!({"index": 0})).await;
    }

    let record = server.stranger().finished(&path).await;
    let [of_bot, of_player, shared] = [0, 1, 2].map(|event| record["chance"][event]["outcome"].as_str().unwrap());
    for (shown, public) in rounds.iter().zip(["", shared]) {
        for (text, own) in shown.iter().zip([of_bot, of_player, "", ""]) {
            assert_eq!(cards_in(text), cards_in(&format!("{own}{public}")));
        }
    }
    let requests: Vec<_> =
        bot.calls().iter().map(|call| call.json()).filter(|request| request["match"] == record["id"]).collect();
    assert_eq!(
        [cards_in(&requests[0].to_string()), cards_in(&requests[1].to_string())],
        [cards_in(of_bot), cards_in(&format!("{of_bot}{shared}"))]
    );
    assert!(requests.iter().all(|request| request.get("after").is_none()));

    assert_eq!(crate::support::column(&record["turns"], "move"), json!(["call", "call", "call", "call"]));
    let start = &server.stranger().get(&format!("{path}/frames")).await["start"];
    assert_eq!(cards_in(&start["seats"][1].to_string()), cards_in(of_player));
}
