//! Plays out captures and escapes from check, so that only quiet positions are evaluated.

use cozy_chess as cozy;

use super::{DECIDED, MATE, Node, Tree};
use crate::engine::chess::order::{Candidate, worth};

impl Tree<'_> {
    pub(super) fn quiesce(&mut self, position: &cozy::Board, node: Node) -> i32 {
        let Node { ply, mut alpha, beta, .. } = node;
        let entry = self.recall(position, ply);
        if let Some(entry) =
            entry.filter(|entry| !node.is_principal() && entry.settles(entry.score.into(), alpha, beta))
        {
            return entry.score.into();
        }
        let in_check = !position.checkers().is_empty();
        let plain = if in_check { 0 } else { entry.map_or_else(|| self.evaluate(position), |entry| entry.eval.into()) };
        let standing = if in_check { ply as i32 - MATE } else { self.adjusted(position, plain) };
        let may_be_stuck = !in_check && position.colors(position.side_to_move()).len() <= 3;
        if may_be_stuck && !position.generate_moves(|_| true) {
            return 0;
        }
        if standing >= beta {
            return standing;
        }
        alpha = alpha.max(standing);
        let (mut best, mut best_score) = (None, standing);
        let mut picker = self.picker(ply, entry);
        picker.wants_quiets = in_check;
        while let Some(candidate) = picker.next(position, self.search.memory) {
            let Candidate { chosen, victim, .. } = candidate;
            if !in_check {
                let hope = standing + victim.map_or(0, worth) * 3 / 2 + 120;
                if candidate.loses() {
                    break;
                } else if hope <= alpha && chosen.promotion.is_none() {
                    best_score = best_score.max(hope);
                    continue;
                } else if self.search.flaws.overlooks(position, chosen) {
                    continue;
                }
            }
            let mut next = position.clone();
            next.play_unchecked(chosen);
            self.frames[ply].arrival = candidate.arrival;
            // A board crowded with queens has more exchanges than any search could finish.
            let too_deep = node.depth < -10 || (!self.may_halt && self.nodes > 200_000);
            let score = match too_deep {
                true => -self.evaluate(&next),
                false => self.descend(&next, node.child(node.depth - 1, alpha, beta, false)),
            };
            best_score = best_score.max(score);
            picker.wants_quiets &= best_score < -DECIDED;
            if score > alpha {
                (alpha, best) = (score, Some(chosen));
            }
            if alpha >= beta || self.halted {
                break;
            }
        }
        self.recycle(picker.waiting);
        self.store(position, node, best, best_score, plain);
        best_score
    }
}
