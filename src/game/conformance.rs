//! What the rest of the program relies on in every game, checked on seeded random matches of each built-in game and sample.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::script::samples;
use super::{GameId, Move, Options, Perspective, Phase, Position, Seat, Seed, SeededPosition, Setup};

const MATCHES: u64 = 4;
/// Chess's fifty-move rule allows fewer turns than this.
const MOST_TURNS: u64 = 12_000;

fn games() -> impl Iterator<Item = GameId> {
    GameId::built_in().chain(samples::ALL.iter().map(|sample| GameId::sample(sample.name).unwrap()))
}

/// Every position of a random match, the last of which is its end.
fn random_match(game: GameId, number: u64) -> Vec<Position> {
    let seed = Seed::numbered(14, number);
    let mut seeded = SeededPosition::new(&Setup::usual(game).drawn(&seed), seed).unwrap();
    let mut positions = vec![seeded.position().clone()];
    for turn in 0..MOST_TURNS {
        if matches!(seeded.position().phase(), Phase::Over(_)) {
            return positions;
        }
        let moves = seeded.position().moves();
        let index = seed.draw("choice", turn) as usize % moves.len().max(1);
        seeded.play(moves.get(index).unwrap_or(&Move::PASS)).unwrap();
        positions.push(seeded.position().clone());
    }
    panic!("a match of {game} does not end")
}

/// Shows `check` a spread of the decisions of each game's random matches.
fn for_each_decision(check: impl Fn(GameId, Seat, &Position)) {
    for (game, number) in games().flat_map(|game| (0..MATCHES).map(move |number| (game, number))) {
        let positions = random_match(game, number);
        for position in positions.iter().step_by(positions.len().div_ceil(25)) {
            if let Phase::Choose(seat) = position.phase() {
                check(game, seat, position);
            }
        }
    }
}

#[test]
fn names_are_unique_and_lead_back_to_their_games() {
    assert_eq!(GameId::built_in().map(GameId::name).collect::<HashSet<_>>().len(), GameId::built_in().count());
    for game in GameId::built_in() {
        assert!(game.name().bytes().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit()), "{game}");
        assert_eq!(serde_json::from_value::<GameId>(json!(game)).unwrap(), game);
        assert!(!game.info().rules.is_empty() && game.info().expected_calls > 0, "{game}");
    }
}

#[test]
fn a_match_ends_in_a_declared_way_and_its_seed_repeats_it() {
    for (game, number) in games().flat_map(|game| (0..MATCHES).map(move |number| (game, number))) {
        let [first, again] = [0, 1].map(|_| random_match(game, number).pop().unwrap());
        assert_eq!(first.picture(Perspective::All), again.picture(Perspective::All), "{game}");
        let Phase::Over(outcome) = first.phase() else { unreachable!() };
        let is_declared = game.info().endings.iter().any(|(reason, _)| *reason == outcome.reason);
        assert!(is_declared || !game.is_built_in(), "{game}: {outcome:?}");
        assert!(outcome.reason.is_on_the_board(), "{game}: {outcome:?}");
        assert!(
            outcome.points.iter().all(|&points| points <= f64::from(game.info().top_points)),
            "{game}: {outcome:?}"
        );
        assert_eq!(serde_json::from_value::<super::Outcome>(json!(outcome)).unwrap(), outcome);
    }
}

#[test]
fn moves_are_distinct_and_come_back_from_json_unchanged() {
    for_each_decision(|game, _, position| {
        let moves = position.moves();
        assert_eq!(moves.iter().collect::<HashSet<_>>().len(), moves.len(), "{game}");
        assert_eq!(serde_json::from_value::<Vec<Move>>(json!(moves)).unwrap(), moves, "{game}");
        assert!(moves.iter().all(|legal| game.rules().respell(legal.clone()) == *legal), "{game}");
    });
}

#[test]
fn a_person_can_put_every_move_together() {
    for_each_decision(|game, _, position| {
        let whole: BTreeSet<_> = position.stages().iter().filter_map(|stage| stage.index).collect();
        assert_eq!(whole, (0..position.moves().len()).collect(), "{game}");
    });
}

#[test]
fn chance_and_dice_are_as_the_game_declares() {
    for_each_decision(|game, _, position| {
        assert_eq!(position.dice().is_some(), game.info().dice, "{game}");
        for chosen in position.moves() {
            let mut next = position.clone();
            next.apply(&chosen).unwrap();
            if next.phase() == Phase::Chance {
                let outcomes = next.chance_outcomes();
                assert!(game.info().has_chance && outcomes.iter().all(|(_, weight)| *weight > 0.0), "{game}");
                assert!(next.draw_chance(&Seed([1; 32]), 0) < outcomes.len(), "{game}");
            }
        }
    });
}

#[test]
fn a_board_restores_a_position_with_the_same_moves_unless_it_hides_something() {
    for_each_decision(|game, seat, position| {
        let board = json!(position.board(Perspective::Bot(seat)));
        let restored = game.rules().restore_decision(&board, Some(seat), &position.moves());
        let restored = restored.unwrap_or_else(|| Setup::usual(game).restore(&board).unwrap());
        let restored = match restored.phase() {
            Phase::Chance => restored.after_each_chance().find(|rolled| rolled.dice() == position.dice()).unwrap(),
            _ => restored.clone(),
        };
        let hides_something = board != json!(position.board(Perspective::All));
        assert!(hides_something || restored.moves() == position.moves(), "{game}: {board}");
        let shows_after = position.moves().iter().any(|chosen| position.after(chosen).is_some());
        assert!(!(hides_something && shows_after), "{game}: `after` gives a secret away");
    });
}

#[test]
fn every_sample_offers_a_choice() {
    for game in games() {
        let counts: Vec<_> = game.samples().iter().map(|sample| sample.position.moves().len()).collect();
        assert!(counts.len() >= 2 && counts.iter().all(|&count| count >= 2), "{game}: {counts:?}");
        assert_eq!(counts.last(), counts.iter().max(), "{game}");
        assert_ne!(game.sample_picture(), Value::Null, "{game}");
    }
}

#[test]
fn nonsense_is_refused_with_a_message() {
    for game in games() {
        for board in [json!(7), json!("?"), json!([]), json!({"white": 1, "fen": 2})] {
            assert!(Setup::new(game, &Options::new(), Some(&board)).is_err(), "{game} starts at {board}");
            assert!(Setup::usual(game).restore(&board).is_err(), "{game} restores {board}");
        }
        let unknown = Options::from([("no_such_option".to_owned(), json!(1))]);
        assert!(Setup::new(game, &unknown, None).unwrap_err().contains("no_such_option"), "{game}");
    }
}
