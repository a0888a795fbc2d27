//! Alpha-beta below the root, with its pruning, reductions and extensions.

mod quiescence;

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use cozy_chess::{self as cozy, Piece};

use super::eval::evaluate;
use super::memory::{Bound, Entry, Memory, Trail, arrival};
use super::network::Sums;
use super::order::{Candidate, Picker, gains_at_least};
use super::search::Search;
use crate::game::chess::{Chess, insufficient_material, repetition_key};

pub const MAX_PLY: usize = 120;
pub const MATE: i32 = 30_000;
pub const INFINITE: i32 = 31_000;
/// Scores beyond this are mates.
pub const DECIDED: i32 = MATE - 2 * MAX_PLY as i32;
/// The arrival of no move: a white pawn never comes to a1.
const NO_ARRIVAL: usize = 0;

/// By depth and by the number of moves tried.
static REDUCTIONS: LazyLock<[[u8; 64]; 64]> = LazyLock::new(|| {
    let log = |number: usize| (number.max(1) as f64).ln();
    std::array::from_fn(|depth| std::array::from_fn(|tried| (0.8 + log(depth) * log(tried) / 2.3) as u8))
});

#[derive(Clone, Default)]
struct Frame {
    /// `None` in check.
    eval: Option<i32>,
    /// Of the move being tried here.
    arrival: usize,
    killer: Option<cozy::Move>,
    /// Left out, to learn whether it is the only good move.
    excluded: Option<cozy::Move>,
}

#[derive(Clone, Copy)]
struct Node {
    ply: usize,
    depth: i32,
    alpha: i32,
    beta: i32,
    expects_cutoff: bool,
}

impl Node {
    fn is_principal(self) -> bool {
        self.beta - self.alpha > 1
    }

    fn child(self, depth: i32, alpha: i32, beta: i32, expects_cutoff: bool) -> Self {
        Self { ply: self.ply + 1, depth, alpha: -beta, beta: -alpha, expects_cutoff }
    }
}

pub struct Tree<'a> {
    search: Search<'a>,
    nodes: u64,
    may_halt: bool,
    halted: bool,
    /// The match's positions, then those on the way to the present node.
    keys: Vec<u64>,
    root: usize,
    frames: Vec<Frame>,
    spare_lists: Vec<Vec<Candidate>>,
    sums: Sums,
}

impl<'a> Tree<'a> {
    pub fn new(search: Search<'a>, game: &Chess) -> Self {
        Self {
            search,
            nodes: 0,
            may_halt: false,
            halted: false,
            keys: game.keys().to_vec(),
            root: game.keys().len() - 1,
            frames: vec![Frame::default(); MAX_PLY + 2],
            spare_lists: Vec::new(),
            sums: Sums::default(),
        }
    }

    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// Called once there is a result to fall back on.
    pub fn allow_halt(&mut self) {
        self.may_halt = true;
    }

    /// Once true, scores mean nothing.
    pub fn is_halted(&self) -> bool {
        self.halted
    }

    /// The mover's score after `chosen` at the root.
    pub fn after(&mut self, position: &cozy::Board, chosen: cozy::Move, depth: i32, alpha: i32, beta: i32) -> i32 {
        let piece = position.piece_on(chosen.from).unwrap_or(Piece::Pawn);
        self.frames[0].arrival = arrival(position.side_to_move(), piece, chosen.to);
        let mut next = position.clone();
        next.play_unchecked(chosen);
        self.descend(&next, Node { ply: 1, depth, alpha: -beta, beta: -alpha, expects_cutoff: beta - alpha == 1 })
    }

    /// The score of `next` for the side that moved into it.
    fn descend(&mut self, next: &cozy::Board, node: Node) -> i32 {
        self.nodes += 1;
        let is_due = self.nodes >= self.search.limits.nodes || self.search.stop.load(Ordering::Relaxed);
        self.halted |= self.may_halt && is_due;
        let key = repetition_key(next);
        if self.halted || self.is_drawn(next, key) {
            return 0;
        }
        if node.ply >= MAX_PLY {
            return -self.evaluate(next);
        }
        self.keys.push(key);
        let score = if node.depth <= 0 { self.quiesce(next, node) } else { self.alpha_beta(next, node) };
        self.keys.pop();
        -score
    }

