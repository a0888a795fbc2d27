//! What an owner can learn about each of a bot's decisions, and signing.

use serde_json::{Value, json};

use crate::support::{Act, Api, MockBot, TestServer, id_of};

async fn play(owner: &Api, bot: &str) -> String {
    let path = owner.create("/matches", json!({"game": "nardy", "players": [bot, "heuristic"]})).await;
    owner.finished(&path).await;
    path
}

#[tokio::test]
async fn the_log_rebuilds_every_request_exactly_and_explains_faults() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.post(
        "/bots",
        json!({"name": "chatty", "game": "nardy", "url": bot.url, "after": true, "limits": {"rate": null, "concurrency": 8}}),
    )
    .await;
    bot.behave(|call| match call.number {
        5 => Act::reply(502, "x-amzn-requestid: 1\r\n", "Internal Server Error"),
        number => Act::body(format!(r#"{{"index": 1, "note": "it's call {number}\u0000"}}"#)),
    });
    let first_match = play(&ada, "chatty").await;
    ada.patch("/bots/chatty", json!({"after": false})).await;
    play(&ada, "chatty").await;

    let (log, sent) = (ada.all("/bots/chatty/calls?limit=17").await, bot.calls());
    let requests: Vec<_> = log.iter().rev().map(|call| call["request"].to_string()).collect();
    assert_eq!(requests, sent[2..].iter().map(|call| call.text.clone()).collect::<Vec<_>>());
    assert!(sent[2].json().get("after").is_some() && log[0]["request"].get("after").is_none());
    assert_eq!(
        (&log[0]["index"], &log[0]["note"]),
        (&json!(1), &json!(format!("it's call {}\u{FFFD}", sent.len() - 1)))
    );

    let faults = ada.all("/bots/chatty/calls?faults=true").await;
    let fault = &faults[0]["fault"];
    assert_eq!(
        (faults.len(), &fault["kind"], &fault["status"], &fault["body"]),
        (1, &json!("http_status"), &json!(502), &json!("Internal Server Error"))
    );
    assert!(fault["hint"].as_str().unwrap().contains("Lambda"));
    assert_eq!(sent[6].json()["previous"]["fault"], "http_status");

    let resent = ada
        .post(&format!("/bots/chatty/calls/{}/{}/resend", id_of(&first_match), faults[0]["turn"]), Value::Null)
        .await;
    assert_eq!((&resent["index"], &bot.calls().pop().unwrap().text), (&json!(1), &sent[5].text));
    let counted = ada.until("/bots/chatty/versions", |versions| versions["items"][0]["decisions"] == log.len()).await;
    let version = &counted["items"][0];
    assert_eq!(version["faults"], json!({"http_status": 1}));
    assert!(version["latency_ms"]["p50"].as_f64().unwrap() > 0.0);
    assert_eq!(ada.get("/bots/chatty").await["today"]["calls"], bot.call_count());
}

#[tokio::test]
#[ignore = "needs curl"]
async fn the_curl_command_repeats_a_call_whatever_the_url_holds() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    let secret = ada.add_bot("odd", &format!("{}it's?a=$(id)&b=[1]", bot.url)).await;
    play(&ada, "odd").await;
    let (original, logged) = (bot.calls().pop().unwrap(), ada.get("/bots/odd/calls?limit=1").await);
    let mut shell = tokio::process::Command::new("sh");
    let output =
        shell.args(["-c", logged["items"][0]["curl"].as_str().unwrap()]).env("no_proxy", "*").output().await.unwrap();
    let again = bot.calls().pop().unwrap();
    assert_eq!(
        (&output.stdout[..], &again.request_line, &again.text),
        (&br#"{"index":0}"#[..], &original.request_line, &original.text)
    );
    assert!(again.is_signed_with(&secret) && !again.headers["webhook-id"].contains('.'));
}

#[tokio::test]
async fn background_analysis_gives_mistakes_and_a_match_its_graph() {
    let (server, bot) = (TestServer::with("--allow-net 127.0.0.0/8 --no-ladder").await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.add_bot("hasty", &bot.url).await;
    // Index 0 moves within home where it could bear off.
    let start = json!({"white": [[18, 1], [19, 1], [21, 2], [22, 2], [23, 2]], "black": [[18, 1], [19, 1], [21, 2], [22, 2], [23, 2]]});
    let mistakes = crate::support::eventually("a mistake is found", async || {
        ada.finished(
            &ada.create("/matches", json!({"game": "nardy", "players": ["hasty", "heuristic"], "start": start})).await,
        )
        .await;
        Some(ada.all("/bots/hasty/mistakes").await).filter(|mistakes| !mistakes.is_empty())
    })
    .await;
    let worst = &mistakes[0];
    assert!(
        worst["loss"].as_f64() > Some(0.0)
            && worst["request"]["steps"].as_array().unwrap()[1..].contains(&worst["better"])
    );
    let analysis = server.stranger().get(&format!("/matches/{}/analysis", worst["match"].as_str().unwrap())).await;
    assert_eq!(analysis["turns"][worst["turn"].as_u64().unwrap() as usize]["loss"], worst["loss"]);

    let waiting = ada.create("/matches", json!({"game": "nardy", "players": ["me", "hasty"]})).await;
    ada.send("GET", &format!("{waiting}/analysis"), Value::Null).await.refused(409, "finished");
}
