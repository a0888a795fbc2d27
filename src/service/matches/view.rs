//! A match as one viewer may see it. Whatever leaves the server about a match passes through here.

use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::game::script::for_turns;
use crate::game::{Dice, Move, Perspective, Reason, Seat, Stage};
use crate::protocol::text::excerpt;
use crate::protocol::{By, ChanceEvent, FORMAT, Record, Replay, Turn};
use crate::service::{Error, Result, replay_of};
use crate::store::{BotId, Match, UserId};

pub struct View {
    stored: Match,
    turns: Option<Vec<Turn>>,
    user_id: Option<UserId>,
    hides_start: bool,
}

/// What spectators may not see yet, because the bot that is to move could be one of them.
#[derive(Clone, Copy)]
pub enum Withheld {
    Nothing,
    LastTurn,
    /// The first board. The game's usual one is shown in its place.
    Start,
}

/// A turn, with the position after it as the viewer may see it.
#[derive(Serialize, ToSchema)]
pub struct Frame {
    /// The turn's number, from 0.
    #[serde(rename = "turn")]
    pub number: u32,
    #[serde(flatten)]
    pub turn: Turn,
    /// In a scripted game: what chance did after the move. Left out if nothing, and while the game hides it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chance: Vec<Value>,
    pub picture: Value,
}

/// A person's decision, as the steps that make up its moves.
#[derive(Serialize, ToSchema)]
pub struct Choices {
    pub turn: u32,
    pub dice: Option<Dice>,
    /// A move starts at the first.
    pub stages: Vec<Stage>,
    /// The legal moves, in a scripted game. There a stage's steps are what is clicked: `[x, y]`,
    /// `[x, y, width, height]` or a button's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<Move>>,
    /// The index of the move that `typed` names, if that was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed: Option<usize>,
}

impl View {
    pub fn new(stored: Match, turns: Option<Vec<Turn>>, user_id: Option<UserId>) -> Self {
        Self { stored, turns, user_id, hides_start: false }
    }

    pub(super) fn withholding(mut self, withheld: Withheld) -> Self {
        match (withheld, self.seat(), &mut self.turns) {
            (Withheld::LastTurn, None, Some(turns)) => _ = turns.pop(),
            (Withheld::Start, None, _) => self.hides_start = true,
            _ => {}
        }
        self
    }

    /// The record with its seed and its secret options, for work that stays in the server.
    pub(super) fn whole_record(stored: Match, turns: Vec<Turn>) -> Record {
        let (options, dice_seed) = (stored.header.options.clone(), Some(stored.seed.to_hex()));
        Record { options, dice_seed, ..Self::new(stored, Some(turns), None).record() }
    }

    pub fn has_ended(&self) -> bool {
        self.stored.has_ended()
    }

    /// The viewer's own seat, if they play.
    pub fn seat(&self) -> Option<Seat> {
        Seat::BOTH.into_iter().find(|&seat| self.user_id.is_some() && self.stored.user(seat) == self.user_id)
    }

    pub fn perspective(&self) -> Perspective {
        let stored = &self.stored;
        let has_secrets = stored.setup().options_for(Perspective::Spectator) != stored.header.options;
        if stored.has_ended() && !(has_secrets && stored.is_in_running_event()) {
            return Perspective::All;
        }
        self.seat().map_or(Perspective::Spectator, Perspective::Person)
    }

    /// In a match against the duty bot, the level that it plays at.
    pub fn duty_level(&self) -> Option<u32> {
        self.stored.header.duty_level
    }

    /// The names of the secret options that are set, and that this viewer is not shown.
    pub fn hidden_options(&self) -> Vec<String> {
        self.stored.setup().options_hidden_from(self.perspective())
    }

    /// The points that the viewer's opponent gets if the viewer resigns now.
    pub fn cost_of_resigning(&self) -> Option<f64> {
        let (own, turns) = (self.seat()?, self.turns.as_ref().filter(|_| !self.stored.has_ended())?);
        Some(replay_of(&self.stored, turns).ok()?.conceded(own, Reason::Resignation).points[own.other().index()])
    }

    fn hides_moves(&self) -> bool {
        !self.stored.game.info().watchable && !self.stored.has_ended()
    }

    fn shown(&self, turn: &Turn) -> Option<Turn> {
        match self.seat() {
            _ if !self.hides_moves() => Some(turn.clone()),
            // That a turn was forced, or how long it took, would tell of the moves that its seat had.
            own if self.stored.game.script().is_some() && own != Some(turn.seat) => {
                Some(Turn { chosen: None, by: By::Player, latency_ms: None, fault: None, waited_ms: 0, ..turn.clone() })
            }
            Some(seat) => Some(Turn { chosen: turn.chosen.clone().filter(|_| turn.seat == seat), ..turn.clone() }),
            None => None,
        }
    }

