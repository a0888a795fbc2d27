//! Register bots, play a tournament, read the leaderboard.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Act, Api, Database, MockBot, Reply, TestServer, Workerd, botyard, column, with};

async fn leaderboard_with(api: &Api, bot: &str, matches: u64) -> Vec<Value> {
    let has = |page: &Value| {
        page["items"].as_array().unwrap().iter().any(|item| item["bot"] == bot && item["matches"] == matches)
    };
    api.until("/leaderboards/nardy", has).await;
    api.all("/leaderboards/nardy?limit=2").await
}

async fn is_ranked_across_a_restart(url: &str) {
    let mut server = TestServer::start().await;
    server.user("ada").await.add_bot("tiny", url).await;
    let (admin, stranger) = (server.admin(), server.stranger());
    let path = admin.round_robin(&["tiny", "heuristic", "random"], 4).await;
    let tournament = stranger.finished(&path).await;
    assert_eq!(
        (&tournament["matches"], &tournament["rated"]),
        (&json!({"total": 12, "finished": 12, "unplayed": 0}), &json!(true))
    );

    let records = stranger.records_of(&path).await;
    assert_eq!(records.iter().filter(|record| record["players"][0] == "tiny").count(), 4, "seats alternate");
    assert!(records.iter().flat_map(|record| record["turns"].as_array().unwrap()).all(|turn| turn["fault"].is_null()));
    leaderboard_with(&stranger, "random", 8).await;
    let before = leaderboard_with(&stranger, "tiny", 8).await;
    let anchor = before.iter().find(|item| item["bot"] == "heuristic").unwrap();
    assert_eq!([&anchor["rating"], &anchor["low"], &anchor["high"]], [1000.0; 3]);
    assert!(before.is_sorted_by(|a, b| a["low"].as_f64() >= b["low"].as_f64()));
    assert_eq!(before.iter().map(|item| item["rank"].as_u64().unwrap()).collect::<Vec<_>>(), Vec::from_iter(1..=13));

    assert_eq!(server.stop(Signal::TERM).await, Some(0));
    server.resume().await;
    assert_eq!(leaderboard_with(&stranger, "tiny", 8).await, before);
}

#[tokio::test]
async fn a_registered_bot_is_ranked_and_stays_so_after_a_restart() {
    is_ranked_across_a_restart(&MockBot::steady().url).await;
}

#[tokio::test]
#[ignore = "needs workerd"]
async fn a_tiny_worker_is_ranked_from_inside_workerd() {
    let source = r#"export default { async fetch(request) {
        if (request.method !== "POST") return new Response(null, { status: 400 });
        const { steps } = await request.json();
        return Response.json({ index: Math.floor(Math.random() * steps.length) });
    } };"#;
    is_ranked_across_a_restart(&Workerd::start(source, None).await.url).await;
}

#[tokio::test]
async fn a_broken_bot_costs_only_its_own_matches() {
    let server = TestServer::start().await;
    let admin = server.admin();
    let [good, hangs, garbage, down] = [(); 4].map(|()| MockBot::steady());
    for (name, bot) in [("good", &good), ("hangs", &hangs), ("garbage", &garbage), ("down", &down)] {
        admin.add_bot(name, &bot.url).await;
    }
    hangs.behave(|_| Act::Hang);
    garbage.behave(|_| Act::reply(400, "", "I need `after`"));
    let again = json!({"name": "again", "game": "nardy", "url": garbage.url});
    admin.send("POST", "/bots", again).await.refused(422, "The reply began: I need `after`");
    garbage.behave(|_| Act::body("<html>"));
    down.go_down();
    let form = json!({
        "game": "nardy", "format": "round_robin", "bots": ["good", "heuristic", "hangs", "garbage", "down"],
        "matches_per_pair": 1, "settings": {"wait_ms": 1_000},
    });
    let path = admin.create("/tournaments", form).await;
    let tournament = admin.finished(&path).await;
    let table = admin.send("GET", "/export?format=csv&bot=garbage", Value::Null).await.text;
    assert!(table.contains(",not_json"), "the organiser sees the kinds of fault: {table}");
    for record in admin.records_of(&path).await {
        for turn in record["turns"].as_array().unwrap().iter().filter(|turn| turn["by"] != "forced") {
            let fault = match record["players"][turn["seat"].as_u64().unwrap() as usize].as_str().unwrap() {
                "hangs" => json!("timeout"),
                "garbage" => json!("not_json"),
                "down" => json!("unreachable"),
                _ => Value::Null,
            };
            assert_eq!(turn["fault"], fault);
        }
    }
    for standing in &tournament["standings"].as_array().unwrap()[..2] {
        assert!(standing["wins"].as_u64() >= Some(3) && standing["faults"] == 0, "{standing}");
    }
}

