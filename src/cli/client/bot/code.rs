//! A bot's code on its way to and from a server.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::json;

use crate::cli::client::{ServerArgs, parse_id};
use crate::cli::{Usage, output};
use crate::client::Request;
use crate::code::{Code, CodeLimits, File};
use crate::service::bots::{CodeFile, CodeForm, CodeView};

#[derive(clap::Args)]
pub struct Args {
    /// The bot's name
    name: String,
    /// The folder to write; no file in it is overwritten
    dir: PathBuf,
    /// The version's number [default: the current one]
    #[arg(long, value_name = "N")]
    version: Option<u32>,
    /// The version that is entered in this contest; its organiser may download any entry
    #[arg(long, value_name = "ID", value_parser = parse_id)]
    contest: Option<String>,
}

/// The code goes as a zip, since a server takes more that way. It is the server that applies its own limits.
pub fn form(path: &Path) -> Result<CodeForm, Usage> {
    let code = Code::read(path, CodeLimits::of_upload(CodeLimits::LARGEST_UPLOAD_MIB)).map_err(Usage)?;
    Ok(CodeForm { files: vec![CodeFile::of(&File { path: "bot.zip".to_owned(), content: code.to_zip() })] })
}

pub async fn fetch(request: Request) -> Result<Code> {
    let CodeView { files, .. } = request.send().await?.read()?;
    // The paths are checked again, since they come from another machine.
    CodeForm { files }.into_files().and_then(Code::new).map_err(|cause| anyhow!(cause))
}

pub async fn download(Args { name, dir, version, contest }: Args, server: &ServerArgs) -> Result<()> {
    let code =
        fetch(server.logged_in()?.get(&["bots", &name, "code"]).with("version", version).with("contest", contest))
            .await?;
    let written = output::create_files(&dir, code.files().iter().map(|file| (&*file.path, &*file.content)))?;
    let text = format!("Wrote {} to {}.", output::count(written.len() as u64, "file", "files"), dir.display());
    server.print_message(json!({"files": written, "sha256": code.sha256()}), &text)
}
