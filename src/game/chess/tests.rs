use cozy_chess::{self as cozy, BitBoard, Color};
use serde_json::{Value, json};

use super::start::check_start;
use super::*;
use crate::game::{Move, Options, Outcome, Perspective, Phase, Reason, Rules, Seat, Seed, Setup, State};

fn setup(game: Variant, options: Value, start: &str) -> Setup {
    let start = (!start.is_empty()).then(|| json!(start));
    Setup::new(game.id(), &serde_json::from_value(options).unwrap(), start.as_ref()).unwrap()
}

fn played(setup: &Setup, moves: &str) -> Chess {
    let mut chess =
        Chess::new(Variant::of(setup.game).unwrap(), &setup.options, setup.start.as_ref(), Some(&Seed([1; 32])))
            .unwrap();
    for spelled in moves.split_whitespace() {
        assert!(matches!(chess.phase(), Phase::Choose(_)), "over before {spelled}");
        assert!(steps(&chess).contains(&spelled.to_owned()), "{spelled} is not offered");
        chess.play(&Move::Uci(spelled.parse().unwrap()));
    }
    chess
}

fn chess(start: &str, moves: &str) -> Chess {
    played(&setup(Variant::Chess, json!({}), start), moves)
}

fn mined(mines: &str, start: &str, moves: &str) -> Chess {
    played(&setup(Variant::Mines, json!({"mines": mines}), start), moves)
}

fn steps(chess: &Chess) -> Vec<String> {
    let mut moves = Vec::new();
    chess.legal_moves(&mut moves);
    moves.iter().map(Move::to_string).collect()
}

fn offers(chess: &Chess, spelled: &str) -> bool {
    steps(chess).iter().any(|step| step == spelled)
}

fn reason(chess: &Chess) -> Option<Reason> {
    chess.outcome().map(|outcome| outcome.reason)
}

fn perft(chess: &Chess, depth: u32) -> usize {
    let mut moves = Vec::new();
    chess.legal_moves(&mut moves);
    let below = |chosen: &Move| {
        let mut next = chess.clone();
        next.play(chosen);
        perft(&next, depth - 1)
    };
    if depth == 1 { moves.len() } else { moves.iter().map(below).sum() }
}

#[test]
fn the_first_positions_have_their_published_move_counts() {
    assert_eq!(perft(&chess("", ""), 3), 8902);
    assert_eq!(perft(&played(&setup(Variant::Budyonny, json!({}), ""), ""), 3), 16_914);
}

#[test]
#[ignore = "needs ../shared/data"]
fn move_counts_match_the_perft_suite() {
    let suite = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/perft.epd")).unwrap();
    assert!(suite.lines().count() > 40);
    for line in suite.lines() {
        let position =
            pgn::Reader::new(&mut text::Text::new(line.as_bytes()), Default::default()).next().unwrap().unwrap().end;
        let is_ordinary = fen::read(Variant::Chess, &fen::write(&position)).is_ok();
        let start = Chess::at(if is_ordinary { Variant::Chess } else { Variant::Chess960 }, position);
        let counts = line.split(";D").skip(1).map(|figure| figure.trim().split_once(' ').unwrap());
        for (depth, count) in counts.map(|(depth, count)| (depth.parse().unwrap(), count.parse::<usize>().unwrap())) {
            assert!(count > 100_000 || perft(&start, depth) == count, "depth {depth} of {line}");
        }
    }
}

#[test]
fn steps_are_sorted_as_text_and_castling_is_spelled_for_the_game() {
    let fen = "r3k2r/1P6/8/8/8/8/8/R3K2R w KQkq - 0 1";
    let (usual, shuffled) = (chess(fen, ""), played(&setup(Variant::Chess960, json!({}), fen), ""));
    assert!(steps(&usual).is_sorted() && steps(&shuffled).is_sorted() && offers(&usual, "b7a8n"));
    assert!(offers(&usual, "e1g1") && offers(&usual, "e1c1") && !offers(&usual, "e1h1"));
    assert!(offers(&shuffled, "e1h1") && offers(&shuffled, "e1a1") && !offers(&shuffled, "e1g1"));
}

