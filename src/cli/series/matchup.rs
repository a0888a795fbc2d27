//! Two local players, and one match between them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::{Result, anyhow, bail};

use crate::engine::analysis::{self, Effort, Luck};
use crate::game::{Outcome, RulesError, Seat, Seed, Setup};
use crate::platform::Pool;
use crate::player::Player;
use crate::protocol::{Fault, Record, Settings, Turn};
use crate::referee::{Played, PlayedOut, Terms, play_out};

pub struct Matchup {
    pub names: [String; 2],
    pub players: [Box<dyn Player>; 2],
    pub settings: Settings,
    /// Calls so far, of the kind that `max_calls` limits.
    pub calls: AtomicU64,
    pub counted: [bool; 2],
}

pub struct Finished {
    pub record: Record,
    pub outcome: Outcome,
    /// Where A and B sat.
    pub seats: [Seat; 2],
    /// By seat.
    pub calls: [u32; 2],
    pub faults: Vec<(Seat, Fault)>,
    /// Player A's luck, if the series judges it.
    pub luck: Option<Luck>,
}

impl Matchup {
    pub async fn play(
        &self,
        index: u64,
        setup: Setup,
        seed: Seed,
        judges: Option<Pool>,
        keeps_remarks: bool,
    ) -> Result<Finished> {
        let seats = if index.is_multiple_of(2) { Seat::BOTH } else { [Seat::SECOND, Seat::FIRST] };
        // A swap is its own inverse, so this also says who sits in each seat.
        let seated = seats.map(Seat::index);
        let players = seated.map(|side| &*self.players[side]);
        let (mut calls, mut faults) = ([0; 2], Vec::new());
        let on_turn = |Played { turn, calls: made, note, log, fault, .. }: Played| {
            calls[turn.seat.index()] += made;
            if self.counted[seated[turn.seat.index()]] {
                self.calls.fetch_add(made.into(), Ordering::Relaxed);
            }
            faults.extend(fault.map(|fault| (turn.seat, fault)));
            if keeps_remarks { Turn { note, log, ..turn } } else { turn }
        };
        let names = seated.map(|side| self.names[side].clone());
        let PlayedOut { record, broken } = play_out(
            Terms { id: uuid::Uuid::now_v7(), setup, settings: self.settings, seed, until: None },
            names,
            players,
            on_turn,
        )
        .await?;
        if let Some(RulesError(error)) = broken {
            bail!("the game's script failed on turn {} of match {}. {error}", record.turns().len(), index + 1);
        }
        let outcome = record.result.clone().expect("a match without a deadline has a result");
        let mut finished = Finished { record, outcome, seats, calls, faults, luck: None };
        let Some(judges) = judges else { return Ok(finished) };
        let judge = move |stop: &AtomicBool| {
            finished.luck = Some(finished.judge_luck(stop)?);
            Ok(finished)
        };
        judges.run(None, judge).await?
    }
}

impl Finished {
    /// Frees the notes and logs, which can be far larger than the rest.
    pub fn forget_remarks(&mut self) {
        for turn in self.record.turns.iter_mut().flatten() {
            (turn.note, turn.log) = (None, None);
        }
    }

    /// A's luck.
    pub fn judge_luck(&self, stop: &AtomicBool) -> Result<Luck> {
        let luck = analysis::luck(&self.record, Effort::default(), stop).map_err(|cause| anyhow!(cause))?;
        Ok(luck.for_seat(self.seats[0]))
    }
}
