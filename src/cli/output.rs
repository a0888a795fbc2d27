//! Results on standard output, progress on standard error.

use std::fmt::{self, Display};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::Usage;

/// The reader of standard output has gone, as `head` does. That is no failure.
#[derive(Debug)]
pub struct Closed;

impl Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

impl std::error::Error for Closed {}

pub fn write(bytes: &[u8]) -> Result<()> {
    match io::stdout().lock().write_all(bytes) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        written => Ok(written?),
    }
}

/// `println!` without its panic on a closed pipe.
pub fn print(line: impl Display) -> Result<()> {
    write(format!("{line}\n").as_bytes())
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(document)?)
}

/// Columns that hold figures are aligned right.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let is_figure = |cell: &String| {
        cell.trim_start_matches(['+', '-']).starts_with(|first: char| first.is_ascii_digit()) || cell == "-"
    };
    let figures: Vec<_> =
        (0..header.len()).map(|column| rows.iter().filter_map(|row| row.get(column)).all(is_figure)).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().copied()).add_rows(rows);
    for (column, _) in table.column_iter_mut().zip(figures).filter(|(_, figures)| *figures) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

/// A figure to `digits` decimals, or a dash where it is undefined.
pub fn figure(value: Option<f64>, digits: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.digits$}"))
}

/// Drawn only on a terminal.
pub fn progress_bar(total: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}").expect("the template is valid");
    ProgressBar::new(total).with_style(style)
}

pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Progress towards an unknown total, which clears itself.
pub fn counter(unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{pos} {msg} {elapsed}").expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_message(unit)
}

/// Refuses to write `target` if it is one of the `others` that the command reads or writes.
pub fn ensure_apart<'a>(
    flag: &str,
    target: Option<&PathBuf>,
    others: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    // A device, such as a terminal, can take both.
    let Some(target) = target.filter(|path| path.is_file() || !path.exists()) else { return Ok(()) };
    if others.into_iter().any(|other| real(other) == real(target)) {
        return Err(Usage(format!("{flag} would overwrite {}: give it a file of its own", target.display())).into());
    }
    Ok(())
}

pub fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    "))
}

/// Writes files into `folder` and gives their paths. If one of them exists already, it writes none.
pub fn create_files<'a>(folder: &Path, files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<Vec<PathBuf>> {
    let files: Vec<_> = files.map(|(name, content)| (folder.join(name), content)).collect();
    for (path, _) in &files {
        ensure!(path.symlink_metadata().is_err(), "{} already exists: choose a new or empty folder", path.display());
    }
    for (path, content) in &files {
        let create = || {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::File::create_new(path)?.write_all(content)
        };
        create().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}
