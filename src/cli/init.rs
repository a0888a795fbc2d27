//! `botyard init`

use std::path::PathBuf;

use super::{Outcome, Usage, games, output};
use crate::code::Template;

#[derive(clap::Args)]
pub struct Args {
    /// Where the bot will run
    #[arg(ignore_case = true)]
    template: Name,
    /// The folder to write; no file in it is overwritten
    dir: PathBuf,
    /// The game, as for `play`. For any but nardy, upload-javascript and upload-python write a bot without nardy's
    /// strategy, and in JavaScript a copy of a game's script
    #[arg(long, default_value = "nardy")]
    game: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// JavaScript that botyard runs
    UploadJavascript,
    /// Python that botyard runs
    UploadPython,
    /// C that botyard runs, as WebAssembly
    UploadC,
    /// Rust that botyard runs, as WebAssembly
    UploadRust,
    /// JavaScript on Cloudflare Workers
    CloudflareWorker,
    /// Python on AWS Lambda
    AwsLambda,
    /// JavaScript on DigitalOcean Functions
    Digitalocean,
    /// A Node.js server
    Node,
    /// A Python server
    Python,
    /// Python that fetches its turns, and so needs no public URL
    PythonPolling,
}

impl Name {
    fn template(self) -> Template {
        match self {
            Self::UploadJavascript => Template::JAVASCRIPT,
            Self::UploadPython => Template::PYTHON,
            Self::UploadC => Template::C,
            Self::UploadRust => Template::RUST,
            Self::CloudflareWorker => Template::CLOUDFLARE_WORKER,
            Self::AwsLambda => Template::AWS_LAMBDA,
            Self::Digitalocean => Template::DIGITALOCEAN,
            Self::Node => Template::NODE,
            Self::Python => Template::PYTHON_SERVER,
            Self::PythonPolling => Template::PYTHON_POLLING,
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let game = games::local(&args.game).map_err(Usage)?;
    let (template, script) = match args.template {
        _ if Template::has_strategy_for(game) => (args.template.template(), None),
        Name::UploadJavascript => {
            (Template::PLAIN_JAVASCRIPT, game.script().map(|_| games::source(&args.game)).transpose()?)
        }
        Name::UploadPython => (Template::PLAIN_PYTHON, None),
        other => (other.template(), None),
    };
    let files = template.files.iter().copied().chain(script.as_deref().map(|source| (Template::GAME_FILE, source)));
    let written = output::create_files(&args.dir, files.map(|(name, text)| (name, text.as_bytes())))?;
    for path in &written {
        output::print(format!("Wrote {}", path.display()))?;
    }
    let next_step = if written.iter().any(|path| path.ends_with("README.md")) {
        "README.md says how to run it.".to_owned()
    } else {
        format!("Then:\n  botyard play {} heuristic --game {} -n 20", args.dir.display(), args.game)
    };
    output::print(format!("\nEdit the function marked EDIT THIS in {}. {next_step}", written[0].display()))?;
    Ok(true)
}
