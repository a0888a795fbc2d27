//! `play`, `moves`, `verify`, `host` and `check`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Act, MockBot, botyard, eventually};

async fn records(words: &str) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    botyard(words).arg("--record").arg(file.path()).succeeds().await;
    std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_seed_gives_the_same_matches_at_any_concurrency() {
    let essence = async |flags: &str| {
        let records = records(&format!("play random heuristic -n 8 {flags}")).await;
        records
            .iter()
            .map(|record| json!([record["players"], record["dice_seed"], record["turns"]]))
            .collect::<Vec<_>>()
    };
    let alone = essence("--seed 5 --concurrency 1").await;
    assert_eq!((&alone[0][0], &alone[1][0]), (&json!(["random", "heuristic"]), &json!(["heuristic", "random"])));
    assert_eq!(alone, essence("--seed 5 --concurrency 7").await);
    assert_ne!(alone, essence("--seed 6").await);
}

#[tokio::test]
async fn the_summary_adds_up_the_records() {
    let words = "play heuristic heuristic:head=0 -n 9 --seed 2";
    let (summary, records) = (botyard(words).json().await, records(words).await);
    let points: u64 =
        records.iter().enumerate().map(|(index, record)| record["result"]["points"][index % 2].as_u64().unwrap()).sum();
    let wins = records.iter().enumerate().filter(|(index, record)| record["result"]["winner"] == index % 2).count();
    assert_eq!(
        (&summary["matches"], &summary["players"][0]["wins"], &summary["players"][0]["points"]),
        (&json!(9), &json!(wins), &json!(points))
    );
    assert!(botyard(words).succeeds().await.contains(&format!("+{wins} =0 -{}", 9 - wins)));
}

#[tokio::test]
async fn a_bot_is_called_exactly_as_given() {
    let bot = MockBot::steady();
    let typed = format!("  HTTP://127.0.0.1:{}/a/./b/?code=x%2By==&z ", bot.port);
    botyard("play --after --option block_rule=HOME --option head_rule=doubles")
        .arg(typed)
        .arg("random")
        .env("http_proxy", "http://127.0.0.1:1")
        .succeeds()
        .await;
    let call = &bot.calls()[0];
    assert_eq!(call.request_line, "POST /a/./b/?code=x%2By==&z HTTP/1.1");
    assert_eq!(
        (&*call.headers["content-type"], &*call.headers["user-agent"]),
        ("application/json", concat!("botyard/", env!("CARGO_PKG_VERSION")))
    );
    let request = call.json();
    assert_eq!(request["options"], json!({"block_rule": "home"}));
    assert_eq!(request["after"].as_array().unwrap().len(), request["steps"].as_array().unwrap().len());
}

#[tokio::test]
async fn max_calls_stops_new_matches() {
    let bot = MockBot::steady();
    let summary = botyard(&format!("play {} random -n 50 --concurrency 1 --max-calls 5", bot.url)).json().await;
    assert_eq!(summary["matches"], 1);
}

#[tokio::test]
async fn verify_catches_each_kind_of_tampering() {
    let record = records("play random heuristic --seed 1").await.remove(0);
    let winner = record["result"]["winner"].as_u64().unwrap();
    let other_dice = if record["turns"][4]["dice"] == json!([1, 1]) { json!([2, 2]) } else { json!([1, 1]) };
    for (pointer, value, cause) in [
        ("/turns/4/dice", other_dice, "turn 4: the seed gives dice"),
        ("/turns/3/move", json!([[0, 23]]), "turn 3: [[0,23]] is not a legal move"),
        ("/result/winner", json!(1 - winner), "the result is recorded as"),
        ("/turns", json!([]), "not over"),
        ("/dice_commit", json!("00"), "dice_commit"),
        ("/format", json!(2), "newer botyard"),
        ("/turns/0/seat", json!(2), "turns[0].seat"),
    ] {
        let mut tampered = record.clone();
        *tampered.pointer_mut(pointer).unwrap() = value;
        botyard("verify -").input(format!("{record}\n{tampered}\n")).fails(1, cause).await;
    }
    botyard("verify -").fails(1, "no match records").await;
    botyard("verify -").input(&record.to_string()[..500]).fails(1, "line 1: the JSON object is cut short").await;
}

#[tokio::test]
async fn records_read_as_editors_and_shells_save_them() {
    let records = records("play random random -n 2").await;
    let lines = format!("{}\r\n\r\n{}", records[0], records[1]);
    let utf16 = format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [format!("\u{feff}{lines}").into_bytes(), utf16, serde_json::to_vec_pretty(&records).unwrap()] {
        assert_eq!(botyard("verify -").input(saved).succeeds().await, "2 of 2 records are valid\n");
    }
}

