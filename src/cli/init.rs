//! `botyard init`

use std::path::PathBuf;

use super::{Outcome, output};
use crate::code::Template;

#[derive(clap::Args)]
pub struct Args {
    /// Where the bot will run
    #[arg(ignore_case = true)]
    template: Name,
    /// The folder to write; no file in it is overwritten
    dir: PathBuf,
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
    let files = args.template.template().files.iter().map(|&(name, text)| (name, text.as_bytes()));
    let written = output::create_files(&args.dir, files)?;
    for path in &written {
        output::print(format!("Wrote {}", path.display()))?;
    }
    output::print(format!(
        "\nEdit the function marked EDIT THIS in {}. README.md says how to run it.",
        written[0].display()
    ))?;
    Ok(true)
}
