//! The formats whose meetings are all known at the start.

use super::meeting::Meeting;
use super::plan::{Format, Plan};

/// FIDE's Berger tables. In an odd field, whoever would meet the last number sits the round out.
pub fn berger(plan: &Plan) -> Vec<Meeting> {
    let circle = plan.round_count() as usize;
    let boards = circle.div_ceil(2);
    let mut meetings = Vec::new();
    for round in 0..circle {
        let top = round * boards % circle;
        for board in 0..boards {
            let pair = match board {
                0 if round % 2 == 0 => [top, circle],
                0 => [circle, top],
                _ => [(top + board) % circle, (top + circle - board) % circle],
            };
            if !pair.contains(&plan.entrants) {
                meetings.push(Meeting::new(round as u32 + 1, pair, plan.matches_per_pair));
            }
        }
    }
    meetings
}

pub fn gauntlet(plan: &Plan) -> Vec<Meeting> {
    let meeting = |opponent: usize| {
        let pair = if opponent % 2 == 1 { [0, opponent] } else { [opponent, 0] };
        Meeting::new(opponent as u32, pair, plan.matches_per_pair)
    };
    (1..plan.entrants).map(meeting).collect()
}

impl Plan {
    /// What a late entrant, who is last in the seeding, has to catch up on. Formats that pair by rounds have nothing.
    pub fn meetings_of_last_entrant(&self) -> Vec<Meeting> {
        let late = self.entrants - 1;
        let against = |other: usize| {
            let pair = if other.is_multiple_of(2) { [late, other] } else { [other, late] };
            Meeting::new(self.round_count(), pair, self.matches_per_pair)
        };
        match self.format {
            Format::RoundRobin => (0..late).map(against).collect(),
            Format::Gauntlet => gauntlet(self).split_off(late - 1),
            Format::Swiss | Format::Knockout => Vec::new(),
        }
    }
}
