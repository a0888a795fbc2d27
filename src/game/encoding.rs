//! Turns bytes into text. A byte-order mark selects UTF-8 or UTF-16, and anything else is read as UTF-8. Bytes that
//! are not valid, such as the accented letters of a Latin-1 file, become U+FFFD.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub type Decoder<R> = DecodeReaderBytes<R, Vec<u8>>;

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The streaming form of [`decode`].
pub fn decoder<R: Read>(source: R) -> Decoder<R> {
    DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(source)
}

/// The first bytes of gzip, zip, zstd, bzip2, xz, 7z and RAR files.
const ARCHIVE_SIGNATURES: [&[u8]; 7] =
    [b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a"];

/// Names a kind of file that people give in place of text, and says what to do.
pub fn binary_format(head: &[u8]) -> Option<&'static str> {
    if ARCHIVE_SIGNATURES.iter().any(|signature| head.starts_with(signature)) {
        return Some("it is compressed: unpack it first, or give it as a file whose name ends in .gz, .zst or .zip");
    }
    if head.get(257..262) == Some(b"ustar") {
        return Some("it is a tar archive: unpack it first");
    }
    // Polyglot has no signature. Its entries of 16 bytes are sorted by their first 8, and their last 4 are rarely used.
    let entries = || head.chunks_exact(16).take(64);
    (entries().is_sorted_by_key(|entry| &entry[..8]) && entries().any(|entry| entry[12..] == [0; 4])).then_some(
        "it is a Polyglot book, which botyard does not read: use the PGN games that it was made from, \
         with --openings or `botyard book build`",
    )
}
