//! Results that explain themselves: withdrawals, unplayed matches, forecasts, luck, blasts and resignations.

use serde_json::{Value, json};

use crate::support::{Api, Author, MockBot, TestServer, botyard, column, games, id_of, with};

fn form(name: &str, format: &str, bots: &[&str]) -> Value {
    json!({"name": name, "game": "nardy", "format": format, "bots": bots, "matches_per_pair": 2})
}

/// A polling bot that never connects, so that its matches wait.
async fn add_absent_bots(owner: &Api, names: &[&str]) {
    for name in names {
        owner.post("/bots", json!({"name": name, "game": "nardy"})).await;
    }
}

/// One semi-final is played, and its winner withdraws. `random` wins the other by walkover.
pub async fn knockout_without_a_final(server: &TestServer) -> String {
    let admin = server.admin();
    add_absent_bots(&admin, &["absentee"]).await;
    let bots = ["heuristic", "random", "absentee", "heuristic:head=0"];
    let path = admin.create("/tournaments", with(form("Cup", "knockout", &bots), json!({"matches_per_pair": 1}))).await;
    let meetings = admin.until(&format!("{path}/meetings"), |page| page["items"][0]["winner"].is_string()).await;
    for bot in [meetings["items"][0]["winner"].as_str().unwrap(), "absentee"] {
        admin.delete(&format!("{path}/entries/{bot}")).await;
    }
    admin.finished(&path).await;
    path
}

/// A round robin whose deadline passes once its built-in players have met.
pub async fn cut_short(server: &TestServer, name: &str, built_ins: &[&str], absent: &[&str]) -> String {
    let admin = server.admin();
    add_absent_bots(&admin, absent).await;
    let path = admin.create("/tournaments", form(name, "round_robin", &[built_ins, absent].concat())).await;
    admin
        .until(&path, |found| found["matches"]["finished"] == built_ins.len() * built_ins.len().saturating_sub(1))
        .await;
    server
        .database
        .execute(&format!("UPDATE tournaments SET deadline = created_at WHERE uuid = '{}'", id_of(&path)))
        .await;
    admin.finished(&path).await;
    path
}

#[tokio::test]
async fn a_knockout_names_its_champion_although_the_final_was_never_played() {
    let server = TestServer::start().await;
    let (path, ada) = (knockout_without_a_final(&server).await, Author::signed_up(&server, "ada").await);
    let tournament = server.stranger().get(&path).await;
    assert_eq!((&tournament["champion"], &tournament["standings"][0]["walkover_wins"]), (&json!("random"), &json!(1)));
    let second = server.stranger().all(&format!("{path}/meetings")).await.remove(1);
    assert_eq!((&second["bots"], &second["walkovers"]), (&json!(["random", "absentee"]), &json!([0, 1])));

    let shown = ada.run(&format!("tournament show {}", id_of(&path))).succeeds().await;
    let last: Vec<_> = shown.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(last[2..], ["(withdrawn)", "-", "random", "walkover", "random"], "{shown}");
    assert!(shown.contains("Champion     random"), "{shown}");
}

#[tokio::test]
async fn matches_that_a_deadline_cancels_are_counted_and_nobody_wins_without_play() {
    let server = TestServer::start().await;
    let (admin, ada, hook) = (server.admin(), Author::signed_up(&server, "ada").await, MockBot::steady());
    let partly = cut_short(&server, "Partly", &["heuristic", "random"], &["one", "two", "three"]).await;
    let tournament = admin.get(&partly).await;
    assert_eq!(tournament["matches"], json!({"total": 14, "finished": 14, "unplayed": 6}));
    assert_eq!(tournament["note"], "the deadline came before all its matches were played");
    for (command, said) in
        [("list", "14 of 20, 6 unplayed"), (&format!("show {}", id_of(&partly)), "14 of 20 matches played, 6 unplayed")]
    {
        let shown = ada.run(&format!("tournament {command}")).succeeds().await;
        assert!(shown.contains(said), "{shown}");
    }

    admin.post("/webhooks", json!({"url": hook.url, "format": "slack", "events": ["tournament.finished"]})).await;
    let unplayed = admin.get(&cut_short(&server, "Empty", &["random"], &["four"]).await).await;
    assert_eq!((&unplayed["standings"][0]["walkover_wins"], &unplayed["champion"]), (&json!(2), &Value::Null));
    let message = crate::support::eventually("the webhook is called", async || hook.calls().pop()).await;
    assert!(message.text.contains("has finished. No match was played."), "{}", message.text);
}

#[tokio::test]
async fn the_forecast_counts_the_calls_that_an_owners_bots_share() {
    let server = TestServer::start().await;
    let (admin, names) = (server.admin(), (0..40).map(|number| format!("bot{number}")).collect::<Vec<_>>());
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    admin.patch("/me", json!({"daily_calls": 80_000})).await;
    add_absent_bots(&admin, &names).await;
    let forecast = async |format: &str, deadline: &str| {
        let changes = json!({"matches_per_pair": 10, "closes_at": "2999-01-01T12:00:00Z", "deadline": deadline});
        admin.post("/forecasts", with(form("Big", format, &names), changes)).await
    };

    // 7,800 matches of 80 calls need eight days' calls, and the first day is half over.
    let late = forecast("round_robin", "2999-01-03T12:00:00Z").await;
    assert!((6.5..6.6).contains(&(late["seconds"].as_f64().unwrap() / 86_400.0)), "{}", late["seconds"]);
    let warnings = late["warnings"].to_string();
    assert!(late["misses_deadline"] == true && warnings.contains("cannot finish before its deadline"), "{warnings}");
    assert!(
        warnings.contains("need 624000 calls, and share 80000 a day") && warnings.contains("and 35 more"),
        "{warnings}"
    );
    assert_eq!(forecast("round_robin", "2999-01-09T12:00:00Z").await["misses_deadline"], false);
    // A knockout has only 390 matches, which fit into a day.
    assert_eq!(forecast("knockout", "2999-01-02T12:00:00Z").await["warnings"], json!([]));
}

