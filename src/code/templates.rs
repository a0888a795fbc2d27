//! The starter bots, most of them in `sample-bots`, for `init` and for the site's editor.

use crate::game::GameId;

pub struct Template {
    /// Paths and contents. The first is the one to edit.
    pub files: &'static [(&'static str, &'static str)],
}

macro_rules! template {
    ($folder:literal: $($file:literal),+) => {
        Template { files: &[$(($file, include_str!(concat!("../../sample-bots/", $folder, "/", $file)))),+] }
    };
}

impl Template {
    /// The name under which a JavaScript bot for a scripted game gets a copy of the game's script.
    pub const GAME_FILE: &str = "game.js";

    /// The samples have a strategy and the rules for this game, which would only be in the way in another.
    pub fn has_strategy_for(game: GameId) -> bool {
        game.name() == "nardy"
    }

    pub const PLAIN_JAVASCRIPT: Self = Self { files: &[("bot.js", include_str!("starters/plain.mjs"))] };
    pub const PLAIN_PYTHON: Self = Self { files: &[("bot.py", include_str!("starters/plain.py"))] };
    pub const JAVASCRIPT: Self = template!("upload-javascript": "bot.js", "nardy.js", "README.md");
    pub const PYTHON: Self = template!("upload-python": "bot.py", "nardy.py", "README.md");
    pub const C: Self = template!("upload-c": "bot.c", "README.md");
    pub const RUST: Self = template!("upload-rust": "bot.rs", "README.md");
    pub const CLOUDFLARE_WORKER: Self = template!("cloudflare-worker": "worker.js", "wrangler.toml", "README.md");
    pub const AWS_LAMBDA: Self = template!("aws-lambda": "lambda_function.py", "template.yaml", "README.md");
    pub const DIGITALOCEAN: Self = template!("digitalocean": "packages/botyard/bot.js", "project.yml", "README.md");
    pub const NODE: Self = template!("node": "bot.mjs", "Dockerfile", "README.md");
    pub const PYTHON_SERVER: Self = template!("python": "bot.py", "Dockerfile", "README.md");
    pub const PYTHON_POLLING: Self = template!("python-polling": "polling_bot.py", "README.md");
}
