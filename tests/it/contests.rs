//! A contest from its creation to its grades.

use serde_json::{Value, json};

use crate::support::contests::{PERFECT, TIMID, contest_form};
use crate::support::games::NIM;
use crate::support::{ADMIN_TOKEN, Act, Api, MockBot, TestServer, Visitor, WITH_UPLOADS, botyard, column, id_of, with};

/// It passes its check, and fails on its second turn of every match.
const CRASHES: &str = "export function chooseMove({ turn }) { if (turn === 2 || turn === 3) { console.log('about to fail'); oops(); } return 0; }";

#[tokio::test]
async fn a_contest_is_checked_when_it_is_made_and_can_be_corrected_until_its_deadline() {
    let server = TestServer::start().await;
    let (teacher, user) = (server.organiser("teacher").await, server.user("ada").await);
    user.send("POST", "/contests", contest_form()).await.refused(403, "only an organiser");
    for (changes, status, cause) in [
        (json!({"closes_at": "2001-01-01T00:00Z"}), 422, "closes_at: that time has passed"),
        (json!({"benchmarks": ["ada"]}), 422, "benchmarks:"),
        (json!({"final": {"format": "round_robin", "matches_per_pair": 0}}), 422, "at least 1 match"),
        (json!({"final": {"format": "swiss", "matches_per_pair": 1, "top": 1}}), 422, "top: give 2 to 1000"),
        (json!({"description": "x".repeat(50_001)}), 422, "at most 50000 characters"),
        (json!({"submissions": "uploaded"}), 409, "--allow-uploads"),
    ] {
        teacher.send("POST", "/contests", with(contest_form(), changes)).await.refused(status, cause);
    }
    let contest = teacher.contest(json!({})).await;
    let changes = json!({"name": "<i>Cup</i>", "closes_at": "2998-01-01T00:00:00Z", "description": "<script>x</script>\n\n[a](javascript:x) **b**"});
    let changed = teacher.patch(&contest, changes).await;
    assert_eq!(
        [&changed["closes_at"], &changed["settings"]["fallback"], &changed["status"]],
        ["2998-01-01T00:00:00Z", "random", "open"]
    );
    let (page, home) = (server.stranger().page(&contest).await.text, server.stranger().page("/").await.text);
    assert!(
        page.contains("&lt;script&gt;x") && page.contains("<p>a <strong>b</strong></p>") && !page.contains("<i>"),
        "{page}"
    );
    assert!(home.find("&lt;i&gt;Cup").unwrap() < home.find("class=\"hero\"").unwrap());

    teacher.send("POST", &format!("{contest}/close"), json!({})).await.refused(409, "at least two entries");
    server.database.execute("UPDATE contests SET closes_at = 1").await;
    let missed = teacher.until(&contest, |contest| contest["status"] == "cancelled").await;
    assert!(missed["note"].as_str().unwrap().contains("a new deadline reopens it"));
    teacher.send("PATCH", &contest, json!({"name": "Other"})).await.refused(409, "no longer open");
    assert_eq!(teacher.patch(&contest, json!({"closes_at": "2999-01-01T00:00Z"})).await["status"], "open");
    server.admin().patch("/users/teacher", json!({"banned": true})).await;
    assert_eq!(user.get(&contest).await["note"], "its organiser was banned");
}

#[tokio::test]
async fn a_member_has_one_entry_which_follows_its_bot_unless_a_version_is_named() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({"submissions": "uploaded"})).await;
    let (ada, bob, entries) =
        (server.entrant(&contest, "ada", TIMID).await, server.user("bob").await, format!("{contest}/entries"));
    bob.upload_nim("bob", TIMID).await;
    bob.send("POST", &entries, json!({"bot": "bob"})).await.refused(403, "join the contest first");
    ada.post("/bots", json!({"name": "poller", "game": "nim"})).await;
    ada.upload("nardy", "bot.js", TIMID).await;
    for (entry, status, cause) in [
        (json!({"bot": "bob"}), 403, "not your bot"),
        (json!({"bot": "heuristic"}), 403, "not your bot"),
        (json!({"bot": "poller"}), 422, "only uploaded code"),
        (json!({"bot": "nardy"}), 422, "plays nardy, not nim"),
        (json!({"bot": "ada", "version": 9}), 422, "has no version 9"),
    ] {
        ada.send("POST", &entries, entry).await.refused(status, cause);
    }
    let own = async || ada.get(&contest).await["member"]["entry"].clone();
    ada.new_code("ada", PERFECT).await;
    assert_eq!(own().await["version"], 2);
    ada.post(&entries, json!({"bot": "ada", "version": 1})).await;
    ada.new_code("ada", TIMID).await;
    assert_eq!((own().await["version"].clone(), teacher.get(&contest).await["entries"].clone()), (json!(1), json!(1)));

    bob.post(&format!("{contest}/members"), json!({})).await;
    bob.post(&entries, json!({"bot": "bob"})).await;
    assert_eq!(
        column(&json!(teacher.all(&format!("{contest}/members?show=identical")).await), "user"),
        json!(["ada", "bob"])
    );
    assert_eq!(column(&teacher.grades(&contest).await, "same_code_as"), json!(["bob", "ada"]));

    // A new version of the game takes the contest and the entries that follow with it.
    server.admin().add_game(&NIM.replace("stones: 9", "stones: 13")).await;
    bob.until(&contest, |contest| {
        contest["member"]["entry"]["version"] == 2 && contest["member"]["entry"]["practice"].is_object()
    })
    .await;
    assert_eq!(own().await["version"], 1);
    ada.delete("/bots/ada").await;
    assert_eq!(
        column(&json!(teacher.all(&format!("{contest}/members?show=not_entered")).await), "user"),
        json!(["ada"])
    );
}

