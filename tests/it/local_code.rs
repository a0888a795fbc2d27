//! Paths and `cmd:` as players of the local commands.

use serde_json::{Value, json};

use crate::confinement::LAST_DECISION;
use crate::support::code::{FIRST_MOVE_JS, FIRST_MOVE_PY, Workspace};
use crate::support::{botyard, column};

fn notes(record: &Value) -> Vec<String> {
    record["turns"].as_array().unwrap().iter().filter_map(|turn| Some(turn["note"].as_str()?.to_owned())).collect()
}

/// The bot's note must be a new random number each time.
async fn assert_the_seed_decides(folder: &Workspace, file: &str) {
    let play = async |seed| notes(&folder.record(&format!("{file} {file} --seed {seed}")).await);
    let (first, again, other) = (play(1).await, play(1).await, play(2).await);
    assert_eq!(first, again);
    let distinct: std::collections::BTreeSet<_> = first.iter().chain(&other).collect();
    assert!(first.len() > 20 && distinct.len() == first.len() + other.len(), "{first:?} {other:?}");
}

#[tokio::test]
async fn the_seed_repeats_the_random_numbers_of_javascript() {
    let source = "export const chooseMove = () => ({ index: 0, note: String(Math.random()) });";
    assert_the_seed_decides(Workspace::new().write("bot.js", source), "bot.js").await;
}

#[tokio::test]
#[ignore = "needs Python with numpy"]
async fn a_numpy_bot_plays_with_its_data_and_the_seed_repeats_it() {
    let folder = Workspace::new();
    let source = "import numpy as np
WEIGHTS = np.loadtxt('weights.csv', delimiter=',')
def choose_move(request):
    values = np.random.rand(len(request['steps']), 3) @ np.linalg.inv(np.diag(WEIGHTS)) @ WEIGHTS
    return {'index': values.argmax(), 'note': str(values.max())}";
    assert_the_seed_decides(folder.write("net/bot.py", source).write("net/weights.csv", "1,2,3"), "net").await;
    let source = "import random\ndef choose_move(request):\n    return {'index': 0, 'note': str(random.random())}";
    assert_the_seed_decides(folder.write("plain.py", source), "plain.py").await;
}

#[tokio::test]
async fn a_bot_keeps_its_memory_for_one_match_and_until_a_crash() {
    let folder = Workspace::new();
    let source = "let count = 0;
        export async function chooseMove() { if (++count == 4) throw new Error('four'); return { index: 0, note: `${count}` }; }";
    folder.write("bot.js", source).run("play bot.js random -n 2 --record records.jsonl").succeeds().await;
    for line in folder.read("records.jsonl").lines() {
        assert_eq!(notes(&serde_json::from_str(line).unwrap())[..7], ["1", "2", "3", "1", "2", "3", "1"]);
    }
}

#[tokio::test]
async fn what_a_bot_prints_reaches_play_check_the_record_and_analyze() {
    let folder = Workspace::new();
    let source = r#"export function chooseMove({ steps }) {
        console.log("%s moves", "some", { list: [1, "a"] }, "\x1b[2J");
        return { index: steps.length - 1, note: "the last" };
    }"#;
    let output = folder.write("bot.js", source).run("play bot.js random -n 2 --record records.jsonl").run().await;
    let printed = r#"some moves {list: [1, "a"]}"#;
    assert!(
        output.stderr.contains(printed) && !output.stderr.contains("Match 2") && !output.stderr.contains('\x1b'),
        "{}",
        output.stderr
    );
    assert!(folder.run("check bot.js").succeeds().await.contains(printed));
    assert!(!folder.run("play bot.js random --logs none").run().await.stderr.contains(printed));
    folder.run("verify records.jsonl").succeeds().await;
    let analysis = folder.run("analyze records.jsonl --depth 1").json().await;
    let player = analysis["players"].as_array().unwrap().iter().find(|player| player["name"] == "bot.js").unwrap();
    assert_eq!(player["worst"][0]["note"], "the last");
    assert!(player["worst"][0]["log"].as_str().unwrap().contains(printed));
}

