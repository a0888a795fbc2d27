//! Opening books: positions, each with weighted moves. A book is a text file:
//!
//! ```text
//! botyard-book 1
//! rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - ; e2e4 12, d2d4 9
//! ```

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::sync::{Arc, LazyLock};

use cozy_chess::{self as cozy, Color};

use crate::game::Uci;
use crate::game::chess::pgn::{MainLine, Reader};
use crate::game::chess::text::Text;
use crate::game::chess::{fen, uci};
use crate::game::encoding::binary_format;

const MAGIC: &str = "botyard-book";
const VERSION: u32 = 1;
pub const MAX_POSITIONS: usize = 2_000_000;
const MAX_LINE: usize = 4096;

pub static DEFAULT: LazyLock<Arc<Book>> = LazyLock::new(|| {
    let mut book = Book::default();
    let mut text = Text::new(include_str!("book.pgn").as_bytes());
    for line in Reader::new(&mut text, cozy::Board::startpos()) {
        book.add(&line.expect("book.pgn has only legal moves"), None, usize::MAX);
    }
    Arc::new(book)
});

/// Positions are keyed by their FEN without the move counters, so that different move orders find the same entry.
#[derive(Default)]
pub struct Book(BTreeMap<String, Vec<(Uci, u32)>>);

impl Book {
    /// Adds 1 to the weight of each move in a game's first `plies`, or only of the moves of `side` if that is given.
    /// Returns false if a position was left out because the book is full.
    pub fn add(&mut self, game: &MainLine, side: Option<Color>, plies: usize) -> bool {
        let mut position = game.start.clone();
        // Reading stops at a null move, since the positions after it cannot arise in a match.
        for chosen in game.moves.iter().take(plies).map_while(|chosen| *chosen) {
            let wanted = side.is_none_or(|side| side == position.side_to_move());
            if wanted && !self.add_weight(key(&position), uci::write(&position, chosen, true), 1) {
                return false;
            }
            position.play_unchecked(chosen);
        }
        true
    }

    fn add_weight(&mut self, key: String, chosen: Uci, weight: u32) -> bool {
        if self.0.len() >= MAX_POSITIONS && !self.0.contains_key(&key) {
            return false;
        }
        let moves = self.0.entry(key).or_insert_with(|| Vec::with_capacity(1));
        match moves.iter_mut().find(|(known, _)| *known == chosen) {
            Some((_, total)) => *total = total.saturating_add(weight),
            None => moves.push((chosen, weight)),
        }
        true
    }

    pub fn drop_lighter_than(&mut self, least: u32) {
        self.0.retain(|_, moves| {
            moves.retain(|&(_, weight)| weight >= least);
            !moves.is_empty()
        });
    }

    pub fn positions(&self) -> usize {
        self.0.len()
    }

    /// The index of one of `offered`, drawn by weight.
    pub fn pick(&self, position: &cozy::Board, offered: &[cozy::Move], entropy: u64) -> Option<usize> {
        let mut total = 0;
        let playable = self.0.get(&key(position))?.iter().filter_map(|&(spelled, weight)| {
            let chosen = uci::read(position, spelled)?;
            let index = offered.iter().position(|&other| other == chosen)?;
            total += u64::from(weight);
            Some((index, total))
        });
        let playable: Vec<_> = playable.collect();
        let drawn = entropy.checked_rem(total)?;
        playable.into_iter().find(|&(_, so_far)| drawn < so_far).map(|(index, _)| index)
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{MAGIC} {VERSION}\n");
        for (key, moves) in &self.0 {
            let mut moves = moves.clone();
            moves.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
            let moves: Vec<_> = moves.iter().map(|(chosen, weight)| format!("{chosen} {weight}")).collect();
            let _ = writeln!(text, "{key} ; {}", moves.join(", "));
        }
        text
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if let Some(cause) = binary_format(bytes) {
            return Err(cause.to_owned());
        }
        let mut text = Text::new(bytes);
        let mut lines = std::iter::from_fn(|| {
            text.skip_while(char::is_whitespace);
            text.peek(0)?;
            Some((text.line(), text.take_while(MAX_LINE, |letter| letter != '\n')))
        });
        let header = lines.next().and_then(|(_, line)| line).unwrap_or_default();
        match header.strip_prefix(MAGIC).and_then(|version| version.trim().parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(other) => return Err(format!("the book has format {other}, and this botyard reads format {VERSION}")),
            None => return Err("this is not an opening book: make one from PGN with `botyard book build`".to_owned()),
        }
        let mut book = Self::default();
        for (number, line) in lines {
            let line = line.ok_or_else(|| format!("it is over {MAX_LINE} characters long"));
            line.and_then(|line| book.parse_line(&line)).map_err(|cause| format!("line {number}: {cause}"))?;
        }
        text.failure().map_or(Ok(book), Err)
    }

    fn parse_line(&mut self, line: &str) -> Result<(), String> {
        if line.starts_with('#') {
            return Ok(());
        }
        let (position, moves) = line.split_once(';').ok_or("a semicolon and moves must follow the position")?;
        let position = fen::read(crate::game::chess::Variant::Chess960, position)?;
        for entry in moves.split(',').map(str::trim) {
            let (spelled, weight) = entry.split_once(' ').unwrap_or((entry, "1"));
            let weight = weight.trim().parse().map_err(|_| format!("the weight in {entry:?} is not a whole number"))?;
            let chosen =
                uci::read(&position, spelled.parse()?).ok_or_else(|| format!("{spelled} is not legal there"))?;
            if !self.add_weight(key(&position), uci::write(&position, chosen, true), weight) {
                return Err(format!("a book has at most {MAX_POSITIONS} positions"));
            }
        }
        Ok(())
    }
}

fn key(position: &cozy::Board) -> String {
    let fen = fen::write(position);
    fen.rsplitn(3, ' ').last().unwrap_or_default().to_owned()
}
