//! Walks through a record turn by turn, checking each against the rules.

use serde_json::Value;
use uuid::Uuid;

use super::{By, ChanceEvent, Decision, FORMAT, Record, SeatClock, Settings, Status, Turn};
use crate::game::{Move, Outcome, Phase, Position, Reason, RulesError, Seat, Seed, SeededPosition, Setup};

/// A match at some turn. The referee plays on from one, and everything derived is read from one.
#[derive(Clone)]
pub struct Replay {
    match_id: Uuid,
    setup: Setup,
    settings: Settings,
    seeded: SeededPosition,
    moves: Vec<Move>,
    clocks: [SeatClock; 2],
    turn: u32,
    forfeited: Option<Seat>,
}

impl Replay {
    pub fn new(match_id: Uuid, setup: Setup, settings: Settings, seed: Seed) -> Result<Self, String> {
        let seeded = SeededPosition::new(&setup, seed)?;
        let clocks = [SeatClock::new(&settings); 2];
        let mut replay =
            Self { match_id, setup, settings, seeded, moves: Vec::new(), clocks, turn: 0, forfeited: None };
        replay.list_moves();
        Ok(replay)
    }

    /// The start of an ended match; its turns are still to be `apply`d.
    pub fn of(record: &Record) -> Result<Self, String> {
        if record.format > FORMAT {
            return Err(format!(
                "the record has format {}, from a newer botyard; this one reads up to {FORMAT}",
                record.format
            ));
        }
        let seed = match (&record.dice_seed, record.seed()) {
            (_, Some(seed)) => seed,
            (Some(_), None) => return Err("dice_seed is not 64 hex digits".to_owned()),
            (None, None) => {
                return Err(
                    "dice_seed is not published yet: it is once the match has ended, or in mines its tournament"
                        .to_owned(),
                );
            }
        };
        if record.turns.is_none() {
            return Err("the record has no turns: it is from a list, or its server no longer keeps them".to_owned());
        }
        Self::new(record.id, record.setup()?, record.settings, seed)
    }

    pub fn position(&self) -> &Position {
        self.seeded.position()
    }

    pub fn turns_played(&self) -> u32 {
        self.turn
    }

    /// What chance did after the last turn, or before the first. Dice are not listed here.
    pub fn latest_outcomes(&self) -> &[Value] {
        if self.forfeited.is_some() { &[] } else { self.seeded.latest_outcomes() }
    }

