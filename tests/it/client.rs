//! `login`, `bot`, `leaderboard` and `export`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{ADMIN_TOKEN, Act, Author, MockBot, PASSWORD, TestServer, botyard};

/// Sets a window's title, then clears the screen by the one-character form of the escape.
const HOSTILE: &str = "\u{1b}]0;owned\u{7}\u{9b}2J";

/// A server that gives every request this answer, and the requests that it got.
async fn scripted_server(answer: Act) -> (String, tokio::sync::mpsc::UnboundedReceiver<String>) {
    let Act::Send(answer) = answer else { panic!("only plain answers can be scripted") };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, (sender, requests)) = (listener.local_addr().unwrap(), tokio::sync::mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.push(stream.read_u8().await.unwrap());
            }
            let _ = sender.send(String::from_utf8(head).unwrap());
            stream.write_all(&answer).await.unwrap();
        }
    });
    (format!("http://{url}"), requests)
}

#[tokio::test]
async fn a_login_is_private_and_goes_only_to_its_own_server() {
    let (server, ada) = (TestServer::start().await, Author::stranger());
    let typed = format!(" {}/api/v1/ ", server.url.to_uppercase());
    ada.run("bot add first --server").arg(&typed).fails(1, "not logged in").await;
    ada.run("login ada --server").arg(&typed).input(PASSWORD).fails(1, "add --sign-up").await;
    ada.run("login ada --sign-up --server").arg(&typed).fails(2, "no password").await;
    ada.run("login ada --sign-up --server").arg(&typed).input(format!("{PASSWORD}\r\n")).succeeds().await;
    let login = ada.run("login ADA").env("BOTYARD_PASSWORD", PASSWORD).json().await;
    assert_eq!((&login["name"], &login["server"]), (&json!("ada"), &json!(server.url)));
    let mode = |path| ada.folder.path().join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("config"), mode("config/logins.json")), (0o700, 0o600));

    let (other, mut requests) = scripted_server(Act::body(r#"{"items": [], "next": null}"#)).await;
    // The proxy's address is the scripted server too, which would see a whole URL in the request line.
    ada.run("bot list").env("BOTYARD_SERVER", &other).env("HTTP_PROXY", &other).succeeds().await;
    let request = requests.recv().await.unwrap();
    assert!(request.starts_with("GET /api/v1/bots") && !request.contains("authorization"), "{request}");

    ada.run("bot add first").succeeds().await;
    ada.run("bot add second").env("BOTYARD_TOKEN", format!("{ADMIN_TOKEN}\n")).succeeds().await;
    assert_eq!(ada.run("bot show second").json().await["owner"], "admin");
    assert_eq!(ada.run("bot list").json().await["items"].as_array().unwrap().len(), 1);
    assert_eq!(ada.run("bot list --all").json().await["items"].as_array().unwrap().len(), 2);

    ada.run("logout").succeeds().await;
    ada.run("bot remove first").fails(1, "not logged in").await;
    server.with_token(login["token"].as_str().unwrap()).send("GET", "/me", Value::Null).await.refused(401, "revoked");
}

#[tokio::test]
async fn what_is_not_a_botyard_server_is_named() {
    for (answer, cause) in [
        (Act::body("<html>"), "does not answer as a botyard server"),
        (Act::body("[1]"), "does not answer as a botyard server"),
        (Act::reply(404, "", "Not Found"), "it answered 404"),
        (Act::reply(502, "", "<html>"), "answered 502"),
        (Act::reply(301, "location: /elsewhere\r\n", ""), "redirects to /elsewhere"),
    ] {
        let (url, _requests) = scripted_server(answer).await;
        botyard(&format!("leaderboard --server {url}")).fails(1, cause).await;
        botyard(&format!("bot show x --server {url}")).fails(1, cause).await;
    }
    botyard("leaderboard --server ftp://localhost").fails(2, "must start with https://").await;
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_named() {
    let ((server, certificate), ada) = (MockBot::with_tls(), Author::stranger());
    std::fs::write(ada.folder.path().join("ca.pem"), certificate).unwrap();
    let add = |flags| ada.run(&format!("bot add x --server {} {flags}", server.url)).env("BOTYARD_TOKEN", "token");
    add("").fails(1, "--ca-cert").await;
    assert_eq!(server.call_count(), 0);
    add("--ca-cert ca.pem").succeeds().await;
    assert_eq!(server.calls()[0].headers["authorization"], "Bearer token");
}

#[tokio::test]
async fn a_servers_text_cannot_drive_the_terminal() {
    let item = json!({"bot": HOSTILE, "name": HOSTILE, "faults": {HOSTILE: 1}, "pause": {"reason": HOSTILE}});
    let mut document = item.clone();
    (document["items"], document["standings"], document["detail"]) = (json!([item]), json!([item]), json!(HOSTILE));
    for status in [200, 422] {
        let (url, _requests) = scripted_server(Act::reply(status, "connection: close\r\n", document.to_string())).await;
        for command in ["leaderboard", "leaderboard --json", "bot show x", "tournament list", "tournament show x"] {
            let output = botyard(&format!("{command} --server {url}")).run().await;
            let printed = output.stdout + &output.stderr;
            assert!(printed.contains("owned"), "{command}: {printed}");
            assert!(!printed.contains(|letter: char| letter.is_control() && letter != '\n'), "{command}: {printed:?}");
        }
    }
}

#[tokio::test]
async fn a_bot_is_registered_changed_and_removed() {
    let (server, bot, moved) = (TestServer::start().await, MockBot::steady(), MockBot::steady());
    let ada = Author::signed_up(&server, "ada").await;
    let broken = MockBot::new(|_| Act::reply(500, "", "error code: 1101"));
    ada.run("bot add one --url").arg(&broken.url).fails(1, "threw an exception").await;
    let added = ada.run("bot add one --game Nardy --rate none --daily-calls 9,000 --url").arg(&bot.url).json().await;

    let changed =
        ada.run("bot update one --concurrency 2 --after --guest-share 10% --ladder-share 0.3 --pause").json().await;
    assert_eq!(changed["limits"], json!({"rate": null, "concurrency": 2, "daily_calls": 9000}));
    let settings = ["after", "guest_share", "ladder_share", "paused"].map(|key| changed[key].clone());
    assert_eq!(settings, [json!(true), json!(0.1), json!(0.3), json!(true)]);
    assert!(ada.run("bot show one").succeeds().await.contains("paused: its owner paused it"));

    let update = "bot update one --resume --no-after --ladder-share auto --rotate-secret --url";
    let changed = ada.run(update).arg(&moved.url).json().await;
    let settings = ["after", "ladder_share", "paused", "version", "url"].map(|key| changed[key].clone());
    assert_eq!(settings, [json!(false), Value::Null, json!(false), json!(2), json!(moved.url)]);
    assert!(changed["secret"].as_str().unwrap().starts_with("whsec_") && changed["secret"] != added["secret"]);
    assert_eq!(ada.run("bot update one --new-version").json().await["version"], 3);
    assert_eq!(ada.run("bot show one").json().await["versions"].as_array().unwrap().len(), 3);

    ada.run("bot update one").fails(2, "nothing to change").await;
    ada.run("bot update one --rate fast").fails(2, "or none").await;
    ada.run("bot update one --rate 0").fails(1, "limits.rate").await;
    ada.run("bot remove ..").fails(1, "not a name").await;
    ada.run("bot remove one").succeeds().await;
    ada.run("bot show one").fails(1, "there is no bot").await;
}

#[tokio::test]
async fn the_call_log_explains_a_fault_and_sends_the_same_bytes_again() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = Author::signed_up(&server, "ada").await;
    ada.run("bot add one --rate none --url").arg(&bot.url).succeeds().await;
    ada.run("bot calls one --curl").fails(1, "no such call").await;
    let failing = bot.call_count() + 3;
    bot.behave(move |call| match call.number {
        number if number >= failing => Act::reply(500, "", format!("TypeError {HOSTILE}")),
        _ => Act::body(r#"{"index": 0, "note": "feeling lucky"}"#),
    });
    let challenge = json!({"game": "nardy", "players": ["one", "random"], "settings": {"fallback": "forfeit"}});
    server.admin().finished(&server.admin().create("/matches", challenge).await).await;
    let sent = bot.calls()[failing].text.clone();

    assert!(ada.run("bot show one").succeeds().await.contains("Last fault   http_status"));
    let log = ada.run("bot calls one").succeeds().await;
    assert_eq!((log.matches("feeling lucky").count(), log.matches("http_status").count()), (3, 1), "{log}");
    let faults = ada.run("bot calls one --faults").succeeds().await;
    assert!(faults.contains("TypeError") && faults.contains("code failed") && !faults.contains('\u{1b}'), "{faults}");
    let place = faults.lines().next().unwrap().trim_start_matches("Call");
    assert!(ada.run(&format!("bot calls one {place}")).succeeds().await.contains(&sent));
    let curl = ada.run("bot calls one --faults --curl").succeeds().await;
    assert_eq!(shlex::split(&curl).unwrap().last(), Some(&sent));

    let again = ada.run("bot calls one --faults --resend").run().await;
    assert!(again.code == Some(1) && again.stdout.contains("http_status"), "{}{}", again.stdout, again.stderr);
    let mended = MockBot::new(|_| Act::index(1));
    let reply = ada.run(&format!("bot calls one {place} --to {}", mended.url)).json().await;
    assert_eq!(reply["items"][0]["index"], 1);
    assert_eq!([&bot.calls().last().unwrap().text, &mended.calls()[0].text], [&sent; 2]);
    assert_eq!(bot.call_count(), failing + 2);

    ada.run("bot update one --url").arg(&mended.url).succeeds().await;
    assert!(!ada.run("bot show one").succeeds().await.contains("Last fault"));
}

#[tokio::test]
async fn a_mistake_is_shown_with_the_better_move() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = Author::signed_up(&server, "ada").await;
    ada.run("bot add one --rate none --url").arg(&bot.url).succeeds().await;
    server.admin().finished(&server.admin().round_robin(&["one", "heuristic"], 1).await).await;
    assert!(ada.run("bot calls one --mistakes").succeeds().await.contains("no mistakes yet"));
    // Real analysis takes too long in a debug build.
    let request = bot.calls().pop().unwrap().json();
    let (turn, played, better) = (&request["turn"], &request["steps"][0], &request["steps"][1]);
    let finding =
        format!("INSERT INTO mistakes SELECT v.id, m.id, {turn}, 0.25, '{better}' FROM versions v, matches m");
    server.database.execute(&format!("{finding} WHERE v.url IS NOT NULL")).await;
    let table = ada.run("bot calls one --mistakes").succeeds().await;
    let cells: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().skip(1).collect();
    assert_eq!(cells, [turn.to_string(), "0.250".to_owned(), played.to_string(), better.to_string()]);
}

#[tokio::test]
async fn a_list_longer_than_a_page_comes_whole() {
    let server = TestServer::start().await;
    let admin = server.admin();
    for number in 0..502 {
        admin.post("/bots", json!({"name": format!("bot{number}"), "game": "nardy"})).await;
    }
    let list = botyard(&format!("bot list --server {}", server.url)).json().await;
    let names: Vec<_> = list["items"].as_array().unwrap().iter().map(|bot| bot["name"].clone()).collect();
    assert_eq!(names, (0..502).map(|number| json!(format!("bot{number}"))).collect::<Vec<_>>());
}

#[tokio::test]
async fn rated_matches_reach_the_leaderboard_and_export_in_every_format() {
    let (server, reader) = (TestServer::start().await, Author::stranger());
    let run = |words: &str| reader.run(words).env("BOTYARD_SERVER", &server.url);
    server.admin().finished(&server.admin().round_robin(&["random", "heuristic"], 6).await).await;
    server
        .admin()
        .until("/leaderboards/nardy", |board| board["items"].as_array().unwrap().iter().any(|row| row["matches"] == 6))
        .await;
    assert_eq!(run("leaderboard --limit 1").json().await["items"].as_array().unwrap().len(), 1);
    assert!(run("leaderboard").succeeds().await.contains("random"));

    let records = run("export --bot random").succeeds().await;
    assert_eq!(records.lines().count(), 6);
    botyard("verify -").input(records).succeeds().await;
    assert_eq!(run("export --bot random").json().await.as_array().unwrap().len(), 6);
    run("export --game nardy -o all.CSV").succeeds().await;
    run("export --bot nobody -o all.CSV").fails(1, "there is no bot").await;
    let table = std::fs::read_to_string(reader.folder.path().join("all.CSV")).unwrap();
    assert!(table.starts_with("id,created_at") && table.lines().count() == 7, "{table}");
    run("export --bot random --format pgn").fails(1, "format").await;
    run("export").fails(2, "--tournament").await;
}