#[tokio::test]
async fn practice_has_its_own_ratings_and_the_top_of_it_plays_the_final() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let teacher = server.organiser("teacher").await;
    let rules = json!({"final": {"format": "round_robin", "matches_per_pair": 4, "top": 2}, "benchmarks": ["random"]});
    let contest = teacher.contest(rules).await;
    server.entrant(&contest, "timid", TIMID).await;
    server.entrant(&contest, "first", PERFECT).await;
    let late_riser = server.entrant(&contest, "second", TIMID).await;
    late_riser.new_code("second", PERFECT).await;
    let closed = teacher.post(&format!("{contest}/close"), json!({})).await;
    assert_eq!((&closed["status"], &closed["tournament"]), (&json!("final"), &Value::Null));
    late_riser.delete("/bots/second").await;

    let final_path = teacher.finished_final(&contest).await;
    let rows = server.stranger().all(&format!("{contest}/leaderboard")).await;
    assert!(
        rows.is_sorted_by(|a, b| a["rating"].as_f64() >= b["rating"].as_f64())
            && rows.iter().any(|row| row["bot"] == "heuristic")
    );
    let entries: Vec<_> = rows.iter().filter(|row| row["owner"].is_string()).collect();
    assert!(entries.len() == 3 && entries.iter().all(|row| row["matches"].as_u64() >= Some(100)), "{entries:?}");
    assert_eq!(entries[2]["bot"], "timid");
    assert_eq!(column(&teacher.get(&final_path).await["standings"], "points"), json!([2, 2]));
    assert_eq!(teacher.get("/bots/first").await["matches"], 0, "no public rating has moved");

    let grades = teacher.grades(&contest).await;
    assert_eq!(column(&grades, "status"), json!(["not_qualified", "played", "played"]));
    assert_eq!(
        (column(&grades, "random_matches"), column(&grades, "version")),
        (json!(["4", "4", "4"]), json!(["1", "1", "2"]))
    );
    assert_eq!(column(&json!(teacher.all("/tournaments").await), "name"), json!(["Cup: final"]));
    teacher
        .post(&format!("{final_path}/rulings"), json!({"action": "admit", "bot": "timid", "reason": "A wild card"}))
        .await;
    teacher.finished(&contest).await;
    let grades = teacher.grades(&contest).await;
    assert_eq!(
        (column(&grades, "points"), column(&grades, "random_matches")),
        (json!(["0", "6", "6"]), json!(["4", "4", "4"]))
    );
}

