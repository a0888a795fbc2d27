//! `botyard init`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Outcome, output};

#[derive(clap::Args)]
pub struct Args {
    /// Where the bot will run
    #[arg(ignore_case = true)]
    template: Template,
    /// The folder to write; no file in it is overwritten
    dir: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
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

macro_rules! sample {
    ($folder:literal: $($file:literal),+) => {
        &[$(($file, include_str!(concat!("../../sample-bots/", $folder, "/", $file)))),+]
    };
}

impl Template {
    /// Paths and contents. The first is the one to edit.
    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::CloudflareWorker => sample!("cloudflare-worker": "worker.js", "wrangler.toml", "README.md"),
            Self::AwsLambda => sample!("aws-lambda": "lambda_function.py", "template.yaml", "README.md"),
            Self::Digitalocean => sample!("digitalocean": "packages/botyard/bot.js", "project.yml", "README.md"),
            Self::Node => sample!("node": "bot.mjs", "Dockerfile", "README.md"),
            Self::Python => sample!("python": "bot.py", "Dockerfile", "README.md"),
            Self::PythonPolling => sample!("python-polling": "polling_bot.py", "README.md"),
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let files: Vec<_> = args.template.files().iter().map(|&(name, text)| (args.dir.join(name), text)).collect();
    for (path, _) in &files {
        ensure!(path.symlink_metadata().is_err(), "{} already exists: choose a new or empty folder", path.display());
    }
    for (path, text) in &files {
        create(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for (path, _) in &files {
        output::print(format!("Wrote {}", path.display()))?;
    }
    output::print(format!(
        "\nEdit the function marked EDIT THIS in {}. README.md says how to run it.",
        files[0].0.display()
    ))?;
    Ok(true)
}

fn create(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::File::create_new(path)?.write_all(text.as_bytes())?)
}
