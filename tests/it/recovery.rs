//! One-time links for new accounts and forgotten passwords, and the administrator's commands.

use serde_json::{Value, json};

use crate::support::contests::link_path;
use crate::support::{ADMIN_TOKEN, Author, PASSWORD, QUIET, TestServer, Visitor, botyard, column, eventually};

#[tokio::test]
async fn a_link_works_once_and_expires_and_a_reset_ends_the_old_sessions() {
    let server =
        TestServer::with(&format!("{QUIET} --public-url https://bots.example/ --contact help@bots.example")).await;
    let (ada, admin, stranger) = (server.user("ada").await, server.admin(), server.stranger());
    let old_browser = Visitor::stranger(&server);
    assert!(
        old_browser.page("/login").await.contains(r#"Forgot your password? Ask <a href="mailto:help@bots.example">"#)
    );
    old_browser.post("/login", &[], "ada", PASSWORD).await;

    let [replaced, made] =
        [admin.post("/links", json!({"user": "ADA"})).await, admin.post("/links", json!({"user": "ada"})).await];
    assert!(made["link"].as_str().unwrap().starts_with("https://bots.example/links/"));
    let set = async |link: &Value, password: &str| {
        stranger.send("POST", &format!("{}/password", link_path(link)), json!({"password": password})).await
    };
    set(&replaced, "a newer password").await.refused(404, "replaced");
    set(&made, "short").await.refused(422, "8 to 256");
    assert_eq!(stranger.get(&link_path(&made)).await["is_reset"], true);
    ada.send("POST", &format!("{}/claim", link_path(&made)), json!({})).await.refused(409, "an account of its own");

    let (first, second) = tokio::join!(set(&made, "a newer password"), set(&made, "a newer password"));
    assert_eq!([first.status.min(second.status), first.status.max(second.status)], [201, 404]);
    for old in [ada, old_browser.session().unwrap()] {
        old.send("GET", "/me", Value::Null).await.refused(401, "revoked");
    }
    stranger.send("POST", "/tokens", json!({"name": "ada", "password": PASSWORD})).await.refused(401, "wrong");
    let ada = server.with_token(
        stranger.post("/tokens", json!({"name": "ada", "password": "a newer password"})).await["token"]
            .as_str()
            .unwrap(),
    );

    let unneeded = admin.post("/links", json!({"user": "ada"})).await;
    ada.patch("/me", json!({"password": PASSWORD, "current_password": "a newer password"})).await;
    set(&unneeded, "somebody else's").await.refused(404, "has been used");
    let brief = admin.post("/links", json!({"user": "ada", "expires_in": 1})).await;
    eventually("it expires", async || {
        (stranger.send("GET", &link_path(&brief), Value::Null).await.status == 404).then_some(())
    })
    .await;
    set(&brief, "a later password").await.refused(404, "expired");
    for (form, status, cause) in [
        (json!({"user": "nobody"}), 404, "no user"),
        (json!({"user": "admin"}), 409, "BOTYARD_ADMIN_TOKEN"),
        (json!({"user": "Ada", "new_account": true}), 409, "taken"),
        (json!({"user": "ada", "email": "a@example.org"}), 422, "only for a new account"),
        (json!({"user": "ada", "expires_in": 0}), 422, "expires_in"),
    ] {
        admin.send("POST", "/links", form).await.refused(status, cause);
    }
}

#[tokio::test]
async fn an_administrator_manages_the_users_of_a_closed_private_site_by_command() {
    let server = TestServer::with(&format!("{QUIET} --no-sign-up --private")).await;
    let user =
        |words: &str| botyard(&format!("user {words} --server {}", server.url)).env("BOTYARD_TOKEN", ADMIN_TOKEN);
    let printed =
        user("add ada --role organiser --email ada@example.org").arg("--display-name=Ада Лавлейс").succeeds().await;
    user("add 100_percent").succeeds().await;
    user("add ADA").fails(1, "taken").await;
    let ada = Author::stranger();
    ada.run("login --link")
        .arg(format!("{}./?utm_source=chat", printed.lines().last().unwrap()))
        .input(PASSWORD)
        .succeeds()
        .await;
    ada.run("user list").fails(1, "only an administrator").await;

    let listed = user("list").succeeds().await;
    let row = |name| listed.lines().find(|line| line.contains(name)).unwrap();
    assert!(
        ["Ада Лавлейс", "organiser", "password"].iter().all(|cell| row("ada@").contains(cell))
            && row("100_").contains("none yet"),
        "{listed}"
    );
    for (search, found) in
        [("лАВЛ", json!(["ada"])), ("EXAMPLE.org", json!(["ada"])), ("_", json!(["100_percent"])), ("%", json!([]))]
    {
        assert_eq!(column(&user("list").arg(search).json().await["items"], "name"), found, "{search}");
    }

    user("ban ada").succeeds().await;
    ada.run("bot list").fails(1, "banned").await;
    user("reset ada").fails(1, "lift the ban").await;
    user("unban ada").succeeds().await;
    let (link, browser) = (user("reset ada --expires-in 90m").json().await, Visitor::stranger(&server));
    assert!(browser.page(&link_path(&link)).await.contains("Its sessions and tokens will end"));
    assert_eq!(browser.post(&link_path(&link), &[], "", "another password").await.header("location"), "/");
    ada.run("bot list").fails(1, "revoked").await;
    ada.run("login ada").input("another password").succeeds().await;

    user("delete ada").fails(2, "--yes").await;
    user("delete ada --yes").succeeds().await;
    user("delete ada --yes").fails(1, "no user").await;
    user("delete admin --yes").fails(1, "BOTYARD_ADMIN_TOKEN").await;
    assert_eq!(column(&user("list").json().await["items"], "name"), json!(["admin", "100_percent"]));
}
