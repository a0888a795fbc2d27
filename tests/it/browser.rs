//! The site in headless Chromium. Each test gives a server of its own to a script in `tests/browser`.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::support::{ADMIN_TOKEN, Act, MockBot, PATIENCE, TestServer, WITH_UPLOADS};

/// Runs a script, and restarts the server whenever it prints `restart`.
async fn browse(script: &str, server: &mut TestServer, bot_url: &str) {
    let mut node = Command::new("node")
        .arg(format!("tests/browser/{script}.mjs"))
        .envs([("SERVER", server.url.as_str()), ("ADMIN_TOKEN", ADMIN_TOKEN), ("BOT_URL", bot_url)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("Node.js is on the PATH");
    let (mut input, mut lines) = (node.stdin.take().unwrap(), BufReader::new(node.stdout.take().unwrap()).lines());
    while let Some(line) =
        tokio::time::timeout(5 * PATIENCE, lines.next_line()).await.expect("the script hangs").unwrap()
    {
        assert_eq!(line, "restart");
        server.restart(Signal::KILL).await;
        input.write_all(b"\n").await.unwrap();
    }
    assert!(node.wait().await.unwrap().success(), "tests/browser/{script}.mjs failed");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_author_signs_up_enters_a_bot_and_finds_it_on_the_leaderboard() {
    let bot = MockBot::new(|_| Act::body(r#"{"index": 0, "note": "<b>first</b>"}"#));
    browse("author", &mut TestServer::start().await, &bot.url).await;
}

#[tokio::test]
#[ignore = "needs Chromium and Python"]
async fn a_newcomer_writes_a_bot_on_the_site_and_sees_it_ranked() {
    browse("editor", &mut TestServer::with("--allow-uploads --no-analysis").await, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_organiser_takes_entries_and_an_administrator_keeps_order() {
    let bot = MockBot::steady();
    browse("organiser", &mut TestServer::start().await, &bot.url).await;
}

#[tokio::test]
#[ignore = "needs Chromium and Python"]
async fn a_teacher_runs_a_term_from_a_roster_to_a_grade_sheet() {
    browse("term", &mut TestServer::with(WITH_UPLOADS).await, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_person_plays_a_whole_nardy_match_against_the_duty_bot() {
    let mut server = TestServer::start().await;
    server.admin().patch("/games/nardy", json!({"duty_bot": "heuristic"})).await;
    browse("nardy", &mut server, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_person_mates_the_duty_bot_across_a_reload_and_a_restart() {
    let fool = MockBot::new(|call| {
        let request = call.json();
        let steps = request["steps"].as_array().unwrap();
        let index = ["a7a6", "f7f6", "g7g5"].iter().find_map(|wanted| steps.iter().position(|step| step == wanted));
        Act::index(index.unwrap_or(0))
    });
    let mut server = TestServer::start().await;
    server.admin().post("/bots", json!({"name": "fool", "game": "chess", "url": fool.url})).await;
    server.admin().patch("/games/chess", json!({"duty_bot": "fool"})).await;
    browse("chess", &mut server, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn two_people_meet_in_the_lobby_and_nothing_hidden_reaches_a_browser() {
    browse("lobby", &mut TestServer::start().await, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_administrator_adds_games_and_people_play_them_by_touch_and_keyboard() {
    browse("games", &mut TestServer::start().await, "").await;
}

#[tokio::test]
#[ignore = "needs Chromium and oidc-provider"]
async fn people_sign_in_through_a_real_openid_provider() {
    // The script starts the provider. An address of its own keeps the port free, and makes it another site to the browser.
    let issuer = format!("http://127.2.{}.{}:18443", fastrand::u8(..), fastrand::u8(1..255));
    let mut server = TestServer::start().await;
    let client = format!("--oidc-client-id yard --oidc-client-secret the-clients-secret --public-url {}", server.url);
    server.add_flags(&format!("--oidc-issuer {issuer} --oidc-name Campus {client} --private --no-sign-up")).await;
    browse("sign_in", &mut server, &issuer).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_clubs_member_comes_and_goes_and_the_clubs_own_site_shows_the_table() {
    let receiver = MockBot::steady();
    browse("club", &mut TestServer::start().await, &receiver.url).await;
}
