//! What a UCI engine is told: its options, its clock, its folder and its positions.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::botyard;
use crate::support::uci_script::{MATE_IN_ONE, Script};

const STRENGTH_OPTIONS: &str = "echo option name UCI_LimitStrength type check default false
    echo option name UCI_Elo type spin default 1350 min 1350 max 2850
    echo option name Depth type spin default 1
    echo option name Style type combo default Solid var Solid var Very Risky";

/// Prints the moves of each match, as `botyard play` would pair them. Draws are made at once, as botyard makes them.
const PLAY_WITH_PYTHON_CHESS: &str = r#"
import json, chess, chess.engine
engines = [(chess.engine.SimpleEngine.popen_uci("stockfish"), nodes) for nodes in (1500, 400)]
matches = []
for opening in open("openings.txt"):
    for seated in (engines, engines[::-1]):
        fen, _, moves = opening.partition("moves")
        board, match = chess.Board(fen), object()
        for move in moves.split():
            board.push_uci(move)
        plies = len(board.move_stack)
        while not (board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves()):
            engine, nodes = seated[board.turn == chess.BLACK]
            board.push(engine.play(board, chess.engine.Limit(nodes=nodes), game=match).move)
        matches.append([move.uci() for move in board.move_stack[plies:]])
for engine, _ in engines:
    engine.quit()
print(json.dumps(matches))
"#;

fn lines_starting(log: &str, word: &str) -> Vec<String> {
    log.lines().filter(|line| line.starts_with(word)).map(str::to_owned).collect()
}

#[tokio::test]
async fn an_option_is_held_against_its_type() {
    let engine = Script::with_start(STRENGTH_OPTIONS, "echo bestmove b7b8q");
    let play = |settings| engine.against_random("--game chess", settings, MATE_IN_ONE);
    let quiet = play(",UCI_LimitStrength=True,option.UCI_Elo=1400,style=very risky").run().await;
    let sent = ["UCI_LimitStrength value true", "UCI_Elo value 1400", "Style value Very Risky"];
    assert_eq!(lines_starting(&engine.read("log"), "setoption"), sent.map(|rest| format!("setoption name {rest}")));
    assert_eq!((quiet.code, &quiet.stderr[..]), (Some(0), ""));

    play(",UCI_Elo=1400").fails(0, "unless you add UCI_LimitStrength=true").await;
    play(" UCI_Elo=1400").fails(0, "put a comma before it").await;
    play(",Depth=3").fails(0, "write option.depth").await;
    play(",UCI_LimitStrength=sure").fails(2, "give true or false").await;
    play(",Style=Wild").fails(2, "give one of Solid, Very Risky").await;
    play(",Style=Solid\nquit").fails(2, "has a line break").await;
}

#[tokio::test]
async fn a_missing_chess960_option_is_named_once_before_the_matches_and_in_their_faults() {
    let engine = Script::new("echo bestmove a1a1");
    let output = engine.against_random("--game chess960 -n 2", "", MATE_IN_ONE).run().await;
    assert_eq!(output.stderr.matches("has no option UCI_Chess960").count(), 1, "{}", output.stderr);
    assert!(output.stdout.contains("The engine has no option UCI_Chess960"), "{}", output.stdout);
}

#[tokio::test]
async fn the_usual_start_is_startpos_and_the_clock_is_told() {
    let engine = Script::new("echo bestmove a2a3");
    engine.command("play --game chess --max-faults 1", "").arg("random").succeeds().await;
    let log = engine.read("log");
    let clock = "go wtime 5000 btime 5000 winc 2900 binc 2900 movestogo 2 movetime 2900";
    assert!(log.contains(&format!("position startpos\n{clock}\nisready\nposition startpos moves a2a3 ")), "{log}");

    let drawn = Script::new("echo bestmove a1a1");
    drawn.command("compare --game chess --max-faults 1 --concurrency 1", "").arg("random").run().await;
    let first = lines_starting(&drawn.read("log"), "position").remove(0);
    assert_eq!(first.strip_prefix("position startpos moves ").map(|moves| moves.split(' ').count()), Some(8));
}

#[tokio::test]
async fn a_time_control_runs_down_and_takes_the_place_of_the_move_time() {
    let engine = Script::new("sleep 0.2; echo bestmove a2a3");
    let flags = "--game chess --max-faults 1 --move-ms 1 --bank-ms 0";
    engine.against_random(flags, ",tc=40/1:40+0.1", "7k/7p/8/8/8/8/P6P/K7 w - -").succeeds().await;
    let told = lines_starting(&engine.read("log"), "go");
    assert_eq!(told[0], "go wtime 100000 btime 100000 winc 100 binc 100 movestogo 40");
    let left_ms: u32 = told[1].split(' ').nth(2).unwrap().parse().unwrap();
    assert!(left_ms <= 99_900 && told[1].ends_with("movestogo 39"), "{told:?}");
    assert_eq!([0, 2].map(|turn| engine.turns()[turn]["fault"].clone()), [json!(null), json!("bad_index")]);
    botyard("verify record").in_folder(&engine.0).succeeds().await;

    let slow = Script::new("sleep 600");
    slow.against_random("--game chess --max-faults 1 --move-ms 600000", ",tc=0.1", MATE_IN_ONE).succeeds().await;
    assert_eq!(slow.turns()[0]["fault"], "timeout");
}

