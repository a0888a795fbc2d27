//! `analyze`, `positions`, luck-adjusted results, `train`, `tune` and `bench`

use serde_json::{Value, json};

use crate::support::{Act, MockBot, Workerd, botyard};

/// A short race, which even a debug build judges quickly.
const RACE: &str = r#"{"white":[[10,1],[15,1],[23,13]],"black":[[10,1],[15,1],[23,13]]}"#;
const BEAR_OFF: &str = r#"{"white":[[18,2],[20,2],[22,2]],"black":[[18,2],[20,2],[22,2]]}"#;

/// The match records, a line each.
async fn records(words: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    botyard(&format!("play {words} --seed 1 --record")).arg(file.path()).json().await;
    std::fs::read_to_string(file).unwrap()
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[tokio::test]
async fn perfect_play_leaves_only_the_value_of_the_start() {
    let played =
        botyard(&format!("play engine:depth=1 engine:level=9 -n 20 --seed 1 --luck --start {BEAR_OFF}")).json().await;
    let report = botyard("analyze - --turns")
        .input(records(&format!("engine:depth=1 engine:level=9 -n 20 --start {BEAR_OFF}")).await)
        .json()
        .await;
    let player = &report["players"][0];
    assert_eq!(
        (&player["name"], &player["matches"], &player["error_rate"]),
        (&json!("engine:depth=1"), &json!(20), &json!(0.0))
    );
    assert_eq!(player["adjusted_points_per_match"], played["adjusted"]["adjusted_points_per_match"]);
    assert!(number(&player["luck"]) == -number(&report["players"][1]["luck"]));

    let left = |analysis: &Value| {
        let won = number(&analysis["turns"].as_array().unwrap().last().unwrap()["win_chance"]);
        (won, won - number(&analysis["seats"][0]["win_luck"]))
    };
    let all: Vec<_> = report["analyses"].as_array().unwrap().iter().map(left).collect();
    assert!(all.iter().any(|&(won, _)| won == 0.0) && all.iter().any(|&(won, _)| won == 1.0));
    assert!(all.iter().all(|&(_, adjusted)| adjusted > 0.6 && (adjusted - all[0].1).abs() < 0.01), "{all:?}");
}

#[tokio::test]
async fn a_mistake_comes_with_the_better_move_and_its_request() {
    let records = records(&format!("random engine:depth=1 -n 4 --start {RACE}")).await;
    let report = botyard("analyze - --worst 2").input(records.clone()).json().await;
    let (random, engine) = (&report["players"][0], &report["players"][1]);
    assert!(number(&random["error_rate"]) > number(&engine["error_rate"]));
    let [worst, next] = random["worst"].as_array().unwrap().as_slice() else { panic!("{random}") };
    assert!(number(&worst["loss"]) >= number(&next["loss"]));

    let positions = lines(&botyard("positions - --judge --depth 2 --player random").input(records).succeeds().await);
    assert_eq!(random["decisions"], positions.len());
    let line = positions.iter().find(|line| line["match"] == worst["match"] && line["turn"] == worst["turn"]).unwrap();
    assert!(worst["request"].as_object().unwrap().iter().all(|(key, value)| line[key] == *value));
    let index = |key: &str| line["steps"].as_array().unwrap().iter().position(|steps| *steps == worst[key]).unwrap();
    assert_eq!(line["index"], index("played"));
    assert_eq!(line["after"].as_array().unwrap().len(), line["steps"].as_array().unwrap().len());
    let gap = number(&line["values"][index("better")]) - number(&line["values"][index("played")]);
    assert!((gap - number(&worst["loss"])).abs() < 1e-3);
}

#[tokio::test]
async fn fallback_moves_are_not_the_bots() {
    let broken = MockBot::new(|_| Act::reply(500, "", "oops"));
    let records = records(&format!("{} heuristic --fallback random --max-faults 2", broken.url)).await;
    let report = botyard("analyze -").input(records.clone()).json().await;
    let bot = &report["players"][0];
    assert_eq!((&bot["decisions"], &bot["error_rate"], &bot["worst"]), (&json!(0), &Value::Null, &json!([])));
    assert_eq!(bot["points_per_match"], json!({"mean": -2.0, "error": null}));
    assert!(botyard("analyze -").input(records).succeeds().await.contains("(fallback)"));
}

#[tokio::test]
async fn the_roll_at_which_a_player_resigns_counts_as_luck() {
    let mut record = lines(&records(&format!("random heuristic --start {RACE}")).await).remove(0);
    let turns = &botyard("analyze -").input(record.to_string()).json().await["analyses"][0]["turns"];
    record["turns"].as_array_mut().unwrap().truncate(1);
    record["result"] = json!({"winner": 0, "points": [2, 0], "reason": "resignation"});
    let luck = &botyard("analyze -").input(record.to_string()).json().await["players"][0]["luck"];
    assert!((number(luck) - (number(&turns[0]["luck"]) - number(&turns[1]["luck"]))).abs() < 1e-9);
}

#[tokio::test]
#[ignore = "needs python3 and workerd"]
async fn the_guide_leads_to_a_worker_that_plays_well() {
    let positions = tempfile::NamedTempFile::new().unwrap();
    let records = records("heuristic heuristic:head=0 -n 20").await;
    std::fs::write(&positions, botyard("positions - --judge").input(records).succeeds().await).unwrap();
    let mut train = tokio::process::Command::new("python3");
    train.args(["-c", include_str!("../../docs/evaluator/train.py")]).stdin(positions.reopen().unwrap());
    let weights =
        String::from_utf8(train.output().await.unwrap().stdout).unwrap().replace("export default", "const weights =");
    let source =
        include_str!("../../docs/evaluator/worker.js").replace(r#"import weights from "./weights.js";"#, &weights);
    let worker = Workerd::start(&source, None).await;
    let played = botyard(&format!("play {} random --after -n 20 --seed 1 --move-ms 30000", worker.url)).json().await;
    assert!(played["players"][0]["faults"] == json!({}) && number(&played["players"][0]["wins"]) >= 17.0, "{played}");
}

#[tokio::test]
async fn chess_is_judged_without_luck() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let play = botyard("play heuristic random --game chess --seed 1 --start").arg("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1");
    play.arg("--record").arg(file.path()).succeeds().await;
    let report = botyard("analyze --nodes 500").arg(file.path()).json().await;
    assert_eq!(
        report["analyses"][0]["turns"],
        json!([{"turn": 0, "win_chance": 1.0, "luck": null, "loss": 0.0, "better": null}])
    );
    let line = &lines(&botyard("positions --judge --nodes 5000").arg(file.path()).succeeds().await)[0];
    let index = number(&line["index"]) as usize;
    assert_eq!((&line["steps"][index], &line["result"]), (&json!("a1a8"), &json!(1)));
    assert!(number(&line["values"][index]) > 0.99);
}

#[tokio::test]
async fn bad_records_and_settings_are_named() {
    let record = records("random random").await;
    botyard("analyze -").input("").fails(1, "no finished matches").await;
    botyard("analyze no-such-file").fails(1, "cannot read no-such-file").await;
    botyard("analyze - --depth 9").fails(2, "--depth").await;
    botyard("positions -")
        .input(record.replacen(r#""move":[[0,"#, r#""move":[[99,"#, 1))
        .fails(1, "not a legal move")
        .await;
    botyard("positions - --player nobody").input(record).fails(1, "no match has a player named").await;
    botyard("play engine:level=11 random").fails(2, "from 1 to 10").await;
    botyard("play engine:weights=Cargo.toml random").fails(2, "does not hold weights").await;
    botyard("play heuristic:head=nan random").fails(2, "head cannot be").await;
    botyard("train -o no-such-folder/weights").fails(1, "cannot write no-such-folder").await;
}

#[tokio::test]
async fn play_shows_adjusted_results_beside_raw_ones() {
    let words = format!("play heuristic random -n 2 --start {BEAR_OFF}");
    assert!(botyard(&words).succeeds().await.contains("Luck-adjusted"));
    assert_eq!(botyard(&words).json().await["adjusted"], Value::Null);
}

#[tokio::test]
async fn compare_needs_fewer_matches_without_luck() {
    let words = format!("compare engine:depth=1 random --no-mirror --seed 1 --bounds 0,50 --start {BEAR_OFF}");
    let (adjusted, raw) = (botyard(&words).json().await, botyard(&format!("{words} --raw")).json().await);
    assert!(number(&adjusted["luck"]["variance_ratio"]) > 2.0 && raw["luck"].is_null(), "{adjusted}");
    assert!(number(&adjusted["matches"]) * 2.0 < number(&raw["matches"]), "{adjusted} {raw}");
}

#[tokio::test]
async fn training_repeats_on_any_number_of_threads_and_its_weights_play() {
    let folder = tempfile::tempdir().unwrap();
    let train = async |words: &str| {
        botyard(&format!("train -n 2 -o w {words}")).in_folder(&folder).succeeds().await;
        std::fs::read(folder.path().join("w")).unwrap()
    };
    assert!(train("--threads 1").await == train("--threads 2").await);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    botyard("play engine:weights=w,depth=1 random").in_folder(&folder).json().await;
    std::fs::write(folder.path().join("w.checkpoint"), "junk").unwrap();
    botyard("train -o w").in_folder(&folder).fails(1, "not a checkpoint").await;
}

#[tokio::test]
async fn tuning_names_a_player() {
    let tuned = botyard("tune -n 40").json().await;
    assert_ne!(tuned, botyard("tune -n 40 --seed 2").json().await);
    botyard("play random").arg(tuned["player"].as_str().unwrap()).json().await;
}

#[tokio::test]
async fn bench_times_both_paths() {
    let report = botyard("bench -n 1 --time 0").json().await;
    assert!(number(&report["moves_per_second"]) > number(&report["evaluations_per_second"]["portable"]));
    assert_eq!(report["agree"], true);
}
