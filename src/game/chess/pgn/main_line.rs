//! A game as it is read, move by move.

use cozy_chess::{self as cozy, Color, Piece};

use super::russian;
use crate::game::chess::text::UNKNOWN;
use crate::game::chess::{MAX_PLIES, all_moves, san};

/// The word for a short and a long castling move in a row, when the text does not show which came first.
pub const OPPOSITE_CASTLING: &str = "O-O O-O-O";
pub const PIECE_SIGNS: &str = "KQRBN♔♕♖♗♘♚♛♜♝♞";
const USE_LATIN: &str = "write the pieces with the Latin letters KQRBN";

pub struct MainLine {
    /// Where the game begins in its file.
    pub line: usize,
    pub start: cozy::Board,
    /// Whether the file names the start.
    pub has_position: bool,
    /// `None` is a null move.
    pub moves: Vec<Option<cozy::Move>>,
    pub end: cozy::Board,
    /// The alphabet of the first piece letter.
    alphabet: Option<Alphabet>,
    /// The first move that may have lost its piece letter in decoding.
    doubtful_move: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Latin,
    Russian,
}

/// Whether `word` was meant as a move, even if it is mistyped: it castles, or has a file and then a digit.
pub fn is_spelled_like_a_move(word: &str) -> bool {
    let word = russian::to_latin(word, false);
    word.as_bytes().windows(2).any(|pair| matches!(pair, [b'a'..=b'h', b'0'..=b'9']))
        || san::read(&cozy::Board::startpos(), &word) != Err(san::NOT_A_MOVE)
}

impl MainLine {
    pub(super) fn new(line: usize, start: cozy::Board, has_position: bool) -> Self {
        Self { line, end: start.clone(), start, has_position, moves: Vec::new(), alphabet: None, doubtful_move: None }
    }

    pub(super) fn is_blacks_move(&self) -> bool {
        self.end.side_to_move() == Color::Black
    }

    /// An undecoded character before a square is a no-break space in a Latin-1 file, but a piece's letter in a
    /// Windows-1251 one. Only a piece letter that could be read shows which.
    pub(super) fn doubt(&self) -> Option<String> {
        let doubtful = self.doubtful_move.as_ref().filter(|_| self.alphabet.is_none())?;
        Some(format!("{doubtful} follows a character that cannot be read: save the file as UTF-8, or {USE_LATIN}"))
    }

    /// A word with undecoded characters may be one move, such as `e2–e4`, or several with no-break spaces between them.
    /// The start of a move is not a legal move by itself, so parts are joined until they make one.
    pub(super) fn play_word(&mut self, word: &str) -> Result<(), String> {
        if word == OPPOSITE_CASTLING {
            return self.play_opposite_castling();
        }
        if let Some((sign, square)) = word.split_once(' ') {
            return self.play_spaced(sign, square);
        }
        let after_undecoded = word.strip_prefix(UNKNOWN);
        if let Some(rest) = after_undecoded.filter(|rest| self.doubtful_move.is_none() && self.may_lack_a_letter(rest))
        {
            self.doubtful_move = Some(self.name(rest));
        }
        let (mut pending, mut outcome) = (String::new(), Ok(()));
        for part in after_undecoded.unwrap_or(word).split(UNKNOWN) {
            pending += part;
            outcome = self.play(&pending);
            pending = if outcome.is_ok() { String::new() } else { pending + "-" };
        }
        outcome.map_err(|cause| self.doubt().unwrap_or(cause))
    }

    /// Plays a move such as `♘ f3`. A lone `N` may also mark the move before it as a novelty.
    fn play_spaced(&mut self, sign: &str, square: &str) -> Result<(), String> {
        let joined = format!("{sign}{square}");
        match (sign == "N" && san::read(&self.end, square).is_ok(), san::read(&self.end, &joined).is_ok()) {
            (true, true) => Err(format!(
                "{} may be a knight's or a pawn's: take out the space or the N",
                self.name(&format!("N {square}"))
            )),
            (true, false) => self.play(square),
            (false, _) => self.play(&joined),
        }
    }

