//! 95% intervals for one score or one mean.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::elo::{ELO_PER_LOGIT, elo_of};
use super::statistics::{Z_95, dispersion};

/// An Elo difference with its 95% interval. A figure is `null` where it is infinite or there were no matches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct EloInterval {
    pub diff: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl EloInterval {
    pub fn of(wins: u64, draws: u64, losses: u64) -> Self {
        let Some(ScoreInterval { score, low, high }) = ScoreInterval::of(wins, draws, losses) else {
            return Self { diff: None, low: None, high: None };
        };
        Self { diff: elo_of(score), low: elo_of(low), high: elo_of(high) }
    }
}

/// The share of wins, counting a draw as half, with its 95% interval.
pub struct ScoreInterval {
    pub score: f64,
    pub low: f64,
    pub high: f64,
}

impl ScoreInterval {
    /// Wilson's interval, or `None` without a match. It keeps its coverage with few matches, and still has a lower end
    /// when every match was won.
    pub fn of(wins: u64, draws: u64, losses: u64) -> Option<Self> {
        let matches = Some(wins as f64 + draws as f64 + losses as f64).filter(|matches| *matches > 0.0)?;
        let score = (wins as f64 + draws as f64 / 2.0) / matches;
        let variance = score * (1.0 - score);
        let z_squared_per_match = Z_95 * Z_95 * dispersion(variance * matches, draws as f64) / matches;
        let centre = (score + z_squared_per_match / 2.0) / (1.0 + z_squared_per_match);
        let half_width = (z_squared_per_match * variance + z_squared_per_match * z_squared_per_match / 4.0).sqrt()
            / (1.0 + z_squared_per_match);
        let low = if score > 0.0 { centre - half_width } else { 0.0 };
        Some(Self { score, low, high: if score < 1.0 { centre + half_width } else { 1.0 } })
    }
}

/// A mean, and half the width of its 95% interval (`null` for fewer than two values).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Estimate {
    pub mean: f64,
    pub error: Option<f64>,
}

impl Estimate {
    pub fn of(count: u64, sum: f64, sum_of_squares: f64) -> Self {
        let mean = sum / count.max(1) as f64;
        let error = (count > 1).then(|| {
            let variance = (sum_of_squares - sum * mean).max(0.0) / (count - 1) as f64;
            student_95(count - 1) * (variance / count as f64).sqrt()
        });
        Self { mean, error }
    }

    /// As the estimate of a share. Over a few matches a luck-adjusted score can fall outside 0 to 1, and its margin can
    /// reach far past both ends.
    pub fn as_share(self) -> Self {
        let mean = self.mean.clamp(0.0, 1.0);
        Self { mean, error: self.error.map(|error| error.min(mean.max(1.0 - mean))) }
    }

    /// The ends of a share's interval.
    pub fn ends_of_share(self) -> Option<[f64; 2]> {
        self.error.map(|error| [self.mean - error, self.mean + error].map(|end| end.clamp(0.0, 1.0)))
    }
}

/// The two-sided 95% quantile of Student's t: from a table up to 6 degrees of freedom, and from a series above that.
fn student_95(freedom: u64) -> f64 {
    const FIRST: [f64; 6] = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469];
    match freedom {
        1..=6 => FIRST[freedom as usize - 1],
        _ => [1.5895, 2.5558, 2.8225, 2.3723, Z_95].iter().fold(0.0, |sum, term| sum / freedom as f64 + term),
    }
}

/// The smallest Elo gap between two bots that is significant at 95%, once each has played this many matches without
/// draws against opponents of its own strength.
pub fn resolvable_gap(matches_per_bot: u64) -> Option<f64> {
    // Each match adds 1/4 to the Fisher information of a rating, and a gap has the variance of two ratings.
    (matches_per_bot > 0).then(|| Z_95 * ELO_PER_LOGIT * (8.0 / matches_per_bot as f64).sqrt())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{assert_near, play};
    use super::*;

    #[test]
    fn a_score_without_draws_gets_wilsons_interval() {
        let interval = EloInterval::of(55, 0, 45);
        assert_near(interval.diff.unwrap(), 34.86, 0.01);
        assert_near(interval.low.unwrap(), elo_of(0.452_446).unwrap(), 0.01);
        assert_near(interval.high.unwrap(), elo_of(0.643_855).unwrap(), 0.01);
    }

    #[test]
    fn infinite_figures_are_absent() {
        assert_eq!(EloInterval::of(0, 0, 0), EloInterval { diff: None, low: None, high: None });
        for matches in 1..200 {
            let (sweep, whitewash) = (EloInterval::of(matches, 0, 0), EloInterval::of(0, 0, matches));
            assert_eq!((sweep.diff, sweep.high, whitewash.diff, whitewash.low), (None, None, None, None));
            assert_near(sweep.low.unwrap(), -whitewash.high.unwrap(), 1e-6);
        }
        assert!(EloInterval::of(0, 2, 0).high.unwrap() > 200.0, "two draws prove little");
    }

    #[test]
    fn intervals_cover_the_truth_with_and_without_draws() {
        let mut rng = fastrand::Rng::with_seed(2);
        for drawishness in [0.0, 0.6] {
            let covered = (0..2000).filter(|_| {
                let gap = 400.0 * rng.f64() - 200.0;
                let result = play(&mut rng, [0, 1], gap, drawishness, 150);
                let interval = EloInterval::of(result.wins[0], result.draws, result.wins[1]);
                (interval.low.unwrap()..interval.high.unwrap()).contains(&gap)
            });
            assert_near(covered.count() as f64 / 2000.0, 0.95, 0.02);
        }
    }

    #[test]
    fn a_mean_gets_students_interval() {
        assert_eq!(Estimate::of(0, 0.0, 0.0), Estimate { mean: 0.0, error: None });
        assert_eq!(Estimate::of(1, 2.0, 4.0), Estimate { mean: 2.0, error: None });
        assert_near(Estimate::of(3, 6.0, 14.0).error.unwrap(), 2.4841, 1e-3);
        for (freedom, tabled) in [(7, 2.3646), (10, 2.2281), (30, 2.0423), (1000, 1.9623)] {
            assert_near(student_95(freedom), tabled, 2e-4);
        }
    }

    #[test]
    fn a_share_and_its_interval_stay_between_nothing_and_all() {
        let share = |mean, error| Estimate { mean, error: Some(error) }.as_share();
        assert_eq!(share(-0.0494, 3.85), Estimate { mean: 0.0, error: Some(1.0) });
        assert_eq!(share(0.75, 4.0).ends_of_share(), Some([0.0, 1.0]));
        assert_eq!(share(0.875, 0.25).ends_of_share(), Some([0.625, 1.0]));
    }

    #[test]
    fn the_resolvable_gap_halves_with_four_times_the_matches() {
        assert_eq!(resolvable_gap(0), None);
        assert_near(resolvable_gap(100).unwrap(), 96.3, 0.1);
        assert_near(resolvable_gap(400).unwrap(), 48.15, 0.1);
    }
}