    /// One repetition inside the search is a draw, since whoever chose it can choose it again.
    fn is_drawn(&self, position: &cozy::Board, key: u64) -> bool {
        let clock = usize::from(position.halfmove_clock());
        if clock == 0 {
            return position.pieces(Piece::Pawn).is_empty() && insufficient_material(position);
        }
        let earlier = (0..self.keys.len()).rev().take(clock).skip(1).step_by(2);
        let mut repeats = earlier.filter(|&index| self.keys[index] == key);
        repeats.next().is_some_and(|index| index >= self.root || repeats.next().is_some())
            || (clock >= 100 && position.status() != cozy::GameStatus::Won)
    }

    fn evaluate(&mut self, position: &cozy::Board) -> i32 {
        evaluate(position, &mut self.sums).clamp(-DECIDED / 2, DECIDED / 2)
    }

    /// An advantage fades as the fifty moves run out, which makes the engine seek progress.
    fn adjusted(&self, position: &cozy::Board, eval: i32) -> i32 {
        eval * (200 - i32::from(position.halfmove_clock())) / 200 + self.search.memory.correction(position)
    }

    fn trail(&self, ply: usize) -> Trail {
        [1, 2].map(|back| ply.checked_sub(back).map_or(NO_ARRIVAL, |ply| self.frames[ply].arrival))
    }

    fn picker(&mut self, ply: usize, entry: Option<Entry>) -> Picker {
        let list = self.spare_lists.pop().unwrap_or_default();
        Picker::new(list, entry.and_then(|entry| entry.best), self.frames[ply].killer, self.trail(ply))
    }

    fn recycle(&mut self, mut list: Vec<Candidate>) {
        list.clear();
        self.spare_lists.push(list);
    }

    /// The table counts mates from their own position, and the search from the root.
    fn recall(&self, position: &cozy::Board, ply: usize) -> Option<Entry> {
        let entry = self.search.memory.recall(position.hash())?;
        Some(Entry { score: shift_mate(entry.score.into(), -(ply as i32)), ..entry })
    }

    fn store(&mut self, position: &cozy::Board, node: Node, best: Option<cozy::Move>, score: i32, eval: i32) {
        let bound = match score {
            _ if score >= node.beta => Bound::Lower,
            _ if score > node.alpha => Bound::Exact,
            _ => Bound::Upper,
        };
        let (key, score) = (Memory::key(position.hash()), shift_mate(score, node.ply as i32));
        let entry = Entry { key, best, score, eval: eval as i16, depth: node.depth.max(0) as u8, bound };
        if !self.halted {
            self.search.memory.store(position.hash(), entry);
        }
    }

    fn alpha_beta(&mut self, position: &cozy::Board, mut node: Node) -> i32 {
        let Node { ply, alpha, beta, .. } = node;
        if alpha >= MATE - ply as i32 || beta <= ply as i32 - MATE {
            return if alpha > 0 { alpha } else { beta };
        }
        let whole = self.frames[ply].excluded.is_none();
        let entry = self.recall(position, ply).filter(|_| whole);
        if let Some(entry) = entry.filter(|entry| !node.is_principal() && i32::from(entry.depth) >= node.depth)
            && entry.settles(entry.score.into(), alpha, beta)
            && position.halfmove_clock() < 90
        {
            return entry.score.into();
        }
        let in_check = !position.checkers().is_empty();
        let plain = if in_check { 0 } else { entry.map_or_else(|| self.evaluate(position), |entry| entry.eval.into()) };
        let eval = self.adjusted(position, plain);
        self.frames[ply].eval = (!in_check).then_some(eval);
        self.frames[ply + 1].killer = None;
        let earlier = ply.checked_sub(2).and_then(|ply| self.frames[ply].eval);
        let improving = !in_check && earlier.is_none_or(|earlier| eval > earlier);
        if whole && !in_check && !node.is_principal() && beta.abs() < DECIDED {
            let known = entry.filter(|entry| entry.settles(entry.score.into(), eval, eval));
            let guess = known.map_or(eval, |entry| entry.score.into());
            if let Some(score) = self.cut_without_moving(position, node, guess, improving) {
                return score;
            }
        }
        // Without a move to try first, a shallower search finds one more cheaply.
        node.depth -= i32::from(whole && node.depth >= 4 && entry.is_none_or(|entry| entry.best.is_none()));
        let (best, score) = self.try_moves(position, node, entry, improving);
        if whole && !self.halted {
            self.store(position, node, best.map(|best| best.chosen), score, plain);
            let tells = (score < beta || score > eval) && (score > alpha || score < eval);
            if tells && !in_check && best.is_none_or(|best| best.victim.is_none()) {
                self.search.memory.correct(position, score - plain, node.depth);
            }
        }
        score
    }

