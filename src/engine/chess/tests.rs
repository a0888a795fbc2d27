use std::collections::HashSet;
use std::sync::atomic::AtomicBool;

use cozy_chess::{self as cozy, Color};
use serde_json::json;

use super::book::{self, Book};
use super::judge::{judge, judge_all};
use super::move_order::exchange_gains_at_least;
use super::network::Accumulators;
use super::*;
use crate::engine::{BuiltIn, Choice, balanced_opening};
use crate::game::chess::pgn::Reader;
use crate::game::chess::text::Text;
use crate::game::chess::{CHECKMATE, Chess, Variant, all_moves, fen};
use crate::game::{Move, Options, Perspective, Phase, Seat, Seed, Setup, State};

static GO_ON: AtomicBool = AtomicBool::new(false);

fn at(text: &str) -> Chess {
    Chess::at(Variant::Chess, fen::read(Variant::Chess, text).unwrap())
}

fn offered(game: &Chess) -> Vec<Move> {
    let mut moves = Vec::new();
    game.legal_moves(&mut moves);
    moves
}

fn choose_among(player: &str, game: &Chess, moves: &[Move], entropy: u64) -> Move {
    let player = BuiltIn::parse(game.variant().id(), player, &|_| Err("no files".to_owned())).unwrap();
    moves[player.choose(game, &Choice { moves, entropy, stop: &GO_ON })].clone()
}

fn choose(player: &str, game: &Chess, entropy: u64) -> String {
    choose_among(player, game, &offered(game), entropy).to_string()
}

fn play_out(mut game: Chess, players: [&str; 2], seed: &Seed) -> Chess {
    while let Phase::Choose(seat) = game.phase() {
        let entropy = seed.draw("choice", game.moves().len() as u64);
        game.play(&choose_among(players[seat.index()], &game, &offered(&game), entropy));
    }
    game
}

fn first(game: Variant, seed: &Seed) -> Chess {
    Chess::new(game, &Options::new(), None, Some(seed)).unwrap()
}

fn book_of(pgn: &str, side: Option<Color>) -> Book {
    let (mut book, mut text) = (Book::default(), Text::new(pgn.as_bytes()));
    Reader::new(&mut text, cozy::Board::startpos()).for_each(|game| assert!(book.add(&game.unwrap(), side, 40)));
    book
}

/// It anchors the ratings. If this fails, undo the change rather than the test.
#[test]
fn the_heuristic_plays_as_it_always_has() {
    let seed = Seed([3; 32]);
    let ends = Variant::ALL.iter().map(|&game| play_out(first(game, &seed), ["heuristic"; 2], &seed));
    let ends: Vec<_> = ends.map(|game| fen::write(game.now())).collect();
    assert_eq!(
        ends,
        [
            "3k1R2/1Q6/P7/8/P1B3P1/1P2n3/3N4/1RB3K1 b - - 6 34",
            "8/6k1/8/pp4b1/2p4p/8/4q3/1K1r4 w - - 0 46",
            "4Q3/Q2n4/7k/2nn4/2nnn3/4nnn1/8/4Q1K1 w - - 7 45",
            "8/8/7k/3RQ3/4Q3/8/7K/8 b - - 24 49",
            "r7/p2k4/8/7p/1R6/2p2p2/2P5/2K4r w - - 1 33"
        ]
    );
}

#[test]
fn the_heuristic_needs_only_what_its_seat_is_shown() {
    for (game, number) in [Variant::Dark, Variant::Mines].into_iter().flat_map(|game| [(game, 1), (game, 2)]) {
        let seed = Seed([number; 32]);
        let mut real = first(game, &seed);
        while let (Phase::Choose(seat), ply @ ..80) = (real.phase(), real.moves().len() as u64) {
            let shown = Chess::restore(game, &Options::new(), &json!(real.board(Perspective::Bot(seat)))).unwrap();
            let (moves, entropy) = (offered(&real), seed.draw("choice", ply));
            let chosen = choose_among("heuristic", &real, &moves, entropy);
            assert_eq!(chosen, choose_among("heuristic", &shown, &moves, entropy), "{}", fen::write(real.now()));
            real.play(&if ply % 3 == 0 { choose_among("random", &real, &moves, entropy) } else { chosen });
        }
    }
}

#[test]
fn the_engine_finds_tactics() {
    for (position, best) in [
        ("r1b2k1r/ppp1bppp/8/1B1Q4/5q2/2P5/PPP2PPP/R3R1K1 w - -", "d5d8"),
        ("4k3/7p/8/3q4/4N3/8/7P/K7 w - -", "e4f6"),
        ("8/5P1k/5K2/8/8/8/8/8 w - -", "f7f8r"),
    ] {
        assert_eq!(choose("engine:depth=4", &at(position), 0), best, "{position}");
    }
}

