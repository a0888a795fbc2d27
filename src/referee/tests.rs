use std::time::Duration;

use uuid::Uuid;

use super::*;
use crate::game::nardy::NARDY;
use crate::game::{GameId, Options, Outcome, Reason, Seat, Seed, Setup};
use crate::player::{Answer, Reply};
use crate::protocol::{By, FaultKind, Pick, Replay, Settings};

fn referee(game: GameId, settings: Settings, number: u64) -> Referee {
    let seed = Seed::numbered(number, 0);
    let setup = Setup::new(game, &Options::new(), None).unwrap().drawn(&seed);
    Referee::new(Replay::new(Uuid::nil(), setup, settings, seed).unwrap(), seed, OpenTurn::default())
}

fn after(ms: u64, answer: Answer) -> Reply {
    Reply::timed(answer, Duration::from_millis(ms), 1)
}

fn pick(index: usize) -> Answer {
    Answer::Pick(Pick { index, note: None })
}

/// Plays on until seat 0 has a choice, or the match is over.
fn to_first_seats_choice(referee: &mut Referee) {
    while referee.question().is_some_and(|question| question.seat != Seat::FIRST || question.decision.moves.len() <= 1)
    {
        referee.settle(Reply::untimed(pick(0))).unwrap();
    }
}

#[test]
fn every_game_ends_and_a_resumed_match_asks_the_same() {
    for (game, number) in GameId::all().flat_map(|game| (0..4).map(move |number| (game, number))) {
        let [mut playing, mut resumed] = [0, 1].map(|_| referee(game, Settings::usual(game), number));
        let request = |referee: &Referee| {
            referee.question().map(|asked| asked.decision.request(crate::game::Perspective::Bot(asked.seat), false))
        };
        while let Some(question) = playing.question() {
            assert!(question.decision.turn < 12_000, "{game} does not end");
            let choices = question.decision.moves.len();
            let reply = if choices > 1 {
                after(1_040, pick(question.entropy as usize % choices))
            } else {
                Reply::untimed(Answer::Pending)
            };
            let Ok(Step::Played(played)) = playing.settle(reply) else { panic!("{game}: no turn was played") };
            resumed.replay.apply(&serde_json::from_value(serde_json::json!(played.turn)).unwrap()).unwrap();
            if played.number % 16 == 0 {
                assert_eq!(request(&resumed), request(&playing));
            }
        }
        assert!(playing.replay.outcome().is_some());
        assert_eq!(resumed.replay.outcome(), playing.replay.outcome());
    }
}

#[test]
fn time_over_the_move_limit_comes_out_of_the_bank() {
    let mut referee = referee(NARDY, Settings::usual(NARDY), 1);
    for (took_ms, limit_after_ms) in [(3_000, 4_000), (10, 4_000), (1_500, 3_500), (3_500, 1_000)] {
        to_first_seats_choice(&mut referee);
        referee.settle(after(took_ms, pick(0))).unwrap();
        to_first_seats_choice(&mut referee);
        assert_eq!(referee.question().unwrap().limit, Duration::from_millis(limit_after_ms));
    }
}

#[test]
fn the_fifth_fault_forfeits_as_a_mars() {
    let mut referee = referee(NARDY, Settings::usual(NARDY), 2);
    for expected in [By::Fallback, By::Fallback, By::Fallback, By::Fallback, By::Forfeit] {
        to_first_seats_choice(&mut referee);
        let Ok(Step::Played(played)) = referee.settle(after(1, Answer::Fault(FaultKind::NotJson.because("")))) else {
            panic!()
        };
        assert_eq!(played.turn.by, expected);
    }
    assert_eq!(referee.replay.outcome(), Some(Outcome::win(Seat::SECOND, 2, Reason::Forfeit)));
}

#[test]
fn waiting_on_429_grows_and_is_bounded() {
    let mut referee = referee(NARDY, Settings::usual(NARDY), 3);
    to_first_seats_choice(&mut referee);
    let mut pauses = Vec::new();
    let played = loop {
        let throttled = Answer::TryLater { retry_after: None, fault: FaultKind::Throttled.because("") };
        match referee.settle(after(10, throttled)).unwrap() {
            Step::Resting { pause, .. } => pauses.push(pause.as_secs()),
            Step::Played(played) => break played,
            _ => panic!("the match neither rested nor went on"),
        }
    };
    assert_eq!(pauses, [1, 2, 4, 8, 16, 16, 13]);
    assert_eq!(
        (played.turn.fault, played.turn.waited_ms, played.turn.latency_ms),
        (Some(FaultKind::Throttled), 60_000, Some(80.0))
    );
}

#[test]
fn every_kind_of_wait_comes_out_of_one_allowance_and_none_out_of_the_bank() {
    let mut referee = referee(NARDY, Settings::usual(NARDY), 4);
    for (waited_s, recorded_ms, left_s) in [(45, 45_000, 15), (45, 15_000, 0)] {
        to_first_seats_choice(&mut referee);
        let woken = Reply { waited: Duration::from_secs(waited_s), ..after(10, pick(0)) };
        let Ok(Step::Played(played)) = referee.settle(woken) else { panic!("no turn was played") };
        to_first_seats_choice(&mut referee);
        let next = referee.question().unwrap();
        assert_eq!((played.turn.waited_ms, next.wait.left.as_secs(), next.limit.as_secs()), (recorded_ms, left_s, 6));
    }
    let refused = Answer::TryLater { retry_after: None, fault: FaultKind::Unreachable.because("") };
    let Ok(Step::Played(played)) = referee.settle(after(1, refused)) else { panic!("the match waited again") };
    assert_eq!(played.turn.fault, Some(FaultKind::Unreachable));
}
