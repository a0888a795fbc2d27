use serde_json::{Value, json};

use super::check::{Plan, check};
use super::description::BUILT_IN_NAMES;
use super::{Script, ScriptError, limits, samples};
use crate::game::toy::TOY;
use crate::game::{GameId, Move, Options, Perspective, Phase, Position, Seat, Setup};

const NIM: [&str; 5] = [
    r#"export const info = { name: "nim", title: "Nim", rules: ["Take the last stone."] };"#,
    "export const start = (options) => ({ stones: 9, seat: 0 });",
    "export const status = (state) => (state.stones > 0 ? { seat: state.seat } : { winner: 1 - state.seat });",
    "export const moves = (state) => [1, 2, 3].filter((count) => count <= state.stones);",
    "export const play = (state, count) => ({ stones: state.stones - count, seat: 1 - state.seat });",
];

/// Nim with these lines, counted from 1, in place of its own. Line 6 is added.
fn nim(changes: &[(usize, &str)]) -> String {
    let mut lines = [&NIM[..], &[""]].concat();
    changes.iter().for_each(|&(line, text)| lines[line - 1] = text);
    lines.join("\n")
}

fn info(more: &str) -> String {
    format!(r#"export const info = {{ name: "nim", title: "Nim", rules: [], {more} }};"#)
}

fn problem(source: &str) -> ScriptError {
    *check(source, Plan { matches: Some(10), seed: 1 }).err().unwrap_or_else(|| panic!("this passed:\n{source}"))
}

fn game(source: &str) -> GameId {
    Script::read(source).unwrap().into_game(None)
}

fn first_position(source: &str) -> Position {
    Setup::usual(game(source)).position(None).unwrap()
}

#[test]
fn each_breach_is_found_with_its_function_and_line() {
    let status = |result: &str| {
        format!("export const status = (state) => (state.stones > 0 ? {{ seat: state.seat }} : {result});")
    };
    let play = |body: &str| format!("export function play(state, count) {{\n{body}\n}}");
    let onward = "return { stones: state.stones - count, seat: 1 - state.seat";
    let draw = |keys: &str| format!("export const draw = (board, steps) => ({{ columns: 3, rows: 1, {keys} }});");
    let cases: Vec<(usize, String, &str, u32, &str)> = vec![
        (5, play("return state.pile.length;"), "play", 6, "TypeError"),
        (5, play("while (true) {}"), "play", 5, "more than 10000000 steps"),
        (5, play("for (;;) try { while (true) {} } catch {}"), "play", 5, "more than 10000000 steps"),
        (5, play("return play(state, count).next;"), "play", 6, "stack"),
        (5, play("const all = []; for (;;) all.push('x'.repeat(1e6));"), "play", 6, "64 MiB"),
        (
            5,
            play("state.seat = 1 - state.seat;\nreturn { ...state, stones: state.stones - count };"),
            "play",
            6,
            "changes its argument state",
        ),
        (5, play("({ ...state });"), "play", 5, "is a `return` missing"),
        (5, play(&format!("{onward}, luck: Math.random() }};")), "play", 6, "no Math.random"),
        (5, play(&format!("{onward}, at: Date.now() }};")), "play", 6, "no clock"),
        (5, play(&format!("{onward}, calls: (play.calls = (play.calls ?? 0) + 1) }};")), "play", 5, "not repeatable"),
        (5, play(&format!("{onward}, seen: [new Set()] }};")), "play", 5, "result.seen[0] is a Set"),
        (5, play(&format!("{onward}, score: 0 / 0 }};")), "play", 5, "result.score is NaN"),
        (5, play(&format!("{onward}, pad: 'x'.repeat(70000) }};")), "play", 5, "the limit is 65536"),
        (
            5,
            play(&format!("{onward}, deep: JSON.parse('['.repeat(40) + ']'.repeat(40)) }};")),
            "play",
            5,
            "nested more than 32",
        ),
        (5, play("const next = {}; next.next = next; return next;"), "play", 5, "cannot be written as JSON"),
        (
            4,
            "export const moves = (state) => [1, 2, 3].filter((count) => count < state.stones);".into(),
            "moves",
            4,
            "offers no move",
        ),
        (4, "export const moves = (state) => [{ a: 1, b: 2 }, { b: 2, a: 1 }];".into(), "moves", 4, "twice"),
        (4, "export const moves = (state) => 'take';".into(), "moves", 4, "must return a list"),
        (4, "export const moves = (state) => [...Array(10001).keys()];".into(), "moves", 4, "the limit is 10000"),
        (4, "export const moves = (state) => [1, 'x'.repeat(2000)];".into(), "moves", 4, "more than 1024 bytes"),
        (3, status("{ winner: 2 }"), "status", 3, "winner must be 0, 1, or null"),
        (3, status("{ over: true }"), "status", 3, "exactly one of"),
        (3, status("{ seat: 0, winner: 0 }"), "status", 3, "exactly one of"),
        (3, status("{ winner: 0, scores: [1, 0] }"), "status", 3, "its keys can only be"),
        (3, status("{ winner: 0, points: 3 }"), "status", 3, "points must be two numbers"),
        (3, status("{ winner: 0, reason: 'forfeit' }"), "status", 3, "choose another word"),
        (3, status("{ chance: [[1, 0]] }"), "status", 3, "at least one must be above 0"),
        (3, status("{ chance: [[0, 1]] }"), "status", 3, "more than 1000 times in a row"),
        (6, "export const heuristic = (board, steps) => steps.length;".into(), "heuristic", 6, "an index into steps"),
        (6, "export const view = (state, seat) => seat.toFixed();".into(), "view", 6, "TypeError"),
        (6, draw("pieces: [{ x: 3, y: 0 }]"), "draw", 6, "x: 3, y: 0 is off the board"),
        (6, draw("lines: [{ from: [0, 0], to: [0, 7] }]"), "draw", 6, "x: 0, y: 7 is off the board"),
        (6, draw("pieces: [{ x: 0, y: 0, shape: 'star' }]"), "draw", 6, "pieces[0].shape: unknown variant `star`"),
        (6, draw("clicks: [[[0, 0]]]"), "draw", 6, "one for each of the 3 steps"),
        (6, draw("clicks: steps.map(() => [0, 0])"), "draw", 6, "a click is [x, y]"),
    ];
    for (line, text, function, at, words) in cases {
        let found = problem(&nim(&[(line, &text)]));
        let is_right = found.function.as_deref() == Some(function) && found.message.contains(words);
        // An endless loop has no position of its own between the function's first line and its last.
        let is_at_line = found.line == Some(at) || (words.contains("steps") && found.line == Some(at + 1));
        assert!(is_right && is_at_line && found.source.is_some(), "{text}\n{found}");
        let state = found.given.get("state").or(found.given.get("board"));
        assert!(state.is_some_and(|state| state["stones"].is_number()), "{found}");
    }
}

#[test]
fn a_script_that_does_not_load_says_why() {
    let cases = [
        (nim(&[(4, "export const moves = (state) => [1, 2;")]), Some(4), "SyntaxError"),
        (nim(&[(6, "throw new Error('early');")]), Some(6), "early"),
        (nim(&[(6, "import fs from 'node:fs';")]), None, "imports nothing"),
        (nim(&[(6, "await new Promise(() => {});")]), None, "promise"),
        (nim(&[(5, "")]), None, "write export function play(state, move)"),
        (nim(&[(5, "export const play = 3;")]), Some(5), "must be a function"),
        (nim(&[(1, &info("hidden: true"))]), None, "since the game is hidden"),
        (nim(&[(1, &info("hiden: true"))]), Some(1), "no key \"hiden\""),
        (nim(&[(1, &info("name: 'My Game'"))]), Some(1), "lower-case"),
        (nim(&[(1, &info("name: 'chess'"))]), Some(1), "built-in game"),
        (nim(&[(1, &info("max_turns: 1e6"))]), Some(1), "from 1 to 10000"),
        (nim(&[(1, &info("options: { size: 3 }"))]), Some(1), "option size needs values"),
        (nim(&[(4, "export const moves = () => [1];")]), None, "no seat ever has a choice"),
        (String::new(), None, "export const info"),
        (" ".repeat(limits::SCRIPT_BYTES + 1), None, "256 KiB"),
    ];
    for (source, line, words) in cases {
        let found = problem(&source);
        assert!(found.line == line && found.message.contains(words), "{words}: {found}");
    }
}

#[test]
fn what_a_script_remembers_outside_its_state_is_found() {
    let source = nim(&[
        (
            4,
            "export const moves = (state) => [1, 2, 3].filter((count) => count <= state.stones && (count === 1 || count !== last));",
        ),
        (
            5,
            "export const play = (state, count) => ((last = count), { stones: state.stones - count, seat: 1 - state.seat });",
        ),
        (6, "let last = 0;"),
    ]);
    assert!(problem(&source).message.contains("not repeatable"));
}

#[test]
fn a_failure_shows_what_the_call_printed_and_every_option_is_tried() {
    let start = "export const start = ({ size }) => (console.log('size', size), { stones: size === 5 ? oops : size, seat: 0 });";
    let found = problem(&nim(&[(1, &info("options: { size: { values: [9, 7, 5] } }")), (2, start)]));
    assert_eq!((&found.given["options"], found.printed.as_deref()), (&json!({"size": 5}), Some("size 5\n")));
}

#[test]
fn the_samples_keep_the_contract_without_warnings() {
    for sample in samples::ALL {
        let findings = check(sample.source, Plan { matches: Some(4), seed: 1 }).unwrap();
        assert_eq!((findings.name.as_str(), findings.warnings), (sample.name, Vec::new()));
    }
}

fn assert_perft(plies: [usize; 3]) {
    let published: [(&str, &[u64]); 3] = [
        ("connect-four", &[7, 49, 343, 2401, 16807, 117_649, 823_536]),
        ("reversi", &[4, 12, 56, 244, 1396, 8200, 55092, 390_216]),
        ("russian-draughts", &[7, 49, 302, 1469, 7482, 37986, 190_146, 929_899]),
    ];
    for ((name, counts), plies) in published.into_iter().zip(plies) {
        let script = Script::read(samples::named(name).unwrap().source).unwrap();
        assert_eq!(script.perft(&Options::new(), plies).unwrap(), counts[..plies], "{name}");
    }
}

/// The counts are from WoojtekP/RGcompiler, Aart Bik and rhalbersma/dctl.
#[test]
fn the_samples_match_the_published_perft_counts() {
    assert_perft([5, 6, 5]);
}

#[test]
#[ignore = "needs a minute"]
fn the_samples_match_the_deepest_published_perft_counts() {
    assert_perft([7, 8, 8]);
}

#[test]
fn draughts_follows_the_rules_that_perft_does_not_reach() {
    let moves_with = |pieces: &[(&str, u8)]| {
        let mut squares = [b'.'; 64];
        for (name, piece) in pieces.iter().map(|(name, piece)| (name.as_bytes(), piece)) {
            squares[usize::from(8 * (name[1] - b'1') + name[0] - b'a')] = *piece;
        }
        let state = json!({"seat": 0, "quiet": 0, "squares": str::from_utf8(&squares).unwrap()});
        json!(Setup::usual(GameId::sample("russian-draughts").unwrap()).restore(&state).unwrap().moves())
    };
    // A man that is crowned in a capture goes on as a king.
    assert_eq!(moves_with(&[("b6", b'w'), ("c7", b'b'), ("f6", b'b')]), json!(["b6:d8:g5", "b6:d8:h4"]));
    // A king must land where it can capture again.
    assert_eq!(moves_with(&[("a1", b'W'), ("c3", b'b'), ("f4", b'b')]), json!(["a1:e5:g3", "a1:e5:h2"]));
    // Both ways round the ring give the same position, so they are one move.
    let ring = [("e1", b'w'), ("d2", b'b'), ("d4", b'b'), ("f4", b'b'), ("f2", b'b')];
    assert_eq!(moves_with(&ring), json!(["e1:c3:e5:g3:e1"]));
}

#[test]
fn a_match_is_drawn_at_max_turns_and_the_check_warns_of_it() {
    let source = nim(&[(1, &info("max_turns: 2"))]);
    let mut position = first_position(&source);
    (0..2).for_each(|_| position.apply(&json!(1).into()).unwrap());
    assert!(
        matches!(position.phase(), Phase::Over(outcome) if json!(outcome) == json!({"winner": null, "points": [0.5, 0.5], "reason": "turn_limit"}))
    );
    assert!(
        check(&source, Plan { matches: Some(4), seed: 0 }).unwrap().warnings[0].contains("4 of 4 matches were drawn")
    );
}

#[test]
fn the_check_warns_of_a_view_that_hides_something_in_a_game_that_is_not_hidden() {
    let warnings = |source: &str| check(source, Plan { matches: Some(4), seed: 0 }).unwrap().warnings;
    let forgetful = samples::named("leduc-poker").unwrap().source.replace("hidden: true,", "");
    assert!(warnings(&forgetful)[0].contains("without `hidden: true`"));
    assert_eq!(warnings(&nim(&[(6, "export const view = (state, seat) => ({ ...state, me: seat });")])), [""; 0]);
}

#[test]
fn options_keep_their_types_however_they_are_typed() {
    let start = "export const start = (options) => ({ stones: 9, seat: 0, options });";
    for declared in [
        "options: { size: [9, 7], misere: { values: [false, true] } }",
        "options: [{ name: 'size', values: [9, 7] }, { name: 'misere', values: [false, true] }]",
    ] {
        let game = game(&nim(&[(1, &info(declared)), (2, start)]));
        let set_up = |given: Value| Setup::new(game, &serde_json::from_value(given).unwrap(), None);
        for given in [json!({"SIZE": " 7", "misere": "False"}), json!({"size": 7})] {
            let setup = set_up(given).unwrap();
            assert_eq!(json!(setup.options), json!({"size": 7}));
            assert_eq!(
                json!(setup.position(None).unwrap().board(Perspective::All))["options"],
                json!({"size": 7, "misere": false})
            );
        }
        assert!(set_up(json!({"size": 8})).unwrap_err().contains("choose 9 or 7"));
    }
}

#[test]
fn every_move_can_be_clicked_even_if_the_clicks_do_not_tell_them_apart() {
    let moves = "export const moves = () => [1, '1', 2, 3, 4];";
    let draw =
        "export const draw = () => ({ columns: 2, rows: 1, clicks: [[], [], [[0, 0]], [[0, 0], [1, 0]], ['1']] });";
    let stages = first_position(&nim(&[(4, moves), (6, draw)])).stages();
    fn paths(stages: &[crate::game::Stage], at: usize, so_far: Vec<Move>, found: &mut Vec<(usize, Vec<Move>)>) {
        assert!(stages[at].index.is_none() || stages[at].next.is_empty());
        found.extend(stages[at].index.map(|index| (index, so_far.clone())));
        for onward in &stages[at].next {
            paths(stages, onward.stage, [&so_far[..], std::slice::from_ref(&onward.step)].concat(), found);
        }
    }
    let mut found = Vec::new();
    paths(&stages, 0, Vec::new(), &mut found);
    assert_eq!(json!(found), json!([[0, ["1′"]], [1, ["1′′"]], [2, [[0, 0], "2"]], [3, [[0, 0], [1, 0]]], [4, ["1"]]]));
}

#[test]
fn a_picture_that_fails_becomes_text_and_leaves_the_match_alone() {
    let position = first_position(&nim(&[(6, "export const draw = (board) => board.pile.length;")]));
    let picture = position.picture(Perspective::Person(Seat::FIRST));
    assert_eq!(picture["text"], "stones: 9\nseat: 0");
    assert!(picture["problem"].as_str().unwrap().starts_with("draw, line 6: TypeError"));
    assert!(position.failure().is_none() && position.stages()[0].next.len() == 3);
}

#[test]
fn a_slow_call_and_a_cache_that_fills_up_do_not_fail_a_match() {
    let play = "export function play(state) {
        for (let step = 0; step < 3e5; step++);
        cache.push('x'.repeat(2e7));
        return { stones: state.stones - 1, seat: 1 - state.seat };
    }";
    let source = nim(&[(5, play), (6, "const cache = [];")]);
    let described = Script::described(source, Script::read(&nim(&[])).unwrap().description);
    let mut position = Setup::usual(described.into_game(None)).position(None).unwrap();
    (0..9).for_each(|_| position.apply(&json!(1).into()).unwrap());
    assert!(matches!(position.phase(), Phase::Over(_)));
}

#[test]
fn a_script_is_the_same_however_its_lines_end() {
    let saved_on_windows = format!("\u{feff}{}", nim(&[]).replace('\n', "\r\n"));
    assert_eq!(Script::read(&saved_on_windows).unwrap().sha256, Script::read(&nim(&[])).unwrap().sha256);
}

#[test]
fn the_names_that_are_taken_are_those_of_the_catalog() {
    assert_eq!(GameId::built_in().filter(|&game| game != TOY).map(GameId::name).collect::<Vec<_>>(), BUILT_IN_NAMES);
}
