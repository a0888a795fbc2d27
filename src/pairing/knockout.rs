//! The seeded bracket.

use super::meeting::{Meeting, has_withdrawn, seat_balances, seated};
use super::plan::{Next, Plan};

/// A tied meeting is extended by two matches at a time, one from each seat, up to this many extra matches.
pub const MAX_TIE_BREAK_MATCHES: u32 = 10;

impl Plan {
    /// Who won a knockout meeting, once that is decided.
    pub fn winner_of(&self, meeting: &Meeting) -> Option<usize> {
        let Some(second) = meeting.second else { return Some(meeting.first) };
        let is_tie_break_over = meeting.planned >= self.matches_per_pair + MAX_TIE_BREAK_MATCHES;
        match self.scores_of(meeting) {
            _ if !meeting.is_played_out() => None,
            [ours, theirs] if ours > theirs => Some(meeting.first),
            [ours, theirs] if ours < theirs => Some(second),
            _ => is_tie_break_over.then_some(meeting.first.min(second)),
        }
    }
}

/// Who advances from a meeting: its winner or, if a withdrawal keeps a tie from being played off, the entrant that
/// stayed.
pub fn goes_through(plan: &Plan, withdrawn: &[bool], meeting: &Meeting) -> Option<usize> {
    let abandoned = meeting.is_played_out() && meeting.entrants().any(|entrant| has_withdrawn(withdrawn, entrant));
    let stayer = meeting.entrants().min_by_key(|&entrant| (has_withdrawn(withdrawn, entrant), entrant));
    plan.winner_of(meeting).or(stayer.filter(|_| abandoned))
}

pub fn next(plan: &Plan, withdrawn: &[bool], meetings: &[Meeting]) -> Next {
    let round = meetings.last().map_or(0, |meeting| meeting.round);
    let current = || meetings.iter().enumerate().filter(|(_, meeting)| meeting.round == round);
    let tied =
        current().filter(|(_, meeting)| meeting.is_played_out() && goes_through(plan, withdrawn, meeting).is_none());
    let extensions: Vec<_> = tied.map(|(index, _)| (index, 2)).collect();
    if !extensions.is_empty() {
        return Next::Extend(extensions);
    }
    let survivors: Option<Vec<usize>> = match round {
        0 => Some((0..plan.entrants).collect()),
        _ => current().map(|(_, meeting)| goes_through(plan, withdrawn, meeting)).collect(),
    };
    let Some(mut survivors) = survivors else { return Next::Wait };
    survivors.retain(|&entrant| !has_withdrawn(withdrawn, entrant));
    if survivors.len() < 2 {
        return Next::Finished;
    }

    let lines = bracket_lines(plan.round_count());
    survivors.sort_by_key(|&entrant| lines[entrant]);
    let balances = seat_balances(plan.entrants, meetings);
    let mut paired: Vec<Meeting> = Vec::new();
    // Withdrawals can leave a round with nothing but byes. The next one then follows at once.
    for round in round + 1..=plan.round_count() {
        for neighbours in survivors.chunk_by(|&a, &b| lines[a] >> round == lines[b] >> round) {
            paired.push(match *neighbours {
                [a, b] => Meeting::new(round, seated([a.min(b), a.max(b)], &balances), plan.matches_per_pair),
                _ => Meeting::bye(round, neighbours[0]),
            });
        }
        if paired.iter().any(|meeting| meeting.second.is_some()) {
            break;
        }
    }
    Next::Pair(paired)
}

/// Each seed's line in the bracket, counted from the top. The best two can meet only in the final, the best
/// four only in the semi-finals, and so on.
pub fn bracket_lines(rounds: u32) -> Vec<usize> {
    (0..rounds).fold(vec![0], |lines, _| {
        let weaker = lines.iter().rev().map(|line| 2 * line + 1);
        lines.iter().map(|line| 2 * line).chain(weaker).collect()
    })
}
