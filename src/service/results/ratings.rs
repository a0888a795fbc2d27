//! Adds rated results to their pairs' totals, from which a job fits the ratings.

use std::collections::BTreeSet;

use super::finished_match::{FinishedMatch, totals_by_pair};
use crate::service::Result;
use crate::store::Transaction;

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let pairs = totals_by_pair(ended, |stored| stored.rated.then_some(stored.game));
    let games: BTreeSet<_> = pairs.iter().map(|(game, _)| *game).collect();
    tx.add_pair_results(pairs).await?;
    Ok(tx.outdate_ratings(games).await?)
}
