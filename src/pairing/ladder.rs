//! The ladder's choice of pairs. `docs/ratings.md` gives the rules in words.
//!
//! Each bot has a target share of its matches for every suitable opponent, and next plays the opponent that is furthest
//! behind its share. There are two kinds of opponent. Landmarks are the built-in players of known rating, and tie the
//! bot to the scale. Rivals are the nearby bots of other owners, and settle its order among them.

use std::collections::HashMap;

use super::ranking::is_far_better_known;
use crate::rating::Rating;

/// At this gap in Elo, `closeness` is a quarter.
const NEAR_GAP: f64 = 70.0;
/// An opponent whose closeness is less than this share of the nearest landmark's is never picked.
const MIN_CLOSENESS: f64 = 0.05;
/// How many rivals are looked at on each side of a bot.
const RIVALS_EACH_SIDE: usize = 8;
/// The landmarks' weights add up to 1 and the rivals' to at most this, so landmarks get at least a quarter of the
/// matches.
const MAX_RIVAL_WEIGHT: f64 = 3.0;
/// A rival's weight is halved when its own rating has this margin, because a result against it says less.
const HALVING_MARGIN: f64 = 150.0;
/// The weight of a landmark that searches for long, whose matches cost the server much processor time.
const SLOW_WEIGHT: f64 = 0.25;
/// A bot with room for one more match waits for a busy rival whose priority is this many times that of the best free
/// opponent.
const WAITING_RATIO: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// A built-in player of known rating. It plays only when a bot picks it.
    Landmark { is_slow: bool },
    /// While `is_patient`, the bot may stay idle to wait for a better opponent. Otherwise it takes the best free one.
    Bot { owner: i64, is_patient: bool },
    /// A bot that has played enough. It too plays only when another picks it.
    Resting { owner: i64 },
}

/// A player that wants ladder matches and can play them, now or once it has room.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub role: Role,
    pub rating: Rating,
    /// How many more matches it can start now.
    pub room: u32,
    /// Ladder matches under way.
    pub playing: u32,
}

impl Candidate {
    fn owner(&self) -> Option<i64> {
        match self.role {
            Role::Bot { owner, .. } | Role::Resting { owner } => Some(owner),
            Role::Landmark { .. } => None,
        }
    }
}

/// Chooses up to `wanted` pairs of indexes into `candidates`, each in seat order. `met` gives the number of matches
/// that pairs of candidates have played or are playing.
pub fn choose(candidates: &[Candidate], met: &[([usize; 2], u64)], wanted: usize, entropy: u64) -> Vec<[usize; 2]> {
    let mut rng = fastrand::Rng::with_seed(entropy);
    let mut field = Field::new(candidates, met);
    let mut choosing: Vec<usize> = field.bots_by_rating.clone();
    choosing.retain(|&bot| matches!(candidates[bot].role, Role::Bot { .. }));
    // Ties would otherwise always go to the same bot.
    rng.shuffle(&mut choosing);
    let mut pairs = Vec::new();
    while pairs.len() < wanted {
        // Nothing in this pass frees an opponent, so a bot that has none now will find none later.
        choosing.retain(|&bot| field.candidates[bot].room > 0);
        choosing.sort_by(|&a, &b| field.turn_order(a, b));
        let found = choosing.iter().enumerate().find_map(|(turn, &bot)| Some((turn, bot, field.opponent_for(bot)?)));
        let Some((turn, bot, opponent)) = found else { break };
        choosing.drain(..turn);
        field.add_match(bot, opponent);
        pairs.push(if rng.bool() { [bot, opponent] } else { [opponent, bot] });
    }
    pairs
}

struct Field {
    candidates: Vec<Candidate>,
    landmarks: Vec<usize>,
    bots_by_rating: Vec<usize>,
    /// The number of matches of each pair, with the lower index first.
    met: HashMap<[usize; 2], u64>,
    /// The ladder matches that each owner's bots are in.
    owners_playing: HashMap<Option<i64>, u32>,
}

