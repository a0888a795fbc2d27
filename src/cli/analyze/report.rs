//! The result of `analyze`, as JSON and in words.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::cli::luck::{Mean, Results};
use crate::cli::output::{count, figure, table};
use crate::engine::analysis::{Analysis, Luck};
use crate::game::{GameId, Move, Seat};
use crate::protocol::text::excerpt;
use crate::protocol::{By, Record};

#[derive(Serialize)]
pub struct Mistake {
    #[serde(rename = "match")]
    pub match_id: Uuid,
    pub turn: u32,
    pub loss: f64,
    pub played: Move,
    pub better: Move,
    pub request: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// Of each move in the request, if a suite is to be written.
    #[serde(skip)]
    pub values: Option<Vec<f64>>,
}

impl Mistake {
    pub fn keep_worst(kept: &mut Vec<Self>, more: impl IntoIterator<Item = Self>, most: usize) {
        kept.extend(more);
        kept.sort_by(|a, b| b.loss.total_cmp(&a.loss));
        kept.truncate(most);
    }
}

#[derive(Serialize)]
struct Player {
    name: String,
    game: GameId,
    decisions: u64,
    #[serde(skip)]
    loss: f64,
    /// The points given away per decision.
    error_rate: Option<f64>,
    #[serde(flatten)]
    results: Results,
    worst: Vec<Mistake>,
}

pub struct Report {
    most_mistakes: usize,
    every_turn: bool,
    matches: u64,
    /// In order of appearance.
    players: Vec<Player>,
    places: HashMap<(GameId, String), usize>,
    shown: Vec<(Record, Analysis)>,
}

impl Report {
    pub fn new(most_mistakes: usize, every_turn: bool) -> Self {
        Self { most_mistakes, every_turn, matches: 0, players: Vec::new(), places: HashMap::new(), shown: Vec::new() }
    }

    pub fn add(&mut self, record: Record, analysis: Analysis, mistakes: [Vec<Mistake>; 2]) {
        let Some(outcome) = &record.result else { return };
        self.matches += 1;
        for ((seat, judged), mistakes) in Seat::BOTH.into_iter().zip(analysis.seats).zip(mistakes) {
            let (name, game) = (record.players[seat.index()].clone(), record.game);
            let place = *self.places.entry((game, name.clone())).or_insert(self.players.len());
            if place == self.players.len() {
                let results = Results::default();
                self.players.push(Player {
                    name,
                    game,
                    decisions: 0,
                    loss: 0.0,
                    error_rate: None,
                    results,
                    worst: Vec::new(),
                });
            }
            let player = &mut self.players[place];
            player.decisions += u64::from(judged.decisions);
            player.loss += judged.loss;
            player.error_rate = (player.decisions > 0).then(|| player.loss / player.decisions as f64);
            player.results.add(outcome, seat, Luck { points: judged.luck, win: judged.win_luck });
            Mistake::keep_worst(&mut player.worst, mistakes, self.most_mistakes);
        }
        if self.every_turn || self.matches == 1 {
            self.shown.push((record, analysis));
        } else {
            self.shown.clear();
        }
    }

    pub fn worst(&self) -> impl Iterator<Item = &Mistake> {
        self.players.iter().flat_map(|player| &player.worst)
    }

    pub fn to_json(&self, seconds: f64) -> Value {
        let analyses = self.shown.iter().map(|(record, Analysis { turns, seats })| {
            json!({"match": record.id, "players": record.players, "seats": seats, "turns": turns})
        });
        json!({"matches": self.matches, "seconds": seconds, "players": self.players, "analyses": analyses.collect::<Vec<_>>()})
    }

    pub fn describe(&self, seconds: f64) -> String {
        let mut parts: Vec<_> = self.shown.iter().map(|(record, analysis)| describe_turns(record, analysis)).collect();
        let rows = self.players.iter().map(|Player { name, decisions, error_rate, results, .. }| {
            let counts = [name.clone(), results.matches.to_string(), decisions.to_string(), figure(*error_rate, 4)];
            let points = [results.points_per_match, results.adjusted_points_per_match].map(Mean::signed);
            counts.into_iter().chain([format!("{:+.3}", results.luck)]).chain(points).collect()
        });
        parts.push(table(
            &["Player", "Matches", "Decisions", "Error rate", "Luck", "Points per match", "Luck-adjusted"],
            rows,
        ));
        for player in self.players.iter().filter(|player| !player.worst.is_empty()) {
            let rows = player.worst.iter().map(|Mistake { match_id, turn, loss, played, better, note, .. }| {
                vec![
                    match_id.to_string(),
                    turn.to_string(),
                    format!("{loss:.3}"),
                    played.to_string(),
                    better.to_string(),
                    short_note(note),
                ]
            });
            parts.push(format!(
                "Worst decisions of {}:\n{}",
                player.name,
                table(&["Match", "Turn", "Loss", "Played", "Better", "Note"], rows)
            ));
        }
        let matches = count(self.matches, "match", "matches");
        parts.push(format!(
            "{matches} in {seconds:.1} s. With --json, each of the worst decisions comes with its request."
        ));
        parts.join("\n\n")
    }
}

fn short_note(note: &Option<String>) -> String {
    excerpt(note.as_deref().unwrap_or_default(), 60).replace(['\n', '\t'], " ")
}

fn describe_turns(record: &Record, analysis: &Analysis) -> String {
    let text = |chosen: &Option<Move>| chosen.as_ref().map(|chosen| chosen.to_string()).unwrap_or_default();
    let rows = record.turns().iter().zip(&analysis.turns).map(|(turn, judged)| {
        vec![
            judged.turn.to_string(),
            turn.seat.index().to_string(),
            turn.dice.map_or("-".to_owned(), |dice| format!("{}-{}", dice.faces()[0], dice.faces()[1])),
            if turn.by == By::Player { text(&turn.chosen) } else { format!("{} ({})", text(&turn.chosen), turn.by) },
            format!("{:.1}%", 100.0 * judged.win_chance),
            judged.luck.map_or("-".to_owned(), |luck| format!("{luck:+.3}")),
            figure(judged.loss, 3),
            text(&judged.better),
            short_note(&turn.note),
        ]
    });
    let turns = table(&["Turn", "Seat", "Dice", "Move", "Seat 0 wins", "Luck", "Loss", "Better", "Note"], rows);
    format!("Match {}: {} (seat 0) against {}\n{turns}", record.id, record.players[0], record.players[1])
}
