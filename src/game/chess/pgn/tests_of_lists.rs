//! Lists of openings as people publish them: lines of moves, positions with and without moves, and other alphabets.

use crate::game::chess::Variant;
use crate::game::{Openings, Setup};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -";
const GAMBIT: &str = "rnbqkbnr/ppp2ppp/4p3/3p4/2PP4/8/PP2PPPP/RNBQKBNR w KQkq -";

fn read(file: impl AsRef<[u8]>) -> Result<Openings, String> {
    Openings::read(&Setup::usual(Variant::Chess.id()), file.as_ref())
}

/// The moves of each opening, with `|` between openings, and then what was left out.
fn listed(file: impl AsRef<[u8]>) -> (String, Vec<String>) {
    let Openings { starts, skipped } = read(file).unwrap();
    let moves =
        starts.iter().map(|start| serde_json::from_value::<Vec<String>>(start["moves"].clone()).unwrap().join(" "));
    (moves.collect::<Vec<_>>().join("|"), skipped)
}

#[test]
fn each_line_of_moves_is_an_opening() {
    for file in [
        "e2e4 e7e5\nd2d4 d7d5\nc2c4 c7c5",
        "e4 e5\r\n\r\nd4 d5 *\r\nc4 c5\r\n",
        "e4,e5\rd4,d5\u{2028}c4,c5",
        "e2e4 e7e5 2\nd2d4 d7d5 40\nc2c4 c7c5 7",
        "120 e2e4 e7e5\n2 d2d4 d7d5\n7 c2c4 c7c5",
        "1. e4 e5\nd2d4 d7d5\n1. c4\nc5",
        "1 e4 e5\n1 d4 d5\n1 c4 c5",
        "1. e4 e5 1. d4 d5 1. c4 c5",
        "1. e4 e5 | 1. d4 d5 / 1. c4 c5",
        "| e4 | e5 |\n| d4 | d5 |\n| c4 | c5 |",
        "# open\ne4 e5 ; the king's pawn\n// closed\nd4 d5 {the queen's}\nc4 c5",
        "position startpos moves e2e4 e7e5\nstartpos moves d2d4 d7d5\nc2c4 c7c5",
    ] {
        assert_eq!(listed(file), ("e2e4 e7e5|d2d4 d7d5|c2c4 c7c5".to_owned(), vec![]), "{file}");
    }
    assert_eq!(listed("1. e4\nd4\nc4").0, "e2e4|d2d4|c2c4");
    assert_eq!(listed("1. e4 e5 Nf3 Nc6\n2. d4 d5\n3. c4").0, "e2e4 e7e5 g1f3 b8c6|d2d4 d7d5|c2c4");
}

#[test]
fn tags_or_move_numbers_hold_a_game_together_over_several_lines() {
    for file in [
        "[Event \"a\"]\ne4 e5\nNf3\nNc6",
        "1. e4 e5\n2. Nf3 Nc6",
        "1. e4 e5 2.\nNf3\nNc6",
        "1. e4\n1... e5\n\n2. Nf3 {a\nb} Nc6",
        "1 e4 e5\n2 Nf3 Nc6",
        "[Event \"a\"] 1. e4 N e5 ; Nc3\n2. ♘ f3 {a\n{b} ♞ c6",
        "e4 e5\n2. Nf3 Nc6",
        "| 1. | e4 | e5 |\n| 2. | Nf3 | Nc6 |",
        "[Event \"a\"] e4 e5 | Nf3 Nc6",
    ] {
        assert_eq!(listed(file), ("e2e4 e7e5 g1f3 b8c6".to_owned(), vec![]), "{file}");
    }
}

#[test]
fn whatever_is_left_out_is_named() {
    for (file, cause) in [
        ("My openings (new\nd4", "line 1: \"My\" is not a move or a position"),
        ("A40\tQueen's Pawn\t1. d4", "line 1: \"A40\" is not a move or a position"),
        ("5254 5755\nd4", "line 1: \"5254\" is not a move or a position"),
        ("e2e9 e7e5\nd4", "line 1: move 1. e2e9 is not a move"),
        ("e7e5\nd4", "line 1: move 1. e7e5 is not legal"),
        ("e4 e4 Nf3\nd4", "line 1: move 1... e4 is not legal"),
        ("1. e4 e4\n2. Nf3\nNc6\nd4", "line 1: move 1... e4 is not legal"),
        ("d2d4;e7e5;g1f3", "line 1: the moves after the semicolon are a comment, and are not played"),
        ("1. e4 {open\n1. c4 {English} c5\n1. d4", "line 1: a comment is not closed with } until line 2"),
        ("1. N f3\n1. d4", "line 1: move 1. N f3 may be a knight's or a pawn's: take out the space or the N"),
        ("e4 e5 | c4 c5\nd4", "line 1: c4 may begin another opening: give each its own line, or number the moves"),
        ("1. e4 e5 / c4\nd4", "line 1: c4 may begin another opening: give each its own line, or number the moves"),
        ("1. d4\nB20\tSicilian", "line 2: \"B20\" is not a move or a position"),
        ("e4 (d4\nd4", "line 1: a variation is never closed with )"),
        ("1. d4 (1. e4) (1. c4)", "line 1: variations are not read, here or further on"),
        (&format!("{START} moves e2e5\n\nd4"), "line 1: move 1. e2e5 is not legal"),
        (&format!("{START} c0 \"open; hmvc 3;\n\nd4"), "line 1: a quote is never closed"),
    ] {
        assert_eq!(listed(file), ("d2d4".to_owned(), vec![cause.to_owned()]), "{file}");
    }
    let (moves, skipped) = listed(format!("{GAMBIT}\nNc3 Nf6"));
    assert!(moves.is_empty() && skipped[0].starts_with("line 2: these moves may or may not start from the position"));
}

