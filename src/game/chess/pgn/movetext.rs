//! The moves of one game, and where they end. In a file without tags, only the lines and the move numbers show that.

use std::ops::ControlFlow;

use super::main_line::is_spelled_like_a_move;
use super::tokens::Token;
use super::{MainLine, Skipped};
use crate::game::chess::san;

const MAX_NESTING: usize = 100;

pub struct Movetext {
    game: Result<MainLine, Skipped>,
    has_tags: bool,
    /// False while it may be other text, such as a title.
    is_game: bool,
    first_word: Option<String>,
    stray_digits: Option<String>,
    first_line: usize,
    last_line: usize,
    /// `None` in a game without move numbers.
    words_since_number: Option<usize>,
    follows_divider: bool,
    depth: usize,
    opened_at: usize,
    pub first_variation: Option<usize>,
    pub moves_in_comment: Option<usize>,
}

impl Movetext {
    pub fn new(first_line: usize, game: Result<MainLine, Skipped>, has_tags: bool) -> Self {
        Self {
            game,
            has_tags,
            is_game: has_tags,
            first_word: None,
            stray_digits: None,
            first_line,
            last_line: first_line,
            words_since_number: None,
            follows_divider: false,
            depth: 0,
            opened_at: first_line,
            first_variation: None,
            moves_in_comment: None,
        }
    }

    /// Whether `token` belongs to whatever follows this game.
    pub fn ends_before(&self, line: usize, token: &Token) -> bool {
        let is_on_new_line = line > self.last_line;
        let is_one_line_long = !self.has_tags && (!self.is_game || self.words_since_number.is_none());
        match token {
            Token::Tag(..) | Token::InvalidTag(_) | Token::PositionLine(_) => true,
            Token::MoveNumber(_) | Token::Digits(_) if self.is_game && self.depth == 0 => {
                is_on_new_line && !self.has_tags && !self.numbers_next_move(token)
            }
            _ if is_on_new_line && is_one_line_long => true,
            _ if self.depth > 0 || self.first_word.is_none() => false,
            Token::FirstMove => is_on_new_line || !self.game.as_ref().is_ok_and(MainLine::is_blacks_move),
            Token::Word(word) => is_on_new_line && !self.has_tags && !self.may_go_on_with(word),
            _ => false,
        }
    }

    /// Other numbers count the lines of a list, or say how often each was played.
    fn numbers_next_move(&self, token: &Token) -> bool {
        let number = match token {
            Token::MoveNumber(number) => Some(*number),
            Token::Digits(digits) if self.words_since_number.is_some() => digits.parse().ok(),
            _ => None,
        };
        number.is_some_and(|number| {
            self.game.as_ref().ok().is_none_or(|game| number == u32::from(game.end.fullmove_number()))
        })
    }

    /// A game with move numbers has one before each move of White's, so a line can start only with Black's answer.
    fn may_go_on_with(&self, word: &str) -> bool {
        match (&self.game, self.words_since_number) {
            _ if !is_spelled_like_a_move(word) => false,
            (_, Some(0)) | (Err(_), Some(1)) => true,
            (Ok(game), _) if game.is_blacks_move() => {
                san::read(&game.end, word).is_ok() || san::read(&game.start, word).is_err()
            }
            _ => false,
        }
    }

    /// `e4 e5 | d4 d5` is legal both as one opening and as two.
    fn may_begin_another_with(&self, word: &str) -> bool {
        let may_start_again = |game: &MainLine| !game.moves.is_empty() && san::read(&game.start, word).is_ok();
        self.follows_divider
            && !self.has_tags
            && self.words_since_number != Some(0)
            && self.game.as_ref().is_ok_and(may_start_again)
    }

    /// Breaks at the game's result.
    pub fn accept(&mut self, line: usize, token: Token) -> ControlFlow<()> {
        let mut step = Ok(());
        match token {
            Token::StartVariation => {
                self.depth += 1;
                self.opened_at = if self.depth == 1 { line } else { self.opened_at };
                self.first_variation.get_or_insert(line);
                if self.depth > MAX_NESTING {
                    step = Err(format!("variations are nested more than {MAX_NESTING} deep"));
                }
            }
            Token::EndVariation => self.depth = self.depth.saturating_sub(1),
            Token::Invalid(cause) => (self.is_game, step) = (true, Err(cause)),
            Token::RunawayComment { .. } | Token::MovesInComment if self.has_tags => {}
            Token::RunawayComment { last_line } => {
                (self.is_game, step) = (true, Err(format!("a comment is not closed with }} until line {last_line}")));
            }
            Token::MovesInComment => self.moves_in_comment = Some(line),
            _ if self.depth > 0 => {}
            Token::Result => return ControlFlow::Break(()),
            Token::Divider => self.follows_divider = true,
            Token::Digits(ref digits) if !self.numbers_next_move(&token) => {
                self.stray_digits.get_or_insert_with(|| digits.clone());
            }
            Token::FirstMove | Token::MoveNumber(_) | Token::Digits(_) => {
                (self.words_since_number, self.last_line) = (Some(0), line);
            }
            Token::Word(word) => {
                if self.may_begin_another_with(&word) {
                    step =
                        Err(format!("{word} may begin another opening: give each its own line, or number the moves"));
                } else if let Ok(game) = &mut self.game {
                    step = game.play_word(&word);
                }
                self.follows_divider = false;
                self.words_since_number = self.words_since_number.map(|words| words + 1);
                self.last_line = line;
                if self.first_word.is_none() {
                    self.is_game |= step.is_ok() || is_spelled_like_a_move(&word);
                    self.first_word = Some(word);
                }
            }
            Token::Tag(..) | Token::InvalidTag(_) | Token::PositionLine(_) => {}
        }
        if let (Err(cause), Ok(_)) = (step, &self.game) {
            self.game = Err(Skipped::game(line, cause));
        }
        ControlFlow::Continue(())
    }

    /// `None` if there were neither tags nor words.
    pub fn finish(self) -> Option<Result<MainLine, Skipped>> {
        if !self.is_game {
            let text = |word| Skipped::text(self.first_line, format!("{word:?} is not a move or a position"));
            return self.first_word.or(self.stray_digits).map(text).map(Err);
        }
        Some(self.game.and_then(|game| match (self.depth, game.doubt()) {
            (1.., _) => Err(Skipped::game(self.opened_at, "a variation is never closed with )")),
            (_, Some(cause)) => Err(Skipped::game(game.line, cause)),
            (_, None) => Ok(game),
        }))
    }
}
