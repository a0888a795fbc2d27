//! Scripted games in the commands that need no server.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::code::Workspace;
use crate::support::games::{NIM, nim_with_a_rare_fault};
use crate::support::{Act, MockBot, botyard};

#[tokio::test]
async fn check_reports_on_a_sound_script_and_shows_where_another_breaks() {
    let work = Workspace::new();
    work.write("nim.js", NIM).write("bad.js", NIM.replace("state.stones - count", "state.pile.size"));
    let report = work.run("game check nim.js --perft 4 -n 50").json().await;
    assert_eq!(
        (&report["ok"], &report["matches"], &report["perft"]),
        (&json!(true), &json!(50), &json!([3, 9, 27, 66]))
    );
    assert_eq!((&report["branching"]["max"], &report["length"]["min"]), (&json!(3), &json!(3)));
    assert!((0.2..0.8).contains(&report["first_seat_score"].as_f64().unwrap()));

    let broken = work.run("game check bad.js").run().await;
    assert_eq!(broken.code, Some(1));
    for part in ["play, line 5: TypeError", "5 | export const play", r#"state: {"stones":9,"seat":0}"#, "move: "] {
        assert!(broken.stdout.contains(part), "{}", broken.stdout);
    }
    let problem =
        &serde_json::from_str::<Value>(&work.run("game check bad.js --json").run().await.stdout).unwrap()["problem"];
    assert_eq!((&problem["function"], &problem["line"]), (&json!("play"), &json!(5)));
    work.run("game check missing.js").fails(1, "cannot read missing.js").await;
    work.run("play random random --game nonesuch").fails(2, "connect-four").await;
}

#[tokio::test]
async fn a_script_saved_on_windows_is_the_same_game() {
    let (work, text) = (Workspace::new(), format!("\u{feff}// Ним\n{NIM}"));
    let utf16: Vec<u8> = text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    work.write("plain.js", &text[3..]).write("notepad.js", utf16);
    let record = work.record("random random --game notepad.js").await;
    assert_eq!(record["script"]["sha256"], hex::encode(Sha256::digest(&text[3..])));
    work.run("verify record.json --game plain.js").succeeds().await;
}

