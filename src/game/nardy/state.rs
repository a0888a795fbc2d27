//! A match of long nardy at one moment.

use serde_json::{Value, json};

use super::board::Board;
use super::side::OFF;
use super::{Rules, Side, list_plays, stages};
use crate::game::{
    self, Dice, Move, Options, Outcome, Perspective, Phase, Reason, RulesError, Seat, Seed, Stage, State, board_json,
};

pub const BORNE_OFF: Reason = Reason::on_the_board("borne_off");
pub const MARS: Reason = Reason::on_the_board("mars");

#[derive(Clone, Copy, Debug, PartialEq)]
enum Next {
    /// The roll that also decides who moves first.
    OpeningRoll,
    Roll,
    Move(Dice),
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Nardy {
    rules: Rules,
    /// By seat.
    sides: [Side; 2],
    mover: Seat,
    next: Next,
}

impl Nardy {
    pub fn opening(rules: Rules) -> Self {
        Self { rules, sides: [Side::START; 2], mover: Seat::FIRST, next: Next::OpeningRoll }
    }

    /// The position of a request's `board`, with white as seat 0 and about to roll unless the match is over.
    pub fn restore(options: &Options, board: &Value) -> Result<Self, String> {
        let rules = Rules::new(options);
        let Board { white, black } = Board::read(rules, board)?;
        let next = if [white, black].contains(&Side::EMPTY) { Next::Nothing } else { Next::Roll };
        let mover = if white == Side::EMPTY { Seat::SECOND } else { Seat::FIRST };
        Ok(Self { rules, sides: [white, black], mover, next })
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The mover's side, then the opponent's.
    pub fn sides(&self) -> (Side, Side) {
        (self.sides[self.mover.index()], self.sides[self.mover.other().index()])
    }

    /// The mover's side once `chosen` is played.
    pub fn side_after(&self, chosen: &Move) -> Side {
        let side = self.sides[self.mover.index()];
        match chosen {
            Move::Steps(steps) => side.after(steps.as_slice()),
            _ => side,
        }
    }

    /// A tied opening roll changes nothing, so the dice are rolled again.
    pub fn roll(&mut self, dice: Dice) {
        let [first, second] = dice.faces();
        match self.next {
            Next::OpeningRoll if first != second => {
                self.mover = if first > second { Seat::FIRST } else { Seat::SECOND };
                self.next = Next::Move(dice);
            }
            Next::Roll => self.next = Next::Move(dice),
            _ => {}
        }
    }

    pub fn play(&mut self, chosen: &Move) {
        let after = self.side_after(chosen);
        self.sides[self.mover.index()] = after;
        self.next = if after == Side::EMPTY { Next::Nothing } else { Next::Roll };
        self.mover = self.mover.other();
    }
}

/// The 36 rolls are numbered from 1-1, 1-2 and so on to 6-6.
fn roll_numbered(index: usize) -> Option<Dice> {
    let index = u8::try_from(index).ok()?;
    Dice::new(index / 6 + 1, index % 6 + 1)
}

impl State for Nardy {
    fn phase(&self) -> Phase {
        // Once the match is over, the seat that would move next is the loser.
        let winner = self.mover.other();
        match self.next {
            Next::OpeningRoll | Next::Roll => Phase::Chance,
            Next::Move(_) => Phase::Choose(self.mover),
            Next::Nothing if self.sides().0.borne_off() == 0 => Phase::Over(Outcome::win(winner, 2, MARS)),
            Next::Nothing => Phase::Over(Outcome::win(winner, 1, BORNE_OFF)),
        }
    }

    fn legal_moves(&self, out: &mut Vec<Move>) {
        out.clear();
        let Some(dice) = self.dice() else { return };
        let (mover, opponent) = self.sides();
        let mut plays = Vec::with_capacity(64);
        list_plays(self.rules, mover, opponent, dice.faces(), &mut plays);
        out.extend(plays.iter().map(|play| Move::Steps(play.steps)));
    }

    fn apply(&mut self, chosen: &Move) -> Result<(), RulesError> {
        self.play(chosen);
        Ok(())
    }

    fn chance_outcomes(&self) -> Vec<(Value, f64)> {
        (0..).map_while(roll_numbered).map(|dice| (json!(dice), 1.0)).collect()
    }

    fn apply_chance(&mut self, index: usize) -> Result<(), RulesError> {
        self.roll(roll_numbered(index).ok_or_else(|| RulesError(format!("there is no roll {index}")))?);
        Ok(())
    }

    /// Dice follow their own published recipe.
    fn draw_chance(&self, seed: &Seed, number: u32) -> usize {
        let [first, second] = seed.roll(number).faces();
        usize::from((first - 1) * 6 + second - 1)
    }

    fn dice(&self) -> Option<Dice> {
        match self.next {
            Next::Move(dice) => Some(dice),
            _ => None,
        }
    }

    fn board(&self, _perspective: Perspective) -> game::Board {
        // Once the match is over, there is no mover to turn the board to.
        let (white, black) = if matches!(self.next, Next::Nothing) { self.sides.into() } else { self.sides() };
        board_json(&Board { white, black })
    }

    fn after(&self, chosen: &Move) -> Option<game::Board> {
        Some(board_json(&Board { white: self.side_after(chosen), black: self.sides().1 }))
    }

    fn picture(&self, _perspective: Perspective) -> Value {
        json!({"checkers": self.sides.map(Side::counts), "off": self.sides.map(Side::borne_off)})
    }

    /// As in `0/5 20/off`.
    fn write_move(&self, chosen: &Move) -> Option<String> {
        let Move::Steps(steps) = chosen else { return None };
        let write = |&[from, to]: &[u8; 2]| if to == OFF { format!("{from}/off") } else { format!("{from}/{to}") };
        Some(steps.as_slice().iter().map(write).collect::<Vec<_>>().join(" "))
    }

    /// A side that has borne a checker off is safe from a mars.
    fn most_to_lose(&self, seat: Seat) -> Option<u32> {
        (self.sides[seat.index()].borne_off() > 0).then_some(1)
    }

    fn stages(&self) -> Vec<Stage> {
        let (mover, opponent) = self.sides();
        self.dice().map(|dice| stages::list(self.rules, mover, opponent, dice.faces())).unwrap_or_default()
    }
}
