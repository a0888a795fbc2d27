//! Rulings on tournaments, and changes to open ones.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Act, Api, Author, MockBot, Reply, TestServer, column, id_of, with};

const FIELD: [&str; 4] = ["heuristic", "random", "heuristic:head=2", "heuristic:head=3"];

async fn rule(organiser: &Api, tournament: &str, ruling: Value) -> Reply {
    organiser.send("POST", &format!("{tournament}/rulings"), with(json!({"reason": "An appeal"}), ruling)).await
}

/// Waits for the end, checks the table against the records that no ruling has set aside, and gives those.
async fn recount(organiser: &Api, tournament: &str) -> Vec<Value> {
    let ended = organiser.finished(tournament).await;
    let set_aside = column(&json!(organiser.all(&format!("{tournament}/rulings")).await), "set_aside").to_string();
    let mut records = organiser.records_of(tournament).await;
    records.retain(|record| !set_aside.contains(record["id"].as_str().unwrap()) && record["result"].is_object());
    let mut totals = BTreeMap::<&str, [u64; 3]>::new();
    for (record, seat) in records.iter().flat_map(|record| [(record, 0), (record, 1)]) {
        let [points, wins, faults] = totals.entry(record["players"][seat].as_str().unwrap()).or_default();
        *points += record["result"]["points"][seat].as_u64().unwrap();
        *wins += u64::from(record["result"]["winner"] == seat);
        *faults += record["turns"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|turn| turn["seat"] == seat && turn["fault"].is_string())
            .count() as u64;
    }
    for row in ended["standings"].as_array().unwrap().iter().filter(|row| row["byes"] == 0) {
        let counted = totals.get(row["bot"].as_str().unwrap()).copied().unwrap_or_default();
        assert_eq!(json!([row["points"], row["wins"], row["faults"]]), json!(counted), "{row}");
    }
    assert_eq!([&ended["matches"]["total"], &ended["matches"]["finished"]], [records.len(); 2]);
    records
}

#[tokio::test]
async fn replays_and_void_matches_change_the_table_but_no_record_and_no_rating() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let admin = server.admin();
    admin.add_bot("unlucky", &bot.url).await;
    bot.behave(|_| Act::index(9_999));
    let tournament = admin.round_robin(&["unlucky", "random", "heuristic"], 2).await;
    let before = recount(&admin, &tournament).await;
    let table = admin.get(&tournament).await["standings"].clone();
    let rated = admin.until("/bots/unlucky", |bot| bot["matches"] == 4).await["losses"].clone();

    bot.behave(|_| Act::index(0));
    let ruling = rule(&admin, &tournament, json!({"action": "replay", "bot": "unlucky"})).await.json();
    assert_eq!(
        [column(&ruling["standings_before"], "points"), json!(ruling["set_aside"].as_array().unwrap().len())],
        [column(&table, "points"), json!(4)]
    );
    let after = recount(&admin, &tournament).await;
    let seatings = |records: &[Value]| {
        records.iter().map(|record| record["players"].to_string()).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!((after.len(), seatings(&after)), (6, seatings(&before)));
    assert_eq!(column(&admin.get(&tournament).await["standings"], "forfeits"), json!([0, 0, 0]));
    let replays: Vec<_> = after.iter().filter(|record| !before.contains(record)).collect();
    assert!(
        replays
            .iter()
            .all(|replay| replay["rated"] == false && before.iter().all(|old| old["dice_seed"] != replay["dice_seed"]))
    );
    assert_eq!(admin.records_of(&tournament).await[..6], before);
    assert_eq!(admin.get("/bots/unlucky").await["losses"], rated);

    let (replaced, voided) = (&ruling["set_aside"][0], &after[0]["id"]);
    rule(&admin, &tournament, json!({"action": "replay", "match": replaced}))
        .await
        .refused(409, "already taken its place");
    rule(&admin, &tournament, json!({"action": "void", "match": voided})).await.json();
    assert_eq!(admin.get(&tournament).await["matches"]["finished"], 5, "the new table is there at once");
    rule(&admin, &tournament, json!({"action": "void", "match": voided}))
        .await
        .refused(409, "already counts for neither side");
    assert_eq!(recount(&admin, &tournament).await.len(), 5);
    assert!(
        admin.page(&format!("/matches/{}", voided.as_str().unwrap())).await.text.contains("counts for neither side")
    );
    let csv =
        admin.send("GET", &format!("/export?format=csv&tournament={}", id_of(&tournament)), Value::Null).await.text;
    assert_eq!([",ruling\r\n", ",replay\r\n", ",void\r\n"].map(|end| csv.matches(end).count()), [1, 4, 1]);
    rule(&admin, &tournament, json!({"action": "replay", "match": voided})).await.json();
    assert_eq!(recount(&admin, &tournament).await.len(), 6);

    admin.patch("/bots/unlucky", json!({"paused": true})).await;
    rule(&admin, &tournament, json!({"action": "replay", "match": replays[0]["id"]}))
        .await
        .refused(409, "while unlucky is paused");
    let others = rule(&admin, &tournament, json!({"action": "replay", "bot": "random"})).await.json();
    assert_eq!((others["set_aside"].as_array().unwrap().len(), recount(&admin, &tournament).await.len()), (2, 6));
}

