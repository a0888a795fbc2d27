//! One player's results, raw and with the luck of the dice taken out.

use serde::{Serialize, Serializer};

use super::output::table;
use crate::engine::analysis::{Luck, net_points};
use crate::game::{Outcome, Seat};
use crate::rating::Estimate;

/// A running mean, written with its 95% error.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    count: u64,
    sum: f64,
    squares: f64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        *self = Self { count: self.count + 1, sum: self.sum + value, squares: self.squares + value * value };
    }

    fn estimate(self) -> Estimate {
        Estimate::of(self.count, self.sum, self.squares)
    }

    /// There is no interval if all matches ended alike, since a spread of zero would claim certainty. A margin of
    /// `widest` or more would rule nothing out.
    fn written_error(self, widest: f64, write: impl Fn(f64) -> String) -> String {
        match self.estimate().error.filter(|&error| error > 0.0) {
            None => String::new(),
            Some(error) if error >= widest => " (too few to tell)".to_owned(),
            Some(error) => format!(" ± {}", write(error)),
        }
    }

    /// Net points, which lie between -2 and 2.
    pub fn signed(self) -> String {
        format!("{:+.3}{}", self.estimate().mean, self.written_error(4.0, |error| format!("{error:.3}")))
    }

    fn percent(self) -> String {
        let margin = self.written_error(1.0, |error| format!("{:.1}", 100.0 * error));
        format!("{:.1}%{margin}", 100.0 * self.estimate().as_share().mean)
    }
}

impl Serialize for Mean {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.estimate().serialize(serializer)
    }
}

/// Points are the player's own less its opponent's. A score is 1 for a win and ½ for a draw.
#[derive(Default, Serialize)]
pub struct Results {
    pub matches: u64,
    /// In points per match.
    pub luck: f64,
    luck_error: Option<f64>,
    #[serde(skip)]
    lucks: Mean,
    pub points_per_match: Mean,
    pub adjusted_points_per_match: Mean,
    score: Mean,
    adjusted_score: Mean,
}

impl Results {
    /// `luck` is that of the player in `seat`.
    pub fn add(&mut self, outcome: &Outcome, seat: Seat, luck: Luck) {
        self.matches += 1;
        self.lucks.add(luck.points);
        Estimate { mean: self.luck, error: self.luck_error } = self.lucks.estimate();
        self.points_per_match.add(net_points(outcome, seat));
        self.adjusted_points_per_match.add(net_points(outcome, seat) - luck.points);
        self.score.add(outcome.score(seat));
        self.adjusted_score.add(outcome.score(seat) - luck.win);
    }

    pub fn describe(&self, heading: &str) -> String {
        let wins = vec!["Wins".to_owned(), self.score.percent(), self.adjusted_score.percent()];
        let points = vec![
            "Points per match, net".to_owned(),
            self.points_per_match.signed(),
            self.adjusted_points_per_match.signed(),
        ];
        table(&[heading, "Raw", "Luck-adjusted"], [wins, points])
    }
}

#[cfg(test)]
mod tests {
    use super::Mean;

    #[test]
    fn a_share_is_never_impossible_or_falsely_certain() {
        let percent = |values: [f64; 2]| {
            let mut mean = Mean::default();
            values.into_iter().for_each(|value| mean.add(value));
            mean.percent()
        };
        assert_eq!(percent([1.0, 1.0]), "100.0%");
        assert_eq!(percent([1.1, 1.12]), "100.0% ± 12.7");
        assert_eq!(percent([0.2, 0.8]), "50.0% (too few to tell)");
    }
}
