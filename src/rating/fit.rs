//! The Bradley-Terry fit. Inside, strengths are natural log-odds; `docs/ratings.md` gives the method.

use super::information::{Information, Link, add_scaled, dot};
use super::variance::{origin, variances};
use super::{ELO_PER_LOGIT, Z_95, dispersion};

const ANCHOR_RATING: f64 = 1000.0;
/// The prior: strengths lie around their common mean with this standard deviation, in Elo.
const PRIOR_SPREAD: f64 = 700.0;
const PROVISIONAL_WIDTH: f64 = 150.0;
const MAX_NEWTON_STEPS: usize = 100;

/// Matches between two players. A pair may appear any number of times, either way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairResult {
    pub players: [usize; 2],
    pub wins: [u64; 2],
    pub draws: u64,
}

impl PairResult {
    pub fn matches(&self) -> u64 {
        self.wins[0].saturating_add(self.wins[1]).saturating_add(self.draws)
    }
}

/// Elo, with a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rating {
    pub rating: f64,
    pub low: f64,
    pub high: f64,
}

impl Rating {
    pub fn is_provisional(&self) -> bool {
        self.high - self.low > PROVISIONAL_WIDTH
    }
}

/// Rates players `0..players`. The anchor is exactly 1000 and intervals are relative to it; without one, the
/// mean is 0 and they are relative to the mean. Results that name no two different players are ignored.
pub fn fit(players: usize, results: &[PairResult], anchor: Option<usize>) -> Vec<Rating> {
    fit_with_prior(players, results, anchor, (ELO_PER_LOGIT / PRIOR_SPREAD).powi(2))
}

/// `prior` is 1 / variance. At 0 this is plain maximum likelihood, which needs everybody linked by wins and losses.
fn fit_with_prior(players: usize, results: &[PairResult], anchor: Option<usize>, prior: f64) -> Vec<Rating> {
    let anchor = anchor.filter(|&anchor| anchor < players);
    let base = if anchor.is_some() { ANCHOR_RATING } else { 0.0 };
    let unknown = Z_95 * PRIOR_SPREAD * std::f64::consts::SQRT_2;
    let mut ratings = vec![Rating { rating: base, low: base - unknown, high: base + unknown }; players];

    // Players without matches stay out of the fit, so that they move nobody's figures.
    let mut totals = totals_by_pair(players, results);
    let mut members: Vec<usize> = anchor.into_iter().collect();
    let mut places = vec![None; players];
    if let Some(anchor) = anchor {
        places[anchor] = Some(0);
    }
    for player in totals.iter_mut().flat_map(|total| &mut total.players) {
        *player = *places[*player].get_or_insert_with(|| {
            members.push(*player);
            members.len() - 1
        });
    }
    let model = Model { players: members.len(), pairs: totals.iter().map(Pair::from).collect(), prior };
    let anchor_place = anchor.map(|_| 0);

    let strengths = model.most_likely();
    let origin = origin(&strengths, anchor_place);
    let reaches = model.reaches(&strengths, anchor_place);
    for ((&player, strength), [down, up]) in members.iter().zip(&strengths).zip(reaches) {
        let rating = base + (strength - origin) * ELO_PER_LOGIT;
        ratings[player] = Rating { rating, low: rating - down * ELO_PER_LOGIT, high: rating + up * ELO_PER_LOGIT };
    }
    if let Some(anchor) = anchor {
        ratings[anchor] = Rating { rating: base, low: base, high: base };
    }
    ratings
}

/// One entry a pair, sorted, so that not even rounding depends on the order of the results.
fn totals_by_pair(players: usize, results: &[PairResult]) -> Vec<PairResult> {
    let lower_first = |result: &PairResult| match *result {
        PairResult { players: [a, b], wins: [x, y], draws } if a > b => {
            PairResult { players: [b, a], wins: [y, x], draws }
        }
        ordered => ordered,
    };
    let mut totals: Vec<PairResult> = results.iter().map(lower_first).collect();
    totals.retain(|total| total.players[0] != total.players[1] && total.players[1] < players && total.matches() > 0);
    totals.sort_unstable_by_key(|total| total.players);
    totals.dedup_by(|later, kept| {
        let same = later.players == kept.players;
        if same {
            kept.wins = [0, 1].map(|side| kept.wins[side].saturating_add(later.wins[side]));
            kept.draws = kept.draws.saturating_add(later.draws);
        }
        same
    });
    totals
}

struct Pair {
    ends: [u32; 2],
    /// Wins, and half of the draws.
    scores: [f64; 2],
    draws: f64,
}

impl From<&PairResult> for Pair {
    fn from(total: &PairResult) -> Self {
        let draws = total.draws as f64;
        Self {
            ends: total.players.map(|player| player as u32),
            scores: total.wins.map(|wins| wins as f64 + draws / 2.0),
            draws,
        }
    }
}

/// A negative log-likelihood with its first two derivatives.
struct Cost {
    value: f64,
    slope: f64,
    curvature: f64,
}

impl Pair {
    fn gap(&self, strengths: &[f64]) -> f64 {
        strengths[self.ends[0] as usize] - strengths[self.ends[1] as usize]
    }

    fn cost(&self, gap: f64) -> Cost {
        let [favourite, underdog] = if gap >= 0.0 { self.scores } else { [self.scores[1], self.scores[0]] };
        let odds = (-gap.abs()).exp();
        let upset = odds / (1.0 + odds);
        let slope = underdog * (1.0 - upset) - favourite * upset;
        Cost {
            value: (favourite + underdog) * odds.ln_1p() + underdog * gap.abs(),
            slope: if gap >= 0.0 { slope } else { -slope },
            curvature: (favourite + underdog) * upset * (1.0 - upset),
        }
    }
}