#[test]
fn a_level_that_misjudges_moves_still_mates() {
    let end = play_out(at("8/8/8/4k3/8/8/8/K2Q4 w - -"), ["engine:level=6", "heuristic"], &Seed([1; 32]));
    assert!(matches!(end.phase(), Phase::Over(outcome) if outcome.reason == CHECKMATE));
}

#[test]
fn the_engine_repeats_a_position_only_when_it_is_losing() {
    let shuffled = |start: &str, moves: &str| {
        let mut game = at(start);
        moves.split(' ').for_each(|spelled| game.play(&Move::Uci(spelled.parse().unwrap())));
        game
    };
    let losing = shuffled("6k1/qr6/8/8/8/8/6PP/5N1K b - -", "g8h8 f1g3 h8g8 g3f1 g8h8 f1g3 h8g8");
    assert_eq!(choose("engine:depth=3", &losing, 0), "g3f1");
    let winning = shuffled("6k1/6pp/8/8/8/8/6PP/R4N1K b - -", "g8f7 f1g3 f7g8 g3f1 g8f7 f1g3 f7g8");
    let (moves, draw) = (offered(&winning), Move::Uci("g3f1".parse().unwrap()));
    let chances = judge_all(&winning, &moves, 2000, &GO_ON);
    assert_eq!(chances[moves.iter().position(|other| *other == draw).unwrap()], 0.5);
    assert_ne!(choose("engine:depth=3", &winning, 0), "g3f1");
}

#[test]
fn the_engine_keeps_to_the_offered_moves_and_cannot_see_mines() {
    let free_queen = "4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 30";
    let options = Options::from([("mines".to_owned(), json!(["d5"]))]);
    let mined = Chess::new(Variant::Mines, &options, Some(&json!(free_queen)), None).unwrap();
    let chosen = |game: &Chess| choose_among("engine:depth=3", game, &offered(game), 0);
    assert_eq!(chosen(&mined), chosen(&at(free_queen)));
    let (game, mut moves) = (at("6k1/5pp1/1r5p/8/q7/2N1B2P/5PP1/6K1 w - - 0 30"), Vec::new());
    game.legal_moves(&mut moves);
    moves.retain(|offered| offered.to_string() != "c3a4");
    assert_eq!(choose_among("engine:depth=1", &game, &moves, 0).to_string(), "e3b6");
}

#[test]
fn analysis_knows_that_a_mine_takes_the_man_that_lands_on_it() {
    // Taking the queen leaves two bare kings if the pawn is blown up.
    let free_queen = "4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 30";
    let options = Options::from([("mines".to_owned(), json!(["d5"]))]);
    let mined = Chess::new(Variant::Mines, &options, Some(&json!(free_queen)), None).unwrap();
    let capture = offered(&mined).iter().position(|chosen| chosen.to_string() == "e4d5").unwrap();
    assert_eq!(judge_all(&mined, &offered(&mined), 1000, &GO_ON)[capture], 0.5);
    let found = judge(&mined, &offered(&mined), capture, 1000, &GO_ON);
    assert_eq!((found.best, found.played_chance), (capture, 0.5));
}

#[test]
fn a_stopped_search_still_answers_sensibly() {
    let game = at("4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 30");
    let (player, moves) =
        (BuiltIn::parse(Variant::Chess.id(), "engine:depth=20", &|_| Ok(Vec::new())).unwrap(), offered(&game));
    let choice = Choice { moves: &moves, entropy: 0, stop: &AtomicBool::new(true) };
    assert_eq!(moves[player.choose(&game, &choice)].to_string(), "e4d5");
}

#[test]
fn a_higher_level_wins() {
    for (number, seat) in (1..).zip(Seat::BOTH) {
        let (seed, mut players) = (Seed([number; 32]), ["engine:level=1"; 2]);
        players[seat.index()] = "engine:level=4";
        let end = play_out(first(Variant::Chess, &seed), players, &seed);
        assert!(matches!(end.phase(), Phase::Over(outcome) if outcome.winner == Some(seat)));
    }
}

#[test]
fn the_evaluation_is_the_same_for_both_colours_whatever_was_evaluated_before() {
    let mut patched = Accumulators::default();
    let mut random = fastrand::Rng::with_seed(1);
    let mut position = cozy::Board::startpos();
    for _ in 0..300 {
        let Some(chosen) = random.choice(all_moves(&position)) else { break };
        position.play(chosen);
        let plain = cozy::BoardBuilder::from_board(&position);
        let mirrored = cozy::BoardBuilder {
            board: cozy::Square::ALL
                .map(|square| plain.square(square.flip_rank()).map(|(piece, color)| (piece, !color))),
            side_to_move: !plain.side_to_move,
            castle_rights: [plain.castle_rights[1], plain.castle_rights[0]],
            en_passant: None,
            ..plain
        };
        let afresh = eval::evaluate(&mirrored.build().unwrap(), &mut Accumulators::default());
        assert_eq!(eval::evaluate(&position, &mut patched), afresh, "{position}");
    }
}

