//! PGN, and the FEN and SAN that it is made of.

use cozy_chess as cozy;
use serde_json::{Value, json};

use super::{MainLine, Reader, Skipped};
use crate::game::chess::text::Text;
use crate::game::chess::{Chess, Variant, all_moves, fen, repetition_key, san, uci};
use crate::game::{Openings, Options, Setup};

const ITALIAN: &str = "r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQ1RK1 b kq - 5 4";

fn games(bytes: impl AsRef<[u8]>) -> Vec<Result<MainLine, Skipped>> {
    // A tiny buffer puts every token across a boundary.
    let mut text = Text::new(std::io::BufReader::with_capacity(3, bytes.as_ref()));
    let is_game = |read: &Result<MainLine, Skipped>| read.as_ref().map_or_else(|skipped| skipped.is_game, |_| true);
    Reader::new(&mut text, cozy::Board::startpos()).filter(is_game).collect()
}

fn openings(bytes: impl AsRef<[u8]>) -> Result<Openings, String> {
    Openings::read(&Setup::usual(Variant::Chess.id()), bytes.as_ref())
}

/// Each game's last position, or why it was skipped.
fn endings(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let ending =
        |game: Result<MainLine, Skipped>| game.map_or_else(|why| why.to_string(), |game| fen::write(&game.end));
    games(bytes).into_iter().map(ending).collect()
}

fn random_match(random: &mut fastrand::Rng) -> (Chess, String) {
    let mut game = Chess::at(Variant::Chess960, cozy::Board::chess960_startpos(random.u32(..960)));
    let mut pgn = format!("[FEN \"{}\"]\n", game.start());
    while let Some(chosen) = random.choice(all_moves(game.now())).filter(|_| game.moves().len() < 160) {
        game.make(chosen);
        pgn += &format!("{} ", game.last_san().unwrap());
    }
    (game, pgn)
}

fn mangled(random: &mut fastrand::Rng, sound: &str, alphabet: &[u8]) -> Vec<u8> {
    let mut bytes = sound.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..bytes.len()), *random.choice(alphabet).unwrap());
        match random.u8(..3) {
            0 => bytes[at] = other,
            1 => bytes.insert(at, other),
            _ => drop(bytes.remove(at)),
        }
    }
    bytes
}

#[test]
fn a_fen_is_read_in_each_spelling_and_written_in_one() {
    let spelled = |game, text| fen::write(&fen::read(game, text).unwrap());
    for text in [" r3k2r/8/8/8/8/8/8/R3K2R  w  KQkq -\r\n", "r3k2r/8/8/8/8/8/8/R3K2R W ahAH - 0 0"] {
        assert_eq!(spelled(Variant::Chess, text), "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1");
    }
    let inner_rook = "rk2r3/8/8/8/8/8/8/1K2R2R w Ekq - 0 1";
    assert_eq!(spelled(Variant::Chess960, "rk2r3/8/8/8/8/8/8/1K2R2R w Eea - 0 1"), inner_rook);
    assert_eq!(spelled(Variant::Chess960, inner_rook), inner_rook);
}

