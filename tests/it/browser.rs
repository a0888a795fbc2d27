//! The site in headless Chromium. Each test gives a server of its own to a script in `tests/browser`.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::results::{cut_short, knockout_without_a_final};
use crate::support::{ADMIN_TOKEN, Act, MockBot, PATIENCE, TestServer, WITH_UPLOADS};

enum Input {
    Mouse,
    Touch,
}

/// Runs a script, and restarts the server whenever it prints `restart`.
async fn browse(input: Input, script: &str, server: &mut TestServer, bot_url: &str) {
    let mut node = Command::new("node")
        .arg(format!("tests/browser/{script}.mjs"))
        .envs([("SERVER", server.url.as_str()), ("ADMIN_TOKEN", ADMIN_TOKEN), ("BOT_URL", bot_url)])
        .env("INPUT", if matches!(input, Input::Touch) { "touch" } else { "mouse" })
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("Node.js is on the PATH");
    let (mut stdin, mut lines) = (node.stdin.take().unwrap(), BufReader::new(node.stdout.take().unwrap()).lines());
    while let Some(line) =
        tokio::time::timeout(5 * PATIENCE, lines.next_line()).await.expect("the script hangs").unwrap()
    {
        assert_eq!(line, "restart");
        server.restart(Signal::KILL).await;
        stdin.write_all(b"\n").await.unwrap();
    }
    assert!(node.wait().await.unwrap().success(), "tests/browser/{script}.mjs failed");
}

/// Makes two tests of each story: one with a mouse on a desktop, and one by touch on a phone.
macro_rules! with_each_input {
    ($($story:ident: $needs:literal,)*) => {$(
        mod $story {
            #[tokio::test]
            #[ignore = $needs]
            async fn by_mouse() {
                super::$story(super::Input::Mouse).await;
            }

            #[tokio::test]
            #[ignore = $needs]
            async fn by_touch() {
                super::$story(super::Input::Touch).await;
            }
        }
    )*};
}

with_each_input! {
    an_author_signs_up_enters_a_bot_and_finds_it_on_the_leaderboard: "needs Chromium",
    a_newcomer_writes_a_bot_on_the_site_and_sees_it_ranked: "needs Chromium and Python",
    an_organiser_takes_entries_and_an_administrator_keeps_order: "needs Chromium",
    a_teacher_runs_a_term_from_a_roster_to_a_grade_sheet: "needs Chromium and Python",
    a_person_plays_a_whole_nardy_match_against_the_duty_bot: "needs Chromium",
    a_person_mates_the_duty_bot_across_a_reload_and_a_restart: "needs Chromium",
    two_people_meet_in_the_lobby_and_nothing_hidden_reaches_a_browser: "needs Chromium",
    an_administrator_adds_games_and_people_play_them_by_touch_and_keyboard: "needs Chromium",
    people_sign_in_through_a_real_openid_provider: "needs Chromium and oidc-provider",
    a_clubs_member_comes_and_goes_and_the_clubs_own_site_shows_the_table: "needs Chromium",
    results_explain_themselves: "needs Chromium",
    forms_do_one_thing_once_and_show_what_they_did: "needs Chromium",
    messages_are_for_people: "needs Chromium",
    live_pages_stay_live: "needs Chromium",
    lists_and_exports_give_what_was_asked_for: "needs Chromium",
}

