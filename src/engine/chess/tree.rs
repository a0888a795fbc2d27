//! Alpha-beta below the root, with its pruning, reductions and extensions.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use cozy_chess::{self as cozy, Piece};

use super::context::SearchContext;
use super::eval::evaluate;
use super::move_order::{Candidate, MovePicker, exchange_gains_at_least, piece_value};
use super::network::Accumulators;
use super::score::{INFINITE, MATE, MATE_THRESHOLD, MAX_PLY};
use super::tables::{Bound, Entry, RecentMoves, SearchTables, piece_to};
use crate::game::chess::{Chess, insufficient_material, repetition_key};

/// The `piece_to` index of a null move. No real move has it, since a white pawn never moves to a1.
const NULL_MOVE: usize = 0;

/// Late-move reductions, indexed by the depth and by the number of moves tried.
static REDUCTIONS: LazyLock<[[u8; 64]; 64]> = LazyLock::new(|| {
    let log = |number: usize| (number.max(1) as f64).ln();
    std::array::from_fn(|depth| std::array::from_fn(|tried| (0.8 + log(depth) * log(tried) / 2.3) as u8))
});

/// What the search keeps for one ply of the current line.
#[derive(Clone, Default)]
struct Frame {
    /// The static evaluation, or `None` in check.
    eval: Option<i32>,
    /// The `piece_to` index of the move that is being searched from this ply.
    piece_to: usize,
    killer: Option<cozy::Move>,
    /// A move that the singular-extension test leaves out, to learn whether it is the only good one.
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
    /// Whether the node is on the principal variation. All others are searched with a null window.
    fn is_pv(self) -> bool {
        self.beta - self.alpha > 1
    }

    fn child(self, depth: i32, alpha: i32, beta: i32, expects_cutoff: bool) -> Self {
        Self { ply: self.ply + 1, depth, alpha: -beta, beta: -alpha, expects_cutoff }
    }
}

pub struct Tree<'a> {
    context: SearchContext<'a>,
    nodes: u64,
    may_halt: bool,
    halted: bool,
    /// The repetition keys of the match's positions, followed by those of the current line.
    keys: Vec<u64>,
    root: usize,
    frames: Vec<Frame>,
    spare_lists: Vec<Vec<Candidate>>,
    accumulators: Accumulators,
}

impl<'a> Tree<'a> {
    pub fn new(context: SearchContext<'a>, game: &Chess) -> Self {
        Self {
            context,
            nodes: 0,
            may_halt: false,
            halted: false,
            keys: game.keys().to_vec(),
            root: game.keys().len() - 1,
            frames: vec![Frame::default(); MAX_PLY + 2],
            spare_lists: Vec::new(),
            accumulators: Accumulators::default(),
        }
    }

    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// Lets the limits and the stop signal end the search. Call it once there is a result to fall back on.
    pub fn allow_halt(&mut self) {
        self.may_halt = true;
    }

    /// Whether the search was cut short. Scores that were returned since then are meaningless.
    pub fn is_halted(&self) -> bool {
        self.halted
    }

    /// The mover's score after `chosen` at the root.
    pub fn score_root_move(
        &mut self,
        position: &cozy::Board,
        chosen: cozy::Move,
        depth: i32,
        alpha: i32,
        beta: i32,
    ) -> i32 {
        let piece = position.piece_on(chosen.from).unwrap_or(Piece::Pawn);
        self.frames[0].piece_to = piece_to(position.side_to_move(), piece, chosen.to);
        let mut next = position.clone();
        next.play_unchecked(chosen);
        self.descend(&next, Node { ply: 1, depth, alpha: -beta, beta: -alpha, expects_cutoff: beta - alpha == 1 })
    }

    /// The score of `next` for the side that moved into it.
    fn descend(&mut self, next: &cozy::Board, node: Node) -> i32 {
        self.nodes += 1;
        let should_stop = self.nodes >= self.context.limits.nodes || self.context.stop.load(Ordering::Relaxed);
        self.halted |= self.may_halt && should_stop;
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

    /// A position that repeats once inside the search counts as a draw, since the side that chose to repeat can do so
    /// again.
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
        evaluate(position, &mut self.accumulators).clamp(-MATE_THRESHOLD / 2, MATE_THRESHOLD / 2)
    }

    /// Adds the correction history to a static evaluation, and shrinks it as the fifty-move limit nears, which makes
    /// the engine seek progress.
    fn corrected(&self, position: &cozy::Board, eval: i32) -> i32 {
        eval * (200 - i32::from(position.halfmove_clock())) / 200 + self.context.tables.correction(position)
    }