#[tokio::test]
async fn moves_prints_the_request_for_each_position() {
    let opening = json!({"board": {"white": [[0, 15]], "black": [[0, 15]]}, "dice": [5, 5]});
    let blocked = json!({"board": {"white": [[6, 15]], "black": [[0, 15]]}, "dice": [6, 6], "options": {}});
    let printed = botyard("moves --game nardy").input(format!("{opening}\n{blocked}\n")).succeeds().await;
    let steps: Vec<_> =
        printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["steps"].take()).collect();
    assert_eq!(steps, [json!([[[0, 5], [5, 10], [10, 15], [15, 20]]]), json!([])]);
    let broken = format!("{opening}\n{{\n\"dice\": [1, 2,]}}");
    botyard("moves").input(broken).fails(1, "line 3: not valid JSON: trailing comma at column 15").await;
}

#[tokio::test]
async fn bad_input_names_its_cause() {
    for (words, cause) in [
        ("play random random --game go", "unknown game \"go\""),
        ("play random ada", "unknown player \"ada\""),
        ("play random ada.workers.dev", "https://ada.workers.dev"),
        ("play random heuristic:heed=1", "no setting \"heed\""),
        ("play random engine:level=11", "1 to 10"),
        ("play random random --option cube=on", "no option \"cube\""),
        ("play random random --option block_rule=never", "ahead or home"),
        ("play random random --start {", "--start is not valid JSON"),
        ("play random random --rate 0", "0.1"),
        ("play random random --move-ms 0", "move_ms"),
        ("play random random --secret ???", "whsec_"),
        ("export --game nardy -o matches.xlsx", "does not write .xlsx"),
        ("host nobody", "unknown player"),
        ("host engine:book=missing", "in chess, cannot read missing"),
    ] {
        botyard(words).fails(2, cause).await;
    }
    botyard("play random random --record /no/such/folder/out").fails(1, "cannot write /no/such/folder/out").await;
    botyard("moves")
        .input(r#"{"board": {"white": [[0, 16]], "black": [[0, 15]]}, "dice": [1, 2]}"#)
        .fails(1, "15")
        .await;
    botyard("moves")
        .input(r#"{"board": {"white": [[0, 15]], "black": [[0, 15]]}, "dice": [1, 7]}"#)
        .fails(1, "dice")
        .await;
    let busy = MockBot::steady();
    botyard(&format!("host random --listen 127.0.0.1:{}", busy.port)).fails(1, "cannot listen on").await;
}

#[tokio::test]
async fn a_hosted_player_plays_as_it_does_locally() {
    let mut host = botyard("host heuristic --listen 127.0.0.1:0").spawn();
    let url = host.url().await;
    let moves = async |player: &str| {
        let record = records(&format!("play {player} random --seed 3")).await.remove(0);
        record["turns"].as_array().unwrap().iter().map(|turn| json!([turn["move"], turn["fault"]])).collect::<Vec<_>>()
    };
    assert_eq!(moves(&url).await, moves("heuristic").await);
    for game in ["nardy", "chess", "chess960", "budyonny", "dark", "mines"] {
        assert_eq!(botyard(&format!("check {url} --game {game}")).json().await["ok"], true);
    }
}

#[tokio::test]
async fn check_explains_what_would_fault() {
    let counts_from_one = MockBot::new(|call| Act::index(call.json()["steps"].as_array().unwrap().len()));
    let small_limit =
        MockBot::new(|call| if call.text.len() > 8_000 { Act::reply(413, "", "") } else { Act::index(0) });
    let throws = MockBot::new(|_| Act::reply(500, "", "error code: 1101"));
    let forgetful = MockBot::new(|call| if call.json()["previous"].is_null() { Act::index(0) } else { Act::body("") });
    let trusting = MockBot::steady();
    for (bot, flags, advice) in [
        (&counts_from_one, "", "counts from 1"),
        (&small_limit, "", "longest move list: http_status"),
        (&throws, "", "threw an exception"),
        (&forgetful, "", "`previous` filled in: not_json"),
        (&trusting, "--secret whsec_c2VjcmV0", "wrong signature"),
    ] {
        let output = botyard(&format!("check {} {flags}", bot.url)).run().await;
        assert!(output.code == Some(1) && output.stdout.contains(advice), "{}", output.stdout);
    }
}

#[tokio::test]
async fn an_interrupted_run_says_how_many_matches_it_leaves_out() {
    let bot = MockBot::steady();
    let mut playing = botyard(&format!("play {} random --rate 2", bot.url)).spawn();
    eventually("the match has begun", async || (bot.call_count() > 0).then_some(())).await;
    playing.signal(Signal::INT);
    assert_eq!(playing.word_after("Interrupted: ").await, "1");
}
