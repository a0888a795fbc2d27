//! PGN cut into tokens. Comments, glyphs and most move numbers end here.

use std::io::BufRead;

use crate::game::chess::text::Text;

pub const MAX_WORD: usize = 255;
pub const MAX_TAG: usize = 4096;

pub enum Token {
    Tag(String, String),
    /// `1.` at the start of a line, which begins a game in a list without tags or results.
    FirstMove,
    Word(String),
    Result,
    Open,
    Close,
    /// A tag that cannot be read.
    BrokenTag(String),
    Broken(String),
}

/// The next token and its line.
pub fn next(text: &mut Text<impl BufRead>) -> Option<(usize, Token)> {
    loop {
        text.skip_while(|letter| letter.is_whitespace() || letter == ',');
        let (line, starts_line) = (text.line(), text.starts_line());
        let token = match text.peek(0)? {
            ';' => skip_line(text),
            '%' | '#' if starts_line => skip_line(text),
            '{' => comment(text),
            '[' => tag(text),
            '(' => text.take().map(|_| Token::Open),
            ')' => text.take().map(|_| Token::Close),
            '*' => text.take().map(|_| Token::Result),
            '$' | '}' | ']' => {
                text.take();
                text.skip_while(|letter| letter.is_ascii_digit());
                None
            }
            _ => word(text, starts_line),
        };
        if let Some(token) = token {
            return Some((line, token));
        }
    }
}

fn skip_line(text: &mut Text<impl BufRead>) -> Option<Token> {
    text.skip_while(|letter| letter != '\n');
    None
}

/// A comment that is never closed ends at the next game, so that it costs only its own.
fn comment(text: &mut Text<impl BufRead>) -> Option<Token> {
    loop {
        match text.take() {
            Some('}') => return None,
            Some('\n') if text.continues_with("[Event \"") => break,
            Some(_) => {}
            None => break,
        }
    }
    Some(Token::Broken("a comment is never closed with }".to_owned()))
}

fn tag(text: &mut Text<impl BufRead>) -> Option<Token> {
    text.take();
    let is_quote = |letter| matches!(letter, '"' | '“' | '”');
    // Quotes inside a value are often not escaped, so only `"]` ends it.
    let (mut quotes, mut after_quote, mut escaped) = (0, false, false);
    let inside = text.take_while(MAX_TAG, |letter| {
        let ends = letter == '\n' || (letter == ']' && (quotes == 0 || (quotes > 1 && after_quote)));
        let quote = is_quote(letter) && !escaped;
        quotes += usize::from(quote);
        after_quote = quote || (after_quote && letter == ' ');
        escaped = letter == '\\' && !escaped;
        !ends
    });
    text.take();
    let Some(inside) = inside else {
        return Some(Token::BrokenTag(format!("a tag is over {MAX_TAG} characters long")));
    };
    let (name, value) = inside.trim().split_once(|letter: char| letter.is_whitespace() || is_quote(letter))?;
    let value = value.trim_end_matches(']').trim().trim_matches(is_quote);
    // `[%clk 0:01:00]` outside a comment is no tag.
    name.starts_with(char::is_alphabetic).then(|| Token::Tag(name.to_ascii_lowercase(), value.trim().to_owned()))
}

fn word(text: &mut Text<impl BufRead>, starts_line: bool) -> Option<Token> {
    let is_dot = |letter| matches!(letter, '.' | '…');
    let digits =
        (0..8).take_while(|&distance| text.peek(distance).is_some_and(|letter| letter.is_ascii_digit())).count();
    if text.peek(digits).is_some_and(is_dot) {
        let number = text.take_while(digits, |letter| letter.is_ascii_digit());
        let dots = text.take_while(MAX_WORD, |letter| is_dot(letter) || letter == ' ');
        let is_first = number.as_deref() == Some("1") && dots.is_some_and(|dots| dots.trim() == ".");
        return (is_first && starts_line).then_some(Token::FirstMove);
    }
    let word = text.take_while(MAX_WORD, |letter| !letter.is_whitespace() && !",;{}[]()$*".contains(letter));
    let Some(word) = word else { return Some(Token::Broken(format!("a word is over {MAX_WORD} characters long"))) };
    let word = word.replace(['–', '—', '‑', '−'], "-");
    match word.as_str() {
        "1-0" | "0-1" | "1/2-1/2" | "1/2" | "½-½" | "1:0" | "0:1" | "½:½" => Some(Token::Result),
        "--" | "0000" => Some(Token::Word(word)),
        // En passant, a novelty, a diagram.
        "e.p." | "e.p" | "ep" | "N" | "TN" | "D" => None,
        _ if word.chars().all(|letter| letter.is_ascii_digit()) || !word.contains(char::is_alphanumeric) => None,
        _ => Some(Token::Word(word)),
    }
}
