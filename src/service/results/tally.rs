//! Adds ended matches to every tally.

use std::collections::HashMap;

use super::finished_match::FinishedMatch;
use super::{analysis, call_stats, contests, health, ratings, standings, usage};
use crate::game::Seat;
use crate::protocol::SeatKind;
use crate::service::{App, Result, unpack};
use crate::store::{Change, Lock, Match, Transaction};

const RESULTS_AT_ONCE: usize = 1_000;

/// It needs `Lock::Tallies`. The tallies stand in the order in which their rows must be locked.
pub(super) async fn tally(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    health::count(tx, ended).await?;
    usage::count(tx, ended).await?;
    standings::count(tx, ended).await?;
    call_stats::count(tx, ended).await?;
    contests::count(tx, ended).await?;
    analysis::queue(tx, ended).await?;
    let registered_bot = |stored: &Match, seat: Seat| {
        stored.bot(seat).filter(|_| stored.header.seats[seat.index()].kind == SeatKind::Bot)
    };
    let seats = ended.iter().flat_map(|each| Seat::BOTH.map(|seat| registered_bot(&each.stored, seat)));
    tx.trim_call_notes(seats.flatten().collect()).await?;
    ratings::count(tx, ended).await?;
    // An organiser's matches count as under way until now.
    tx.announce(Change::Room);
    if ended.iter().any(FinishedMatch::is_ladder_match) {
        tx.announce(Change::Ladder);
    }
    Ok(())
}

impl App {
    /// Counts the oldest pending results. The same transaction removes them, so each counts once.
    pub async fn tally_pending_results(&self) -> Result<()> {
        if !self.store.read().await?.has_pending_results().await? {
            return Ok(());
        }
        let mut tx = self.store.write_under(Lock::Tallies).await?;
        let pending = tx.take_pending_results(RESULTS_AT_ONCE).await?;
        if pending.len() == RESULTS_AT_ONCE {
            tx.announce(Change::Results);
        }
        let ids: Vec<_> = pending.iter().map(|spent| spent.match_id).collect();
        let matches = tx.matches_with_ids(ids.clone()).await?;
        let mut matches: HashMap<_, _> = matches.into_iter().map(|stored| (stored.id, stored)).collect();
        let packed = tx.turns_of(ids).await?;
        let ended = pending.into_iter().filter_map(|spent| {
            let stored = matches.remove(&spent.match_id)?;
            let turns = packed.get(&stored.id).and_then(|packed| unpack(&stored, packed).ok()).unwrap_or_default();
            Some(FinishedMatch { outcome: stored.result.clone().map(|result| result.0), stored, spent, turns })
        });
        tally(&mut tx, &ended.collect::<Vec<_>>()).await?;
        Ok(tx.commit().await?)
    }
}
