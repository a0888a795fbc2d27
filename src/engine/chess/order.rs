//! Which move to try first.

use cozy_chess::{self as cozy, BitBoard, Piece, Rank, Square};

use super::memory::{Memory, Trail, arrival};
use crate::game::chess::{attackers, attacks};

const WINNING: i32 = 1 << 20;
const KILLER: i32 = 1 << 19;
const CHECK: i32 = 4000;

/// A move with what ordering and pruning need to know of it.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub chosen: cozy::Move,
    pub arrival: usize,
    /// What it takes. A promotion to a queen counts as taking at least a pawn.
    pub victim: Option<Piece>,
    pub history: i32,
    /// Whether it is a quiet move that attacks the king with the moved piece.
    pub checks: bool,
    priority: i32,
}

impl Candidate {
    pub fn new(position: &cozy::Board, piece: Piece, chosen: cozy::Move, memory: &Memory, trail: Trail) -> Self {
        let mover = position.side_to_move();
        let arrival = arrival(mover, piece, chosen.to);
        let victim = if position.colors(!mover).has(chosen.to) {
            position.piece_on(chosen.to)
        } else {
            let passes = piece == Piece::Pawn && chosen.from.file() != chosen.to.file();
            (passes || chosen.promotion == Some(Piece::Queen)).then_some(Piece::Pawn)
        };
        let history = match victim {
            Some(victim) => memory.capture_history(arrival, victim),
            None => memory.quiet_history(trail, arrival, chosen),
        };
        let priority = match (victim, chosen.promotion) {
            (_, Some(Piece::Queen)) => WINNING + 32 * worth(Piece::Queen),
            (_, Some(_)) => -2 * WINNING,
            (Some(victim), None) => WINNING + 32 * worth(victim) + history / 2 - piece as i32,
            (None, None) => history,
        };
        Self { chosen, arrival, victim, history, checks: false, priority }
    }

    /// Whether it is a capture that was found to lose material.
    pub fn loses(&self) -> bool {
        self.priority < -KILLER
    }
}

/// Hands out a position's moves best first, generating each kind only once it is needed.
pub struct Picker {
    pub waiting: Vec<Candidate>,
    pub wants_quiets: bool,
    /// Quiet checks are handed out even when the other quiet moves are not.
    pub wants_checks: bool,
    remembered: Option<cozy::Move>,
    killer: Option<cozy::Move>,
    trail: Trail,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Remembered,
    ListCaptures,
    Captures,
    Rest,
}

impl Picker {
    /// `waiting` is an empty list to reuse.
    pub fn new(
        waiting: Vec<Candidate>,
        remembered: Option<cozy::Move>,
        killer: Option<cozy::Move>,
        trail: Trail,
    ) -> Self {
        Self { waiting, wants_quiets: true, wants_checks: false, remembered, killer, trail, stage: Stage::Remembered }
    }

    pub fn next(&mut self, position: &cozy::Board, memory: &Memory) -> Option<Candidate> {
        if self.stage == Stage::Remembered {
            self.stage = Stage::ListCaptures;
            if let Some(chosen) = self.remembered.filter(|&chosen| position.is_legal(chosen)) {
                let first = Candidate::new(position, position.piece_on(chosen.from)?, chosen, memory, self.trail);
                if self.wants_quiets || first.victim.is_some() {
                    return Some(first);
                }
            }
        }
        if self.stage == Stage::ListCaptures {
            self.stage = Stage::Captures;
            self.list(position, memory, true);
        }
        while self.stage == Stage::Captures {
            match self.best().filter(|&index| !self.waiting[index].loses()) {
                Some(index) if gains_at_least(position, self.waiting[index].chosen, -20) => {
                    return Some(self.waiting.swap_remove(index));
                }
                Some(index) => self.waiting[index].priority -= 2 * WINNING,
                None => {
                    self.stage = Stage::Rest;
                    if self.wants_quiets || self.wants_checks {
                        self.list(position, memory, false);
                    }
                }
            }
        }
        if !self.wants_quiets {
            self.waiting.retain(|candidate| candidate.victim.is_some() || (self.wants_checks && candidate.checks));
        }
        self.best().map(|index| self.waiting.swap_remove(index))
    }

    fn best(&self) -> Option<usize> {
        self.waiting.iter().enumerate().max_by_key(|(_, candidate)| candidate.priority).map(|(index, _)| index)
    }

    fn list(&mut self, position: &cozy::Board, memory: &Memory, captures: bool) {
        let mover = position.side_to_move();
        let passed = position.en_passant().map(|file| Square::new(file, Rank::Sixth.relative_to(mover)).bitboard());
        let pawn_targets = passed.unwrap_or_default() | Rank::Eighth.relative_to(mover).bitboard();
        position.generate_moves(|mut moves| {
            let targets =
                position.colors(!mover) | if moves.piece == Piece::Pawn { pawn_targets } else { BitBoard::EMPTY };
            let checking = match moves.piece {
                piece if captures || piece == Piece::King => BitBoard::EMPTY,
                piece => attacks(piece, !mover, position.king(!mover), position.occupied()),
            };
            let quiets = if self.wants_quiets { !targets } else { checking - targets };
            moves.to &= if captures { targets } else { quiets };
            for chosen in moves.into_iter().filter(|&chosen| Some(chosen) != self.remembered) {
                let mut candidate = Candidate::new(position, moves.piece, chosen, memory, self.trail);
                candidate.checks = checking.has(chosen.to);
                candidate.priority += if candidate.checks { CHECK } else { 0 };
                if !captures && Some(chosen) == self.killer {
                    candidate.priority = KILLER;
                }
                self.waiting.push(candidate);
            }
            false
        });
    }
}

pub fn worth(piece: Piece) -> i32 {
    [100, 320, 320, 500, 950, 0][piece as usize]
}

/// Whether the mover ends `threshold` ahead if both sides go on capturing on the square while it pays.
pub fn gains_at_least(position: &cozy::Board, chosen: cozy::Move, threshold: i32) -> bool {
    let mover = position.side_to_move();
    if position.colors(mover).has(chosen.to) {
        return threshold <= 0;
    }
    // What the side that captured last is ahead of its aim.
    let mut margin = position.piece_on(chosen.to).map_or(0, worth) - threshold;
    let mut exposed = position.piece_on(chosen.from).map_or(0, worth);
    let mut occupied = position.occupied() - chosen.from.bitboard();
    let mut last = mover;
    while margin >= 0 {
        if margin >= exposed {
            return last == mover;
        }
        let all = attackers(position, chosen.to, occupied);
        let takers = all & position.colors(!last);
        let cheapest =
            Piece::ALL.into_iter().find_map(|piece| Some((piece, (takers & position.pieces(piece)).next_square()?)));
        match cheapest {
            Some((piece, from)) if piece != Piece::King || all == takers => {
                margin = exposed - margin - 1;
                exposed = worth(piece);
                occupied ^= from.bitboard();
                last = !last;
            }
            _ => return last == mover,
        }
    }
    last != mover
}
