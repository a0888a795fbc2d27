//! Adds tournament results to their meetings' scores.

use super::finished_match::FinishedMatch;
use crate::game::{Outcome, Reason, Seat};
use crate::protocol::Turn;
use crate::service::Result;
use crate::store::{Match, MeetingRow, Score, Transaction};

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let add_results = |meeting: &mut MeetingRow| {
        for each in ended.iter().filter(|each| each.stored.meeting_id == Some(meeting.id)) {
            meeting.finished += 1;
            match &each.outcome {
                Some(outcome) => meeting.score.0.add(&score_of(&each.stored, outcome, &each.turns)),
                None => meeting.unplayed += 1,
            }
        }
    };
    Ok(tx.update_meetings(ended.iter().filter_map(|each| each.stored.meeting_id).collect(), add_results).await?)
}

/// What one match adds to its meeting's score.
pub fn score_of(stored: &Match, outcome: &Outcome, turns: &[Turn]) -> Score {
    let mut score = Score { draws: outcome.winner.is_none().into(), ..Score::default() };
    for seat in Seat::BOTH {
        let (side, won) = (seat.index() ^ usize::from(stored.swapped), outcome.winner == Some(seat));
        score.points[side] = outcome.points[seat.index()];
        score.wins[side] = won.into();
        score.walkovers[side] = (won && outcome.reason == Reason::Walkover).into();
        score.forfeits[side] = (!won && outcome.reason == Reason::Forfeit).into();
        score.faults[side] = turns.iter().filter(|turn| turn.seat == seat && turn.fault.is_some()).count() as u32;
    }
    score
}
