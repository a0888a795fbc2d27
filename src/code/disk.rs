//! Reads a bot from this machine's disk.

use std::fs;
use std::path::Path;

use super::bundle::is_named_bot;
use super::files::{CodeLimits, File};
use super::paths::{is_clutter, link_refused};
use super::{Code, Language, archive};
use crate::protocol::text;

struct Reader<'a> {
    folder: &'a Path,
    limits: CodeLimits,
    files: Vec<File>,
    bytes: u64,
}

impl Code {
    /// Whether a player on the command line is meant as a path, even if nothing is there. `example.com/bot.py` is a URL.
    pub fn is_meant_by(text: &str) -> bool {
        let host = text.split_once('/').map_or("", |(first, _)| first);
        let starts_with_a_host =
            (host.trim_matches('.').contains(['.', ':']) || host == "localhost") && !Path::new(host).exists();
        Path::new(text).exists() || !starts_with_a_host && (Language::of_file(text).is_some() || archive::is_zip(text))
    }

    /// A folder or a zip is read whole. `bot.js` or `bot.py` brings the modules beside it that it imports.
    pub fn read(path: &Path, limits: CodeLimits) -> Result<Self, String> {
        let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
        if metadata.is_dir() {
            let mut reader = Reader { folder: path, limits, files: Vec::new(), bytes: 0 };
            reader.add_folder("")?;
            return Self::new(reader.files);
        }
        if !metadata.is_file() {
            return Err(format!("{} is neither a file nor a folder", path.display()));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut reader = Reader { folder: path.parent().unwrap_or(path), limits, files: Vec::new(), bytes: 0 };
        reader.add_file(&name, metadata.len())?;
        if archive::is_zip(&name) {
            return Self::from_upload(reader.files, limits);
        }
        if is_named_bot(&name) {
            reader.add_imports()?;
        }
        Self::new(reader.files)
    }
}

fn unreadable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

impl Reader<'_> {
    fn add_file(&mut self, path: &str, size: u64) -> Result<(), String> {
        self.bytes += size;
        self.limits.check_unpacked(self.files.len() + 1, self.bytes)?;
        let whole_path = self.folder.join(path);
        let content = fs::read(&whole_path).map_err(|error| unreadable(&whole_path, &error))?;
        self.files.push(File { path: path.to_owned(), content });
        Ok(())
    }

    /// `prefix` is empty or ends in a slash.
    fn add_folder(&mut self, prefix: &str) -> Result<(), String> {
        let folder = self.folder.join(prefix);
        for entry in fs::read_dir(&folder).map_err(|error| unreadable(&folder, &error))? {
            let name = entry.map_err(|error| unreadable(&folder, &error))?.file_name();
            self.add(&format!("{prefix}{}", name.to_string_lossy()))?;
        }
        Ok(())
    }

    fn add(&mut self, path: &str) -> Result<(), String> {
        let whole_path = self.folder.join(path);
        let is_virtual_environment = whole_path.join("pyvenv.cfg").exists();
        if is_clutter(path) || is_virtual_environment || self.files.iter().any(|file| file.path == path) {
            return Ok(());
        }
        match fs::symlink_metadata(&whole_path).map_err(|error| unreadable(&whole_path, &error))? {
            metadata if metadata.is_symlink() => Err(link_refused(path)),
            metadata if metadata.is_dir() => self.add_folder(&format!("{path}/")),
            metadata if metadata.is_file() => self.add_file(path, metadata.len()),
            _ => Ok(()),
        }
    }

    /// Adds the files and folders at the top that any file so far imports.
    fn add_imports(&mut self) -> Result<(), String> {
        let mut scanned = 0;
        while let Some(file) = self.files.get(scanned) {
            for name in imported_names(file) {
                if !name.is_empty() && self.folder.join(&name).exists() {
                    self.add(&name)?;
                }
            }
            scanned += 1;
        }
        Ok(())
    }
}

/// What the file's imports would be called if they lay beside it.
fn imported_names(file: &File) -> Vec<String> {
    let source = text::decode(&file.content);
    let (modules, extension): (Vec<&str>, _) = match Language::of_file(&file.path) {
        Some(Language::Python) => (source.lines().flat_map(python_imports).collect(), "py"),
        Some(Language::JavaScript) => {
            let relative = source.split(['"', '\'']).filter_map(|quoted| quoted.strip_prefix("./"));
            (relative.filter_map(|path| path.split('/').next()).collect(), "js")
        }
        Some(Language::WebAssembly) | None => return Vec::new(),
    };
    modules.into_iter().flat_map(|module| [module.to_owned(), format!("{module}.{extension}")]).collect()
}

fn python_imports(line: &str) -> Vec<&str> {
    let modules = match line.trim().split_once(' ') {
        Some(("import", list)) => list.split(',').collect(),
        Some(("from", rest)) => vec![rest],
        _ => Vec::new(),
    };
    let is_outside_a_name = |letter: char| !letter.is_alphanumeric() && letter != '_';
    modules.into_iter().filter_map(|module| module.trim().split(is_outside_a_name).next()).collect()
}