    /// Ends a node that is far above beta, even after a pass, or far below alpha.
    fn cut_without_moving(&mut self, position: &cozy::Board, node: Node, guess: i32, improving: bool) -> Option<i32> {
        let Node { ply, depth, alpha, beta, .. } = node;
        if depth <= 8 && guess < DECIDED && guess - 105 * depth + 55 * i32::from(improving) >= beta {
            return Some((guess + beta) / 2);
        }
        if depth <= 2 && ply > 2 && guess + 120 + 180 * depth < alpha && alpha < 2000 {
            let score = self.quiesce(position, Node { depth: 0, ..node });
            if score <= alpha {
                return Some(score);
            }
        }
        // With only pawns, a pass is often the best move, and so proves nothing.
        let pieces = position.colors(position.side_to_move()) - position.pieces(Piece::Pawn);
        if depth < 3 || guess < beta || pieces.len() == 1 || self.frames[ply - 1].arrival == NO_ARRIVAL {
            return None;
        }
        let mut passed = position.null_move()?;
        passed.set_halfmove_clock(0);
        self.frames[ply].arrival = NO_ARRIVAL;
        let shallow = (depth - 4 - depth / 4 - ((guess - beta) / 180).min(3)).max(0);
        let score = self.descend(&passed, node.child(shallow, alpha, beta, !node.expects_cutoff));
        (score >= beta).then_some(if score > DECIDED { beta } else { score })
    }

    /// The best move, if one beat alpha, and the node's score.
    fn try_moves(
        &mut self,
        position: &cozy::Board,
        node: Node,
        entry: Option<Entry>,
        improving: bool,
    ) -> (Option<Candidate>, i32) {
        let Node { ply, depth, mut alpha, beta, .. } = node;
        let Frame { eval, excluded, .. } = self.frames[ply];
        let mut picker = self.picker(ply, entry);
        picker.wants_checks = true;
        let mut failed = self.spare_lists.pop().unwrap_or_default();
        let (mut best, mut best_score, mut count) = (None, -INFINITE, 0);
        while let Some(candidate) = picker.next(position, self.search.memory) {
            let Candidate { chosen, victim, history, .. } = candidate;
            if Some(chosen) == excluded || (eval.is_some() && self.search.flaws.overlooks(position, chosen)) {
                continue;
            }
            count += 1;
            let mut reduction = i32::from(REDUCTIONS[depth.min(63) as usize][count.min(63) as usize]);
            if best_score > -DECIDED && depth <= 8 && !(candidate.checks && ply <= 2) {
                let reduced = (depth - reduction).max(0);
                let hopeless = eval.is_some_and(|eval| eval + 150 + 120 * reduced <= alpha);
                picker.wants_quiets &=
                    !hopeless && count < (4 + depth * depth) / (2 - i32::from(improving)) + 2 + depth;
                let affordable = if victim.is_some() { -90 * depth } else { -25 * reduced * reduced - 20 };
                let is_dull =
                    victim.is_none() && !candidate.checks && (hopeless || (depth <= 3 && history < -8000 * depth));
                if is_dull || ((victim.is_none() || candidate.loses()) && !gains_at_least(position, chosen, affordable))
                {
                    continue;
                }
            }
            let mut next = position.clone();
            next.play_unchecked(chosen);
            let checks = !next.checkers().is_empty();
            let mut extension = i32::from(checks && depth < 6 && ply < 40 && gains_at_least(position, chosen, 0));
            if let Some(entry) = entry.filter(|entry| depth >= 6 && entry.best == Some(chosen)) {
                match self.singular_extension(position, node, entry) {
                    Ok(plies) => extension = plies,
                    Err(score) => {
                        best_score = score;
                        break;
                    }
                }
            }
            if count == 1 || depth < 3 || (victim.is_some() && !candidate.loses()) {
                reduction = 0;
            } else {
                let is_urgent = eval.is_none() || Some(chosen) == self.frames[ply].killer;
                reduction += i32::from(!improving && node.expects_cutoff) - i32::from(is_urgent) - history / 8000;
                reduction -= i32::from(node.is_principal()) + i32::from(checks) + i32::from(victim.is_some());
            }
            self.frames[ply].arrival = candidate.arrival;
            let score = self.probe(&next, Node { alpha, depth: depth + extension, ..node }, count == 1, reduction);
            best_score = best_score.max(score);
            if score > alpha {
                (alpha, best) = (score, Some(candidate));
            }
            if self.halted {
                break;
            }
            if alpha >= beta {
                self.learn(node, candidate, &failed);
                break;
            }
            failed.push(candidate);
        }
        self.recycle(picker.waiting);
        self.recycle(failed);
        let score = match eval {
            _ if count > 0 => best_score,
            _ if excluded.is_some() => alpha,
            None => ply as i32 - MATE,
            Some(eval) if position.generate_moves(|_| true) => eval,
            Some(_) => 0,
        };
        (best, score)
    }

