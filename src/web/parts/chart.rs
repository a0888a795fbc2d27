//! Small charts, drawn on the server so that they need no script.

use maud::{Markup, html};

use super::text;
use crate::store::RatingPoint;

/// A range of figures, mapped to 0 to 100.
#[derive(Clone, Copy)]
pub struct Scale {
    least: f64,
    most: f64,
}

impl Scale {
    pub fn over(figures: impl Iterator<Item = f64>) -> Self {
        let (least, most) = figures.fold((f64::MAX, f64::MIN), |(least, most), at| (least.min(at), most.max(at)));
        let margin = ((most - least) * 0.04).max(1.0);
        Self { least: least - margin, most: most + margin }
    }

    fn place(self, figure: f64) -> f64 {
        (1_000.0 * (figure - self.least) / (self.most - self.least)).round() / 10.0
    }
}

/// A rating as a dot inside its 95% interval.
pub fn interval(scale: Scale, [low, rating, high]: [Option<f64>; 3], provisional: bool) -> Markup {
    let label = format!("95% interval: {} to {}", text::whole(low), text::whole(high));
    let at = |figure: f64| format!("{}%", scale.place(figure));
    html! {
        @if let (Some(low), Some(rating), Some(high)) = (low, rating, high) {
            svg.interval.provisional[provisional] role="img" aria-label=(label) {
                title { (label) }
                line.track x1="0" x2="100%" y1="50%" y2="50%" {}
                line.range x1=(at(low)) x2=(at(high)) y1="50%" y2="50%" {}
                circle cx=(at(rating)) cy="50%" r="4" {}
            }
        }
    }
}

/// The rating and its interval over the number of matches, on a logarithmic axis as the points are spaced.
pub fn history(points: &[RatingPoint]) -> Markup {
    let [first, .., last] = points else { return super::empty("The chart starts after a few rated matches.") };
    // The first intervals are so wide that they would flatten all the rest.
    let scale = Scale::over(
        points.iter().map(|point| point.rating).chain([last.low, last.high]).flat_map(|at| [at - 30.0, at + 30.0]),
    );
    let log = |point: &RatingPoint| (point.matches.max(1) as f64).ln();
    let spot = |point: &RatingPoint, figure: f64| {
        let x = 100.0 * (log(point) - log(first)) / (log(last) - log(first)).max(f64::EPSILON);
        format!("{x:.1},{:.1} ", 100.0 - scale.place(figure))
    };
    let line: String = points.iter().map(|point| spot(point, point.rating)).collect();
    let highs = points.iter().map(|point| spot(point, point.high));
    let band: String = highs.chain(points.iter().rev().map(|point| spot(point, point.low))).collect();
    html! {
        div.history {
            div.y-axis { @for at in [scale.most, scale.most.midpoint(scale.least), scale.least] { span { (text::whole(Some(at))) } } }
            svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="Rating by matches played" {
                path.grid d="M0 0H100M0 50H100M0 100H100" {}
                polygon points=(band) {}
                polyline points=(line) {}
            }
            div.x-axis { @for point in [first, last] { span { (text::counted(point.matches, "match", "matches")) } } }
        }
    }
}
