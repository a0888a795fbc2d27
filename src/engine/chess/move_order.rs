//! Move ordering: alpha-beta prunes the most when the best move is tried first.

use cozy_chess::{self as cozy, BitBoard, Piece, Rank, Square};

use super::tables::{RecentMoves, SearchTables, piece_to};
use crate::game::chess::{attackers, attacks};

/// The priority of a capture or a promotion to a queen, until it is found to lose material.
const GOOD_CAPTURE: i32 = 1 << 20;
/// The priority of the killer move: the quiet move that last caused a cutoff at the same ply.
const KILLER: i32 = 1 << 19;
const CHECK_BONUS: i32 = 4000;

/// A move with what ordering and pruning need to know of it.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub chosen: cozy::Move,
    pub piece_to: usize,
    /// The captured piece. A promotion to a queen counts as capturing at least a pawn.
    pub victim: Option<Piece>,
    pub history: i32,
    /// Whether it is a quiet move that attacks the king with the moved piece.
    pub checks: bool,
    priority: i32,
}

impl Candidate {
    pub fn new(
        position: &cozy::Board,
        piece: Piece,
        chosen: cozy::Move,
        tables: &SearchTables,
        recent_moves: RecentMoves,
    ) -> Self {
        let mover = position.side_to_move();
        let piece_to = piece_to(mover, piece, chosen.to);
        let victim = if position.colors(!mover).has(chosen.to) {
            position.piece_on(chosen.to)
        } else {
            let is_en_passant = piece == Piece::Pawn && chosen.from.file() != chosen.to.file();
            (is_en_passant || chosen.promotion == Some(Piece::Queen)).then_some(Piece::Pawn)
        };
        let history = match victim {
            Some(victim) => tables.capture_history(piece_to, victim),
            None => tables.quiet_history(recent_moves, piece_to, chosen),
        };
        let priority = match (victim, chosen.promotion) {
            (_, Some(Piece::Queen)) => GOOD_CAPTURE + 32 * piece_value(Piece::Queen),
            (_, Some(_)) => -2 * GOOD_CAPTURE,
            (Some(victim), None) => GOOD_CAPTURE + 32 * piece_value(victim) + history / 2 - piece as i32,
            (None, None) => history,
        };
        Self { chosen, piece_to, victim, history, checks: false, priority }
    }

    /// Whether it is a capture that was found to lose material.
    pub fn is_losing_capture(&self) -> bool {
        self.priority < -KILLER
    }
}

/// Yields a position's moves, best first. Each kind of move is generated only when it is needed, since a cutoff often
/// comes earlier.
pub struct MovePicker {
    pub pending: Vec<Candidate>,
    pub wants_quiets: bool,
    /// Whether quiet checks are yielded even when the other quiet moves are not.
    pub wants_checks: bool,
    table_move: Option<cozy::Move>,
    killer: Option<cozy::Move>,
    recent_moves: RecentMoves,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    TableMove,
    GenerateCaptures,
    Captures,
    Rest,
}

impl MovePicker {
    /// `pending` is an empty list whose allocation is reused. `table_move` is the transposition table's best move.
    pub fn new(
        pending: Vec<Candidate>,
        table_move: Option<cozy::Move>,
        killer: Option<cozy::Move>,
        recent_moves: RecentMoves,
    ) -> Self {
        Self {
            pending,
            wants_quiets: true,
            wants_checks: false,
            table_move,
            killer,
            recent_moves,
            stage: Stage::TableMove,
        }
    }