async fn an_author_signs_up_enters_a_bot_and_finds_it_on_the_leaderboard(input: Input) {
    let bot = MockBot::new(|_| Act::body(r#"{"index": 0, "note": "<b>first</b>"}"#));
    browse(input, "author", &mut TestServer::start().await, &bot.url).await;
}

async fn a_newcomer_writes_a_bot_on_the_site_and_sees_it_ranked(input: Input) {
    let mut server = TestServer::with("--allow-uploads --no-analysis").await;
    server.admin().post("/games", json!({"sample": "pig"})).await;
    browse(input, "editor", &mut server, "").await;
}

async fn an_organiser_takes_entries_and_an_administrator_keeps_order(input: Input) {
    let bot = MockBot::steady();
    browse(input, "organiser", &mut TestServer::start().await, &bot.url).await;
}

async fn a_teacher_runs_a_term_from_a_roster_to_a_grade_sheet(input: Input) {
    browse(input, "term", &mut TestServer::with(WITH_UPLOADS).await, "").await;
}

async fn a_person_plays_a_whole_nardy_match_against_the_duty_bot(input: Input) {
    let mut server = TestServer::start().await;
    server.admin().patch("/games/nardy", json!({"duty_bot": "heuristic"})).await;
    browse(input, "nardy", &mut server, "").await;
}

async fn a_person_mates_the_duty_bot_across_a_reload_and_a_restart(input: Input) {
    let fool = MockBot::new(|call| {
        let request = call.json();
        let steps = request["steps"].as_array().unwrap();
        let index = ["a7a6", "f7f6", "g7g5"].iter().find_map(|wanted| steps.iter().position(|step| step == wanted));
        Act::index(index.unwrap_or(0))
    });
    let mut server = TestServer::start().await;
    server.admin().post("/bots", json!({"name": "fool", "game": "chess", "url": fool.url})).await;
    server.admin().patch("/games/chess", json!({"duty_bot": "fool"})).await;
    browse(input, "chess", &mut server, "").await;
}

async fn two_people_meet_in_the_lobby_and_nothing_hidden_reaches_a_browser(input: Input) {
    browse(input, "lobby", &mut TestServer::start().await, "").await;
}

async fn an_administrator_adds_games_and_people_play_them_by_touch_and_keyboard(input: Input) {
    browse(input, "games", &mut TestServer::start().await, "").await;
}

async fn people_sign_in_through_a_real_openid_provider(input: Input) {
    // The script starts the provider. An address of its own keeps the port free, and makes it another site to the browser.
    let issuer = format!("http://127.2.{}.{}:18443", fastrand::u8(..), fastrand::u8(1..255));
    let mut server = TestServer::start().await;
    let client = format!("--oidc-client-id yard --oidc-client-secret the-clients-secret --public-url {}", server.url);
    server.add_flags(&format!("--oidc-issuer {issuer} --oidc-name Campus {client} --private --no-sign-up")).await;
    browse(input, "sign_in", &mut server, &issuer).await;
}

async fn a_clubs_member_comes_and_goes_and_the_clubs_own_site_shows_the_table(input: Input) {
    let receiver = MockBot::steady();
    browse(input, "club", &mut TestServer::start().await, &receiver.url).await;
}

async fn results_explain_themselves(input: Input) {
    let mut server = TestServer::start().await;
    knockout_without_a_final(&server).await;
    cut_short(&server, "Partly", &["heuristic", "random"], &["one", "two"]).await;
    cut_short(&server, "Empty", &[], &["three", "four"]).await;
    browse(input, "results", &mut server, "").await;
}

async fn forms_do_one_thing_once_and_show_what_they_did(input: Input) {
    browse(input, "forms", &mut TestServer::with(WITH_UPLOADS).await, "").await;
}

async fn messages_are_for_people(input: Input) {
    browse(input, "messages", &mut TestServer::start().await, "").await;
}

async fn live_pages_stay_live(input: Input) {
    browse(input, "live", &mut TestServer::start().await, "").await;
}

async fn lists_and_exports_give_what_was_asked_for(input: Input) {
    let bot = MockBot::steady();
    browse(input, "lists", &mut TestServer::start().await, &bot.url).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_phone_shows_everything_and_works_by_touch() {
    let (mut server, bot) = (TestServer::start().await, MockBot::steady());
    knockout_without_a_final(&server).await;
    browse(Input::Touch, "phone", &mut server, &bot.url).await;
}
