//! The routes of contests, links and rulings for each role, and what an organiser or an outsider must never see.

use serde_json::{Value, json};

use crate::support::contests::{PERFECT, TIMID, contest_form, link_path};
use crate::support::{Api, MockBot, PASSWORD, TestServer, WITH_UPLOADS, id_of};

/// For a stranger, a member, another contest's organiser, the organiser and the administrator.
type Statuses = [u16; 5];
const PUBLIC: Statuses = [200; 5];
const ORGANISER: Statuses = [401, 403, 403, 200, 200];
const ORGANISER_CREATES: Statuses = [401, 403, 403, 201, 201];
const ORGANISER_DELETES: Statuses = [401, 403, 403, 204, 204];

/// The table in `permissions.rs` leaves these routes to the one here.
pub fn is_covered_here(operation: &str) -> bool {
    ["/contests", "/links/", "/rulings", "/invitations/"].iter().any(|part| operation.contains(part))
        || operation == "patch /api/v1/tournaments/{id}"
}

#[tokio::test]
async fn every_route_of_contests_answers_each_role_as_it_should() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let (teacher, other) = (server.organiser("teacher").await, server.organiser("other").await);
    other.contest(json!({})).await;
    let done = teacher.contest(json!({})).await;
    let (member, ada, bob) = (
        server.entrant(&done, "member", TIMID).await,
        server.entrant(&done, "ada", TIMID).await,
        server.entrant(&done, "bob", TIMID).await,
    );
    teacher.post(&format!("{done}/close"), json!({})).await;
    let (final_path, id) = (teacher.finished_final(&done).await, id_of(&done));
    let call = ada.get(&format!("/bots/ada/calls?contest={id}")).await["items"][0].clone();
    let call = format!("/bots/ada/calls/{}/{}", call["match"].as_str().unwrap(), call["turn"]);
    let open = json!({"game": "nim", "format": "swiss", "matches_per_pair": 1, "closes_at": "2999-01-01T00:00:00Z", "invited": ["ada"]});

    let mut checked = Vec::new();
    for (role, caller) in [server.stranger(), member.clone(), other, teacher.clone(), server.admin()].iter().enumerate()
    {
        // What a call can use up is made anew for each role.
        let (contest, tournament) =
            (teacher.contest(json!({})).await, teacher.create("/tournaments", open.clone()).await);
        for (user, bot) in [(&member, "member"), (&ada, "ada"), (&bob, "bob")] {
            user.post(&format!("{contest}/members"), json!({})).await;
            user.post(&format!("{contest}/entries"), json!({"bot": bot})).await;
        }
        let rows = teacher.import(&contest, "name,id\nA,1\nB,2\nC,3").await.json()["items"].clone();
        let (unclaimed, none) = (format!("{contest}/members/{}", rows[2]["user"].as_str().unwrap()), Value::Null);
        let under = |rest: &str| format!("{contest}{rest}");
        let table: Vec<(&str, &str, String, Value, Statuses)> = vec![
            ("POST", "/contests", "/contests".to_owned(), contest_form(), [401, 403, 201, 201, 201]),
            ("GET", "/contests", "/contests".to_owned(), none.clone(), PUBLIC),
            ("GET", "/contests/{id}", under(""), none.clone(), PUBLIC),
            ("PATCH", "/contests/{id}", under(""), json!({"name": "New"}), ORGANISER),
            ("GET", "/contests/{id}/leaderboard", under("/leaderboard"), none.clone(), PUBLIC),
            ("GET", "/contests/{id}/grades", under("/grades"), none.clone(), ORGANISER),
            ("GET", "/contests/{id}/code", under("/code"), none.clone(), ORGANISER),
            ("GET", "/contests/{id}/roster", under("/roster"), none.clone(), ORGANISER),
            ("POST", "/contests/{id}/roster", under("/roster"), none.clone(), [401, 403, 403, 422, 422]),
            ("GET", "/contests/{id}/members", under("/members"), none.clone(), ORGANISER),
            ("GET", "/contests/{id}/members/{user}", under("/members/ada"), none.clone(), ORGANISER),
            ("GET", "/contests/{id}/members/{user}", under("/members/member"), none.clone(), [401, 200, 403, 200, 200]),
            (
                "POST",
                "/contests/{id}/members/{user}/link",
                format!("{unclaimed}/link"),
                none.clone(),
                ORGANISER_CREATES,
            ),
            (
                "POST",
                "/contests/{id}/members/{user}/link",
                under("/members/ada/link"),
                none.clone(),
                [401, 403, 403, 409, 409],
            ),
            ("DELETE", "/contests/{id}/members/{user}", unclaimed, none.clone(), ORGANISER_DELETES),
            ("GET", "/links/{token}", link_path(&rows[0]), none.clone(), PUBLIC),
            (
                "POST",
                "/links/{token}/password",
                format!("{}/password", link_path(&rows[0])),
                json!({"password": PASSWORD}),
                [201; 5],
            ),
            (
                "POST",
                "/links/{token}/claim",
                format!("{}/claim", link_path(&rows[1])),
                none.clone(),
                [401, 200, 200, 409, 200],
            ),
            ("POST", "/contests/{id}/members", under("/members"), none.clone(), [401, 201, 201, 201, 201]),
            ("POST", "/contests/{id}/entries", under("/entries"), json!({"bot": "member"}), [401, 201, 403, 403, 403]),
            ("DELETE", "/contests/{id}/entries/{bot}", under("/entries/bob"), none.clone(), ORGANISER_DELETES),
            ("POST", "/contests/{id}/close", under("/close"), none.clone(), ORGANISER),
            (
                "POST",
                "/contests/{id}/cancel",
                format!("{}/cancel", teacher.contest(json!({})).await),
                none.clone(),
                ORGANISER,
            ),
            ("PATCH", "/tournaments/{id}", tournament.clone(), json!({"name": "New"}), ORGANISER),
            (
                "DELETE",
                "/tournaments/{id}/invitations/{user}",
                format!("{tournament}/invitations/ada"),
                none.clone(),
                ORGANISER_DELETES,
            ),
            ("GET", "/tournaments/{id}/rulings", format!("{final_path}/rulings"), none.clone(), PUBLIC),
            (
                "POST",
                "/tournaments/{id}/rulings",
                format!("{final_path}/rulings"),
                json!({"action": if role == 4 { "admit" } else { "disqualify" }, "bot": "bob", "reason": "Because"}),
                ORGANISER_CREATES,
            ),
            ("GET", "/bots/{name}/code", "/bots/ada/code".to_owned(), none.clone(), ORGANISER),
            ("GET", "/bots/{name}/code", format!("/bots/ada/code?contest={id}"), none.clone(), ORGANISER),
            ("GET", "/bots/{name}/calls", format!("/bots/ada/calls?contest={id}"), none.clone(), ORGANISER),
            ("GET", "/bots/{name}/calls/{id}/{turn}", call.clone(), none.clone(), ORGANISER),
            (
                "POST",
                "/bots/{name}/calls/{id}/{turn}/resend",
                format!("{call}/resend"),
                none.clone(),
                [401, 403, 403, 403, 403],
            ),
            ("PATCH", "/users/{name}", "/users/ada".to_owned(), json!({"organiser": false}), [401, 403, 403, 403, 200]),
        ];
        for (method, route, path, body, statuses) in table {
            let reply = caller.send(method, &path, body).await;
            assert_eq!(reply.status, statuses[role], "{method} {path} as role {role}: {}", reply.text);
            checked.push(format!("{} /api/v1{route}", method.to_lowercase()));
        }
        // So that their practice does not go on behind the next role's calls.
        teacher.send("POST", &under("/cancel"), json!({})).await;
    }
    let left_out = server
        .stranger()
        .operations()
        .await
        .into_iter()
        .filter(|each| is_covered_here(each) && !checked.contains(each));
    assert_eq!(left_out.collect::<Vec<_>>(), [""; 0], "routes that the table leaves out");
}

