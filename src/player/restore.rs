//! Turns a request back into a position, for players that work on positions and not on JSON.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::{Answer, Player, Question, Reply, WaitAllowance};
use crate::game::{Dice, GameId, Move, Options, Phase, Position, Seat, Setup};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, Decision, Pick, Time};

#[derive(Deserialize)]
pub struct ParsedRequest {
    board: Value,
    steps: Vec<Move>,
    dice: Option<Dice>,
    game: Option<GameId>,
    seat: Option<Seat>,
    #[serde(default)]
    options: Options,
    time: Option<Time>,
}

pub fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|error| format!("the request is not valid: {error}"))
}

impl ParsedRequest {
    /// A request may leave the game out. It is then the first that can read the board.
    pub fn game(&self) -> GameId {
        let reads_board = |game: &GameId| {
            Setup::new(*game, &self.options, None).is_ok_and(|setup| setup.restore(&self.board).is_ok())
        };
        self.game.or_else(|| GameId::all().find(reads_board)).unwrap_or_default()
    }

    /// A request may leave the dice out too. They are then those that give its steps.
    fn position(&self, setup: &Setup) -> Result<Position, String> {
        if let Some(position) = setup.game.rules().restore_decision(&self.board, self.seat, &self.steps) {
            return Ok(position);
        }
        let restored = setup.restore(&self.board)?;
        match restored.phase() {
            // A board that hides something can look finished when the match is not.
            Phase::Over(_) if setup.game.info().watchable && restored.moves().is_empty() => {
                return Err("the match is already over on this board".to_owned());
            }
            Phase::Choose(_) | Phase::Over(_) => return Ok(restored),
            Phase::Chance => {}
        }
        let fits = |rolled: &Position| match self.dice {
            Some(dice) => rolled.dice() == Some(dice),
            None => rolled.moves() == self.steps,
        };
        let found = restored.after_each_chance().find(fits);
        found.ok_or_else(|| "the request has no dice, and no roll gives its steps".to_owned())
    }

    /// The setup, the position and the moves on offer.
    pub fn restore(self) -> Result<(Setup, Position, Vec<Move>), String> {
        let setup = Setup::new(self.game(), &self.options, None)?;
        let position = self.position(&setup)?;
        let offered = self.steps.into_iter().map(|step| setup.game.rules().respell(step)).collect();
        Ok((setup, position, offered))
    }
}

/// `Player::respond` for a player that can only be asked about a position.
pub async fn respond_by_asking(
    player: &dyn Player,
    request: &BotRequest,
    limit: Duration,
) -> Result<Reply, PlatformError> {
    let parsed: ParsedRequest = parse(&request.body).map_err(PlatformError)?;
    let time = parsed.time;
    let (setup, position, offered) = parsed.restore().map_err(PlatformError)?;

    // Where the board hides something, some offered moves may look illegal on it.
    let mut legal = position.moves();
    legal.retain(|known| offered.contains(known));
    let (Phase::Choose(seat), false) = (position.phase(), legal.is_empty()) else {
        return Ok(Reply::untimed(Answer::Pick(Pick { index: fastrand::usize(..offered.len().max(1)), note: None })));
    };

    let mut decision = Decision::outside_a_match(&setup, &position, &legal);
    (decision.match_id, decision.turn) = (request.match_id, request.turn);
    decision.clock.time = time.unwrap_or(decision.clock.time);
    let question = Question {
        seat,
        decision,
        limit,
        wait: WaitAllowance::default(),
        entropy: fastrand::u64(..),
        is_relayed: true,
    };
    let started = Instant::now();
    let mut reply = player.ask(question).await?;
    position.failure().map_or(Ok(()), |error| Err(PlatformError(error.0)))?;
    reply.latency.get_or_insert(started.elapsed());
    if let Answer::Pick(pick) = &mut reply.answer {
        pick.index = offered.iter().position(|step| *step == legal[pick.index]).unwrap_or(0);
    }
    Ok(reply)
}