#[tokio::test]
async fn a_disqualified_bot_is_last_until_it_is_admitted_again_and_a_late_one_meets_everybody() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let tournament = ada.round_robin(&FIELD[..3], 2).await;
    let table = ada.finished(&tournament).await["standings"].clone();
    let (winner, reason) = (&table[0]["bot"], "<b>Copied</b>");
    rule(&ada, &tournament, json!({"action": "disqualify", "bot": winner, "reason": reason})).await.json();
    let ruled = server.stranger().get(&tournament).await;
    assert_eq!(column(&ruled["standings"], "bot"), json!([table[1]["bot"], table[2]["bot"], winner]));
    assert_eq!(
        [column(&ruled["standings"], "rank"), column(&ruled["standings"], "disqualified")],
        [json!([1, 2, 3]), json!([false, false, true])]
    );
    let page = server.stranger().page(&tournament).await.text;
    assert!(
        page.contains("&lt;b&gt;Copied") && page.contains("The table before it") && page.contains("tag disqualified")
    );
    for (ruling, status, cause) in [
        (json!({"action": "disqualify", "bot": winner}), 409, "already disqualified"),
        (json!({"action": "disqualify", "bot": "nobody"}), 422, "is not in this tournament"),
        (json!({"action": "admit", "bot": table[1]["bot"]}), 409, "already in this tournament"),
        (json!({"action": "void", "bot": "random"}), 422, "void needs a match"),
        (json!({"action": "void", "match": id_of(&tournament)}), 422, "no such match"),
        (json!({"action": "replay", "bot": "random", "reason": " "}), 422, "reason: say why"),
    ] {
        rule(&ada, &tournament, ruling).await.refused(status, cause);
    }
    rule(&ada, &tournament, json!({"action": "admit", "bot": winner})).await.json();
    assert_eq!(ada.get(&tournament).await["standings"], table);

    // What a ruling orders is played even after the deadline.
    server.database.execute("UPDATE tournaments SET deadline = 1").await;
    rule(&ada, &tournament, json!({"action": "admit", "bot": FIELD[3]})).await.json();
    let records = recount(&ada, &tournament).await;
    assert!(records.len() == 12 && records.iter().all(|record| record["result"]["reason"] != "walkover"));
    assert_eq!(
        column(&json!(server.stranger().all(&format!("{tournament}/rulings")).await), "action"),
        json!(["admit", "admit", "disqualify"])
    );
}

#[tokio::test]
async fn rulings_leave_the_rounds_that_were_paired_as_they_were() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let form =
        |format: &str, bots: &[&str]| json!({"game": "nardy", "format": format, "matches_per_pair": 1, "bots": bots});
    let pairings = async |tournament: &str| column(&json!(ada.all(&format!("{tournament}/meetings")).await), "bots");

    // A bot that never connects holds the first round up, until it is disqualified.
    ada.post("/bots", json!({"name": "away", "game": "nardy"})).await;
    let swiss = ada.create("/tournaments", form("swiss", &["away", FIELD[0], FIELD[1], FIELD[2]])).await;
    let first_round = pairings(&swiss).await;
    rule(&ada, &swiss, json!({"action": "admit", "bot": FIELD[3]})).await.json();
    assert_eq!(pairings(&swiss).await, first_round);
    rule(&ada, &swiss, json!({"action": "disqualify", "bot": "away"})).await.json();
    assert_eq!((recount(&ada, &swiss).await.len(), &ada.get(&swiss).await["rounds"]), (4, &json!(2)));
    let second_round = json!(pairings(&swiss).await.as_array().unwrap()[2..]).to_string();
    assert!(second_round.contains(FIELD[3]) && !second_round.contains("away"), "{second_round}");
    rule(&ada, &swiss, json!({"action": "admit", "bot": "heuristic:head=4"})).await.refused(409, "no round to join");

    let knockout = ada.create("/tournaments", form("knockout", &FIELD)).await;
    let (records, bracket) = (recount(&ada, &knockout).await, pairings(&knockout).await);
    rule(&ada, &knockout, json!({"action": "admit", "bot": "away"})).await.refused(409, "no place for a late entry");
    rule(&ada, &knockout, json!({"action": "void", "match": records[0]["id"]})).await.json();
    assert_eq!((recount(&ada, &knockout).await.len(), pairings(&knockout).await), (2, bracket.clone()));
    rule(&ada, &knockout, json!({"action": "void", "match": records[2]["id"]})).await.json();
    assert!(recount(&ada, &knockout).await.len() >= 3, "the final, now tied, is played off");
    assert_eq!(pairings(&knockout).await, bracket);

    let gauntlet = ada.create("/tournaments", form("gauntlet", &FIELD[..3])).await;
    rule(&ada, &gauntlet, json!({"action": "admit", "bot": FIELD[3]})).await.json();
    assert_eq!(
        (recount(&ada, &gauntlet).await.len(), &pairings(&gauntlet).await[2]),
        (3, &json!([FIELD[0], FIELD[3]]))
    );
}

