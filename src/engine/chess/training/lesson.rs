//! One quick match in which a teacher scores every move. The position at the end of each of its
//! lines, if it is quiet, is an example for the static evaluation.

use cozy_chess as cozy;

use super::Example;
use crate::engine::chess::order::gains_at_least;
use crate::game::chess::{Chess, all_moves, fen, first_position, uci};
use crate::game::{Game, GameId, Options, Phase, Seed};

/// The first positions are the same in many matches.
const FIRST_PLY: usize = 4;
const OPENING_PLIES: usize = 8;
const MAX_PLIES: usize = 200;
/// A match is cut short at this score, or after so many plies without progress.
const HOPELESS: i32 = 900;
const AIMLESS: u8 = 16;

pub struct Lesson {
    game: Chess,
    whim: fastrand::Rng,
    /// The move that looks best so far, and how good.
    favourite: Option<(i32, cozy::Move)>,
    /// The teacher's score for its best move, which it names first.
    best: Option<i32>,
    pub examples: Vec<Example>,
}

impl Lesson {
    pub fn new(seed: &Seed) -> Result<Self, String> {
        let game = match seed.draw("game", 0) % 32 {
            0 => GameId::Budyonny,
            1..=4 => GameId::Chess960,
            _ => GameId::Chess,
        };
        let game = Chess::at(game, first_position(game, &Options::new(), Some(seed))?);
        let whim = fastrand::Rng::with_seed(seed.draw("move", 0));
        Ok(Self { game, whim, favourite: None, best: None, examples: Vec::new() })
    }

    /// The FEN to ask about. It has no clock, which would damp the teacher's scores.
    pub fn question(&self) -> String {
        let mut position = self.game.now().clone();
        position.set_halfmove_clock(0);
        fen::write(&position)
    }

    /// Takes one line that the teacher writes, of use if it is `info … score cp N … pv MOVES`.
    pub fn hear(&mut self, line: &str) -> Option<()> {
        let (about, moves) = line.split_once(" pv ")?;
        let mut score: i32 = about.split_once(" score cp ")?.1.split(' ').next()?.parse::<i16>().ok()?.into();
        let (mut position, ply) = (self.game.now().clone(), self.game.moves().len());
        let best = *self.best.get_or_insert(score);
        // The side that is ahead errs more, so that matches last into the endgame.
        let noise = if ply < OPENING_PLIES { 130 } else { 40 + best.clamp(0, 300) };
        let appeal = score + self.whim.i32(0..=noise) + self.whim.i32(0..=noise);
        for (index, word) in moves.split(' ').enumerate() {
            let chosen = uci::read(&position, word.parse().ok()?)?;
            if index == 0 && self.favourite.is_none_or(|(most, _)| appeal > most) {
                self.favourite = Some((appeal, chosen));
            }
            position.play_unchecked(chosen);
            score = -score;
        }
        if ply >= FIRST_PLY && is_quiet(&position) {
            self.examples.push(Example::new(&position, score));
        }
        Some(())
    }

    /// Plays a move by what it has heard, and says whether the match goes on.
    pub fn advance(&mut self) -> bool {
        let Some((_, chosen)) = self.favourite.take() else { return false };
        self.game.make(chosen);
        self.best.take().is_none_or(|best| best.abs() < HOPELESS)
            && self.game.moves().len() < MAX_PLIES
            && self.game.now().halfmove_clock() < AIMLESS
            && matches!(self.game.phase(), Phase::Choose(_))
    }
}

/// A teacher that knows the rest of a line from its table stops short, though its score counts the captures to come.
fn is_quiet(position: &cozy::Board) -> bool {
    let victims = position.colors(!position.side_to_move());
    let wins = |chosen: cozy::Move| {
        (victims.has(chosen.to) || chosen.promotion.is_some())
            && gains_at_least(position, chosen, i32::from(chosen.promotion.is_none()))
    };
    position.checkers().is_empty() && !all_moves(position).into_iter().any(wins)
}
