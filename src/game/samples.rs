//! Positions that illustrate a game, and positions to try a bot on.

use serde_json::Value;

use super::script::for_turns;
use super::{GameId, Move, Perspective, Phase, Position, Seat, Seed, SeededPosition, Setup};

/// A game without samples of its own gets them from this many turns of random play.
const RANDOM_TURNS: u64 = 400;
const MOST_PICTURE_TURNS: u32 = 15;

pub struct Sample {
    pub name: &'static str,
    pub setup: Setup,
    /// At a choice among several moves.
    pub position: Position,
}

impl GameId {
    /// The opening comes first and the longest list of moves last.
    pub fn samples(self) -> Vec<Sample> {
        let setup = Setup::usual(self);
        let positions = self.rules().samples();
        let positions =
            positions.unwrap_or_else(|| for_turns(self, RANDOM_TURNS as usize, || from_random_play(&setup)));
        positions.into_iter().map(|(name, position)| Sample { name, setup: setup.clone(), position }).collect()
    }

    /// An early position as the person in seat 0 would see it.
    pub fn sample_picture(self) -> Value {
        let (setup, seed) = (Setup::usual(self), Seed([0; 32]));
        let position = match self.script() {
            // A scripted game may start with an empty board, or before the cards are dealt.
            Some(_) => some_way_in(&setup, seed),
            None => setup.position(Some(&seed)).ok(),
        };
        position.map_or(Value::Null, |position| position.picture(Perspective::Person(Seat::FIRST)))
    }
}

/// After about a third of a match of random play.
fn some_way_in(setup: &Setup, seed: Seed) -> Option<Position> {
    let mut seeded = SeededPosition::new(setup, seed).ok()?;
    for turn in 0..(2 * setup.game.info().expected_calls / 3).min(MOST_PICTURE_TURNS) {
        let (mut next, moves) = (seeded.clone(), seeded.position().moves());
        let chosen = moves.get(seed.draw("choice", turn.into()) as usize % moves.len().max(1));
        if chosen.is_none_or(|chosen| next.play(chosen).is_err()) || next.position().moves().is_empty() {
            break;
        }
        seeded = next;
    }
    Some(seeded.position().clone())
}

fn from_random_play(setup: &Setup) -> Vec<(&'static str, Position)> {
    let seed = Seed([0; 32]);
    let mut choices: Vec<Position> = Vec::new();
    let mut playing: Option<SeededPosition> = None;
    for turn in 0..RANDOM_TURNS {
        let unfinished = playing.take().filter(|seeded| matches!(seeded.position().phase(), Phase::Choose(_)));
        let Some(mut seeded) = unfinished.or_else(|| SeededPosition::new(setup, seed.child(turn)).ok()) else { break };
        let moves = seeded.position().moves();
        if moves.len() > 1 {
            choices.push(seeded.position().clone());
        }
        let index = seed.draw("choice", turn) as usize % moves.len().max(1);
        playing = seeded.play(moves.get(index).unwrap_or(&Move::PASS)).ok().map(|()| seeded);
    }
    let picks = [
        ("opening", choices.first()),
        ("a later position", choices.get(choices.len() / 3)),
        ("another position", choices.get(2 * choices.len() / 3)),
        ("longest move list", choices.iter().max_by_key(|position| position.moves().len())),
    ];
    picks.into_iter().filter_map(|(name, position)| Some((name, position?.clone()))).collect()
}

#[cfg(test)]
mod tests {
    use crate::game::chess::Variant;
    use crate::game::nardy::NARDY;

    #[test]
    fn the_last_sample_of_nardy_and_chess_is_extreme() {
        for (game, least) in [(NARDY, 1_307)].into_iter().chain(Variant::ALL.map(|variant| (variant.id(), 218))) {
            assert!(game.samples().last().unwrap().position.moves().len() >= least, "{game}");
        }
    }
}
