//! A bot's files once they are checked: their paths are safe, and one of them is the entry point.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::files::{CodeLimits, File};
use super::paths::{is_clutter, normalised};
use super::{Language, archive};
use crate::protocol::text;

const ENTRY_POINTS: &str = "bot.js, bot.py or bot.wasm";

#[derive(Debug)]
pub struct Code {
    /// In order of path.
    files: Vec<File>,
    /// Of each file.
    hashes: Vec<String>,
    entry: String,
    language: Language,
}

impl Code {
    /// `files` are the bot's own, or one zip of them.
    pub fn from_upload(files: Vec<File>, limits: CodeLimits) -> Result<Self, String> {
        let bytes = files.iter().map(|file| file.content.len() as u64).sum();
        limits.check_upload(bytes)?;
        limits.check_unpacked(files.len(), bytes)?;
        match &files[..] {
            [only] if archive::is_zip(&only.path) => Self::new(archive::unpack(only, limits)?),
            _ => Self::new(files),
        }
    }

    pub fn new(mut files: Vec<File>) -> Result<Self, String> {
        for file in &mut files {
            file.path = normalised(&file.path)?;
        }
        files.retain(|file| !is_clutter(&file.path));
        while let Some(folder) = common_folder(&files) {
            files.iter_mut().for_each(|file| _ = file.path.drain(..folder.len()));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        check_distinct(&files)?;
        let (entry, language) = entry_point(&files)?;
        check_content(entry, language)?;
        let hashes = files.iter().map(|file| hex::encode(Sha256::digest(&file.content))).collect();
        Ok(Self { entry: entry.path.clone(), language, hashes, files })
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn file_hashes(&self) -> &[String] {
        &self.hashes
    }

    pub fn entry(&self) -> &str {
        &self.entry
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Of a single file, its own. Of several, that of the lines that `sha256sum` prints for them in order of path.
    pub fn sha256(&self) -> String {
        if let [only] = &self.hashes[..] {
            return only.clone();
        }
        let lines = self.hashes.iter().zip(&self.files).map(|(hash, file)| format!("{hash}  {}\n", file.path));
        hex::encode(Sha256::digest(lines.collect::<String>()))
    }

    pub fn to_zip(&self) -> Vec<u8> {
        archive::pack(&self.files)
    }
}

/// The top folder, with its slash, if it holds every file.
fn common_folder(files: &[File]) -> Option<String> {
    let folder = format!("{}/", files.first()?.path.split_once('/')?.0);
    files.iter().all(|file| file.path.starts_with(&folder)).then_some(folder)
}

fn check_distinct(files: &[File]) -> Result<(), String> {
    let mut taken: BTreeSet<&str> =
        files.iter().flat_map(|file| file.path.match_indices('/').map(|(end, _)| &file.path[..end])).collect();
    match files.iter().find(|file| !taken.insert(&file.path)) {
        Some(file) => Err(format!("two things have the path {}", file.path)),
        None => Ok(()),
    }
}

pub(super) fn is_named_bot(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, _)| stem.eq_ignore_ascii_case("bot"))
}

/// The file at the top that is named `bot`, or else the only file of code there.
fn entry_point(files: &[File]) -> Result<(&File, Language), String> {
    let top = || files.iter().filter(|file| !file.path.contains('/'));
    let mut found: Vec<_> = top().filter_map(|file| Some((file, Language::of_file(&file.path)?))).collect();
    if found.iter().any(|(file, _)| is_named_bot(&file.path)) {
        found.retain(|(file, _)| is_named_bot(&file.path));
    }
    match (&found[..], files) {
        ([only], _) => Ok(*only),
        ([], []) => Err(format!("there are no files: give {ENTRY_POINTS}")),
        ([], [only]) => Err(format!("{} is not a .js, .py, .wasm or .zip file{}", only.path, advice_on(&only.path))),
        ([], _) => {
            let advice = top().map(|file| advice_on(&file.path)).find(|advice| !advice.is_empty());
            Err(format!("there is no {ENTRY_POINTS} at the top of the folder{}", advice.unwrap_or_default()))
        }
        ([(first, _), (second, _), ..], _) => Err(format!(
            "both {} and {} could be the bot: exactly one file at the top must be {ENTRY_POINTS}",
            first.path, second.path
        )),
    }
}

fn advice_on(path: &str) -> &'static str {
    match path.to_ascii_lowercase().rsplit_once('.') {
        Some((rest, "txt")) if Language::of_file(rest).is_some() => ". An editor added .txt to the name: remove that",
        Some((_, "c" | "cc" | "cpp" | "rs" | "go" | "zig" | "wat")) => ". Compile it to WebAssembly first",
        Some((_, "ts")) => ". Compile TypeScript to JavaScript first",
        Some((_, "ipynb")) => ". Export the notebook as a .py file",
        _ => "",
    }
}

fn check_content(entry: &File, language: Language) -> Result<(), String> {
    let fits = match language {
        Language::WebAssembly => entry.content.starts_with(b"\0asm"),
        Language::JavaScript | Language::Python => !text::decode(&entry.content).contains('\0'),
    };
    if fits { Ok(()) } else { Err(format!("{} does not hold {language}, although its name says so", entry.path)) }
}
