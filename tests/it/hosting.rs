//! What a site shows to whom: `--private`, CORS, frames, badges, and its own name.

use serde_json::{Value, json};

use crate::support::{ADMIN_TOKEN, Api, Database, MockBot, PASSWORD, QUIET, Reply, TestServer, Visitor};

/// Values for the parameters in routes, all of things that exist.
struct Things(Vec<(&'static str, String)>);

impl Things {
    async fn on(server: &TestServer) -> Self {
        let (ada, host) = (server.organiser("ada").await, MockBot::steady());
        ada.add_bot("first", &host.url).await;
        let tournament = ada.round_robin(&["first", "random"], 1).await;
        ada.finished(&tournament).await;
        let played = format!("/matches/{}", ada.get("/matches").await["items"][0]["id"].as_str().unwrap());
        let (offer, contest) = (ada.create("/offers", json!({"game": "nardy"})).await, ada.contest(json!({})).await);
        let ids = [
            ("/tournaments/{id}", tournament),
            ("/matches/{id}", played),
            ("/offers/{id}", offer),
            ("/contests/{id}", contest),
        ];
        let others = [
            ("{name}", "first"),
            ("{bot}", "first"),
            ("{user}", "ada"),
            ("{game}", "nim"),
            ("{turn}", "0"),
            ("{id}", "1"),
            ("{token}", "0"),
        ];
        Self(ids.into_iter().chain(others.map(|(key, value)| (key, value.to_owned()))).collect())
    }

    fn path(&self, route: &str) -> String {
        self.0.iter().fold(route.to_owned(), |path, (key, value)| path.replace(key, value))
    }

    /// Each operation of the API, with its method and a path under the prefix.
    async fn operations(&self, api: &Api) -> Vec<(String, String)> {
        let document =
            Reply::to(api.client.get(format!("{}/openapi.json", api.server)).bearer_auth(ADMIN_TOKEN)).await.json();
        let routes = document["paths"]
            .as_object()
            .unwrap()
            .iter()
            .flat_map(|(route, item)| item.as_object().unwrap().keys().map(move |method| (method, route)));
        routes.map(|(method, route)| (method.to_uppercase(), self.path(route.trim_start_matches("/api/v1")))).collect()
    }
}

/// The routes of the pages, from the source, since no document lists them.
fn page_routes() -> Vec<&'static str> {
    let sources = [include_str!("../../src/web/pages/mod.rs"), include_str!("../../src/web/elsewhere/mod.rs")];
    sources
        .iter()
        .flat_map(|source| source.split(".route(\"").skip(1))
        .map(|rest| rest.split('"').next().unwrap())
        .collect()
}

#[tokio::test]
async fn a_private_site_shows_a_stranger_nothing_but_the_way_in() {
    let server = TestServer::with(&format!("{QUIET} --private --no-sign-up --announcement Confidential")).await;
    let (things, stranger, visitor) = (Things::on(&server).await, server.stranger(), Visitor::stranger(&server));
    let mut answered = Vec::new();
    for (method, path) in things.operations(&stranger).await {
        let reply = Reply::to(stranger.request(&method, &path).header("origin", "https://club.example")).await;
        assert_eq!(reply.header("access-control-allow-origin"), "", "{path}");
        answered.extend((reply.status != 401).then(|| format!("{method} {path}")));
    }
    answered.sort();
    assert_eq!(answered, ["POST /links/0/password", "POST /tokens", "POST /users"]);

    let (member, mut readable) = (Visitor::holding(&server, ADMIN_TOKEN), Vec::new());
    assert!(page_routes().len() > 35);
    for route in page_routes().into_iter().chain([
        "/healthz",
        "/metrics",
        "/openapi.json",
        "/docs/",
        "/assets/css/base.css",
        "/nowhere",
        "/api/v1/nowhere",
    ]) {
        let reply = visitor.get(&things.path(route)).await;
        assert!(!reply.text.contains("Confidential") && !reply.text.contains("ada"), "{route}: {}", reply.text);
        match reply.status {
            200 => readable.push(route),
            303 => assert!(reply.header("location").starts_with("/login"), "{route}"),
            401 => assert!([200, 404].contains(&member.get(&things.path(route)).await.status), "{route}"),
            _ => assert!(route.starts_with("/log") || route.starts_with("/links/"), "{route}: {}", reply.status),
        }
    }
    assert_eq!(readable, ["/login", "/healthz", "/assets/css/base.css"]);
    assert_eq!(visitor.post("/login?next=/bots", &[], "ada", PASSWORD).await.header("location"), "/bots");
    assert!(visitor.page("/bots").await.contains("Confidential"));
    assert_eq!(visitor.get("/bots/first/badge.svg").await.header("cache-control"), "no-store");
}

#[tokio::test]
async fn another_site_may_read_exactly_what_a_stranger_may() {
    let server = TestServer::start().await;
    let (things, stranger) = (Things::on(&server).await, server.stranger());
    let from_elsewhere =
        async |request: reqwest::RequestBuilder| Reply::to(request.header("origin", "https://club.example")).await;
    let allowed = |reply: &Reply| {
        assert_eq!(reply.header("access-control-allow-credentials"), "");
        assert!(reply.header("content-security-policy").contains("frame-ancestors 'none'"));
        reply.header("access-control-allow-origin").to_owned()
    };
    let mut shared = 0;
    for (method, path) in things.operations(&stranger).await {
        let asking = stranger
            .request("OPTIONS", &path)
            .header("access-control-request-method", &method)
            .header("access-control-request-headers", "authorization");
        let (preflight, reply) = (from_elsewhere(asking).await, from_elsewhere(stranger.request(&method, &path)).await);
        let is_public = method == "GET" && reply.status != 401 && !path.starts_with("/links/");
        assert_eq!([allowed(&reply), allowed(&preflight)], [if is_public { "*" } else { "" }; 2], "{method} {path}");
        assert!(
            !preflight.header("access-control-allow-headers").contains("auth")
                && preflight.header("access-control-allow-headers") != "*"
        );
        if is_public {
            shared += 1;
            assert_eq!(reply.header("vary"), "authorization, cookie");
            for (name, value) in [
                ("authorization", format!("Bearer {ADMIN_TOKEN}")),
                ("cookie", format!("botyard_session={ADMIN_TOKEN}")),
            ] {
                assert_eq!(
                    allowed(&from_elsewhere(stranger.request("GET", &path).header(name, value)).await),
                    "",
                    "{path}"
                );
            }
        }
    }
    assert!(shared > 25, "{shared}");

    let (visitor, mut framed) = (Visitor::stranger(&server), Vec::new());
    for route in page_routes().into_iter().chain(["/docs/", "/nowhere"]) {
        let reply = visitor.get(&things.path(route)).await;
        framed.extend((!reply.header("content-security-policy").contains("frame-ancestors 'none'")).then_some(route));
    }
    assert_eq!(framed, ["/embed/leaderboards/{game}"]);
}

#[tokio::test]
async fn a_framed_leaderboard_and_a_badge_show_how_a_bot_stands() {
    let (server, host) = (TestServer::start().await, MockBot::steady());
    let (ada, admin) = (server.user("ada").await, server.admin());
    ada.patch("/me", json!({"display_name": "<Ада>"})).await;
    ada.add_bot("first", &host.url).await;
    let badge = async || ada.page("/bots/first/badge.svg").await;
    assert!(
        badge().await.text.contains(">unrated<") && badge().await.header("content-type").starts_with("image/svg+xml")
    );
    admin.finished(&admin.round_robin(&["first", "random"], 2).await).await;
    ada.until("/bots/first", |bot| bot["rating"].is_number()).await;
    let table = ada.page("/embed/leaderboards/nardy?limit=2").await.text;
    assert!(table.contains(">first<") && table.contains("provisional") && table.matches("<tr").count() == 3, "{table}");
    admin.finished(&admin.round_robin(&["first", "random"], 298).await).await;
    let bot = ada.until("/bots/first", |bot| bot["matches"] == 300).await;
    let rating = bot["rating"].as_f64().unwrap().round() + 0.0;
    assert!(badge().await.text.contains(&format!(">#{} · {rating}<", bot["place"])), "{bot}");
    assert_eq!(ada.page("/bots/nobody/badge.svg").await.status, 404);

    // A registered bot is listed before built-in players of a higher place, apart from the first.
    let table = ada.page("/embed/leaderboards/nardy?limit=2&theme=dark").await.text;
    assert_eq!(table.matches("data-rank").count(), 2);
    assert!(
        [">first<", "&lt;Ада&gt;", &format!(">{rating}<"), "data-theme=\"dark\""]
            .iter()
            .all(|part| table.contains(part))
            && !table.contains("<script"),
        "{table}"
    );
    for (wrong, status, cause) in
        [("go", 404, "unknown game"), ("nardy?limit=0", 422, "limit"), ("nardy?theme=%3Cb%3E", 422, "&lt;b&gt;")]
    {
        let reply = ada.page(&format!("/embed/leaderboards/{wrong}")).await;
        assert!(
            reply.status == status
                && reply.text.contains(cause)
                && reply.header("content-security-policy").ends_with("frame-ancestors *"),
            "{}",
            reply.text
        );
    }
}

#[tokio::test]
async fn the_site_has_its_own_name_contact_and_announcement() {
    let variables = [
        ("BOTYARD_SITE_NAME", "Клуб <64>"),
        ("BOTYARD_CONTACT", "javascript:alert(1)"),
        ("BOTYARD_ANNOUNCEMENT", "Finals on **Friday** <script>"),
        ("BOTYARD_OIDC_ISSUER", ""),
    ];
    let mut server = TestServer::launch(
        Database::new().await.into(),
        QUIET,
        variables.map(|(name, value)| (name, value.into())).into(),
    )
    .await;
    let (admin, visitor) = (server.admin(), Visitor::stranger(&server));
    let page = visitor.page("/bots").await;
    for part in [
        "<title>Bots · Клуб &lt;64&gt;</title>",
        "<strong>Friday</strong> &lt;script&gt;",
        "Contact: javascript:alert(1)<",
    ] {
        assert!(page.contains(part), "{part}");
    }
    admin.patch("/site", json!({"announcement": "Moved to Monday"})).await;
    admin.send("PATCH", "/site", json!({"announcement": "x".repeat(1_001)})).await.refused(422, "at most 1000");
    server.restart(rustix::process::Signal::TERM).await;
    assert!(visitor.page("/").await.contains("Moved to Monday"));
    assert_eq!(admin.patch("/site", json!({"announcement": " "})).await["announcement"], Value::Null);
    assert!(!visitor.page("/").await.contains("announcement"));
    admin.patch("/site", json!({"announcement": null})).await;
    assert!(visitor.page("/").await.contains("Friday"));
}