#[test]
fn every_ending_is_found_and_checkmate_comes_first() {
    let mate = chess("", "f2f3 e7e5 g2g4 d8h4");
    assert_eq!(mate.phase(), Phase::Over(Outcome::win(Seat::SECOND, 1, CHECKMATE)));
    assert_eq!(reason(&chess("7k/8/6K1/5Q2/8/8/8/8 w - -", "f5f7")), Some(STALEMATE));
    assert_eq!(reason(&chess("", &"g1f3 g8f6 f3g1 f6g8 ".repeat(2))), Some(REPETITION));
    let last_chance = "7k/8/6K1/8/8/8/8/R7 w - - 99 80";
    assert_eq!(reason(&chess(last_chance, "a1a2")), Some(FIFTY_MOVES));
    assert_eq!(reason(&chess(last_chance, "a1a8")), Some(CHECKMATE));
    for (men, dead) in [("8", true), ("N7", true), ("B1b5", true), ("Bb6", false), ("NN6", false), ("Nn6", false)] {
        let ending = reason(&chess(&format!("7k/8/8/8/{men}/8/8/7K w - -"), ""));
        assert_eq!(ending, dead.then_some(INSUFFICIENT_MATERIAL), "{men}");
    }
}

#[test]
fn en_passant_counts_for_repetition_only_where_it_is_legal() {
    let there_and_back = format!("e2e4 {}", "g8f6 g1f3 f6g8 f3g1 ".repeat(2));
    let (free, pinned) = ("3k2n1/8/8/8/3p4/8/4P3/R3K1N1 w - -", "3k2n1/8/8/8/3p4/8/4P3/3RK1N1 w - -");
    assert_eq!(reason(&chess(free, &there_and_back)), None);
    assert_eq!(reason(&chess(pinned, &there_and_back)), Some(REPETITION));
    assert!(fen::write(chess(free, "e2e4").now()).contains(" e3 "));
    assert!(fen::write(chess(pinned, "e2e4").now()).contains(" - - "));
}

#[test]
fn an_opening_keeps_its_moves_and_is_checked() {
    let start = |board: Value| check_start(Variant::Chess, &Options::new(), &board);
    let opening = start(json!({"moves": ["e2e4", "E7E5"]})).unwrap().unwrap();
    let mut game = Chess::new(Variant::Chess, &Options::new(), Some(&opening), None).unwrap();
    game.play(&Move::Uci("g1f3".parse().unwrap()));
    assert_eq!(json!(game.board(Perspective::Bot(Seat::SECOND)))["moves"], json!(["e2e4", "e7e5", "g1f3"]));
    assert_eq!(start(opening["start"].clone()), Ok(None), "the usual start");
    assert!(start(json!({"moves": ["e2e5"]})).unwrap_err().contains("move 1, \"e2e5\""));
    assert!(start(json!({"fen": opening["fen"], "moves": ["d2d4"]})).unwrap_err().contains("not to its fen"));
    assert!(start(json!({"white": []})).unwrap_err().contains("a chess board is a FEN"));
}

#[test]
fn chess960_starts_from_its_option_or_its_seed() {
    let first =
        |options: Value, seed: u8| setup(Variant::Chess960, options, "").drawn(&Seed([seed; 32])).start.unwrap();
    assert_eq!(first(json!({"position": "518"}), 1)["fen"], chess("", "").start());
    assert_eq!(first(json!({"position": 0}), 1)["fen"], "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1");
    assert_ne!(first(json!({}), 1), first(json!({}), 2));
    assert!(Variant::Chess960.check_option("position", &json!(960)).unwrap_err().contains("0 to 959"));
}

#[test]
fn a_mine_takes_the_man_that_stops_on_it_and_goes_off_once() {
    let game = mined("e4,e3,g4", "", "e2e4 a7a6 d1h5");
    assert_eq!(fen::write(game.now()), "rnbqkbnr/1ppppppp/p7/7Q/8/8/PPPP1PPP/RNB1KBNR b KQkq - 1 2");
    let picture = |perspective| json!([game.picture(perspective)["mines"], game.picture(perspective)["exploded"]]);
    assert_eq!(picture(Perspective::Person(Seat::FIRST)), json!([["e3", "g4"], ["e4"]]));
    assert_eq!(picture(Perspective::Spectator), json!([[], ["e4"]]));
    assert_eq!(picture(Perspective::Bot(Seat::FIRST)), json!([[], ["e4"]]));
    assert_eq!(json!(game.board(Perspective::Bot(Seat::SECOND))), json!({"fen": fen::write(game.now())}));
    assert!(game.after(&Move::Uci("a6a5".parse().unwrap())).is_none());
    let again = mined("f3", "", "g1f3 a7a6 f2f3");
    assert!(again.now().occupied().has(cozy::Square::F3));
}

