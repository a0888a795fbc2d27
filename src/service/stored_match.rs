//! Rebuilds a match from what is stored of it.

use super::{Error, Result};
use crate::game::script::for_turns;
use crate::game::{Outcome, Reason, Seat};
use crate::protocol::{Replay, Status, Turn};
use crate::store::{Conn, Match, PackedTurns};

fn damaged(stored: &Match, cause: impl std::fmt::Display) -> Error {
    Error::Damaged(format!("match {} cannot be replayed: {cause}", stored.uuid))
}

/// For playing on, which takes every turn.
pub fn unpack(stored: &Match, packed: &PackedTurns) -> Result<Vec<Turn>> {
    if stored.is_damaged() {
        return Err(damaged(stored, "its stored header or seed is damaged"));
    }
    packed.turns().map_err(|_| damaged(stored, "its stored turns are damaged"))
}

/// For showing a match. `None` if its turns are no longer kept, or if they are damaged and it has a result.
/// A damaged match without a result is shown as one in which nobody has moved.
pub fn turns_to_show(stored: &Match, packed: Option<&PackedTurns>) -> Option<Vec<Turn>> {
    let turns =
        unpack(stored, packed?).inspect_err(|error| tracing::warn!(%error, "a match is shown without its turns"));
    turns.ok().or_else(|| (stored.status != Status::Finished).then(Vec::new))
}

pub async fn turns_of(db: &mut Conn, stored: &Match) -> Result<Option<Vec<Turn>>> {
    Ok(turns_to_show(stored, db.turns_of(vec![stored.id]).await?.get(&stored.id)))
}

/// The result if `loser` gives the match up now. A damaged match can be given up too, at the game's worst loss.
pub async fn conceded(db: &mut Conn, stored: &Match, loser: Seat, reason: Reason) -> Result<Outcome> {
    let replay = turns_of(db, stored).await?.and_then(|turns| replay_of(stored, &turns).ok());
    Ok(match replay {
        Some(replay) => replay.conceded(loser, reason),
        None => stored.game.worst_loss(loser, reason),
    })
}

/// The match as it stands after `turns`.
pub fn replay_of(stored: &Match, turns: &[Turn]) -> Result<Replay> {
    let replayed = for_turns(stored.game, turns.len(), || {
        Replay::new(stored.uuid, stored.setup(), stored.header.settings, stored.seed)
            .and_then(|mut replay| turns.iter().try_for_each(|turn| replay.apply(turn)).map(|()| replay))
    });
    replayed.map_err(|cause| damaged(stored, cause))
}