    /// Searches one move: unless it is the first, reduced and with a null window until it proves good.
    fn probe(&mut self, next: &cozy::Board, node: Node, is_first: bool, reduction: i32) -> i32 {
        let Node { alpha, beta, .. } = node;
        let depth = node.depth - 1;
        if !is_first {
            let reduced = (depth - reduction.max(0)).max(1).min(depth);
            let mut score = self.descend(next, node.child(reduced, alpha, alpha + 1, true));
            if score > alpha && reduced < depth {
                score = self.descend(next, node.child(depth, alpha, alpha + 1, !node.expects_cutoff));
            }
            if score <= alpha || !node.is_principal() {
                return score;
            }
        }
        self.descend(next, node.child(depth, alpha, beta, !node.is_principal() && !node.expects_cutoff))
    }

    /// How much deeper to search the table's move; or, if another move also reaches beta, the node's score.
    fn singular_extension(&mut self, position: &cozy::Board, node: Node, entry: Entry) -> Result<i32, i32> {
        let score = i32::from(entry.score);
        if entry.bound == Bound::Upper
            || i32::from(entry.depth) < node.depth - 3
            || score.abs() > DECIDED
            || node.ply > 40
        {
            return Ok(0);
        }
        let bar = score - 2 * node.depth;
        self.frames[node.ply].excluded = entry.best;
        let others = self.alpha_beta(position, Node { depth: (node.depth - 1) / 2, alpha: bar - 1, beta: bar, ..node });
        self.frames[node.ply].excluded = None;
        match others < bar {
            true => Ok(1),
            false if bar >= node.beta => Err(bar),
            false => Ok(-i32::from(score >= node.beta)),
        }
    }

    fn learn(&mut self, node: Node, cutter: Candidate, failed: &[Candidate]) {
        let (bonus, trail) = ((260 * node.depth - 140).min(2000), self.trail(node.ply));
        if cutter.victim.is_none() {
            self.frames[node.ply].killer = Some(cutter.chosen);
        }
        for (candidate, bonus) in failed.iter().map(|candidate| (candidate, -bonus)).chain([(&cutter, bonus)]) {
            match (candidate.victim, cutter.victim) {
                (Some(victim), _) => self.search.memory.reward_capture(candidate.arrival, victim, bonus),
                (None, None) => self.search.memory.reward_quiet(trail, candidate.arrival, candidate.chosen, bonus),
                (None, Some(_)) => {}
            }
        }
    }
}

fn shift_mate(score: i32, plies: i32) -> i16 {
    (score + if score.abs() > DECIDED { plies * score.signum() } else { 0 }) as i16
}