#[test]
fn an_impossible_fen_is_told_what_is_wrong() {
    for (text, cause) in [
        ("", "it is empty"),
        ("4k3/8/8/8/8/8/4K3 w", "8 ranks"),
        ("4k3/8/8/8/8/8/8/4K4 w", "rank 1 has 9 squares"),
        ("4k3/8/8/8/8/8/8/4K2X w", "'X' on rank 1"),
        ("4k3/8/8/8/8/8/8/4K3", "side to move"),
        ("8/8/8/8/8/8/8/4K3 w", "Black has no king"),
        ("4k3/8/8/8/8/8/8/3KK3 w", "White has 2 kings"),
        ("4k2P/8/8/8/8/8/8/4K3 w", "pawn stands on h8"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w", "9 pawns"),
        ("4k3/8/8/8/8/NNNNNNNN/NNNNNNNN/4K3 w", "17 men"),
        ("4k3/8/8/8/8/8/4R3/4K3 w", "Black is in check, but it is White's move"),
        ("8/8/8/8/8/8/4k3/4K3 w", "next to each other"),
        ("4k3/8/3N1N2/8/8/8/4R3/4K3 b", "from 3 men"),
        ("4k3/8/8/8/8/8/8/4K3 w K", "no rook"),
        ("4k3/8/8/8/8/8/8/3K3R w K", "except in chess960"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6", "en passant square is e6"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1 1", "half-move clock"),
    ] {
        let error = fen::read(Variant::Chess, text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn san_names_as_much_of_the_origin_as_is_needed() {
    let position = fen::read(Variant::Chess, "1n6/P5k1/8/3pP3/Q6Q/8/8/Q3K2R w K d6").unwrap();
    for (spelled, written) in
        [("a4d4", "Qa4d4"), ("h4d4", "Qhd4"), ("a1d4", "Q1d4"), ("e5d6", "exd6"), ("a7b8n", "axb8=N"), ("e1g1", "O-O")]
    {
        let chosen = uci::read(&position, spelled.parse().unwrap()).unwrap();
        assert_eq!((san::write(&position, chosen).as_str(), san::read(&position, written)), (written, Ok(chosen)));
    }
    for (loose, strict) in [("exd6e.p.", "exd6"), ("ab8Q", "axb8=Q"), ("a7-a8=q+", "a8=Q"), ("Ke1-g1", "O-O")] {
        assert_eq!(san::read(&position, loose).unwrap(), san::read(&position, strict).unwrap());
    }
    assert_eq!(san::read(&position, "Qd4"), Err("is ambiguous"));
    assert_eq!(san::read(&position, "a8"), Err("does not say what the pawn becomes"));
    assert_eq!(san::read(&position, "d6"), Err("is not legal"));
}

#[test]
fn pgn_is_read_as_people_save_it() {
    let plain = "[Event \"Café\"]\n[White \"A\"]\n\n1. e4 e5 2. Nf3 Nc6\n3. Bc4 Bc5 4. O-O *\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{plain}").encode_utf16().flat_map(unit).collect();
    let mut files: Vec<Vec<u8>> = vec![utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    files.push(plain.chars().map(|letter| letter as u8).collect());
    files.extend([plain.replace('\n', "\r\n"), plain.replace('\n', "\r"), format!("\u{feff}{plain}")].map(Vec::from));
    files.extend(
        [
            "My games (2024\n\n[Event \"The \"big\" [one]\"][Site \"\\\"]\"]\n1.e4 e5 2.Nf3 Nc6 3.Bc4 Bc5 4.0-0",
            "1. e4 {[%clk 0:03:00] (\n[%eval 0.2]} 1... e5!? $1 2. Nf3 (2. f4 (2. d4 1-0) {)}) 2. ... Nc6 +- ; 3. d4\n\
             % note\n3. Bc4$14 Bc5 4. O–O ½-½",
            "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1",
            "1. e2-e4 e7-e5 2. Ng1-f3 Nb8-c6 3. Bf1-c4 Bf8-c5 4. o-o 1:0",
            "1\u{a0}e4, e5 2 ♘f3 2…♞c6 3 Bc4 Bc5 N 4 OO",
            "[FEN \"r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 4 4\"]\n4. O-O",
        ]
        .map(Vec::from),
    );
    for file in files {
        assert_eq!(endings(&file), [ITALIAN], "{}", String::from_utf8_lossy(&file));
    }
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}

#[test]
fn windows_1252_and_mixed_files_give_the_same_moves_as_utf_8() {
    let captures = "rnb1kb1r/ppp1pppp/8/3q4/8/8/PPPP1PPP/R1BQKBNR w KQkq - 0 5";
    let both_long = "[FEN “r3k2r/3p4/8/8/8/8/8/R3K2R w KQkq -”] 1. O–O–O_O–O–O";
    let cases: [(&str, &[&str]); 13] = [
        ("1._e4_e5_2._Nf3_Nc6_3._Bc4_Bc5_4._O-O_1-0", &[ITALIAN]),
        ("1. e4 {très bien}\n1… e5 2. Nf3 2…Nc6 3. Bc4 ± 3.…Bc5± 4. O–O +– ½–½", &[ITALIAN]),
        ("1. e4\n1. … e5 2. Nf3 Nc6___\n___3. Bc4 __ Bc5_N_4. 0—0!", &[ITALIAN]),
        ("1. e2–e4 e7–e5 2. Ng1–f3 Nb8–c6 3. Bf1–c4 Bf8–c5 4. O–O", &[ITALIAN]),
        ("e2–e4_e7–e5_Ng1–f3_Nc6_Bc4_Bf8–c5_O–O", &[ITALIAN]),
        ("e2e4_e7e5_g1f3_b8c6_f1c4_f8c5_e1g1", &[ITALIAN]),
        ("1. e4 d5 2. e×d5 Nf6 3. Nc3 N×d5 4. Nc3×d5_Q×d5", &[captures]),
        (both_long, &["2kr3r/3p4/8/8/8/8/8/2KR3R w - - 2 2"]),
        ("[FEN_“r3k2r/5p2/8/8/8/8/8/R3K2R_w_KQkq_-”] 1. O–O_O–O", &["r4rk1/5p2/8/8/8/8/8/R4RK1 w - - 2 2"]),
        ("[Event “Open [A] été”] [Site \"[Café] Noé\"] e4 e5 Nf3 Nc6 Bc4 Bc5 O-O", &[ITALIAN]),
        ("_1._e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O\n_1._e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O", &[ITALIAN; 2]),
        ("[Variant “Atomic”] 1. e4", &["line 1: the variant \"Atomic\" has other rules"]),
        (
            "[Event “a”] 1. e4 {open\n[Event “b”] e4 e5 Nf3 Nc6 Bc4 Bc5 O-O",
            &["line 1: a comment is never closed with }", ITALIAN],
        ),
    ];
    for (file, expected) in cases {
        // In these files, `_` stands for a no-break space.
        let file = windows_1252(&file.replace('_', "\u{a0}"));
        assert_eq!(endings(&file), expected, "{}", String::from_utf8_lossy(&file));
    }
    for result in ["1–0", "0–1", "½-½", "½:½", "½–½", "1/2–1/2"] {
        let mut file = windows_1252(&format!("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O–O {result}\nDeuxième partie\n"));
        file.extend("[White \"Réti\"] 1. e4 e5 2. ♘f3 2…♞c6 3. Bc4 Bc5 4. O–O ½–½".bytes());
        assert_eq!(endings(file), [ITALIAN; 2], "{result}");
    }
}

#[test]
fn opposite_castling_without_dashes_is_read_only_if_one_order_is_legal() {
    let file = windows_1252("[FEN \"r3k3/5p2/8/8/8/8/8/R3K2R w KQq -\"] 1. O–O\u{a0}O–O–O");
    assert_eq!(endings(file), ["2kr4/5p2/8/8/8/8/8/R4RK1 w - - 2 2"]);
    let file = windows_1252("[FEN \"r3k2r/3p1p2/8/8/8/8/8/R3K2R w KQkq -\"] 1. O–O–O\u{a0}O–O");
    assert_eq!(endings(file), ["line 1: two castling moves cannot be told apart: save the file as UTF-8"]);
}

#[test]
fn windows_1252_epd_gives_the_same_positions() {
    let file = windows_1252(&format!("\u{a0}\n\u{a0}{} c0 “partie à 1:0”;", ITALIAN.replace(' ', "\u{a0}")));
    let read = openings(file).unwrap();
    assert_eq!((read.starts.len(), &read.starts[0]["fen"], read.skipped.len()), (1, &json!(ITALIAN), 0));
}

#[test]
fn a_bad_game_is_reported_with_its_line_and_the_rest_is_read() {
    for (moves, cause) in [
        ("1. e4 e5\r\n2. Nf3 Ke3 3. d4 1-0".to_owned(), "line 3: move 2... Ke3 is not legal"),
        ("1. e4 hello".to_owned(), "line 2: move 1... hello is not a move"),
        ("1. e4 {never closed".to_owned(), "line 2: a comment is never closed with }"),
        ("1. e4 (1. d4 *".to_owned(), "line 2: a variation is never closed with )"),
        (format!("1. e4 {} *", "(".repeat(100_000)), "line 2: variations are nested more than 100 deep"),
        (format!("1. {}", "e".repeat(256)), "line 2: a word is over 255 characters long"),
        (format!("[Site \"{}\"] 1. e4", "x".repeat(5000)), "line 2: a tag is over 4096 characters long"),
        ("[Variant \"Atomic\"] 1. e4".to_owned(), "line 2: the variant \"Atomic\" has other rules"),
    ] {
        let file = format!("[Event \"bad\"]\n{moves}\n\n[Event \"good\"]\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O");
        assert_eq!(endings(file), [cause, ITALIAN]);
    }
}

#[test]
fn openings_come_from_pgn_or_epd() {
    let read = |text: &str| openings(text);
    let listed = read("1. e4 e5\n1. d4\n1. f3 e5 2. g4 Qh4#\n1. e4 -- 2. d4\n").unwrap();
    let moves: Vec<_> = listed.starts.iter().map(|start| &start["moves"]).collect();
    assert_eq!(moves, [&json!(["e2e4", "e7e5"]), &json!(["d2d4"])]);
    assert_eq!(listed.skipped, ["line 3: the game is already over", "line 4: the game has a null move"]);
    let fields = ITALIAN.strip_suffix(" 5 4").unwrap();
    let epd =
        read(&format!("# title\r\n{fields} bm d6; hmvc 5; fmvn 4;\r\n\r\n8/8/8/8/8/8/8/8 w - -\r\n{ITALIAN} ;D1 9"));
    let epd = epd.unwrap();
    assert_eq!(epd.starts.iter().map(|start| &start["fen"]).collect::<Vec<_>>(), [ITALIAN; 2]);
    assert!(epd.skipped[0].starts_with("line 4: the FEN") && epd.skipped.len() == 1);
    assert!(read("").unwrap_err().contains("no openings"));
    assert!(read("1. e5").unwrap_err().contains("line 1: move 1. e5 is not legal"));
    assert!(read("PK\x03\x04").unwrap_err().contains("compressed"));
}

#[test]
fn what_is_written_is_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let (game, pgn) = random_match(&mut random);
        let line = games(pgn).remove(0).unwrap();
        assert_eq!(&line.end, game.now());
        line.moves.into_iter().flatten().fold(line.start, |mut position, chosen| {
            position.play(chosen);
            let read = fen::read(Variant::Chess960, &fen::write(&position)).unwrap();
            assert_eq!(repetition_key(&read), repetition_key(&position));
            position
        });
    }
}

#[test]
fn a_mangled_fen_is_refused_or_playable() {
    let mut random = fastrand::Rng::with_seed(2);
    let sound = [ITALIAN, "r3k2r/8/8/3pP3/8/8/8/R3K2R w KQha d6 0 1", "8/5p1p/8/4pP2/8/8/8/4K2R w K e6 0 3"];
    let mut playable = 0;
    for round in 0..6000 {
        let bytes = mangled(&mut random, sound[round % 3], b"kKqQrRpPnb12689/ -aew\xc3");
        let game = Variant::ALL[random.usize(..5)];
        let Ok(chess) = Chess::restore(game, &Options::new(), &json!(String::from_utf8_lossy(&bytes))) else {
            continue;
        };
        playable += 1;
        for chosen in all_moves(chess.now()) {
            let mut next = chess.clone();
            next.make(chosen);
            assert_eq!(next.now().pieces(cozy::Piece::King).len(), 2, "{}", chess.start());
        }
    }
    assert!(playable > 100, "{playable}");
}

#[test]
fn a_mangled_game_never_costs_the_next_one() {
    let mut random = fastrand::Rng::with_seed(3);
    let sound = "[Event \"a\"]\n[FEN \"4k3/P7/8/8/8/8/8/4K2R w K -\"]\n1. O-O {c} Kd7 $1 (1... Ke7) 2. a8=Q -- 1-0";
    for _ in 0..1500 {
        let mut file = mangled(&mut random, sound, b"{}()[]\"\\;%$*.-=/\n\r 01aeKQx\xe9\xe2\xf0");
        file.extend(b"\n\n[Event \"b\"]\n[FEN \"4k3/8/8/8/8/8/8/4K2R w K -\"]\n1. O-O");
        let last = endings(&file).pop();
        assert_eq!(last.as_deref(), Some("4k3/8/8/8/8/8/8/5RK1 b - - 1 1"), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_files_end_where_python_chess_says() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/pgn");
    let read = |name: &str| std::fs::read(format!("{folder}/{name}")).unwrap();
    let expected: Value = serde_json::from_slice(&read("expected.json")).unwrap();
    let files = expected["files"].as_object().unwrap();
    assert_eq!(files.len(), 8);
    for (name, file) in files {
        let found = games(read(name)).into_iter().map(Result::unwrap);
        let found: Vec<_> = found.map(|game| json!([game.moves.len(), fen::write(&game.end)])).collect();
        let wanted = file["games"].as_array().unwrap().iter().map(|game| json!([game["plies"], game["final_fen"]]));
        assert_eq!(found, wanted.collect::<Vec<_>>(), "{name}");
    }
}
