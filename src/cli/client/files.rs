//! Files that commands send to a server.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::cli::input;

/// The largest request that a server accepts.
const MAX_BYTES: usize = 2 << 20;

fn read_whole(source: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() <= MAX_BYTES, "{} is over the 2 MiB that a server takes: give a part", path.display());
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_whole(input::open(path)?, path)?).into_owned())
}

/// As it is, for the server to decode. `-` is standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if path.as_os_str() == "-" {
        return read_whole(std::io::stdin(), path);
    }
    read_whole(std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?, path)
}
