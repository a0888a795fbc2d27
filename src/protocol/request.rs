//! The request for one decision, and the seat's clock that goes into it.

use std::time::Duration;

use serde::Serialize;
use uuid::Uuid;

use super::{FaultKind, Settings, Turn};
use crate::game::{Board, Dice, GameId, Move, Options, Perspective, Phase, Position, Seat, Setup};

#[derive(Clone, Copy, Debug, Serialize, serde::Deserialize)]
pub struct Time {
    pub move_ms: u32,
    pub bank_ms: u32,
}

impl Time {
    /// How long the next decision may take: the move time and all that is left of the bank.
    pub fn limit(self) -> Duration {
        Duration::from_millis(u64::from(self.move_ms) + u64::from(self.bank_ms))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Previous {
    pub latency_ms: f64,
    pub fault: Option<FaultKind>,
}

/// The time, faults and waits that a seat has used. It follows from the turns alone, so it need not be stored.
#[derive(Clone, Copy, Debug)]
pub struct SeatClock {
    pub time: Time,
    pub previous: Option<Previous>,
    pub faults: u32,
    pub waited_ms: u32,
}

impl SeatClock {
    pub fn new(settings: &Settings) -> Self {
        Self {
            time: Time { move_ms: settings.move_ms, bank_ms: settings.bank_ms },
            previous: None,
            faults: 0,
            waited_ms: 0,
        }
    }

    pub fn charge(&mut self, turn: &Turn) {
        if let Some(latency_ms) = turn.latency_ms {
            let overrun = (latency_ms - f64::from(self.time.move_ms)).max(0.0).ceil();
            self.time.bank_ms = self.time.bank_ms.saturating_sub(overrun as u32);
            self.previous = Some(Previous { latency_ms, fault: turn.fault });
        }
        self.faults += u32::from(turn.fault.is_some());
        self.waited_ms = self.waited_ms.saturating_add(turn.waited_ms);
    }
}

/// One choice among `moves`, as every kind of player is given it.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub setup: &'a Setup,
    pub position: &'a Position,
    pub moves: &'a [Move],
    pub match_id: Uuid,
    pub turn: u32,
    pub clock: SeatClock,
}

#[derive(Serialize)]
struct Request<'a> {
    board: Board,
    steps: &'a [Move],
    #[serde(skip_serializing_if = "Option::is_none")]
    dice: Option<Dice>,
    game: GameId,
    /// Only in scripted games. The board of a built-in one says it, or is turned round for the mover.
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<Seat>,
    options: Options,
    #[serde(rename = "match")]
    match_id: Uuid,
    turn: u32,
    time: Time,
    previous: Option<Previous>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Vec<Board>>,
}

impl<'a> Decision<'a> {
    /// The first decision of a match that does not exist, with the game's usual time.
    pub fn outside_a_match(setup: &'a Setup, position: &'a Position, moves: &'a [Move]) -> Self {
        let clock = SeatClock::new(&Settings::usual(setup.game));
        Self { setup, position, moves, match_id: Uuid::nil(), turn: 0, clock }
    }

    /// The request's body, for the bot that is to move.
    pub fn bot_request(&self, with_after: bool) -> String {
        self.request(Perspective::Bot(self.mover().unwrap_or(Seat::FIRST)), with_after)
    }

    fn mover(&self) -> Option<Seat> {
        if let Phase::Choose(seat) = self.position.phase() { Some(seat) } else { None }
    }

    /// The request's body. The same decision always gives the same bytes.
    pub fn request(&self, perspective: Perspective, with_after: bool) -> String {
        let after = || self.moves.iter().map(|chosen| self.position.after(chosen)).collect();
        let request = Request {
            board: self.position.board(perspective),
            steps: self.moves,
            dice: self.position.dice(),
            game: self.setup.game,
            seat: self.setup.game.script().and(self.mover()),
            options: self.setup.options_for(perspective),
            match_id: self.match_id,
            turn: self.turn,
            time: self.clock.time,
            previous: self.clock.previous,
            after: with_after.then(after).flatten(),
        };
        let mut body = Vec::with_capacity(512 + 32 * self.moves.len());
        serde_json::to_writer(&mut body, &request).expect("a request has only string keys");
        String::from_utf8(body).expect("JSON is UTF-8")
    }
}