fn ordered([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

/// 1 for equals, falling with the fourth power of a large gap.
fn closeness(a: &Candidate, b: &Candidate) -> f64 {
    (1.0 + ((a.rating.rating - b.rating.rating) / NEAR_GAP).powi(2)).powi(-2)
}

fn is_order_in_doubt(a: &Candidate, b: &Candidate) -> bool {
    (a.rating.rating - b.rating.rating).abs() < a.rating.margin().hypot(b.rating.margin())
}

impl Field {
    fn new(candidates: &[Candidate], met: &[([usize; 2], u64)]) -> Self {
        let (mut bots_by_rating, landmarks): (Vec<_>, Vec<_>) =
            (0..candidates.len()).partition(|&index| candidates[index].owner().is_some());
        bots_by_rating.sort_by(|&a, &b| candidates[a].rating.rating.total_cmp(&candidates[b].rating.rating));
        let mut field = Self {
            candidates: candidates.to_vec(),
            landmarks,
            bots_by_rating,
            met: HashMap::new(),
            owners_playing: HashMap::new(),
        };
        for &(pair, matches) in met {
            *field.met.entry(ordered(pair)).or_default() += matches;
        }
        for candidate in candidates {
            *field.owners_playing.entry(candidate.owner()).or_default() += candidate.playing;
        }
        field
    }

    /// The order in which bots pick. The owner with the fewest matches under way goes first, so that entering many bots
    /// does not crowd others out. Among equals, the bot with the least certain rating goes first.
    fn turn_order(&self, a: usize, b: usize) -> std::cmp::Ordering {
        let (a, b) = (&self.candidates[a], &self.candidates[b]);
        let by_owner = self.owners_playing[&a.owner()].cmp(&self.owners_playing[&b.owner()]);
        by_owner.then(b.rating.margin().total_cmp(&a.rating.margin()))
    }

    /// The nearest bots of other owners.
    fn neighbours(&self, bot: &Candidate) -> Vec<usize> {
        let place =
            self.bots_by_rating.partition_point(|&other| self.candidates[other].rating.rating < bot.rating.rating);
        let (below, above) = self.bots_by_rating.split_at(place);
        let is_rival = |other: &&usize| self.candidates[**other].owner() != bot.owner();
        let below = below.iter().rev().filter(is_rival).take(RIVALS_EACH_SIDE);
        below.chain(above.iter().filter(is_rival).take(RIVALS_EACH_SIDE)).copied().collect()
    }

    /// The bot's suitable opponents, each with a weight in proportion to its target share of the matches.
    fn shares(&self, bot: &Candidate, neighbours: &[usize]) -> Vec<(usize, f64)> {
        let nearest = self
            .landmarks
            .iter()
            .map(|&other| closeness(bot, &self.candidates[other]))
            .fold(f64::MIN_POSITIVE, f64::max);
        let weigh = |&index: &usize| {
            let other = &self.candidates[index];
            let worth = match other.role {
                Role::Landmark { is_slow: true } => SLOW_WEIGHT,
                Role::Landmark { is_slow: false } => 1.0,
                Role::Bot { .. } | Role::Resting { .. } => {
                    let stakes = if is_order_in_doubt(bot, other) { 2.0 } else { 1.0 };
                    stakes / (1.0 + (other.rating.margin() / HALVING_MARGIN).powi(2))
                }
            };
            let closeness = (closeness(bot, other) / nearest).min(1.0);
            (closeness >= MIN_CLOSENESS).then_some((index, worth * closeness))
        };
        let total = |shares: &[(usize, f64)]| shares.iter().map(|(_, weight)| weight).sum::<f64>();
        let landmarks: Vec<_> = self.landmarks.iter().filter_map(weigh).collect();
        let rivals: Vec<_> = neighbours.iter().filter_map(weigh).collect();
        let scales = [1.0 / total(&landmarks), (MAX_RIVAL_WEIGHT / total(&rivals)).min(1.0)];
        let scaled = |(shares, scale): (Vec<(usize, f64)>, f64)| {
            shares.into_iter().map(move |(index, weight)| (index, weight * scale))
        };
        [landmarks, rivals].into_iter().zip(scales).flat_map(scaled).collect()
    }

    /// The free opponent that is furthest behind its share, or `None` if the bot should wait.
    fn opponent_for(&self, index: usize) -> Option<usize> {
        let bot = &self.candidates[index];
        let (neighbours, is_patient) = (self.neighbours(bot), matches!(bot.role, Role::Bot { is_patient: true, .. }));
        // A bot waits while a close neighbour's rating is far less certain than its own. Its matches will be more
        // useful once that neighbour has caught up, and meanwhile the neighbour can still pick it.
        let is_ahead_of = |&other: &usize| {
            let other = &self.candidates[other];
            is_order_in_doubt(bot, other) && is_far_better_known(bot.rating.margin(), other.rating.margin())
        };
        if is_patient && neighbours.iter().any(is_ahead_of) {
            return None;
        }
        let met = |other: usize| self.met.get(&ordered([index, other])).copied().unwrap_or(0) as f64;
        let mut by_priority: Vec<_> = self
            .shares(bot, &neighbours)
            .into_iter()
            .map(|(other, weight)| (other, weight / (met(other) + 1.0)))
            .collect();
        by_priority.sort_by(|a, b| b.1.total_cmp(&a.1));
        let &(opponent, free_priority) = by_priority.iter().find(|(other, _)| self.candidates[*other].room > 0)?;
        // Two rivals are seldom free at the same moment unless one of them waits for the other.
        let is_worth_waiting_for = |&(other, priority): &(usize, f64)| {
            self.candidates[other].owner().is_some() && priority > WAITING_RATIO * free_priority
        };
        (!(is_patient && bot.room == 1 && by_priority.iter().any(is_worth_waiting_for))).then_some(opponent)
    }

    /// Counts a match that was just chosen, so that the later choices of this pass allow for it.
    fn add_match(&mut self, first: usize, second: usize) {
        *self.met.entry(ordered([first, second])).or_default() += 1;
        for index in [first, second] {
            let candidate = &mut self.candidates[index];
            candidate.room -= 1;
            if let Role::Bot { is_patient, .. } = &mut candidate.role {
                *is_patient = true;
            }
            *self.owners_playing.entry(candidate.owner()).or_default() += 1;
        }
    }
}

#[cfg(test)]
mod tests;
