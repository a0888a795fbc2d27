//! `botyard export`

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::{ServerArgs, parse_id, render, times};
use crate::cli::games;
use crate::cli::{Outcome, Usage, output};
use crate::client::{Download, Request};
use crate::game::GameId;
use crate::protocol::Timestamp;
use crate::protocol::text::excerpt;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub struct Args {
    /// This bot's matches
    #[arg(long, group = "source", value_name = "NAME")]
    bot: Option<String>,
    /// This tournament's matches
    #[arg(long, group = "source", value_name = "ID")]
    tournament: Option<String>,
    /// This contest's matches: its practice, its final and its benchmarks
    #[arg(long, group = "source", value_name = "ID", value_parser = parse_id)]
    contest: Option<String>,
    /// The matches of this game
    #[arg(long, group = "source", value_parser = games::on_server)]
    game: Option<GameId>,
    /// Only matches that began since this time, UTC day or while ago, as in 2027-01-31T18:00Z, 2027-01-31 or 7d
    #[arg(long, group = "source", value_name = "TIME", value_parser = times::past)]
    since: Option<Timestamp>,
    #[command(flatten)]
    file: FileArgs,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    /// A match record a line, as `verify` and `analyze` read them
    Jsonl,
    /// One document
    Json,
    /// A table for a spreadsheet
    Csv,
    /// For the chess games
    Pgn,
}

#[derive(clap::Args)]
pub(super) struct FileArgs {
    /// How to write it [default: by the file's extension, else jsonl for matches and csv for standings]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write CSV with a byte-order mark, without which Excel garbles all but Latin letters
    #[arg(long)]
    excel: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(args: Args) -> Outcome {
    let request = args.server.client()?.get(&["export"]);
    let request = request.with("bot", args.bot).with("tournament", args.tournament).with("game", args.game);
    let request = request.with("since", args.since).with("contest", args.contest);
    args.file.save(request, args.file.format(&args.server)?.unwrap_or(Format::Jsonl)).await?;
    Ok(true)
}

impl FileArgs {
    /// The format that the flags or the output file's extension ask for.
    pub fn format(&self, server: &ServerArgs) -> Result<Option<Format>, Usage> {
        match self.named_format(server)? {
            None | Some(Format::Csv) if self.excel => Ok(Some(Format::Csv)),
            Some(_) if self.excel => Err(Usage("--excel is only for CSV".to_owned())),
            named => Ok(named),
        }
    }

    fn named_format(&self, server: &ServerArgs) -> Result<Option<Format>, Usage> {
        match self.format {
            None | Some(Format::Json) if server.json => Ok(Some(Format::Json)),
            Some(_) if server.json => Err(Usage("--json is --format json: give only one".to_owned())),
            Some(given) => Ok(Some(given)),
            None => {
                let extension =
                    self.output.as_ref().and_then(|path| path.extension()).map(|text| text.to_string_lossy());
                let unknown = |text: &str| {
                    Usage(format!(
                        "botyard does not write .{text} files: use .csv, .json, .jsonl or .pgn, or give --format"
                    ))
                };
                extension.map(|text| Format::from_str(&text, true).map_err(|_| unknown(&text))).transpose()
            }
        }
    }

    pub async fn save(&self, request: Request, format: Format) -> Result<()> {
        let name = format.to_possible_value().map(|value| value.get_name().to_owned());
        save(request.with("format", name).with("excel", self.excel.then_some(true)), self.output.as_deref()).await
    }
}

/// Writes a text reply to a file, or without one to standard output.
pub(super) async fn save(request: Request, output: Option<&Path>) -> Result<()> {
    // The request goes first, so that an existing file is not emptied if the server refuses.
    let download = request.download().await?;
    let Some(path) = output.filter(|path| path.as_os_str() != "-") else {
        let print = if io::stdout().is_terminal() { print_without_controls } else { output::write };
        return copy(download, print).await.map(drop);
    };
    let failed = || format!("cannot write {}", path.display());
    let mut file = File::create(path).with_context(failed)?;
    let bytes = copy(download, |lines| file.write_all(lines).with_context(failed)).await?;
    render::print_notice(&format!("Wrote {bytes} bytes to {}", path.display()));
    Ok(())
}

fn print_without_controls(bytes: &[u8]) -> Result<()> {
    output::write(excerpt(&String::from_utf8_lossy(bytes), usize::MAX).as_bytes())
}

/// Writes whole lines only, so that no character is split between writes and a broken download leaves no partial
/// record. Returns the number of bytes.
async fn copy(mut download: Download, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<usize> {
    let (mut unwritten, mut bytes) = (Vec::new(), 0);
    while let Some(chunk) = download.chunk().await.context("the export is incomplete")? {
        bytes += chunk.len();
        let (lines, rest) = chunk.split_at(chunk.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        if !lines.is_empty() {
            unwritten.extend_from_slice(lines);
            write(&unwritten)?;
            unwritten.clear();
        }
        unwritten.extend_from_slice(rest);
    }
    write(&unwritten).map(|()| bytes)
}