#[tokio::test]
async fn a_hosted_engines_time_control_fits_the_request() {
    let engine = Script::new("echo bestmove b7b8q");
    let mut host = engine.command("host --listen 127.0.0.1:0", ",tc=600+1").spawn();
    let words = format!("play {} random --game chess --move-ms 60000 --bank-ms 0 --start", host.url().await);
    botyard(&words).arg(MATE_IN_ONE).succeeds().await;
    assert_eq!(lines_starting(&engine.read("log"), "go"), ["go wtime 58900 btime 58900 winc 1000 binc 1000"]);
    host.signal(rustix::process::Signal::TERM);
    host.exit_code().await;
}

#[tokio::test]
async fn an_engine_runs_in_its_folder_and_is_looked_for_there_first() {
    let (engine, outer) = (Script::new("echo bestmove $(cat move)"), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(engine.0.path(), outer.path().join("inner")).unwrap();
    std::fs::write(engine.0.path().join("move"), "b7b8q").unwrap();
    for path in [engine.0.path().join("inside"), outer.path().join("outside")] {
        std::fs::write(&path, "#!/bin/sh\nexec sh 'my engine.sh'").unwrap();
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    for command in ["inside", "./inside", "inner/inside", "./outside"] {
        let play = botyard(&format!("play uci:{command},dir=inner random --game chess --move-ms 60000 --start"));
        let player = &play.arg(MATE_IN_ONE).in_folder(&outer).json().await["players"][0];
        assert_eq!((&player["wins"], &player["faults"]), (&json!(1), &json!({})), "{command}");
    }
}

#[tokio::test]
async fn loading_is_off_the_clock() {
    let engine = Script::with_start("sleep 6", "echo bestmove b7b8q");
    let play = engine.against_random("--game chess --move-ms 3000 --bank-ms 0", "", MATE_IN_ONE);
    play.fails(0, "Waiting for the engine sh to load").await;
    assert_eq!((engine.turns()[0]["by"].as_str(), engine.read("pids").lines().count()), (Some("player"), 1));
}

#[tokio::test]
async fn an_engine_that_exits_is_quoted() {
    for (on_uci, on_go) in [
        ("", "echo info string Too many knights; echo info depth 1; exit 1"),
        ("", "echo Too many knights >&2; exit 1"),
        ("echo Too many knights; exit 1", ""),
    ] {
        let engine = Script::with_start(on_uci, on_go);
        let said = "ended without an answer (exit status: 1); it last said: Too many knights";
        let play = || engine.against_random("--game chess --max-faults 1 --move-ms 60000", "", MATE_IN_ONE);
        assert!(play().succeeds().await.contains(said), "{on_uci}{on_go}");
        play().arg("--json").fails(0, said).await;
    }
}

#[tokio::test]
#[ignore = "needs Stockfish and python-chess"]
async fn with_fixed_nodes_the_matches_are_those_of_python_chess() {
    let folder = tempfile::tempdir().unwrap();
    let start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1 moves";
    let endgame = "6k1/5pp1/7p/q7/8/6PP/3Q1P2/6K1 b - - 3 30 moves a5b5";
    let openings = format!("{start} e2e4 c7c5\n{start} d2d4 d7d5 c2c4\n{start} e2e4 f7f6 d1h5\n{endgame}\n");
    std::fs::write(folder.path().join("openings.txt"), openings).unwrap();
    let mut python = tokio::process::Command::new("python3");
    let output = python.args(["-c", PLAY_WITH_PYTHON_CHESS]).current_dir(&folder).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let words = "play uci:stockfish,nodes=1500 uci:stockfish,nodes=400 --game chess --move-ms 60000 --concurrency 3";
    botyard(&format!("{words} --openings openings.txt --record records")).in_folder(&folder).succeeds().await;
    let records = std::fs::read_to_string(folder.path().join("records")).unwrap();
    let moves = |record| crate::support::column(&serde_json::from_str::<Value>(record).unwrap()["turns"], "move");
    assert_eq!(records.lines().map(moves).collect::<Value>(), serde_json::from_slice::<Value>(&output.stdout).unwrap());
    assert!(records.contains(r#""by":"forced""#), "forced moves are where the two could part");
}