#[tokio::test]
async fn a_tournament_says_why_it_waits_when_its_owner_has_calls_for_one_seat_only() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    for name in ["one", "two"] {
        ada.add_bot(name, &bot.url).await;
    }
    // A seat needs 40 calls, and the two checks have taken 4.
    ada.patch("/me", json!({"daily_calls": 80})).await;
    let waiting = ada.until(&ada.round_robin(&["one", "two"], 1).await, |found| found["note"].is_string()).await;
    assert_eq!(waiting["note"], "one has too few of its owner's daily_calls left until 00:00 UTC");
    let single = json!({"game": "nardy", "players": ["one", "two"]});
    ada.send("POST", "/matches", single).await.refused(429, "its owner's daily_calls");
}

#[tokio::test]
async fn the_score_without_luck_is_one_figure_everywhere() {
    let server = TestServer::start().await;
    let admin = server.admin();
    let path = admin.round_robin(&["heuristic", "random"], 2).await;
    assert_eq!(admin.finished(&path).await["awaits_analysis"], true);
    assert!(admin.page(&path).await.text.contains(r#"id="results" data-live"#));

    // The first entrant's two scores were 0.35 and -0.45, so its mean is below 0 and its margin is 5.1.
    let score = r#"{"wins": [0, 2], "points": [0, 2], "judged": 2, "adjusted_sum": -1.1, "adjusted_squares": 0.925}"#;
    server.database.execute(&format!("UPDATE meetings SET score = '{score}'; DELETE FROM unjudged")).await;
    let tournament = admin.get(&path).await;
    let row = tournament["standings"].as_array().unwrap().iter().find(|row| row["seed"] == 1).unwrap();
    assert_eq!(
        (&row["adjusted_score"], &tournament["awaits_analysis"]),
        (&json!({"mean": 0.0, "error": 1.0}), &json!(false))
    );
    let csv = admin.send("GET", &format!("{path}/standings?format=csv"), Value::Null).await.text;
    assert!(csv.contains(",1,0.0000\r\n") && csv.contains(",2,1.0000\r\n"), "{csv}");
    let page = admin.page(&path).await.text;
    assert!(page.contains("0.0%<small> (0 to 100)") && !page.contains("data-live"), "{page}");
}

#[tokio::test]
async fn a_queen_moved_onto_a_mine_is_a_blunder_on_that_turn() {
    let server = TestServer::start().await;
    let ada = server.user("ada").await;
    let start = "3qk3/pppp4/8/8/8/8/PPPP4/3QK3 w - - 0 20";
    let challenge =
        json!({"game": "mines", "players": ["me", "heuristic"], "start": start, "options": {"mines": "f3"}});
    let path = ada.create("/matches", challenge).await;
    let index = ada.get(&format!("{path}/choices?typed=Qf3")).await["typed"].clone();
    ada.post(&format!("{path}/turns/0"), json!({"index": index})).await;
    ada.post(&format!("{path}/resign"), Value::Null).await;
    let turn = ada.get(&format!("{path}/analysis")).await["turns"][0].clone();
    assert!(turn["loss"].as_f64() > Some(0.6) && turn["win_chance"].as_f64() < Some(0.1), "{turn}");
    assert!(turn["better_written"].is_string() && turn["better"] != "d1f3", "{turn}");
}

#[tokio::test]
async fn resigning_costs_the_most_that_could_still_be_lost() {
    let server = TestServer::with(&format!("{} --abandon-seconds 2", crate::support::QUIET)).await;
    let patient = TestServer::start().await;
    let (ada, bob) = (patient.user("ada").await, server.user("bob").await);
    let start = json!({"white": [[18, 4], [19, 4], [20, 4], [21, 2]], "black": [[0, 15]]});
    let bearing_off = json!({"game": "nardy", "players": ["me", "random"], "start": start});
    let resign = async |challenge| {
        let path = ada.create("/matches", challenge).await;
        ada.post(&format!("{path}/resign"), Value::Null).await
    };
    let (none_off, one_off) =
        (resign(json!({"game": "nardy", "players": ["me", "random"]})).await, resign(bearing_off.clone()).await);
    let abandoned = bob.finished(&bob.create("/matches", bearing_off).await).await;
    let results = json!([none_off["result"], one_off["result"], abandoned["result"]]);
    assert_eq!(column(&results, "points"), json!([[0, 2], [0, 1], [0, 1]]));

    let with_points = |record: &Value, points: u32| {
        with(record.clone(), json!({"result": with(record["result"].clone(), json!({"points": [0, points]}))}))
            .to_string()
    };
    let as_in_the_first_release = with_points(&one_off, 2);
    games::verify(&format!("{none_off}\n{one_off}\n{abandoned}\n{as_in_the_first_release}")).await;
    let too_cheap = with_points(&none_off, 1);
    assert_eq!(botyard("verify -").input(too_cheap).run().await.code, Some(1));
}
