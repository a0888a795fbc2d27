//! UCI engines as players. Most are small scripts that misbehave in one way.

use rustix::process::Signal;
use serde_json::json;

use crate::support::uci_script::{MATE_IN_ONE, Script};
use crate::support::{botyard, eventually};

#[tokio::test]
async fn options_and_limits_are_passed_on_and_a_move_is_read_in_any_case() {
    let engine = Script::new("echo 'info string bestmove e1e2'; echo '  bestmove b7b8Q ponder a1a1'");
    engine.against_random("--game chess960", ", skill level=3,movetime=70", MATE_IN_ONE).succeeds().await;
    let dialogue = format!(
        "uci\nsetoption name UCI_Chess960 value true\nsetoption name Skill Level value 3\nucinewgame\nisready\n\
         position fen {MATE_IN_ONE}\ngo movetime 70\n"
    );
    assert_eq!((engine.read("log"), &engine.turns()[0]["move"]), (dialogue, &json!("b7b8q")));
    engine.leaves_no_process().await;
}

#[tokio::test]
async fn a_mistyped_option_is_refused_before_any_match() {
    for (settings, cause) in [(",Skill=3", "it has Skill Level"), (",Skill Level=21", "from 0 to 20")] {
        for words in ["play --game chess --record record random", "compare --game chess random", "host", "connect"] {
            let engine = Script::new("echo bestmove b7b8q");
            std::fs::write(engine.0.path().join("record"), "kept").unwrap();
            engine.command(words, settings).fails(2, cause).await;
            assert_eq!(engine.read("record"), "kept");
            engine.leaves_no_process().await;
        }
    }
}

#[tokio::test]
async fn among_mines_the_engine_is_given_the_legal_moves_and_no_history() {
    let engine = Script::new("echo bestmove a1b1");
    let flags = "--game mines --option mines=b1 --move-ms 60000 --max-faults 1";
    engine.against_random(flags, "", "7k/7p/8/8/8/8/8/K7 w - -").succeeds().await;
    let log = engine.read("log");
    assert!(log.contains("w - - 0 1\ngo wtime ") && log.ends_with(" movetime 59900 searchmoves a1a2 a1b2\n"), "{log}");
    assert_eq!(engine.turns()[0]["fault"], "bad_index");
}

#[tokio::test]
async fn each_failure_is_a_named_fault_and_leaves_no_process() {
    for (on_go, fault, time) in [
        ("exit 3", "unreachable", 60_000),
        ("sleep 600", "timeout", 100),
        ("yes info", "timeout", 100),
        ("echo bestmove e1e8", "bad_index", 60_000),
        ("echo 'bestmove (none)'", "no_index", 60_000),
        ("yes | tr -d '\\n'", "too_large", 60_000),
    ] {
        let engine = Script::new(on_go);
        let flags = format!("--game chess --max-faults 1 --bank-ms 0 --move-ms {time}");
        let summary = engine.against_random(&flags, "", MATE_IN_ONE).json().await;
        assert_eq!(summary["players"][0]["faults"], json!({fault: 1}), "{on_go}");
        engine.leaves_no_process().await;
    }
}

#[tokio::test]
async fn a_late_or_repeated_bestmove_never_answers_the_next_decision() {
    let start = "7k/7p/8/8/8/8/P6P/K7 w - -";
    // It answers only once it is asked again, with a move that is legal both times.
    let late = Script::new("[ -n \"$asked\" ] && echo bestmove h2h3; asked=1");
    late.against_random("--game chess --max-faults 2 --bank-ms 0 --move-ms 100", "", start).succeeds().await;
    assert_eq!([0, 2].map(|turn| late.turns()[turn]["fault"].clone()), ["timeout"; 2]);
    let twice = Script::new("echo bestmove a2a3; echo bestmove h2h3");
    twice.against_random("--game chess --max-faults 1 --move-ms 60000", "", start).succeeds().await;
    assert_eq!((&twice.turns()[0]["move"], &twice.turns()[2]["fault"]), (&json!("a2a3"), &json!("bad_index")));
    assert!(twice.read("log").contains(" 0 1 moves a2a3 h"), "the history is sent");
}

#[tokio::test]
async fn an_interrupt_ends_a_thinking_engine() {
    let engine = Script::new("sleep 600");
    let mut run = engine.against_random("--game chess --move-ms 60000", "", MATE_IN_ONE).spawn();
    eventually("the engine thinks", async || engine.read("log").contains("go ").then_some(())).await;
    run.signal(Signal::INT);
    run.exit_code().await;
    engine.leaves_no_process().await;
}

#[tokio::test]
async fn a_hosted_engine_is_a_bot() {
    let engine = Script::new("echo bestmove b7b8r");
    let mut host = engine.command("host --listen 127.0.0.1:0", ",Skill Level=2").spawn();
    let words = format!("play {} random --game chess --move-ms 60000 --start", host.url().await);
    let player = &botyard(&words).arg(MATE_IN_ONE).json().await["players"][0];
    assert_eq!((&player["wins"], &player["faults"]), (&json!(1), &json!({})));
    assert!(engine.read("log").contains("setoption name Skill Level value 2"));
    host.signal(Signal::TERM);
    host.exit_code().await;
    engine.leaves_no_process().await;
}

#[tokio::test]
async fn what_cannot_work_is_refused_before_any_match() {
    for (words, cause) in [
        ("uci:sh --game dark", "UCI has no way to say that men are hidden"),
        ("uci:sh", "plays chess, not nardy"),
        ("uci:no-such-engine --game chess", "not on PATH"),
        ("uci: --game chess", "needs a command"),
        ("uci:sh,movetime=soon --game chess", "movetime cannot be"),
        ("uci:sh,tc=blitz --game chess", "as in 10+0.1"),
        ("uci:sh,dir=absent --game chess", "in absent: there is no such folder"),
    ] {
        botyard(&format!("play random {words}")).fails(2, cause).await;
    }
}

#[tokio::test]
#[ignore = "needs Stockfish"]
async fn stockfish_plays_four_games_without_a_fault() {
    for game in ["chess", "chess960", "budyonny", "mines"] {
        let words = format!("play uci:stockfish,Hash=1,depth=3 heuristic --game {game} --move-ms 60000 --seed 1");
        let player = &botyard(&words).json().await["players"][0];
        assert!(player["faults"] == json!({}) && player["calls"].as_u64() > Some(1), "{game}: {player}");
    }
}

#[tokio::test]
#[ignore = "needs Stockfish"]
async fn stockfish_can_teach_the_evaluation() {
    let folder = tempfile::tempdir().unwrap();
    let mut taught = Vec::new();
    for threads in [1, 2] {
        let file = folder.path().join(threads.to_string());
        let teacher = "uci:stockfish,depth=1,MultiPV=3,Hash=1";
        botyard(&format!("train-chess {teacher} -n 2 --threads {threads} -o {}", file.display())).succeeds().await;
        taught.push(std::fs::read(file).unwrap());
    }
    let shipped = include_bytes!("../../src/engine/chess/weights.bin");
    assert!(taught[0] == taught[1] && taught[0] != shipped && taught[0].len() == shipped.len());
}
