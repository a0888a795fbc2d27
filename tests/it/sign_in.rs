//! Signing in through an OpenID provider.

use serde_json::{Value, json};

use crate::support::contests::link_path;
use crate::support::provider::{MockProvider, seconds_from_now};
use crate::support::{Api, Author, PASSWORD, Reply, TestServer, Visitor, botyard, column, id_of, with};

fn verified(subject: &str, address: &str) -> Value {
    json!({"sub": subject, "email": address, "email_verified": true})
}

async fn name_of(user: &Api) -> Value {
    user.get("/me").await["name"].clone()
}

#[track_caller]
fn assert_failed(visitor: &Visitor, reply: &Reply, status: u16, cause: &str) {
    assert!(
        reply.status == status && reply.text.contains("The sign-in failed") && reply.text.contains(cause),
        "{cause}: {}",
        reply.text
    );
    assert!(visitor.session().is_none(), "{cause}");
}

#[tokio::test]
async fn every_wrong_answer_gets_a_page_that_says_why_and_no_session() {
    let mut server = TestServer::start().await;
    let (provider, visitor) = (MockProvider::of(&mut server, "").await, Visitor::stranger(&server));
    for (wrong, cause) in [
        (json!({"nonce": "another"}), "wrong nonce"),
        (json!({"nonce": null}), "wrong nonce"),
        (json!({"aud": "another-site"}), "wrong audience"),
        (json!({"aud": ["yard", "another-site"]}), "wrong audience"),
        (json!({"aud": ["yard", "another-site"], "azp": "another-site"}), "wrong audience"),
        (json!({"iss": "https://another.example"}), "wrong issuer"),
        (json!({"exp": seconds_from_now(-5)}), "has expired"),
        (json!({"key": "another key"}), "valid signature"),
        (json!({"alg": "none"}), "valid signature"),
        (json!({"sub": ""}), "is not valid"),
        (json!({"challenge": "of another browser"}), "invalid_grant"),
    ] {
        assert_failed(&visitor, &provider.attempt(&visitor, with(json!({"sub": "ada"}), wrong)).await, 403, cause);
    }
    let callback = async || provider.callback(&visitor.get("/login/oidc").await, json!({"sub": "ada"}));
    assert_failed(&visitor, &visitor.get(&callback().await.replace("state=", "state=x")).await, 403, "state");
    assert_failed(&visitor, &visitor.get("/login/oidc/callback").await, 403, "state");
    let other_browser = Visitor::stranger(&server);
    assert_failed(&other_browser, &other_browser.get(&callback().await).await, 403, "state");
    for (extra, cause) in [
        ("&iss=https://another.example", "wrong issuer"),
        ("&error=%3Cdenied%3E", "Campus did not sign you in (&lt;denied&gt;)"),
    ] {
        assert_failed(&visitor, &visitor.get(&(callback().await + extra)).await, 403, cause);
    }
    let unfinished = callback().await;
    provider.host.go_down();
    assert_failed(&visitor, &visitor.get(&unfinished).await, 502, "Campus is down");
    assert_failed(&visitor, &visitor.get("/login/oidc").await, 502, "Campus is down");
    assert_eq!(column(&server.admin().get("/users").await["items"], "name"), json!(["admin"]));
}

#[tokio::test]
async fn an_account_is_found_by_its_subject_and_never_by_an_address() {
    let mut server = TestServer::start().await;
    let (provider, visitor) = (MockProvider::of(&mut server, "").await, Visitor::stranger(&server));
    server.user("ada").await.patch("/me", json!({"email": "ada@example.org"})).await;

    let tabs =
        [visitor.get("/login/oidc?next=%2Fbots").await, visitor.get("/login/oidc?next=//elsewhere.example").await];
    let claims = with(
        verified("1", "ada@example.org"),
        json!({"preferred_username": "s1234567", "aud": ["yard", "api"], "azp": "yard"}),
    );
    let [first, second] = tabs.each_ref().map(|left| provider.callback(left, claims.clone()));
    assert_eq!(visitor.get(&first).await.header("location"), "/welcome?next=%2Fbots");
    let replaced = visitor.session().unwrap();
    assert_eq!(visitor.get(&second).await.header("location"), "/");
    assert_eq!(visitor.get(&first).await.status, 403, "a sign-in was finished twice");
    replaced.send("GET", "/me", Value::Null).await.refused(401, "revoked");

    let newcomer = visitor.session().unwrap();
    let account = newcomer.get("/me").await;
    assert!(account["name"] != "ada" && account["name"] != "s1234567", "{account}");
    assert_eq!(
        (&account["issuer"], &account["has_password"], &account["email"]),
        (&json!(provider.issuer), &json!(false), &json!("ada@example.org"))
    );
    newcomer.send("PATCH", "/me", json!({"name": "ADA"})).await.refused(409, "taken");
    newcomer.patch("/me", json!({"name": "lovelace"})).await;
    assert_eq!(name_of(&provider.sign_in(&server, verified("1", "new@example.org")).await).await, "lovelace");
    assert_ne!(name_of(&provider.sign_in(&server, verified("2", "new@example.org")).await).await, "lovelace");
    newcomer.post("/bots", json!({"name": "first", "game": "nardy"})).await;
    newcomer.send("PATCH", "/me", json!({"name": "byron"})).await.refused(409, "it is fixed");
    server.admin().patch("/users/lovelace", json!({"organiser": true, "banned": true})).await;
    let banned = Visitor::stranger(&server);
    assert_failed(&banned, &provider.attempt(&banned, json!({"sub": "1"})).await, 403, "banned");
}

