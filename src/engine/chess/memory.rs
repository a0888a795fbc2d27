//! What a search learns as it goes: the transposition table, and which moves have been good.

use cozy_chess::{self as cozy, Piece};

const MAX_ENTRIES: usize = 1 << 20;
/// A coloured piece and the square that it moves to.
const ARRIVALS: usize = 12 * 64;
const HISTORY_LIMIT: i32 = 16_384;
const PAWN_SLOTS: usize = 4096;
/// Corrections are kept in this fraction of a centipawn.
const GRAIN: i32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Lower,
    Upper,
    Exact,
}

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
    /// Whether `score` puts the true score outside the window, or is it.
    pub fn settles(&self, score: i32, alpha: i32, beta: i32) -> bool {
        match self.bound {
            Bound::Exact => true,
            Bound::Lower => score >= beta,
            Bound::Upper => score <= alpha,
        }
    }
}

/// The arrivals of the last two moves, the latest first.
pub type Trail = [usize; 2];

pub struct Memory {
    entries: Vec<Option<Entry>>,
    quiet: Vec<i16>,
    captures: Vec<i16>,
    /// By an earlier arrival and this one. A small search shares rows, as it could not pay to clear them all.
    follow_ups: Vec<i16>,
    row_mask: usize,
    /// How far the search has differed from the evaluation, by pawn structure.
    corrections: Vec<i16>,
}

impl Memory {
    pub fn for_nodes(nodes: u64) -> Self {
        let entries = (nodes.clamp(64, MAX_ENTRIES as u64) as usize).next_power_of_two();
        let rows = (entries / 64).min(1024);
        Self {
            entries: vec![None; entries],
            quiet: vec![0; 2 * 64 * 64],
            captures: vec![0; ARRIVALS * 6],
            follow_ups: vec![0; rows * ARRIVALS],
            row_mask: rows - 1,
            corrections: vec![0; 2 * PAWN_SLOTS],
        }
    }

    pub fn key(hash: u64) -> u32 {
        (hash >> 32) as u32
    }

    pub fn recall(&self, hash: u64) -> Option<Entry> {
        self.entries[hash as usize & (self.entries.len() - 1)].filter(|entry| entry.key == Self::key(hash))
    }

    pub fn store(&mut self, hash: u64, mut entry: Entry) {
        let slot = hash as usize & (self.entries.len() - 1);
        if let Some(old) = self.entries[slot].filter(|old| old.key == entry.key) {
            if entry.bound != Bound::Exact && old.depth > entry.depth + 3 {
                return;
            }
            entry.best = entry.best.or(old.best);
        }
        self.entries[slot] = Some(entry);
    }

    pub fn quiet_history(&self, trail: Trail, arrival: usize, chosen: cozy::Move) -> i32 {
        let follow_ups = trail.map(|earlier| i32::from(self.follow_ups[self.follow_up(earlier, arrival)]));
        i32::from(self.quiet[quiet_slot(arrival, chosen)]) + follow_ups[0] + follow_ups[1]
    }

    pub fn reward_quiet(&mut self, trail: Trail, arrival: usize, chosen: cozy::Move, bonus: i32) {
        nudge(&mut self.quiet[quiet_slot(arrival, chosen)], bonus);
        for earlier in trail {
            let slot = self.follow_up(earlier, arrival);
            nudge(&mut self.follow_ups[slot], bonus);
        }
    }

    pub fn capture_history(&self, arrival: usize, victim: Piece) -> i32 {
        self.captures[arrival * 6 + victim as usize].into()
    }

    pub fn reward_capture(&mut self, arrival: usize, victim: Piece, bonus: i32) {
        nudge(&mut self.captures[arrival * 6 + victim as usize], bonus);
    }

    pub fn correction(&self, position: &cozy::Board) -> i32 {
        i32::from(self.corrections[pawn_slot(position)]) / GRAIN
    }

    pub fn correct(&mut self, position: &cozy::Board, error: i32, depth: i32) {
        let (slot, share) = (&mut self.corrections[pawn_slot(position)], (depth + 1).min(16));
        let blended = (i32::from(*slot) * (256 - share) + error.clamp(-400, 400) * GRAIN * share) / 256;
        *slot = blended.clamp(-64 * GRAIN, 64 * GRAIN) as i16;
    }

    fn follow_up(&self, earlier: usize, arrival: usize) -> usize {
        (earlier & self.row_mask) * ARRIVALS + arrival
    }
}

pub fn arrival(color: cozy::Color, piece: Piece, to: cozy::Square) -> usize {
    (color as usize * 6 + piece as usize) * 64 + to as usize
}

fn quiet_slot(arrival: usize, chosen: cozy::Move) -> usize {
    (arrival / (ARRIVALS / 2) * 64 + chosen.from as usize) * 64 + chosen.to as usize
}

fn pawn_slot(position: &cozy::Board) -> usize {
    let [white, black] = cozy::Color::ALL.map(|color| position.colored_pieces(color, Piece::Pawn).0);
    let mixed = (white.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ black).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (mixed >> 52) as usize % PAWN_SLOTS * 2 + position.side_to_move() as usize
}

/// The nearer a score is to its limit, the less it moves towards it.
fn nudge(score: &mut i16, bonus: i32) {
    *score += (bonus - i32::from(*score) * bonus.abs() / HISTORY_LIMIT) as i16;
}