    /// Plays `turns`, and gives all that chance did from here on. `None` in a game that has no such events.
    pub fn chance_events(mut self, turns: &[Turn]) -> Option<Vec<ChanceEvent>> {
        self.setup.game.info().script.filter(|script| script.may_have_chance)?;
        let (mut events, mut turns) = (Vec::new(), turns.iter());
        loop {
            let event = |outcome: &Value| ChanceEvent { turn: self.turn, outcome: outcome.clone() };
            events.extend(self.latest_outcomes().iter().map(event));
            let Some(turn) = turns.next() else { return Some(events) };
            self.apply(turn).ok()?;
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Never `Phase::Chance`.
    pub fn phase(&self) -> Phase {
        match self.forfeited {
            Some(loser) => Phase::Over(self.setup.game.worst_loss(loser, Reason::Forfeit)),
            None => self.position().phase(),
        }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        match self.phase() {
            Phase::Over(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// The result if `loser` resigns or abandons the match here: the most that could still be lost.
    pub fn conceded(&self, loser: Seat, reason: Reason) -> Outcome {
        match self.position().most_to_lose(loser) {
            Some(points) => Outcome::win(loser.other(), points, reason),
            None => self.setup.game.worst_loss(loser, reason),
        }
    }

    pub fn mover(&self) -> Option<Seat> {
        self.decision().map(|(seat, _)| seat)
    }

    /// Who is to move, and among what; `None` once the match is over.
    pub fn decision(&self) -> Option<(Seat, Decision<'_>)> {
        let Phase::Choose(seat) = self.phase() else { return None };
        let decision = Decision {
            setup: &self.setup,
            position: self.position(),
            moves: &self.moves,
            match_id: self.match_id,
            turn: self.turn,
            clock: self.clocks[seat.index()],
        };
        Some((seat, decision))
    }

    /// Plays a turn, if it is one that the referee could have recorded here.
    pub fn apply(&mut self, turn: &Turn) -> Result<(), String> {
        self.check(turn).map_err(|cause| format!("turn {}: {cause}", self.turn))?;
        self.play(turn).map_err(|error| error.to_string())
    }

    /// Plays a turn without checking it. After an error the replay is of no more use.
    pub fn play(&mut self, turn: &Turn) -> Result<(), RulesError> {
        self.clocks[turn.seat.index()].charge(turn);
        self.turn += 1;
        match &turn.chosen {
            Some(chosen) => self.seeded.play(chosen)?,
            None => self.forfeited = Some(turn.seat),
        }
        self.list_moves();
        Ok(())
    }

    fn list_moves(&mut self) {
        match self.phase() {
            Phase::Choose(_) => self.seeded.position().legal_moves(&mut self.moves),
            _ => self.moves.clear(),
        }
    }

    /// Whether the referee could have recorded this turn here.
    pub fn check(&self, turn: &Turn) -> Result<(), String> {
        let Phase::Choose(seat) = self.phase() else { return Err("the match is already over".to_owned()) };
        if turn.seat != seat {
            return Err(format!("seat {} is to move, not seat {}", seat.index(), turn.seat.index()));
        }
        if turn.dice != self.position().dice() {
            let show = |dice: Option<crate::game::Dice>| {
                dice.map_or("no dice".to_owned(), |dice| format!("dice {:?}", dice.faces()))
            };
            return Err(format!(
                "the seed gives {}, but the record has {}",
                show(self.position().dice()),
                show(turn.dice)
            ));
        }
        let due = match turn.fault {
            _ if self.moves.len() <= 1 => By::Forced,
            None => By::Player,
            Some(_) if self.settings.forfeits_at(self.clocks[seat.index()].faults + 1) => By::Forfeit,
            Some(_) => By::Fallback,
        };
        if turn.by != due {
            return Err(format!("it is marked {}, but its moves, fault and settings make it {due}", turn.by));
        }
        match &turn.chosen {
            _ if due == By::Forced && turn.fault.is_some() => Err("a forced turn cannot have a fault".to_owned()),
            None if due == By::Forfeit => Ok(()),
            None => Err("its move is null, but it is no forfeit".to_owned()),
            Some(_) if due == By::Forfeit => Err("a forfeit has no move".to_owned()),
            Some(chosen) if self.moves.contains(chosen) || (self.moves.is_empty() && *chosen == Move::PASS) => Ok(()),
            Some(chosen) => Err(format!("{chosen} is not a legal move")),
        }
    }
}

/// Checks a record's dice or other chance, the legality of its moves, and its result.
pub fn verify(record: &Record) -> Result<(), String> {
    let mut replay = Replay::of(record)?;
    if !record.seed().is_some_and(|seed| seed.commitment().eq_ignore_ascii_case(&record.dice_commit)) {
        return Err("dice_commit is not the SHA-256 of dice_seed".to_owned());
    }
    let start = replay.clone();
    record.turns().iter().try_for_each(|turn| replay.apply(turn))?;
    if record.chance.is_some() && record.chance != start.chance_events(record.turns()) {
        return Err("chance is not what the seed gives".to_owned());
    }
    let recorded = match (record.status, &record.result) {
        (Status::Finished, Some(result)) => result,
        (Status::Cancelled, None) if replay.outcome().is_none() => return Ok(()),
        (status, _) => return Err(format!("the status {status} does not fit the result and the turns")),
    };
    let due = match (replay.outcome(), recorded.winner) {
        (Some(outcome), _) => outcome,
        _ if recorded.reason == Reason::Walkover && !record.turns().is_empty() => {
            return Err("a walkover has no turns".to_owned());
        }
        (None, Some(winner)) if !recorded.reason.is_on_the_board() => {
            let worst = record.game.worst_loss(winner.other(), recorded.reason.clone());
            // Release 0.1.0 charged the worst loss for these too, and its records stay valid.
            let is_conceded = matches!(recorded.reason, Reason::Resignation | Reason::Abandoned) && *recorded != worst;
            if is_conceded { replay.conceded(winner.other(), recorded.reason.clone()) } else { worst }
        }
        (None, _) => {
            return Err(format!("the result is {}, but the match is not over after its last turn", recorded.reason));
        }
    };
    if *recorded == due {
        return Ok(());
    }
    let show = |outcome: &Outcome| serde_json::json!(outcome);
    Err(format!("the result is recorded as {}, but the turns give {}", show(recorded), show(&due)))
}