#[tokio::test]
async fn a_folder_brings_modules_and_data_and_the_webs_classes_work() {
    let folder = Workspace::new();
    let source = r#"import { twice } from "./lib/maths.js";
        import book from "./book.json";
        import weights from "./weights.bin";
        export default { async fetch(request) {
            const text = new TextDecoder().decode(new TextEncoder().encode("é"));
            const copy = structuredClone(new Map([["turn", (await request.json()).turn]]));
            const facts = [twice(book.value), new Uint8Array(weights)[1], text, copy.get("turn"), request.headers.get("Content-Type")];
            return new Response(JSON.stringify({ index: 0, note: facts.join() }, null, 2));
        } };"#;
    folder.write("my.bot/bot.js", source).write("my.bot/lib/maths.js", "export const twice = (x) => 2 * x;");
    folder.write("my.bot/book.json", "\u{feff}{\"value\": 21}").write("my.bot/weights.bin", [0, 255]);
    for path in ["my.bot", "my.bot/bot.js", "./my.bot/"] {
        assert_eq!(
            notes(&folder.record(&format!("{path} random {LAST_DECISION}")).await),
            ["42,255,é,0,application/json"]
        );
    }
    folder.run("play missing/bot.py random").fails(2, "cannot read missing/bot.py").await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn compare_takes_two_paths_whose_modules_have_the_same_names() {
    let folder = Workspace::new();
    folder.run("init upload-python new").succeeds().await;
    folder.write("old/bot.py", "from nardy import choose_move").write("old/nardy.py", FIRST_MOVE_PY);
    let verdict = folder.run("compare new/bot.py old/bot.py --bounds 0,200 --seed 1 --raw").succeeds().await;
    assert!(verdict.contains("Verdict: stronger"), "{verdict}");
}

#[tokio::test]
async fn without_python_the_other_languages_still_play() {
    let folder = Workspace::new();
    folder.write("bot.js", FIRST_MOVE_JS).write("bot.py", FIRST_MOVE_PY);
    folder.run("play bot.js random --python /nowhere/python").succeeds().await;
    folder.run("play bot.py random --python /nowhere/python").fails(2, "/nowhere/python cannot run bots").await;
}

#[tokio::test]
async fn host_serves_a_path() {
    let folder = Workspace::new();
    folder.write("bot.js", "export const chooseMove = () => ({ index: 0, note: 'hosted' });");
    let mut host = folder.run("host bot.js --listen 127.0.0.1:0").spawn();
    assert_eq!(notes(&folder.record(&format!("{} random {LAST_DECISION}", host.url().await)).await), ["hosted"]);
}

#[tokio::test]
async fn any_program_that_speaks_in_lines_is_a_player() {
    let folder = Workspace::new();
    let cases = [
        (r#"while read -r line; do echo thinking >&2; echo '{"index": 1}'; done"#, Value::Null, "thinking"),
        ("read -r line; echo thinking", json!("not_json"), "print anything else to standard error"),
        ("echo broken >&2; exit 3", json!("crashed"), "exit status: 3"),
        ("exec sleep 1000", json!("timeout"), "flush standard output"),
    ];
    for (script, fault, shown) in cases {
        let move_ms = if fault == "timeout" { 100 } else { 60_000 };
        let play = folder
            .write("my bot.sh", script)
            .run(&format!("play {LAST_DECISION} --move-ms {move_ms} --bank-ms 0 --record record.json"));
        let output = play.arg("cmd:sh 'my bot.sh'").arg("random").run().await;
        let (record, printed) =
            (serde_json::from_str::<Value>(&folder.read("record.json")).unwrap(), output.stdout + &output.stderr);
        assert!(record["turns"][0]["fault"] == fault && printed.contains(shown), "{script}: {printed}");
    }
    folder.run("play cmd:./missing random").fails(2, "./missing").await;
}

#[tokio::test]
async fn moves_answers_a_finished_position_with_its_result_and_goes_on() {
    let nardy = [
        json!({"board": {"white": [], "black": [[0, 15]]}}),
        json!({"board": {"white": [[23, 1]], "black": []}, "dice": [1, 2]}),
        json!({"board": {"white": [[0, 15]], "black": [[0, 15]]}, "dice": [1, 2]}),
    ];
    let chess = ["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "6Qk/5K2/8/8/8/8/8/8 b - - 0 1", "7k/8/8/8/8/8/8/KQ6 b - - 0 1"]
        .map(|fen| json!({"board": {"fen": fen}}));
    for (game, positions, reasons) in [
        ("nardy", nardy, json!(["mars", "borne_off", null])),
        ("chess", chess, json!(["stalemate", "checkmate", null])),
    ] {
        let input: String = positions.iter().map(|position| format!("{position}\n")).collect();
        let output = botyard(&format!("moves --game {game}")).input(input).succeeds().await;
        let answers: Value = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
        assert_eq!(column(&column(&answers, "result"), "reason"), reasons);
        assert!(answers[0]["steps"] == json!([]) && answers[2]["steps"] != json!([]));
    }
    botyard(r#"play random random --start {"white":[],"black":[[0,15]]}"#).fails(2, "already over").await;
}
