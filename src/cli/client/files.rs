//! Files that commands send to a server.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::input;
use crate::game::{OPENING_EXTENSIONS, encoding};
use crate::platform::unpack::read_unpacked;

/// The largest request that a server accepts.
const MAX_BYTES: usize = 2 << 20;

fn read_whole(source: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    within_limit(bytes, path)
}

fn within_limit(bytes: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
    ensure!(bytes.len() <= MAX_BYTES, "{} is over the 2 MiB that a server takes: give a part", path.display());
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_whole(input::open(path)?, path)?).into_owned())
}

/// As `read_text`, for a file of openings, which may be compressed.
pub fn read_openings(path: &Path) -> Result<String> {
    let bytes = if path.as_os_str() == "-" {
        read_bytes(path)?
    } else {
        let read = read_unpacked(path, &OPENING_EXTENSIONS, MAX_BYTES);
        read.with_context(|| format!("cannot read {}", path.display()))?
    };
    if let Some(cause) = encoding::binary_format(&bytes) {
        bail!("cannot read {}: {cause}", path.display());
    }
    Ok(encoding::decode(&within_limit(bytes, path)?).into_owned())
}

/// As it is, for the server to decode. `-` is standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if path.as_os_str() == "-" {
        return read_whole(std::io::stdin(), path);
    }
    read_whole(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?, path)
}
