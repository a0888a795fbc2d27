//! A match record as a game of PGN.

use super::{By, Record, Turn};
use crate::game::{Outcome, Reason, Seat, Sheet};

const LINE_WIDTH: usize = 79;

/// One game, ending in an empty line so that games can be joined. It shows only what `record` holds.
pub fn write(record: &Record, event: &str) -> Result<String, String> {
    let moves: Vec<_> = record.turns().iter().filter_map(|turn| turn.chosen).collect();
    let sheet = Sheet::new(&record.setup()?, record.seed().as_ref(), &moves, record.result)?;
    let (result, termination) = ending(record.result);
    let created = record.created_at.to_string();
    let date = created.split('T').next().unwrap_or_default().replace('-', ".");
    let (id, game) = (record.id.to_string(), record.game.to_string());
    let usual = [
        ("Event", if event.trim().is_empty() { "?" } else { event }),
        ("Site", "botyard"),
        ("Date", &date),
        ("Round", "-"),
        ("White", &record.players[0]),
        ("Black", &record.players[1]),
        ("Result", result),
        ("Game", &game),
        ("MatchId", &id),
        ("Termination", termination),
    ];
    let tags = usual.into_iter().chain(sheet.tags.iter().map(|(name, value)| (*name, value.as_str())));
    let header: String = tags.map(|(name, value)| format!("[{name} \"{}\"]\n", escaped(value))).collect();

    let mut words = movetext(&sheet, record.turns());
    words.extend(record.result.map(|outcome| match record.turns().last().and_then(|turn| turn.fault) {
        Some(fault) if outcome.reason == Reason::Forfeit => format!("{{forfeit after {fault}}}"),
        _ => format!("{{{}}}", outcome.reason.to_string().replace('_', " ")),
    }));
    words.push(result.to_owned());
    Ok(format!("{header}\n{}\n\n", wrapped(&words)))
}

/// The tags `Result` and `Termination`.
fn ending(result: Option<Outcome>) -> (&'static str, &'static str) {
    let Some(outcome) = result else { return ("*", "unterminated") };
    let score = outcome.winner.map_or("1/2-1/2", |winner| if winner == Seat::FIRST { "1-0" } else { "0-1" });
    match outcome.reason {
        Reason::Forfeit => (score, "rules infraction"),
        Reason::Abandoned | Reason::Walkover => (score, "abandoned"),
        _ => (score, "normal"),
    }
}

fn movetext(sheet: &Sheet, turns: &[Turn]) -> Vec<String> {
    let opening = (1..).zip(&sheet.opening).map(|(count, written)| {
        (written, Vec::from_iter((count == sheet.opening.len()).then(|| "end of the opening".to_owned())))
    });
    let played = sheet.played.iter().zip(turns).map(|(ply, turn)| {
        let fallback = turn.fault.filter(|_| turn.by == By::Fallback).map(|fault| format!("fallback after {fault}"));
        (&ply.written, fallback.into_iter().chain(ply.note.map(str::to_owned)).collect())
    });
    let (mut number, mut white) = sheet.first_move;
    let mut interrupted = true;
    let mut words = Vec::new();
    for (written, notes) in opening.chain(played) {
        words.push(match (white, interrupted) {
            (true, _) => format!("{number}. {written}"),
            (false, true) => format!("{number}... {written}"),
            (false, false) => written.clone(),
        });
        interrupted = !notes.is_empty();
        words.extend(interrupted.then(|| format!("{{{}}}", notes.join("; "))));
        number += u32::from(!white);
        white = !white;
    }
    words
}

fn escaped(value: &str) -> String {
    value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
}

fn wrapped(words: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_WIDTH => line.extend([" ", word]),
            _ => lines.push(word.clone()),
        }
    }
    lines.join("\n")
}