    fn may_lack_a_letter(&self, word: &str) -> bool {
        let first_part = word.split(UNKNOWN).next().unwrap_or_default();
        let names_no_origin = first_part.matches(|letter: char| letter.is_ascii_digit()).count() == 1;
        let is_by_a_piece = |other: &cozy::Move| !self.end.pieces(Piece::Pawn).has(other.from);
        match san::read(&self.end, word) {
            Ok(chosen) if names_no_origin => {
                all_moves(&self.end).iter().any(|other| other.to == chosen.to && is_by_a_piece(other))
            }
            Ok(_) => false,
            Err(_) => word == first_part,
        }
    }

    fn play_opposite_castling(&mut self) -> Result<(), String> {
        let is_legal = |[first, second]: &[&str; 2]| {
            let mut position = self.end.clone();
            san::read(&self.end, first).map(|chosen| position.play_unchecked(chosen)).is_ok()
                && san::read(&position, second).is_ok()
        };
        match [["O-O", "O-O-O"], ["O-O-O", "O-O"]].into_iter().filter(is_legal).collect::<Vec<_>>()[..] {
            [moves] => moves.into_iter().try_for_each(|word| self.play(word)),
            _ => Err("two castling moves cannot be told apart: save the file as UTF-8".to_owned()),
        }
    }

    fn play(&mut self, word: &str) -> Result<(), String> {
        if self.moves.len() == MAX_PLIES {
            return Err(format!("the game is over {MAX_PLIES} plies long"));
        }
        if matches!(word, "--" | "Z0" | "0000" | "@@@@") {
            self.end = self.end.null_move().ok_or_else(|| format!("{} passes while in check", self.name(word)))?;
            self.moves.push(None);
        } else {
            let chosen = self.find(word).map_err(|cause| format!("{} {cause}", self.name(word)))?;
            self.end.play_unchecked(chosen);
            self.moves.push(Some(chosen));
        }
        Ok(())
    }

    /// The error completes a sentence about the word.
    fn find(&mut self, word: &str) -> Result<cozy::Move, String> {
        let is_plain = word.is_ascii();
        // Russian К is a knight and Latin K a king, so a game must keep to one alphabet.
        if !is_plain && russian::has_piece_letter(word) {
            if *self.alphabet.get_or_insert(Alphabet::Russian) == Alphabet::Latin {
                return Err(format!("has a Russian letter, among Latin ones: {USE_LATIN}"));
            }
        } else if word.starts_with(|letter| PIECE_SIGNS.contains(letter)) {
            self.alphabet.get_or_insert(Alphabet::Latin);
        }
        let is_russian = self.alphabet == Some(Alphabet::Russian);
        if let Some(rest) = word.strip_prefix(russian::SMALL_BISHOP)
            && !rest.starts_with(char::is_numeric)
            && san::read(&self.end, &format!("B{}", russian::to_latin(rest, false))).is_ok()
        {
            return Err(
                "may be a bishop's move: write a capital letter for the bishop, or a Latin c for the file".to_owned()
            );
        }
        let translated = (is_russian || !is_plain).then(|| russian::to_latin(word, is_russian));
        san::read(&self.end, translated.as_deref().unwrap_or(word)).map_err(|cause| {
            let after_piece =
                word.trim_start_matches(|letter: char| letter.is_alphabetic() && !('a'..='h').contains(&letter));
            let is_foreign = match word.chars().next() {
                Some('K') => san::read(&self.end, &format!("N{after_piece}")).is_ok(),
                _ => cause == san::NOT_A_MOVE && after_piece != word && is_spelled_like_a_move(after_piece),
            };
            if is_foreign { format!("{cause}: {USE_LATIN}") } else { cause.to_owned() }
        })
    }

    /// Such as `move 2... Nc6`.
    fn name(&self, word: &str) -> String {
        let dots = if self.is_blacks_move() { "..." } else { "." };
        format!("move {}{dots} {}", self.end.fullmove_number(), word.escape_debug())
    }
}