#[tokio::test]
async fn a_single_match_takes_names_and_bare_urls_and_is_unrated() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    let start = json!({"white": [[18, 2], [20, 2]], "black": [[19, 3]]});
    let created = ada
        .post(
            "/matches",
            json!({"game": "nardy", "players": [format!(" {} ", bot.url.to_uppercase()), "Heuristic"], "start": start}),
        )
        .await;
    assert_eq!(
        (&created["players"], &created["rated"], &created["dice_seed"]),
        (&json!(["url", "heuristic"]), &json!(false), &Value::Null)
    );
    assert!(created["unrated_reason"].is_string());
    let record = server.stranger().finished(&format!("/matches/{}", created["id"].as_str().unwrap())).await;
    assert_eq!((&record["dice_commit"], &record["start"]), (&created["dice_commit"], &start));
    botyard("verify -").input(record.to_string()).succeeds().await;
    assert!(ada.all("/matches").await[0].get("turns").is_none());
    assert!(bot.calls().iter().all(|call| !call.headers.contains_key("webhook-signature")));
}

#[tokio::test]
async fn without_allow_net_loopback_is_refused_in_every_spelling() {
    let (server, bot) = (TestServer::with("--no-ladder").await, MockBot::steady());
    let ada = server.user("ada").await;
    for host in
        ["127.0.0.1", "localhost", "2130706433", "0x7f000001", "0177.0.0.1", "127.1", "[::ffff:127.0.0.1]", "[::1]"]
    {
        let url = format!("http://{host}:{}/", bot.port);
        ada.send("POST", "/bots", json!({"name": "inside", "game": "nardy", "url": url}))
            .await
            .refused(422, "--allow-net");
        ada.send("POST", "/matches", json!({"game": "nardy", "players": [url, "random"]}))
            .await
            .refused(422, "--allow-net");
    }
    assert_eq!((bot.connections(), ada.all("/bots").await.len()), (0, 0));
}

#[tokio::test]
async fn a_bot_that_the_guard_comes_to_refuse_gets_that_fault() {
    let (mut open, bot) = (TestServer::start().await, MockBot::steady());
    open.admin().add_bot("inside", &bot.url).await;
    open.stop(Signal::TERM).await;
    let (guarded, connections) = (TestServer::on(open.database.clone(), "--no-ladder").await, bot.connections());
    let path = guarded.admin().create("/matches", json!({"game": "nardy", "players": ["inside", "random"]})).await;
    assert!(guarded.admin().finished(&path).await.to_string().contains("blocked_address"));
    assert_eq!(bot.connections(), connections);
}

