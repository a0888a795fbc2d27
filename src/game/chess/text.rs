//! The characters of a file as people save it: UTF-8, Latin-1 or a mix of the two, or UTF-16 after
//! a byte-order mark, with any line ending.

use std::collections::VecDeque;
use std::io::{BufRead, ErrorKind};

const ARCHIVES: [&[u8]; 4] = [b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"BZh9"];

pub struct Text<R> {
    source: R,
    bytes: VecDeque<u8>,
    ahead: VecDeque<char>,
    utf16: Option<fn([u8; 2]) -> u16>,
    after_cr: bool,
    line: usize,
    line_is_blank: bool,
    failure: Option<String>,
    ended: bool,
}

impl<R: BufRead> Text<R> {
    pub fn new(source: R) -> Self {
        let mut text = Self {
            source,
            bytes: VecDeque::new(),
            ahead: VecDeque::new(),
            utf16: None,
            after_cr: false,
            line: 1,
            line_is_blank: true,
            failure: None,
            ended: false,
        };
        let head: Vec<_> = (0..4).filter_map(|index| text.byte(index)).collect();
        match head[..] {
            [0xff, 0xfe, ..] => text.utf16 = Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] => text.utf16 = Some(u16::from_be_bytes),
            _ if ARCHIVES.iter().any(|magic| head.starts_with(magic)) => {
                text.fail("it is compressed: unpack it first".to_owned());
            }
            _ => {}
        }
        text
    }

    /// The line of the next character, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether only white space comes before the next character on its line.
    pub fn starts_line(&self) -> bool {
        self.line_is_blank
    }

    /// Why the text ended early, once it has.
    pub fn failure(&mut self) -> Option<String> {
        self.failure.take()
    }

    pub fn peek(&mut self, distance: usize) -> Option<char> {
        while self.ahead.len() <= distance {
            let letter = self.decode()?;
            match letter {
                '\0' => self.fail("it is not a text file".to_owned()),
                '\u{feff}' | '\u{200b}' | '\u{1a}' => {}
                '\n' if self.after_cr => {}
                '\r' => self.ahead.push_back('\n'),
                _ => self.ahead.push_back(letter),
            }
            self.after_cr = letter == '\r';
        }
        Some(self.ahead[distance])
    }

    pub fn continues_with(&mut self, expected: &str) -> bool {
        expected.chars().enumerate().all(|(distance, letter)| self.peek(distance) == Some(letter))
    }

    pub fn take(&mut self) -> Option<char> {
        let letter = self.peek(0)?;
        self.ahead.pop_front();
        self.line += usize::from(letter == '\n');
        self.line_is_blank = letter == '\n' || (self.line_is_blank && letter.is_whitespace());
        Some(letter)
    }

    /// Takes all the characters that are `wanted`. `None` if they are more than `limit`.
    pub fn take_while(&mut self, limit: usize, mut wanted: impl FnMut(char) -> bool) -> Option<String> {
        let (mut taken, mut count) = (String::new(), 0);
        while let Some(letter) = self.peek(0).filter(|&letter| wanted(letter)) {
            self.take();
            count += 1;
            if count <= limit {
                taken.push(letter);
            }
        }
        (count <= limit).then_some(taken)
    }

    pub fn skip_while(&mut self, wanted: impl FnMut(char) -> bool) {
        self.take_while(0, wanted);
    }

    fn decode(&mut self) -> Option<char> {
        let first = self.byte(0)?;
        let (letter, length) = match self.utf16 {
            Some(unit) => (char::from_u32(unit([first, self.byte(1)?]).into()).unwrap_or('\u{fffd}'), 2),
            None if first.is_ascii() => (char::from(first), 1),
            None => {
                let length = first.leading_ones() as usize;
                let sequence: Vec<_> = (0..length).filter_map(|index| self.byte(index)).collect();
                let letter = str::from_utf8(&sequence).ok().and_then(|text| text.chars().next());
                letter.map_or((windows_1252(first), 1), |letter| (letter, length))
            }
        };
        self.bytes.drain(..length.min(self.bytes.len()));
        Some(letter)
    }

    fn byte(&mut self, index: usize) -> Option<u8> {
        while self.bytes.len() <= index && !self.ended {
            match self.source.fill_buf() {
                Ok(chunk) => {
                    let length = chunk.len().min(8192);
                    self.bytes.extend(&chunk[..length]);
                    self.source.consume(length);
                    self.ended = length == 0;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.fail(error.to_string()),
            }
        }
        self.bytes.get(index).copied()
    }

    fn fail(&mut self, cause: String) {
        self.failure = Some(cause);
        self.ended = true;
        self.bytes.clear();
    }
}

/// Latin-1, with the punctuation that word processors put into moves.
fn windows_1252(byte: u8) -> char {
    match byte {
        0x85 => '…',
        0x93 | 0x94 => '"',
        0x96 | 0x97 => '–',
        _ => char::from(byte),
    }
}
