//! A line that starts with a position: EPD, FEN, or the words of UCI's `position` command. Moves may follow it.

use cozy_chess as cozy;

use super::MainLine;
use super::main_line::is_spelled_like_a_move;
use crate::game::chess::text::is_blank;
use crate::game::chess::{Variant, fen, repetition_key};

pub const MAX_LINE_CHARS: usize = 65_536;
/// Enough of a line to see whether it starts with a position.
pub const HEAD_CHARS: usize = 96;
const QUOTES: [char; 3] = ['"', '“', '”'];
/// Stands among the words for a quoted operand, whose content means nothing here.
const QUOTED: &str = "\"";
const RESULTS: [&str; 4] = ["1-0", "0-1", "1/2-1/2", "*"];

pub fn starts_with_position(head: &str) -> bool {
    let first = without_keywords(head.trim_start_matches(QUOTES)).split(is_blank).next().unwrap_or_default();
    first == "startpos" || (first.matches('/').count() >= 5 && !first.contains(':'))
}

fn without_keywords(record: &str) -> &str {
    ["position", "fen"].iter().fold(record, |record, keyword| match record.split_at_checked(keyword.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(keyword) && rest.starts_with([' ', '\t', ':']) => {
            rest.trim_start_matches([' ', '\t', ':'])
        }
        _ => record,
    })
}

pub fn read(line: usize, record: &str) -> Result<MainLine, String> {
    read_with(line, record, |text| fen::read(Variant::Chess960, text))
}

/// Of EPD's operations, only the move counters `hmvc` and `fmvn` are read.
pub fn read_with(
    line: usize,
    record: &str,
    read_fen: impl Fn(&str) -> Result<cozy::Board, String>,
) -> Result<MainLine, String> {
    // A spreadsheet puts the position itself in quotes.
    let unquoted = record.strip_prefix(QUOTES).map(|rest| rest.replacen(QUOTES, " ", 1));
    let words = words(without_keywords(unquoted.as_deref().unwrap_or(record)))?;
    let (start, rest) = match &words[..] {
        ["startpos", rest @ ..] => (cozy::Board::startpos(), rest),
        _ => {
            let (fen, rest) = split_off_fen(&words);
            (read_fen(&fen)?, rest)
        }
    };
    let moves = moves(rest);
    let play = |start: &cozy::Board| {
        let mut game = MainLine::new(line, start.clone(), true);
        moves.iter().try_for_each(|word| game.play_word(word)).map(|()| game)
    };
    play(&start).or_else(|cause| match play(&cozy::Board::startpos()) {
        // Lists of openings often show, after a position, the moves that led to it.
        Ok(game) if repetition_key(&game.end) == repetition_key(&start) => Ok(MainLine::new(line, start, true)),
        _ => Err(cause),
    })
}

/// Each semicolon is a word of its own.
fn words(record: &str) -> Result<Vec<&str>, String> {
    let is_gap = |letter| is_blank(letter) || letter == ',';
    let (mut words, mut rest) = (Vec::new(), record.trim_start_matches(is_gap));
    while !(rest.is_empty() || rest.starts_with('#') || rest.starts_with("//")) {
        let (word, after) = if let Some(text) = rest.strip_prefix(QUOTES) {
            (QUOTED, after_closing_quote(text).ok_or("a quote is never closed")?)
        } else {
            let end = rest.find(|letter| is_gap(letter) || letter == ';' || QUOTES.contains(&letter));
            rest.split_at(end.unwrap_or(rest.len()).max(1))
        };
        words.push(word);
        rest = after.trim_start_matches(is_gap);
    }
    Ok(words)
}

/// Quotes inside an operand are often not escaped, so one that touches a further word does not close it.
fn after_closing_quote(text: &str) -> Option<&str> {
    let afters = text.match_indices(QUOTES).map(|(at, quote)| (&text[..at], &text[at + quote.len()..]));
    let mut afters = afters.filter(|(_, after)| !after.starts_with(char::is_alphanumeric));
    let unescaped = afters.clone().find(|(inside, _)| !inside.ends_with('\\'));
    unescaped.or_else(|| afters.next()).map(|(_, after)| after)
}

/// The FEN with its move counters, wherever the line gives them, and the words after it.
fn split_off_fen<'a, 'b>(words: &'a [&'b str]) -> (String, &'a [&'b str]) {
    let is_field = |word: &&&str| ![";", "moves", QUOTED].contains(word);
    let is_number = |word: &&&str| word.bytes().all(|byte| byte.is_ascii_digit());
    let fields = words.iter().take(4).take_while(is_field).count();
    // A spreadsheet may part the counters from the rest with a semicolon.
    let counters: Vec<_> = words[fields..].iter().filter(|word| **word != ";").take(2).take_while(is_number).collect();
    let numbers = words[fields..].iter().take(2).take_while(is_number).count();
    let (mut fen, rest) = (words[..fields].to_vec(), &words[fields + numbers..]);
    if fields == 4 {
        let operand = |opcode| {
            let mut operations = rest.split(|word| [";", QUOTED].contains(word)).filter(|words| !is_comment(words));
            operations.find_map(|words| Some(words.windows(2).find(|pair| pair[0] == opcode)?[1]))
        };
        let counter = |place: usize, opcode| counters.get(place).map(|word| **word).or_else(|| operand(opcode));
        fen.extend([counter(0, "hmvc").unwrap_or("0"), counter(1, "fmvn").unwrap_or("1")]);
    }
    (fen.join(" ").replace(['–', '—'], "-"), rest)
}

/// Whether the opcode is `id`, or one of `c0` to `c9`.
fn is_comment(operation: &[&str]) -> bool {
    operation.first().is_some_and(|opcode| matches!(opcode.as_bytes(), b"id" | [b'c', b'0'..=b'9']))
}

/// The moves among the words after a position: those after `moves`, or those that stand by themselves.
fn moves<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut found = Vec::new();
    for (index, operation) in words.split(|word| *word == ";").enumerate() {
        let (is_named, operation) = match operation {
            [opcode, rest @ ..] if opcode.trim_end_matches(':').eq_ignore_ascii_case("moves") => (true, rest),
            _ => (false, operation),
        };
        let unnumbered = operation.iter().map(|word| without_move_number(word)).filter(|word| !word.is_empty());
        let words: Vec<_> = unnumbered.collect();
        // In `c1 1-0` the result is a comment's operand.
        let ends_in_result =
            words.last().is_some_and(|last| RESULTS.contains(last)) && !(is_comment(operation) && words.len() == 2);
        let words = &words[..words.len() - usize::from(ends_in_result)];
        // `c4` is both a move and the opcode of a comment.
        let may_be_a_comment = index > 0 || is_comment(operation);
        let is_move = |word: &&str| is_spelled_like_a_move(word) && !["c0", "c9"].contains(word);
        if is_named || words.iter().take(if may_be_a_comment { words.len() } else { 1 }).all(is_move) {
            found.extend(words);
        }
    }
    found
}

fn without_move_number(word: &str) -> &str {
    let rest = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let after_dots = rest.trim_start_matches(['.', '…']);
    if after_dots == rest || after_dots.starts_with(|letter| ('1'..='9').contains(&letter)) { word } else { after_dots }
}
