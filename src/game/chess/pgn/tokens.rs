//! Splits PGN into tokens. Comments and annotation glyphs are dropped here.
//!
//! A character that could not be decoded separates tokens, unless the text around it shows that it was part of one:
//! a quotation mark in a tag, or the dash, `×` or `½` of a move or a result.

use std::io::BufRead;

use super::epd;
use super::main_line::{OPPOSITE_CASTLING, PIECE_SIGNS, is_spelled_like_a_move};
use crate::game::chess::text::{Text, UNKNOWN, is_blank};

const MAX_WORD_CHARS: usize = 255;
const MAX_TAG_CHARS: usize = 4096;
/// Words that mark en passant, a novelty or a diagram.
const ANNOTATIONS: [&str; 6] = ["e.p.", "e.p", "ep", "N", "TN", "D"];

pub enum Token {
    /// The name in lower case, and the value.
    Tag(String, String),
    /// A whole line that starts with a position; `None` if it is too long.
    PositionLine(Option<String>),
    /// The number of White's first move, which begins a game in a file without tags or results.
    FirstMove,
    /// Any other number with a dot after it.
    MoveNumber(u32),
    /// A number without a dot, which may be a move's, or a year or a count.
    Digits(String),
    /// It keeps an undecoded character that comes just before it.
    Word(String),
    Result,
    StartVariation,
    EndVariation,
    InvalidTag(String),
    Invalid(String),
    /// A comment that runs over a line's end and a second `{`. In a plain list of openings, it was never closed.
    RunawayComment {
        last_line: usize,
    },
    /// A comment after `;` that holds only moves.
    MovesInComment,
    /// A `|` or `/` on its own, which may part the cells of a table or the openings of a list.
    Divider,
}

/// The next token and its line.
pub fn next(text: &mut Text<impl BufRead>) -> Option<(usize, Token)> {
    loop {
        let follows_space = text.peek(0)?.is_whitespace();
        text.skip_while(|letter| letter.is_whitespace() || letter == ',');
        let (line, starts_line) = (text.line(), text.starts_line());
        let token = match text.peek(0)? {
            ';' | '%' | '#' if starts_line => skip_line(text),
            ';' => line_comment(text),
            '/' if starts_line && text.peek(1) == Some('/') => skip_line(text),
            '{' => comment(text),
            '[' => tag(text),
            '(' => take(text, 1, Some(Token::StartVariation)),
            ')' => take(text, 1, Some(Token::EndVariation)),
            '*' => take(text, 1, Some(Token::Result)),
            '$' | '}' | ']' => {
                text.take();
                text.skip_while(|letter| letter.is_ascii_digit());
                None
            }
            _ if is_undecoded_result(text, follows_space) => take(text, 3, Some(Token::Result)),
            UNKNOWN => take(text, 1, None),
            _ if starts_line && is_position_next(text) => {
                Some(Token::PositionLine(text.take_while(epd::MAX_LINE_CHARS, |letter| letter != '\n')))
            }
            _ => undecoded_castling(text).or_else(|| word(text, starts_line)),
        };
        if let Some(token) = token {
            return Some((line, token));
        }
    }
}

fn take(text: &mut Text<impl BufRead>, length: usize, token: Option<Token>) -> Option<Token> {
    for _ in 0..length {
        text.take();
    }
    token
}

fn is_position_next(text: &mut Text<impl BufRead>) -> bool {
    let head = (0..epd::HEAD_CHARS).map_while(|distance| text.peek(distance).filter(|&letter| letter != '\n'));
    epd::starts_with_position(&head.collect::<String>())
}

fn skip_line(text: &mut Text<impl BufRead>) -> Option<Token> {
    text.skip_while(|letter| letter != '\n');
    None
}

fn line_comment(text: &mut Text<impl BufRead>) -> Option<Token> {
    let comment = text.take_while(MAX_TAG_CHARS, |letter| letter != '\n')?;
    let mut words = comment.split([';', ',', ' ', '\t']).filter(|word| word.contains(char::is_alphabetic)).peekable();
    (words.peek().is_some() && words.all(is_spelled_like_a_move)).then_some(Token::MovesInComment)
}

