//! Fits a contest's own ratings to its practice results.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::field::Field;
use crate::pairing::ranking::chance_above;
use crate::rating::{Leaderboard, PairResult, Rating, wins_draws_losses};
use crate::service::capacity::Obstacle;
use crate::service::{App, Result};
use crate::store::{Lock, PairRow, PracticeRating, VersionId};

const SHORTEST_REST: Duration = Duration::from_millis(300);
/// A fit rests this many times as long as it took, so that a large contest spends its time on matches.
const REST_PER_FIT: u32 = 5;

/// The last fit of one contest. A restart forgets it, which only makes it fit again.
#[derive(Default)]
pub struct Fit {
    ratings: HashMap<VersionId, Rating>,
    of: Option<Input>,
    rests_until: Option<Instant>,
}

/// Whenever a fit would differ from the last, so does this.
#[derive(Clone, PartialEq)]
struct Input {
    listed: Vec<VersionId>,
    known: HashMap<VersionId, f64>,
    matches: u64,
}

impl Fit {
    pub fn is_due(&self) -> bool {
        self.rests_until.is_none_or(|until| until <= Instant::now())
    }

    /// `None` for a version without a practice match.
    pub fn rating_of(&self, version_id: VersionId) -> Option<Rating> {
        self.ratings.get(&version_id).copied()
    }

    /// Fits and stores the ratings, unless nothing has changed.
    pub async fn refresh(&mut self, app: &App, field: &Field) -> Result<()> {
        let listed = field
            .entries
            .iter()
            .filter(|entry| field.matches_of(entry) > 0 && field.obstacle(entry) != Some(Obstacle::Gone));
        let input = Input {
            listed: listed.map(|entry| entry.version_id).collect(),
            known: field.landmarks.iter().map(|(bot, rating)| (bot.version.id, *rating)).collect(),
            matches: field.results.iter().map(PairRow::matches).sum(),
        };
        if self.of.as_ref() == Some(&input) {
            return Ok(());
        }
        let (started, of, results) = (Instant::now(), input.clone(), field.results.clone());
        let rows = app.computations.run(None, move |_| fit_and_rank(&input, &results)).await?;
        let mut tx = app.store.write_under(Lock::Tallies).await?;
        tx.save_practice_ratings(field.contest_id, &rows).await?;
        tx.commit().await?;
        let rests_until = Some(Instant::now() + SHORTEST_REST.max(REST_PER_FIT * started.elapsed()));
        *self =
            Self { ratings: rows.iter().map(|row| (row.version_id, row.rated())).collect(), of: Some(of), rests_until };
        Ok(())
    }
}

/// Replaced versions are fitted too, since their results say something of their opponents. The order is by rating,
/// because that is how the final's places are given.
fn fit_and_rank(Input { listed, known, .. }: &Input, pairs: &[PairRow]) -> Vec<PracticeRating> {
    let versions: BTreeSet<_> =
        pairs.iter().flat_map(|pair| [pair.version_a, pair.version_b]).chain(known.keys().copied()).collect();
    let index: HashMap<VersionId, usize> = versions.iter().copied().zip(0..).collect();
    let result = |pair: &PairRow| PairResult {
        players: [pair.version_a, pair.version_b].map(|version| index[&version]),
        wins: [pair.wins_a, pair.wins_b],
        draws: pair.draws,
        ..PairResult::default()
    };
    let results: Vec<_> = pairs.iter().map(result).collect();
    let fit =
        Leaderboard::fit(&versions.iter().map(|version| known.get(version).copied()).collect::<Vec<_>>(), &results);
    let totals = wins_draws_losses(versions.len(), &results);

    let mut order: Vec<_> = listed.iter().chain(known.keys()).map(|version| (index[version], *version)).collect();
    order.sort_by(|(a, _), (b, _)| fit.ratings[*b].rating.total_cmp(&fit.ratings[*a].rating).then(a.cmp(b)));
    let mut places = 1..;
    let row = |(position, &(player, version_id)): (usize, &(usize, VersionId))| {
        let (Rating { rating, low, high }, [wins, draws, losses]) = (fit.ratings[player], totals[player]);
        let chance_above_next = order.get(position + 1).and_then(|(next, _)| chance_above(&fit, player, *next));
        let place = if known.contains_key(&version_id) { None } else { places.next() };
        PracticeRating {
            rank: position as u32 + 1,
            place,
            version_id,
            rating,
            low,
            high,
            wins,
            draws,
            losses,
            chance_above_next,
        }
    };
    order.iter().enumerate().map(row).collect()
}
