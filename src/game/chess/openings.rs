//! A file of openings, as starts for matches.

use std::io::BufRead;
use std::ops::ControlFlow;

use serde_json::Value;

use super::pgn::{MainLine, Reader, Skipped};
use super::text::Text;
use super::{Chess, Variant, fen, start};
use crate::game::{OpeningEntry, Options};

const MAX_PLIES: usize = 200;

pub fn read(
    variant: Variant,
    options: &Options,
    file: impl BufRead,
    each: impl FnMut(OpeningEntry) -> ControlFlow<()>,
) -> Result<(), String> {
    let mut text = Text::new(file);
    let usual = start::first_position(variant, options, None).unwrap_or_default();
    let start = |game: MainLine| as_start(variant, options, &game).map_err(|cause| Skipped::game(game.line, cause));
    let mut entries = Reader::new(&mut text, usual).map(|game| match game.and_then(start) {
        Ok(start) => OpeningEntry::Start(start),
        Err(skipped) if skipped.is_game => OpeningEntry::Unplayable(skipped.to_string()),
        Err(skipped) => OpeningEntry::OtherText(skipped.to_string()),
    });
    if entries.try_for_each(each).is_break() {
        return Ok(());
    }
    text.failure().map_or(Ok(()), |cause| Err(format!("the openings cannot be read: {cause}")))
}

fn as_start(variant: Variant, options: &Options, game: &MainLine) -> Result<Value, String> {
    if game.moves.is_empty() && !game.has_position && variant != Variant::Chess960 {
        return Err("the game has no moves".to_owned());
    }
    if game.moves.len() > MAX_PLIES {
        return Err(format!("an opening has at most {MAX_PLIES} plies, and this has {}", game.moves.len()));
    }
    // The file was read by the rules of chess960, which allow more positions than the other games do.
    let mut opening = Chess::at(variant, fen::read(variant, &fen::write(&game.start))?);
    for chosen in &game.moves {
        opening.make(chosen.ok_or("the game has a null move")?);
    }
    if opening.outcome().is_some() {
        return Err("the game is already over".to_owned());
    }
    let board = opening.as_start();
    if !options.is_empty() {
        start::check_start(variant, options, &board)?;
    }
    Ok(board)
}
