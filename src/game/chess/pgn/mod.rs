//! Reads a file of games or openings, one at a time, in bounded memory. It may hold PGN, positions in EPD or FEN, and
//! lines of moves, in any mix.

mod epd;
mod main_line;
mod movetext;
mod russian;
mod skipped;
mod tags;
mod tokens;

use std::io::BufRead;

use cozy_chess as cozy;
pub use main_line::MainLine;
use movetext::Movetext;
pub use skipped::Skipped;
use tags::Tags;
use tokens::Token;

use super::text::Text;

pub struct Reader<'a, R> {
    text: &'a mut Text<R>,
    default_start: cozy::Board,
    /// A token that was read and put back, such as the first tag of the next game.
    peeked: Option<(usize, Token)>,
    /// The last line that held a position and no moves.
    bare_position: Option<usize>,
    /// What was left out of the last game, to be told after it.
    notes: Vec<Skipped>,
    has_told_of_variations: bool,
}

impl<'a, R: BufRead> Reader<'a, R> {
    /// Games that name no position begin at `default_start`.
    pub fn new(text: &'a mut Text<R>, default_start: cozy::Board) -> Self {
        Self {
            text,
            default_start,
            peeked: None,
            bare_position: None,
            notes: Vec::new(),
            has_told_of_variations: false,
        }
    }

    fn token(&mut self) -> Option<(usize, Token)> {
        self.peeked.take().or_else(|| tokens::next(self.text))
    }

    fn position_line(&mut self, line: usize, record: Option<String>) -> Result<MainLine, Skipped> {
        let record = record.ok_or_else(|| format!("the line is over {} characters long", epd::MAX_LINE_CHARS));
        let game = record.and_then(|record| epd::read(line, &record)).map_err(|cause| Skipped::game(line, cause))?;
        self.bare_position = game.moves.is_empty().then_some(line);
        Ok(game)
    }

    /// Reads to the end of a game that begins at `first_line`. Returns `None` if it holds nothing, as a lone result does.
    fn game(&mut self, first_line: usize) -> Option<Result<MainLine, Skipped>> {
        let mut tags = Tags::default();
        while let Some((line, token)) = self.token() {
            if !tags.accept(line, &token) {
                self.peeked = Some((line, token));
                break;
            }
        }
        let has_tags = tags.any;
        let mut movetext = Movetext::new(first_line, tags.start(first_line, &self.default_start), has_tags);
        while let Some((line, token)) = self.token() {
            if movetext.ends_before(line, &token) {
                self.peeked = Some((line, token));
                break;
            }
            if movetext.accept(line, token).is_break() {
                break;
            }
        }
        if let Some(line) = movetext.moves_in_comment {
            self.notes.push(Skipped::text(line, "the moves after the semicolon are a comment, and are not played"));
        }
        let (variation, game) = (movetext.first_variation, movetext.finish()?);
        let is_game = game.as_ref().map_or_else(|skipped| skipped.is_game, |_| true);
        if is_game && !has_tags && self.bare_position == Some(first_line - 1) {
            let cause = "these moves may or may not start from the position above: \
                         put them on its line, or leave an empty line between the two";
            return Some(Err(Skipped::game(first_line, cause)));
        }
        if let Some(line) = variation.filter(|_| game.is_ok() && !self.has_told_of_variations) {
            self.has_told_of_variations = true;
            self.notes.push(Skipped::text(line, "variations are not read, here or further on"));
        }
        Some(game)
    }
}

impl<R: BufRead> Iterator for Reader<'_, R> {
    type Item = Result<MainLine, Skipped>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(note) = self.notes.pop() {
                return Some(Err(note));
            }
            let entry = match self.token()? {
                (line, Token::PositionLine(record)) => Some(self.position_line(line, record)),
                (line, token) => {
                    self.peeked = Some((line, token));
                    self.game(line)
                }
            };
            if entry.is_some() {
                // What was read up to a failure may be only the first half of a game.
                return entry.filter(|_| self.peeked.is_some() || !self.text.has_ended_early());
            }
        }
    }
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_lists;
