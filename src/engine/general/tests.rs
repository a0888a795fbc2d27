use std::sync::atomic::AtomicBool;

use serde_json::{Value, json};

use super::player::playouts_at;
use super::search::Search;
use crate::engine::analysis::Effort;
use crate::engine::catalog::engines_of;
use crate::engine::{BuiltIn, Choice, has_engine};
use crate::game::script::Script;
use crate::game::toy::TOY;
use crate::game::{GameId, Position, Setup};

static NEVER: AtomicBool = AtomicBool::new(false);

fn position(game: GameId, board: Value) -> Position {
    Setup::usual(game).restore(&board).unwrap()
}

fn connect_four(columns: Value) -> (GameId, Position) {
    let game = GameId::sample("connect-four").unwrap();
    (game, position(game, json!({"seat": 0, "winner": null, "columns": columns})))
}

fn script(functions: &str) -> GameId {
    Script::read(&format!("export const info = {{ name: 'test', title: 'Test', rules: [] }};\n{functions}"))
        .unwrap()
        .into_game(None)
}

#[test]
fn it_proves_nim_and_leaves_a_multiple_of_four() {
    let nim = script(
        "export const start = () => ({ stones: 7, seat: 0 });
         export const status = (state) => (state.stones > 0 ? { seat: state.seat } : { winner: 1 - state.seat });
         export const moves = (state) => [1, 2, 3].filter((count) => count <= state.stones);
         export const play = (state, count) => ({ stones: state.stones - count, seat: 1 - state.seat });",
    );
    for stones in 1..=10 {
        let search = Search::run(&*position(nim, json!({"stones": stones, "seat": 0})), 1_000, 1, &NEVER);
        let estimate = search.estimate();
        assert_eq!((estimate.value, estimate.error), (f64::from(stones % 4 != 0), 0.0), "{stones}");
        assert!(stones % 4 == 0 || search.best() == Some(stones % 4 - 1), "{stones}");
    }
}

#[test]
fn chance_is_weighed_by_its_weights() {
    let wager = script(
        "export const start = () => ({});
         export const moves = () => [1, 3, 2];
         export const status = ({ odds, winner }) => (winner !== undefined ? { winner } : odds ? { chance: [[0, odds], [1, 1]] } : { seat: 0 });
         export const play = (state, move) => (state.odds ? { winner: move } : { odds: move });",
    );
    let search = Search::run(&*position(wager, json!({})), 200, 1, &NEVER);
    assert_eq!((search.best(), search.estimate().value), (Some(1), 0.75));
}

#[test]
fn it_plays_a_built_in_game_that_has_no_engine_of_its_own() {
    // Two steps from the goal, with the opponent one step from it.
    let near = position(TOY, json!({"places": [8, 9], "mover": 0, "is_gambling": false}));
    let choice = Choice { moves: &near.moves(), entropy: 1, stop: &NEVER };
    assert_eq!(BuiltIn::level(TOY, 1).unwrap().choose(&*near, &choice), 1);
}

#[test]
fn it_blocks_a_threat_and_the_judge_calls_anything_else_a_blunder() {
    let (game, threatened) = connect_four(json!([[0, 0], [], [], [0], [], [], [1, 1, 1]]));
    let moves = threatened.moves();
    for entropy in 0..5 {
        assert_eq!(
            BuiltIn::level(game, 4).unwrap().choose(&*threatened, &Choice { moves: &moves, entropy, stop: &NEVER }),
            6
        );
    }
    let judge = engines_of(game).judge(game, &*threatened).unwrap();
    let blunder = judge.judge_move(&moves, 3, Effort::default(), &NEVER).unwrap();
    assert!(blunder.best == 6 && blunder.loss > 0.5 && blunder.win_chance == 0.0);
    assert_eq!(judge.judge_move(&moves, 6, Effort::default(), &NEVER).unwrap().loss, 0.0);
}

#[test]
fn levels_double_unless_playouts_are_long() {
    let levels = |name| (1..=10).map(|level| playouts_at(GameId::sample(name).unwrap(), level)).collect::<Vec<_>>();
    assert_eq!(levels("connect-four"), [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560]);
    let slow = levels("reversi");
    assert!(slow.is_sorted_by(|a, b| a < b) && slow[9] < 2560, "{slow:?}");
}

#[test]
fn a_stopped_search_still_answers_and_a_hidden_game_has_no_engine() {
    let (game, start) = connect_four(json!([[], [], [], [], [], [], []]));
    let choice = Choice { moves: &start.moves(), entropy: 1, stop: &AtomicBool::new(true) };
    assert!(BuiltIn::level(game, 10).unwrap().choose(&*start, &choice) < 7);
    assert!(!has_engine(GameId::sample("leduc-poker").unwrap()));
}
