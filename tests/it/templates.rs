//! The templates and samples as uploaded code, and their rules modules.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::code::Workspace;
use crate::support::{botyard, column};

/// Every template has the same strategy, so with one seed it plays the same match. Only Python's rounding differs.
async fn assert_plays_as(template: &str, folder: &Workspace, player: &str) {
    let template = &format!("{}/sample-bots/{template}", env!("CARGO_MANIFEST_DIR"));
    let turns =
        async |player| folder.record(&format!("{player} random --seed 3 --move-ms 30000")).await["turns"].take();
    let (ours, expected) = (turns(player).await, turns(template).await);
    assert_eq!(
        [column(&ours, "move"), column(&ours, "by")],
        [column(&expected, "move"), column(&expected, "by")],
        "{player}"
    );
    assert!(ours.as_array().unwrap().iter().all(|turn| turn["fault"].is_null()));
    for game in ["nardy", "chess"] {
        folder.run(&format!("check {player} --game {game}")).succeeds().await;
    }
}

#[tokio::test]
async fn the_cloudflare_sample_and_the_readmes_worker_play_unchanged() {
    let folder = Workspace::new();
    folder.run("init cloudflare-worker sample").succeeds().await;
    assert_plays_as("upload-javascript", &folder, "sample/worker.js").await;
    let worker =
        include_str!("../../README.md").split("```js\n").skip(1).find(|block| block.contains("fetch")).unwrap();
    folder.write("worker.js", worker.split("```").next().unwrap()).run("check worker.js").succeeds().await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_python_template_and_samples_play_unchanged() {
    let folder = Workspace::new();
    for (template, file) in [("upload-python", "bot.py"), ("python", "bot.py"), ("aws-lambda", "lambda_function.py")] {
        folder.run(&format!("init {template} {template}")).succeeds().await;
        assert_plays_as("upload-python", &folder, &format!("{template}/{file}")).await;
    }
}

#[tokio::test]
#[ignore = "needs clang, and Debian's rustc with its WebAssembly library"]
async fn the_c_and_rust_templates_build_as_their_readmes_say() {
    for template in ["upload-c", "upload-rust"] {
        let folder = Workspace::new();
        folder.run(&format!("init {template} .")).succeeds().await;
        for command in folder
            .read("README.md")
            .lines()
            .filter(|line| ["clang ", "cc ", "rustc "].iter().any(|tool| line.starts_with(tool)))
        {
            folder.shell(&command.replace("rustc", "/usr/bin/rustc").replace("wasm32-wasip1", "wasm32-wasi"));
        }
        assert_plays_as("upload-javascript", &folder, "bot.wasm").await;
        assert_plays_as("upload-javascript", &folder, "cmd:./bot").await;
    }
}

/// A side's checkers, often in a row or all at home, so that blocks and bearing off come up.
fn random_side(random: &mut fastrand::Rng, taken: &mut BTreeSet<usize>, offset: usize) -> Value {
    let (first, width, checkers) = match random.u8(..5) {
        0 => (0, 1, 15),
        1 => (18, 6, random.usize(1..=15)),
        2 => (0, 24, 15),
        _ => (random.usize(..17), random.usize(6..=8), 15),
    };
    let free: Vec<_> = (first..first + width).filter(|point| !taken.contains(&((point + offset) % 24))).collect();
    let mut counts = [0; 24];
    for _ in 0..checkers {
        random.choice(&free).inspect(|&&point| counts[point] += 1);
    }
    let held = || (0..24).filter(|&point| counts[point] > 0);
    taken.extend(held().map(|point| (point + offset) % 24));
    held().map(|point| json!([point, counts[point]])).collect()
}

/// What `botyard moves` says of random positions under every option, and of the boards that their first moves lead to.
async fn reference_answers() -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(16);
    let mut lines = String::new();
    while lines.lines().count() < 1_500 {
        let mut taken = BTreeSet::new();
        let (white, black) = (random_side(&mut random, &mut taken, 0), random_side(&mut random, &mut taken, 12));
        let mut pick = |values: [&'static str; 2]| values[random.usize(..2)];
        let options = json!({"block_rule": pick(["ahead", "home"]), "block_check": pick(["step", "turn"]), "head_rule": pick(["doubles", "blocked"])});
        let given = json!({"board": {"white": white, "black": black}, "dice": [random.u8(1..=6), random.u8(1..=6)], "options": options});
        if !has_six_in_a_row(&white) && !has_six_in_a_row(&black) && (white != json!([]) || black != json!([])) {
            lines += &format!("{given}\n");
        }
    }
    for loser in [json!([[3, 15]]), json!([[20, 14]])] {
        lines += &format!(
            "{}\n{}\n",
            json!({"board": {"white": [], "black": loser}}),
            json!({"board": {"white": loser, "black": []}})
        );
    }
    let answers = botyard("moves --after").input(lines).succeeds().await;
    answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Such a board may be one that cannot arise.
fn has_six_in_a_row(side: &Value) -> bool {
    let held: BTreeSet<_> = side.as_array().unwrap().iter().map(|pair| pair[0].as_u64().unwrap()).collect();
    (0..24).any(|first| (first..first + 6).all(|point| held.contains(&(point % 24))))
}

/// The bot compares the module with `cases.json`, and its note is the number of cases that agreed.
async fn assert_module_agrees(template: &str, file: &str, bot: &str) {
    let (folder, mut cases) = (Workspace::new(), reference_answers().await);
    for case in &mut cases {
        let points = |seat: usize| case["result"]["points"][seat].as_i64().unwrap_or(0);
        case["points"] = json!(points(0) - points(1));
    }
    assert!(cases.iter().any(|case| case["steps"] == json!([]) && case["points"] == 0), "some position must be a pass");
    folder.run(&format!("init {template} bot")).succeeds().await;
    folder.write("bot/cases.json", json!(cases).to_string()).write(&format!("bot/{file}"), bot);
    let words = format!("bot random --move-ms 60000 {}", crate::confinement::LAST_DECISION);
    let record = folder.record(&words).await;
    assert_eq!(record["turns"][0]["note"], cases.len().to_string(), "{}", record["turns"][0]);
}

#[tokio::test]
async fn the_javascript_rules_agree_with_botyard_moves() {
    let bot = r#"import cases from "./cases.json";
        import { flip, moves, play, result } from "./nardy.js";
        const same = (a, b) => JSON.stringify(a) == JSON.stringify(b);
        const agrees = ({ board, dice, options, steps, after, points }) =>
            result(board) == points && result(flip(board)) == -points &&
            (points != 0 || (same(moves(board, dice, options), steps) && same(steps.map((move) => play(board, move)), after)));
        export function chooseMove() {
            const wrong = cases.find((each) => !agrees(each));
            return { index: 0, note: JSON.stringify(wrong ?? cases.length) };
        }"#;
    assert_module_agrees("upload-javascript", "bot.js", bot).await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_python_rules_agree_with_botyard_moves() {
    let bot = r#"import json
from nardy import flip, moves, play, result
def agrees(board, steps, points, dice=None, options=None, after=None, **_):
    if (result(board), result(flip(board))) != (points, -points):
        return False
    return points != 0 or (moves(board, dice, options) == steps and [play(board, move) for move in steps] == after)
def choose_move(request):
    cases = json.load(open("cases.json"))
    return {"index": 0, "note": json.dumps(next((case for case in cases if not agrees(**case)), len(cases)))}
"#;
    assert_module_agrees("upload-python", "bot.py", bot).await;
}

#[tokio::test]
async fn a_starter_for_a_scripted_game_has_its_rules_and_none_of_nardys() {
    let folder = Workspace::new();
    folder.run("game new pig own").succeeds().await;
    let advice = folder.run("init upload-javascript starter --game own/game.js").succeeds().await;
    assert!(!advice.contains("nardy"), "{advice}");
    let read = |file| std::fs::read(folder.path(file)).unwrap();
    assert_eq!(read("starter/game.js"), read("own/game.js"));
    let played = folder.run(advice.split("  botyard ").nth(1).unwrap().trim()).json().await;
    assert_eq!((&played["matches"], &played["players"][0]["faults"]), (&json!(20), &json!({})));
    folder.run("init upload-javascript other --game boxes").fails(2, "`botyard game get` downloads").await;
}
