//! Plays a match from start to end without storing it, for local commands and for trying code on the site.

use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::{OpenTurn, Played, Referee, Step};
use crate::game::{RulesError, Seed, Setup};
use crate::platform::PlatformError;
use crate::player::Player;
use crate::protocol::{FORMAT, Record, Replay, Settings, Status, Turn};

/// How many times in a row a turn is put off after a failure of the platform before the match fails.
const MOST_PLATFORM_ERRORS: u32 = 120;

pub struct Terms {
    /// Bots see it in their requests.
    pub id: Uuid,
    pub setup: Setup,
    pub settings: Settings,
    pub seed: Seed,
    /// A match that has not ended by then is cancelled.
    pub until: Option<Instant>,
}

pub struct PlayedOut {
    pub record: Record,
    /// Why the match was cancelled, if the game's script failed.
    pub broken: Option<RulesError>,
}

/// `names` and `players` are by seat. `on_turn` gives each turn as the record is to hold it.
pub async fn play_out(
    Terms { id, setup, settings, seed, until }: Terms,
    names: [String; 2],
    players: [&dyn Player; 2],
    mut on_turn: impl FnMut(Played) -> Turn,
) -> Result<PlayedOut, PlatformError> {
    let (created_at, setup) = (SystemTime::now().into(), setup.drawn(&seed));
    let start = Replay::new(id, setup.clone(), settings, seed).map_err(PlatformError)?;
    let mut referee = Referee::new(start.clone(), seed, OpenTurn::default());
    let (mut turns, mut platform_errors, mut broken) = (Vec::with_capacity(128), 0, None);
    let result = loop {
        let step = match until {
            Some(until) if until <= Instant::now() => break None,
            Some(until) => timeout_at(until, referee.step(players)).await,
            None => Ok(referee.step(players).await),
        };
        let Ok(step) = step else { break None };
        match step {
            Ok(Step::Played(played)) => {
                turns.push(on_turn(played));
                platform_errors = 0;
            }
            Ok(Step::Finished(outcome)) => break Some(outcome),
            Ok(Step::Broken(error)) => {
                broken = Some(error);
                break None;
            }
            Ok(Step::Resting { pause, .. }) => tokio::time::sleep(pause).await,
            Ok(Step::Waiting(_)) => return Err(PlatformError("a local player gave no answer".to_owned())),
            Err(error) if platform_errors == MOST_PLATFORM_ERRORS => return Err(error),
            Err(_) => {
                platform_errors += 1;
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    };
    players.iter().for_each(|player| player.end_match(id));
    let record = Record {
        placeholders: Default::default(),
        format: FORMAT,
        id,
        game: setup.game,
        script: setup.game.script().cloned(),
        options: setup.options,
        players: names,
        status: if result.is_some() { Status::Finished } else { Status::Cancelled },
        seats: players.map(Player::seat_info),
        rated: false,
        tournament: None,
        contest: None,
        created_at,
        start: setup.start,
        settings,
        dice_commit: seed.commitment(),
        dice_seed: Some(seed.to_hex()),
        result,
        chance: start.chance_events(&turns),
        turns: Some(turns),
    };
    Ok(PlayedOut { record, broken })
}
