//! Reads and writes zip files.

use std::io::{Cursor, Read, Write};

use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::files::{CodeLimits, File};
use super::paths::{is_clutter, link_refused, normalised};

pub fn is_zip(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".zip")
}

pub fn unpack(zip: &File, limits: CodeLimits) -> Result<Vec<File>, String> {
    let unreadable = |error: ZipError| format!("{} cannot be read as a zip: {error}", zip.path);
    let mut archive = ZipArchive::new(Cursor::new(&zip.content)).map_err(unreadable)?;
    let (mut files, mut bytes) = (Vec::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(unreadable)?;
        if entry.is_dir() {
            continue;
        }
        let path = normalised(&entry.name().map_err(unreadable)?)?;
        if is_clutter(&path) {
            continue;
        }
        if entry.is_symlink() {
            return Err(link_refused(&path));
        }
        // The size that a zip states may be a lie, so the bytes are counted as they come.
        let (mut content, room) = (Vec::new(), limits.unpacked_bytes - bytes);
        entry.take(room + 1).read_to_end(&mut content).map_err(|error| unreadable(error.into()))?;
        bytes += content.len() as u64;
        files.push(File { path, content });
        limits.check_unpacked(files.len(), bytes)?;
    }
    Ok(files)
}

pub fn pack(files: &[File]) -> Vec<u8> {
    let write = || -> ZipResult<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for file in files {
            zip.start_file(&file.path, SimpleFileOptions::default())?;
            zip.write_all(&file.content)?;
        }
        Ok(zip.finish()?.into_inner())
    };
    write().expect("the paths are distinct, and writing to memory cannot fail")
}
