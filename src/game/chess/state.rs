//! A match of any chess variant at one moment: its position, its history and its mines.

use std::sync::Arc;

use cozy_chess::{self as cozy, BitBoard};

use super::board::{insufficient_material, repetition_key};
use super::variant::{CHECKMATE, FIFTY_MOVES, INSUFFICIENT_MATERIAL, REPETITION, STALEMATE, Variant};
use super::{dark, fen, mines, san, uci};
use crate::game::{Move, Outcome, Seat, Uci};

#[derive(Clone)]
pub struct Chess {
    variant: Variant,
    now: cozy::Board,
    start: Arc<str>,
    moves: Vec<Uci>,
    /// The `repetition_key` of each position since the last capture or pawn move, this one last.
    keys: Vec<u64>,
    /// The position before the last move, and that move.
    last: Option<(cozy::Board, cozy::Move)>,
    mines: BitBoard,
    exploded: BitBoard,
}

impl Chess {
    /// A match without mines that starts at `position`.
    pub fn at(variant: Variant, position: cozy::Board) -> Self {
        Self {
            variant,
            start: fen::write(&position).into(),
            moves: Vec::new(),
            keys: vec![repetition_key(&position)],
            now: position,
            last: None,
            mines: BitBoard::EMPTY,
            exploded: BitBoard::EMPTY,
        }
    }

    pub fn with_mines(self, mines: BitBoard) -> Self {
        Self { mines, ..self }
    }

    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// Every man, seen or not, and no mines.
    pub fn now(&self) -> &cozy::Board {
        &self.now
    }

    /// The FEN that `moves` starts from.
    pub fn start(&self) -> &str {
        &self.start
    }

    pub fn moves(&self) -> &[Uci] {
        &self.moves
    }

    /// The positions that could still be repeated, as `repetition_key`s, the present one last.
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// Those that have not exploded.
    pub(super) fn mines(&self) -> BitBoard {
        self.mines
    }

    pub fn exploded(&self) -> BitBoard {
        self.exploded
    }

    pub fn mover(&self) -> Seat {
        Seat::BOTH[self.now.side_to_move() as usize]
    }

    /// The squares that the mover sees: all of them, except in `dark`.
    pub fn seen_by_mover(&self) -> BitBoard {
        if self.variant == Variant::Dark { dark::seen(&self.now, self.now.side_to_move()) } else { BitBoard::FULL }
    }

    /// The move in the protocol's spelling for this game.
    pub fn to_uci(&self, chosen: cozy::Move) -> Uci {
        uci::write(&self.now, chosen, self.variant == Variant::Chess960)
    }

    /// The legal move that `chosen` names, with castling in either spelling.
    pub fn find(&self, chosen: &Move) -> Option<cozy::Move> {
        let &Move::Uci(spelled) = chosen else { return None };
        uci::read(&self.now, spelled).filter(|&found| mines::allow(self.mines, &self.now, found))
    }

    /// Whether a legal move would lose its man to a mine.
    pub fn sets_off_mine(&self, chosen: cozy::Move) -> bool {
        mines::sets_off(self.mines, &self.now, chosen)
    }

    /// Plays a legal move.
    pub fn make(&mut self, chosen: cozy::Move) {
        let before = self.now.clone();
        self.moves.push(self.to_uci(chosen));
        self.now.play_unchecked(chosen);
        if mines::sets_off(self.mines, &before, chosen)
            && let Some(blasted) = mines::blast(&self.now, chosen.to)
        {
            self.now = blasted;
            self.mines ^= chosen.to.bitboard();
            self.exploded |= chosen.to.bitboard();
        }
        if self.now.halfmove_clock() == 0 {
            self.keys.clear();
        }
        self.keys.push(repetition_key(&self.now));
        self.last = Some((before, chosen));
    }

    /// Plays `chosen` if it is legal.
    pub fn play(&mut self, chosen: &Move) {
        if let Some(found) = self.find(chosen) {
            self.make(found);
        }
    }

    /// Replaces `out` with the legal moves, in the order of their text.
    pub(super) fn list_moves(&self, out: &mut Vec<Move>) {
        out.clear();
        self.now.generate_moves(|moves| {
            let allowed = moves.into_iter().filter(|&found| mines::allow(self.mines, &self.now, found));
            out.extend(allowed.map(|found| Move::Uci(self.to_uci(found))));
            false
        });
        out.sort_unstable_by_key(|listed| match listed {
            Move::Uci(Uci { from, to, promotion }) => [from % 8, from / 8, to % 8, to / 8, promotion.unwrap_or(0)],
            _ => [0; 5],
        });
    }

    /// The last move in SAN.
    pub fn last_san(&self) -> Option<String> {
        let (before, chosen) = self.last.as_ref()?;
        let mark = match self.now.checkers().is_empty() {
            true => "",
            false if self.can_move() => "+",
            false => "#",
        };
        Some(san::write(before, *chosen) + mark)
    }

    fn can_move(&self) -> bool {
        self.now.generate_moves(|moves| moves.into_iter().any(|found| mines::allow(self.mines, &self.now, found)))
    }

    pub(super) fn outcome(&self) -> Option<Outcome> {
        let stuck = !self.can_move();
        let reason = if stuck && !self.now.checkers().is_empty() {
            return Some(Outcome::win(self.mover().other(), 1, CHECKMATE));
        } else if insufficient_material(&self.now) {
            INSUFFICIENT_MATERIAL
        } else if stuck {
            STALEMATE
        } else if self.now.halfmove_clock() >= 100 {
            FIFTY_MOVES
        } else if self.keys.iter().filter(|&key| Some(key) == self.keys.last()).count() >= 3 {
            REPETITION
        } else {
            return None;
        };
        Some(Outcome::draw(reason))
    }
}
