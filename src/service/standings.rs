//! A tournament's standings, worked out from its entries and meetings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::csv::csv_line;
use super::figures::adjusted_score;
use crate::game::whole_number;
use crate::pairing::{Meeting, Standing};
use crate::rating::{Estimate, PairResult, fit};
use crate::store::{Entry, MeetingRow, Score, TournamentRules};

/// A final table is stored as a list of these, so fields that are added need defaults.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct StandingView {
    pub rank: u32,
    pub bot: String,
    pub version: u32,
    pub owner: Option<String>,
    /// The place in the seeding, from 1.
    pub seed: usize,
    #[serde(serialize_with = "whole_number")]
    pub points: f64,
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
    pub byes: u32,
    pub buchholz: Option<f64>,
    pub sonneborn_berger: Option<f64>,
    /// Against the field's mean, from the matches that were played, with its 95% interval.
    pub elo: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub faults: u32,
    pub forfeits: u32,
    /// Matches lost without play.
    pub walkovers: u32,
    /// Matches won without play.
    #[serde(default)]
    #[schema(required = true)]
    pub walkover_wins: u32,
    pub withdrawn: bool,
    /// By a ruling. It is ranked last.
    #[serde(default)]
    #[schema(required = true)]
    pub disqualified: bool,
    /// The share of wins with the luck of the dice taken out, over the matches analysed so far. It never moves a rank.
    #[schema(ignore)]
    pub adjusted_score: Option<Estimate>,
}

impl StandingView {
    /// Its matches that were not walkovers.
    pub fn played(&self) -> u32 {
        (self.wins + self.draws + self.losses).saturating_sub(self.walkovers + self.walkover_wins)
    }

    /// `withdrawn` or `disqualified`, if it plays no more matches.
    pub fn why_out(&self) -> Option<&'static str> {
        self.disqualified.then_some("disqualified").or(self.withdrawn.then_some("withdrawn"))
    }
}

#[derive(Clone)]
pub struct Table {
    pub standings: Vec<StandingView>,
    /// The matches that the standings count.
    pub finished: u64,
    /// Whether the first in the standings is the champion, should the tournament be finished.
    pub has_champion: bool,
}

impl Table {
    /// `stored` is the final table of a tournament that has ended.
    pub fn of(
        rules: &TournamentRules,
        entries: &[Entry],
        meetings: &[MeetingRow],
        stored: Option<Vec<StandingView>>,
    ) -> Self {
        let mut standings = stored.unwrap_or_else(|| standings(rules, entries, meetings));
        for row in &mut standings {
            let entry = &entries[row.seed - 1];
            (row.bot, row.owner) = (entry.bot.clone(), entry.owner.clone());
        }
        add_from_scores(&mut standings, meetings);
        let is_champion = |leader: &StandingView| {
            let (out, meetings) = for_pairing(entries, meetings);
            !leader.disqualified && rules.plan(entries.len()).is_won_by(leader.seed - 1, &out, &meetings)
        };
        Self {
            has_champion: was_played(&standings) && standings.first().is_some_and(is_champion),
            standings,
            finished: meetings.iter().map(|meeting| u64::from(meeting.finished - meeting.unplayed)).sum(),
        }
    }
}

/// Whether any match was played. Without one, the order of a table means nothing.
pub fn was_played(table: &[StandingView]) -> bool {
    table.iter().any(|row| row.played() > 0)
}

/// A final table as it is stored. Its names are read from its entries, so that a deleted account's leave it too.
pub fn without_names(table: &[StandingView]) -> Vec<StandingView> {
    table.iter().map(|row| StandingView { bot: String::new(), owner: None, ..row.clone() }).collect()
}

/// Each entrant's scores, with its side in them.
fn scores_by_entrant(entrants: usize, meetings: &[MeetingRow]) -> Vec<Vec<(&Score, usize)>> {
    let mut scores = vec![Vec::new(); entrants];
    for meeting in meetings {
        if let Some(second) = meeting.entrant_b {
            scores[meeting.entrant_a].push((&*meeting.score, 0));
            scores[second].push((&*meeting.score, 1));
        }
    }
    scores
}

/// Which entrants are out, and the meetings, as `pairing` takes them.
fn for_pairing(entries: &[Entry], meetings: &[MeetingRow]) -> (Vec<bool>, Vec<Meeting>) {
    (entries.iter().map(Entry::is_out).collect(), meetings.iter().map(MeetingRow::meeting).collect())
}