    fn recent_moves(&self, ply: usize) -> RecentMoves {
        let earlier = |back| ply.checked_sub(back).map_or(NULL_MOVE, |ply| self.frames[ply].piece_to);
        [earlier(1), earlier(2)]
    }

    fn picker(&mut self, ply: usize, entry: Option<Entry>) -> MovePicker {
        let list = self.spare_lists.pop().unwrap_or_default();
        MovePicker::new(list, entry.and_then(|entry| entry.best), self.frames[ply].killer, self.recent_moves(ply))
    }

    fn recycle(&mut self, mut list: Vec<Candidate>) {
        list.clear();
        self.spare_lists.push(list);
    }

    /// Looks a position up in the transposition table. The table counts the distance to a mate from the stored position
    /// and the search counts it from the root, so the score is converted.
    fn probe(&self, position: &cozy::Board, ply: usize) -> Option<Entry> {
        let entry = self.context.tables.probe(position.hash())?;
        Some(Entry { score: shift_mate(entry.score.into(), -(ply as i32)), ..entry })
    }

    fn store(&mut self, position: &cozy::Board, node: Node, best: Option<cozy::Move>, score: i32, eval: i32) {
        let bound = match score {
            _ if score >= node.beta => Bound::Lower,
            _ if score > node.alpha => Bound::Exact,
            _ => Bound::Upper,
        };
        let (key, score) = (SearchTables::key(position.hash()), shift_mate(score, node.ply as i32));
        let entry = Entry { key, best, score, eval: eval as i16, depth: node.depth.max(0) as u8, bound };
        if !self.halted {
            self.context.tables.store(position.hash(), entry);
        }
    }

    fn alpha_beta(&mut self, position: &cozy::Board, mut node: Node) -> i32 {
        let Node { ply, alpha, beta, .. } = node;
        // Mate-distance pruning.
        if alpha >= MATE - ply as i32 || beta <= ply as i32 - MATE {
            return if alpha > 0 { alpha } else { beta };
        }
        let has_all_moves = self.frames[ply].excluded.is_none();
        let entry = self.probe(position, ply).filter(|_| has_all_moves);
        if let Some(entry) = entry.filter(|entry| !node.is_pv() && i32::from(entry.depth) >= node.depth)
            && entry.gives_cutoff(entry.score.into(), alpha, beta)
            && position.halfmove_clock() < 90
        {
            return entry.score.into();
        }
        let in_check = !position.checkers().is_empty();
        let raw_eval =
            if in_check { 0 } else { entry.map_or_else(|| self.evaluate(position), |entry| entry.eval.into()) };
        let eval = self.corrected(position, raw_eval);
        self.frames[ply].eval = (!in_check).then_some(eval);
        self.frames[ply + 1].killer = None;
        let earlier = ply.checked_sub(2).and_then(|ply| self.frames[ply].eval);
        let improving = !in_check && earlier.is_none_or(|earlier| eval > earlier);
        if has_all_moves && !in_check && !node.is_pv() && beta.abs() < MATE_THRESHOLD {
            let known = entry.filter(|entry| entry.gives_cutoff(entry.score.into(), eval, eval));
            let estimate = known.map_or(eval, |entry| entry.score.into());
            if let Some(score) = self.prune_before_moves(position, node, estimate, improving) {
                return score;
            }
        }
        // Internal iterative reduction: with no table move to try first, a shallower search finds one more cheaply.
        node.depth -= i32::from(has_all_moves && node.depth >= 4 && entry.is_none_or(|entry| entry.best.is_none()));
        let (best, score) = self.try_moves(position, node, entry, improving);
        if has_all_moves && !self.halted {
            self.store(position, node, best.map(|best| best.chosen), score, raw_eval);
            // A score that is only a bound shows an error in the evaluation only if the evaluation is beyond that
            // bound.
            let shows_eval_error = (score < beta || score > eval) && (score > alpha || score < eval);
            if shows_eval_error && !in_check && best.is_none_or(|best| best.victim.is_none()) {
                self.context.tables.update_correction(position, score - raw_eval, node.depth);
            }
        }
        score
    }

