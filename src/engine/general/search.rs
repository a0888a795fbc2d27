//! Monte Carlo tree search, with chance nodes, that proves what it can. Values are seat 0's expected score.

use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;

use crate::game::{Move, Phase, Position, Seat, State, index_by_weight};

/// The weight of exploration in UCT, for scores from 0 to 1.
const EXPLORATION: f64 = 0.7;
/// A node with at most this many moves tries them all at once, to see whether one wins on the spot.
const MOST_TRIED_AT_ONCE: usize = 32;

/// A value that no more search can change.
#[derive(Clone, Copy)]
struct Proof {
    value: f64,
    /// To the end of the match, with best play.
    plies: u32,
}

enum Choices {
    Moves(Seat, Vec<Move>),
    Chance(Vec<f64>),
    None,
}

struct Node {
    state: Position,
    choices: Choices,
    /// By move or outcome. A child is made when it is first needed.
    children: Vec<Option<usize>>,
    visits: u32,
    total: f64,
    proof: Option<Proof>,
}

impl Node {
    fn new(state: Position) -> Self {
        let (choices, count, proof) = match state.phase() {
            Phase::Over(outcome) => (Choices::None, 0, Some(Proof { value: outcome.score(Seat::FIRST), plies: 0 })),
            Phase::Chance => {
                let weights: Vec<_> = state.chance_outcomes().into_iter().map(|(_, weight)| weight).collect();
                let count = weights.len();
                (Choices::Chance(weights), count, None)
            }
            Phase::Choose(seat) => {
                let moves = Some(state.moves()).filter(|moves| !moves.is_empty()).unwrap_or(vec![Move::PASS]);
                let count = moves.len();
                (Choices::Moves(seat, moves), count, None)
            }
        };
        Self { state, choices, children: vec![None; count], visits: 0, total: 0.0, proof }
    }

    /// One half until anything is known.
    fn value(&self) -> f64 {
        let mean = if self.visits == 0 { 0.5 } else { self.total / f64::from(self.visits) };
        self.proof.map_or(mean, |proof| proof.value)
    }
}

/// Turns seat 0's score into this seat's, or back.
pub fn for_seat(seat: Seat, value: f64) -> f64 {
    if seat == Seat::FIRST { value } else { 1.0 - value }
}

/// What a search thinks of a position.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    /// The standard error of `value`, which is 0 once it is proven.
    pub error: f64,
}

pub struct Search<'a> {
    /// The root first.
    nodes: Vec<Node>,
    random: Rng,
    stop: &'a AtomicBool,
}

impl<'a> Search<'a> {
    /// It ends early once the root is proven, `stop` is set or the rules fail.
    pub fn run(root: &dyn State, playouts: u32, seed: u64, stop: &'a AtomicBool) -> Self {
        let mut search =
            Self { nodes: vec![Node::new(dyn_clone::clone_box(root))], random: Rng::with_seed(seed), stop };
        for _ in 0..playouts {
            if search.nodes[0].proof.is_some() || stop.load(Ordering::Relaxed) || search.play_once().is_none() {
                break;
            }
        }
        search
    }

    /// Walks down to a new or a proven node, plays out from there, and counts the result all the way up.
    fn play_once(&mut self) -> Option<()> {
        let (mut path, mut at) = (vec![0], 0);
        let value = loop {
            if let Some(proof) = self.nodes[at].proof {
                break proof.value;
            }
            if at != 0 && self.nodes[at].visits == 0 {
                break self.nodes[at].state.play_out(self.random.u64(..), self.stop)?.score(Seat::FIRST);
            }
            self.try_all_moves(at)?;
            if self.nodes[at].proof.is_none() {
                let index = self.select(at);
                at = self.child(at, index)?;
                path.push(at);
            }
        };
        for &at in path.iter().rev() {
            self.nodes[at].visits += 1;
            self.nodes[at].total += value;
            self.prove(at);
        }
        Some(())
    }

    fn try_all_moves(&mut self, at: usize) -> Option<()> {
        let Node { choices, children, .. } = &self.nodes[at];
        if matches!(choices, Choices::Moves(..)) && children.len() <= MOST_TRIED_AT_ONCE && children[0].is_none() {
            (0..children.len()).try_for_each(|index| self.child(at, index).map(drop))?;
            self.prove(at);
        }
        Some(())
    }

    fn child(&mut self, at: usize, index: usize) -> Option<usize> {
        let parent = &self.nodes[at];
        if let Some(child) = parent.children[index] {
            return Some(child);
        }
        let mut state = parent.state.clone();
        match &parent.choices {
            Choices::Moves(_, moves) => state.apply(&moves[index]).ok()?,
            _ => state.apply_chance(index).ok()?,
        }
        self.nodes[at].children[index] = Some(self.nodes.len());
        self.nodes.push(Node::new(state));
        Some(self.nodes.len() - 1)
    }

