//! Plays the built-in players against each other, to find the ratings that `landmarks` ships.

use std::sync::atomic::AtomicBool;

use sha2::{Digest, Sha256};

use super::analysis::{Effort, luck_of_roll};
use super::catalog::engines_of;
use super::game_engines::CalibrationPlan;
use super::landmarks::MeasuredPair;
use super::{BuiltIn, Choice, balanced_opening, in_parallel};
use crate::game::{GameId, Move, Phase, Seat, Seed, SeededPosition, Setup};
use crate::rating::PairResult;

/// Two built-in players, and how many matches they are to play.
pub struct Trial {
    game: GameId,
    players: [BuiltIn; 2],
    pub matches: u64,
}

/// Each player meets those nearest to it in strength, since the scale is the sum of small steps.
pub fn trials(game: GameId) -> Vec<Trial> {
    let trial = |players, matches| Trial { game, players, matches };
    let CalibrationPlan { random_matches, matches, levels_below, levels_against_anchor } =
        engines_of(game).calibration_plan(game);
    let mut trials = vec![trial([BuiltIn::heuristic(game), BuiltIn::random()], random_matches)];
    if BuiltIn::level(game, 1).is_none_or(|engine| engine.sees_hidden_information(game)) {
        return trials;
    }
    let level = |number: u32| BuiltIn::level(game, number).expect("an engine has ten levels");
    trials.push(trial([level(1), BuiltIn::random()], matches[0]));
    for (number, matches) in (1..).zip(matches) {
        if number <= levels_against_anchor {
            trials.push(trial([level(number), BuiltIn::heuristic(game)], matches));
        }
        let below = (1..number).rev().take(levels_below);
        trials.extend(below.map(|lower| trial([level(number), level(lower)], matches)));
    }
    trials.retain(|trial| trial.matches > 0);
    trials
}

struct Played {
    /// Of the trial's first player, as is the luck.
    score: f64,
    luck: Option<f64>,
    digest: String,
}

impl Trial {
    /// Whether `pair` is a result of these two players as they play now.
    pub fn gave(&self, pair: &MeasuredPair) -> bool {
        let players = self.players.each_ref();
        pair.players == players.map(BuiltIn::name) && pair.versions == players.map(|player| player.version())
    }

    /// The result depends on `seed` alone. `on_match` is called as each match ends.
    pub fn run(&self, seed: u64, threads: usize, on_match: impl Fn() + Sync) -> Result<MeasuredPair, String> {
        let played = in_parallel(self.matches as usize, threads, |number| {
            self.play(seed, number as u64).inspect(|_| on_match())
        });
        let played = played.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut total = PairResult::default();
        played.iter().for_each(|each| total.add_match(each.score, each.luck));
        Ok(MeasuredPair {
            players: self.players.each_ref().map(|player| player.name().to_owned()),
            versions: self.players.each_ref().map(|player| player.version()),
            wins: total.wins,
            draws: total.draws,
            judged: self.game.info().dice.then_some(total.judged),
            first_match: played.into_iter().next().map(|first| first.digest).unwrap_or_default(),
        })
    }

    /// A match as the ladder would set it up. The players swap seats from one match to the next.
    fn play(&self, seed: u64, number: u64) -> Result<Played, String> {
        let names = self.players.each_ref().map(BuiltIn::name).join(" against ");
        let seed = Seed::numbered(Seed::numbered(seed, 0).draw(&names, 0), number);
        let setup = balanced_opening(Setup::usual(self.game).drawn(&seed), &seed);
        let own_seat = Seat::BOTH[number as usize % 2];
        let (mut seeded, mut moves, mut digest) = (SeededPosition::new(&setup, seed)?, Vec::new(), Sha256::new());
        let (mut turn, mut luck, stop) = (0, 0.0, AtomicBool::new(false));
        loop {
            let position = seeded.position();
            let mover = match position.phase() {
                Phase::Choose(mover) => mover,
                Phase::Over(outcome) => {
                    let (luck, digest) = (self.game.info().dice.then_some(luck), hex::encode(&digest.finalize()[..8]));
                    return Ok(Played { score: outcome.score(own_seat), luck, digest });
                }
                Phase::Chance => return Err("a match is stuck between turns".to_owned()),
            };
            if self.game.info().dice {
                let roll = luck_of_roll(&setup, position, turn, Effort::default(), &stop)?;
                luck += if mover == own_seat { roll.win } else { -roll.win };
            }
            position.legal_moves(&mut moves);
            let chosen = if moves.len() > 1 {
                let choice = Choice { moves: &moves, entropy: seed.draw("choice", turn.into()), stop: &stop };
                &moves[self.players[usize::from(mover != own_seat)].choose(&**position, &choice)]
            } else {
                moves.first().unwrap_or(&Move::PASS)
            };
            digest.update(chosen.to_string());
            position.failure().map_or(Ok(()), |error| Err(error.to_string()))?;
            seeded.play(chosen).map_err(|error| error.to_string())?;
            turn += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Calibration, landmarks};
    use crate::game::nardy::NARDY;

    const MEASURE_AGAIN: &str = "the shipped ratings are out of date: see \"Landmarks\" in docs/ratings.md";

    fn calibrated_games() -> impl Iterator<Item = GameId> {
        GameId::built_in().filter(|&game| game != crate::game::toy::TOY)
    }

    #[test]
    fn the_shipped_results_are_those_of_this_releases_trials() {
        for game in calibrated_games() {
            let planned = trials(game).into_iter().map(|Trial { players, .. }| {
                (
                    players.each_ref().map(|player| player.name().to_owned()),
                    players.each_ref().map(|player| player.version()),
                )
            });
            let shipped =
                Calibration::shipped(game).unwrap().pairs.into_iter().map(|pair| (pair.players, pair.versions));
            assert_eq!(planned.collect::<Vec<_>>(), shipped.collect::<Vec<_>>(), "{game}: {MEASURE_AGAIN}");
        }
    }

    /// The dearer levels differ from these only in how long they search, and would take minutes unoptimised.
    #[test]
    fn the_players_still_play_as_they_were_measured() {
        for game in calibrated_games() {
            let shipped = Calibration::shipped(game).unwrap();
            let least_matches = if game == NARDY { 1_000 } else { 600 };
            for (trial, pair) in
                trials(game).iter().zip(&shipped.pairs).filter(|(trial, _)| trial.matches >= least_matches)
            {
                let digest = trial.play(shipped.seed, 0).unwrap().digest;
                assert_eq!(digest, pair.first_match, "{game}, {:?}: {MEASURE_AGAIN}", pair.players);
            }
        }
    }

    /// A change to the fit would otherwise move every leaderboard's scale unnoticed.
    #[test]
    fn the_docs_give_the_shipped_ratings() {
        let docs = include_str!("../../docs/ratings.md");
        for (column, game) in calibrated_games().enumerate() {
            for landmark in landmarks(game).iter() {
                let row = docs.lines().find(|line| line.starts_with(&format!("| `{}` |", landmark.name))).unwrap();
                let written = row.split('|').nth(column + 2).unwrap().trim();
                assert_eq!(written, landmark.rating.to_string(), "{} in {game}", landmark.name);
            }
        }
    }
}
