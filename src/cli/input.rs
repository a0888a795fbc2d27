//! Reads a stream of JSON objects, which may be one a line, pretty-printed or inside an array.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;

use crate::game::encoding::decoder;
use crate::protocol::Input;

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
/// What may stand between objects: an array's punctuation, white space, DOS's end-of-file mark, and the byte-order
/// mark of a concatenated file.
const SEPARATORS: &[u8] = b"[], \t\r\n\x1a\xef\xbb\xbf";

/// Opens a file and decodes it to UTF-8. `-` is standard input.
pub fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        ensure!(!path.is_dir(), "cannot read {}: it is a folder", path.display());
        Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?)
    };
    Ok(Box::new(BufReader::new(decoder(source))))
}

pub struct Document {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    json: serde_json::Result<Input>,
}

impl Document {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        match &self.json {
            Ok(json) => json.read().map_err(|cause| anyhow!("line {}: {cause}", self.line)),
            // serde_json counts lines from the start of the object, and has no way to leave them out of its message.
            Err(error) => {
                let (message, line, column) = (error.to_string(), error.line(), error.column());
                let cause = message.trim_end_matches(&format!(" at line {line} column {column}"));
                bail!("line {}: not valid JSON: {cause} at column {column}", self.line + line.saturating_sub(1))
            }
        }
    }
}

/// Iterates over the top-level objects of a file. An object with a syntax error is still returned, and fails to
/// parse. Any other error ends the iteration.
pub struct Documents(Option<Source>);

impl Documents {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(open(path)?))
    }

    fn new(reader: Box<dyn BufRead>) -> Self {
        Self(Some(Source { reader, line: 1, column: 0, last_byte: 0 }))
    }
}

impl Iterator for Documents {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.as_mut()?.next_document().inspect_err(|_| self.0 = None).transpose()
    }
}

/// A reader that knows its position in the file.
struct Source {
    reader: Box<dyn BufRead>,
    line: usize,
    /// How many bytes of this line have been read.
    column: usize,
    last_byte: u8,
}

impl Source {
    fn next_document(&mut self) -> Result<Option<Document>> {
        let Some(first) = self.skip_separators()? else { return Ok(None) };
        let (line, indent) = (self.line, self.column);
        ensure!(first == b'{', "line {line}: expected a JSON object, which starts with {{");
        let mut limited = self.by_ref().take(MAX_DOCUMENT_BYTES + 1);
        let Some(json) = serde_json::Deserializer::from_reader(&mut limited).into_iter().next() else {
            return Ok(None);
        };
        if let Err(error) = &json {
            ensure!(limited.limit() > 0, "line {line}: the JSON object is over {} MiB", MAX_DOCUMENT_BYTES >> 20);
            ensure!(!error.is_io(), "cannot read the input: {error}");
            ensure!(!error.is_eof() && !self.ran_past_object()?, "line {line}: the JSON object is cut short");
            // The next object starts no further to the right than this one did, while nested objects do.
            self.skip_until(|byte, column| byte == b'{' && column <= indent)?;
        }
        Ok(Some(Document { line, json }))
    }

    /// Whether the parser failed at the start of the next object, or at a line break just before it or before the end
    /// of the file.
    fn ran_past_object(&mut self) -> Result<bool> {
        Ok(match self.last_byte {
            b'{' => self.column == 1,
            b'\r' | b'\n' => matches!(self.skip_separators()?, None | Some(b'{')),
            _ => false,
        })
    }

    fn skip_separators(&mut self) -> Result<Option<u8>> {
        self.skip_until(|byte, _| !SEPARATORS.contains(&byte))
    }

    /// Skips to the first byte that is `wanted` in its column, and returns that byte without consuming it.
    fn skip_until(&mut self, wanted: impl Fn(u8, usize) -> bool) -> Result<Option<u8>> {
        loop {
            match self.reader.fill_buf().context("cannot read the input")?.first().copied() {
                Some(byte) if !wanted(byte, self.column) => self.read_exact(&mut [0])?,
                next => return Ok(next),
            }
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        for &byte in &buffer[..length] {
            (self.line, self.column) = if byte == b'\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
            self.last_byte = byte;
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each object as `line: JSON`, or its error.
    fn read(text: &str) -> Vec<String> {
        let describe = |document: Result<Document>| {
            let document = document?;
            anyhow::Ok(format!("{}: {}", document.line, document.parse::<serde_json::Value>()?))
        };
        let documents = Documents::new(Box::new(io::Cursor::new(text.to_owned())));
        documents.map(|document| describe(document).unwrap_or_else(|error| error.to_string())).collect()
    }

    #[test]
    fn objects_are_read_from_lines_arrays_and_concatenated_files() {
        let text = "{\"a\":\"}\"}{}\r\n\u{feff}[\n  {\n    \"b\": [{}]\n  },\n  {}\n]\n\x1a";
        assert_eq!(read(text), [r#"1: {"a":"}"}"#, "1: {}", r#"3: {"b":[{}]}"#, "6: {}"]);
    }

    #[test]
    fn a_syntax_error_costs_only_its_own_object() {
        assert_eq!(read("{\"a\":NaN,\"b\":{}}\n{}"), ["line 1: not valid JSON: expected value at column 6", "2: {}"]);
        let pretty = "[\n  {\n    \"a\": NaN,\n    \"b\": [\n      {}\n    ]\n  },\n  {}\n]";
        assert_eq!(read(pretty), ["line 3: not valid JSON: expected value at column 10", "8: {}"]);
    }

    #[test]
    fn other_errors_end_the_file() {
        for cut in ["{\"a\":[1", "{\"a\":\"x\n", "{\"a\":\"x\r\n{}", "{\"a\":[1\n{}"] {
            assert_eq!(read(&format!("{{}}\n{cut}")), ["1: {}", "line 2: the JSON object is cut short"], "{cut}");
        }
        assert_eq!(read("\n7 {}"), ["line 2: expected a JSON object, which starts with {"]);
        let large = format!("{{\"a\":\"{}\"}}\n{{}}", "x".repeat(16 << 20));
        assert_eq!(read(&large), ["line 1: the JSON object is over 16 MiB"]);
    }
}