#[tokio::test]
async fn the_provider_can_be_the_only_way_in_and_a_fresh_sign_in_stands_in_for_the_password() {
    let mut server = TestServer::start().await;
    server.user("old").await;
    let provider = MockProvider::of(&mut server, "--no-passwords").await;
    for (path, name) in [("/tokens", "old"), ("/users", "new")] {
        server
            .stranger()
            .send("POST", path, json!({"name": name, "password": PASSWORD}))
            .await
            .refused(403, "login --with-token");
    }
    let login = Visitor::stranger(&server).page("/login").await;
    assert!(
        login.contains("Sign in with Campus") && !login.contains("type=\"password\"") && !login.contains("/signup")
    );

    let ada = provider.sign_in(&server, json!({"sub": "ada"})).await;
    ada.send("PATCH", "/me", json!({"password": PASSWORD})).await.refused(403, "no passwords");
    let token = ada.post("/me/tokens", json!({"label": "laptop"})).await["token"].as_str().unwrap().to_owned();
    server.with_token(&token).send("DELETE", "/me", Value::Null).await.refused(403, "sign in again");
    let (terminal, log_in) = (Author::stranger(), format!("login --with-token --server {}", server.url));
    terminal.run(&log_in).input("by_wrong\n").fails(1, "unknown").await;
    terminal.run(&log_in).input(format!(" {token}\r\n")).succeeds().await;
    terminal.run("bot add poller --game nardy").succeeds().await;
    terminal.run("logout").succeeds().await;
    server.with_token(&token).send("GET", "/me", Value::Null).await.refused(401, "revoked");

    server.database.execute("UPDATE tokens SET created_at = created_at - 601000").await;
    ada.send("POST", "/me/tokens", json!({"label": "late"})).await.refused(403, "sign in again");
    ada.send("DELETE", "/me", json!({"password": PASSWORD})).await.refused(403, "sign in again");
    let browser = Visitor::holding(&server, ada.token.as_ref().unwrap());
    let again = browser.links("/account", &format!("{}/login/oidc", server.url)).await.pop().unwrap();
    let left = browser.get(again.trim_start_matches(&server.url)).await;
    assert!(left.header("location").contains("prompt=login"));
    assert_eq!(
        browser.get(&provider.callback(&left, json!({"sub": "ada"}))).await.header("location"),
        "/account#delete"
    );
    browser.session().unwrap().delete("/me").await;
    assert!(provider.sign_in(&server, json!({"sub": "ada"})).await.all("/bots?owner=me").await.is_empty());
}

#[tokio::test]
async fn an_account_with_a_password_is_connected_by_that_password_or_by_a_link() {
    let mut server = TestServer::start().await;
    let provider = MockProvider::of(&mut server, "--no-sign-up").await;
    let (ada, bob, admin) = (server.user("ada").await, server.user("bob").await, server.admin());
    let stranger = Visitor::stranger(&server);
    assert_failed(&stranger, &provider.attempt(&stranger, json!({"sub": "1"})).await, 403, "sign-up is closed");

    let [adas, bobs] = [&ada, &bob].map(|user| Visitor::holding(&server, user.token.as_ref().unwrap()));
    let connect = async |browser: &Visitor, password| browser.post("/login/oidc/connect", &[], "", password).await;
    assert!(connect(&adas, "a wrong guess").await.text.contains("it is wrong"));
    assert_eq!(adas.post("/login/oidc/connect", &[("sec-fetch-site", "cross-site")], "", PASSWORD).await.status, 403);
    // Somebody who has stolen Ada's session begins with an account of their own, and finishes with hers.
    let callback = provider.callback(&connect(&bobs, PASSWORD).await, json!({"sub": "thief"}));
    let thief = Visitor::holding(&server, ada.token.as_ref().unwrap());
    thief
        .cookies
        .lock()
        .unwrap()
        .extend(bobs.cookies.lock().unwrap().clone().into_iter().filter(|(name, _)| name.contains("sign_in")));
    assert_eq!(thief.get(&callback).await.status, 403);
    assert_eq!(
        adas.get(&provider.callback(&connect(&adas, PASSWORD).await, json!({"sub": "1"}))).await.header("location"),
        "/account"
    );
    assert_eq!(provider.sign_in(&server, json!({"sub": "1"})).await.get("/me").await["has_password"], true);
    let taken = bobs.get(&provider.callback(&connect(&bobs, PASSWORD).await, json!({"sub": "1"}))).await;
    assert!(taken.status == 409 && taken.text.contains("already opens the account ada"));

    let by_link = format!("{}/oidc", link_path(&admin.post("/links", json!({"user": "bob"})).await));
    assert_eq!(stranger.post(&by_link, &[("sec-fetch-site", "cross-site")], "", "").await.status, 403);
    let left = [stranger.post(&by_link, &[], "", "").await, stranger.post(&by_link, &[], "", "").await];
    stranger.get(&provider.callback(&left[0], json!({"sub": "2"}))).await;
    assert!(stranger.get(&provider.callback(&left[1], json!({"sub": "3"}))).await.text.contains("has been used"));
    let account = stranger.session().unwrap().get("/me").await;
    assert_eq!((&account["name"], &account["has_password"]), (&json!("bob"), &json!(false)));
    bob.send("GET", "/me", Value::Null).await.refused(401, "revoked");
}

