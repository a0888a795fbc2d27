//! The ladder's choice of pairs: take the bot whose turn it is, then the opponent that teaches most.

use std::collections::HashMap;

use crate::rating::{ELO_PER_LOGIT, PairResult, Rating, Z_95, expected_score};

/// A bot with fewer matches than this, played or under way, goes before all others.
const FIRST_MATCHES: f64 = 4.0;
/// What a match under way is expected to tell. An even one tells 1/4.
const INFORMATION_PER_MATCH: f64 = 0.2;
/// How many neighbours on each side are looked at to see whether a bot's rank is in doubt.
const NEIGHBOURS: usize = 8;
/// The weight of a bot without rivals for its rank. Each rival adds up to 1.
const LONE_WEIGHT: f64 = 0.3;
/// Doubt about the anchor widens everybody's interval, so each bot adds this to the anchor's weight.
const ANCHOR_WEIGHT: f64 = 0.25;
/// Gaps count at this share of their size. Pairing only near neighbours stretches the rating scale, because a gap
/// that luck has widened is never tested again; intervals then miss the truth far more often than 1 time in 20.
const GAP_SHARE: f64 = 0.35;
/// How strongly a bot avoids the opponents that it has played most.
const VARIETY: f64 = 5.0;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The anchor is known by its interval of no width.
    pub rating: Rating,
    /// `None` for a built-in player.
    pub owner: Option<i64>,
    /// Matches that it can start now.
    pub room: u32,
    /// Ladder matches under way.
    pub playing: u32,
    /// Whether it wants matches itself. A pair needs at least one that does.
    pub due: bool,
}

/// Up to `wanted` pairs of indexes into `candidates`, by seat. `results` uses the same indexes.
pub fn choose(candidates: &[Candidate], results: &[PairResult], wanted: usize, entropy: u64) -> Vec<[usize; 2]> {
    let mut rng = fastrand::Rng::with_seed(entropy);
    let mut field = Field::new(candidates, results);
    let mut pairs = Vec::new();
    while pairs.len() < wanted {
        let Some(bot) = field.whose_turn(&mut rng) else { break };
        let Some(opponent) = field.best_opponent(bot, &mut rng) else {
            // Everybody with room is this owner's, so none of them can be paired.
            break;
        };
        field.book(bot, opponent);
        pairs.push(if rng.bool() { [bot, opponent] } else { [opponent, bot] });
    }
    pairs
}

/// Variances are in squared log-odds.
struct Bot {
    candidate: Candidate,
    /// An index into `Field::loads`.
    owner: usize,
    matches: f64,
    opponents: Vec<(usize, f64)>,
    /// The variance that more matches of its own would shrink.
    variance: f64,
    /// How much that variance matters.
    weight: f64,
    /// Whether a chain of results leads from it to the anchor.
    linked: bool,
}

impl Bot {
    /// What one more match would gain, for each unit of information in it.
    fn need(&self) -> f64 {
        self.weight * self.variance * self.variance
    }

    fn expect(&mut self, matches: f64) {
        self.matches += matches;
        self.variance /= 1.0 + self.variance * INFORMATION_PER_MATCH * matches;
    }
}

struct Field {
    bots: Vec<Bot>,
    /// The seats that each owner's bots hold in ladder matches.
    loads: Vec<u32>,
}

impl Field {
    fn new(candidates: &[Candidate], results: &[PairResult]) -> Self {
        let mut owners = HashMap::new();
        let bot = |(index, &candidate): (usize, &Candidate)| Bot {
            candidate,
            owner: candidate.owner.map_or(index, |owner| *owners.entry(owner).or_insert(index)),
            matches: 0.0,
            opponents: Vec::new(),
            variance: 0.0,
            weight: 0.0,
            linked: false,
        };
        let mut field =
            Self { bots: candidates.iter().enumerate().map(bot).collect(), loads: vec![0; candidates.len()] };
        let anchor = candidates.iter().position(|candidate| candidate.rating.low == candidate.rating.high);
        field.read_results(results, anchor);
        field.mark_linked(anchor);
        field.weigh(anchor);
        for bot in &mut field.bots {
            bot.expect(f64::from(bot.candidate.playing));
            field.loads[bot.owner] = field.loads[bot.owner].saturating_add(bot.candidate.playing);
        }
        field
    }

    fn read_results(&mut self, results: &[PairResult], anchor: Option<usize>) {
        let count = self.bots.len();
        let mut information = vec![0.1; count];
        for result in
            results.iter().filter(|result| result.players.iter().all(|&player| player < count) && result.matches() > 0)
        {
            let ([a, b], matches) = (result.players, result.matches() as f64);
            let score = expected_score(self.bots[a].candidate.rating.rating - self.bots[b].candidate.rating.rating);
            for (bot, opponent) in [(a, b), (b, a)] {
                information[bot] += matches * score * (1.0 - score);
                self.bots[bot].matches += matches;
                self.bots[bot].opponents.push((opponent, matches));
            }
        }
        for (index, (bot, information)) in self.bots.iter_mut().zip(information).enumerate() {
            // The interval also knows of matches against bots that have since left.
            let known = if Some(index) == anchor { f64::INFINITY } else { interval_variance(&bot.candidate.rating) };
            bot.variance = known.min(1.0 / information);
        }
    }

