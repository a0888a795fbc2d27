//! Every route of the OpenAPI document, as a stranger, another user, the owner and the administrator.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::contest_permissions;
use crate::support::code::{FIRST_MOVE_JS, code};
use crate::support::games::NIM;
use crate::support::{MockBot, PASSWORD, TestServer, WITH_UPLOADS, id_of};

const PUBLIC: [u16; 4] = [200; 4];
const SELF: [u16; 4] = [401, 200, 200, 200];
const USERS_CREATE: [u16; 4] = [401, 201, 201, 201];
const OWNER: [u16; 4] = [401, 403, 200, 403];
const OWNERS_SECRET: [u16; 4] = [401, 404, 200, 404];
const OWNER_CREATES: [u16; 4] = [401, 403, 201, 403];
const ADMIN: [u16; 4] = [401, 403, 403, 200];

#[tokio::test]
async fn every_route_answers_each_role_as_it_should() {
    let (server, bot) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let (owner, other) = (server.user("owner").await, server.user("other").await);
    server.user("third").await;
    server.admin().add_game(NIM).await;
    owner.upload("uploaded", "bot.js", FIRST_MOVE_JS).await;
    owner.add_bot("mine", &bot.url).await;
    let ending = json!({"white": [[18, 2], [19, 2], [20, 2]], "black": [[18, 6]]});
    // A whole match, since the dice can force every move of a short one and so leave no call to show.
    let played = owner.create("/matches", json!({"game": "nardy", "players": ["mine", "random"]})).await;
    owner.finished(&played).await;
    let turn = owner.all("/bots/mine/calls").await[0]["turn"].clone();
    let chess = owner.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    let open = json!({"game": "nardy", "format": "gauntlet", "matches_per_pair": 1, "bots": ["random", "heuristic"], "closes_at": "2999-01-01T00:00:00Z", "invited": []});

    let hook = json!({"url": bot.url, "events": ["contest.closed"]});

    let mut checked = BTreeSet::new();
    for (role, caller) in [server.stranger(), other, owner.clone(), server.admin()].iter().enumerate() {
        // What a call can use up is made anew for each role.
        let spare = format!("spare{role}");
        owner.post("/bots", json!({"name": spare, "game": "nardy"})).await;
        let tournament = owner.create("/tournaments", open.clone()).await;
        let [offer, joined] = [
            owner.create("/offers", json!({"game": "nardy"})).await,
            owner.create("/offers", json!({"game": "nardy"})).await,
        ];
        let token = owner.post("/tokens", json!({"name": "owner", "password": PASSWORD})).await["token_id"].to_string();
        let webhook = owner.create("/webhooks", hook.clone()).await;
        server.user(&format!("doomed{role}")).await;
        let call = format!("/bots/mine/calls/{}/{turn}", id_of(&played));
        let plain = |method, route: &'static str, statuses| (method, route, route.to_owned(), Value::Null, statuses);
        let of = |method, route: &'static str, base: &str, statuses| {
            (method, route, format!("{base}{}", route.rsplit_once('}').unwrap().1), Value::Null, statuses)
        };
        let sending = |(method, route, path, _, statuses): (&'static str, &'static str, String, Value, [u16; 4]),
                       body| (method, route, path, body, statuses);
        let table = [
            sending(plain("POST", "/users", [201; 4]), json!({"name": format!("new{role}"), "password": PASSWORD})),
            plain("GET", "/users", ADMIN),
            sending(of("PATCH", "/users/{name}", "/users/third", ADMIN), json!({"banned": false})),
            sending(plain("POST", "/tokens", [201; 4]), json!({"name": "third", "password": PASSWORD})),
            plain("GET", "/tokens", SELF),
            of("DELETE", "/tokens/{id}", &format!("/tokens/{token}"), [401, 404, 204, 404]),
            plain("GET", "/me", SELF),
            plain("PATCH", "/me", SELF),
            sending(plain("DELETE", "/me", [401, 422, 422, 422]), json!({"password": "a wrong guess"})),
            plain("GET", "/me/export", SELF),
            sending(plain("POST", "/me/tokens", [401, 201, 201, 422]), json!({"label": "more", "password": PASSWORD})),
            sending(plain("POST", "/links", [401, 403, 403, 201]), json!({"user": "third"})),
            of("DELETE", "/users/{name}", &format!("/users/doomed{role}"), [401, 403, 403, 204]),
            plain("GET", "/site", PUBLIC),
            plain("PATCH", "/site", ADMIN),
            sending(plain("POST", "/webhooks", USERS_CREATE), hook.clone()),
            plain("GET", "/webhooks", SELF),
            of("GET", "/webhooks/{id}", &webhook, OWNERS_SECRET),
            of("GET", "/webhooks/{id}/deliveries", &webhook, OWNERS_SECRET),
            of("POST", "/webhooks/{id}/test", &webhook, OWNERS_SECRET),
            of("DELETE", "/webhooks/{id}", &webhook, [401, 404, 204, 404]),
            plain("GET", "/me/turns", SELF),
            ("GET", "/me/turns", format!("/me/turns?bot={spare}"), Value::Null, OWNER),
            plain("GET", "/status", ADMIN),
            plain("GET", "/games", PUBLIC),
            sending(plain("POST", "/games", [401, 403, 403, 201]), json!({"source": NIM})),
            sending(plain("POST", "/game-checks", ADMIN), json!({"source": NIM})),
            of("GET", "/games/{game}/script", "/games/nim", PUBLIC),
            of("GET", "/games/{game}/errors", "/games/nim", ADMIN),
            sending(of("PATCH", "/games/{game}", "/games/nim", ADMIN), json!({"retired": false})),
            of("GET", "/games/{game}", "/games/nardy", PUBLIC),
            sending(of("PATCH", "/games/{game}", "/games/nardy", ADMIN), json!({"duty_bot": "random"})),
            sending(of("POST", "/games/{game}/duty", "/games/chess", USERS_CREATE), json!({"seat": 0})),
            of("GET", "/leaderboards/{game}", "/leaderboards/nardy", PUBLIC),
            sending(plain("POST", "/bots", USERS_CREATE), json!({"name": format!("added{role}"), "game": "nardy"})),
            plain("GET", "/bots", PUBLIC),
            of("GET", "/bots/{name}", "/bots/mine", PUBLIC),
            sending(of("PATCH", "/bots/{name}", "/bots/mine", OWNER), json!({"after": false})),
            sending(of("PATCH", "/bots/{name}", "/bots/mine", [401, 403, 200, 200]), json!({"paused": false})),
            of("GET", "/bots/{name}/versions", "/bots/mine", PUBLIC),
            of("POST", "/bots/{name}/versions", "/bots/mine", OWNER_CREATES),
            of("POST", "/bots/{name}/secret", "/bots/mine", OWNER_CREATES),
            of("POST", "/bots/{name}/check", "/bots/mine", OWNER),
            of("GET", "/bots/{name}/code", "/bots/uploaded", OWNER),
            sending(plain("POST", "/trials", SELF), json!({"game": "nardy", "code": code("bot.js", FIRST_MOVE_JS)})),
            of("GET", "/bots/{name}/history", "/bots/mine", PUBLIC),
            of("GET", "/bots/{name}/head-to-head", "/bots/mine", PUBLIC),
            of("GET", "/bots/{name}/calls", "/bots/mine", OWNER),
            of("GET", "/bots/{name}/mistakes", "/bots/mine", OWNER),
            of("GET", "/bots/{name}/calls/{id}/{turn}", &call, OWNER),
            of("POST", "/bots/{name}/calls/{id}/{turn}/resend", &call, OWNER),
            of("DELETE", "/bots/{name}", &format!("/bots/{spare}"), [401, 403, 204, 204]),
            sending(
                plain("POST", "/matches", USERS_CREATE),
                json!({"game": "nardy", "players": ["mine", "random"], "start": ending}),
            ),
            plain("GET", "/matches", PUBLIC),
            plain("GET", "/export", PUBLIC),
            of("GET", "/matches/{id}", &played, PUBLIC),
            of("GET", "/matches/{id}/frames", &played, PUBLIC),
            of("GET", "/matches/{id}/events", &played, PUBLIC),
            of("GET", "/matches/{id}/analysis", &played, PUBLIC),
            of("GET", "/matches/{id}/pgn", &chess, PUBLIC),
            of("GET", "/matches/{id}/choices", &played, [401, 204, 204, 204]),
            sending(of("POST", "/matches/{id}/turns/{turn}", &format!("{chess}/turns/0"), OWNER), json!({"index": 0})),
            of("POST", "/matches/{id}/resign", &chess, OWNER),
            of("POST", "/matches/{id}/cancel", &played, [401, 403, 403, 409]),
            sending(plain("POST", "/offers", USERS_CREATE), json!({"game": "chess"})),
            plain("GET", "/offers", PUBLIC),
            of("GET", "/offers/{id}", &offer, PUBLIC),
            of("DELETE", "/offers/{id}", &offer, [401, 403, 204, 204]),
            of("POST", "/offers/{id}/join", &joined, [401, 201, 409, 201]),
            sending(plain("POST", "/tournaments", USERS_CREATE), open.clone()),
            sending(plain("POST", "/forecasts", SELF), open.clone()),
            plain("GET", "/tournaments", PUBLIC),
            of("GET", "/tournaments/{id}", &tournament, PUBLIC),
            of("GET", "/tournaments/{id}/standings", &tournament, PUBLIC),
            of("GET", "/tournaments/{id}/meetings", &tournament, PUBLIC),
            sending(
                of("POST", "/tournaments/{id}/invitations", &tournament, [401, 403, 201, 201]),
                json!({"user": "third"}),
            ),
            sending(
                of("POST", "/tournaments/{id}/entries", &tournament, [401, 403, 201, 201]),
                json!({"bot": "added2"}),
            ),
            of(
                "DELETE",
                "/tournaments/{id}/entries/{bot}",
                &format!("{tournament}/entries/random"),
                [401, 403, 204, 204],
            ),
            of("POST", "/tournaments/{id}/start", &tournament, [401, 403, 200, 200]),
            of("POST", "/tournaments/{id}/cancel", &tournament, [401, 403, 200, 200]),
        ];
        for (method, route, path, body, statuses) in table {
            let body = if body["bot"] == "added2" && role < 2 { json!({"bot": "mine"}) } else { body };
            let misspelt =
                caller.send(method, &format!("{}?limt=1", path.split('?').next().unwrap()), body.clone()).await;
            misspelt.refused(422, "limt: unknown query parameter");
            let reply = caller.send(method, &path, body).await;
            assert_eq!(reply.status, statuses[role], "{method} {path} as role {role}: {}", reply.text);
            checked.insert(format!("{} /api/v1{route}", method.to_lowercase()));
        }
    }

    let left_out = owner
        .operations()
        .await
        .into_iter()
        .filter(|each| !checked.contains(each) && !contest_permissions::is_covered_here(each));
    assert_eq!(left_out.collect::<Vec<_>>(), [""; 0], "routes that the table leaves out");
}

#[tokio::test]
async fn the_openapi_document_changes_only_on_purpose() {
    let server = TestServer::start().await;
    let mut document = server.stranger().page("/openapi.json").await.json();
    let text = document.to_string();
    for reference in text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document["components"]["schemas"].get(reference).is_some(), "{reference} is not defined");
    }
    // No value fits either of these. The first is a move or null, and the second an object's keys or null.
    assert!(
        !text.contains(r##""oneOf":[{"$ref":"#/components/schemas/Move""##) && !text.contains(r#""allOf":[{"oneOf""#)
    );
    document["info"]["version"] = json!("the crate's");
    insta::assert_json_snapshot!("openapi", document);
    assert!(server.stranger().page("/docs/").await.text.contains("swagger-ui"));
}