#[tokio::test]
async fn a_roster_finds_a_person_by_the_address_that_the_provider_has_verified() {
    let mut server = TestServer::start().await;
    let provider = MockProvider::of(&mut server, "").await;
    let teacher = server.organiser("teacher").await;
    let early = provider.sign_in(&server, verified("early", "Early@Example.org")).await;
    let former_owner = provider.sign_in(&server, verified("former", "reused@example.org")).await;
    let new_owner = provider.sign_in(&server, verified("present", "reused@example.org")).await;
    server.add_flags("--no-sign-up").await;
    let roster = "name,email\nEarly,early@example.org\nLate,LATE@example.org\nOther,other@example.org\nReused,reused@example.org\nKim,kim@example.org\n";
    let (mut contests, mut rows) = (Vec::new(), Value::Null);
    for _ in 0..2 {
        contests.push(teacher.contest(json!({"joining": "roster", "hidden": true})).await);
        rows = teacher.import(contests.last().unwrap(), roster).await.json();
    }
    assert_eq!(teacher.import(&contests[1], roster).await.json(), rows, "importing twice changed something");
    let rows = &rows["items"];
    assert_eq!(
        (&rows[0]["user"], &rows[0]["link"], &rows[3]["user"]),
        (&name_of(&early).await, &Value::Null, &name_of(&new_owner).await)
    );
    assert!(former_owner.all("/contests").await.is_empty());

    for claims in [
        json!({"sub": "liar", "email": "late@example.org"}),
        with(verified("liar", "late@example.org"), json!({"email_verified": false})),
        verified("liar", "\u{212A}im@example.org"),
    ] {
        let liar = Visitor::stranger(&server);
        assert_failed(&liar, &provider.attempt(&liar, claims).await, 403, "sign-up is closed");
    }
    let late = provider.sign_in(&server, verified("late", "late@example.org")).await;
    for contest in &contests {
        assert_eq!(late.get(&format!("{contest}/members/me")).await["full_name"], "Late");
        assert_eq!(teacher.all(&format!("{contest}/members")).await.len(), 5);
    }
    server.stranger().send("GET", &link_path(&rows[1]), Value::Null).await.refused(404, "has been used");
    let late_name = name_of(&late).await;
    teacher
        .send("POST", &format!("{}/members/{}/link", contests[0], late_name.as_str().unwrap()), json!({}))
        .await
        .refused(409, "claimed");
    teacher.delete(&format!("{}/members/{}", contests[0], late_name.as_str().unwrap())).await;
    assert_eq!(late.all("/contests").await.len(), 1);

    // A link works for somebody whose address the roster does not have, and who may have an account already.
    for (row, subject) in [(2, "another address"), (4, "former")] {
        let browser = Visitor::stranger(&server);
        let left = browser.post(&format!("{}/oidc", link_path(&rows[row])), &[], "", "").await;
        assert_eq!(
            id_of(browser.get(&provider.callback(&left, json!({"sub": subject}))).await.header("location")),
            id_of(&contests[1])
        );
        assert_eq!(
            browser.session().unwrap().get(&format!("{}/members/me", contests[1])).await["full_name"],
            rows[row]["full_name"]
        );
    }
    assert_eq!(former_owner.all("/contests").await.len(), 1);
}

#[tokio::test]
async fn flags_that_cannot_work_together_stop_the_server_with_the_cause() {
    for (flags, cause) in [
        ("--no-passwords", "needs --oidc-issuer"),
        ("--oidc-issuer https://id.example --oidc-client-id yard", "--public-url"),
        (
            "--oidc-issuer http://id.example --oidc-client-id yard --public-url https://bots.example",
            "must start with https://",
        ),
        ("--public-url bots.example", "such as https://"),
        ("--public-url https://example.org/bots", "no path"),
    ] {
        Author::stranger().run(&format!("serve --listen 127.0.0.1:0 {flags}")).fails(1, cause).await;
    }
    assert!(!botyard("serve --help").env("BOTYARD_OIDC_CLIENT_SECRET", "hunter2").succeeds().await.contains("hunter2"));
}
