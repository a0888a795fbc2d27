//! A match record as a game of PGN.

use super::{By, Record, Turn};
use crate::game::{Outcome, Reason, ScoreSheet, Seat};

const LINE_WIDTH: usize = 79;

/// One game, ending in an empty line so that games can be joined. It shows only what `record` holds.
pub fn write(record: &Record, event: &str) -> Result<String, String> {
    let turns = record.turns.as_ref().ok_or("this match has no PGN: its turns are no longer kept")?;
    let moves: Vec<_> = turns.iter().filter_map(|turn| turn.chosen.clone()).collect();
    let sheet = record.setup()?.score_sheet(record.seed().as_ref(), &moves, record.result.as_ref())?;
    let (result, termination) = ending(record.result.as_ref());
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
    words.extend(record.result.as_ref().map(|outcome| match record.turns().last().and_then(|turn| turn.fault) {
        Some(fault) if outcome.reason == Reason::Forfeit => format!("{{forfeit after {fault}}}"),
        _ => format!("{{{}}}", outcome.reason.to_string().replace('_', " ")),
    }));
    words.push(result.to_owned());
    Ok(format!("{header}\n{}\n\n", wrapped(&words)))
}

/// The tags `Result` and `Termination`.
fn ending(result: Option<&Outcome>) -> (&'static str, &'static str) {
    let Some(outcome) = result else { return ("*", "unterminated") };
    let score = outcome.winner.map_or("1/2-1/2", |winner| if winner == Seat::FIRST { "1-0" } else { "0-1" });
    match outcome.reason {
        Reason::Forfeit => (score, "rules infraction"),
        Reason::Abandoned | Reason::Walkover => (score, "abandoned"),
        _ => (score, "normal"),
    }
}

fn movetext(sheet: &ScoreSheet, turns: &[Turn]) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn record(game: &str, options: Value, turns: Value, result: Value) -> Record {
        let seat = json!({"kind": "url"});
        serde_json::from_value(json!({
            "format": 1, "id": uuid::Uuid::nil(), "game": game, "options": options, "players": ["a \"b\"\\\n", "c"],
            "status": "running", "seats": [seat, seat], "rated": false, "created_at": "2027-01-31T18:00:00Z",
            "settings": {"move_ms": 1, "bank_ms": 1, "max_faults": 2, "fallback": "random"},
            "dice_commit": "", "result": result, "turns": turns,
        }))
        .unwrap()
    }

    #[test]
    fn names_are_escaped_and_faults_are_marked() {
        let turns = json!([
            {"seat": 0, "move": "g1f3", "by": "fallback", "fault": "timeout"},
            {"seat": 1, "move": "e7e5", "by": "player"},
            {"seat": 0, "move": null, "by": "forfeit", "fault": "not_json"},
        ]);
        let result = json!({"winner": 1, "points": [0, 1], "reason": "forfeit"});
        let pgn = write(&record("chess", json!({}), turns, result), "Cup").unwrap();
        assert!(pgn.contains("[Date \"2027.01.31\"]\n[Round \"-\"]\n[White \"a \\\"b\\\"\\\\ \"]\n"), "{pgn}");
        assert!(pgn.ends_with("\n\n1. Nf3 {fallback after timeout} 1... e5 {forfeit after not_json} 0-1\n\n"), "{pgn}");
    }

    #[test]
    fn moves_among_withheld_mines_stay_in_uci() {
        let turns = json!([{"seat": 0, "move": "g1f3", "by": "player"}]);
        let pgn = |options| write(&record("mines", options, turns.clone(), Value::Null), "").unwrap();
        assert!(pgn(json!({"mines": ["f3"]})).ends_with("[Mines \"f3\"]\n\n1. Nf3 {a mine explodes} *\n\n"));
        assert!(pgn(json!({})).ends_with("[Variant \"Mines\"]\n\n1. g1f3 *\n\n"));
    }
}