#[test]
fn moves_after_a_position_are_played() {
    for rest in [
        "0 1 moves c2c4 e7e5",
        "moves c4 e5;",
        "c4 e5",
        "0 1 1. c4 e5 *",
        "0 1; 1.c4 1...e5",
        "0 1,c2c4 e7e5",
        "id \"moves d2d4\"; moves c2c4 e7e5; bm Nc3;",
    ] {
        for line in
            [format!("{START} {rest}"), format!("position fen {START} {rest}"), format!("[FEN \"{START} {rest}\"]")]
        {
            assert_eq!(listed(&line), ("c2c4 e7e5".to_owned(), vec![]), "{line}");
        }
    }
    assert_eq!(listed(format!("{START} 0 1\n{START} moves d2d4\n\n1. e4")).0, "|d2d4|e2e4");
}

#[test]
fn other_operations_leave_the_position_as_it_is() {
    for line in [
        format!("{GAMBIT} c0 \"was hmvc 99; reset\"; hmvc 0; fmvn 3;"),
        format!("{GAMBIT} c0 \"a \\\"; hmvc 9; \\\" b\"; c1 \"the \"fmvn 7\"; fmvn 3"),
        format!("{GAMBIT} id “x; moves g1f3”; c4 \"Nf3\"; c5 12; c3 1-0; c0 was hmvc 99; fmvn 3;"),
        format!("{GAMBIT} bm Nc3; pv Nc3 Nf6; fmvn 3; c0 \"C:\\\""),
        format!("{GAMBIT} 0 3; 1. d4 d5 2. c4 e6"),
        format!("{GAMBIT} 0 3 [0.5] # moves g1f3"),
        format!("{GAMBIT};0;3"),
        format!("\"{GAMBIT} 0 3\",\"Queen's Gambit\""),
        format!("FEN: {GAMBIT} 0 3;"),
        format!("[FEN \"{GAMBIT} 0 3;\"]\n[Result \"*\"]\n\n*"),
        format!("[FEN \"{GAMBIT} fmvn 3; \"]"),
    ] {
        let Openings { starts, skipped } = read(&line).unwrap();
        assert!(starts.len() == 1 && skipped.is_empty(), "{line}: {skipped:?}");
        assert_eq!(starts[0]["fen"], format!("{GAMBIT} 0 3"), "{line}");
    }
    assert_eq!(read(format!("[FEN \"{GAMBIT}\"]\n\n[FEN \"{START}\"]")).unwrap().starts.len(), 2);
}

#[test]
fn russian_letters_are_read() {
    let italian = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1 d8e7 f1e1 e8f8";
    for file in [
        "1. e4 e5 2. Кf3 Кc6 3. Сc4 Сc5 4. 0-0 Фe7 5. Лe1 Крf8",
        "1. е2-е4 е7-е5 2. Кg1-f3 Kb8-с6 3. Cf1-с4 Сf8-c5 4. О-О Фd8-е7 5. Лf1-e1 Kpe8-f8",
    ] {
        assert_eq!(listed(file), (italian.to_owned(), vec![]), "{file}");
    }
    assert_eq!(listed("[FEN \"1n2k3/P7/8/8/8/8/8/4K3 w\"] 1. a:b8Ф+").0, "a7b8q");
}

#[test]
fn letters_that_cannot_be_read_safely_are_named() {
    let in_windows_1251 = |text: &str| encoding_rs::WINDOWS_1251.encode(text).0.into_owned();
    for file in [
        Vec::from("1. e4 e5 2. Kf3"),
        Vec::from("1. e4 e5 2. Sf3 Sc6"),
        Vec::from("1. e4 e5 2. Nf3 Кe7"),
        // Without their letters, these would be legal moves of pawns.
        in_windows_1251("1. e4 e5 2. Кf3 Кc6"),
        in_windows_1251("1.Кf3"),
        in_windows_1251("1. e4 e5 2. К f3 d6"),
        in_windows_1251("1. e4 e5 2. Кf3 Кc6 3. Сc4 Сc5 4. 0-0"),
        in_windows_1251("1. d4 d5 2. с4"),
    ] {
        let error = read(&file).unwrap_err();
        assert!(error.contains("the Latin letters KQRBN"), "{error}");
    }
}

#[test]
fn a_small_russian_letter_that_may_be_the_bishop_is_named() {
    for file in
        ["1. e4 e5 2. сc4", "1. e4 e5 2. Кf3 Кc6 3. сс4", "1. e4 e5 2. сb5", "1. c4 d5 2. g3 e6 3. Сg2 a6 4. с:d5"]
    {
        let error = read(file).unwrap_err();
        assert!(error.contains("may be a bishop's move"), "{file}: {error}");
    }
    assert_eq!(listed("1. с4 d5 2. с:d5").0, "c2c4 d7d5 c4d5");
}

#[test]
fn a_polyglot_book_is_named() {
    let entries = [7_u64, 0x463b_9618_1691_fc9c].map(|key| [key.to_be_bytes(), [3, 28, 0, 1, 0, 0, 0, 0]].concat());
    assert!(read(entries.concat()).unwrap_err().contains("a Polyglot book"));
    assert!(read("e\x004\x00".repeat(20)).unwrap_err().contains("not a text file"));
}
