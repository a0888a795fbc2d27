//! The site without a browser: what its pages hold, and how its cookie is guarded.

use serde_json::{Value, json};

use crate::support::{ADMIN_TOKEN, Act, MockBot, PASSWORD, Reply, TestServer, Visitor};

const MARKUP: &str = r#""><script>alert(1)</script>"#;
const ESCAPED: &str = "&quot;&gt;&lt;script&gt;alert(1)&lt;/script&gt;";

fn public_pages() -> Vec<String> {
    let of_games = ["nardy", "chess", "chess960", "budyonny", "dark", "mines"].into_iter().flat_map(|game| {
        ["/games/", "/leaderboards/", "/play/", "/bots/engine:level=2?game="].map(|prefix| format!("{prefix}{game}"))
    });
    let others =
        ["/", "/games", "/matches", "/matches?game=&status=&bot=", "/bots", "/tournaments", "/login", "/signup"];
    others.map(str::to_owned).into_iter().chain(of_games).collect()
}

#[tokio::test]
async fn every_page_renders_on_an_empty_server() {
    let server = TestServer::start().await;
    let (stranger, admin) = (Visitor::stranger(&server), Visitor::holding(&server, ADMIN_TOKEN));
    for path in public_pages() {
        stranger.page(&path).await;
        admin.page(&path).await;
    }
    for path in [
        "/account",
        "/account/webhooks",
        "/welcome",
        "/new/bot",
        "/new/tournament",
        "/admin",
        "/admin?show=users",
        "/admin?show=bots",
    ] {
        admin.page(path).await;
        assert!(stranger.get(path).await.header("location").starts_with("/login?next=%2F"), "{path}");
    }
    let script = stranger.get("/assets/js/site.js").await;
    assert_eq!(script.header("content-type"), "text/javascript; charset=utf-8");
    let again =
        stranger.client.get(format!("{}/assets/js/site.js", server.url)).header("if-none-match", script.header("etag"));
    assert_eq!(Reply::to(again).await.status, 304);
    assert_eq!(stranger.get("/assets/..%2Feslint.config.js").await.status, 404);
}

#[tokio::test]
async fn refusals_are_pages_that_name_the_cause() {
    let server = TestServer::start().await;
    let ada = Visitor::holding(&server, &server.user("ada").await.token.unwrap());
    for (status, path, cause) in [
        (404, "/nowhere", "no page at this address"),
        (404, "/leaderboards/go", "unknown game"),
        (404, "/matches/1", "there is no match"),
        (404, "/bots/heuristic?version=4294967295", "has no version"),
        (404, "/bots/%3Cscript%3E", "&lt;script&gt;"),
        (422, "/matches?cursor=x", "cursor"),
        (403, "/admin", "only an administrator"),
        (403, "/bots/random/settings", "not your bot"),
        (403, "/bots/random/calls", "not your bot"),
        (405, "/logout", "cannot be asked for"),
    ] {
        assert!(ada.page_with(status, path).await.contains(cause), "{path}");
    }
    server.stranger().send("GET", "/nowhere", Value::Null).await.refused(404, "no such route");
}

#[tokio::test]
async fn tables_read_without_scripts_and_only_its_owner_sees_a_bots_url() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    let secret = ada.add_bot("steady", &format!("{}?key=hunter2", bot.url)).await;
    let mut pages = public_pages();
    let stranger = Visitor::stranger(&server);
    for (format, part) in
        [("round_robin", "Crosstable"), ("knockout", "Bracket"), ("swiss", "Pairings"), ("gauntlet", "Pairings")]
    {
        let form = json!({"game": "nardy", "format": format, "bots": ["steady", "random", "heuristic"], "matches_per_pair": 1});
        let tournament = admin.create("/tournaments", form).await;
        admin.finished(&tournament).await;
        let page = stranger.page(&tournament).await;
        assert!([part, "Without luck", ">steady<"].iter().all(|text| page.contains(text)), "{page}");
        pages.push(tournament);
    }
    let bare = ada
        .create("/matches", json!({"game": "nardy", "players": [format!("{}?key=hunter2", bot.url), "random"]}))
        .await;
    let turns = ada.finished(&bare).await["turns"].as_array().unwrap().len();
    assert_eq!(stranger.page(&bare).await.matches("<tr>").count(), turns + 1);
    let ranked = admin.until("/leaderboards/nardy", |board| board["items"].as_array().unwrap().len() == 13).await;
    let leaderboard = stranger.page("/leaderboards/nardy").await;
    let placed = ranked["items"].as_array().unwrap().iter().filter(|row| row["provisional"] == false);
    assert_eq!(leaderboard.matches(r#"class="interval"#).count(), placed.count());
    assert!(leaderboard.split_once("Being placed").unwrap().1.contains(">steady<"));

    pages.extend([bare, "/bots/steady".to_owned(), "/matches?bot=steady".to_owned()]);
    let (owner, other) = (Visitor::holding(&server, &ada.token.unwrap()), Visitor::holding(&server, ADMIN_TOKEN));
    for path in pages {
        for visitor in [&stranger, &other] {
            let page = visitor.page(&path).await;
            assert!(!page.contains("hunter2") && !page.contains(&secret), "{path}");
        }
    }
    for (path, private) in [("/bots/steady/settings", "hunter2"), ("/bots/steady/calls", "Copy as curl")] {
        assert!(owner.page(path).await.contains(private), "{path}");
        other.page_with(403, path).await;
    }
    owner.page("/bots/steady/mistakes").await;
}

#[tokio::test]
async fn what_users_and_bots_wrote_stays_text() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.add_bot("rude", &bot.url).await;
    bot.behave(|call| match call.number % 2 {
        0 => Act::reply(500, "", MARKUP),
        _ => Act::body(json!({"index": 0, "note": format!("note {MARKUP}")}).to_string()),
    });
    let form = json!({"game": "nardy", "format": "round_robin", "name": MARKUP, "bots": ["rude", "random"], "matches_per_pair": 1});
    let tournament = ada.create("/tournaments", form).await;
    ada.finished(&tournament).await;
    ada.post("/tokens", json!({"name": "ada", "password": PASSWORD, "label": MARKUP})).await;
    let owner = Visitor::holding(&server, &ada.token.unwrap());
    let typed = format!("/play/nardy?{}", serde_urlencoded::to_string([("opponent", MARKUP)]).unwrap());
    for path in ["/", "/tournaments", &tournament, "/account", "/bots/rude/calls?faults=true", &typed] {
        assert!(owner.page(path).await.contains(ESCAPED), "{path}");
    }
    assert!(owner.page("/bots/rude/calls").await.contains(&format!("note {ESCAPED}")));
    let refused = owner.post("/login", &[], MARKUP, "wrong").await;
    assert!(refused.text.contains(ESCAPED) && !refused.text.contains(MARKUP));
}

