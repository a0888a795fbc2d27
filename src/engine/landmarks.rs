//! The built-in players that stand on the leaderboards, and their ratings, which fix each game's scale.
//!
//! `botyard calibrate` plays them against each other. Its results are kept in `landmarks/`, one file a game.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::BuiltIn;
use super::catalog::engines_of;
use crate::game::GameId;
use crate::rating::{Judged, Leaderboard, PairResult, Rating};

/// A built-in player whose rating is known.
pub struct Landmark {
    pub name: String,
    /// The rating holds for this version's play alone.
    pub version: u32,
    pub rating: f64,
}

/// The results of built-in players against each other in one game.
#[derive(Serialize, Deserialize)]
pub struct Calibration {
    pub game: GameId,
    pub seed: u64,
    pub pairs: Vec<MeasuredPair>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MeasuredPair {
    pub players: [String; 2],
    pub versions: [u32; 2],
    pub wins: [u64; 2],
    pub draws: u64,
    /// In games with dice, from the first player's side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged: Option<Judged>,
    /// A digest of the first match's moves, by which a test can tell that the players still play as they did.
    pub first_match: String,
}

impl Calibration {
    pub const USUAL_SEED: u64 = 1;

    /// `None` for a game without engines of its own.
    pub fn shipped(game: GameId) -> Option<Self> {
        let text = engines_of(game).shipped_calibration(game)?;
        Some(serde_json::from_str(text).expect("a shipped calibration is valid"))
    }

    /// Each player with its version and rating, the strongest first. Intervals are relative to the anchor.
    pub fn ratings(&self) -> Vec<(&str, u32, Rating)> {
        let mut players: Vec<(&str, u32)> =
            self.pairs.iter().flat_map(|pair| pair.players.iter().map(String::as_str).zip(pair.versions)).collect();
        players.sort_unstable();
        players.dedup();
        let result = |pair: &MeasuredPair| PairResult {
            players: pair.players.each_ref().map(|name| players.partition_point(|(other, _)| *other < name.as_str())),
            wins: pair.wins,
            draws: pair.draws,
            judged: pair.judged.unwrap_or_default(),
        };
        let known: Vec<_> =
            players.iter().map(|(name, _)| (*name == BuiltIn::ANCHOR).then_some(BuiltIn::ANCHOR_RATING)).collect();
        let fitted = Leaderboard::fit(&known, &self.pairs.iter().map(result).collect::<Vec<_>>());
        let mut ratings: Vec<_> =
            players.iter().zip(fitted.ratings).map(|(&(name, version), rating)| (name, version, rating)).collect();
        ratings.sort_by(|a, b| b.2.rating.total_cmp(&a.2.rating));
        ratings
    }

    fn landmarks(&self) -> Arc<[Landmark]> {
        let landmark = |(name, version, rating): (&str, u32, Rating)| Landmark {
            name: name.to_owned(),
            version,
            rating: rating.rating.round(),
        };
        self.ratings().into_iter().map(landmark).collect()
    }
}

static LANDMARKS: LazyLock<RwLock<HashMap<GameId, Arc<[Landmark]>>>> = LazyLock::new(|| {
    let calibrations = GameId::built_in().filter_map(Calibration::shipped);
    RwLock::new(calibrations.map(|shipped| (shipped.game, shipped.landmarks())).collect())
});

/// The strongest first. In a game that has not been calibrated, the anchor is the only one.
pub fn landmarks(game: GameId) -> Arc<[Landmark]> {
    let anchor_alone =
        || [Landmark { name: BuiltIn::ANCHOR.to_owned(), version: 1, rating: BuiltIn::ANCHOR_RATING }].into();
    LANDMARKS.read().get(&game).cloned().unwrap_or_else(anchor_alone)
}

/// For a scripted game, which a server calibrates once it has been added.
pub fn set_landmarks(calibration: &Calibration) {
    if !calibration.pairs.is_empty() {
        LANDMARKS.write().insert(calibration.game, calibration.landmarks());
    }
}
