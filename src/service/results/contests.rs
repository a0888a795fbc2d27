//! Adds contests' matches to their practice results, and to the faults of their entries.

use std::collections::HashMap;

use super::finished_match::{FinishedMatch, totals_by_pair};
use crate::game::Seat;
use crate::protocol::{By, SeatKind};
use crate::service::Result;
use crate::store::{EntryFaults, LastFault, Transaction};

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let pairs =
        totals_by_pair(ended, |stored| Some((stored.contest_id.filter(|_| stored.is_practice())?, stored.game)));
    tx.add_practice_results(pairs.into_iter().map(|((id, game), pair)| (id, game, pair)).collect()).await?;

    let mut added: HashMap<_, EntryFaults> = HashMap::new();
    for (each, seat) in ended.iter().flat_map(|each| Seat::BOTH.map(|seat| (each, seat))) {
        let is_entry = each.stored.header.seats[seat.index()].kind == SeatKind::Bot;
        let Some(key) = each.stored.contest_id.zip(each.stored.version(seat)).filter(|_| is_entry) else { continue };
        let sums = added.entry(key).or_default();
        // A match's first fault is the one to read, since the others often follow from it.
        let first_fault = (0..).zip(&each.turns).find_map(|(number, turn)| {
            Some(LastFault {
                match_id: each.stored.uuid,
                turn: number,
                kind: turn.fault.filter(|_| turn.seat == seat)?,
            })
        });
        sums.played += 1;
        sums.faulted += u32::from(first_fault.is_some());
        sums.forfeits += u32::from(each.turns_of(seat).any(|turn| turn.by == By::Forfeit));
        sums.last_fault = first_fault.or(sums.last_fault);
    }
    Ok(tx.add_entry_faults(added.into_iter().collect()).await?)
}
