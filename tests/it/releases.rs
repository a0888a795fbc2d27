//! What each release stored opens whole in this one. If a test here fails, mend the code: the files
//! in `tests/data/releases` never change.

use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::durability::assert_adds_up;
use crate::support::{Database, FaultyMachine, PASSWORD, TestServer, botyard, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn releases() -> Vec<PathBuf> {
    let folders = std::fs::read_dir(Path::new(ROOT).join("tests/data/releases")).unwrap();
    let folders: Vec<_> = folders.map(|folder| folder.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read(release: &Path, name: &str) -> String {
    std::fs::read_to_string(release.join(name)).unwrap()
}

/// Estimates and what follows from them. A later release fits them afresh.
const ESTIMATES: [&str; 9] =
    ["rating", "low", "high", "rank", "place", "provisional", "settled", "chance_above_next", "practice_rating"];

/// A later release may add keys and move estimates, and nothing else.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(keys)) => {
            for (key, value) in keys {
                let kept = now.get(key).unwrap_or_else(|| panic!("{place}.{key} is gone"));
                let is_refitted = ESTIMATES.contains(&key.as_str())
                    && !place.contains("/history")
                    && !place.contains("/tournaments")
                    && !place.ends_with(".elo")
                    && (key == "practice_rating" || !place.contains("/grades") && !place.contains(".result"));
                if is_refitted {
                    assert_eq!(discriminant(kept), discriminant(value), "{place}.{key}: {kept} was {value}");
                } else {
                    assert_holds(kept, value, &format!("{place}.{key}"));
                }
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, &format!("{place}[]")));
        }
        (Value::Number(now), Value::Number(then)) => {
            assert!((now.as_f64().unwrap() - then.as_f64().unwrap()).abs() < 0.01, "{place}: {now} was {then}");
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// On the kind of database that the tests are running on.
async fn copy_of(release: &Path) -> Arc<Database> {
    let (copy, database) = (Database::sqlite(), Database::new().await);
    let is_sqlite = database.url.starts_with("sqlite");
    let folder = if is_sqlite { &database.folder } else { &copy.folder };
    std::fs::copy(release.join("botyard.db"), folder.path().join("botyard.db")).unwrap();
    if !is_sqlite {
        botyard(&format!("database copy {} --database {}", database.url, copy.url)).succeeds().await;
    }
    Arc::new(database)
}

async fn serve_a_copy(release: &Path, flags: &str) -> TestServer {
    TestServer::on(copy_of(release).await, flags).await
}

#[tokio::test]
async fn a_database_gives_the_same_answers_and_its_running_tournament_goes_on() {
    // Nothing that was kept may depend on the date.
    let in_two_years = FaultyMachine::new(2 * 365 * 24 * 3600);
    for release in releases() {
        let flags = "--no-ladder --no-analysis --allow-uploads";
        let server = TestServer::on_machine(copy_of(&release).await, flags, &in_two_years).await;
        let login = server.stranger().post("/tokens", json!({"name": "ada", "password": PASSWORD})).await;
        let ada = server.with_token(login["token"].as_str().unwrap());
        let answers: Value = serde_json::from_str(&read(&release, "answers.json")).unwrap();
        for (path, then) in answers.as_object().unwrap() {
            let mut now = ada.get(path).await;
            if path.starts_with("/leaderboards") {
                // More built-in players may stand between the rows.
                let row =
                    |old: &Value| now["items"].as_array().unwrap().iter().find(|new| new["bot"] == old["bot"]).cloned();
                now["items"] = then["items"].as_array().unwrap().iter().map(row).collect();
            }
            assert_holds(&now, then, path);
        }
        let cut_short: Value = serde_json::from_str(&read(&release, "cut-short.json")).unwrap();
        let path = format!("/tournaments/{}", cut_short["id"].as_str().unwrap());
        assert_adds_up(&ada, &path, cut_short["matches"]["total"].as_u64().unwrap() as usize).await;
    }
}

#[tokio::test]
async fn the_luck_of_matches_from_before_it_was_stored_is_filled_in() {
    let server = serve_a_copy(&Path::new(ROOT).join("tests/data/releases/0.1.0"), "--no-ladder").await;
    let count = async |rows: &str| server.database.number(&format!("SELECT count(*) FROM {rows}")).await.unwrap();
    let rated = count("matches WHERE game = 'nardy' AND rated = 1 AND status = 'finished'").await;
    assert!(rated > 0.0 && count("match_luck").await >= rated);
    let old_and_judged = "match_luck WHERE urgency = 0 AND luck IS NOT NULL";
    eventually("an old match is judged", async || (count(old_and_judged).await > 0.0).then_some(())).await;
}

#[tokio::test]
async fn an_old_bot_with_the_default_concurrency_has_it_measured_from_now_on() {
    let server = serve_a_copy(&Path::new(ROOT).join("tests/data/releases/0.1.0"), "--no-ladder --no-analysis").await;
    let login = server.stranger().post("/tokens", json!({"name": "ada", "password": PASSWORD})).await;
    let bot = server.with_token(login["token"].as_str().unwrap()).get("/bots/adabot").await;
    assert_eq!((&bot["auto_concurrency"], &bot["headers"]), (&json!(true), &json!({})));
}

#[tokio::test]
async fn uploaded_code_and_a_scripted_game_still_play_and_a_contest_takes_a_ruling() {
    let release = Path::new(ROOT).join("tests/data/releases/0.2.0");
    let server = serve_a_copy(&release, "--no-ladder --no-analysis --allow-uploads").await;
    let admin = server.admin();
    let played = admin
        .finished(&admin.create("/matches", json!({"game": "nardy", "players": ["uploaded", "random"]})).await)
        .await;
    assert!(played["turns"].as_array().unwrap().iter().all(|turn| turn["fault"].is_null()), "{played}");

    let contest = &admin.get("/contests").await["items"][0];
    let final_path = format!("/tournaments/{}", contest["tournament"].as_str().unwrap());
    admin
        .post(&format!("{final_path}/rulings"), json!({"action": "replay", "bot": "entry0", "reason": "Once more"}))
        .await;
    let replayed = admin.finished(&final_path).await;
    assert_eq!((&replayed["rulings"], &replayed["matches"]["finished"]), (&json!(2), &json!(2)));

    let report = botyard("test heuristic suite.jsonl --max-loss 9").in_folder(&release).json().await;
    assert_eq!(
        report["positions"].as_array().unwrap().len(),
        read(&release, "suite.jsonl").lines().count(),
        "{report}"
    );
}

#[tokio::test]
async fn a_database_is_not_upgraded_under_a_server_that_is_still_running() {
    let server = TestServer::start().await;
    server.user("ada").await;
    let database = &server.database;
    // To any other process, this server now looks like one of an older release.
    database.execute("DELETE FROM _sqlx_migrations WHERE version > 1").await;
    let promote = botyard(&format!("database promote ada --database {}", database.url));
    promote.fails(1, "an older release of botyard is still using it").await;
    assert_eq!(database.number("SELECT count(*) FROM _sqlx_migrations").await, Some(1.0));
}

#[tokio::test]
async fn a_backup_does_not_upgrade_the_database_or_its_copy() {
    let (old, copy) = (Database::sqlite(), Database::sqlite());
    let file = |database: &Database| database.folder.path().join("botyard.db");
    std::fs::copy(Path::new(ROOT).join("tests/data/releases/0.1.0/botyard.db"), file(&old)).unwrap();
    botyard(&format!("database backup --database {}", old.url)).arg(file(&copy)).succeeds().await;
    for database in [old, copy] {
        assert_eq!(database.number("SELECT count(*) FROM _sqlx_migrations").await, Some(1.0));
    }
}

#[tokio::test]
async fn match_records_still_verify() {
    for release in releases() {
        let game = if release.join("game.js").exists() { "--game game.js" } else { "" };
        let report = botyard(&format!("verify matches.jsonl {game}")).in_folder(&release).json().await;
        assert_eq!(report["valid"], read(&release, "matches.jsonl").lines().count(), "{report}");
    }
}

#[tokio::test]
async fn a_book_still_gives_its_moves() {
    for release in releases() {
        let folder = tempfile::tempdir().unwrap();
        let (player, record) = ("engine:level=1,book=rook-pawns.book", folder.path().join("match.jsonl"));
        botyard(&format!("play {player} {player} --game chess --record"))
            .arg(&record)
            .in_folder(release)
            .succeeds()
            .await;
        let record: Value = serde_json::from_str(&std::fs::read_to_string(record).unwrap()).unwrap();
        assert_eq!([0, 1, 2, 3].map(|turn| &record["turns"][turn]["move"]), ["a2a4", "h7h5", "a1a3", "h8h6"]);
    }
}

#[test]
fn released_migrations_are_unchanged() {
    for release in releases() {
        for (sum, file) in read(&release, "migrations.sha256").lines().map(|line| line.split_once("  ").unwrap()) {
            let text = std::fs::read(Path::new(ROOT).join(file)).unwrap();
            assert_eq!(hex::encode(Sha256::digest(text)), sum, "{file} was released: add a migration instead");
        }
    }
}
