//! Counts the luck of rated matches, so that ratings can leave it out.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use crate::engine::analysis::JUDGE_VERSION;
use crate::game::Seat;
use crate::protocol::Record;
use crate::rating::Judged;
use crate::service::stored_match::turns_to_show;
use crate::service::{App, Result};
use crate::store::{Lock, Match, Urgency, VersionId};

/// Other processes leave claimed matches alone for this long.
const CLAIM_MS: i64 = 30_000;

impl App {
    /// Up to `most` finished matches whose luck is still to be judged, with their whole records if those can be read.
    pub async fn claim_luck(&self, urgency: Urgency, most: usize) -> Result<Vec<(Match, Option<Record>)>> {
        if !self.store.read().await?.has_luck_to_claim(urgency).await? {
            return Ok(Vec::new());
        }
        let mut tx = self.store.autocommit().await?;
        let ids = tx.claim_luck(urgency, most, CLAIM_MS).await?;
        tx.commit().await?;
        let mut db = self.store.read().await?;
        let (matches, packed) = (db.matches_with_ids(ids.clone()).await?, db.turns_of(ids).await?);
        let with_record = |stored: Match| {
            let turns = turns_to_show(&stored, packed.get(&stored.id));
            (stored.clone(), turns.map(|turns| View::whole_record(stored, turns)))
        };
        Ok(matches.into_iter().map(with_record).collect())
    }

    /// Stores seat 0's luck in each match, and adds it once to its pair's sums. A match without any counts as it ended.
    pub async fn count_luck(&self, judged: Vec<(Match, Option<f64>)>) -> Result<()> {
        let mut tx = self.store.write_under(Lock::Tallies).await?;
        let saved =
            tx.save_luck(JUDGE_VERSION, judged.iter().map(|(stored, luck)| (stored.id, *luck)).collect()).await?;
        let (mut sums, mut games) = (BTreeMap::<[VersionId; 2], Judged>::new(), BTreeSet::new());
        for (stored, luck) in judged.into_iter().filter(|(stored, _)| saved.contains(&stored.id)) {
            let (Some(first), Some(second), Some(result), Some(luck)) =
                (stored.version_a, stored.version_b, &stored.result, luck)
            else {
                continue;
            };
            let of_first = Judged::one(result.score(Seat::FIRST), luck);
            let of_lower = if first < second { of_first } else { of_first.for_opponent() };
            sums.entry([first.min(second), first.max(second)]).or_default().add(of_lower);
            games.insert(stored.game);
        }
        tx.add_pair_luck(sums.into_iter().collect()).await?;
        tx.outdate_ratings(games).await?;
        Ok(tx.commit().await?)
    }
}
