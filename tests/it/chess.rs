//! The chess games through the local commands: requests, openings, books and PGN.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{MockBot, botyard};

const GAMES: [&str; 5] = ["chess", "chess960", "budyonny", "dark", "mines"];

/// Prints each game's last position, its result by the rules, and the result in its tags.
const REPLAY_WITH_PYTHON_CHESS: &str = r#"
import json, chess.pgn
games: list[list[str]] = []
with open("matches.pgn") as file:
    while game := chess.pgn.read_game(file):
        assert not game.errors, game.errors
        board = game.end().board()
        drawn = board.is_repetition(3) or board.is_fifty_moves()
        result = "1/2-1/2" if drawn and not board.is_checkmate() else board.result()
        games.append([board.fen(), result, game.headers["Result"]])
print(json.dumps(games))
"#;

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

/// Runs `play` in `folder`, which then holds `records` and `matches.pgn`.
async fn play(folder: &TempDir, words: &str) -> Vec<Value> {
    botyard(&format!("play {words} --record records --pgn matches.pgn")).in_folder(folder).succeeds().await;
    read(folder, "records").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn moves(record: &Value) -> Vec<&str> {
    record["turns"].as_array().unwrap().iter().map(|turn| turn["move"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_bot_that_only_picks_an_index_plays_every_game_and_learns_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    for game in GAMES {
        let (bot, option) = (MockBot::steady(), if game == "mines" { "--option mines=a3,h6" } else { "" });
        let records = play(&folder, &format!("heuristic {} --game {game} {option} --after --seed 1", bot.url)).await;
        assert!(records[0]["turns"].as_array().unwrap().iter().all(|turn| turn["fault"].is_null()));
        botyard("verify records").in_folder(&folder).succeeds().await;
        let request = bot.calls()[0].json();
        let keys: Vec<_> = request["board"].as_object().unwrap().keys().map(String::as_str).collect();
        let (shown, has_after) = match game {
            "dark" => (&["fen", "seen"][..], false),
            "mines" => (&["fen"][..], false),
            _ => (&["fen", "start", "moves"][..], true),
        };
        assert_eq!((&keys[..], request.get("after").is_some(), &request["options"]), (shown, has_after, &json!({})));
    }
}

#[tokio::test]
async fn a_hosted_engine_plays_from_what_requests_show() {
    let mut host = botyard("host engine:level=1 --listen 127.0.0.1:0").spawn();
    let url = host.url().await;
    for game in ["dark", "mines"] {
        let summary = botyard(&format!("play {url} heuristic --game {game} --move-ms 60000")).json().await;
        assert_eq!(summary["players"][0]["faults"], json!({}), "{game}");
    }
}

#[tokio::test]
async fn a_seed_repeats_the_engines_matches_at_any_concurrency() {
    let folder = tempfile::tempdir().unwrap();
    let words = "engine:level=2 random --game chess960 -n 3 --seed 4 --concurrency";
    let (alone, together) = (play(&folder, &format!("{words} 1")).await, play(&folder, &format!("{words} 3")).await);
    assert_eq!(alone.iter().map(moves).collect::<Vec<_>>(), together.iter().map(moves).collect::<Vec<_>>());
}

#[tokio::test]
async fn each_opening_is_played_from_both_sides() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("openings.pgn"), "1. e4 c5 *\r\n1. e4 e4 *\r\n1. d4 *\r\n").unwrap();
    let words = "heuristic random --game chess --openings openings.pgn";
    let records = play(&folder, words).await;
    let dealt: Vec<_> = records.iter().map(|record| json!([record["players"][0], record["start"]["moves"]])).collect();
    let (sicilian, queens) = (["e2e4", "c7c5"], ["d2d4"]);
    let wanted = json!([["heuristic", sicilian], ["random", sicilian], ["heuristic", queens], ["random", queens]]);
    assert_eq!(json!(dealt), wanted);
    assert!(read(&folder, "matches.pgn").contains("\n1. e4 c5 {end of the opening} 2. "));
    let report = botyard(&format!("play {words} -n 1")).in_folder(&folder).run().await.stderr;
    assert!(report.contains("openings.pgn, line 2: move 1... e4 is not legal"), "{report}");
    botyard("play random random --openings openings.pgn").in_folder(&folder).fails(2, "nardy has no openings").await;
    for outputs in ["--pgn ./openings.pgn", "--record openings.pgn", "--record new --pgn new"] {
        botyard(&format!("play {words} {outputs}")).in_folder(&folder).fails(2, "a file of its own").await;
    }
    botyard("play random random --pgn out.pgn").in_folder(&folder).fails(2, "nardy has no PGN").await;
}

#[tokio::test]
async fn a_book_of_one_side_holds_a_trap() {
    let folder = tempfile::tempdir().unwrap();
    let games =
        b"[White \"R\xe9ti\"]\n1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0\n\n[White \"?\"]\n1. e4 e5 2. Ke3 *\n";
    std::fs::write(folder.path().join("trap.pgn"), games).unwrap();
    let built = botyard("book build trap.pgn -o white --side white").in_folder(&folder).json().await;
    assert_eq!(json!([built["games"], built["plies"], built["skipped"], built["positions"]]), json!([1, 7, 1, 4]));
    assert_eq!(built["problems"], json!([{"file": "trap.pgn", "line": 5, "cause": "move 2. Ke3 is not legal"}]));
    botyard("book build - -o black --side black").input(*games).in_folder(&folder).succeeds().await;
    let records = play(&folder, "engine:book=white engine:book=black --game chess").await;
    assert_eq!(moves(&records[0]), ["e2e4", "e7e5", "d1h5", "b8c6", "f1c4", "g8f6", "h5f7"]);

    for (words, code, cause) in [
        ("book build absent.pgn", 1, "cannot read absent.pgn"),
        ("book build records -o white", 1, "no game could be read"),
        ("book build trap.pgn -o thin --min-games 9", 1, "lower --min-games"),
        ("book build trap.pgn -o trap.pgn", 2, "a file of its own"),
        ("play engine:book=trap.pgn random --game chess", 2, "trap.pgn: this is not an opening book"),
    ] {
        botyard(words).in_folder(&folder).fails(code, cause).await;
    }
    assert_eq!(read(&folder, "white").lines().count(), 5, "a failed build leaves the old book");
}

#[tokio::test]
async fn an_impossible_start_or_option_is_named() {
    botyard("play random random --game chess --start")
        .arg("8/8/8/8/8/8/8/K7 w - -")
        .fails(2, "Black has no king")
        .await;
    botyard("play random random --game mines --option mines=d5,j9").fails(2, "\"j9\", which is no square").await;
    botyard("play engine:level=11 random --game chess").fails(2, "from 1 to 10").await;
}

#[tokio::test]
#[ignore = "needs python-chess"]
async fn python_chess_replays_exported_pgn_to_the_same_positions_and_results() {
    let folder = tempfile::tempdir().unwrap();
    for game in &GAMES[..3] {
        for players in ["random random -n 4", "heuristic heuristic -n 8"] {
            let mut wanted = Vec::new();
            for record in play(&folder, &format!("{players} --game {game} --seed 1")).await {
                let end = json!({"board": {"start": record["start"]["start"], "moves": moves(&record)}});
                let request = botyard(&format!("moves --game {game}")).input(end.to_string()).succeeds().await;
                let result =
                    record["result"]["winner"].as_u64().map_or("1/2-1/2", |seat| ["1-0", "0-1"][seat as usize]);
                wanted.push(json!([serde_json::from_str::<Value>(&request).unwrap()["board"]["fen"], result, result]));
            }
            let mut python = tokio::process::Command::new("python3");
            let output = python.args(["-c", REPLAY_WITH_PYTHON_CHESS]).current_dir(&folder).output().await.unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            assert_eq!(serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap(), wanted, "{game}");
        }
    }
}