#[test]
fn training_moves_the_network_towards_the_teacher() {
    let example = training::Example::new(&cozy::Board::startpos(), -300);
    let mut training = training::Training::new(vec![example; 4], 1);
    let before = training.error();
    (0..training::EPOCHS).for_each(|_| training.epoch());
    assert!(training.error() < before / 2.0, "{before} to {}", training.error());
}

#[test]
fn an_exchange_counts_the_men_behind_the_first() {
    let wins_a_pawn = |text: &str| exchange_gains_at_least(at(text).now(), "d2d5".parse().unwrap(), 100);
    assert!(!wins_a_pawn("3rk3/8/8/3p4/8/8/3R4/4K3 w - -"));
    assert!(wins_a_pawn("3rk3/8/8/3p4/8/8/3R4/3RK3 w - -"));
    assert!(wins_a_pawn("8/8/4k3/3p4/8/8/3R4/3RK3 w - -"), "a king cannot take a defended rook");
}

#[test]
fn a_blunder_is_judged_worse_than_the_best_move() {
    let game = at("4k3/pp6/8/3q4/4P3/8/PP6/4K2R w - - 0 30");
    let moves = offered(&game);
    let index = |spelled: &str| moves.iter().position(|other| other.to_string() == spelled).unwrap();
    let verdict = judge(&game, &moves, index("a2a3"), 2000, &GO_ON);
    assert!(verdict.best == index("e4d5") && verdict.best_chance > 0.9 && verdict.played_chance < 0.3);
    let verdict = judge(&game, &moves, index("e4d5"), 2000, &GO_ON);
    assert_eq!((verdict.best, verdict.played_chance), (index("e4d5"), verdict.best_chance));
}

#[test]
fn drawn_openings_vary_and_say_nothing_of_mines() {
    let start = |game: Variant, options: &Options, number: u8| {
        let setup = balanced_opening(Setup::new(game.id(), options, None).unwrap(), &Seed([number; 32]));
        assert_eq!(Setup::new(game.id(), options, setup.start.as_ref()).unwrap(), setup);
        assert_eq!(balanced_opening(setup.clone(), &Seed([0; 32])), setup);
        setup.start.unwrap()
    };
    let starts = Variant::ALL[..3].iter().flat_map(|&game| (1..4).map(move |number| (game, number)));
    let distinct: HashSet<_> = starts.map(|(game, number)| start(game, &Options::new(), number).to_string()).collect();
    assert_eq!(distinct.len(), 9);
    let everywhere = Options::from([("mines".to_owned(), json!("c3,d4,e4,f3,c6,d5,e5,f6"))]);
    assert_eq!(start(Variant::Mines, &everywhere, 1), start(Variant::Chess, &Options::new(), 1));
}

#[test]
fn transpositions_meet_in_a_book_and_moves_are_drawn_by_weight() {
    let pgn = "1. Nf3 Nf6 2. Nc3 d5 *\n1. Nc3 Nf6 2. Nf3 d5 *\n1. Nc3 Nf6 2. Nf3 e6 *";
    let book = Book::parse(book_of(pgn, Some(Color::Black)).to_text().replace('\n', "\r\n").as_bytes()).unwrap();
    let met = at("rnbqkb1r/pppppppp/5n2/8/8/2N2N2/PPPPPPPP/R1BQKB1R b KQkq - 9 9");
    let moves = all_moves(met.now());
    let drawn = [0, 1, 2].map(|entropy| moves[book.pick(met.now(), &moves, entropy).unwrap()].to_string());
    assert_eq!(drawn, ["d7d5", "d7d5", "e7e6"]);
    assert_eq!(book.pick(met.now(), &["a7a6".parse().unwrap()], 0), None);
    let white = cozy::Board::startpos();
    assert_eq!(book.pick(&white, &all_moves(&white), 0), None, "the book is Black's");
}

#[test]
fn a_bad_book_is_told_what_is_wrong() {
    let good = book_of("1. e4", None).to_text();
    for (text, cause) in [
        ("1. e4 e5".to_owned(), "not an opening book"),
        (good.replace("book 1", "book 2"), "has format 2"),
        (good.replace("e2e4", "e2e5"), "line 2: e2e5 is not legal"),
        (good.replace("e4 1", "e4 x"), "line 2: the weight"),
    ] {
        assert!(Book::parse(text.as_bytes()).err().unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn the_default_book_varies_the_first_move() {
    assert!(book::DEFAULT.positions() > 200);
    let start = first(Variant::Chess, &Seed([0; 32]));
    let firsts: HashSet<_> = (0..50).map(|entropy| choose("engine", &start, entropy)).collect();
    assert_eq!(firsts, ["c2c4", "d2d4", "e2e4", "g1f3"].map(str::to_owned).into());
}
