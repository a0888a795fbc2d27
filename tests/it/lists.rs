//! Lists of matches and their exports give what was asked for.

use serde_json::{Value, json};

use crate::support::{Act, Author, MockBot, TestServer, column, id_of};

#[tokio::test]
async fn a_built_in_player_is_found_in_every_game_and_a_version_in_its_own_matches() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    let play = async |game: &str, opponent: &str| {
        let path = ada.create("/matches", json!({"game": game, "players": ["me", opponent]})).await;
        ada.post(&format!("{path}/resign"), Value::Null).await["id"].clone()
    };
    let listed = async |query: &str| column(&ada.all(&format!("/matches?limit=1&{query}")).await.into(), "id");
    server.admin().post("/games", json!({"sample": "pig"})).await;
    let (nardy, chess, old_pig) =
        (play("nardy", "heuristic").await, play("chess", "heuristic").await, play("pig", "heuristic").await);
    let source = ada.get("/games/pig/script").await["source"].as_str().unwrap().to_owned();
    server.admin().add_game(&format!("{source}\nconst unused = 1;")).await;
    let new_pig = play("pig", "heuristic").await;
    assert_eq!(listed("bot=heuristic").await, json!([new_pig, old_pig, chess, nardy]));
    assert_eq!(listed("bot=heuristic&game=pig").await, json!([new_pig, old_pig]));
    let pgn = ada.send("GET", "/export?format=pgn&bot=heuristic", Value::Null).await.text;
    assert_eq!(pgn.matches("[Event ").count(), 1, "{pgn}");

    ada.add_bot("rex", &bot.url).await;
    let first = play("nardy", "rex").await;
    ada.post("/bots/rex/versions", json!({})).await;
    let second = play("nardy", "rex").await;
    assert_eq!((listed("bot=rex&version=1").await, listed("bot=rex").await), (json!([first]), json!([second, first])));
    ada.send("GET", "/matches?bot=rex&version=3", Value::Null).await.refused(404, "rex has no version 3");
    ada.send("GET", "/matches?version=1", Value::Null).await.refused(422, "name the bot too");
}

#[tokio::test]
async fn a_file_for_excel_differs_only_by_its_byte_order_mark() {
    let server = TestServer::start().await;
    let (admin, ada) = (server.admin(), Author::signed_up(&server, "ada").await);
    let form = json!({"name": "Кубок", "game": "nardy", "format": "swiss", "bots": ["random", "heuristic"], "matches_per_pair": 1});
    let path = admin.create("/tournaments", form).await;
    admin.finished(&path).await;
    // As bytes, because decoding takes the mark away.
    let download = async |route: String| admin.request("GET", &route).send().await.unwrap().bytes().await.unwrap();
    for route in [format!("{path}/standings?"), format!("/export?tournament={}&", id_of(&path))] {
        let plain = download(format!("{route}format=csv")).await;
        assert!(plain[0].is_ascii());
        assert_eq!(download(format!("{route}excel=true")).await, ["\u{FEFF}".as_bytes(), &plain].concat());
        admin
            .send("GET", &format!("{route}format=json&excel=true"), Value::Null)
            .await
            .refused(422, "only for the format csv");
    }
    let id = id_of(&path);
    assert!(ada.run(&format!("tournament export {id} --excel")).succeeds().await.starts_with("\u{FEFF}rank,"));
    let matches = ada.run(&format!("export --tournament {id} --excel")).succeeds().await;
    assert!(matches.starts_with("\u{FEFF}id,") && matches.contains("Кубок"), "{matches}");
    ada.run(&format!("export --tournament {id} --excel --format pgn")).fails(2, "only for CSV").await;
}

#[tokio::test]
async fn a_bots_error_keeps_the_words_that_its_url_also_has() {
    let (server, bot) = (TestServer::start().await, MockBot::steady());
    let ada = server.user("ada").await;
    ada.add_bot("rex", &format!("{}default/choose_move/k3y-0f-rex", bot.url)).await;
    bot.behave(|_| Act::reply(500, "", "choose_move() has no default; key k3y-0f-rex"));
    ada.finished(&ada.create("/matches", json!({"game": "nardy", "players": ["rex", "random"]})).await).await;
    let call = &ada.get("/bots/rex/calls?faults=true").await["items"][0];
    assert_eq!(call["fault"]["body"], "choose_move() has no default; key …");
}
