//! Bots, engines and files with traits that users of other programs reported, each with its right result.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Background, botyard, eventually};

const GAMBIT: &str = "rnbqkbnr/ppp2ppp/4p3/3p4/2PP4/8/PP2PPPP/RNBQKBNR w KQkq - 0 3";

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/inputs").join(name)
}

/// The bot's part of the summary, and what was said of its faults.
async fn play_bot(name: &str) -> (Value, String) {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut python = Command::new("python3");
    python.arg(input(name)).arg(address.port().to_string());
    let _bot = Background::start(python);
    eventually("the bot listens", async || tokio::net::TcpStream::connect(address).await.ok()).await;
    let output = botyard(&format!("play http://{address}/ heuristic -n 16 --json")).run().await;
    (serde_json::from_str::<Value>(&output.stdout).unwrap()["players"][0].take(), output.stderr)
}

#[tokio::test]
#[ignore = "needs ../shared/inputs"]
async fn reported_bots_play_or_are_told_why_not() {
    assert_eq!(play_bot("keepalive_bot.py").await.0["forfeits"], 0);
    let (_, said) = play_bot("nan_bot.py").await;
    assert!(said.contains("NaN") && said.contains("Infinity"), "{said}");
    let (_, said) = play_bot("deflate_bot.py").await;
    assert!(said.contains("deflate"), "{said}");
}

#[tokio::test]
#[ignore = "needs ../shared/inputs, and python-chess"]
async fn reported_engines_play_or_are_warned_of() {
    let play = |name: &str, flags: &str| {
        botyard(&format!("play heuristic {flags}")).arg(format!("uci:python3 '{}'", input(name).display()))
    };
    for name in ["needs_clock.py", "startpos_only.py", "slow_ready.py"] {
        let player = &play(name, "--game chess -n 2").json().await["players"][1];
        assert!(player["faults"] == json!({}) && player["calls"].as_u64() > Some(2), "{name}: {player}");
    }
    play("no_960.py", "--game chess960").fails(0, "Warning: the engine python3 has no option UCI_Chess960").await;
}

#[tokio::test]
#[ignore = "needs ../shared/inputs"]
async fn reported_files_give_their_openings_and_books() {
    let folder = tempfile::tempdir().unwrap();
    let italian = "r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQ1RK1 w kq - 6 5";
    let lines = [
        "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2",
        "rnbqkbnr/ppp1pppp/8/3p4/3P4/8/PPP1PPPP/RNBQKBNR w KQkq - 0 2",
        "rnbqkbnr/pp1ppppp/8/2p5/2P5/8/PP1PPPPP/RNBQKBNR w KQkq - 0 2",
    ];
    for (name, positions, plies) in [
        ("lines.txt", &lines[..], 6),
        ("fen_moves.epd", &[GAMBIT, "rnbqkbnr/pp1ppppp/2p5/8/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2"], 6),
        ("quoted_opcode.epd", &[GAMBIT], 0),
        ("fen_semicolon.pgn", &[GAMBIT], 0),
        ("games.pgn.gz", &[italian, "rnbqkb1r/ppp2ppp/4pn2/3p4/2PP4/2N5/PP2PPPP/R1BQKBNR w KQkq - 2 4"], 14),
        ("russian.pgn", &[italian], 8),
    ] {
        let play = botyard("play random random --game chess --record records --openings").arg(input(name));
        play.in_folder(&folder).succeeds().await;
        let records = std::fs::read_to_string(folder.path().join("records")).unwrap();
        let start = |record| serde_json::from_str::<Value>(record).unwrap()["start"]["fen"].take();
        assert_eq!(records.lines().step_by(2).map(start).collect::<Vec<_>>(), positions, "{name}");
        let book = botyard("book build").arg(input(name)).json().await;
        assert_eq!(
            json!([book["games"], book["plies"], book["skipped"]]),
            json!([positions.len(), plies, 0]),
            "{name}"
        );
    }
    let (polyglot, advice) = (input("polyglot.bin"), "a Polyglot book, which botyard does not read: use the PGN");
    botyard("play random --game chess").arg(format!("engine:book={}", polyglot.display())).fails(2, advice).await;
    botyard("play random random --game chess --openings").arg(&polyglot).fails(2, advice).await;
    botyard("book build").arg(&polyglot).fails(1, advice).await;
}

#[tokio::test]
#[ignore = "needs ../shared/inputs, and python-chess"]
async fn a_reported_book_of_over_100_000_positions_plays() {
    let folder = tempfile::tempdir().unwrap();
    let positions = Command::new("python3").arg(input("make_big_epd.py")).output().await.unwrap().stdout;
    std::fs::write(folder.path().join("big.epd"), positions).unwrap();
    let run = |words| botyard(words).in_folder(&folder).json();
    assert_eq!(run("play random random --game chess --openings big.epd -n 2").await["matches"], 2);
    assert_eq!(run("book build big.epd").await["games"], 100_001);
}
