//! The tags of a PGN game that affect its moves.

use cozy_chess as cozy;

use super::tokens::Token;
use super::{MainLine, Skipped, epd};
use crate::game::chess::{Variant, fen};

/// The values are each kept with their line.
#[derive(Default)]
pub struct Tags {
    pub any: bool,
    has_event: bool,
    fen: Option<(usize, String)>,
    variant: Option<(usize, String)>,
    invalid: Option<Skipped>,
}

impl Tags {
    /// Whether `token` is a tag of this game. A second event or position begins the next one.
    pub fn accept(&mut self, line: usize, token: &Token) -> bool {
        match token {
            Token::Tag(name, value) => match name.as_str() {
                "event" if self.has_event => return false,
                "fen" if self.fen.as_ref().is_some_and(|(_, earlier)| earlier != value) => return false,
                "event" => self.has_event = true,
                "fen" if !value.is_empty() => self.fen = Some((line, value.clone())),
                "variant" => self.variant = Some((line, value.clone())),
                _ => {}
            },
            Token::InvalidTag(cause) => self.invalid = Some(Skipped::game(line, cause)),
            _ => return false,
        }
        self.any = true;
        true
    }

    /// The game before its movetext.
    pub fn start(self, first_line: usize, default: &cozy::Board) -> Result<MainLine, Skipped> {
        self.invalid.map_or(Ok(()), Err)?;
        let (line, variant) = self.variant.unwrap_or_default();
        let name: String = variant.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let game = match name.as_str() {
            "" | "standard" | "normal" | "chess" | "classical" | "fromposition" | "odds" | "oddschess" => {
                Variant::Chess
            }
            _ if name.contains("960") || name.starts_with("fischer") || name == "frc" => Variant::Chess960,
            _ => return Err(Skipped::game(line, format!("the variant {variant:?} has other rules"))),
        };
        let Some((line, record)) = self.fen else { return Ok(MainLine::new(first_line, default.clone(), false)) };
        // Chess960 games often lack a Variant tag, and games at odds keep the rights of a missing rook.
        let read_fen = |text: &str| {
            fen::read(Variant::Chess960, text)
                .or_else(|_| fen::read_with(text, |draft| draft.without_impossible_castling().check(game)))
        };
        // Books that were converted from EPD keep its semicolon and its operations in this tag.
        epd::read_with(first_line, &record, read_fen).map_err(|cause| Skipped::game(line, cause))
    }
}
