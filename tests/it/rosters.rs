//! Rosters, their links, and the other ways into a contest.

use serde_json::{Value, json};

use crate::support::contests::link_path;
use crate::support::{Author, PASSWORD, Reply, TestServer, column, id_of};

const CLASS: &str =
    "Name;Student ID;Email;Group\nAda Lovelace;007;ada@example.org;A\n=Михаил <b>Таль;0120;tal@example.org;B\n";

#[tokio::test]
async fn importing_twice_changes_nothing_and_a_bad_row_imports_nobody() {
    let server = TestServer::start().await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({"joining": "roster"})).await;
    teacher.import(&contest, format!("{CLASS};1;\n")).await.refused(422, "not imported: row 4: it has no name");
    assert_eq!(
        (teacher.get(&contest).await["members"].clone(), server.admin().all("/users").await.len()),
        (json!(0), 2)
    );

    let first = teacher.import(&contest, CLASS).await.json();
    assert_eq!(
        (column(&first["items"], "student_id"), &first["ignored_columns"]),
        (json!(["007", "0120"]), &json!(["Group"]))
    );
    assert!(first["items"][0]["link"].as_str().unwrap().starts_with(&format!("{}/links/", server.url)));
    assert_eq!(teacher.import(&contest, CLASS).await.json(), first);

    // Found by the address alone, the name is corrected and the id stays.
    let later = teacher.import(&contest, "email,name\nalan@example.org,Alan\nADA@example.org,Ada King").await.json();
    assert_eq!(
        [&later["items"][1]["user"], &later["items"][1]["link"]],
        [&first["items"][0]["user"], &first["items"][0]["link"]]
    );
    let grades = teacher.grades(&contest).await;
    assert_eq!(column(&grades, "full_name"), json!(["Ada King", "'=Михаил <b>Таль", "Alan"]));
    assert_eq!(column(&grades, "student_id"), json!(["007", "0120", ""]));
    let sheet = teacher.request("GET", &format!("{contest}/grades")).send().await.unwrap().bytes().await.unwrap();
    assert!(sheet.starts_with("\u{feff}user,full_name,student_id,email,bot,version,sha256,rank,points,".as_bytes()));
    teacher
        .import(&contest, "name,id,email\nAda,007,tal@example.org")
        .await
        .refused(422, "row 2: its student id is that of");

    for somebody_else in ["name,id\nGrace Hopper,007", "name,id,email\nAda Byron,007,byron@example.org"] {
        teacher.import(&contest, somebody_else).await.refused(422, "has the id or the address of \"Ada King\"");
    }
    let resaved = teacher.import(&contest, "name,id\nAda King,7").await.json();
    assert_eq!(
        json!([resaved["members"], resaved["items"][0]["student_id"], resaved["corrected_rows"]]),
        json!([3, "007", []])
    );
    assert_eq!(later["corrected_rows"], json!([3]));

    let user = first["items"][1]["user"].as_str().unwrap();
    teacher.delete(&format!("{contest}/members/{user}")).await;
    assert!(server.admin().all("/users").await.iter().all(|account| account["name"] != user));
    server
        .stranger()
        .send("GET", &link_path(&first["items"][1]), Value::Null)
        .await
        .refused(404, "this link has been used");
}

