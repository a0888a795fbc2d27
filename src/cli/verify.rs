//! `botyard verify`

use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use serde_json::json;

use super::games::{ScriptFiles, read_record};
use super::input::Documents;
use super::{Outcome, output};
use crate::protocol::verify;

#[derive(clap::Args)]
pub struct Args {
    /// Match records, as `play --record` and `export` write them; - reads standard input
    file: PathBuf,
    #[command(flatten)]
    _games: ScriptFiles,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (mut records, mut problems) = (0, Vec::new());
    for document in Documents::open(&args.file)? {
        records += 1;
        let checked = document.and_then(|document| {
            let record = read_record(&document)?;
            verify(&record).map_err(|cause| anyhow!("line {}: match {}: {cause}", document.line, record.id))
        });
        problems.extend(checked.err().map(|error| format!("{error:#}")));
    }
    ensure!(records > 0, "{} holds no match records", args.file.display());
    let valid = records - problems.len();
    if args.json {
        output::print_json(&json!({"records": records, "valid": valid, "problems": problems}))?;
    } else {
        problems.iter().for_each(|problem| eprintln!("error: {problem}"));
        output::print(format!("{valid} of {records} records are valid"))?;
    }
    Ok(problems.is_empty())
}
