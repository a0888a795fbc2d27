//! Contests in Nim, whose results can be told from the code that plays.

use serde_json::{Value, json};

use super::code::code;
use super::games::NIM;
use super::{Api, Reply, TestServer, with};

/// It leaves a multiple of four when it can, and so always wins from seat 0.
pub const PERFECT: &str = "export const chooseMove = ({ board }) => Math.max(0, (board.stones % 4) - 1);";
/// It always takes one stone, and loses to `PERFECT` from both seats.
pub const TIMID: &str = "export const chooseMove = () => 0;";

impl TestServer {
    /// A new user who may create contests. The server gets Nim too.
    pub async fn organiser(&self, name: &str) -> Api {
        let user = self.user(name).await;
        self.admin().patch(&format!("/users/{name}"), json!({"organiser": true})).await;
        self.admin().add_game(NIM).await;
        user
    }

    /// A new user who has joined the contest, and entered an uploaded bot of their own name.
    pub async fn entrant(&self, contest: &str, name: &str, source: &str) -> Api {
        let user = self.user(name).await;
        user.post(&format!("{contest}/members"), json!({})).await;
        user.upload_nim(name, source).await;
        user.post(&format!("{contest}/entries"), json!({"bot": name})).await;
        user
    }
}

pub fn contest_form() -> Value {
    json!({"name": "Cup", "game": "nim", "closes_at": "2999-01-01T00:00:00Z", "final": {"format": "round_robin", "matches_per_pair": 2}})
}

impl Api {
    /// Creates a contest, and gives its path.
    pub async fn contest(&self, changes: Value) -> String {
        self.create("/contests", with(contest_form(), changes)).await
    }

    pub async fn upload_nim(&self, bot: &str, source: &str) -> Value {
        self.post("/bots", json!({"name": bot, "game": "nim", "code": code("bot.js", source)})).await
    }

    pub async fn new_code(&self, bot: &str, source: &str) -> Value {
        self.post(&format!("/bots/{bot}/versions"), json!({"code": code("bot.js", source)})).await
    }

    pub async fn import(&self, contest: &str, file: impl Into<Vec<u8>>) -> Reply {
        Reply::to(self.request("POST", &format!("{contest}/roster")).body(file.into())).await
    }

    /// The path of the contest's final, once the contest has finished.
    pub async fn finished_final(&self, contest: &str) -> String {
        format!("/tournaments/{}", self.finished(contest).await["tournament"].as_str().unwrap())
    }

    /// The grade sheet's rows, each as an object of text.
    pub async fn grades(&self, contest: &str) -> Value {
        let text = self.send("GET", &format!("{contest}/grades"), Value::Null).await.text;
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        reader.deserialize::<std::collections::BTreeMap<String, String>>().map(|row| json!(row.unwrap())).collect()
    }
}

/// The API's path for the link of a roster's row.
pub fn link_path(row: &Value) -> String {
    format!("/links/{}", super::id_of(row["link"].as_str().unwrap()))
}
