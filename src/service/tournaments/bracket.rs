//! A knockout's whole bracket, with the ties that have no meeting: those still to come, and those that a withdrawal or
//! an early end left unplayed.

use std::collections::HashMap;

use super::{MeetingView, TournamentView};
use crate::pairing::bracket_lines;
use crate::service::standings::StandingView;

/// Who stands on one side of a tie, or goes on from it.
#[derive(Clone, Copy)]
pub enum Contender<'a> {
    Bot(&'a StandingView),
    Undecided,
    /// The line is empty, or all who could have come this far are out.
    Nobody,
}

pub struct Tie<'a> {
    pub sides: [Contender<'a>; 2],
    /// By side, once a match has a result.
    pub points: Option<[f64; 2]>,
    pub winner: Contender<'a>,
    /// What the points do not show, such as `bye`. It may be empty.
    pub remarks: String,
}

impl<'a> Contender<'a> {
    pub fn bot(self) -> Option<&'a StandingView> {
        if let Self::Bot(row) = self { Some(row) } else { None }
    }
}

/// The ties of each round, from the top of the bracket. It needs all the standings and all the meetings.
pub fn bracket<'a>(tournament: &'a TournamentView, meetings: &[MeetingView]) -> Vec<Vec<Tie<'a>>> {
    let lines = bracket_lines(tournament.summary.rounds);
    let mut contenders = vec![Contender::Nobody; lines.len()];
    let mut line_of = HashMap::new();
    for (row, &line) in tournament.standings.iter().filter_map(|row| Some((row, lines.get(row.seed.checked_sub(1)?)?)))
    {
        contenders[line] = Contender::Bot(row);
        line_of.insert(&row.bot, line);
    }
    let place =
        |meeting: &MeetingView| Some((meeting.round, line_of.get(meeting.bots.first()?)?.checked_shr(meeting.round)?));
    let by_place: HashMap<_, _> = meetings.iter().filter_map(|meeting| Some((place(meeting)?, meeting))).collect();
    let has_ended = tournament.summary.ended_at.is_some();
    let round = |number: u32| {
        let pairs = contenders.as_chunks().0.iter().enumerate();
        let ties: Vec<_> =
            pairs.map(|(place, &sides)| tie(sides, by_place.get(&(number, place)).copied(), has_ended)).collect();
        contenders = ties.iter().map(|tie| tie.winner).collect();
        ties
    };
    (1..=tournament.summary.rounds).map(round).collect()
}

fn tie<'a>(sides: [Contender<'a>; 2], meeting: Option<&MeetingView>, has_ended: bool) -> Tie<'a> {
    let bots = || sides.into_iter().filter_map(Contender::bot);
    let winner = match meeting {
        Some(meeting) => {
            bots().find(|row| meeting.winner.as_ref() == Some(&row.bot)).map_or(Contender::Undecided, Contender::Bot)
        }
        None if sides.iter().any(|side| matches!(side, Contender::Undecided)) => Contender::Undecided,
        None => match bots().filter(|row| row.why_out().is_none()).collect::<Vec<_>>()[..] {
            [] => Contender::Nobody,
            [stayer] => Contender::Bot(stayer),
            _ => Contender::Undecided,
        },
    };
    let contested = meeting.filter(|meeting| meeting.bots.len() == 2);
    let points = contested.filter(|meeting| meeting.has_results()).map(|meeting| {
        let is_in_order = sides[0].bot().is_some_and(|row| row.bot == meeting.bots[0]);
        if is_in_order { meeting.points } else { [meeting.points[1], meeting.points[0]] }
    });
    let remarks = match (contested, winner) {
        (Some(meeting), _) if points.is_some() => meeting.remarks(),
        (_, Contender::Bot(_)) if bots().count() == 1 => "bye".to_owned(),
        (_, Contender::Bot(_)) => "walkover".to_owned(),
        (_, Contender::Undecided) if !has_ended => String::new(),
        _ => "not played".to_owned(),
    };
    Tie { sides, points, winner, remarks }
}
