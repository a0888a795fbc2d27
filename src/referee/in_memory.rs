//! Plays a match from start to end without storing it, for local commands and for trying code on the site.

use std::time::{Duration, SystemTime};

use uuid::Uuid;

use super::{OpenTurn, Played, Referee, Step};
use crate::game::{Outcome, Seed, Setup};
use crate::platform::PlatformError;
use crate::player::Player;
use crate::protocol::{FORMAT, Record, Replay, Settings, Status, Turn};

/// How many times in a row a turn is put off after a failure of the platform before the match fails.
const MOST_PLATFORM_ERRORS: u32 = 120;

/// `names` and `players` are by seat. `on_turn` gives each turn as the record is to hold it.
pub async fn play_out(
    setup: Setup,
    settings: Settings,
    seed: Seed,
    names: [String; 2],
    players: [&dyn Player; 2],
    mut on_turn: impl FnMut(Played) -> Turn,
) -> Result<(Record, Outcome), PlatformError> {
    let (id, created_at, setup) = (Uuid::now_v7(), SystemTime::now().into(), setup.drawn(&seed));
    let replay = Replay::new(id, setup.clone(), settings, seed).map_err(PlatformError)?;
    let mut referee = Referee::new(replay, seed, OpenTurn::default());
    let (mut turns, mut platform_errors) = (Vec::with_capacity(128), 0);
    let outcome = loop {
        match referee.step(players).await {
            Ok(Step::Played(played)) => {
                turns.push(on_turn(played));
                platform_errors = 0;
            }
            Ok(Step::Finished(outcome)) => break outcome,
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
        format: FORMAT,
        id,
        game: setup.game,
        options: setup.options,
        players: names,
        status: Status::Finished,
        seats: players.map(Player::seat_info),
        rated: false,
        tournament: None,
        created_at,
        start: setup.start,
        settings,
        dice_commit: seed.commitment(),
        dice_seed: Some(seed.to_hex()),
        result: Some(outcome.clone()),
        turns: Some(turns),
    };
    Ok((record, outcome))
}
