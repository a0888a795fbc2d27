//! The tables that a search fills as it goes: the transposition table, the history tables that order moves, and the
//! correction history that adjusts the static evaluation.

use cozy_chess::{self as cozy, Piece};

const MAX_ENTRIES: usize = 1 << 20;
/// The number of `piece_to` indexes.
const PIECE_TO_COUNT: usize = 12 * 64;
const HISTORY_LIMIT: i32 = 16_384;
const PAWN_SLOTS: usize = 4096;
/// Corrections are stored in centipawns times this.
const CORRECTION_SCALE: i32 = 64;

/// How a stored score relates to the position's true score.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Lower,
    Upper,
    Exact,
}

/// An entry of the transposition table.
#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u32,
    pub best: Option<cozy::Move>,
    pub score: i16,
    pub eval: i16,
    pub depth: u8,
    pub bound: Bound,
}

impl Entry {
    /// Whether `score`, read with this entry's bound, is exact or proves that the true score is outside the window.
    pub fn gives_cutoff(&self, score: i32, alpha: i32, beta: i32) -> bool {
        match self.bound {
            Bound::Exact => true,
            Bound::Lower => score >= beta,
            Bound::Upper => score <= alpha,
        }
    }
}

/// The `piece_to` indexes of the last two moves, the latest first.
pub type RecentMoves = [usize; 2];

pub struct SearchTables {
    transpositions: Vec<Option<Entry>>,
    quiet: Vec<i16>,
    captures: Vec<i16>,
    /// Continuation history, indexed by an earlier move and the present one. In a small search several earlier moves
    /// share a row, because clearing a full table would cost more than the search itself.
    continuations: Vec<i16>,
    row_mask: usize,
    /// How far search results have differed from the static evaluation, indexed by pawn structure.
    corrections: Vec<i16>,
}

impl SearchTables {
    pub fn for_nodes(nodes: u64) -> Self {
        let entries = (nodes.clamp(64, MAX_ENTRIES as u64) as usize).next_power_of_two();
        let rows = (entries / 64).min(1024);
        Self {
            transpositions: vec![None; entries],
            quiet: vec![0; 2 * 64 * 64],
            captures: vec![0; PIECE_TO_COUNT * 6],
            continuations: vec![0; rows * PIECE_TO_COUNT],
            row_mask: rows - 1,
            corrections: vec![0; 2 * PAWN_SLOTS],
        }
    }

    /// Of the two tables whose size depends on the search.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.transpositions[..]) + size_of_val(&self.continuations[..])
    }

    pub fn key(hash: u64) -> u32 {
        (hash >> 32) as u32
    }

    #[inline]
    pub fn probe(&self, hash: u64) -> Option<Entry> {
        self.transpositions[hash as usize & (self.transpositions.len() - 1)]
            .filter(|entry| entry.key == Self::key(hash))
    }

    pub fn store(&mut self, hash: u64, mut entry: Entry) {
        let slot = hash as usize & (self.transpositions.len() - 1);
        if let Some(old) = self.transpositions[slot].filter(|old| old.key == entry.key) {
            if entry.bound != Bound::Exact && old.depth > entry.depth + 3 {
                return;
            }
            entry.best = entry.best.or(old.best);
        }
        self.transpositions[slot] = Some(entry);
    }

    pub fn quiet_history(&self, recent_moves: RecentMoves, piece_to: usize, chosen: cozy::Move) -> i32 {
        // The search avoids `array::map`, which is not always inlined and then costs a tenth of its time.
        let after = |earlier| i32::from(self.continuations[self.continuation_slot(earlier, piece_to)]);
        i32::from(self.quiet[quiet_slot(piece_to, chosen)]) + after(recent_moves[0]) + after(recent_moves[1])
    }

    pub fn update_quiet_history(&mut self, recent_moves: RecentMoves, piece_to: usize, chosen: cozy::Move, bonus: i32) {
        apply_bonus(&mut self.quiet[quiet_slot(piece_to, chosen)], bonus);
        for earlier in recent_moves {
            let slot = self.continuation_slot(earlier, piece_to);
            apply_bonus(&mut self.continuations[slot], bonus);
        }
    }

    pub fn capture_history(&self, piece_to: usize, victim: Piece) -> i32 {
        self.captures[piece_to * 6 + victim as usize].into()
    }

    pub fn update_capture_history(&mut self, piece_to: usize, victim: Piece, bonus: i32) {
        apply_bonus(&mut self.captures[piece_to * 6 + victim as usize], bonus);
    }

    pub fn correction(&self, position: &cozy::Board) -> i32 {
        i32::from(self.corrections[pawn_slot(position)]) / CORRECTION_SCALE
    }

    pub fn update_correction(&mut self, position: &cozy::Board, error: i32, depth: i32) {
        let (slot, share) = (&mut self.corrections[pawn_slot(position)], (depth + 1).min(16));
        let blended = (i32::from(*slot) * (256 - share) + error.clamp(-400, 400) * CORRECTION_SCALE * share) / 256;
        *slot = blended.clamp(-64 * CORRECTION_SCALE, 64 * CORRECTION_SCALE) as i16;
    }

    fn continuation_slot(&self, earlier: usize, piece_to: usize) -> usize {
        (earlier & self.row_mask) * PIECE_TO_COUNT + piece_to
    }
}

/// Indexes the history tables by a move's colour, piece and target square.
pub fn piece_to(color: cozy::Color, piece: Piece, to: cozy::Square) -> usize {
    (color as usize * 6 + piece as usize) * 64 + to as usize
}

fn quiet_slot(piece_to: usize, chosen: cozy::Move) -> usize {
    (piece_to / (PIECE_TO_COUNT / 2) * 64 + chosen.from as usize) * 64 + chosen.to as usize
}

fn pawn_slot(position: &cozy::Board) -> usize {
    let pawns = |color| position.colored_pieces(color, Piece::Pawn).0;
    let (white, black) = (pawns(cozy::Color::White), pawns(cozy::Color::Black));
    let mixed = (white.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ black).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (mixed >> 52) as usize % PAWN_SLOTS * 2 + position.side_to_move() as usize
}

/// Adds `bonus` to a history score. The step shrinks as the score nears `HISTORY_LIMIT`, so it never passes that.
fn apply_bonus(score: &mut i16, bonus: i32) {
    *score += (bonus - i32::from(*score) * bonus.abs() / HISTORY_LIMIT) as i16;
}