/// The ranks and points alone, which are quicker to work out than the ratings.
pub fn ranking(rules: &TournamentRules, entries: &[Entry], meetings: &[MeetingRow]) -> Vec<Standing> {
    let (out, meetings) = for_pairing(entries, meetings);
    let mut table = rules.plan(entries.len()).standings(&out, &meetings);
    table.sort_by_key(|standing| entries[standing.entrant].disqualified);
    (1..).zip(table).map(|(rank, standing)| Standing { rank, ..standing }).collect()
}

pub fn standings(rules: &TournamentRules, entries: &[Entry], meetings: &[MeetingRow]) -> Vec<StandingView> {
    let played = |meeting: &MeetingRow| {
        let wins = [0, 1].map(|side| u64::from(meeting.score.wins[side] - meeting.score.walkovers[side]));
        let (players, draws) = ([meeting.entrant_a, meeting.entrant_b?], meeting.score.draws.into());
        Some(PairResult { players, wins, draws, ..PairResult::default() })
    };
    let ratings = fit(entries.len(), &meetings.iter().filter_map(played).collect::<Vec<_>>());
    let (table, scores) = (ranking(rules, entries, meetings), scores_by_entrant(entries.len(), meetings));
    let view = |standing: Standing| {
        let (entry, own) = (&entries[standing.entrant], &scores[standing.entrant]);
        let total = |count: fn(&Score, usize) -> u32| own.iter().map(|(score, side)| count(score, *side)).sum();
        let without_play: u32 = total(|score, _| score.walkovers[0] + score.walkovers[1]);
        let rating =
            Some(ratings[standing.entrant]).filter(|_| standing.wins + standing.draws + standing.losses > without_play);
        StandingView {
            rank: standing.rank,
            bot: entry.bot.clone(),
            version: entry.version,
            owner: entry.owner.clone(),
            seed: standing.entrant + 1,
            points: standing.points,
            wins: standing.wins,
            draws: standing.draws,
            losses: standing.losses,
            byes: standing.byes,
            buchholz: standing.buchholz,
            sonneborn_berger: standing.sonneborn_berger,
            elo: rating.map(|rating| rating.rating),
            low: rating.map(|rating| rating.low),
            high: rating.map(|rating| rating.high),
            faults: total(|score, side| score.faults[side]),
            forfeits: total(|score, side| score.forfeits[side]),
            walkovers: total(|score, side| score.walkovers[1 - side]),
            walkover_wins: total(|score, side| score.walkovers[side]),
            withdrawn: entry.withdrawn,
            disqualified: entry.disqualified,
            adjusted_score: None,
        }
    };
    table.into_iter().map(view).collect()
}

/// What is added to a table whenever it is read: analysis runs behind play, and release 0.1.0 stored no walkover wins.
fn add_from_scores(table: &mut [StandingView], meetings: &[MeetingRow]) {
    let scores = scores_by_entrant(table.len(), meetings);
    for standing in table {
        let (judged, sum, squares) =
            scores[standing.seed - 1].iter().fold((0, 0.0, 0.0), |(judged, sum, squares), (score, side)| {
                (
                    judged + u64::from(score.judged),
                    sum + [1.0, -1.0][*side] * score.adjusted_sum,
                    squares + score.adjusted_squares,
                )
            });
        standing.adjusted_score = adjusted_score(judged, sum, squares);
        standing.walkover_wins = scores[standing.seed - 1].iter().map(|(score, side)| score.walkovers[*side]).sum();
    }
}

/// Only a tournament that `has_rulings` gets the column `disqualified`, so that older programs meet no new one.
pub fn standings_csv(table: &[StandingView], has_rulings: bool) -> String {
    let header = "rank,bot,version,owner,points,wins,draws,losses,byes,buchholz,sonneborn_berger,elo,low,high,faults,forfeits,walkovers,withdrawn,seed,adjusted_score";
    let columns = || header.split(',').chain(has_rulings.then_some("disqualified"));
    let row = |standing: &StandingView| {
        let fields = serde_json::json!(standing);
        csv_line(columns().map(|column| match (&fields[column], column) {
            (serde_json::Value::Null, _) => String::new(),
            (serde_json::Value::String(text), _) => text.clone(),
            (figure, "elo" | "low" | "high") => format!("{:.1}", figure.as_f64().unwrap_or_default()),
            (estimate, "adjusted_score") => format!("{:.4}", estimate["mean"].as_f64().unwrap_or_default()),
            (other, _) => other.to_string(),
        }))
    };
    std::iter::once(csv_line(columns())).chain(table.iter().map(row)).collect()
}
