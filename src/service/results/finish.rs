//! Ends matches. On PostgreSQL that writes only their own rows, so that no match waits for another.

use std::collections::{HashMap, HashSet};

use super::duty_level;
use super::finished_match::FinishedMatch;
use super::tally::tally;
use crate::game::{Outcome, Reason, Seat};
use crate::service::{Result, now, unpack};
use crate::store::{BotId, Change, Match, MatchId, PendingResult, Progress, Transaction, WorkerId};

/// How a match is to be ended.
pub struct MatchEnd {
    pub stored: Match,
    /// `None` cancels the match.
    pub outcome: Option<Outcome>,
    /// `None` keeps the turns that are stored.
    pub progress: Option<Progress>,
}

/// Ends those of these matches that are still queued and, if `worker` is given, still its own.
/// Each is counted once, however often this is tried. Gives the ids of those that it ended.
pub async fn finish_matches(
    tx: &mut Transaction,
    worker: Option<WorkerId>,
    ends: Vec<MatchEnd>,
) -> Result<Vec<MatchId>> {
    let ids: Vec<_> = ends.iter().map(|end| end.stored.id).collect();
    // A worker has locked its whole batch already.
    if worker.is_none() && ids.len() > 1 {
        tx.lock_matches(ids.clone()).await?;
    }
    let taken = tx.dequeue(worker, ids).await?;
    let mut taken: HashMap<_, _> = taken.into_iter().map(|queued| (queued.match_id, queued)).collect();
    let mut ended = Vec::new();
    for MatchEnd { stored, outcome, progress } in ends {
        let Some(queued) = taken.remove(&stored.id) else { continue };
        let (budget_a, budget_b) = (queued.budget_a, queued.budget_b);
        let Progress { packed, calls: [calls_a, calls_b], .. } = progress.unwrap_or_else(|| queued.into());
        let spent = PendingResult { match_id: stored.id, day: now().day(), budget_a, budget_b, calls_a, calls_b };
        metrics::counter!("botyard_matches_total", "game" => stored.game.name()).increment(1);
        ended.push((stored, outcome, packed, spent));
    }
    if ended.is_empty() {
        return Ok(Vec::new());
    }
    let ids = ended.iter().map(|(stored, ..)| stored.id).collect();
    tx.announce(Change::Room);
    tx.end_matches(ended.iter().map(|(stored, outcome, packed, _)| (stored.id, outcome.as_ref(), packed)).collect())
        .await?;
    // The person may ask for their next match at once, so this cannot wait for the tallies.
    duty_level::adapt(tx, ended.iter().filter_map(|(stored, outcome, ..)| Some((stored, outcome.as_ref()?))).collect())
        .await?;
    if tx.is_shared() {
        tx.insert_pending_results(ended.iter().map(|(stored, .., spent)| (stored, *spent)).collect()).await?;
    } else {
        let finished = ended.into_iter().map(|(stored, outcome, packed, spent)| FinishedMatch {
            turns: unpack(&stored, &packed).unwrap_or_default(),
            stored,
            outcome,
            spent,
        });
        tally(tx, &finished.collect::<Vec<_>>()).await?;
    }
    Ok(ids)
}

/// `bot_ids` forfeit those of these matches that they play in. One that was waiting for room is cancelled.
pub async fn forfeit(tx: &mut Transaction, match_ids: Vec<MatchId>, bot_ids: &[BotId]) -> Result<()> {
    let queued = tx.queue_rows(match_ids.clone()).await?;
    let started: HashSet<_> =
        queued.into_iter().filter(|queued| queued.admitted).map(|queued| queued.match_id).collect();
    let end = |stored: Match| {
        let loser = Seat::BOTH.into_iter().find(|&seat| stored.bot(seat).is_some_and(|id| bot_ids.contains(&id)))?;
        let outcome = started.contains(&stored.id).then(|| stored.game.worst_loss(loser, Reason::Forfeit));
        Some(MatchEnd { stored, outcome, progress: None })
    };
    let ends = tx.matches_with_ids(match_ids).await?.into_iter().filter_map(end).collect();
    finish_matches(tx, None, ends).await.map(drop)
}
