//! Varied openings that favour neither side, so that two deterministic bots do not repeat themselves.

use std::sync::atomic::AtomicBool;

use super::flaws::Flaws;
use super::search::{Limits, afresh};
use crate::game::chess::{Chess, all_moves, first_position};
use crate::game::{Game, GameId, Phase, Seed, Setup};

const PLIES: u64 = 8;
const NOISE: i32 = 70;
const GLANCE: Limits = Limits { depth: 1, nodes: 64 };
const CHECK: Limits = Limits::nodes(350);
/// How far, in centipawns, an opening may move the score from that of the first position.
const TOLERANCE: i32 = 40;
const ATTEMPTS: u64 = 4;

/// Gives a chess match without a start an opening drawn from the seed. It is played without mines.
pub fn balanced_opening(mut setup: Setup, seed: &Seed) -> Setup {
    if setup.game != GameId::Nardy
        && setup.start.is_none()
        && let Ok(first) = first_position(setup.game, &setup.options, Some(seed))
    {
        let opening = draw(&Chess::at(setup.game, first), seed);
        setup.start = opening.map(|opening| opening.as_start());
    }
    setup
}

/// The first attempt that is balanced, or else the most balanced one.
pub fn draw(first: &Chess, seed: &Seed) -> Option<Chess> {
    let (_, fair) = think(first, CHECK, Flaws::NONE)?;
    let mut closest: Option<(i32, Chess)> = None;
    for attempt in 0..ATTEMPTS {
        let mut opening = first.clone();
        for ply in 0..PLIES {
            let flaws = Flaws { noise: NOISE, blindness: 0, entropy: seed.draw("opening", attempt * PLIES + ply) };
            let Some((chosen, _)) = think(&opening, GLANCE, flaws) else { break };
            opening.make(chosen);
        }
        let Some((_, score)) = think(&opening, CHECK, Flaws::NONE) else { continue };
        let tilt = (score - fair).abs();
        if tilt <= TOLERANCE {
            return Some(opening);
        }
        closest = closest.filter(|(least, _)| *least <= tilt).or(Some((tilt, opening)));
    }
    closest.map(|(_, opening)| opening)
}

fn think(game: &Chess, limits: Limits, flaws: Flaws) -> Option<(cozy_chess::Move, i32)> {
    let Phase::Choose(_) = game.phase() else { return None };
    let moves = all_moves(game.now());
    let (best, score) = afresh(limits, flaws, &AtomicBool::new(false), |search| search.best(game, &moves));
    Some((moves[best], score))
}