    fn children(&self, at: usize) -> impl Iterator<Item = Option<&Node>> + Clone {
        self.nodes[at].children.iter().map(|child| child.map(|child| &self.nodes[child]))
    }

    fn select(&mut self, at: usize) -> usize {
        let (node, mut random) = (&self.nodes[at], self.random.fork());
        let mover = match &node.choices {
            Choices::Moves(mover, _) => *mover,
            Choices::Chance(weights) => return index_by_weight(random.f64(), weights.iter().copied()),
            Choices::None => unreachable!("the end of a match is proven"),
        };
        let log_visits = f64::from(node.visits.max(1)).ln();
        let promise = |child: Option<&Node>| match child {
            Some(Node { proof: Some(proof), .. }) => for_seat(mover, proof.value),
            Some(child) if child.visits > 0 => {
                for_seat(mover, child.value()) + EXPLORATION * (log_visits / f64::from(child.visits)).sqrt()
            }
            // Moves that were never played come first, in a random order.
            _ => 1e6 + random.f64(),
        };
        index_of_best(self.children(at).map(promise))
    }

    fn prove(&mut self, at: usize) {
        self.nodes[at].proof = self.nodes[at].proof.or_else(|| self.proof_by_children(at));
    }

    fn proof_by_children(&self, at: usize) -> Option<Proof> {
        let proofs = self.children(at).map(|child| child?.proof);
        let proof = match &self.nodes[at].choices {
            Choices::None => None,
            Choices::Moves(mover, _) => {
                let best = proofs.clone().flatten().max_by(|a, b| merit(*mover, *a).total_cmp(&merit(*mover, *b)));
                best.filter(|best| for_seat(*mover, best.value) == 1.0 || proofs.clone().all(|proof| proof.is_some()))
            }
            Choices::Chance(weights) => proofs.collect::<Option<Vec<_>>>().map(|proofs| Proof {
                value: proofs.iter().zip(weights).map(|(proof, weight)| proof.value * weight).sum::<f64>()
                    / weights.iter().sum::<f64>(),
                plies: proofs.iter().map(|proof| proof.plies).max().unwrap_or(0),
            }),
        };
        proof.map(|proof| Proof { plies: proof.plies + 1, ..proof })
    }

    /// The index of the root's best move. `None` if chance moves there, or nothing was searched.
    pub fn best(&self) -> Option<usize> {
        let Choices::Moves(mover, _) = self.nodes[0].choices else { return None };
        let is_open = |child: &&Node| child.proof.is_none();
        let is_lost = |proof: Proof| for_seat(mover, proof.value) == 0.0;
        // Among moves that are still open, the most visited is the most trustworthy.
        let trust = |child: Option<&Node>| match child {
            Some(child) if is_open(&child) => f64::from(child.visits) + for_seat(mover, child.value()) / 2.0,
            Some(_) => -1.0,
            None => 0.0,
        };
        let open = index_of_best(self.children(0).map(trust));
        let open_value = self.children(0).nth(open)?.map_or(Some(0.5), |child| is_open(&child).then(|| child.value()));
        let merits =
            self.children(0).map(|child| child.and_then(|child| child.proof).map_or(-1.0, |proof| merit(mover, proof)));
        let proven = index_of_best(merits);
        let best = match (self.children(0).nth(proven)?.and_then(|child| child.proof), open_value) {
            (Some(proof), Some(value)) if is_lost(proof) || for_seat(mover, proof.value) < for_seat(mover, value) => {
                open
            }
            (Some(_), _) => proven,
            (None, _) => open,
        };
        (self.nodes[0].visits > 0).then_some(best)
    }

    /// Of the root, with best play from there.
    pub fn estimate(&self) -> Estimate {
        let best_child = self.best().and_then(|best| self.children(0).nth(best)?);
        let node = best_child.filter(|_| self.nodes[0].proof.is_none()).unwrap_or(&self.nodes[0]);
        let (value, visits) = (node.value(), f64::from(node.visits));
        // With one more win and one more loss, so that a few equal results do not look certain.
        let smoothed = (value * visits + 1.0) / (visits + 2.0);
        let error = if node.proof.is_some() { 0.0 } else { (smoothed * (1.0 - smoothed) / (visits + 2.0)).sqrt() };
        Estimate { value, error }
    }
}

/// Orders proofs for the mover: by value, and then a quick win and a slow loss first.
fn merit(mover: Seat, proof: Proof) -> f64 {
    let value = for_seat(mover, proof.value);
    value + (0.5 - value) * 1e-9 * f64::from(proof.plies)
}

fn index_of_best(scores: impl Iterator<Item = f64>) -> usize {
    scores.enumerate().max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(index, _)| index)
}
