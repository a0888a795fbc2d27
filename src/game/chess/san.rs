//! Standard algebraic notation.

use cozy_chess::{self as cozy, BitBoard, File, Piece, Rank, Square};

use super::{all_moves, is_castling, uci};
use crate::game::Uci;

pub const NOT_A_MOVE: &str = "is not a move";

/// A legal move, without the mark for check, which depends on the game.
pub fn write(position: &cozy::Board, chosen: cozy::Move) -> String {
    let cozy::Move { from, to, promotion } = chosen;
    if is_castling(position, chosen) {
        return if to.file() > from.file() { "O-O" } else { "O-O-O" }.to_owned();
    }
    let letter = |piece: Piece| char::from(piece).to_ascii_uppercase();
    let piece = position.piece_on(from).unwrap_or(Piece::Pawn);
    if piece == Piece::Pawn {
        let capture = if from.file() == to.file() { String::new() } else { format!("{}x", from.file()) };
        let promotion = promotion.map(|piece| format!("={}", letter(piece))).unwrap_or_default();
        return format!("{capture}{to}{promotion}");
    }
    let mut rivals = all_moves(position);
    rivals.retain(|rival| rival.to == to && rival.from != from && position.pieces(piece).has(rival.from));
    let origin = if rivals.is_empty() {
        String::new()
    } else if rivals.iter().all(|rival| rival.from.file() != from.file()) {
        from.file().to_string()
    } else if rivals.iter().all(|rival| rival.from.rank() != from.rank()) {
        from.rank().to_string()
    } else {
        from.to_string()
    };
    format!("{}{origin}{}{to}", letter(piece), if position.occupied().has(to) { "x" } else { "" })
}

/// The legal move that `word` names, in SAN, long algebraic or UCI, with any marks after it. The
/// error completes a sentence about the word.
pub fn read(position: &cozy::Board, word: &str) -> Result<cozy::Move, &'static str> {
    let word = word.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
    let word = word.strip_suffix("e.p").or_else(|| word.strip_suffix("ep")).unwrap_or(word);
    let letters: String = word.chars().filter(|letter| !"-x×:=/+".contains(*letter)).map(without_figurine).collect();
    let mut named = all_moves(position);
    if matches!(letters.len(), 2 | 3) && letters.chars().all(|letter| "Oo0".contains(letter)) {
        let short = letters.len() == 2;
        named.retain(|&found| is_castling(position, found) && (found.to.file() > found.from.file()) == short);
    } else if let Some(found) = letters.parse().ok().and_then(|spelled| as_uci(position, &letters, spelled)) {
        return Ok(found);
    } else {
        let pattern = Pattern::parse(&letters).ok_or(NOT_A_MOVE)?;
        named.retain(|&found| pattern.fits(position, found));
    }
    match named[..] {
        [only] => Ok(only),
        [] => Err("is not legal"),
        [first, ..] if first.promotion.is_some() => Err("does not say what the pawn becomes"),
        _ => Err("is ambiguous"),
    }
}

/// `B1c3` moves a bishop, although UCI is read in any case.
fn as_uci(position: &cozy::Board, letters: &str, spelled: Uci) -> Option<cozy::Move> {
    let names_bishop = letters.starts_with('B') && letters.contains(char::is_lowercase);
    uci::read(position, spelled).filter(|_| !names_bishop)
}

fn without_figurine(letter: char) -> char {
    "♔♕♖♗♘♙♚♛♜♝♞♟".chars().zip("KQRBNP".chars().cycle()).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1)
}

/// What a word says about a move.
struct Pattern {
    /// `None` where the whole square of origin is given instead.
    piece: Option<Piece>,
    from: BitBoard,
    to: Square,
    promotion: Option<Piece>,
}

impl Pattern {
    fn parse(letters: &str) -> Option<Self> {
        let as_piece = |letter: char| Piece::try_from(letter.to_ascii_lowercase()).ok();
        let mut letters: Vec<_> = letters.chars().collect();
        let promotion = letters.last().copied().and_then(as_piece);
        letters.truncate(letters.len() - usize::from(promotion.is_some()));
        let rank = Rank::try_from(letters.pop()?).ok()?;
        let to = Square::new(File::try_from(letters.pop()?).ok()?, rank);
        let named = letters.first().copied().filter(|&letter| letter != 'b').and_then(as_piece);
        let origin = &letters[usize::from(named.is_some())..];
        let piece = named.or((origin.len() < 2).then_some(Piece::Pawn));
        let from = match *origin {
            [] if piece == Some(Piece::Pawn) => to.file().bitboard(),
            [] => BitBoard::FULL,
            [line] => {
                File::try_from(line).map(File::bitboard).or_else(|_| Rank::try_from(line).map(Rank::bitboard)).ok()?
            }
            [file, rank] => Square::new(file.try_into().ok()?, rank.try_into().ok()?).bitboard(),
            _ => return None,
        };
        Some(Self { piece, from, to, promotion })
    }

    fn fits(&self, position: &cozy::Board, found: cozy::Move) -> bool {
        let arrives = match is_castling(position, found) {
            true => self.from.len() == 1 && uci::castled_king(found) == self.to,
            false => found.to == self.to,
        };
        arrives
            && self.from.has(found.from)
            && self.piece.is_none_or(|piece| position.pieces(piece).has(found.from))
            && self.promotion.is_none_or(|piece| found.promotion == Some(piece))
    }
}
