//! Adds up a run of matches for each of its two players.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Finished;
use crate::cli::output::{figure, table};
use crate::game::{Reason, whole_number};
use crate::protocol::{By, Fault, FaultKind, Latencies};
use crate::rating::EloInterval;

#[derive(Serialize)]
pub struct Tally {
    pub matches: u64,
    pub draws: u64,
    /// In the order given.
    pub players: [Side; 2],
}

#[derive(Default, Serialize)]
pub struct Side {
    pub name: String,
    pub wins: u64,
    #[serde(serialize_with = "whole_number")]
    pub points: f64,
    pub calls: u64,
    pub faults: BTreeMap<FaultKind, u64>,
    pub fallbacks: u64,
    pub forfeits: u64,
    latency_ms: Latencies,
    /// The first fault of each kind.
    #[serde(skip)]
    examples: BTreeMap<FaultKind, Fault>,
}

impl Tally {
    pub fn new(names: &[String; 2]) -> Self {
        Self { matches: 0, draws: 0, players: names.clone().map(|name| Side { name, ..Side::default() }) }
    }

    pub fn add(&mut self, finished: &Finished) {
        let outcome = &finished.outcome;
        self.matches += 1;
        self.draws += u64::from(outcome.winner.is_none());
        for (side, seat) in self.players.iter_mut().zip(finished.seats) {
            side.wins += u64::from(outcome.winner == Some(seat));
            side.points += outcome.points[seat.index()];
            side.calls += u64::from(finished.calls[seat.index()]);
            side.forfeits += u64::from(outcome.reason == Reason::Forfeit && outcome.winner != Some(seat));
            for turn in finished.record.turns().iter().filter(|turn| turn.seat == seat) {
                side.fallbacks += u64::from(turn.by == By::Fallback);
                turn.latency_ms.into_iter().for_each(|ms| side.latency_ms.add(Latencies::bucket(ms), 1));
            }
            for (_, fault) in finished.faults.iter().filter(|(faulted, _)| *faulted == seat) {
                *side.faults.entry(fault.kind).or_default() += 1;
                side.examples.entry(fault.kind).or_insert_with(|| fault.clone());
            }
        }
    }

    /// A's advantage.
    pub fn elo(&self) -> EloInterval {
        EloInterval::of(self.players[0].wins, self.draws, self.players[1].wins)
    }

    pub fn score(&self) -> String {
        format!("+{} ={} -{}", self.players[0].wins, self.draws, self.players[1].wins)
    }

    /// The table of both players, then one example of each fault.
    pub fn describe(&self) -> String {
        let rows = self.players.iter().map(|side| {
            let faults: u64 = side.faults.values().sum();
            let counts = [side.calls, faults, side.fallbacks, side.forfeits].map(|count| count.to_string());
            let latencies = [0.5, 0.99].map(|share| figure(side.latency_ms.percentile(share), 1));
            [side.name.clone(), side.wins.to_string(), side.points.to_string()]
                .into_iter()
                .chain(counts)
                .chain(latencies)
                .collect()
        });
        let header = ["Player", "Wins", "Points", "Calls", "Faults", "Fallbacks", "Forfeits", "Median ms", "99% ms"];
        std::iter::once(table(&header, rows)).chain(self.describe_faults()).collect::<Vec<_>>().join("\n")
    }

    pub fn describe_faults(&self) -> impl Iterator<Item = String> {
        self.players.iter().flat_map(|side| {
            side.examples
                .iter()
                .map(|(kind, fault)| format!("{}: {} × {}", side.name, side.faults[kind], fault.in_full()))
        })
    }
}