#[tokio::test]
async fn a_ruling_shows_at_once_in_a_large_table_whose_page_lists_a_hundred_places() {
    let server = TestServer::start().await;
    let (admin, bots) = (server.admin(), Vec::from_iter((1..=101).map(|weight| format!("heuristic:head={weight}"))));
    let tournament = admin
        .create(
            "/tournaments",
            json!({"game": "nardy", "format": "swiss", "rounds": 1, "matches_per_pair": 1, "bots": bots}),
        )
        .await;
    let leader = admin.finished(&tournament).await["standings"][0]["bot"].clone();
    rule(&admin, &tournament, json!({"action": "disqualify", "bot": leader})).await.json();
    assert_eq!(admin.get(&tournament).await["standings"][100]["bot"], leader);
    for (query, rows, is_listed) in [("", 100, false), ("?from=101", 1, true)] {
        let page = admin.page(&format!("{tournament}{query}")).await.text;
        assert_eq!((page.matches("class=\"entrant\"").count(), page.contains("tag disqualified")), (rows, is_listed));
    }
}

#[tokio::test]
async fn an_open_tournament_can_be_corrected_and_made_invitation_only() {
    let server = TestServer::start().await;
    let (ada, bob) = (Author::signed_up(&server, "ada").await, server.user("bob").await);
    bob.post("/bots", json!({"name": "guest", "game": "nardy"})).await;
    let id = ada.run("tournament create random heuristic -n 1 --closes-at 1h --deadline 2h").json().await["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let (entries, run) = (format!("/tournaments/{id}/entries"), |words: &str| {
        ada.run(&format!("tournament {}", words.replace("ID", &id)))
    });
    run("edit ID --closes-at 3h").fails(1, "deadline: it must be after the start").await;
    std::fs::write(ada.folder.path().join("rules.md"), "\u{feff}Be *kind*.\r\n").unwrap();
    let edited =
        run("edit ID --name Renamed --description rules.md --closes-at 2999-01-01T00:00Z --no-deadline").json().await;
    assert_eq!(
        json!([edited["name"], edited["description"], edited["closes_at"], edited["deadline"]]),
        json!(["Renamed", "Be *kind*.", "2999-01-01T00:00:00Z", null])
    );

    bob.post(&entries, json!({"bot": "guest"})).await;
    run("edit ID --invitation-only").fails(1, "guest has entered without an invitation").await;
    bob.delete(&format!("{entries}/guest")).await;
    for words in ["edit ID --invitation-only", "invite ID bob", "uninvite ID bob"] {
        run(words).succeeds().await;
    }
    run("uninvite ID bob").fails(1, "bob is not invited").await;
    bob.send("POST", &entries, json!({"bot": "guest"})).await.refused(403, "by invitation");
    run("rule ID disqualify --bot random --reason Early").fails(1, "has not started").await;
    run("start ID").succeeds().await;
    run("edit ID --name Late").fails(1, "has closed").await;
    run("rule ID disqualify --bot random --reason Unsporting").succeeds().await;
    assert!(run("rulings ID").succeeds().await.contains("by ada: random is disqualified in Renamed.\n    Unsporting"));
    assert!(run("watch ID").succeeds().await.contains("random (disqualified)"));
}