/// A comment that is never closed ends at the next game's first tag, so that only one game is lost.
fn comment(text: &mut Text<impl BufRead>) -> Option<Token> {
    let (first_line, mut has_swallowed_another) = (text.line(), false);
    loop {
        match text.take() {
            Some('}') => return has_swallowed_another.then(|| Token::RunawayComment { last_line: text.line() }),
            Some('{') => has_swallowed_another |= text.line() > first_line,
            Some('\n') if text.continues_with("[Event \"") || text.continues_with("[Event \u{fffd}") => break,
            Some(_) => {}
            None => break,
        }
    }
    Some(Token::Invalid("a comment is never closed with }".to_owned()))
}

fn tag(text: &mut Text<impl BufRead>) -> Option<Token> {
    text.take();
    let is_quote = |letter| matches!(letter, '"' | '“' | '”');
    // Quotes inside a value are often not escaped, so only `"]` ends it.
    let (mut quotes, mut after_quote, mut escaped) = (0, false, false);
    let (mut previous, mut has_undecoded_quotes) = ('[', false);
    let inside = text.take_while(MAX_TAG_CHARS, |letter| {
        let ends = letter == '\n' || (letter == ']' && (quotes == 0 || (quotes > 1 && after_quote)));
        has_undecoded_quotes |= letter == UNKNOWN && previous == ' ' && quotes == 0;
        let quote = (is_quote(letter) || (letter == UNKNOWN && has_undecoded_quotes)) && !escaped;
        quotes += usize::from(quote);
        after_quote = quote || (after_quote && letter == ' ');
        escaped = letter == '\\' && !escaped;
        previous = letter;
        !ends
    });
    text.take();
    let Some(inside) = inside else {
        return Some(Token::InvalidTag(format!("a tag is over {MAX_TAG_CHARS} characters long")));
    };
    let inside = inside.trim_start_matches(is_blank).trim_end();
    let (name, value) = inside.split_once(|letter| is_blank(letter) || is_quote(letter))?;
    let value = value.replace(UNKNOWN, " ");
    let value = value.trim_end_matches(']').trim().trim_matches(is_quote);
    // `[%clk 0:01:00]` outside a comment is not a tag.
    name.starts_with(char::is_alphabetic).then(|| Token::Tag(name.to_ascii_lowercase(), value.trim().to_owned()))
}

fn word(text: &mut Text<impl BufRead>, starts_line: bool) -> Option<Token> {
    let is_dot = |letter| matches!(letter, '.' | '…');
    let digits =
        (0..8).take_while(|&distance| text.peek(distance).is_some_and(|letter| letter.is_ascii_digit())).count();
    if text.peek(digits).is_some_and(is_dot) {
        let number = text.take_while(digits, |letter| letter.is_ascii_digit());
        let dots = text.take_while(MAX_WORD_CHARS, |letter| is_dot(letter) || matches!(letter, ' ' | UNKNOWN));
        // An undecoded character is a no-break space in `1. e4`, but an ellipsis in `1. … e5`.
        let is_whites_move = dots.is_some_and(|dots| dots.trim() == "." || dots == ".\u{fffd}");
        return match number?.parse().ok()? {
            1 if is_whites_move => Some(Token::FirstMove),
            number => Some(Token::MoveNumber(number)),
        };
    }
    let touches_undecoded = text.last_two()[1] == UNKNOWN;
    let follows_undecoded = touches_undecoded || text.last_two() == [UNKNOWN, ' '];
    let mut word = String::new();
    loop {
        let Some(part) = text.take_while(MAX_WORD_CHARS.saturating_sub(word.len()), is_in_word) else {
            return Some(Token::Invalid(format!("a word is over {MAX_WORD_CHARS} characters long")));
        };
        word += &part.replace(['–', '—', '‑', '−'], "-");
        if !may_continue_move(&part, text) {
            break;
        }
        word.extend(text.take());
    }
    if word.chars().count() == 1
        && word.starts_with(|sign| PIECE_SIGNS.contains(sign))
        && text.peek(0) == Some(' ')
        && is_square_at(text, 1)
    {
        text.take();
        return Some(Token::Word(format!("{word} {}", text.take_while(MAX_WORD_CHARS, is_in_word)?)));
    }
    match word.as_str() {
        "1-0" | "0-1" | "1/2-1/2" | "1/2" | "½-½" | "1:0" | "0:1" | "½:½" => Some(Token::Result),
        "--" | "0000" => Some(Token::Word(word)),
        "|" | "/" if !starts_line => Some(Token::Divider),
        _ if ANNOTATIONS.contains(&word.as_str()) => None,
        _ if !word.contains(char::is_alphanumeric) => None,
        "1" if starts_line && text.peek(0) != Some(UNKNOWN) && text.peek(1).is_some_and(char::is_alphabetic) => {
            Some(Token::FirstMove)
        }
        // A lone digit may be a square whose file was typed as a Russian letter.
        _ if word.chars().all(|letter| letter.is_ascii_digit())
            && !(touches_undecoded && word.len() == 1 && text.peek(0) != Some(UNKNOWN)) =>
        {
            Some(Token::Digits(word))
        }
        _ if follows_undecoded => Some(Token::Word(format!("{UNKNOWN}{word}"))),
        _ => Some(Token::Word(word)),
    }
}

