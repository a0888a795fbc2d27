//! The bot's end of the protocol: answers requests for any game with a local player.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use uuid::Uuid;

use super::remote::LONGEST_WAKE;
use super::restore::{ParsedRequest, parse};
use super::{Answer, LocalPlayers, Player};
use crate::game::GameId;
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, Fault, Pick, Settings, Time};

pub struct ProtocolResponder {
    local: LocalPlayers,
    text: String,
    /// Made when a game is first asked for, since a scripted game may be loaded at any time.
    players: Mutex<HashMap<GameId, Arc<dyn Player>>>,
}

/// Why a request got no pick.
pub enum NoPick {
    /// The player failed.
    Fault(Fault),
    /// The request could not be put to the player.
    Other(String),
}

impl From<String> for NoPick {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

impl fmt::Display for NoPick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(fault) if fault.has_traceback() => f.write_str(&fault.in_full()),
            Self::Fault(fault) => fault.fmt(f),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

impl From<PlatformError> for NoPick {
    fn from(error: PlatformError) -> Self {
        Self::Other(error.0)
    }
}

/// As much of a request as it takes to pass it on to the right player.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "board")]
    _board: IgnoredAny,
    steps: Vec<IgnoredAny>,
    game: Option<GameId>,
    #[serde(default, rename = "match")]
    match_id: String,
    #[serde(default)]
    turn: u32,
    time: Option<Time>,
}

impl ProtocolResponder {
    pub async fn new(local: LocalPlayers, text: &str) -> Result<Self, String> {
        let (responder, mut causes) = (Self { local, text: text.to_owned(), players: Mutex::default() }, Vec::new());
        // The sample stands for the scripted games that are loaded later, whose engine has settings of its own.
        for game in GameId::all().map(Some).chain(std::iter::once_with(|| GameId::sample("pig"))).flatten() {
            match responder.player(game) {
                Ok(player) => return player.check_settings().await.map(|()| responder),
                Err(cause) => causes.push((game, cause)),
            }
        }
        causes.dedup_by(|(_, cause), (_, earlier)| cause == earlier);
        let kind = |game: &GameId| if game.is_built_in() { game.name() } else { "scripted games" };
        Err(match &causes[..] {
            [(_, cause)] => cause.clone(),
            _ => {
                causes.iter().map(|(game, cause)| format!("in {}, {cause}", kind(game))).collect::<Vec<_>>().join("; ")
            }
        })
    }

    /// The error says why it cannot play `game`.
    pub fn player(&self, game: GameId) -> Result<Arc<dyn Player>, String> {
        Ok(match self.players.lock().entry(game) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.local.player(game, &self.text)?.into()).clone(),
        })
    }

    /// Returns once the player is up, or has had a minute to come back.
    pub async fn wait_out_outage(&self, game: GameId) {
        if let Ok(player) = self.player(game) {
            player.wait_out_outage(game, LONGEST_WAKE).await;
        }
    }

    /// The pick for a request's body, or why there is none. What the bot prints goes to standard error.
    pub async fn answer(&self, body: &str) -> Result<Pick, NoPick> {
        let envelope: Envelope = parse(body.as_bytes())?;
        if envelope.steps.is_empty() {
            return Err("steps is empty, so there is nothing to choose".to_owned().into());
        }
        let game = match envelope.game {
            Some(game) => game,
            None => parse::<ParsedRequest>(body.as_bytes())?.game(),
        };
        let player = self.player(game)?;
        let request = BotRequest {
            match_id: envelope.match_id.parse().unwrap_or(Uuid::nil()),
            turn: envelope.turn,
            moves: envelope.steps.len(),
            body: body.to_owned().into(),
            seed: fastrand::u64(..),
        };
        let limit = envelope.time.map_or(Settings::usual(game).longest_decision(), Time::limit);
        let started = Instant::now();
        let time_left = || limit.saturating_sub(started.elapsed());
        let mut reply = player.respond(&request, limit).await?;
        if !matches!(reply.answer, Answer::Pick(_)) && player.wait_out_outage(game, time_left()).await {
            reply = player.respond(&request, time_left()).await?;
        }
        if let Some(log) = reply.log {
            // A failed write must not take the bot down, as `eprintln!` would.
            let _ = writeln!(std::io::stderr(), "{log}");
        }
        match reply.answer {
            Answer::Pick(pick) => Ok(pick),
            Answer::Fault(fault) | Answer::TryLater { fault, .. } => Err(NoPick::Fault(fault)),
            Answer::Pending => Err("the player gave no answer".to_owned().into()),
        }
    }
}
