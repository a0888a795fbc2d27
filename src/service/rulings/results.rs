//! Rulings on results: voiding a match, and ordering matches to be played again.

use std::collections::HashSet;

use uuid::Uuid;

use crate::service::capacity::{Capacity, Obstacle};
use crate::service::results::score_of;
use crate::service::{Error, Result, now, unpack};
use crate::store::{
    BotId, Conn, Entry, Match, MatchId, MeetingRow, OrderedReplay, RulingAction, Tournament, Transaction,
};

const MOST_REPLAYS: usize = 10_000;

/// The match, and the last ruling on it.
async fn counted_match(db: &mut Conn, tournament: &Tournament, uuid: Uuid) -> Result<(Match, Option<RulingAction>)> {
    let Some(stored) = db.counted_matches(tournament.id, None, Some(uuid), 1).await?.pop() else {
        let is_own = db.match_with_uuid(uuid).await?.is_some_and(|stored| stored.tournament_id == Some(tournament.id));
        return Err(match is_own {
            true => Error::Conflict("match: it has not ended yet".to_owned()),
            false => Error::invalid("match", "this tournament has no such match"),
        });
    };
    match db.set_aside_among(vec![stored.id]).await?.remove(&stored.id) {
        Some(RulingAction::Replay) => Err(Error::Conflict("match: a replay has already taken its place".to_owned())),
        ruling => Ok((stored, ruling)),
    }
}

/// Why each of these entries cannot play now, for those that cannot. A replay would turn their results into walkovers.
async fn unable_to_play(db: &mut Conn, entries: &[Entry]) -> Result<Vec<(BotId, String)>> {
    let bots = db.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    let capacity = Capacity::of(db, bots, now()).await?;
    let cause = |entry: &Entry| match capacity.obstacle(entry.bot_id, entry.budget) {
        _ if entry.is_out() => Some(format!("{} is out of the tournament", entry.bot)),
        Some(obstacle @ (Obstacle::Gone | Obstacle::Paused | Obstacle::Offline)) => {
            Some(format!("{} {obstacle}", entry.bot))
        }
        _ => None,
    };
    Ok(entries.iter().filter_map(|entry| Some((entry.bot_id, cause(entry)?))).collect())
}

/// Takes these matches out of their meetings' scores, and lets `then` do what else each needs. If they are
/// `voided`, they are out of the score already.
async fn take_out(
    tx: &mut Transaction,
    matches: &[Match],
    voided: bool,
    then: fn(&mut MeetingRow, &Match),
) -> Result<Vec<MatchId>> {
    let ids: Vec<_> = matches.iter().map(|stored| stored.id).collect();
    let packed = tx.turns_of(ids.clone()).await?;
    let change = |meeting: &mut MeetingRow| {
        let meeting_id = Some(meeting.id);
        for stored in matches.iter().filter(|stored| stored.meeting_id == meeting_id) {
            if let Some(outcome) = stored.result.as_ref().filter(|_| !voided) {
                let turns = packed.get(&stored.id).and_then(|packed| unpack(stored, packed).ok()).unwrap_or_default();
                meeting.score.0.remove(&score_of(stored, outcome, &turns));
                meeting.unplayed += 1;
            }
            then(meeting, stored);
        }
    };
    tx.update_meetings(matches.iter().filter_map(|stored| stored.meeting_id).collect(), change).await?;
    Ok(ids)
}

/// The meeting is left as if the match had never started.
fn order_replay(meeting: &mut MeetingRow, original: &Match) {
    for count in [&mut meeting.started, &mut meeting.finished, &mut meeting.unplayed] {
        *count = count.saturating_sub(1);
    }
    meeting.replays.get_or_insert_default().0.push(OrderedReplay { original: original.id, swapped: original.swapped });
}

pub async fn void(tx: &mut Transaction, tournament: &Tournament, uuid: Uuid) -> Result<Vec<MatchId>> {
    let (stored, ruling) = counted_match(tx, tournament, uuid).await?;
    if ruling.is_some() || stored.result.is_none() {
        return Err(Error::Conflict("match: it already counts for neither side".to_owned()));
    }
    take_out(tx, &[stored], false, |_, _| {}).await
}

/// A match that is void or was cancelled can be replayed too.
pub async fn replay_match(
    tx: &mut Transaction,
    tournament: &Tournament,
    entries: &[Entry],
    uuid: Uuid,
) -> Result<Vec<MatchId>> {
    let (stored, ruling) = counted_match(tx, tournament, uuid).await?;
    let seated: Vec<_> =
        entries.iter().filter(|entry| [stored.bot_a, stored.bot_b].contains(&Some(entry.bot_id))).cloned().collect();
    if let Some((_, cause)) = unable_to_play(tx, &seated).await?.pop() {
        return Err(Error::Conflict(format!("match: it cannot be replayed while {cause}")));
    }
    take_out(tx, &[stored], ruling.is_some(), order_replay).await
}

/// All its ended matches that still count, except those against a bot that cannot play.
pub async fn replay_bot(
    tx: &mut Transaction,
    tournament: &Tournament,
    entries: &[Entry],
    entry: &Entry,
) -> Result<Vec<MatchId>> {
    let unable = unable_to_play(tx, entries).await?;
    if let Some((_, cause)) = unable.iter().find(|(bot_id, _)| *bot_id == entry.bot_id) {
        return Err(Error::Conflict(format!("bot: its matches cannot be replayed while {cause}")));
    }
    let mut matches = tx.counted_matches(tournament.id, Some(entry.bot_id), None, MOST_REPLAYS + 1).await?;
    if matches.len() > MOST_REPLAYS {
        return Err(Error::Conflict(format!(
            "bot: {} has more than the {MOST_REPLAYS} matches that one ruling can replay",
            entry.bot
        )));
    }
    let set_aside = tx.set_aside_among(matches.iter().map(|stored| stored.id).collect()).await?;
    let unable: HashSet<_> = unable.into_iter().map(|(bot_id, _)| Some(bot_id)).collect();
    matches.retain(|stored| {
        !set_aside.contains_key(&stored.id) && !unable.contains(&stored.bot_a) && !unable.contains(&stored.bot_b)
    });
    if matches.is_empty() {
        return Err(Error::Conflict(format!("bot: {} has no ended match that can be replayed", entry.bot)));
    }
    take_out(tx, &matches, false, order_replay).await
}