fn is_in_word(letter: char) -> bool {
    !is_blank(letter) && !",;{}[]()$*".contains(letter)
}

fn is_square_at(text: &mut Text<impl BufRead>, distance: usize) -> bool {
    matches!((text.peek(distance), text.peek(distance + 1)), (Some('a'..='h' | 'A'..='H'), Some('1'..='8')))
}

/// Whether an undecoded character and a square follow `part`, as in `Ng1–f3` or `e×d5`. Two moves with a no-break
/// space between them can look the same, so the word keeps that character and the position decides.
fn may_continue_move(part: &str, text: &mut Text<impl BufRead>) -> bool {
    if text.peek(0) != Some(UNKNOWN) {
        return false;
    }
    let may_start_move =
        part.len() <= 3 && part.starts_with(char::is_alphabetic) && (part == "N" || !ANNOTATIONS.contains(&part));
    may_start_move && is_square_at(text, 1) && !is_square_at(text, 3)
}

/// Whether `1–0`, `0–1`, `½-½` or `½–½` comes next, without its dash or its halves.
fn is_undecoded_result(text: &mut Text<impl BufRead>, follows_space: bool) -> bool {
    match [0, 1, 2, 3].map(|distance| text.peek(distance).unwrap_or('\n')) {
        ['1', UNKNOWN, '0', after] | ['0', UNKNOWN, '1', after] => after.is_whitespace() || after == '{',
        [UNKNOWN, '-' | ':', UNKNOWN, after] => after.is_whitespace() || after == '{',
        [UNKNOWN, UNKNOWN, UNKNOWN, '\n'] => follows_space,
        _ => false,
    }
}

/// Reads `O–O` or `O–O–O` without its dashes. Both sides may castle in a row with a no-break space between,
/// so the number of letters decides how many belong to this move.
fn undecoded_castling(text: &mut Text<impl BufRead>) -> Option<Token> {
    let is_in_run = |&index: &usize| {
        matches!(text.peek(2 * index), Some('O' | 'o' | '0'))
            && (index == 0 || text.peek(2 * index - 1) == Some(UNKNOWN))
    };
    match (0..6).take_while(is_in_run).count() {
        0 | 1 => None,
        2 | 4 => take(text, 3, Some(Token::Word("O-O".to_owned()))),
        3 | 6 => take(text, 5, Some(Token::Word("O-O-O".to_owned()))),
        _ => take(text, 9, Some(Token::Word(OPPOSITE_CASTLING.to_owned()))),
    }
}