async fn status(caller: &Api, path: &str) -> u16 {
    caller.send("GET", path, Value::Null).await.status
}

#[tokio::test]
async fn an_organiser_sees_only_what_was_entered_and_never_a_url() {
    let (server, mock) = (TestServer::with(WITH_UPLOADS).await, MockBot::steady());
    let (teacher, ada, bob) = (server.organiser("teacher").await, server.user("ada").await, server.user("bob").await);
    let contest = teacher.contest(json!({})).await;
    ada.upload_nim("entered", "export const chooseMove = () => 0; // before").await;
    ada.upload_nim("private", TIMID).await;
    ada.new_code("entered", PERFECT).await;
    bob.post("/bots", json!({"name": "remote", "game": "nim", "url": format!("{}?key=hunter2", mock.url)})).await;
    for (user, bot) in [(&ada, "entered"), (&bob, "remote")] {
        user.post(&format!("{contest}/members"), json!({})).await;
        user.post(&format!("{contest}/entries"), json!({"bot": bot})).await;
    }
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let final_path = teacher.finished_final(&contest).await;
    ada.new_code("entered", TIMID).await;
    let friendly = ada.create("/matches", json!({"game": "nim", "players": ["entered", "random"]})).await;
    ada.finished(&friendly).await;

    let (id, friendly) = (id_of(&contest), id_of(&friendly));
    assert_eq!(teacher.get("/bots/entered/code?version=2").await["files"][0]["text"], PERFECT);
    for path in [
        "/bots/entered/code".to_owned(),
        "/bots/entered/code?version=1".to_owned(),
        format!("/bots/entered/code?version=3&contest={id}"),
        "/bots/private/code".to_owned(),
        "/bots/private/calls".to_owned(),
        "/bots/entered/mistakes".to_owned(),
        format!("/bots/entered/calls?match={friendly}"),
        format!("/bots/entered/calls/{friendly}/0?contest={id}"),
    ] {
        assert_eq!(status(&teacher, &path).await, 403, "{path}");
    }
    assert_eq!(status(&teacher, &format!("/bots/private/code?contest={id}")).await, 404);
    assert!(teacher.all("/bots/entered/calls").await.iter().all(|call| call["match"] != friendly));
    let calls = teacher.get("/bots/remote/calls").await;
    assert!(calls["items"][0]["request"].is_object() && !calls.to_string().contains("hunter2"), "{calls}");
    let admit = json!({"action": "admit", "bot": "private", "reason": "To read it"});
    teacher.send("POST", &format!("{final_path}/rulings"), admit).await.refused(422, "its owner must offer it first");

    let ordinary = teacher
        .create(
            "/tournaments",
            json!({"game": "nim", "format": "round_robin", "bots": ["private", "random"], "matches_per_pair": 1}),
        )
        .await;
    teacher.finished(&ordinary).await;
    assert_eq!(status(&teacher, "/bots/private/code").await, 403);
}