    /// Tries to settle a node without searching its moves: by reverse futility pruning if it is far above beta, by
    /// razoring if it is far below alpha, and then by null-move pruning.
    fn prune_before_moves(
        &mut self,
        position: &cozy::Board,
        node: Node,
        estimate: i32,
        improving: bool,
    ) -> Option<i32> {
        let Node { ply, depth, alpha, beta, .. } = node;
        if depth <= 8 && estimate < MATE_THRESHOLD && estimate - 105 * depth + 55 * i32::from(improving) >= beta {
            return Some((estimate + beta) / 2);
        }
        if depth <= 2 && ply > 2 && estimate + 120 + 180 * depth < alpha && alpha < 2000 {
            let score = self.quiesce(position, Node { depth: 0, ..node });
            if score <= alpha {
                return Some(score);
            }
        }
        // A side with only pawns is often in zugzwang, where passing would be its best move, so a null move proves
        // nothing.
        let pieces = position.colors(position.side_to_move()) - position.pieces(Piece::Pawn);
        if depth < 3 || estimate < beta || pieces.len() == 1 || self.frames[ply - 1].piece_to == NULL_MOVE {
            return None;
        }
        let mut after_null_move = position.null_move()?;
        after_null_move.set_halfmove_clock(0);
        self.frames[ply].piece_to = NULL_MOVE;
        let shallow = (depth - 4 - depth / 4 - ((estimate - beta) / 180).min(3)).max(0);
        let score = self.descend(&after_null_move, node.child(shallow, alpha, beta, !node.expects_cutoff));
        (score >= beta).then_some(if score > MATE_THRESHOLD { beta } else { score })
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
        while let Some(candidate) = picker.next(position, self.context.tables) {
            let Candidate { chosen, victim, history, .. } = candidate;
            if Some(chosen) == excluded || (eval.is_some() && self.context.handicap.overlooks(position, chosen)) {
                continue;
            }
            count += 1;
            let mut reduction = i32::from(REDUCTIONS[depth.min(63) as usize][count.min(63) as usize]);
            // Near the leaves, skip moves that come late, cannot reach alpha, have a bad history or lose material.
            if best_score > -MATE_THRESHOLD && depth <= 8 && !(candidate.checks && ply <= 2) {
                let reduced = (depth - reduction).max(0);
                let is_futile = eval.is_some_and(|eval| eval + 150 + 120 * reduced <= alpha);
                picker.wants_quiets &=
                    !is_futile && count < (4 + depth * depth) / (2 - i32::from(improving)) + 2 + depth;
                let exchange_threshold = if victim.is_some() { -90 * depth } else { -25 * reduced * reduced - 20 };
                let is_pruned_quiet =
                    victim.is_none() && !candidate.checks && (is_futile || (depth <= 3 && history < -8000 * depth));
                if is_pruned_quiet
                    || ((victim.is_none() || candidate.is_losing_capture())
                        && !exchange_gains_at_least(position, chosen, exchange_threshold))
                {
                    continue;
                }
            }
            let mut next = position.clone();
            next.play_unchecked(chosen);
            let checks = !next.checkers().is_empty();
            let mut extension =
                i32::from(checks && depth < 6 && ply < 40 && exchange_gains_at_least(position, chosen, 0));
            if let Some(entry) = entry.filter(|entry| depth >= 6 && entry.best == Some(chosen)) {
                match self.singular_extension(position, node, entry) {
                    Ok(plies) => extension = plies,
                    Err(score) => {
                        best_score = score;
                        break;
                    }
                }
            }
            if count == 1 || depth < 3 || (victim.is_some() && !candidate.is_losing_capture()) {
                reduction = 0;
            } else {
                let is_urgent = eval.is_none() || Some(chosen) == self.frames[ply].killer;
                reduction += i32::from(!improving && node.expects_cutoff) - i32::from(is_urgent) - history / 8000;
                reduction -= i32::from(node.is_pv()) + i32::from(checks) + i32::from(victim.is_some());
            }
            self.frames[ply].piece_to = candidate.piece_to;
            let score =
                self.search_move(&next, Node { alpha, depth: depth + extension, ..node }, count == 1, reduction);
            best_score = best_score.max(score);
            if score > alpha {
                (alpha, best) = (score, Some(candidate));
            }
            if self.halted {
                break;
            }
            if alpha >= beta {
                self.update_histories(node, candidate, &failed);
                break;
            }
            failed.push(candidate);
        }
        self.recycle(picker.pending);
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

    /// Principal variation search of one move. Any move but the first is searched at reduced depth with a null window,
    /// and again in full only if it beats alpha.
    fn search_move(&mut self, next: &cozy::Board, node: Node, is_first: bool, reduction: i32) -> i32 {
        let Node { alpha, beta, .. } = node;
        let depth = node.depth - 1;
        if !is_first {
            let reduced = (depth - reduction.max(0)).max(1).min(depth);
            let mut score = self.descend(next, node.child(reduced, alpha, alpha + 1, true));
            if score > alpha && reduced < depth {
                score = self.descend(next, node.child(depth, alpha, alpha + 1, !node.expects_cutoff));
            }
            if score <= alpha || !node.is_pv() {
                return score;
            }
        }
        self.descend(next, node.child(depth, alpha, beta, !node.is_pv() && !node.expects_cutoff))
    }

    /// Tests whether the table's move is much better than all others. `Ok` holds the plies to add to its depth. `Err`
    /// holds the node's score, if another move also reaches beta (a multi-cut).
    fn singular_extension(&mut self, position: &cozy::Board, node: Node, entry: Entry) -> Result<i32, i32> {
        let score = i32::from(entry.score);
        if entry.bound == Bound::Upper
            || i32::from(entry.depth) < node.depth - 3
            || score.abs() > MATE_THRESHOLD
            || node.ply > 40
        {
            return Ok(0);
        }
        let singular_beta = score - 2 * node.depth;
        self.frames[node.ply].excluded = entry.best;
        let others = self.alpha_beta(
            position,
            Node { depth: (node.depth - 1) / 2, alpha: singular_beta - 1, beta: singular_beta, ..node },
        );
        self.frames[node.ply].excluded = None;
        match others < singular_beta {
            true => Ok(1),
            false if singular_beta >= node.beta => Err(singular_beta),
            false => Ok(-i32::from(score >= node.beta)),
        }
    }

    /// Quiescence search: plays out captures and escapes from check, so that only quiet positions are evaluated.
    fn quiesce(&mut self, position: &cozy::Board, node: Node) -> i32 {
        let Node { ply, mut alpha, beta, .. } = node;
        let entry = self.probe(position, ply);
        if let Some(entry) = entry.filter(|entry| !node.is_pv() && entry.gives_cutoff(entry.score.into(), alpha, beta))
        {
            return entry.score.into();
        }
        let in_check = !position.checkers().is_empty();
        let raw_eval =
            if in_check { 0 } else { entry.map_or_else(|| self.evaluate(position), |entry| entry.eval.into()) };
        let stand_pat = if in_check { ply as i32 - MATE } else { self.corrected(position, raw_eval) };
        let may_be_stalemate = !in_check && position.colors(position.side_to_move()).len() <= 3;
        if may_be_stalemate && !position.generate_moves(|_| true) {
            return 0;
        }
        if stand_pat >= beta {
            return stand_pat;
        }
        alpha = alpha.max(stand_pat);
        let (mut best, mut best_score) = (None, stand_pat);
        let mut picker = self.picker(ply, entry);
        picker.wants_quiets = in_check;
        while let Some(candidate) = picker.next(position, self.context.tables) {
            let Candidate { chosen, victim, .. } = candidate;
            if !in_check {
                let optimistic_score = stand_pat + victim.map_or(0, piece_value) * 3 / 2 + 120;
                if candidate.is_losing_capture() {
                    break;
                } else if optimistic_score <= alpha && chosen.promotion.is_none() {
                    best_score = best_score.max(optimistic_score);
                    continue;
                } else if self.context.handicap.overlooks(position, chosen) {
                    continue;
                }
            }
            let mut next = position.clone();
            next.play_unchecked(chosen);
            self.frames[ply].piece_to = candidate.piece_to;
            // The depth is capped because a board crowded with queens has more exchanges than any search could finish.
            let too_deep = node.depth < -10 || (!self.may_halt && self.nodes > 200_000);
            let score = match too_deep {
                true => -self.evaluate(&next),
                false => self.descend(&next, node.child(node.depth - 1, alpha, beta, false)),
            };
            best_score = best_score.max(score);
            picker.wants_quiets &= best_score < -MATE_THRESHOLD;
            if score > alpha {
                (alpha, best) = (score, Some(chosen));
            }
            if alpha >= beta || self.halted {
                break;
            }
        }
        self.recycle(picker.pending);
        self.store(position, node, best, best_score, raw_eval);
        best_score
    }

    /// After a cutoff, rewards the move that caused it and penalises those that were tried before it.
    fn update_histories(&mut self, node: Node, cutoff_move: Candidate, failed: &[Candidate]) {
        let (bonus, recent_moves) = ((260 * node.depth - 140).min(2000), self.recent_moves(node.ply));
        if cutoff_move.victim.is_none() {
            self.frames[node.ply].killer = Some(cutoff_move.chosen);
        }
        for (candidate, bonus) in failed.iter().map(|candidate| (candidate, -bonus)).chain([(&cutoff_move, bonus)]) {
            match (candidate.victim, cutoff_move.victim) {
                (Some(victim), _) => self.context.tables.update_capture_history(candidate.piece_to, victim, bonus),
                (None, None) => {
                    self.context.tables.update_quiet_history(recent_moves, candidate.piece_to, candidate.chosen, bonus)
                }
                (None, Some(_)) => {}
            }
        }
    }
}

fn shift_mate(score: i32, plies: i32) -> i16 {
    (score + if score.abs() > MATE_THRESHOLD { plies * score.signum() } else { 0 }) as i16
}