#[test]
fn mines_forbid_the_moves_that_would_cost_the_king() {
    let castles = "4k3/8/8/8/8/8/8/R3K2R w KQ -";
    let game = mined("f1,b1,e2", castles, "");
    assert!(!offers(&game, "e1g1") && !offers(&game, "e1f1") && !offers(&game, "e1e2") && offers(&game, "e1c1"));
    assert!(!offers(&mined("c1", castles, ""), "e1c1"));
    assert_eq!(mined("h1", castles, "e1g1").exploded(), BitBoard::EMPTY, "castling does not land on the rook");
    let pinned = mined("e3", "k3r3/8/8/8/8/8/4R3/4K3 w - -", "");
    assert!(!offers(&pinned, "e2e3") && offers(&pinned, "e2e4"));
    let only_block = mined("d8", "6k1/3r1ppp/8/8/8/8/8/R3K3 w - -", "a1a8");
    assert_eq!((reason(&only_block), only_block.last_san().unwrap().as_str()), (Some(CHECKMATE), "Ra8#"));
}

#[test]
fn five_mines_are_drawn_on_empty_middle_squares() {
    let opening = json!({"moves": ["e2e4", "d7d5", "g1f3", "b8c6"]});
    let drawn =
        (0..50).map(|seed| Chess::new(Variant::Mines, &Options::new(), Some(&opening), Some(&Seed([seed; 32]))));
    let all = drawn.map(Result::unwrap).inspect(|game| assert_eq!(game.mines().len(), 5));
    let covered = all.fold(BitBoard::EMPTY, |covered, game| covered | game.mines());
    assert_eq!(covered, BitBoard(0x0000_ffff_ffff_0000) - chess("", "e2e4 d7d5 g1f3 b8c6").now().occupied());
}

#[test]
fn dark_shows_a_seat_only_what_it_sees_and_a_spectator_nothing() {
    let game = played(&setup(Variant::Dark, json!({}), ""), "e2e4 e7e5 d1h5 b8c6");
    let board = json!(game.board(Perspective::Bot(Seat::FIRST)));
    assert_eq!(board["fen"], "8/5p1p/8/4p2Q/4P3/8/PPPP1PPP/RNB1KBNR w KQ - 0 3");
    assert_eq!(board.as_object().unwrap().keys().collect::<Vec<_>>(), ["fen", "seen"]);
    let sees = |square: &str| board["seen"].as_array().unwrap().contains(&json!(square));
    assert!(sees("a6") && sees("d5") && sees("a4") && sees("a1") && !sees("c6") && !sees("e8"));
    let blocked = played(&setup(Variant::Dark, json!({}), ""), "e2e4 e7e5");
    assert!(json!(blocked.board(Perspective::Bot(Seat::FIRST)))["fen"].as_str().unwrap().starts_with("8/8/8/8/4P3/"));
    assert_eq!(game.picture(Perspective::Person(Seat::SECOND))["san"], Value::Null);
    assert_eq!(game.picture(Perspective::Spectator)["fen"], "8/8/8/8/8/8/8/8 w - - 0 3");
    assert_eq!(game.picture(Perspective::All)["san"], "Nc6");
    assert!(game.after(&Move::Uci("a2a3".parse().unwrap())).is_none());
}

#[test]
fn every_board_of_random_matches_can_be_restored() {
    let mut random = fastrand::Rng::with_seed(1);
    for (game, seed) in Variant::ALL.iter().zip(0..).map(|(&game, seed)| (game, Seed([seed; 32]))) {
        let mut chess = Chess::new(game, &Options::new(), None, Some(&seed)).unwrap();
        while let (Phase::Choose(seat), ..60) = (chess.phase(), chess.moves().len()) {
            let board = json!(chess.board(Perspective::Bot(seat)));
            let restored = Chess::restore(game, &Options::new(), &board).unwrap();
            let own = |chess: &Chess| chess.now().colors(Color::index(seat.index()));
            assert_eq!((restored.mover(), own(&restored)), (seat, own(&chess)));
            let offered = steps(&chess);
            assert!(game == Variant::Dark || offered.iter().all(|step| offers(&restored, step)), "{board}");
            chess.play(&Move::Uci(random.choice(&offered).unwrap().parse().unwrap()));
        }
    }
}