#[tokio::test]
async fn the_cookie_is_guarded_expires_and_ends_with_logging_out() {
    let server = TestServer::start().await;
    let stranger = Visitor::stranger(&server);
    let signed_up = stranger.post("/signup", &[("origin", &server.url)], "ada", PASSWORD).await;
    let (cookie, flags) = signed_up.header("set-cookie").split_once("; ").unwrap();
    assert_eq!(flags, "Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax");
    let behind_tls = stranger.post("/login", &[("x-forwarded-proto", "https")], "ada", PASSWORD).await;
    assert!(behind_tls.header("set-cookie").ends_with("; Secure"));

    let token = cookie.strip_prefix("botyard_session=").unwrap();
    let tokens = server.with_token(token).all("/tokens").await;
    assert!(tokens.len() == 2 && tokens.iter().all(|token| token["expires_at"].is_string()), "{tokens:?}");
    let wrong = stranger.post("/login", &[], "ada", "not the password").await;
    assert!(
        wrong.status == 401
            && wrong.text.contains("the name or the password is wrong")
            && wrong.header("set-cookie").is_empty()
    );

    let ada = Visitor::holding(&server, token);
    for elsewhere in [
        ("origin", "https://elsewhere.example"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
    ] {
        for path in ["/login", "/signup", "/logout"] {
            let reply = ada.post(path, &[elsewhere], "ada", PASSWORD).await;
            assert!(reply.status == 403 && reply.header("set-cookie").is_empty(), "{path} {elsewhere:?}");
        }
    }
    ada.post("/api/v1/games/nardy/duty", &[], "", "").await.refused(403, "x-requested-with");
    ada.page("/account").await;
    let session = ada.session().unwrap();
    let logged_out = ada.post("/logout", &[("sec-fetch-site", "same-origin")], "", "").await;
    assert!(logged_out.header("set-cookie").starts_with("botyard_session=; Path=/; Max-Age=0"));
    assert_eq!(Visitor::holding(&server, &session.token.unwrap()).get("/account").await.status, 303);
}

#[tokio::test]
async fn logging_in_leads_back_to_the_chosen_game_and_never_to_another_site() {
    let server = TestServer::start().await;
    server.user("ada").await;
    let stranger = Visitor::stranger(&server);
    let lobby = stranger.get("/play/mines").await;
    assert!(lobby.text.contains(r#"href="/login?next=%2Fplay%2Fmines""#));
    assert_eq!(stranger.get("/play").await.header("location"), "/play/mines");
    for (next, destination) in [
        ("%2Fplay%2Fmines", "/play/mines"),
        ("https://elsewhere.example", "/"),
        ("//elsewhere.example", "/"),
        ("/%5Celsewhere.example", "/"),
        ("/%09/elsewhere.example", "/"),
    ] {
        let reply = stranger.post(&format!("/login?next={next}"), &[], "ada", PASSWORD).await;
        assert_eq!(reply.header("location"), destination, "{next}");
    }
}

#[tokio::test]
async fn only_the_person_to_move_is_offered_steps() {
    let server = TestServer::start().await;
    let (ada, bob) = (server.user("ada").await, server.user("bob").await);
    let path = ada.create("/matches", json!({"game": "dark", "players": ["me", "random"]})).await;
    let choices = ada.get(&format!("{path}/choices")).await;
    let steps: Vec<_> = choices["stages"][0]["next"].as_array().unwrap().iter().map(|onward| &onward["step"]).collect();
    assert_eq!(json!(steps), ada.get("/me/turns").await["items"][0]["steps"]);
    assert_eq!(bob.send("GET", &format!("{path}/choices"), Value::Null).await.status, 204);
}
