//! Adds rated results to their pairs' totals, from which a job fits the ratings.

use std::collections::{BTreeSet, HashMap};

use super::finished_match::FinishedMatch;
use crate::game::GameId;
use crate::service::Result;
use crate::store::{PairRow, Transaction, VersionId};

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let mut pairs: HashMap<[VersionId; 2], (GameId, PairRow)> = HashMap::new();
    for FinishedMatch { stored, outcome, .. } in ended.iter().filter(|each| each.stored.rated) {
        let (Some(first), Some(second), Some(outcome)) = (stored.version_a, stored.version_b, outcome) else {
            continue;
        };
        let [version_a, version_b] = [first.min(second), first.max(second)];
        let (_, pair) = pairs
            .entry([version_a, version_b])
            .or_insert((stored.game, PairRow { version_a, version_b, wins_a: 0, wins_b: 0, draws: 0 }));
        match outcome.winner {
            None => pair.draws += 1,
            Some(winner) if stored.version(winner) == Some(version_a) => pair.wins_a += 1,
            Some(_) => pair.wins_b += 1,
        }
    }
    let games: BTreeSet<_> = pairs.values().map(|(game, _)| *game).collect();
    tx.add_pair_results(pairs.into_values().collect()).await?;
    Ok(tx.outdate_ratings(games).await?)
}