    pub fn next(&mut self, position: &cozy::Board, tables: &SearchTables) -> Option<Candidate> {
        if self.stage == Stage::TableMove {
            self.stage = Stage::GenerateCaptures;
            if let Some(chosen) = self.table_move.filter(|&chosen| position.is_legal(chosen)) {
                let first =
                    Candidate::new(position, position.piece_on(chosen.from)?, chosen, tables, self.recent_moves);
                if self.wants_quiets || first.victim.is_some() {
                    return Some(first);
                }
            }
        }
        if self.stage == Stage::GenerateCaptures {
            self.stage = Stage::Captures;
            self.generate(position, tables, true);
        }
        while self.stage == Stage::Captures {
            match self.best().filter(|&index| !self.pending[index].is_losing_capture()) {
                Some(index) if exchange_gains_at_least(position, self.pending[index].chosen, -20) => {
                    return Some(self.pending.swap_remove(index));
                }
                Some(index) => self.pending[index].priority -= 2 * GOOD_CAPTURE,
                None => {
                    self.stage = Stage::Rest;
                    if self.wants_quiets || self.wants_checks {
                        self.generate(position, tables, false);
                    }
                }
            }
        }
        if !self.wants_quiets {
            self.pending.retain(|candidate| candidate.victim.is_some() || (self.wants_checks && candidate.checks));
        }
        self.best().map(|index| self.pending.swap_remove(index))
    }

    /// The last of the highest priority. `max_by_key` is not always inlined, and then takes a fifth of the search's time.
    fn best(&self) -> Option<usize> {
        let (mut best, mut highest) = (None, i32::MIN);
        for (index, candidate) in self.pending.iter().enumerate() {
            if candidate.priority >= highest {
                (best, highest) = (Some(index), candidate.priority);
            }
        }
        best
    }

    fn generate(&mut self, position: &cozy::Board, tables: &SearchTables, captures: bool) {
        let mover = position.side_to_move();
        let en_passant = position.en_passant().map(|file| Square::new(file, Rank::Sixth.relative_to(mover)).bitboard());
        let pawn_targets = en_passant.unwrap_or_default() | Rank::Eighth.relative_to(mover).bitboard();
        position.generate_moves(|mut moves| {
            let targets =
                position.colors(!mover) | if moves.piece == Piece::Pawn { pawn_targets } else { BitBoard::EMPTY };
            let checking = match moves.piece {
                piece if captures || piece == Piece::King => BitBoard::EMPTY,
                piece => attacks(piece, !mover, position.king(!mover), position.occupied()),
            };
            let quiets = if self.wants_quiets { !targets } else { checking - targets };
            moves.to &= if captures { targets } else { quiets };
            for chosen in moves.into_iter().filter(|&chosen| Some(chosen) != self.table_move) {
                let mut candidate = Candidate::new(position, moves.piece, chosen, tables, self.recent_moves);
                candidate.checks = checking.has(chosen.to);
                candidate.priority += if candidate.checks { CHECK_BONUS } else { 0 };
                if !captures && Some(chosen) == self.killer {
                    candidate.priority = KILLER;
                }
                self.pending.push(candidate);
            }
            false
        });
    }
}

pub fn piece_value(piece: Piece) -> i32 {
    [100, 320, 320, 500, 950, 0][piece as usize]
}

/// Static exchange evaluation: whether the mover gains at least `threshold` centipawns by `chosen`, if both sides go on
/// capturing on its square for as long as that pays.
pub fn exchange_gains_at_least(position: &cozy::Board, chosen: cozy::Move, threshold: i32) -> bool {
    let mover = position.side_to_move();
    if position.colors(mover).has(chosen.to) {
        return threshold <= 0;
    }
    // How far the side that captured last is above the result that it needs.
    let mut margin = position.piece_on(chosen.to).map_or(0, piece_value) - threshold;
    let mut at_risk = position.piece_on(chosen.from).map_or(0, piece_value);
    let mut occupied = position.occupied() - chosen.from.bitboard();
    let mut last = mover;
    while margin >= 0 {
        if margin >= at_risk {
            return last == mover;
        }
        let all = attackers(position, chosen.to, occupied);
        let takers = all & position.colors(!last);
        let cheapest =
            Piece::ALL.into_iter().find_map(|piece| Some((piece, (takers & position.pieces(piece)).next_square()?)));
        match cheapest {
            Some((piece, from)) if piece != Piece::King || all == takers => {
                margin = at_risk - margin - 1;
                at_risk = piece_value(piece);
                occupied ^= from.bitboard();
                last = !last;
            }
            _ => return last == mover,
        }
    }
    last != mover
}
