//! FEN. Castling is read as `KQkq` (X-FEN) or by the rooks' files (Shredder), and written as X-FEN.

use cozy_chess::{self as cozy, BitBoard, BoardBuilder, BoardBuilderError, Color, File, Piece, Rank, Square};

use super::Variant;
use super::en_passant;

const MAX_BYTES: usize = 200;

/// A position that `game` can be played from.
pub fn read(variant: Variant, text: &str) -> Result<cozy::Board, String> {
    read_with(text, |draft| draft.check(variant))
}

/// Splits `text` into a draft for `finish`, and names the FEN in any error.
pub fn read_with(text: &str, finish: impl FnOnce(Draft) -> Result<cozy::Board, String>) -> Result<cozy::Board, String> {
    let text = text.trim_start_matches('\u{feff}').trim().trim_end_matches(';');
    if text.len() > MAX_BYTES {
        return Err(format!("a FEN has at most {MAX_BYTES} bytes, and this has {}", text.len()));
    }
    Draft::parse(text).and_then(finish).map_err(|cause| format!("the FEN {text:?} is impossible: {cause}"))
}

/// A FEN as it is written, before it is held against the rules.
pub struct Draft {
    pub setup: BoardBuilder,
    castling: Vec<char>,
}

impl Draft {
    /// Fields may be left off the end, down to the side to move.
    fn parse(text: &str) -> Result<Self, String> {
        let mut fields = text.split_whitespace();
        let mut setup = BoardBuilder::empty();
        place_men(&mut setup, fields.next().ok_or("it is empty")?)?;
        setup.side_to_move = match fields.next().ok_or("the side to move, w or b, is missing after the men")? {
            "w" | "W" => Color::White,
            "b" | "B" => Color::Black,
            other => return Err(format!("the side to move is {other:?}, not w or b")),
        };
        let castling = fields.next().unwrap_or("-").chars().filter(|&letter| letter != '-').collect();
        if let Some(square) = fields.next().filter(|&square| square != "-") {
            let read = square.to_ascii_lowercase().parse();
            setup.en_passant =
                Some(read.map_err(|_| format!("the en passant field is {square:?}, not a square or -"))?);
        }
        let mut counter = |name: &str| match fields.next() {
            None | Some("-") => Ok(0),
            Some(digits) => digits.parse::<u16>().map_err(|_| format!("the {name} is {digits:?}, not from 0 to 65535")),
        };
        setup.halfmove_clock = counter("half-move clock")?.min(100) as u8;
        setup.fullmove_number = counter("move number")?.max(1);
        match fields.next() {
            Some(extra) => Err(format!("{extra:?} follows its six fields")),
            None => Ok(Self { setup, castling }),
        }
    }

    pub fn men(&self, color: Color, piece: Piece) -> BitBoard {
        Square::ALL.into_iter().filter(|&square| self.setup.square(square) == Some((piece, color))).collect()
    }

    pub fn without_impossible_castling(mut self) -> Self {
        self.castling = self.castling.iter().copied().filter(|&letter| self.castling_men(letter).is_ok()).collect();
        self
    }

    pub fn check(mut self, variant: Variant) -> Result<cozy::Board, String> {
        Color::ALL.into_iter().try_for_each(|color| self.check_army(color))?;
        for letter in std::mem::take(&mut self.castling) {
            self.grant_castling(letter, variant == Variant::Chess960)?;
        }
        let waiting = !self.setup.side_to_move;
        let position = self.setup.build().map_err(|error| match (error, self.setup.en_passant) {
            (BoardBuilderError::InvalidEnPassant, Some(square)) => {
                format!("the en passant square is {square}, but no pawn of {waiting:?}'s can just have passed it")
            }
            _ => format!("{waiting:?} is in check, but it is {:?}'s move", !waiting),
        })?;
        if cozy::get_king_moves(position.king(waiting)).has(position.king(!waiting)) {
            return Err("the kings stand next to each other".to_owned());
        }
        match position.checkers().len() {
            0..=2 => Ok(position),
            count => Err(format!("{:?} is in check from {count} men at once", !waiting)),
        }
    }

    fn check_army(&self, color: Color) -> Result<(), String> {
        let pawns = self.men(color, Piece::Pawn);
        let men = self.setup.board.iter().flatten().filter(|(_, owner)| *owner == color).count();
        let stranded = pawns & (Rank::First.bitboard() | Rank::Eighth.bitboard());
        match (self.men(color, Piece::King).len(), stranded.next_square()) {
            (0, _) => Err(format!("{color:?} has no king")),
            (kings @ 2.., _) => Err(format!("{color:?} has {kings} kings")),
            (_, Some(square)) => Err(format!("a pawn stands on {square}, on a back rank")),
            _ if pawns.len() > 8 => Err(format!("{color:?} has {} pawns", pawns.len())),
            _ if men > 16 => Err(format!("{color:?} has {men} men, more than 16")),
            _ => Ok(()),
        }
    }

