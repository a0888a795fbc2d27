//! Exporting and deleting an account, and the placeholders of removed bots.

use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::contests::{PERFECT, TIMID, link_path};
use crate::support::{
    Act, Api, Database, MockBot, PASSWORD, TestServer, Visitor, WITH_UPLOADS, column, eventually, id_of,
};

/// Everything of the person's has this in it, so that one search finds whatever is left.
const MARK: &str = "zelda";
const FULL_NAME: &str = "Зельда Хайрул";
/// It passes its check, and fails on its second move of a match.
const CODE: &str = "let last;
export function chooseMove({ match, turn }) {
  console.log('zelda-printed');
  if (last?.match === match && turn === last.turn + 2) throw new Error('zelda-threw');
  last = { match, turn };
  return 0;
}";

/// A person who has used every part of the site.
struct Life {
    zelda: Api,
    bob: Api,
    contest: String,
    tournament: String,
    own_tournament: String,
    host: MockBot,
    _others: [MockBot; 2],
}

async fn live(server: &TestServer) -> Life {
    let (admin, teacher, bob) = (server.admin(), server.organiser("teacher").await, server.user("bob").await);
    let [host, receiver] = [
        MockBot::new(|_| Act::body(r#"{"index": 0, "note": "zelda-noted"}"#)),
        MockBot::new(|call| Act::reply(500, "", &call.text)),
    ];
    let bobs_host = MockBot::steady();
    let everything = ["tournament.finished", "contest.finished", "bot.paused"];
    for organiser in [&admin, &teacher] {
        organiser.post("/webhooks", json!({"url": bobs_host.url, "events": everything})).await;
    }

    let contest = teacher.contest(json!({})).await;
    let roster = format!("name,email,student id\n{FULL_NAME},zelda@school.example,zelda-0042\n");
    let link = link_path(&teacher.import(&contest, roster.clone()).await.json()["items"][0]);
    let zelda = server.user("Zelda").await;
    zelda.patch("/me", json!({"email": "zelda@home.example", "display_name": "Princess Zelda"})).await;
    zelda.post(&format!("{link}/claim"), json!({})).await;
    zelda.post("/me/tokens", json!({"label": "zelda-laptop", "password": PASSWORD})).await;
    zelda.post("/webhooks", json!({"url": format!("{}zelda-hook", receiver.url), "events": everything})).await;
    zelda.upload_nim("zelda-nim", CODE).await;
    zelda.post(&format!("{contest}/entries"), json!({"bot": "zelda-nim"})).await;
    server.entrant(&contest, "perfect", PERFECT).await;
    server.entrant(&contest, "timid", TIMID).await;
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let last = teacher.finished_final(&contest).await;
    let reason = format!("{FULL_NAME} (zelda-0042) asked for zelda-nim to play again");
    teacher.post(&format!("{last}/rulings"), json!({"action": "replay", "bot": "zelda-nim", "reason": reason})).await;
    teacher.finished(&contest).await;
    let open = teacher.contest(json!({})).await;
    let link = link_path(&teacher.import(&open, roster).await.json()["items"][0]);
    zelda.post(&format!("{link}/claim"), json!({})).await;
    zelda.post(&format!("{open}/entries"), json!({"bot": "zelda-nim"})).await;

    let headers = json!({"x-key": "zelda-key"});
    let remote = json!({"name": "zelda-bot", "game": "nardy", "url": format!("{}zelda-path", host.url), "headers": headers, "limits": {"rate": null}});
    zelda.post("/bots", remote).await;
    zelda.add_bot("zelda-old", &format!("{}zelda-old-path", host.url)).await;
    bob.add_bot("bobs", &bobs_host.url).await;
    let tournament = admin.round_robin(&["zelda-bot", "zelda-old", "bobs"], 2).await;
    admin.finished(&tournament).await;
    zelda.delete("/bots/zelda-old").await;
    let form = json!({"name": "Zelda's cup", "description": "Ask zelda@home.example", "game": "nardy", "format": "round_robin", "matches_per_pair": 1, "bots": ["zelda-bot", "random"]});
    let own_tournament = zelda.create("/tournaments", form.clone()).await;
    zelda.finished(&own_tournament).await;
    let later = crate::support::with(form, json!({"closes_at": "2999-01-01T00:00:00Z", "invited": ["bob"]}));
    zelda.post(&format!("{}/cancel", zelda.create("/tournaments", later.clone()).await), json!({})).await;
    zelda.create("/tournaments", later).await;

    let ending = json!({"white": [[22, 1], [23, 1]], "black": [[18, 6]]});
    let bare = json!({"game": "nardy", "players": [format!("{}zelda-bare", host.url), "random"], "start": ending});
    zelda.finished(&zelda.create("/matches", bare).await).await;
    let resigned = zelda.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    zelda.post(&format!("{resigned}/turns/0"), json!({"index": 0})).await;
    zelda.post(&format!("{resigned}/resign"), json!({})).await;
    zelda.create("/matches", json!({"game": "chess", "players": ["me", "random"]})).await;
    zelda.create("/offers", json!({"game": "nardy"})).await;
    zelda.patch("/bots/zelda-bot", json!({"paused": true})).await;
    admin.post("/links", json!({"user": "zelda"})).await;
    bob.until("/bots/bobs", |bot| bot["matches"] == 4).await;
    Life { zelda, bob, contest, tournament, own_tournament, host, _others: [receiver, bobs_host] }
}

/// Without the names, which a deletion changes.
fn figures(mut value: Value) -> Value {
    match &mut value {
        Value::Object(fields) => {
            fields.retain(|key, _| !["bot", "owner", "players", "placeholder"].contains(&key.as_str()));
            fields.values_mut().for_each(|field| *field = figures(field.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = figures(item.take())),
        _ => {}
    }
    value
}

#[tokio::test]
async fn a_deletion_leaves_nothing_of_the_person_and_moves_nobody_elses_results() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let (Life { zelda, bob, contest, tournament, own_tournament, host, _others }, admin) =
        (live(&server).await, server.admin());

    let exported = zelda.send("GET", "/me/export", Value::Null).await;
    for kept in [
        FULL_NAME,
        "zelda-0042",
        "zelda@home",
        "Princess",
        "zelda-laptop",
        "zelda-hook",
        "zelda-path",
        "zelda-key",
        "zelda-noted",
        "zelda-threw\"",
        "console.log('zelda",
        "Zelda's cup",
    ] {
        assert!(exported.text.contains(kept), "the export lacks {kept}");
    }
    assert!(!["whsec_", "argon2", "by_", PERFECT].iter().any(|secret| exported.text.contains(secret)));
    let exported = exported.json();
    assert_eq!(column(&exported["bots"], "name"), json!(["zelda-nim", "zelda-bot", "zelda-old"]));
    assert_eq!(
        (exported["bots"][1]["matches"].as_array().unwrap().len(), &exported["matches"][0]["result"]["reason"]),
        (5, &json!("resignation"))
    );

    let last = admin.finished_final(&contest).await;
    let others_results = async || {
        let bobs = bob.get("/bots/bobs").await;
        let mut all =
            vec![json!([bobs["wins"], bobs["losses"], bobs["matches"]]), bob.get("/bots/bobs/head-to-head").await];
        for path in [&tournament, &last, &own_tournament] {
            all.extend([admin.get(path).await["standings"].take(), admin.records_of(path).await.into()]);
        }
        let grades = admin.grades(&contest).await;
        figures(json!([all, column(&grades, "rank"), column(&grades, "points")]))
    };
    let before = others_results().await;
    zelda.send("DELETE", "/me", json!({})).await.refused(422, "password: give it");
    zelda.send("DELETE", "/me", json!({"password": "a wrong guess"})).await.refused(422, "it is wrong");
    assert_eq!(zelda.send("DELETE", "/me", json!({"password": PASSWORD})).await.status, 204);
    zelda.send("GET", "/me", Value::Null).await.refused(401, "revoked");
    assert_eq!(others_results().await, before);

    let records = admin.send("GET", "/export", Value::Null).await.text;
    assert!(
        records.contains("deleted~")
            && records.contains("removed~")
            && admin.all("/matches?status=running").await.is_empty()
    );
    crate::support::games::verify(&records).await;
    assert_eq!(column(&admin.get("/contests?status=open").await["items"], "entries"), json!([0]));
    let visitor = Visitor::stranger(&server);
    for path in [&contest, &tournament, &own_tournament, &last, "/matches", "/bots/bobs"] {
        for target in [visitor.links(path, "/bots").await, visitor.links(path, "/matches?").await].concat() {
            assert!(!visitor.page(&target).await.to_lowercase().contains(MARK), "{path} leads to {target}");
        }
    }

    let dump = server.database.dump().await.to_lowercase();
    assert!(dump.contains("bobs") && dump.contains(&PERFECT.to_lowercase()), "the dump is not whole");
    for mark in [MARK, "зельда"] {
        let left = dump
            .find(mark)
            .map(|at| &dump[dump.floor_char_boundary(at.saturating_sub(200))..dump.floor_char_boundary(at + 200)]);
        assert_eq!(left, None);
    }

    let stranger = server.user("zelda").await;
    stranger.add_bot("zelda-bot", &host.url).await;
    assert!(
        stranger.all("/matches?person=me").await.is_empty() && stranger.all("/matches?bot=zelda-bot").await.is_empty()
    );
    let again = json!({"game": "nardy", "players": [format!("{}zelda-bare", host.url), "random"], "start": {"white": [[18, 2]], "black": [[18, 2]]}});
    stranger.finished(&stranger.create("/matches", again).await).await;
}

/// A short row would not do here: SQLite can leave a stale copy of one when it moves rows between pages. The end of a
/// long value has pages of its own, which never move.
#[tokio::test]
async fn a_deletion_overwrites_the_pages_that_it_frees_in_sqlites_files() {
    let server = TestServer::on(Arc::new(Database::sqlite()), WITH_UPLOADS).await;
    let long_code = format!("{TIMID}\n// {}\n// {}", "-".repeat(10_000), "the end of the code ".repeat(5_000));
    server.organiser("zelda").await.upload_nim("zelda-nim", &long_code).await;
    let is_on_disk = || server.database.bytes_on_disk().contains("the end of the code");
    assert!(is_on_disk());
    server.admin().delete("/users/zelda").await;
    assert!(!is_on_disk());
}

#[tokio::test]
async fn old_pages_link_to_a_removed_bot_and_not_to_the_stranger_who_took_its_name() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let (admin, teacher) = (server.admin(), server.organiser("teacher").await);
    let contest = teacher.contest(json!({})).await;
    let ada = server.entrant(&contest, "ada", PERFECT).await;
    server.entrant(&contest, "bob", TIMID).await;
    teacher
        .until(&format!("{contest}/leaderboard"), |rows| column(&rows["items"], "bot").to_string().contains("ada"))
        .await;
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let last = teacher.finished_final(&contest).await;
    let knockout = admin
        .create(
            "/tournaments",
            json!({"game": "nim", "format": "knockout", "matches_per_pair": 2, "bots": ["ada", "bob"]}),
        )
        .await;
    admin.finished(&knockout).await;
    admin.until("/bots/bob/head-to-head", |rivals| rivals["items"][0]["bot"] == "ada").await;
    let records = admin.records_of(&knockout).await;

    ada.delete("/bots/ada").await;
    server.user("stranger").await.upload_nim("ada", TIMID).await;
    assert_eq!(admin.records_of(&knockout).await, records);
    let placeholder = admin.get("/bots/bob/head-to-head").await["items"][0]["placeholder"].as_str().unwrap().to_owned();
    let (page, visitor) = (format!("/bots/{placeholder}"), Visitor::holding(&server, ada.token.as_ref().unwrap()));
    let played = format!("/matches/{}", records[0]["id"].as_str().unwrap());
    for path in
        [&played, &knockout, &last, &contest, &format!("{contest}/leaderboard"), "/matches?bot=bob", "/bots/bob", &page]
    {
        let links = visitor.links(path, "/bots/").await;
        assert!(links.contains(&page) && !links.contains(&"/bots/ada".to_owned()), "{path}: {links:?}");
    }
    assert!(visitor.page(&page).await.contains("This bot has been removed."));
    assert_eq!(admin.all(&format!("/matches?bot={placeholder}&tournament={}", id_of(&knockout))).await.len(), 2);
    for (method, rest) in [("PATCH", ""), ("DELETE", ""), ("POST", "/versions"), ("GET", "/code")] {
        ada.send(method, &format!("{page}{rest}"), Value::Null).await.refused(404, "no bot");
    }
    admin.send("GET", "/bots/removed~1", Value::Null).await.refused(404, "no bot");
}

#[tokio::test]
async fn a_deletion_in_the_middle_of_a_final_withdraws_the_entry_and_an_interrupted_one_is_finished() {
    let mut server = TestServer::with(WITH_UPLOADS).await;
    let (admin, teacher, host) = (server.admin(), server.organiser("teacher").await, MockBot::steady());
    let contest = teacher.contest(json!({"settings": {"move_ms": 600_000}})).await;
    let zelda = server.user("zelda").await;
    zelda.post("/bots", json!({"name": "zelda-bot", "game": "nim", "url": host.url})).await;
    host.behave(|_| Act::Hang);
    zelda.post(&format!("{contest}/members"), json!({})).await;
    zelda.post(&format!("{contest}/entries"), json!({"bot": "zelda-bot"})).await;
    server.entrant(&contest, "timid", TIMID).await;
    teacher.post(&format!("{contest}/close"), json!({})).await;
    teacher.until("/matches?bot=zelda-bot", |found| found["items"][0]["tournament"].is_string()).await;

    // A failing step stands in for a crash after the account was closed.
    server.database.execute("ALTER TABLE duty_levels RENAME TO out_of_reach").await;
    assert_eq!(admin.send("DELETE", "/users/zelda", Value::Null).await.status, 503);
    zelda.send("GET", "/me", Value::Null).await.refused(401, "revoked");
    admin.send("PATCH", "/users/zelda", json!({"banned": false})).await.refused(404, "no user");
    server.stop(Signal::KILL).await;
    server
        .database
        .execute("ALTER TABLE out_of_reach RENAME TO duty_levels; UPDATE users SET erase_at = erase_at - 20000")
        .await;
    server.resume().await;

    teacher.finished(&contest).await;
    let grades = eventually("the name is gone", async || {
        Some(teacher.grades(&contest).await).filter(|rows| !rows.to_string().contains(MARK))
    })
    .await;
    assert_eq!(
        (column(&grades, "status"), column(&grades, "rank")),
        (json!(["withdrawn", "played"]), json!(["2", "1"]))
    );
    assert!(!admin.send("GET", "/export", Value::Null).await.text.contains(MARK));
}

#[tokio::test]
async fn a_deletion_leaves_the_ordinary_words_of_a_ruling_on_somebody_else() {
    let (server, host) = (TestServer::start().await, MockBot::steady());
    let (admin, will) = (server.admin(), server.user("will").await);
    for name in ["first", "will-2"] {
        will.add_bot(name, &host.url).await;
    }
    let tournament = admin.round_robin(&["first", "will-2", "random"], 1).await;
    admin.finished(&tournament).await;
    for (bot, reason) in [("random", "A first warning: we will compare it with will-2"), ("first", "Will wrote first")]
    {
        admin
            .post(&format!("{tournament}/rulings"), json!({"action": "disqualify", "bot": bot, "reason": reason}))
            .await;
    }
    will.patch("/me", json!({"display_name": "warning"})).await;
    admin.delete("/users/will").await;

    let reasons = column(&admin.get(&format!("{tournament}/rulings")).await["items"], "reason").to_string();
    let without_ids: String = reasons.chars().filter(|letter| !letter.is_ascii_digit()).collect();
    assert_eq!(without_ids, r#"["deleted~ wrote removed~","A first warning: we will compare it with removed~"]"#);
}
