//! Russian algebraic notation, whose pieces are Кр, Ф, Л, С and К.

/// Longest first, since the king's letters start with the knight's.
const PIECES: [(&str, &str); 7] =
    [("Кр", "K"), ("Кp", "K"), ("Kр", "K"), ("Ф", "Q"), ("Л", "R"), ("С", "B"), ("К", "N")];
/// The Latin letters that typists put for the Russian ones of the same shape.
const LOOKALIKE_PIECES: [(&str, &str); 3] = [("Kp", "K"), ("K", "N"), ("C", "B")];
/// It is the bishop's letter in lower case, and also the c-file as typed on the Russian layout.
pub const SMALL_BISHOP: char = 'с';

pub fn has_piece_letter(word: &str) -> bool {
    PIECES.iter().any(|(russian, _)| word.contains(russian))
}

/// `word` in Latin letters. A Latin K is a knight only `in_russian_game`.
pub fn to_latin(word: &str, in_russian_game: bool) -> String {
    let lookalikes = if in_russian_game { &LOOKALIKE_PIECES[..] } else { &[] };
    let piece = PIECES.iter().chain(lookalikes).find(|(letters, _)| word.contains(letters));
    let word = piece.map_or_else(|| word.to_owned(), |(letters, latin)| word.replacen(letters, latin, 1));
    // Files, captures and castling may be typed on the Russian layout too.
    let latin = |letter| match letter {
        'а' => 'a',
        'с' => 'c',
        'е' => 'e',
        'х' => 'x',
        'О' | 'о' => 'O',
        other => other,
    };
    word.chars().map(latin).collect()
}
