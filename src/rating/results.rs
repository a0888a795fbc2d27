//! What ratings are fitted to: the matches of each pair of players, added up.

use serde::{Deserialize, Serialize};

/// Matches between two players. A pair may appear any number of times, either way round.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PairResult {
    pub players: [usize; 2],
    pub wins: [u64; 2],
    pub draws: u64,
    /// Sums over the matches whose luck is known, from the first player's side. The luck of the others counts as 0.
    pub judged: Judged,
}

/// Sums over matches whose luck has been measured, from one player's side. `edge` is that player's score minus ½.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    pub matches: u64,
    pub edge: f64,
    pub edge_squares: f64,
    /// What the dice added to the player's chance of winning.
    pub luck: f64,
    pub luck_squares: f64,
    pub edge_times_luck: f64,
}

impl Judged {
    pub fn one(score: f64, luck: f64) -> Self {
        let edge = score - 0.5;
        Self {
            matches: 1,
            edge,
            edge_squares: edge * edge,
            luck,
            luck_squares: luck * luck,
            edge_times_luck: edge * luck,
        }
    }

    pub fn for_opponent(self) -> Self {
        Self { edge: -self.edge, luck: -self.luck, ..self }
    }

    pub fn add(&mut self, more: Self) {
        self.matches = self.matches.saturating_add(more.matches);
        self.edge += more.edge;
        self.edge_squares += more.edge_squares;
        self.luck += more.luck;
        self.luck_squares += more.luck_squares;
        self.edge_times_luck += more.edge_times_luck;
    }

    /// The sum of the squared distances of the scores from `expected`, once `share` of their luck is taken out.
    pub(super) fn squares_around(&self, expected: f64, share: f64) -> f64 {
        let centre = expected - 0.5;
        let squares = self.edge_squares - 2.0 * share * self.edge_times_luck + share * share * self.luck_squares;
        let sum = self.edge - share * self.luck;
        (squares - 2.0 * centre * sum + self.matches as f64 * centre * centre).max(0.0)
    }
}

impl PairResult {
    pub fn matches(&self) -> u64 {
        self.wins[0].saturating_add(self.wins[1]).saturating_add(self.draws)
    }

    /// Counts one match in which the first player scored 0, ½ or 1, with its `luck` if that is known.
    pub fn add_match(&mut self, score: f64, luck: Option<f64>) {
        self.wins[0] += u64::from(score > 0.5);
        self.wins[1] += u64::from(score < 0.5);
        self.draws += u64::from(score == 0.5);
        if let Some(luck) = luck {
            self.judged.add(Judged::one(score, luck));
        }
    }

    fn lower_player_first(&self) -> Self {
        let Self { players: [a, b], wins: [x, y], draws, judged } = *self;
        if a > b { Self { players: [b, a], wins: [y, x], draws, judged: judged.for_opponent() } } else { *self }
    }
}

/// Merges the results into one entry for each pair, sorted so that the fit does not depend on their order. A result is
/// left out unless it names two different players among `0..players`.
pub(super) fn totals_by_pair(players: usize, results: &[PairResult]) -> Vec<PairResult> {
    let mut totals: Vec<PairResult> = results.iter().map(PairResult::lower_player_first).collect();
    totals.retain(|total| total.players[0] != total.players[1] && total.players[1] < players && total.matches() > 0);
    totals.sort_unstable_by_key(|total| total.players);
    totals.dedup_by(|later, kept| {
        let same = later.players == kept.players;
        if same {
            kept.wins = [0, 1].map(|side| kept.wins[side].saturating_add(later.wins[side]));
            kept.draws = kept.draws.saturating_add(later.draws);
            kept.judged.add(later.judged);
        }
        same
    });
    totals
}

/// Each player's totals.
pub fn wins_draws_losses(players: usize, results: &[PairResult]) -> Vec<[u64; 3]> {
    let mut totals = vec![[0; 3]; players];
    for (result, side) in results.iter().flat_map(|result| [(result, 0), (result, 1)]) {
        let [wins, draws, losses] = &mut totals[result.players[side]];
        *wins += result.wins[side];
        *draws += result.draws;
        *losses += result.wins[1 - side];
    }
    totals
}