    fn grant_castling(&mut self, letter: char, chess960: bool) -> Result<(), String> {
        let (color, king, rook) = self.castling_men(letter)?;
        if !chess960 && (king != File::E || !matches!(rook, File::A | File::H)) {
            return Err(format!(
                "castling right {letter} needs the king on the e-file and the rook in its corner, except in chess960"
            ));
        }
        let rights = self.setup.castle_rights_mut(color);
        let right = if rook > king { &mut rights.short } else { &mut rights.long };
        match right.replace(rook) {
            Some(other) if other != rook => Err(format!("{color:?} has two castling rights on one side of the king")),
            _ => Ok(()),
        }
    }

    /// Whose right `letter` is, and the files of the king and the rook.
    fn castling_men(&self, letter: char) -> Result<(Color, File, File), String> {
        if !matches!(letter.to_ascii_lowercase(), 'k' | 'q' | 'a'..='h') {
            return Err(format!("{letter:?} is no castling right: write KQkq, the rooks' files, or -"));
        }
        let color = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
        let home = Rank::First.relative_to(color).bitboard();
        let king = (self.men(color, Piece::King) & home).next_square();
        let king =
            king.ok_or_else(|| format!("castling right {letter} needs {color:?}'s king on its back rank"))?.file();
        let mut rooks = (self.men(color, Piece::Rook) & home).iter().map(Square::file);
        let rook = match letter.to_ascii_lowercase() {
            'k' => rooks.filter(|&file| file > king).last(),
            'q' => rooks.find(|&file| file < king),
            named => rooks.find(|&file| char::from(file) == named),
        };
        Ok((color, king, rook.ok_or_else(|| format!("castling right {letter} has no rook to castle with"))?))
    }
}

fn place_men(setup: &mut BoardBuilder, field: &str) -> Result<(), String> {
    let rows: Vec<_> = field.split('/').collect();
    if rows.len() != 8 {
        return Err(format!("it needs 8 ranks, separated by /, and has {}", rows.len()));
    }
    for (row, rank) in rows.into_iter().zip(Rank::ALL.into_iter().rev()) {
        let mut width = 0;
        for letter in row.chars() {
            if let Some(empty @ 1..) = letter.to_digit(10) {
                width += empty as usize;
                continue;
            }
            let piece = Piece::try_from(letter.to_ascii_lowercase())
                .map_err(|_| format!("{letter:?} on rank {rank} is no piece: the letters are KQRBNP and kqrbnp"))?;
            if let Some(file) = File::try_index(width) {
                let color = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
                *setup.square_mut(Square::new(file, rank)) = Some((piece, color));
            }
            width += 1;
        }
        if width != 8 {
            return Err(format!("rank {rank} has {width} squares, not 8"));
        }
    }
    Ok(())
}

/// The en passant square is named only where the capture is legal.
pub fn write(position: &cozy::Board) -> String {
    write_part(position, BitBoard::FULL, &Color::ALL, position.halfmove_clock())
}

/// The men on `seen`, with the castling and en passant rights of `sides`.
pub fn write_part(position: &cozy::Board, seen: BitBoard, sides: &[Color], halfmove_clock: u8) -> String {
    let cased = |letter: char, color| if color == Color::White { letter.to_ascii_uppercase() } else { letter };
    let mut men = String::with_capacity(72);
    for rank in Rank::ALL.into_iter().rev() {
        let mut next_file = 0;
        for square in rank.bitboard() & position.occupied() & seen {
            men.extend(gap(square.file() as u32 - next_file));
            let man = position.piece_on(square).zip(position.color_on(square));
            men.extend(man.map(|(piece, color)| cased(piece.into(), color)));
            next_file = square.file() as u32 + 1;
        }
        men.extend(gap(8 - next_file));
        men.extend((rank != Rank::First).then_some('/'));
    }
    let mut castling = String::new();
    for &color in sides {
        let home = Rank::First.relative_to(color).bitboard();
        let rooks = (position.colored_pieces(color, Piece::Rook) & home).iter().map(Square::file);
        let (leftmost, rightmost) =
            rooks.fold((File::H, File::A), |(left, right), file| (left.min(file), right.max(file)));
        let rights = position.castle_rights(color);
        for (right, outermost, letter) in [(rights.short, rightmost, 'k'), (rights.long, leftmost, 'q')] {
            castling.extend(right.map(|file| cased(if file == outermost { letter } else { file.into() }, color)));
        }
    }
    let castling = if castling.is_empty() { "-" } else { &castling };
    let mover = position.side_to_move();
    let passed = en_passant(position).filter(|_| sides.contains(&mover));
    let passed = passed.map_or("-".to_owned(), |square| square.to_string());
    format!("{men} {mover} {castling} {passed} {halfmove_clock} {}", position.fullmove_number())
}

fn gap(squares: u32) -> Option<char> {
    char::from_digit(squares, 10).filter(|_| squares > 0)
}