#[tokio::test]
async fn a_hidden_contest_shows_nowhere_else() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let (teacher, outsider) = (server.organiser("teacher").await, server.organiser("outsider").await);
    let contest = teacher.contest(json!({"name": "Clandestine", "hidden": true, "benchmarks": ["random"]})).await;
    let ada = server.entrant(&contest, "ada", TIMID).await;
    server.entrant(&contest, "bob", PERFECT).await;
    let idle = server.user("idle").await;
    idle.post(&format!("{contest}/members"), json!({})).await;
    teacher.import(&contest, "name,id\nRosalind Franklin,0042").await.json();
    ada.until(&contest, |contest| contest["member"]["entry"]["practice"].is_object()).await;
    assert!(!server.stranger().page("/").await.text.contains("Clandestine"));
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let (final_path, id) = (teacher.finished_final(&contest).await, id_of(&contest));

    let matches = idle.all(&format!("/matches?limit=500&contest={id}")).await;
    let practice = matches.iter().find(|record| record["tournament"].is_null()).unwrap()["id"].as_str().unwrap();
    let paths = [
        &contest,
        &format!("{contest}/leaderboard"),
        &final_path,
        &format!("{final_path}/rulings"),
        &format!("/matches/{practice}"),
        &format!("/matches?contest={id}"),
    ];
    for caller in [server.stranger(), outsider] {
        for path in paths {
            assert_eq!(
                [status(&caller, path).await, caller.page(path).await.status, status(&idle, path).await],
                [404, 404, 200],
                "{path}"
            );
        }
        for list in ["/contests", "/tournaments", "/matches", "/matches?bot=ada", "/bots/ada/head-to-head"] {
            assert_eq!(caller.all(list).await, [Value::Null; 0], "{list}");
        }
        assert_eq!(caller.send("GET", "/export?game=nim", Value::Null).await.text, "");
        assert_eq!(caller.get("/bots/ada").await["decisions"], 0);
    }
    for path in paths {
        assert!(!ada.send("GET", path, Value::Null).await.text.contains("Rosalind"), "{path}");
    }
}
