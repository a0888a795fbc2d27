//! `botyard tournament`

use serde_json::{Value, json};

use crate::support::{Author, MockBot, TestServer};

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[tokio::test]
async fn a_dry_run_forecasts_and_creates_nothing() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = Author::signed_up(&server, "ada").await;
    ada.run("bot add one --url").arg(&bot.url).succeeds().await;
    let create = "tournament create one,random heuristic:head=2,block=3 -n 4 --dry-run";
    let forecast = ada.run(create).json().await;
    assert_eq!((&forecast["matches"], &forecast["entrants"]), (&json!(12), &json!(3)));
    let printed = ada.run(create).succeeds().await;
    assert!(printed.contains("3 bots play 12 matches") && printed.contains("not rated"), "{printed}");

    ada.run("tournament create one one").fails(1, "listed twice").await;
    ada.run("tournament create --closes-at 2030-01-31T18:00").fails(2, "no UTC offset").await;
    ada.run("tournament create one random --openings missing.pgn").fails(1, "cannot read missing.pgn").await;
    assert_eq!(ada.run("tournament list").json().await["items"], json!([]));
}

#[tokio::test]
async fn a_private_event_is_entered_started_watched_and_exported() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (teacher, pupil) = (Author::signed_up(&server, "teacher").await, Author::signed_up(&server, "pupil").await);
    pupil.run("bot add homework --rate none --url").arg(&bot.url).succeeds().await;
    let create = "tournament create random heuristic heuristic:head=1 --format swiss --rounds 1 -n 2 --scoring wins \
                  --closes-at 2h --deadline 1d --hidden --min-rate 5 --move-ms 9000 --option block_rule=home --invite";
    let created = teacher.run(create).json().await;
    let asked = ["status", "scoring", "invitation_only", "options"].map(|key| created[key].clone());
    assert_eq!(asked, [json!("open"), json!("wins"), json!(true), json!({"block_rule": "home"})]);
    assert_eq!((&created["min_limits"]["rate"], &created["settings"]["move_ms"]), (&json!(5.0), &json!(9000)));
    let id = created["id"].as_str().unwrap();

    pupil.run(&format!("tournament enter {id} homework")).fails(1, "there is no tournament").await;
    teacher.run(&format!("tournament invite {id} pupil")).succeeds().await;
    pupil.run(&format!("tournament enter {}/tournaments/{id} homework", server.url)).succeeds().await;
    let left = teacher.run(&format!("tournament withdraw {id} heuristic:head=1")).json().await;
    assert_eq!(left["entrants"], 3);
    pupil.run(&format!("tournament start {id}")).fails(1, "only its organiser").await;
    teacher.run(&format!("tournament start {id}")).succeeds().await;

    let printed = pupil.run(&format!("tournament watch {id}")).succeeds().await;
    for part in ["finished, 2 of 2", "Buchholz", "Points against", "homework"] {
        assert!(printed.contains(part), "{part}: {printed}");
    }
    let standings = teacher.run(&format!("tournament export {id}")).succeeds().await;
    assert!(standings.starts_with("rank,bot") && standings.lines().count() == 4, "{standings}");
    assert_eq!(teacher.run(&format!("tournament export {id} --matches")).json().await.as_array().unwrap().len(), 2);
    teacher.run(&format!("tournament export {id} --format pgn")).fails(2, "add --matches").await;
    teacher.run(&format!("tournament cancel {id}")).fails(1, "has ended").await;
}

#[tokio::test]
async fn the_crosstable_and_the_bracket_show_the_meetings() {
    let server = TestServer::start().await;
    let ada = Author::signed_up(&server, "ada").await;
    let cells = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let played = ada.run("tournament create random heuristic heuristic:head=1 -n 2 --watch").json().await;
    let printed = ada.run("tournament show").arg(played["id"].as_str().unwrap()).succeeds().await;
    let rows: Vec<_> = printed.split_once("Points against").unwrap().1.lines().skip(1).map(cells).collect();
    let sums = rows.iter().map(|row| json!(row[2..].iter().filter_map(|cell| cell.parse::<u32>().ok()).sum::<u32>()));
    assert_eq!(sums.collect::<Vec<_>>(), column(&played["standings"], "points"), "{printed}");

    let played =
        ada.run("tournament create random heuristic heuristic:head=1 --format knockout -n 1 --watch").json().await;
    let printed = ada.run("tournament show").arg(played["id"].as_str().unwrap()).succeeds().await;
    let last = cells(printed.lines().last().unwrap());
    assert!(printed.contains("(bye)") && last[0] == "2", "{printed}");
    assert_eq!(json!(last.last()), played["standings"][0]["bot"]);
}

#[tokio::test]
async fn a_chess_event_starts_from_a_file_of_openings_and_exports_as_pgn() {
    let server = TestServer::start().await;
    let ada = Author::signed_up(&server, "ada").await;
    let fen = "4k3/8/8/8/8/8/8/R3K3 w - - 94 80";
    let endings = format!("\u{feff}{fen}\r\n8/8/8/8/8/8/8/8 w - -\r\n");
    std::fs::write(ada.folder.path().join("endings.epd.zst"), zstd::encode_all(endings.as_bytes(), 1).unwrap())
        .unwrap();
    let output =
        ada.run("tournament create random heuristic --game chess -n 2 --openings endings.epd.zst --watch --json");
    let output = output.run().await;
    assert!(output.code == Some(0) && output.stderr.contains("Skipped an opening: line 2"), "{}", output.stderr);
    let id = serde_json::from_str::<Value>(&output.stdout).unwrap()["id"].as_str().unwrap().to_owned();
    let pgn = ada.run(&format!("export --tournament {id} --format pgn")).succeeds().await;
    assert_eq!(pgn.matches(fen).count(), 2, "{pgn}");
}

#[tokio::test]
async fn watching_a_cancelled_event_fails() {
    let server = TestServer::start().await;
    let ada = Author::signed_up(&server, "ada").await;
    let id = ada.run("tournament create --closes-at 1h --entrants 30").json().await["id"].as_str().unwrap().to_owned();
    let mut watching = ada.run(&format!("tournament watch {id}")).spawn();
    assert_eq!(ada.run(&format!("tournament cancel {id}")).json().await["status"], "cancelled");
    assert_eq!(watching.exit_code().await, Some(1));
    assert_eq!(column(&ada.run("tournament list --status cancelled").json().await["items"], "id"), [json!(id)]);
}
