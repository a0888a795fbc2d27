//! Turns fitted ratings into a leaderboard: the order, the confidence in each step of it, and who has played enough.

use crate::rating::{Leaderboard, Rating, Z_95};

/// A rating is provisional while half its interval is wider than this.
const PROVISIONAL_MARGIN: f64 = 75.0;
/// A rating stops being provisional after this many matches, however wide its interval. Otherwise a bot that wins
/// nearly everything, whose interval stays wide at the top, would never get a place.
const MAX_PROVISIONAL_MATCHES: u64 = 300;
/// A rating can settle once half its interval is no wider than this.
const SETTLED_MARGIN: f64 = 15.0;
/// Two bots count as equals if their gap is known to within this and may still be 0. Separating them would take too
/// many matches.
const EQUALS_MARGIN: f64 = 10.0;
/// Rare blunders and faults need this many matches to show, whatever the interval says before.
const MIN_SETTLED_MATCHES: u64 = 400;
/// After this many matches a rating is settled in any case. An interval that is still wide then comes from the model's
/// misfit or from one-sided results, and more matches will not narrow it.
const MAX_UNSETTLED_MATCHES: u64 = 3_000;
/// How many rows above and below a bot are its neighbours.
const NEIGHBOURS: usize = 3;

pub fn is_provisional(rating: &Rating, matches: u64) -> bool {
    rating.margin() > PROVISIONAL_MARGIN && matches < MAX_PROVISIONAL_MATCHES
}

/// Whether nearly all the uncertainty about the gap between two bots comes from the other one, so that only the other's
/// matches can reduce it.
pub(super) fn is_far_better_known(own_margin: f64, other_margin: f64) -> bool {
    2.0 * own_margin < other_margin
}

#[derive(Debug, PartialEq)]
pub struct Row {
    /// An index into the fit.
    pub player: usize,
    /// The chance that it is stronger than the next row; `None` in the last, and between two fixed ratings.
    pub chance_above_next: Option<f64>,
    /// Its number among the rows that are not provisional, from 1.
    pub place: Option<u32>,
    /// The chance that it is stronger than the next row that has a place.
    pub chance_above_next_place: Option<f64>,
    /// Whether this player's rating and rank are known well enough for the ladder to give it fewer matches.
    pub settled: bool,
}

/// Orders the `listed` players by the low end of their intervals. `matches` has an entry for every player of the fit.
pub fn rank(fit: &Leaderboard, matches: &[u64], mut listed: Vec<usize>) -> Vec<Row> {
    listed.sort_by(|&a, &b| fit.ratings[b].low.total_cmp(&fit.ratings[a].low));
    let mut rows: Vec<Row> = (listed.iter().enumerate())
        .map(|(index, &player)| {
            let neighbours = &listed[index.saturating_sub(NEIGHBOURS)..listed.len().min(index + NEIGHBOURS + 1)];
            Row {
                player,
                chance_above_next: listed.get(index + 1).and_then(|&next| chance_above(fit, player, next)),
                place: None,
                chance_above_next_place: None,
                settled: is_settled(fit, player, matches[player], neighbours),
            }
        })
        .collect();
    let has_place = |player: usize| !is_provisional(&fit.ratings[player], matches[player]);
    listed.retain(|&player| has_place(player));
    for (index, row) in rows.iter_mut().filter(|row| has_place(row.player)).enumerate() {
        row.place = Some(index as u32 + 1);
        row.chance_above_next_place = listed.get(index + 1).and_then(|&next| chance_above(fit, row.player, next));
    }
    rows
}

/// Two fixed ratings were not fitted, so the fit would call their order certain however close they are.
pub fn chance_above(fit: &Leaderboard, player: usize, next: usize) -> Option<f64> {
    let is_fixed = |player: usize| fit.ratings[player].margin() == 0.0;
    (!is_fixed(player) || !is_fixed(next)).then(|| fit.chance_stronger(player, next))
}

fn is_settled(fit: &Leaderboard, player: usize, matches: u64, neighbours: &[usize]) -> bool {
    let own = fit.ratings[player];
    let needs_separating = |&other: &usize| {
        let (gap, gap_margin) = (own.rating - fit.ratings[other].rating, Z_95 * fit.gap_deviation(player, other));
        gap.abs() < gap_margin
            && gap_margin > EQUALS_MARGIN
            && !is_far_better_known(own.margin(), fit.ratings[other].margin())
    };
    let is_precise = own.margin() <= SETTLED_MARGIN && !neighbours.iter().any(needs_separating);
    let is_fixed = own.margin() == 0.0;
    is_fixed || matches >= MAX_UNSETTLED_MATCHES || (matches >= MIN_SETTLED_MATCHES && is_precise)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rating::PairResult;

    /// Player 0 is fixed at 1000, and each other has met it with these wins and losses.
    fn rows(against_anchor: &[[u64; 2]]) -> Vec<Row> {
        let results: Vec<_> = (1..)
            .zip(against_anchor)
            .map(|(player, &wins)| PairResult { players: [player, 0], wins, ..PairResult::default() })
            .collect();
        let known: Vec<_> = std::iter::once(Some(1000.0)).chain(results.iter().map(|_| None)).collect();
        let matches: Vec<_> = std::iter::once(0).chain(results.iter().map(PairResult::matches)).collect();
        rank(&Leaderboard::fit(&known, &results), &matches, (0..known.len()).collect())
    }

    fn row_of(player: usize, against_anchor: &[[u64; 2]]) -> Row {
        rows(against_anchor).into_iter().find(|row| row.player == player).unwrap()
    }

    #[test]
    fn a_provisional_rating_has_a_rank_but_no_place() {
        let rows = rows(&[[600, 400], [9, 1], [490, 510]]);
        let order: Vec<_> = rows.iter().map(|row| (row.player, row.place)).collect();
        assert_eq!(order, [(2, None), (1, Some(1)), (0, Some(2)), (3, Some(3))]);
        assert!(rows[1].chance_above_next_place > Some(0.999) && rows[0].chance_above_next_place.is_none());
        // 510 wins of 1,000 are 0.63 standard deviations above even.
        assert!((rows[2].chance_above_next.unwrap() - 0.736).abs() < 0.005, "{rows:?}");
        assert_eq!(rows[3].chance_above_next, None);
    }

    #[test]
    fn a_rating_is_provisional_for_about_eighty_even_matches_and_never_for_ever() {
        let has_place = |wins| row_of(1, &[wins]).place.is_some();
        assert!(!has_place([40, 40]) && has_place([45, 45]));
        assert!(!has_place([299, 0]) && has_place([300, 0]));
    }

    #[test]
    fn a_bot_plays_on_until_it_is_precise_and_its_order_is_known() {
        let is_settled = |results: &[[u64; 2]]| row_of(1, results).settled;
        assert!(!is_settled(&[[900, 600]]), "its interval is ±18");
        assert!(is_settled(&[[1500, 1000]]), "its interval is ±14");
        assert!(!is_settled(&[[1500, 1000], [1490, 1010]]), "a neighbour may be stronger");
        assert!(is_settled(&[[1500, 1000], [30, 20]]), "only the neighbour's own matches can tell");
        assert!(is_settled(&[[1800, 1200], [1790, 1210]]), "there is an end to it");
    }
}
