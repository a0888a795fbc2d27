//! Stands in for a game of which only the name is known, as when a command talks about a server's scripted game.

use parking_lot::Mutex;
use serde_json::Value;

use super::{GameId, GameInfo, Options, Position, Rules, Seed};

struct Unknown(&'static GameInfo);

impl Rules for Unknown {
    fn info(&self) -> &'static GameInfo {
        self.0
    }

    fn start(&self, options: &Options, _start: Option<&Value>, _seed: Option<&Seed>) -> Result<Position, String> {
        self.restore(options, &Value::Null)
    }

    fn restore(&self, _options: &Options, _board: &Value) -> Result<Position, String> {
        Err(format!("the script of {} is needed here: give it with --game FILE", self.0.name))
    }
}

pub fn stand_in(name: &str) -> GameId {
    static MADE: Mutex<Vec<GameId>> = Mutex::new(Vec::new());
    let mut made = MADE.lock();
    if let Some(&game) = made.iter().find(|game| game.name() == name) {
        return game;
    }
    let name = name.to_owned().leak();
    let info = Box::leak(Box::new(GameInfo {
        name,
        title: name,
        rules: &[],
        options: &[],
        board: "picture",
        dice: false,
        move_ms: 1_000,
        expected_calls: 1,
        top_points: 1,
        watchable: true,
        has_chance: false,
        endings: &[],
        script: None,
    }));
    *made.push_mut(GameId::of(Box::leak(Box::new(Unknown(info)))))
}
