//! Adds tournament results to their meetings' scores.

use super::finished_match::FinishedMatch;
use crate::game::{Outcome, Reason, Seat};
use crate::service::Result;
use crate::store::{MeetingRow, Score, Transaction};

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let add_results = |meeting: &mut MeetingRow| {
        for each in ended.iter().filter(|each| each.stored.meeting_id == Some(meeting.id)) {
            meeting.finished += 1;
            match &each.outcome {
                Some(outcome) => add_to_score(&mut meeting.score.0, each, outcome),
                None => meeting.unplayed += 1,
            }
        }
    };
    Ok(tx.update_meetings(ended.iter().filter_map(|each| each.stored.meeting_id).collect(), add_results).await?)
}

fn add_to_score(score: &mut Score, ended: &FinishedMatch, outcome: &Outcome) {
    score.draws += u32::from(outcome.winner.is_none());
    for seat in Seat::BOTH {
        let (side, won) = (seat.index() ^ usize::from(ended.stored.swapped), outcome.winner == Some(seat));
        score.points[side] += outcome.points[seat.index()];
        score.wins[side] += u32::from(won);
        score.walkovers[side] += u32::from(won && outcome.reason == Reason::Walkover);
        score.forfeits[side] += u32::from(!won && outcome.reason == Reason::Forfeit);
        score.faults[side] += ended.turns_of(seat).filter(|turn| turn.fault.is_some()).count() as u32;
    }
}