#[tokio::test]
async fn bad_requests_name_their_cause_and_change_nothing() {
    let (server, bot, broken) =
        (TestServer::start().await, MockBot::steady(), MockBot::new(|_| Act::reply(500, "", "error code: 1101")));
    let ada = server.user("ada").await;
    ada.add_bot("taken", &bot.url).await;
    let register = |changes| ("/bots", with(json!({"name": "new", "game": "nardy", "url": bot.url}), changes));
    for ((path, body), status, cause) in [
        (register(json!({"name": "TAKEN"})), 409, "name: TAKEN is taken"),
        (register(json!({"name": "Heuristic"})), 422, "reserved"),
        (register(json!({"name": "<b>"})), 422, "name:"),
        (register(json!({"game": "go"})), 422, "game: unknown game"),
        (register(json!({"url": "ada.workers.dev"})), 422, "https://ada.workers.dev"),
        (register(json!({"url": broken.url})), 422, "threw an exception"),
        (register(json!({"limits": {"rate": 0}})), 422, "limits.rate"),
        (register(json!({"limits": {"rat": 1}})), 422, "unknown key `rat`"),
        (register(json!({"limits": 5})), 422, "limits: invalid type: integer `5`, expected an object"),
        (register(json!({"limits": {"concurrency": -1}})), 422, "expected a whole number from 0 to"),
        (("/bots", json!([])), 422, "object"),
        (("/matches", json!({"game": "nardy", "players": ["taken"]})), 422, "players: give exactly 2"),
        (("/matches", json!({"game": "chess", "players": ["taken", "random"]})), 422, "plays nardy"),
        (("/matches", json!({"game": "nardy", "players": ["no\u{0}body", "random"]})), 422, "there is no bot"),
        (("/matches", json!({"game": "chess", "players": ["uci:/bin/sh", "random"]})), 422, "UCI"),
        (
            ("/matches", json!({"game": "chess", "players": ["engine:book=/etc/passwd", "random"]})),
            422,
            "reads no files",
        ),
        (
            ("/matches", json!({"game": "nardy", "players": ["random", "random"], "options": {"cube": "on"}})),
            422,
            "options: nardy has no option",
        ),
        (("/users", json!({"name": "ADA", "password": "long enough"})), 409, "taken"),
        (("/users", json!({"name": "bob", "password": "short"})), 422, "password"),
    ] {
        ada.send("POST", path, body).await.refused(status, cause);
    }
    Reply::to(ada.request("POST", "/bots").body("{\"name\":")).await.refused(400, "not valid JSON");
    Reply::to(ada.request("POST", "/matches").body(format!(
        "{{\"start\":{}{}}}",
        "[".repeat(9_999),
        "]".repeat(9_999)
    )))
    .await
    .refused(422, "recursion");
    Reply::to(ada.request("POST", "/matches").body(vec![b' '; 3 << 20])).await.refused(413, "2 MiB");
    Reply::to(ada.request("POST", "/bots").body(vec![b' '; 23 << 20])).await.refused(413, "22 MiB");
    for (path, status, cause) in [
        ("/leaderboards/go", 404, "unknown game"),
        ("/matches/nonsense", 404, "no match"),
        ("/matches?limit=501", 422, "limit"),
        ("/matches?cursor=x", 422, "cursor"),
        ("/matches?turnament=1", 422, "turnament"),
        ("/nothing", 404, "no such route"),
    ] {
        ada.send("GET", path, Value::Null).await.refused(status, cause);
    }
    ada.send("PUT", "/bots", Value::Null).await.refused(405, "PUT");
    assert_eq!((ada.all("/bots").await.len(), ada.all("/matches").await.len()), (1, 0));
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let (busy, database) = (MockBot::steady(), Database::sqlite());
    let serve =
        |listen: &str, database: &str| botyard(&format!("serve --no-ladder --listen {listen} --database {database}"));
    serve(&format!("127.0.0.1:{}", busy.port), &database.url).fails(1, "cannot listen on").await;
    assert_eq!(database.folder.path().read_dir().unwrap().count(), 0);
    serve("127.0.0.1:0", "sqlite:///no/such/folder/botyard.db")
        .fails(1, "cannot open the database /no/such/folder/botyard.db")
        .await;
    serve("127.0.0.1:0", "mysql://localhost/x").fails(1, "sqlite://FILE").await;
    botyard("worker").fails(1, "postgres://").await;

    let mut first = serve("127.0.0.1:0", &database.url).spawn();
    first.word_after("BOTYARD_ADMIN_TOKEN").await;
    serve("127.0.0.1:0", &database.url).fails(1, "a botyard server is using it").await;
}

#[tokio::test]
async fn the_local_runner_and_the_server_referee_alike() {
    let bot = MockBot::new(|call| Act::index(if call.json()["turn"] == 7 { 9_999 } else { 1 }));
    let (server, folder) = (TestServer::start().await, tempfile::tempdir().unwrap());
    let (ada, start) = (server.user("ada").await, json!({"moves": ["e2e4", "c7c5"]}));
    let form =
        json!({"game": "chess", "players": [bot.url, bot.url], "start": start, "settings": {"fallback": "forfeit"}});
    let served = ada.finished(&ada.create("/matches", form).await).await;
    let asked = bot.calls().len();
    let play = format!("play {0} {0} --game chess --start {start} --fallback forfeit --record match.json", bot.url);
    botyard(&play).in_folder(&folder).succeeds().await;
    let local: Value = serde_json::from_slice(&std::fs::read(folder.path().join("match.json")).unwrap()).unwrap();

    let course = |record: &Value| ["seat", "move", "by", "fault"].map(|key| column(&record["turns"], key));
    assert_eq!((course(&local), &local["result"]), (course(&served), &served["result"]));
    assert_eq!(local["result"]["reason"], "forfeit");
    let shown = bot.calls().into_iter().map(|call| ["board", "steps", "turn"].map(|key| call.json()[key].take()));
    let shown: Vec<_> = shown.collect();
    assert_eq!(shown[1..asked], shown[asked..], "but for the server's first call, which woke the bot");
}
