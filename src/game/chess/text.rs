//! Reads a text file character by character, with look-ahead, line numbers and any line ending.

use std::collections::VecDeque;
use std::io::{BufRead, ErrorKind, Read};

use crate::game::encoding::{Decoder, binary_format, decoder};

/// Stands for a character that could not be decoded. Among the moves of a Latin-1 or Windows-1252 file, that is a
/// no-break space, an ellipsis, a dash, a quotation mark, `×` or `½`.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// White space, or a character that may have been a no-break space.
pub fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == UNKNOWN
}

pub struct Text<R> {
    /// `None` after the end of the file or a failure.
    source: Option<Decoder<R>>,
    ahead: VecDeque<char>,
    after_cr: bool,
    last_two: [char; 2],
    line: usize,
    line_is_blank: bool,
    failure: Option<String>,
}

impl<R: BufRead> Text<R> {
    pub fn new(mut source: R) -> Self {
        let refusal = source
            .fill_buf()
            .map_or_else(|error| Some(error.to_string()), |head| binary_format(head).map(str::to_owned));
        Self {
            source: refusal.is_none().then(|| decoder(source)),
            ahead: VecDeque::new(),
            after_cr: false,
            last_two: ['\n'; 2],
            line: 1,
            line_is_blank: true,
            failure: refusal,
        }
    }

    /// The line number of the next character, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether only blanks come before the next character on its line.
    pub fn starts_line(&self) -> bool {
        self.line_is_blank
    }

    /// The two characters that were taken last, in order.
    pub fn last_two(&self) -> [char; 2] {
        self.last_two
    }

    /// Whether all that came before a failure has been taken.
    pub fn has_ended_early(&self) -> bool {
        self.ahead.is_empty() && self.failure.is_some()
    }

    /// Why the text ended early, if it did.
    pub fn failure(&mut self) -> Option<String> {
        self.failure.take()
    }

    pub fn peek(&mut self, distance: usize) -> Option<char> {
        while self.ahead.len() <= distance && self.source.is_some() {
            self.read_more();
        }
        self.ahead.get(distance).copied()
    }

    pub fn continues_with(&mut self, expected: &str) -> bool {
        expected.chars().enumerate().all(|(distance, letter)| self.peek(distance) == Some(letter))
    }

    pub fn take(&mut self) -> Option<char> {
        let letter = self.peek(0)?;
        self.ahead.pop_front();
        self.last_two = [self.last_two[1], letter];
        self.line += usize::from(letter == '\n');
        self.line_is_blank = letter == '\n' || (self.line_is_blank && is_blank(letter));
        Some(letter)
    }

    /// Takes characters for as long as they are `wanted`. Returns `None` if there were more than `limit`.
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

    fn read_more(&mut self) {
        // The decoder never splits a character between two reads of this size.
        let mut chunk = [0; 8192];
        let length = match self.source.as_mut().map_or(Ok(0), |source| source.read(&mut chunk)) {
            Ok(0) => return self.source = None,
            Ok(length) => length,
            Err(error) if error.kind() == ErrorKind::Interrupted => return,
            Err(error) => return self.fail(error.to_string()),
        };
        for letter in String::from_utf8_lossy(&chunk[..length]).chars() {
            match letter {
                '\0' => return self.fail("it is not a text file".to_owned()),
                // The byte-order mark of a concatenated file, a zero-width space, and DOS's end-of-file mark.
                '\u{feff}' | '\u{200b}' | '\u{1a}' => {}
                '\n' if self.after_cr => {}
                '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => self.ahead.push_back('\n'),
                _ => self.ahead.push_back(letter),
            }
            self.after_cr = letter == '\r';
        }
    }

    fn fail(&mut self, cause: String) {
        self.failure = Some(cause);
        self.source = None;
    }
}
