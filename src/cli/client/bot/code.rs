//! A bot's code on its way to and from a server.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::json;

use crate::cli::client::ServerArgs;
use crate::cli::{Usage, output};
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
}

/// The code goes as a zip, since a server takes more that way. It is the server that applies its own limits.
pub fn form(path: &Path) -> Result<CodeForm, Usage> {
    let code = Code::read(path, CodeLimits::of_upload(CodeLimits::LARGEST_UPLOAD_MIB)).map_err(Usage)?;
    Ok(CodeForm { files: vec![CodeFile::of(&File { path: "bot.zip".to_owned(), content: code.to_zip() })] })
}

pub async fn download(Args { name, dir, version }: Args, server: &ServerArgs) -> Result<()> {
    let request = server.logged_in()?.get(&["bots", &name, "code"]).with("version", version);
    let CodeView { files, .. } = request.send().await?.read()?;
    // The paths are checked again, since they come from another machine.
    let code = CodeForm { files }.into_files().and_then(Code::new).map_err(|cause| anyhow!(cause))?;
    let written = output::create_files(&dir, code.files().iter().map(|file| (&*file.path, &*file.content)))?;
    let text = format!("Wrote {} to {}.", output::count(written.len() as u64, "file", "files"), dir.display());
    server.print_message(json!({"files": written, "sha256": code.sha256()}), &text)
}