#[tokio::test]
async fn the_grade_sheet_gives_each_score_against_a_benchmark_with_its_interval() {
    let server = TestServer::with(&format!("{WITH_UPLOADS} --daily-cpu-seconds 1")).await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher
        .contest(json!({"final": {"format": "swiss", "matches_per_pair": 10}, "benchmarks": ["random", "heuristic"]}))
        .await;
    server.entrant(&contest, "timid", TIMID).await;
    server.entrant(&contest, "perfect", PERFECT).await;
    server.user("absent").await.post(&format!("{contest}/members"), json!({})).await;
    // Neither owner has any CPU time left, today or tomorrow, and the final does not need it.
    let days = format!("SELECT {0} AS day UNION SELECT {0} + 1", chrono::Utc::now().timestamp() / 86_400);
    server
        .database
        .execute(&format!("INSERT INTO cpu_usage SELECT day, id, 'guest', 999000000 FROM users, ({days}) days"))
        .await;
    teacher.post(&format!("{contest}/close"), json!({})).await;
    teacher.finished(&contest).await;

    let grades = teacher.grades(&contest).await;
    assert_eq!((column(&grades, "rank"), column(&grades, "points")), (json!(["2", "1", ""]), json!(["0", "10", ""])));
    let gauntlet = teacher.get(&contest).await["benchmark_tournaments"][0].as_str().unwrap().to_owned();
    let records = teacher.all(&format!("/matches?tournament={gauntlet}&bot=perfect")).await;
    let wins = records
        .iter()
        .filter(|record| record["players"][record["result"]["winner"].as_u64().unwrap() as usize] == "perfect")
        .count();
    // Wilson's interval for 5 to 10 wins of 10.
    let [low, high] = [
        ["0.2366", "0.7634"],
        ["0.3127", "0.8318"],
        ["0.3968", "0.8922"],
        ["0.4902", "0.9433"],
        ["0.5958", "0.9821"],
        ["0.7225", "1.0000"],
    ][wins - 5];
    let figures =
        ["score", "low", "high", "matches"].map(|figure| grades[1][format!("random_{figure}")].as_str().unwrap());
    assert_eq!(figures, [&format!("{:.4}", wins as f64 / 10.0), low, high, "10"]);
    assert_eq!([&grades[2]["status"], &grades[2]["heuristic_score"]], ["no_entry", ""]);

    let latecomer = server.user("latecomer").await;
    latecomer.post("/bots", json!({"name": "late", "game": "nim"})).await;
    let offer = json!({"bot": "late", "late": true});
    latecomer.send("POST", &format!("{contest}/entries"), offer).await.refused(409, "no place for a late entry");

    let (id, voided) = (id_of(&contest), records[0]["id"].as_str().unwrap());
    let run = |words: String| {
        botyard(&format!("{words} --server {}", server.url)).env("BOTYARD_TOKEN", teacher.token.as_ref().unwrap())
    };
    run(format!("contest rule {id} void --match {voided} --reason Outage")).succeeds().await;
    assert!(run(format!("contest rulings {id}")).succeeds().await.contains("is void in Cup: against random"));
    assert_eq!(column(&teacher.grades(&contest).await, "random_matches"), json!(["10", "9", ""]));
    let csv = run(format!("export --contest {id} --format csv")).succeeds().await;
    let row = csv.lines().find(|line| line.starts_with(voided)).unwrap();
    assert!(row.contains(",Cup: against random,") && row.ends_with(",void"), "{row}");
}

#[tokio::test]
async fn an_organiser_reads_the_failing_call_and_replays_its_match_long_after() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({})).await;
    let random = "export const chooseMove = ({ steps }) => Math.floor(Math.random() * steps.length);";
    let (ada, bob) = (server.entrant(&contest, "ada", random).await, server.user("bob").await);
    bob.upload_nim("bob", CRASHES).await;
    bob.post(&format!("{contest}/members"), json!({})).await;
    bob.post(&format!("{contest}/entries"), json!({"bot": "bob"})).await;
    let failing = bob.until(&contest, |contest| contest["member"]["entry"]["faulted"].as_u64() > Some(0)).await;
    assert_eq!(failing["member"]["entry"]["last_fault"]["kind"], "crashed");
    assert_eq!(column(&json!(teacher.all(&format!("{contest}/members?show=failing")).await), "user"), json!(["bob"]));
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let final_path = teacher.finished_final(&contest).await;
    // This takes the bot's ordinary call log with it.
    bob.delete("/bots/bob").await;

    let (id, record) =
        (id_of(&contest), teacher.all(&format!("/matches?tournament={}", id_of(&final_path))).await.remove(0));
    let match_id = record["id"].as_str().unwrap();
    let record = teacher.get(&format!("/matches/{match_id}")).await;
    let call = teacher.all(&format!("/bots/bob/calls?contest={id}&faults=true&match={match_id}")).await.remove(0);
    assert_eq!(call["log"].as_str().map(str::trim), Some("about to fail"));
    assert!(call["fault"]["detail"].as_str().unwrap().contains("oops"), "{call}");
    let replay = |user: &crate::support::Api| {
        botyard(&format!("contest replay {id} {match_id} --server {}", server.url))
            .env("BOTYARD_TOKEN", user.token.as_ref().unwrap())
    };
    let printed = replay(&teacher).succeeds().await;
    assert!(
        printed.matches("is played by the code of its version 1").count() == 2 && printed.contains("about to fail"),
        "{printed}"
    );
    assert!(replay(&ada).succeeds().await.contains("bob is played by its recorded moves"));

    let folder = crate::support::code::Workspace::new();
    folder.write("nim.js", NIM).write("match.json", record.to_string()).write("cured/bot.js", TIMID);
    let seat = if record["players"][0] == "bob" { "first" } else { "second" };
    let cured = folder.run(&format!("replay match.json --game nim.js --{seat} ./cured")).run().await;
    assert!(
        cured.code == Some(1) && cured.stdout.contains("the fault crashed in the record, 1 here"),
        "{}{}",
        cured.stdout,
        cured.stderr
    );

    let zip = teacher.request("GET", &format!("{contest}/code")).send().await.unwrap().bytes().await.unwrap();
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    assert_eq!(
        (zip.len(), std::io::read_to_string(zip.by_name("ada/bot.js").unwrap()).unwrap()),
        (2, random.to_owned())
    );
}