#[tokio::test]
async fn a_link_works_once_and_gives_the_organiser_no_way_into_an_account() {
    let server = TestServer::start().await;
    let (teacher, stranger, existing) =
        (server.organiser("teacher").await, server.stranger(), server.user("ada").await);
    existing.patch("/me", json!({"email": "ada@example.org"})).await;
    let contest = teacher.contest(json!({"joining": "roster", "hidden": true})).await;
    let rows = teacher.import(&contest, CLASS).await.json()["items"].clone();
    assert_ne!(rows[0]["user"], "ada");
    existing.send("GET", &contest, Value::Null).await.refused(404, "there is no contest");

    let (user, password) = (rows[1]["user"].as_str().unwrap(), json!({"password": PASSWORD}));
    let (renew, old_link) = (format!("{contest}/members/{user}/link"), link_path(&rows[1]));
    server
        .admin()
        .send("PATCH", &format!("/users/{user}"), json!({"admin": true}))
        .await
        .refused(409, "gets no role until");
    let link = link_path(&teacher.post(&renew, json!({})).await);
    stranger
        .send("POST", &format!("{old_link}/password"), password.clone())
        .await
        .refused(404, "replaced by a newer one");
    stranger.send("POST", &format!("{link}/password"), json!({"password": "short"})).await.refused(422, "8 to 256");
    let set = || async { stranger.send("POST", &format!("{link}/password"), password.clone()).await.status };
    let (first, second) = tokio::join!(set(), set());
    assert_eq!([first.min(second), first.max(second)], [201, 404]);
    let pupil = server.with_token(
        stranger.post("/tokens", json!({"name": user, "password": PASSWORD})).await["token"].as_str().unwrap(),
    );
    assert_eq!(pupil.get(&contest).await["member"]["student_id"], "0120");
    teacher.send("POST", &renew, json!({})).await.refused(409, "has been claimed");
    assert_eq!(teacher.import(&contest, CLASS).await.json()["items"][1]["link"], Value::Null);

    let claim = format!("{}/claim", link_path(&rows[0]));
    teacher.send("POST", &claim, json!({})).await.refused(409, "you organise this contest");
    pupil.send("POST", &claim, json!({})).await.refused(409, "is already on this roster");
    assert_eq!(existing.post(&claim, json!({})).await["member"]["full_name"], "Ada Lovelace");
    existing.send("POST", &claim, json!({})).await.refused(404, "this link has been used");
    teacher.send("POST", &format!("{contest}/members/ada/link"), json!({})).await.refused(409, "has been claimed");
    existing.send("DELETE", &format!("{contest}/members/me"), Value::Null).await.refused(403, "changes the roster");
    assert_eq!(column(&teacher.grades(&contest).await, "user"), json!(["ada", user]));
    assert_eq!(server.admin().all("/users").await.len(), 4, "the account that was made for Ada is gone");
}

#[tokio::test]
async fn a_link_expires_and_importing_again_renews_it() {
    let server = TestServer::start().await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({})).await;
    let old = link_path(&teacher.import(&contest, CLASS).await.json()["items"][0]);
    server.database.execute("UPDATE links SET expires_at = 1").await;
    server
        .stranger()
        .send("POST", &format!("{old}/password"), json!({"password": PASSWORD}))
        .await
        .refused(404, "has expired");
    let row = teacher.import(&contest, CLASS).await.json()["items"][0].clone();
    let page = server.stranger().page(&link_path(&row)).await.text;
    assert!(page.contains("Welcome, Ada Lovelace") && page.contains(row["user"].as_str().unwrap()), "{page}");
    let forged =
        server.stranger().client.post(row["link"].as_str().unwrap()).header("origin", "https://elsewhere.example");
    assert_eq!(Reply::to(forged.body("password=long+enough&again=long+enough")).await.status, 403);

    let author = Author::signed_up(&server, "ada").await;
    author.run(&format!("contest join {}", row["link"].as_str().unwrap())).succeeds().await;
    assert_eq!(teacher.get(&format!("{contest}/members/ada")).await["student_id"], "007");
}

#[tokio::test]
async fn each_way_of_joining_lets_in_only_those_whom_it_should() {
    let server = TestServer::start().await;
    let (teacher, ada, bob) = (server.organiser("teacher").await, server.user("ada").await, server.user("bob").await);
    let contest = teacher.contest(json!({"joining": "link"})).await;
    let (members, code) = (format!("{contest}/members"), teacher.get(&contest).await["code"].clone());
    assert_eq!(ada.get(&contest).await.get("code"), None);
    ada.send("POST", &members, json!({})).await.refused(403, "is joined by a link");
    ada.send("POST", &members, json!({"code": "guess"})).await.refused(403, "that code is wrong");
    assert_eq!(ada.post(&members, json!({"code": code})).await, ada.post(&members, json!({})).await);
    let new_code = teacher.patch(&contest, json!({"new_link": true})).await["code"].clone();
    bob.send("POST", &members, json!({"code": code})).await.refused(403, "has been replaced");
    teacher.patch(&contest, json!({"joining": "roster"})).await;
    bob.send("POST", &members, json!({"code": new_code})).await.refused(403, "only the people on its roster");
    ada.delete(&format!("{members}/me")).await;
    assert_eq!(teacher.get(&contest).await["members"], 0);

    let hidden = teacher.contest(json!({"joining": "link", "hidden": true, "description": "Secret *rules*"})).await;
    let link = format!("/contests/{}?code={}", id_of(&hidden), teacher.get(&hidden).await["code"].as_str().unwrap());
    bob.send("POST", &format!("{hidden}/members"), json!({"code": "guess"})).await.refused(404, "there is no contest");
    assert!(server.stranger().page(&link).await.text.contains("Secret <em>rules</em>"));
    Author::signed_up(&server, "eve").await.run(&format!("contest join {}{link}", server.url)).succeeds().await;
    assert_eq!(column(&teacher.grades(&hidden).await, "user"), json!(["eve"]));
}
