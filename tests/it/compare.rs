//! `compare`

use serde_json::{Value, json};

use crate::support::{Act, MockBot, botyard};

/// The exit status, the JSON report and the match records.
async fn compare(words: &str) -> (i32, Value, Vec<Value>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = botyard(&format!("compare {words} --raw --json --record")).arg(file.path()).run().await;
    let records =
        std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (output.code.unwrap(), serde_json::from_str(&output.stdout).expect(&output.stderr), records)
}

#[track_caller]
fn assert_near(found: &Value, known: f64) {
    assert!((found.as_f64().unwrap() - known).abs() < 0.01, "{found} is not {known}");
}

#[tokio::test]
async fn given_counts_are_judged_without_players() {
    let report = botyard("compare --counts 54,9097,31089,9204,65 --bounds -1.75,0.25").json().await;
    assert_near(&report["llr"], 2.94);
    let report = botyard("compare --counts 332,433,498,333,334").json().await;
    [("elo", -8.64), ("error", 10.33), ("los", 0.05)].iter().for_each(|(key, known)| assert_near(&report[key], *known));
    assert_eq!(report["verdict"], "not_stronger");

    let close = "compare --counts 44,241,590,413,71 --bounds 0,3";
    assert!(botyard(close).succeeds().await.contains("Verdict: undecided"));
    assert_eq!(botyard(&format!("{close} --beta 0.1")).json().await["verdict"], "stronger");
}

#[tokio::test]
async fn degenerate_counts_give_a_finite_ratio_and_null_figures() {
    for counts in ["0,0,0,0,0", "1,0,0,0,0", "10,0,0,0,0", "0,0,0,0,18446744073709551615"] {
        let report = botyard(&format!("compare --counts {counts} --bounds=-1500,-500")).json().await;
        assert!(report["llr"].is_f64() && report["elo"].is_null() && report["error"].is_null(), "{report}");
    }
}

#[tokio::test]
async fn bad_arguments_are_named() {
    botyard("compare").fails(2, "<A>").await;
    botyard("compare random").fails(2, "<B>").await;
    botyard("compare random random --counts 1,2,3,4,5").fails(2, "cannot be used with").await;
    botyard("compare --counts 1,2,3").fails(2, "five whole numbers").await;
    botyard("compare --counts -1,2,3,4,5").fails(2, "five whole numbers").await;
    botyard("compare random random --bounds 5").fails(2, "two numbers").await;
    botyard("compare random random --bounds 5,0").fails(2, "LOW must be less than HIGH").await;
    botyard("compare random random --bounds 0,inf").fails(2, "out of range").await;
    botyard("compare random random --alpha 0").fails(2, "alpha").await;
}

#[tokio::test]
async fn only_the_stronger_player_passes_the_gate() {
    let (code, report, _) = compare("heuristic random --seed 1 --bounds 0,100").await;
    assert_eq!((code, &report["verdict"]), (0, &json!("stronger")));
    let (code, report, _) = compare("random heuristic --seed 1 --bounds 0,100").await;
    assert_eq!((code, &report["verdict"]), (1, &json!("not_stronger")));
    let (code, report, _) = compare("heuristic random --seed 1 --max-matches 5").await;
    assert_eq!((code, &report["verdict"], &report["matches"]), (1, &json!("undecided"), &json!(4)));
    let (code, report, _) = compare("heuristic heuristic --seed 1 --bounds 0,200").await;
    assert_eq!((code, &report["verdict"]), (1, &json!("not_stronger")));
}

#[tokio::test]
async fn a_pair_shares_its_dice_or_opening_unless_told_not_to() {
    for (game, key) in [("nardy", "dice_seed"), ("chess", "start")] {
        let words = format!("heuristic random --game {game} --seed 3 --max-matches 4");
        let (_, _, pairs) = compare(&words).await;
        assert!(pairs[0][key] == pairs[1][key] && pairs[1][key] != pairs[2][key] && pairs[2][key] == pairs[3][key]);
        assert_eq!((&pairs[0]["players"][0], &pairs[1]["players"][0]), (&json!("heuristic"), &json!("random")));
        let (_, _, apart) = compare(&format!("{words} --no-mirror")).await;
        assert_ne!(apart[0][key], apart[1][key]);
    }
}

#[tokio::test]
async fn the_order_in_which_matches_end_changes_nothing() {
    let essence = async |concurrency: u32| {
        let words = format!("heuristic heuristic:head=0 --seed 4 --bounds 0,150 --concurrency {concurrency}");
        let (_, report, _) = compare(&words).await;
        json!([report["verdict"], report["llr"], report["counts"], report["matches"]])
    };
    assert_eq!(essence(1).await, essence(16).await);
}

#[tokio::test]
async fn a_forfeit_ends_the_test_undecided() {
    let broken = MockBot::new(|_| Act::reply(500, "", "oops"));
    let (code, report, _) = compare(&format!("random {}", broken.url)).await;
    assert_eq!((code, &report["verdict"], &report["players"][1]["forfeits"]), (1, &json!("undecided"), &json!(1)));
    let words = botyard(&format!("compare --raw random {}", broken.url)).run().await.stdout;
    assert!(words.contains(&format!("{} forfeited a match", broken.url)), "{words}");
}

#[tokio::test]
async fn repeated_matches_are_no_evidence() {
    let (bot, start) = (MockBot::new(|_| Act::index(0)), json!({"moves": ["e2e4"]}));
    let (code, report, _) = compare(&format!("{0} {0} --game chess --start {start}", bot.url)).await;
    assert_eq!((code, &report["verdict"], &report["repeated_pairs"]), (1, &json!("undecided"), &json!(10)));
    assert_eq!(report["counts"], json!([0, 0, 1, 0, 0]));
}
