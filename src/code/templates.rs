//! The starter bots in `sample-bots`, for `init` and for the site's editor.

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