struct Model {
    players: usize,
    pairs: Vec<Pair>,
    prior: f64,
}

impl Model {
    /// The negative log-posterior, its gradient and its curvature.
    fn evaluate(&self, strengths: &[f64]) -> (f64, Vec<f64>, Information) {
        let mut value = self.prior * dot(strengths, strengths) / 2.0;
        let mut gradient: Vec<f64> = strengths.iter().map(|strength| strength * self.prior).collect();
        let mut links = Vec::with_capacity(self.pairs.len());
        for pair in &self.pairs {
            let cost = pair.cost(pair.gap(strengths));
            value += cost.value;
            gradient[pair.ends[0] as usize] += cost.slope;
            gradient[pair.ends[1] as usize] -= cost.slope;
            links.push(Link { ends: pair.ends, weight: cost.curvature });
        }
        (value, gradient, Information::new(self.players, links, self.prior))
    }

    /// Newton's method, halving any step that overshoots.
    fn most_likely(&self) -> Vec<f64> {
        let mut strengths = vec![0.0; self.players];
        let (mut value, mut gradient, mut information) = self.evaluate(&strengths);
        for _ in 0..MAX_NEWTON_STEPS {
            let step = information.solve(&gradient, 1e-4);
            let promised = dot(&step, &gradient);
            let tried = (0..20).find_map(|halvings| {
                let mut moved = strengths.clone();
                add_scaled(&mut moved, -(0.5_f64.powi(halvings)), &step);
                let there = self.evaluate(&moved);
                // The last steps gain less than the sum's rounding error.
                (there.0 <= value * (1.0 + 1e-12)).then_some((moved, there))
            });
            let Some(better) = tried else { break };
            (strengths, (value, gradient, information)) = better;
            if promised < 1e-8 {
                break;
            }
        }
        strengths
    }

    /// How far each player's interval reaches down and up.
    fn reaches(&self, strengths: &[f64], anchor: Option<usize>) -> Vec<[f64; 2]> {
        let (_, _, information) = self.evaluate(strengths);
        let own_information = information.diagonal.clone();
        let own_reaches = [-1.0, 1.0].map(|direction| self.own_reaches(strengths, &own_information, direction));
        let variances = variances(&self.credit_draws(information), anchor);
        let reach = |player: usize, own_reach: f64| {
            let own_variance = 1.0 / own_information[player];
            let own_share = (own_variance / variances[player]).min(1.0);
            let stretch = own_reach * own_reach / (Z_95 * Z_95 * own_variance);
            Z_95 * (variances[player] * (own_share * stretch + 1.0 - own_share)).sqrt()
        };
        (0..self.players).map(|player| [0, 1].map(|side| reach(player, own_reaches[side][player]))).collect()
    }

    /// The likelihood-ratio limit of each player with all others held still. A symmetric interval would give
    /// ten wins out of ten a worse lower end than nine.
    fn own_reaches(&self, strengths: &[f64], own_information: &[f64], direction: f64) -> Vec<f64> {
        let mut reaches: Vec<f64> = own_information.iter().map(|information| Z_95 / information.sqrt()).collect();
        let at_best: Vec<f64> = self.pairs.iter().map(|pair| pair.cost(pair.gap(strengths)).value).collect();
        // A limit this near is symmetric to a fraction of an Elo point, and rounding would swamp the search.
        let mut open: Vec<bool> = reaches.iter().map(|&reach| reach > 0.02).collect();
        for _ in 0..MAX_NEWTON_STEPS {
            let from_prior = |(&reach, &strength): (&f64, &f64)| {
                (self.prior * reach * (direction * strength + reach / 2.0), self.prior * (direction * strength + reach))
            };
            let (mut rises, mut slopes): (Vec<f64>, Vec<f64>) = reaches.iter().zip(strengths).map(from_prior).unzip();
            for (pair, at_best) in self.pairs.iter().zip(&at_best) {
                for (player, sign) in [(pair.ends[0] as usize, direction), (pair.ends[1] as usize, -direction)] {
                    if open[player] {
                        let cost = pair.cost(pair.gap(strengths) + sign * reaches[player]);
                        rises[player] += cost.value - at_best;
                        slopes[player] += sign * cost.slope;
                    }
                }
            }
            for (player, reach) in reaches.iter_mut().enumerate() {
                let step = (rises[player] - Z_95 * Z_95 / 2.0) / slopes[player];
                open[player] &= slopes[player] > 0.0 && step < *reach;
                if open[player] {
                    *reach -= step;
                    open[player] = step.abs() > 0.01 * *reach;
                }
            }
            if !open.contains(&true) {
                break;
            }
        }
        reaches
    }

    /// Results vary less where players draw, so each match says more than the model alone assumes.
    fn credit_draws(&self, information: Information) -> Information {
        let mut draws = vec![0.0; self.players];
        for pair in &self.pairs {
            pair.ends.iter().for_each(|&end| draws[end as usize] += pair.draws);
        }
        let Information { mut links, diagonal, prior } = information;
        for link in &mut links {
            let [first, second] = link.ends.map(|end| dispersion(diagonal[end as usize] - prior, draws[end as usize]));
            link.weight /= (first + second) / 2.0;
        }
        Information::new(self.players, links, prior)
    }
}

#[cfg(test)]
mod tests;
