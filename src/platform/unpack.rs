//! Reads a file that may be compressed, as its extension says.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

/// Real games and positions shrink to about a tenth. A small file may unpack to `ALWAYS_ALLOWED` whatever its ratio.
const MAX_RATIO: u64 = 100;
const ALWAYS_ALLOWED: u64 = 256 << 20;

/// One of the files that a path holds. Only a zip archive has more than one.
pub struct Member<'a> {
    /// The path, and for an archive of several files also the name inside it.
    pub name: String,
    /// `None` for a file that lies in an archive beside the wanted ones, such as a licence.
    pub content: Option<&'a mut dyn BufRead>,
}

/// Gives `each` the files at `path` in order, unpacked as they are read, until it breaks. If an archive has files with
/// one of the `wanted` extensions, only those are unpacked.
pub fn for_each_member<B>(
    path: &Path,
    wanted: &[&str],
    mut each: impl FnMut(Member) -> ControlFlow<B>,
) -> io::Result<ControlFlow<B>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    let mut allowance = Allowance::new(ALWAYS_ALLOWED.max(metadata.len().saturating_mul(MAX_RATIO)));
    let name = path.display().to_string();
    let source: Box<dyn Read + '_> = match extension(path).as_str() {
        "gz" => Box::new(allowance.limit(MultiGzDecoder::new(file))),
        "zst" => Box::new(allowance.limit(zstd::Decoder::new(file)?)),
        "zip" => return for_each_in_zip(file, &name, wanted, &mut allowance, each),
        _ => Box::new(file),
    };
    Ok(each(Member { name, content: Some(&mut BufReader::new(source)) }))
}

/// What `for_each_member` reads, joined by empty lines. It stops soon after `max_bytes`, for the caller to refuse.
pub fn read_unpacked(path: &Path, wanted: &[&str], max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = for_each_member(path, wanted, |member| {
        let Some(content) = member.content else { return ControlFlow::Continue(()) };
        if !bytes.is_empty() {
            bytes.extend(b"\n\n");
        }
        let room = (max_bytes + 1).saturating_sub(bytes.len());
        content.take(room as u64).read_to_end(&mut bytes).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })?;
    read.break_value().map_or(Ok(bytes), Err)
}

fn for_each_in_zip<B>(
    file: File,
    path: &str,
    wanted: &[&str],
    allowance: &mut Allowance,
    mut each: impl FnMut(Member) -> ControlFlow<B>,
) -> io::Result<ControlFlow<B>> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(cannot_unpack)?;
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(cannot_unpack)?;
        // macOS adds hidden files to the archives that it makes.
        let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        files.extend(
            Some(entry.mangled_name().map_err(cannot_unpack)?)
                .filter(|path| entry.is_file() && !is_hidden(path))
                .map(|path| (index, path)),
        );
    }
    let is_wanted = |inner: &Path| wanted.contains(&extension(inner).as_str());
    let has_wanted = files.iter().any(|(_, inner)| is_wanted(inner));
    for (index, inner) in &files {
        let name = if files.len() == 1 {
            path.to_owned()
        } else {
            format!("{path}/{}", inner.to_string_lossy().escape_debug())
        };
        let flow = if has_wanted && !is_wanted(inner) {
            each(Member { name, content: None })
        } else {
            let content = allowance.limit(archive.by_index(*index).map_err(cannot_unpack)?);
            each(Member { name, content: Some(&mut BufReader::new(content)) })
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn cannot_unpack(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("it cannot be unpacked ({cause})"))
}

/// How much a file may still unpack to, over all its members.
struct Allowance {
    total: u64,
    used: u64,
}

struct Limited<'a, R> {
    unpacker: R,
    allowance: &'a mut Allowance,
}

impl Allowance {
    fn new(total: u64) -> Self {
        Self { total, used: 0 }
    }

    fn limit<R: Read>(&mut self, unpacker: R) -> Limited<'_, R> {
        Limited { unpacker, allowance: self }
    }
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.unpacker.read(buffer).map_err(cannot_unpack)?;
        self.allowance.used += length as u64;
        if self.allowance.used > self.allowance.total {
            return Err(io::Error::other(format!(
                "it unpacks to more than {} MiB and {MAX_RATIO} times its size: unpack it first if that is right",
                ALWAYS_ALLOWED >> 20
            )));
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_holds_over_all_members() {
        let mut allowance = Allowance::new(10);
        assert_eq!(io::copy(&mut allowance.limit(&b"123456"[..]), &mut io::sink()).unwrap(), 6);
        let error = io::copy(&mut allowance.limit(&b"123456"[..]), &mut io::sink()).unwrap_err();
        assert!(error.to_string().starts_with("it unpacks to more than 256 MiB and 100 times its size"));
    }
}
