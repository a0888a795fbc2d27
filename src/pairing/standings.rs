//! A tournament's table.

use std::cmp::Reverse;

use super::knockout;
use super::meeting::{Meeting, has_withdrawn};
use super::plan::{Format, Plan};
use super::tie_breaks::{Round, tie_breaks};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// Counted from 1. No two entrants share a rank.
    pub rank: u32,
    pub entrant: usize,
    pub points: f64,
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
    pub byes: u32,
    /// Swiss only.
    pub buchholz: Option<f64>,
    /// Swiss and round robin only.
    pub sonneborn_berger: Option<f64>,
}

impl Plan {
    /// The standings in rank order: by points, Buchholz, Sonneborn-Berger, wins and then seeding. A knockout is ordered
    /// first by the round reached.
    pub fn standings(&self, withdrawn: &[bool], meetings: &[Meeting]) -> Vec<Standing> {
        let mut table = self.totals(meetings);
        if matches!(self.format, Format::Swiss | Format::RoundRobin) {
            let found = tie_breaks(&self.score_cards(meetings), f64::from(self.matches_per_pair) / 2.0);
            for (standing, found) in table.iter_mut().zip(found) {
                standing.buchholz = (self.format == Format::Swiss).then_some(found.buchholz);
                standing.sonneborn_berger = Some(found.sonneborn_berger);
            }
        }
        let merit = |standing: &Standing| {
            let figures =
                [Some(standing.points), standing.buchholz, standing.sonneborn_berger, Some(f64::from(standing.wins))];
            // Rounded, so that sums of a script's fractions tie in whatever order they were added.
            Reverse(figures.map(|figure| figure.map(|figure| (figure * 1e4).round() as i128)))
        };
        table.sort_by_key(merit);
        if self.format == Format::Knockout {
            let progress = self.progress(withdrawn, meetings);
            table.sort_by_key(|standing| Reverse(progress[standing.entrant]));
        }
        for (rank, standing) in (1..).zip(&mut table) {
            standing.rank = rank;
        }
        table
    }

    /// Whether the entrant that ranks first in a finished tournament has won it. It has not in a knockout that ended before
    /// its rivals were out, or in a gauntlet, whose first entrant plays more matches than the others.
    pub fn is_won_by(&self, leader: usize, withdrawn: &[bool], meetings: &[Meeting]) -> bool {
        match self.format {
            Format::RoundRobin | Format::Swiss => true,
            Format::Gauntlet => self.entrants == 2,
            Format::Knockout => {
                let progress = self.progress(withdrawn, meetings);
                let (last_round, is_unbeaten, can_play_on) = progress[leader];
                let has_rival =
                    progress.iter().enumerate().any(|(entrant, &(.., plays_on))| entrant != leader && plays_on);
                is_unbeaten && !has_rival && (can_play_on || last_round == self.round_count())
            }
        }
    }

    /// Each entrant's totals in seeding order, without ranks or tie-breaks.
    pub(super) fn totals(&self, meetings: &[Meeting]) -> Vec<Standing> {
        let mut totals: Vec<_> =
            (0..self.entrants).map(|entrant| Standing { entrant, ..Standing::default() }).collect();
        for meeting in meetings {
            for (side, entrant) in meeting.entrants().enumerate() {
                let total = &mut totals[entrant];
                total.points += self.scores_of(meeting)[side];
                total.wins += meeting.wins[side];
                total.draws += meeting.draws;
                total.losses += meeting.wins[1 - side];
                total.byes += u32::from(meeting.second.is_none());
            }
        }
        totals
    }

    /// Each entrant's rounds, for the tie-breaks. Only Swiss adjusts for unplayed rounds, since in a round robin
    /// everybody has the same opponents anyway.
    fn score_cards(&self, meetings: &[Meeting]) -> Vec<Vec<Round>> {
        let is_swiss = self.format == Format::Swiss;
        let mut score_cards = vec![Vec::new(); self.entrants];
        for meeting in meetings {
            let walked_over = is_swiss && meeting.walkovers[0] + meeting.walkovers[1] >= meeting.planned;
            let opponents = [meeting.second, Some(meeting.first)];
            for (side, entrant) in meeting.entrants().enumerate() {
                let score = self.scores_of(meeting)[side];
                score_cards[entrant].push(match opponents[side] {
                    Some(opponent) if !walked_over => Round::Played { opponent, score },
                    _ => Round::Unplayed { score },
                });
            }
        }
        if let Some(last) = meetings.last().filter(|_| is_swiss) {
            score_cards.iter_mut().for_each(|card| card.resize(last.round as usize, Round::Withdrawn));
        }
        score_cards
    }

    /// For each entrant of a knockout: its last round, whether it is unbeaten, and whether it can play on.
    fn progress(&self, withdrawn: &[bool], meetings: &[Meeting]) -> Vec<(u32, bool, bool)> {
        let mut progress: Vec<_> =
            (0..self.entrants).map(|entrant| (0, true, !has_withdrawn(withdrawn, entrant))).collect();
        for meeting in meetings {
            let through = knockout::goes_through(self, withdrawn, meeting);
            for entrant in meeting.entrants() {
                let unbeaten = through.is_none_or(|through| through == entrant);
                progress[entrant] = (meeting.round, unbeaten, unbeaten && !has_withdrawn(withdrawn, entrant));
            }
        }
        progress
    }
}
