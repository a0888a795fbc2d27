//! Iterative deepening over the moves at the root.

use std::sync::atomic::AtomicBool;

use cozy_chess as cozy;

use super::flaws::Flaws;
use super::memory::Memory;
use super::tree::{DECIDED, INFINITE, MATE, MAX_PLY, Tree};
use crate::game::Move;
use crate::game::chess::Chess;

/// A search ends at whichever comes first, or at the stop signal. Depth 1 is always finished.
#[derive(Clone, Copy)]
pub struct Limits {
    pub depth: i32,
    pub nodes: u64,
}

impl Limits {
    pub const fn nodes(nodes: u64) -> Self {
        Self { depth: MAX_PLY as i32 / 2, nodes }
    }
}

pub struct Search<'a> {
    pub memory: &'a mut Memory,
    pub limits: Limits,
    pub flaws: Flaws,
    pub stop: &'a AtomicBool,
}

impl Search<'_> {
    /// The best of `moves`, which are legal and at least one, by its index, and its score.
    pub fn best(self, game: &Chess, moves: &[cozy::Move]) -> (usize, i32) {
        let (depths, flaws) = (1..=self.limits.depth, self.flaws);
        let mut tree = Tree::new(self, game);
        let mut order: Vec<_> = (0..moves.len()).map(|index| Root::new(index, moves[index], &flaws)).collect();
        let mut score = 0;
        for depth in depths {
            let mut width = if depth < 4 { INFINITE } else { 18 };
            let (mut alpha, mut beta) = ((score - width).max(-INFINITE), (score + width).min(INFINITE));
            loop {
                let found = search_root(&mut tree, game.now(), &mut order, depth, alpha, beta);
                if found > alpha {
                    score = found;
                }
                if tree.is_halted() {
                    return (order[0].index, score);
                }
                width *= 2;
                match found {
                    _ if found <= alpha && alpha > -INFINITE => alpha = (found - width).max(-INFINITE),
                    _ if found >= beta && beta < INFINITE => beta = (found + width).min(INFINITE),
                    _ => break,
                }
            }
            tree.allow_halt();
            order[1..].sort_by_key(|root| std::cmp::Reverse(root.promise));
            if MATE - score.abs() < depth / 2 {
                break;
            }
        }
        (order[0].index, score)
    }

    /// The score of each of `moves`, all searched to the same depth.
    pub fn score_each(self, game: &Chess, moves: &[cozy::Move]) -> Vec<i32> {
        let depths = 1..=self.limits.depth;
        let mut tree = Tree::new(self, game);
        let mut scores = Vec::new();
        for depth in depths {
            let deeper = moves.iter().map(|&chosen| tree.after(game.now(), chosen, depth - 1, -INFINITE, INFINITE));
            let deeper = deeper.collect();
            if tree.is_halted() {
                break;
            }
            tree.allow_halt();
            scores = deeper;
        }
        scores
    }
}

struct Root {
    index: usize,
    chosen: cozy::Move,
    /// How much better than it is the move looks to a flawed player.
    appeal: i32,
    /// Orders the next iteration: the score at depth 1, later the nodes that it took to refute.
    promise: i64,
}

impl Root {
    fn new(index: usize, chosen: cozy::Move, flaws: &Flaws) -> Self {
        Self { index, chosen, appeal: flaws.misjudgement(chosen), promise: 0 }
    }
}

/// Brings each move that is better than those before it to the front, so a halted pass is of use too.
fn search_root(
    tree: &mut Tree,
    position: &cozy::Board,
    order: &mut [Root],
    depth: i32,
    mut alpha: i32,
    beta: i32,
) -> i32 {
    let mut best = -INFINITE;
    for tried in 0..order.len() {
        let Root { chosen, appeal, .. } = order[tried];
        let nodes_before = tree.nodes();
        // A mate is not misjudged, or the shortest might never be played.
        let shift = |score: i32, by: i32| if score.abs() > DECIDED { score } else { score + by };
        let mut look = |depth: i32, alpha: i32, beta: i32| {
            shift(tree.after(position, chosen, depth, shift(alpha, -appeal), shift(beta, -appeal)), appeal)
        };
        let is_late = tried > 3 && depth > 3 && !position.occupied().has(chosen.to);
        let reduction = i32::from(is_late) + i32::from(is_late && tried > 10 && depth > 5);
        let contends = tried == 0
            || depth == 1
            || ((!is_late || look(depth - 1 - reduction, alpha, alpha + 1) > alpha)
                && look(depth - 1, alpha, alpha + 1) > alpha);
        let score = if contends { look(depth - 1, alpha, beta) } else { -INFINITE };
        if tree.is_halted() {
            break;
        }
        order[tried].promise = if depth == 1 { score.into() } else { (tree.nodes() - nodes_before) as i64 };
        best = best.max(score);
        if score > alpha {
            alpha = score;
            order[..=tried].rotate_right(1);
        }
        if alpha >= beta {
            break;
        }
    }
    best
}

/// The expected result, from 0 to 1, of a side that is `score` ahead.
pub fn chance(score: f64) -> f64 {
    1.0 / (1.0 + (-score / CHANCE_SCALE).exp())
}

pub const CHANCE_SCALE: f64 = 170.0;

/// The offered moves that are legal on the board, with their indexes. That is all of them, unless
/// the board was restored from a view that hides men.
pub fn known_moves(game: &Chess, offered: &[Move]) -> (Vec<usize>, Vec<cozy::Move>) {
    offered.iter().enumerate().filter_map(|(index, &chosen)| Some((index, game.find(chosen)?))).unzip()
}

/// Runs a search with a memory of its own.
pub fn afresh<T>(limits: Limits, flaws: Flaws, stop: &AtomicBool, run: impl FnOnce(Search) -> T) -> T {
    run(Search { memory: &mut Memory::for_nodes(limits.nodes), limits, flaws, stop })
}
