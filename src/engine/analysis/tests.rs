use serde_json::json;

use super::*;
use crate::game::nardy::{NARDY, Nardy, Rules};
use crate::game::{Dice, Options, Phase, Seed, State};
use crate::protocol::{FORMAT, Fallback, FaultKind, SeatInfo, SeatKind, Settings, Status, Turn};

/// The sum of seat 0's luck over the 36 rolls, and the sum of its sizes.
fn luck_over_all_rolls(game: &Nardy, opening: bool) -> (Luck, f64) {
    let (mut sum, mut size) = (Luck::default(), 0.0);
    for dice in (1..=6).flat_map(|first| (1..=6).filter_map(move |second| Dice::new(first, second))) {
        let mut game = game.clone();
        game.roll(dice);
        let Phase::Choose(seat) = game.phase() else { continue };
        let luck = Judge::luck(&game, opening, Effort::default(), &AtomicBool::new(false)).unwrap().for_seat(seat);
        sum = Luck { points: sum.points + luck.points, win: sum.win + luck.win };
        size += luck.points.abs();
    }
    (sum, size)
}

#[test]
fn luck_averages_zero_over_the_rolls() {
    let board = json!({"white": [[0, 13], [1, 1], [4, 1]], "black": [[0, 13], [2, 1], [5, 1]]});
    for (game, opening) in
        [(Nardy::restore(&Options::new(), &board).unwrap(), false), (Nardy::opening(Rules::default()), true)]
    {
        let (sum, size) = luck_over_all_rolls(&game, opening);
        assert!(sum.points.abs() < 1e-4 && sum.win.abs() < 1e-4 && size > 0.5, "{sum:?} of {size}");
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum AfterBadRoll {
    PlaysOn,
    TimesOut,
    Forfeits,
    Resigns,
}

/// A close bear-off in which seat 0 sees how good each of its rolls is before it acts. With the record comes
/// the luck that seat 0 saw.
fn bear_off(number: u64, habit: AfterBadRoll) -> (Record, f64) {
    let (game, seed) = (NARDY, Seed::numbered(1, number));
    let side = json!([[18, 1], [19, 2], [21, 2]]);
    let setup = Setup::new(game, &Options::new(), Some(&json!({"white": side, "black": side}))).unwrap();
    let fallback = if habit == AfterBadRoll::Forfeits { Fallback::Forfeit } else { Fallback::Heuristic };
    let settings = Settings { fallback, max_faults: 0, ..Settings::usual(game) };
    let (mut replay, mut turns) = (Replay::new(uuid::Uuid::nil(), setup.clone(), settings, seed).unwrap(), Vec::new());
    let mut luck_seen = 0.0;
    while let Some((seat, decision)) = replay.decision() {
        let stop = AtomicBool::new(false);
        let luck = luck_of_roll(&setup, decision.position, decision.turn, Effort::default(), &stop).unwrap();
        luck_seen += luck.for_seat(seat).win;
        let act = if seat == Seat::FIRST && luck.win < 0.0 { habit } else { AfterBadRoll::PlaysOn };
        let first = decision.moves.first().cloned().or(Some(Move::PASS));
        let (chosen, by, fault) = match act {
            AfterBadRoll::Resigns => break,
            _ if decision.moves.len() <= 1 => (first, By::Forced, None),
            AfterBadRoll::PlaysOn => (first, By::Player, None),
            AfterBadRoll::TimesOut => (first, By::Fallback, Some(FaultKind::Timeout)),
            AfterBadRoll::Forfeits => (None, By::Forfeit, Some(FaultKind::Timeout)),
        };
        turns.push(Turn {
            seat,
            dice: decision.position.dice(),
            chosen,
            by,
            latency_ms: None,
            fault,
            waited_ms: 0,
            note: None,
            log: None,
        });
        replay.apply(turns.last().unwrap()).unwrap();
    }
    let record = Record {
        placeholders: Default::default(),
        format: FORMAT,
        id: uuid::Uuid::nil(),
        game,
        options: Options::new(),
        players: Default::default(),
        status: Status::Finished,
        seats: [SeatInfo { kind: SeatKind::Bot, version: None, after: false }; 2],
        rated: true,
        tournament: None,
        contest: None,
        created_at: crate::protocol::Timestamp(0),
        start: setup.start,
        settings,
        script: None,
        chance: None,
        dice_commit: seed.commitment(),
        dice_seed: Some(seed.to_hex()),
        result: Some(replay.outcome().unwrap_or(game.worst_loss(Seat::FIRST, Reason::Resignation))),
        turns: Some(turns),
    };
    (record, luck_seen)
}

/// Each roll's luck averages 0, so their sum does too, whenever a player chooses to stop. That holds only if the roll
/// that made it stop is counted.
#[test]
fn nothing_is_gained_by_quitting_after_a_bad_roll() {
    const MATCHES: u64 = 300;
    let adjusted_score = |habit| {
        let of_match = |number| {
            let (record, luck_seen) = bear_off(number, habit);
            let judged = luck(&record, Effort::default(), &AtomicBool::new(false)).unwrap().win;
            assert!((judged - luck_seen).abs() < 1e-9, "{habit:?} in match {number}: {judged} against {luck_seen}");
            record.result.unwrap().score(Seat::FIRST) - judged
        };
        (0..MATCHES).map(of_match).sum::<f64>() / MATCHES as f64
    };
    let honest = adjusted_score(AfterBadRoll::PlaysOn);
    for habit in [AfterBadRoll::TimesOut, AfterBadRoll::Forfeits, AfterBadRoll::Resigns] {
        let score = adjusted_score(habit);
        assert!(score <= honest, "{habit:?}: {score} against {honest}");
    }
}