#[tokio::test]
async fn every_local_command_takes_a_script() {
    let (work, bot) = (Workspace::new(), MockBot::new(|_| Act::index(1)));
    work.write("nim.js", NIM).write("other.js", NIM.replace("stones: 9", "stones: 10"));
    let record = work.record(&format!("{} engine --game nim.js --after", bot.url)).await;
    let first = bot.calls()[0].json();
    assert_eq!((&first["game"], &first["seat"], &first["steps"]), (&json!("nim"), &json!(0), &json!([1, 2, 3])));
    assert_eq!(first["after"][2], json!({"stones": 6, "seat": 1}));
    assert_eq!(record["result"], json!({"winner": 1, "points": [0, 1], "reason": "the_rules"}));

    work.run("verify record.json --game other.js --game nim.js").succeeds().await;
    work.run("verify record.json").fails(1, "give its file with --game FILE").await;
    work.run("verify record.json --game other.js").fails(1, "another script of nim").await;
    work.run("compare engine:level=6 random --game nim.js --seed 1").succeeds().await;
    let request = work.run("moves --game nim.js").input(r#"{"board": {"stones": 2, "seat": 1}}"#).succeeds().await;
    assert!(request.contains(r#""steps":[1,2],"game":"nim","seat":1"#), "{request}");
    work.run("moves --game nim.js").input(r#"{"board": null}"#).fails(1, "status, line 3").await;

    // Taking 3 of 7 stones wins. The bot takes 2.
    work.run(&format!("play {} engine --game nim.js --start {{\"stones\":7,\"seat\":0}} --record slip.json", bot.url))
        .succeeds()
        .await;
    let analysis = work.run("analyze slip.json --game nim.js --suite suite.jsonl").json().await;
    assert_eq!(analysis["players"][0]["worst"][0]["better"], 3, "{analysis}");
    work.run("test engine suite.jsonl --game nim.js").succeeds().await;
    let positions = work.run("positions slip.json --game nim.js --judge").succeeds().await;
    assert!(positions.lines().next().unwrap().ends_with(r#""values":[-1.0,-1.0,1.0]}"#), "{positions}");

    let mut hosted = work.run("host engine:playouts=500 --game nim.js --listen 127.0.0.1:0").spawn();
    let url = hosted.url().await;
    assert_eq!(work.record(&format!("{url} engine --game nim.js")).await["result"]["winner"], 0);
    work.run(&format!("check {url} --game nim.js")).succeeds().await;
    botyard(&format!("check {url} --game connect-four")).succeeds().await;
}

#[tokio::test]
async fn a_hosted_heuristic_plays_a_hidden_game_from_its_view() {
    let mut hosted = botyard("host heuristic --listen 127.0.0.1:0").spawn();
    let (url, work) = (hosted.url().await, Workspace::new());
    let moves = async |player: &str| {
        work.run(&format!("play {player} heuristic --game leduc-poker -n 12 --seed 3 --record all.jsonl"))
            .succeeds()
            .await;
        let turns = |line: &str| crate::support::column(&serde_json::from_str::<Value>(line).unwrap()["turns"], "move");
        work.read("all.jsonl").lines().map(turns).collect::<Vec<_>>()
    };
    assert_eq!(moves(&url).await, moves("heuristic").await);
    botyard("play engine random --game leduc-poker").fails(2, "has no engine").await;
}

#[tokio::test]
async fn an_uploaded_bot_imports_the_script_to_look_ahead() {
    let work = Workspace::new();
    work.run("game new connect-four bot").succeeds().await;
    work.run("game new connect-four bot").fails(1, "game.js").await;
    let bot = r#"import * as game from "./game.js";
        export const chooseMove = ({ board, steps }) => game.heuristic(board, steps);"#;
    let summary = work.write("bot/bot.js", bot).run("play bot random --game bot/game.js -n 10 --seed 1").json().await;
    assert!(summary["players"][0]["wins"].as_u64().unwrap() >= 8, "{summary}");
}

#[tokio::test]
async fn chance_follows_the_documented_method_and_verify_checks_it() {
    let work = Workspace::new();
    let mut record = work.record("heuristic heuristic --game pig --option target=50").await;
    assert_eq!(record["options"], json!({"target": 50}));
    let seed = hex::decode(record["dice_seed"].as_str().unwrap()).unwrap();
    let events = record["chance"].as_array().unwrap();
    assert!(events.len() > 5);
    for (number, event) in (0_u64..).zip(events) {
        let digest = Sha256::digest([&seed[..], b"chance", &number.to_be_bytes()].concat());
        let fraction = (u64::from_be_bytes(digest[..8].try_into().unwrap()) >> 11) as f64 / 2_f64.powi(53);
        assert_eq!(event["outcome"], (fraction * 6.0) as u64 + 1);
    }
    botyard("verify -").input(record.to_string()).succeeds().await;
    record["chance"][1]["outcome"] = json!(7);
    botyard("verify -").input(record.to_string()).fails(1, "chance is not what the seed gives").await;
}

#[tokio::test]
async fn any_json_value_can_be_a_move() {
    let work = Workspace::new();
    let moves = r#"[null, [], [[1, 2]], "e2e4", "E2E4", 0.1 + 0.2, 1e300, { b: 1, a: "<é>" }, false]"#;
    let odd = NIM.replace("[1, 2, 3].filter((count) => count <= state.stones)", moves).replace("- count", "- 1");
    work.write("odd.js", odd).run("play random random --game odd.js -n 20 --record all.jsonl").succeeds().await;
    assert!(work.read("all.jsonl").contains(r#""move":null"#));
    work.run("verify all.jsonl --game odd.js").succeeds().await;
}

#[tokio::test]
async fn a_failure_in_play_blames_the_script_even_when_the_engine_or_after_meets_it() {
    let (work, bot) = (Workspace::new(), MockBot::steady());
    work.write("rare.js", nim_with_a_rare_fault());
    for players in ["random random".to_owned(), "engine random".to_owned(), format!("{} random --after", bot.url)] {
        let run = work.run(&format!("play {players} --game rare.js --start {{\"stones\":53,\"seat\":0}}"));
        run.fails(1, "play, line 5: ReferenceError: oops is not defined").await;
    }
}

#[tokio::test]
#[ignore = "needs Python with open-spiel"]
async fn the_samples_agree_with_openspiel() {
    for (game, matches) in [("connect-four", 200), ("reversi", 40), ("pig", 30), ("leduc-poker", 500)] {
        let work = Workspace::new();
        work.run(&format!("play random random --game {game} -n {matches} --seed 1 --record all.jsonl"))
            .succeeds()
            .await;
        work.write("positions.jsonl", work.run("positions all.jsonl").succeeds().await);
        let oracle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracles/open_spiel_games.py");
        work.shell(&format!("python3 {oracle} all.jsonl positions.jsonl > turns"));
        assert!(work.read("turns").trim().parse::<u32>().unwrap() > 1_500, "{game}");
    }
}