    fn mark_linked(&mut self, anchor: Option<usize>) {
        let settled = (0..self.bots.len()).filter(|&bot| !self.bots[bot].candidate.rating.is_provisional());
        let mut reached: Vec<usize> = settled.chain(anchor).collect();
        while let Some(index) = reached.pop() {
            let bot = &mut self.bots[index];
            if !std::mem::replace(&mut bot.linked, true) {
                reached.extend(bot.opponents.iter().map(|&(opponent, _)| opponent));
            }
        }
    }

    fn weigh(&mut self, anchor: Option<usize>) {
        let mut due_bots = vec![0_u32; self.bots.len()];
        self.bots.iter().for_each(|bot| due_bots[bot.owner] += u32::from(bot.candidate.due));
        let mut order: Vec<usize> = (0..self.bots.len()).collect();
        order.sort_by(|&a, &b| self.bots[a].candidate.rating.rating.total_cmp(&self.bots[b].candidate.rating.rating));
        for (place, &index) in order.iter().enumerate() {
            let bot = &self.bots[index];
            let near = &order[place.saturating_sub(NEIGHBOURS)..order.len().min(place + NEIGHBOURS + 1)];
            let overlap = |&other: &usize| {
                let gap = (bot.candidate.rating.rating - self.bots[other].candidate.rating.rating) / ELO_PER_LOGIT;
                (-gap * gap / (2.0 * (bot.variance + self.bots[other].variance).max(1e-12))).exp()
            };
            let rivals: f64 = near.iter().filter(|&&other| other != index).map(overlap).sum();
            // Need falls with the square of a bot's matches, so this gives each owner about the same in all.
            self.bots[index].weight = (LONE_WEIGHT + rivals) / f64::from(due_bots[bot.owner].max(1)).powi(2);
        }
        if let Some(anchor) = anchor {
            self.bots[anchor].weight += ANCHOR_WEIGHT * self.bots.len() as f64;
        }
    }

    /// New bots first, then the owner with the fewest matches under way, then the greatest need.
    fn whose_turn(&self, rng: &mut fastrand::Rng) -> Option<usize> {
        let waiting = self.bots.iter().enumerate().filter(|(_, bot)| bot.candidate.due && bot.candidate.room > 0);
        let claims = waiting.map(|(index, bot)| {
            let is_new = bot.matches < FIRST_MATCHES && bot.candidate.rating.is_provisional();
            (index, (is_new, -i64::from(self.loads[bot.owner])), bot.need() * jitter(rng))
        });
        claims.max_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2))).map(|claim| claim.0)
    }

    fn best_opponent(&self, index: usize, rng: &mut fastrand::Rng) -> Option<usize> {
        let bot = &self.bots[index];
        let mut met = vec![0.0; self.bots.len()];
        bot.opponents.iter().for_each(|&(opponent, matches)| met[opponent] += matches);
        let free =
            self.bots.iter().enumerate().filter(|(_, other)| other.owner != bot.owner && other.candidate.room > 0);
        let offers = free.map(|(other_index, other)| {
            let doubt = bot.variance + other.variance;
            // Doubt about the gap flattens the expected score (MacKay's approximation).
            let gap = GAP_SHARE * (bot.candidate.rating.rating - other.candidate.rating.rating)
                / (1.0 + doubt * std::f64::consts::FRAC_PI_8).sqrt();
            let information = expected_score(gap) * expected_score(-gap);
            let gain = information * (bot.need() + other.need()) / (1.0 + information * doubt);
            // The same opponent again says less about where the two stand among the rest.
            let staleness = 1.0 + VARIETY * met[other_index] / bot.matches.max(1.0);
            let crowding =
                1.0 + f64::from(self.loads[other.owner]) / f64::from(self.loads[bot.owner].saturating_add(1));
            (other_index, bot.linked || other.linked, gain / (staleness * crowding) * jitter(rng))
        });
        offers.max_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2))).map(|offer| offer.0)
    }

    fn book(&mut self, first: usize, second: usize) {
        let linked = self.bots[first].linked || self.bots[second].linked;
        for (index, opponent) in [(first, second), (second, first)] {
            let bot = &mut self.bots[index];
            bot.candidate.room -= 1;
            bot.expect(1.0);
            bot.opponents.push((opponent, 1.0));
            bot.linked = linked;
            self.loads[bot.owner] = self.loads[bot.owner].saturating_add(1);
        }
    }
}

fn interval_variance(rating: &Rating) -> f64 {
    ((rating.high - rating.low) / (2.0 * Z_95 * ELO_PER_LOGIT)).powi(2)
}

/// Breaks ties, which would otherwise always go to the same bot.
fn jitter(rng: &mut fastrand::Rng) -> f64 {
    1.0 + 0.1 * rng.f64()
}

#[cfg(test)]
mod tests;
