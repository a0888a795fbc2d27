//! The figures that are shown for a version of a bot, wherever it appears.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::pairing::ranking::is_provisional;
use crate::protocol::{FaultKind, Latencies, Percentiles};
use crate::rating::Estimate;
use crate::store::Version;

/// One version's rating, rated results and conduct.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Figures {
    pub version: u32,
    /// `null` until it has a rated match, unless it is a built-in player's fixed rating.
    pub rating: Option<f64>,
    /// The ends of the 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Whether the interval is still wide, in its first 300 matches.
    pub provisional: bool,
    /// Whether the rating is precise enough for the ladder to slow down.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub settled: bool,
    /// Rated ones, as are the wins, draws and losses.
    pub matches: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// Timed decisions in its ended matches that gave at least the usual time.
    pub decisions: u64,
    #[schema(value_type = BTreeMap<String, u64>)]
    pub faults: BTreeMap<FaultKind, u64>,
    /// Faults per decision.
    pub fault_rate: Option<f64>,
    pub latency_ms: Percentiles,
}

impl Figures {
    pub fn of(version: &Version) -> Self {
        let call_stats = version.call_stats.clone().unwrap_or_default().0;
        let mut latencies = Latencies::default();
        call_stats.latencies.iter().for_each(|(&bucket, &count)| latencies.add(bucket, count));
        let (decisions, Version { number, rating, low, high, wins, draws, losses, .. }) = (latencies.count(), version);
        Self {
            version: *number,
            rating: *rating,
            low: *low,
            high: *high,
            provisional: version.rated().is_none_or(|rating| is_provisional(&rating, wins + draws + losses)),
            settled: version.settled,
            matches: wins + draws + losses,
            wins: *wins,
            draws: *draws,
            losses: *losses,
            decisions,
            fault_rate: (decisions > 0).then(|| call_stats.faults.values().sum::<u64>() as f64 / decisions as f64),
            faults: call_stats.faults,
            latency_ms: latencies.percentiles(),
        }
    }
}

/// The mean luck-adjusted score, from the sums of the scores less ½ and of their squares.
/// There is none for a single match, which would give no interval.
pub fn adjusted_score(judged: u64, sum: f64, squares: f64) -> Option<Estimate> {
    let edge = (judged > 1).then(|| Estimate::of(judged, sum, squares))?;
    Some(Estimate { mean: edge.mean + 0.5, ..edge }.as_share())
}