#[tokio::test]
async fn a_bot_at_a_url_that_is_paused_holds_up_neither_the_qualifying_nor_the_final() {
    let (server, bot) = (TestServer::with(WITH_UPLOADS).await, MockBot::new(|_| Act::index(0)));
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({"final": {"format": "round_robin", "matches_per_pair": 2, "top": 2}})).await;
    server.entrant(&contest, "timid", TIMID).await;
    let ada = server.user("ada").await;
    ada.post("/bots", json!({"name": "remote", "game": "nim", "url": bot.url})).await;
    ada.patch("/bots/remote", json!({"paused": true})).await;
    ada.post(&format!("{contest}/members"), json!({})).await;
    assert_eq!(
        ada.post(&format!("{contest}/entries"), json!({"bot": "remote"})).await["not_playing_reason"],
        "remote is paused"
    );
    teacher.post(&format!("{contest}/close"), json!({})).await;
    let standings = teacher.get(&teacher.finished_final(&contest).await).await["standings"].clone();
    assert_eq!(
        (column(&standings, "bot"), column(&standings, "walkovers")),
        (json!(["timid", "remote"]), json!([0, 2]))
    );
}

#[tokio::test]
async fn the_organiser_can_stop_waiting_for_an_entry_that_is_not_connected() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({"final": {"format": "knockout", "matches_per_pair": 2, "top": 2}})).await;
    let (absent, close) = (server.user("absent").await, format!("{contest}/close"));
    absent.post("/bots", json!({"name": "absent", "game": "nim"})).await;
    absent.post(&format!("{contest}/members"), json!({})).await;
    absent.post(&format!("{contest}/entries"), json!({"bot": "absent"})).await;
    for member in [server.entrant(&contest, "timid", TIMID).await, server.entrant(&contest, "perfect", PERFECT).await] {
        member.until(&contest, |contest| contest["member"]["entry"]["practice"].is_object()).await;
    }
    teacher.send("POST", &close, json!({"end_qualifying": true})).await.refused(409, "is not qualifying");
    teacher.post(&close, json!({})).await;
    teacher.until(&contest, |contest| contest["note"].to_string().contains("absent is not connected")).await;
    teacher.send("POST", &close, json!({})).await.refused(409, "no longer open");
    teacher.post(&close, json!({"end_qualifying": true})).await;
    teacher.finished(&contest).await;
    assert_eq!(column(&teacher.grades(&contest).await, "rank"), json!(["", "2", "1"]));
}

#[tokio::test]
async fn an_administrator_makes_and_unmakes_an_organiser_with_a_command() {
    let server = TestServer::start().await;
    let (ada, form) = (server.user("ada").await, with(contest_form(), json!({"game": "nardy"})));
    for (role, status) in [("organiser", 201), ("user", 403)] {
        let command = botyard(&format!("user role ada {role} --server {}", server.url));
        command.env("BOTYARD_TOKEN", ADMIN_TOKEN).succeeds().await;
        assert_eq!(ada.send("POST", "/contests", form.clone()).await.status, status, "{role}");
    }
}

#[tokio::test]
async fn members_are_told_that_the_rules_have_changed_until_they_add_a_version() {
    let server = TestServer::with(WITH_UPLOADS).await;
    let teacher = server.organiser("teacher").await;
    let contest = teacher.contest(json!({})).await;
    let ada = server.entrant(&contest, "ada", TIMID).await;
    let browser = |user: &Api| Visitor::holding(&server, user.token.as_ref().unwrap());
    let told = async || browser(&ada).page(&contest).await.contains("rules have changed to version 2");
    assert!(!told().await);
    server.admin().add_game(&format!("{NIM}\n// Corrected.")).await;
    ada.until(&contest, |contest| contest["member"]["entry"]["game_version"] == 2).await;
    assert!(told().await);
    assert!(browser(&teacher).page(&format!("{contest}/members")).await.contains("Written for earlier rules"));
    ada.new_code("ada", PERFECT).await;
    assert!(!told().await);
}
