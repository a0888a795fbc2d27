//! Webhooks: their events, their formats, and delivery through outages.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::support::contests::{PERFECT, TIMID};
use crate::support::{Act, Api, Author, Call, MockBot, TestServer, WITH_UPLOADS, column, eventually, id_of, with};

const EVERYTHING: [&str; 5] = ["tournament.finished", "contest.closed", "contest.finished", "bot.paused", "bot.ranked"];

/// Gives its path and its secret.
async fn add(user: &Api, receiver: &MockBot, changes: Value) -> (String, String) {
    let reply = user.send("POST", "/webhooks", with(json!({"url": receiver.url, "events": EVERYTHING}), changes)).await;
    assert_eq!(reply.status, 201, "{}", reply.text);
    let made = reply.json();
    (format!("/webhooks/{}", made["id"].as_str().unwrap()), made["secret"].as_str().unwrap().to_owned())
}

async fn received(receiver: &MockBot, count: usize) -> Vec<Call> {
    eventually(&format!("{count} messages have come"), async || {
        Some(receiver.calls()).filter(|calls| calls.len() >= count)
    })
    .await
}

async fn events_in_log(user: &Api, webhook: &str) -> Value {
    column(&user.get(&format!("{webhook}/deliveries")).await["items"], "type")
}

#[tokio::test]
async fn an_organiser_is_told_of_a_contest_and_its_final_and_nobody_else_is() {
    let (server, receiver) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let teacher = server.organiser("teacher").await;
    let (webhook, secret) = add(&teacher, &receiver, json!({})).await;
    let (only_results, _) =
        add(&teacher, &MockBot::steady(), json!({"events": ["contest.finished", "contest.finished"]})).await;
    let chat = MockBot::steady();
    add(&teacher, &chat, json!({"format": "slack"})).await;
    let contest = teacher.contest(json!({"benchmarks": ["random"]})).await;
    let ada = server.entrant(&contest, "ada", PERFECT).await;
    server.entrant(&contest, "bob", TIMID).await;
    let (adas, _) = add(&ada, &receiver, json!({})).await;
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let last = teacher.finished_final(&contest).await;

    let calls = received(&receiver, 3).await;
    assert!(calls.iter().all(|call| call.is_signed_with(&secret)));
    let bodies: Value = calls.iter().map(Call::json).collect();
    assert_eq!(column(&bodies, "type"), json!(["contest.closed", "tournament.finished", "contest.finished"]));
    let standings = json!([{"rank": 1, "bot": "ada", "owner": "ada", "points": 2, "disqualified": false}, {"rank": 2, "bot": "bob", "owner": "bob", "points": 0, "disqualified": false}]);
    let data = json!({"id": id_of(&contest), "name": "Cup", "game": "nim", "tournament": id_of(&last), "standings": standings, "url": format!("{}{contest}", server.url)});
    assert_eq!(
        (&bodies[0]["data"]["entries"], &bodies[1]["data"]["standings"], &bodies[2]["data"]),
        (&json!(2), &standings, &data)
    );
    assert_eq!(bodies[2]["timestamp"], teacher.get(&webhook).await["last_delivery"]["timestamp"]);
    assert_eq!(events_in_log(&teacher, &webhook).await.as_array().unwrap().len(), 3);
    assert_eq!(
        (events_in_log(&teacher, &only_results).await, events_in_log(&ada, &adas).await),
        (json!(["contest.finished"]), json!([]))
    );

    teacher.post(&format!("{last}/rulings"), json!({"action": "disqualify", "bot": "ada", "reason": "Copied"})).await;
    let messages: Vec<_> = received(&chat, 3).await.iter().map(|call| call.json()["text"].to_string()).collect();
    assert!(
        messages[1].contains("1. ada by ada, 2 points") && messages[2].contains("2. ada by ada, disqualified"),
        "{messages:?}"
    );
}

