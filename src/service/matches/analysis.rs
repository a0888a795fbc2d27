//! The engine's judgement of finished matches: for whoever asks, and for the tallies.

use std::sync::Arc;
use std::time::Duration;

use super::View;
use crate::engine::analysis::{Analysis, Effort, TurnAnalysis, analyze};
use crate::game::{Perspective, Seat};
use crate::platform::Requester;
use crate::protocol::{Record, SeatKind};
use crate::service::stored_match::turns_of;
use crate::service::{App, Error, Result, Viewer};
use crate::store::{Json, Lock, Match, MeetingRow, Mistake, Transaction, Urgency};

const LONGEST: Duration = Duration::from_secs(60);
const MISTAKES_PER_VERSION: usize = 50;
/// Only the worst few of a match are kept, so that one bad match does not fill the list.
const MISTAKES_PER_MATCH: usize = 3;

impl App {
    pub async fn analysis(&self, viewer: Viewer<'_>, id: &str) -> Result<Arc<Analysis>> {
        let view = self.view_match(viewer, id).await?;
        let record = view.record();
        if record.result.is_none() || view.perspective() != Perspective::All {
            return Err(Error::Conflict("a match is analysed once it has finished and keeps no secrets".to_owned()));
        }
        if record.turns.is_none() {
            return Err(Error::Conflict("this match cannot be analysed: its turns are no longer kept".to_owned()));
        }
        let id = record.id;
        if let Some(analysis) = self.analyses.get(id) {
            return Ok(analysis);
        }
        let busy = |_| Error::TooMany {
            cause: "too many analyses are waiting: try again shortly".to_owned(),
            retry_after: Duration::from_secs(2),
        };
        let _place = self.analyses.waiting.try_acquire().map_err(busy)?;
        let pool = self.searches.share_of(viewer.map_or(Requester::Visitors, |viewer| viewer.id.into()));
        let analysis = pool.run(Some(LONGEST), move |stop| analyze(&record, Effort::default(), stop)).await?;
        Ok(self
            .analyses
            .keep(id, analysis.map_err(|cause| Error::Conflict(format!("this match cannot be analysed: {cause}")))?))
    }

    /// The newest match that is still to be tallied, with its whole record. Ratings come first, so there is none
    /// while a new rated match waits for its luck to be judged.
    pub async fn next_to_analyse(&self) -> Result<Option<(Match, Record)>> {
        let mut db = self.store.read().await?;
        if db.has_luck_to_claim(Urgency::Ladder).await? || db.has_luck_to_claim(Urgency::Tournament).await? {
            return Ok(None);
        }
        let newest = db.newest_to_analyse().await?;
        let Some(stored) = db.matches_with_ids(newest.into_iter().collect()).await?.pop() else { return Ok(None) };
        let turns = turns_of(&mut db, &stored).await?;
        Ok(Some((stored.clone(), Record { turns, ..View::whole_record(stored, Vec::new()) })))
    }

    /// Counts a match's analysis, once. Without one, the match is only taken off the queue.
    pub async fn tally_analysis(&self, stored: &Match, record: &Record, analysis: Option<Analysis>) -> Result<()> {
        let mut tx = self.store.write_under(Lock::Tallies).await?;
        if tx.take_from_analysis_queue(stored.id).await?
            && let Some(analysis) = analysis.filter(|_| record.turns.is_some())
        {
            tally_luck(&mut tx, stored, &analysis).await?;
            tally_mistakes(&mut tx, stored, record, &analysis).await?;
            self.analyses.keep(stored.uuid, analysis);
        }
        Ok(tx.commit().await?)
    }
}

async fn tally_luck(tx: &mut Transaction, stored: &Match, analysis: &Analysis) -> Result<()> {
    let Some(result) = stored.result.as_ref().filter(|_| stored.game.info().dice) else { return Ok(()) };
    let edge = result.score(Seat::FIRST) - analysis.seats[0].win_luck - 0.5;
    if let (true, Some(first), Some(second)) = (stored.rated, stored.version_a, stored.version_b) {
        tx.add_pair_edge([first, second], edge).await?;
    }
    if stored.meeting_id.is_some() && !tx.set_aside_among(vec![stored.id]).await?.is_empty() {
        return Ok(());
    }
    let add_edge = |MeetingRow { score: Json(score), .. }: &mut MeetingRow| {
        score.judged += 1;
        score.adjusted_sum += if stored.swapped { -edge } else { edge };
        score.adjusted_squares += edge * edge;
    };
    Ok(tx.update_meetings(stored.meeting_id.into_iter().collect(), add_edge).await?)
}

async fn tally_mistakes(tx: &mut Transaction, stored: &Match, record: &Record, analysis: &Analysis) -> Result<()> {
    for seat in Seat::BOTH.into_iter().filter(|seat| record.seats[seat.index()].kind == SeatKind::Bot) {
        let Some(version_id) = stored.version(seat) else { continue };
        let own = analysis.turns.iter().zip(record.turns()).filter(|(_, played)| played.seat == seat);
        let mistake = |(judged, _): (&TurnAnalysis, _)| {
            Some(Mistake {
                version_id,
                match_id: stored.id,
                turn: judged.turn,
                loss: judged.loss?,
                better: Json(judged.better.clone()?),
            })
        };
        let mut mistakes: Vec<_> = own.filter_map(mistake).collect();
        mistakes.sort_by(|a, b| b.loss.total_cmp(&a.loss));
        mistakes.truncate(MISTAKES_PER_MATCH);
        tx.add_mistakes(version_id, &mistakes, MISTAKES_PER_VERSION).await?;
    }
    Ok(())
}
