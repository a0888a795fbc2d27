//! Scripted games for tests.

use serde_json::{Value, json};

use super::{Api, botyard};

/// Its `play` is on line 5.
pub const NIM: &str = r#"export const info = { name: "nim", title: "Nim", rules: ["Whoever takes the last stone wins."] };
export const start = () => ({ stones: 9, seat: 0 });
export const status = (state) => (state.stones > 0 ? { seat: state.seat } : { winner: 1 - state.seat });
export const moves = (state) => [1, 2, 3].filter((count) => count <= state.stones);
export const play = (state, count) => ({ stones: state.stones - count, seat: 1 - state.seat });
"#;

/// It passes its check, but `play` throws in a match that starts with more than 50 stones, once it gets down to 50.
pub fn nim_with_a_rare_fault() -> String {
    NIM.replace(
        "=> ({ stones: state.stones - count,",
        "=> ({ stones: state.stones > 50 && state.stones - count <= 50 ? oops : state.stones - count,",
    )
}

/// Checks the records of any built-in or sample game, or of Nim.
pub async fn verify(records: &str) {
    let script = tempfile::Builder::new().suffix(".js").tempfile().unwrap();
    std::fs::write(&script, NIM).unwrap();
    botyard("verify - --game").arg(script.path()).input(records.to_owned()).succeeds().await;
}

impl Api {
    pub async fn add_game(&self, source: &str) -> Value {
        self.post("/games", json!({"source": source})).await
    }
}