#[tokio::test]
async fn an_owner_is_told_once_that_a_version_has_a_place_and_that_the_bot_is_paused() {
    let (server, receiver, host) = (TestServer::start().await, MockBot::steady(), MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    let (webhook, _) = add(&ada, &receiver, json!({})).await;
    ada.add_bot("first", &host.url).await;
    admin.finished(&admin.round_robin(&["first", "random"], 300).await).await;
    let ranked = received(&receiver, 1).await[0].json();
    assert_eq!(
        (&ranked["type"], &ranked["data"]["bot"], &ranked["data"]["version"]),
        (&json!("bot.ranked"), &json!("first"), &json!(1))
    );
    assert!(
        ranked["data"]["low"].as_f64() < ranked["data"]["rating"].as_f64() && ranked["data"]["place"].is_u64(),
        "{ranked}"
    );
    // It loses its place while its owner is banned, and gets it back.
    for banned in [true, false] {
        admin.patch("/users/ada", json!({"banned": banned})).await;
        admin.until("/bots/first", |bot| bot["place"].is_null() == banned).await;
    }

    host.behave(|_| Act::reply(500, "", "broken"));
    admin.round_robin(&["first", "random"], 6).await;
    let paused = received(&receiver, 2).await[1].json();
    assert_eq!((&paused["type"], &paused["data"]["by"]), (&json!("bot.paused"), &json!("faults")));
    for _ in 0..2 {
        admin.patch("/bots/first", json!({"paused": true})).await;
    }
    assert_eq!(received(&receiver, 3).await[2].json()["data"]["by"], "administrator");
    assert_eq!(events_in_log(&ada, &webhook).await, json!(["bot.paused", "bot.paused", "bot.ranked"]));
}

#[tokio::test]
async fn a_delivery_outlasts_a_restart_and_a_receiver_that_is_down_and_holds_nothing_up() {
    let (mut server, mut receiver, hanging) =
        (TestServer::start().await, MockBot::steady(), MockBot::new(|_| Act::Hang));
    let ada = server.user("ada").await;
    let ((webhook, secret), (stuck, _)) = (add(&ada, &receiver, json!({})).await, add(&ada, &hanging, json!({})).await);
    receiver.go_down();
    ada.round_robin(&["random", "heuristic"], 1).await;
    let failed = ada.until(&webhook, |shown| shown["last_delivery"]["error"].is_string()).await["last_delivery"].take();
    assert!(failed["status"] == "pending" && failed["error"].as_str().unwrap().contains("cannot connect"), "{failed}");

    server.stop(Signal::KILL).await;
    receiver.behave(|call| if call.number == 0 { Act::reply(503, "", "busy") } else { Act::reply(204, "", "") });
    receiver.restart(std::time::Duration::ZERO).await;
    server.resume().await;
    let delivered =
        ada.until(&webhook, |shown| shown["last_delivery"]["status"] == "delivered").await["last_delivery"].take();
    let calls = receiver.calls();
    assert_eq!((calls.len(), &calls[0].text, &delivered["http_status"]), (2, &calls[1].text, &json!(204)));
    assert!(calls.iter().all(|call| call.is_signed_with(&secret) && delivered["id"] == call.headers["webhook-id"]));

    // Matches are played and other receivers are served while this one has not taken a single message.
    for count in 3..6 {
        ada.round_robin(&["random", "heuristic"], 1).await;
        received(&receiver, count).await;
    }
    let waiting = ada.get(&format!("{stuck}/deliveries")).await;
    assert!(hanging.call_count() > 0 && column(&waiting["items"], "status") == json!(vec!["pending"; 4]), "{waiting}");
    receiver.behave(|_| Act::reply(410, "", ""));
    ada.round_robin(&["random", "heuristic"], 1).await;
    assert_eq!(
        ada.until(&webhook, |shown| shown["last_delivery"]["status"] == "failed").await["last_delivery"]["attempts"],
        1
    );
}

#[tokio::test]
async fn a_chat_message_mentions_nobody_and_makes_no_link() {
    let (server, discord, slack) = (TestServer::start().await, MockBot::steady(), MockBot::steady());
    let ada = server.user("ada").await;
    add(&ada, &discord, json!({"format": "discord"})).await;
    add(&ada, &slack, json!({"format": "slack"})).await;
    let name = "@everyone <!channel> <@&1> [a](b) *";
    let tournament = ada.create("/tournaments", json!({"name": name, "game": "nardy", "format": "round_robin", "matches_per_pair": 1, "bots": ["random", "heuristic"]})).await;

    let (to_discord, to_slack) = (received(&discord, 1).await[0].json(), received(&slack, 1).await[0].json());
    assert_eq!((&to_discord["allowed_mentions"], &to_slack["link_names"]), (&json!({"parse": []}), &json!(false)));
    for (text, shown) in [
        (&to_discord["content"], "@\u{200B}everyone \\<!channel\\> \\<@\u{200B}&1\\> \\[a\\](b) \\*"),
        (&to_slack["text"], "@\u{200B}everyone &lt;!channel&gt; &lt;@\u{200B}&amp;1&gt; [a](b) *"),
    ] {
        let lines: Vec<_> = text.as_str().unwrap().lines().collect();
        assert_eq!(
            (lines[0], lines[3]),
            (&*format!("The tournament “{shown}” has finished."), &*format!("{}{tournament}", server.url))
        );
    }
}

#[tokio::test]
async fn the_address_guard_covers_a_webhook_when_it_is_added_and_whenever_it_is_sent() {
    let (mut server, receiver, elsewhere) = (TestServer::start().await, MockBot::steady(), MockBot::steady());
    let ada = server.user("ada").await;
    let (webhook, _) = add(&ada, &receiver, json!({})).await;
    let location = format!("location: {}\r\n", elsewhere.url);
    receiver.behave(move |_| Act::reply(307, &location, ""));
    assert!(
        ada.post(&format!("{webhook}/test"), json!({})).await["error"]
            .as_str()
            .unwrap()
            .contains("redirects are not followed")
    );
    for (wrong, cause) in [
        (json!({"events": []}), "at least one"),
        (json!({"events": ["match.finished"]}), "bot.ranked"),
        (json!({"url": "file:///x"}), "https://"),
        (json!({"format": "irc"}), "slack"),
    ] {
        ada.send("POST", "/webhooks", with(json!({"url": receiver.url, "events": EVERYTHING}), wrong))
            .await
            .refused(422, cause);
    }

    server.stop(Signal::TERM).await;
    let guarded = TestServer::on(server.database.clone(), "--no-ladder --no-analysis").await;
    let ada = guarded.with_token(ada.token.as_ref().unwrap());
    ada.send("POST", "/webhooks", json!({"url": receiver.url, "events": EVERYTHING})).await.refused(422, "not public");
    let tested = ada.post(&format!("{webhook}/test"), json!({})).await;
    assert!(tested["status"] == "failed" && tested["error"].as_str().unwrap().contains("not public"), "{tested}");
    assert_eq!((receiver.call_count(), elsewhere.call_count()), (1, 0));
}

#[tokio::test]
async fn webhooks_are_managed_by_command_up_to_their_limit() {
    let (server, receiver) = (TestServer::start().await, MockBot::steady());
    let ada = Author::signed_up(&server, "ada").await;
    let add = || ada.run(&format!("webhook add {}secret-path --events bot.paused,bot.ranked", receiver.url));
    assert!(add().succeeds().await.contains("whsec_"));
    let id = ada.run("webhook list").json().await["items"][0]["id"].as_str().unwrap().to_owned();
    assert!(ada.run(&format!("webhook test {id}")).succeeds().await.contains("answered with 200"));
    receiver.behave(|_| Act::reply(404, "", "no /secret-path here"));
    let failed = ada.run(&format!("webhook test {id}")).run().await;
    assert_eq!(
        (failed.code, failed.stdout.trim()),
        (Some(1), "The test failed: it answered 404 Not Found: no /… here")
    );
    let log = ada.run(&format!("webhook deliveries {id}")).succeeds().await;
    assert!(
        log.contains("failed")
            && log.contains("delivered")
            && ada.run("webhook list").succeeds().await.contains("bot.paused,bot.ranked")
    );
    for _ in 1..20 {
        add().succeeds().await;
    }
    add().fails(1, "the most").await;
    ada.run(&format!("webhook remove {id}")).succeeds().await;
    ada.run(&format!("webhook test {id}")).fails(1, "no webhook").await;
    assert_eq!(server.database.number("SELECT count(*) FROM deliveries").await, Some(0.0));
}

#[tokio::test]
#[ignore = "needs Node.js and standardwebhooks"]
async fn the_standard_webhooks_library_verifies_a_delivery() {
    const VERIFY: &str = "const { secret, body, headers } = JSON.parse(require('node:fs').readFileSync(0));
        console.log(new (require('standardwebhooks').Webhook)(secret).verify(body, headers).data.name);";
    let (server, receiver) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    let (_, secret) = add(&ada, &receiver, json!({})).await;
    ada.create("/tournaments", json!({"name": "Кубок", "game": "nardy", "format": "knockout", "matches_per_pair": 1, "bots": ["random", "heuristic"]})).await;
    let call = received(&receiver, 1).await.remove(0);
    for (body, expected) in [(call.text.clone(), "Кубок\n"), (call.text.replace("Кубок", "Cup"), "")] {
        let mut node = Command::new("node")
            .args(["-e", VERIFY])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let input = json!({"secret": secret, "body": body, "headers": call.headers}).to_string();
        node.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        assert_eq!(String::from_utf8(node.wait_with_output().await.unwrap().stdout).unwrap(), expected);
    }
}