    pub fn record(&self) -> Record {
        let (stored, header) = (&self.stored, &self.stored.header);
        Record {
            format: FORMAT,
            id: stored.uuid,
            game: stored.game,
            script: stored.game.script().cloned(),
            options: stored.setup().options_for(self.perspective()),
            players: header.players.clone(),
            placeholders: [stored.removed_a, stored.removed_b].map(|id| id.map(BotId::placeholder)),
            status: stored.status,
            seats: header.seats,
            rated: stored.rated,
            tournament: stored.tournament_uuid,
            contest: stored.contest_uuid,
            created_at: stored.created_at,
            start: header.start.clone().filter(|_| !self.hides_moves() && !self.hides_start),
            settings: header.settings,
            dice_commit: stored.seed.commitment(),
            // Without its secret options, the seed would replay a different match.
            dice_seed: (self.perspective() == Perspective::All).then(|| stored.seed.to_hex()),
            result: stored.result.clone().map(|result| result.0),
            turns: self.turns.as_ref().map(|turns| turns.iter().filter_map(|turn| self.shown(turn)).collect()),
            chance: self.chance_events(),
        }
    }

    fn chance_events(&self) -> Option<Vec<ChanceEvent>> {
        let game = self.stored.game;
        let has_any = game.info().script.is_some_and(|script| script.may_have_chance);
        let turns = self.turns.as_ref().filter(|_| has_any && !self.hides_moves() && !self.hides_start)?;
        for_turns(game, turns.len(), || self.replay().ok()?.chance_events(turns))
    }

    /// The viewer's own decision, if the match stands at one. A turn with one move or none plays itself.
    pub fn choices(&self, typed: Option<&str>) -> Result<Option<Choices>> {
        let (Some(own), Some(turns), false) = (self.seat(), &self.turns, self.stored.has_ended()) else {
            return Ok(None);
        };
        let replay = replay_of(&self.stored, turns)?;
        let decision = replay.decision().filter(|(seat, decision)| *seat == own && decision.moves.len() > 1);
        let Some((_, decision)) = decision else { return Ok(None) };
        let index_of = |text: &str| {
            let refusal = |cause| Error::invalid("typed", format!("{} {cause}", excerpt(text, 40)));
            let named = decision.position.read_move(text.trim()).map_err(refusal)?;
            decision.moves.iter().position(|legal| *legal == named).ok_or_else(|| refusal("is not legal"))
        };
        Ok(Some(Choices {
            typed: typed.map(index_of).transpose()?,
            turn: decision.turn,
            dice: decision.position.dice(),
            stages: decision.position.stages(),
            steps: self.stored.game.script().map(|_| decision.moves.to_vec()),
        }))
    }

    /// The match before its first turn, to be moved on by `frames`.
    pub fn replay(&self) -> Result<Replay> {
        replay_of(&self.stored, &[])
    }

    fn picture(&self, replay: &Replay) -> Value {
        replay.position().picture(self.perspective())
    }

    /// The position before the first turn.
    fn start_picture(&self) -> Result<Value> {
        let mut shown = self.stored.clone();
        shown.header.start.take_if(|_| self.hides_start);
        Ok(self.picture(&replay_of(&shown, &[])?))
    }

    /// The frames from the turn that `replay` has reached, which it is moved past.
    pub fn frames(&self, replay: &mut Replay) -> Result<Vec<Frame>> {
        let turns =
            self.turns.as_deref().and_then(|turns| turns.get(replay.turns_played() as usize..)).unwrap_or_default();
        let frame = |(turn, shown): (&Turn, Turn)| {
            let number = replay.turns_played();
            replay.apply(turn).map_err(Error::Damaged)?;
            let chance = if self.hides_moves() { Vec::new() } else { replay.latest_outcomes().to_vec() };
            Ok(Frame { number, turn: shown, chance, picture: self.picture(replay) })
        };
        // Drawing a turn costs about as much again as playing it.
        let shown = turns.iter().map_while(|turn| Some((turn, self.shown(turn)?)));
        for_turns(self.stored.game, 2 * turns.len(), || shown.map(frame).collect())
    }

    /// The position before the first turn, and every frame.
    pub fn timeline(&self) -> Result<(Value, Vec<Frame>)> {
        match self.replay() {
            // The script failed before the first turn, for which the match is cancelled.
            Err(_) if self.stored.game.script().is_some() => Ok((json!({"text": ""}), Vec::new())),
            replay => Ok((self.start_picture()?, self.frames(&mut replay?)?)),
        }
    }
}
