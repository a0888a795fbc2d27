//! Accounts, tokens and administration.

use serde_json::{Value, json};

use crate::support::{Act, MockBot, PASSWORD, QUIET, Reply, TestServer, Visitor, botyard, column, eventually};

#[tokio::test]
async fn tokens_are_named_revoked_and_cut_off_by_a_new_password() {
    let server = TestServer::start().await;
    let stranger = server.stranger();
    let signed_up =
        stranger.post("/users", json!({"name": " Ada ", "password": PASSWORD, "email": "ada@example.org"})).await;
    let ada = server.with_token(signed_up["token"].as_str().unwrap());
    let log_in = async |password: &str, label: &str| {
        stranger.send("POST", "/tokens", json!({"name": "ADA", "password": password, "label": label})).await
    };
    log_in("wrong password", "x").await.refused(401, "wrong");
    let [laptop, ci] = [log_in(PASSWORD, "laptop").await.json(), log_in(PASSWORD, "ci").await.json()];
    assert_eq!(column(&ada.get("/tokens").await["items"], "label"), json!(["sign-up", "laptop", "ci"]));
    let me_with =
        async |token: &Value| server.with_token(token["token"].as_str().unwrap()).send("GET", "/me", Value::Null).await;

    ada.delete(&format!("/tokens/{}", laptop["token_id"])).await;
    me_with(&laptop).await.refused(401, "revoked");
    assert_eq!(me_with(&ci).await.json()["name"], "Ada");
    ada.send("PATCH", "/me", json!({"password": "another password", "current_password": "guess"}))
        .await
        .refused(422, "current_password");
    ada.patch("/me", json!({"password": "another password", "current_password": PASSWORD})).await;
    me_with(&ci).await.refused(401, "revoked");
    assert_eq!((log_in(PASSWORD, "x").await.status, log_in("another password", "x").await.status), (401, 201));
    assert_eq!(ada.get("/me").await["email"], "ada@example.org");
}

#[tokio::test]
async fn guessing_is_limited_by_the_address_that_only_a_trusted_proxy_can_set() {
    for (flags, expected) in [("", 429), ("--trusted-proxy 127.0.0.0/8", 401)] {
        let server = TestServer::with(&format!("{QUIET} {flags}")).await;
        let guess = async |from: &str| {
            Reply::to(
                server
                    .stranger()
                    .request("POST", "/tokens")
                    .header("x-forwarded-for", from)
                    .json(&json!({"name": "ada", "password": "x"})),
            )
            .await
        };
        let refusal = eventually("guesses are refused", async || {
            Some(guess("192.0.2.1").await).filter(|reply| reply.status == 429)
        })
        .await;
        assert!(refusal.headers.contains_key("retry-after"));
        assert_eq!(guess("192.0.2.2").await.status, expected);
    }
}

#[tokio::test]
async fn an_operator_can_close_sign_up_cap_bots_and_promote_a_user() {
    let server = TestServer::with(&format!("{QUIET} --no-sign-up --bots-per-user 1")).await;
    server.stranger().send("POST", "/users", json!({"name": "bob", "password": PASSWORD})).await.refused(403, "closed");
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "one", "game": "nardy"})).await;
    ada.send("POST", "/bots", json!({"name": "two", "game": "nardy"})).await.refused(409, "the most");
    botyard(&format!("database promote nobody --database {}", server.database.url)).fails(1, "no user").await;
    botyard(&format!("database promote ada --database {}", server.database.url)).succeeds().await;
    ada.post("/bots", json!({"name": "two", "game": "nardy"})).await;
}

#[tokio::test]
async fn an_administrator_pauses_bans_and_resets() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    ada.add_bot("rogue", &bot.url).await;
    admin.round_robin(&["rogue", "random"], 1).await;
    admin.until("/bots/rogue", |shown| shown["rank"].is_number()).await;
    admin.patch("/bots/rogue", json!({"paused": true})).await;
    ada.send("PATCH", "/bots/rogue", json!({"paused": false})).await.refused(403, "administrator");
    admin.patch("/bots/rogue", json!({"paused": false})).await;

    bot.behave(|_| Act::Hang);
    let started = admin
        .create("/matches", json!({"game": "nardy", "players": ["rogue", "random"], "settings": {"move_ms": 600_000}}))
        .await;
    admin.until(&started, |record| record["status"] == "running").await;
    admin.patch("/users/ada", json!({"banned": true})).await;
    assert_eq!(admin.get(&started).await["result"], json!({"winner": 1, "points": [0, 2], "reason": "forfeit"}));
    ada.send("GET", "/me", Value::Null).await.refused(403, "banned");
    admin.until("/bots/rogue", |shown| shown["rank"].is_null()).await;

    admin.patch("/users/ada", json!({"banned": false, "password": "a fresh password"})).await;
    ada.send("GET", "/me", Value::Null).await.refused(401, "revoked");
    server.stranger().post("/tokens", json!({"name": "ada", "password": "a fresh password"})).await;
}

#[tokio::test]
async fn a_display_name_is_text_in_any_script_and_never_stands_alone() {
    let server = TestServer::start().await;
    let (ada, visitor) = (server.user("ada").await, Visitor::stranger(&server));
    for (typed, kept) in [
        (json!("  李  小龙\n"), json!("李 小龙")),
        (json!("مهر\u{200C}ناز 👩\u{200D}💻"), json!("مهر\u{200C}ناز 👩\u{200D}💻")),
        (json!("\u{202E}nimda"), json!("nimda")),
        (json!(" "), Value::Null),
        (json!("<b>Ада</b>"), json!("<b>Ада</b>")),
    ] {
        assert_eq!(ada.patch("/me", json!({"display_name": typed})).await["display_name"], kept);
    }
    for wrong in ["я".repeat(81), "a\u{1b}[2J".to_owned()] {
        ada.send("PATCH", "/me", json!({"display_name": wrong})).await.refused(422, "display_name");
    }
    let bot = MockBot::steady();
    ada.add_bot("first", &bot.url).await;
    assert_eq!(ada.get("/bots/first").await["owner_display_name"], "<b>Ада</b>");
    let tournament = server.admin().round_robin(&["first", "random"], 1).await;
    ada.until("/bots/first", |shown| shown["rank"].is_number()).await;
    ada.create("/offers", json!({"game": "nardy"})).await;
    for path in ["/bots", "/bots/first", "/leaderboards/nardy", "/play/nardy", &tournament] {
        assert!(visitor.page(path).await.contains("<bdi>&lt;b&gt;Ада&lt;/b&gt;</bdi> (ada)"), "{path}");
    }
    let played = ada.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    assert!(visitor.page(&played).await.contains("&lt;b&gt;Ада&lt;/b&gt;</bdi>"));
    assert_eq!(server.admin().patch("/users/ada", json!({"display_name": null})).await["display_name"], Value::Null);
}

#[tokio::test]
async fn the_list_of_tokens_says_which_is_in_use() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    ada.send("POST", "/me/tokens", json!({"label": "ci"})).await.refused(422, "password: give it");
    let made = ada.post("/me/tokens", json!({"label": "ci", "password": PASSWORD})).await;
    let listed = server.with_token(made["token"].as_str().unwrap()).get("/tokens").await;
    assert_eq!(column(&listed["items"], "current"), json!([false, true]));
}
