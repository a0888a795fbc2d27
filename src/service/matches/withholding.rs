//! Keeps a bot from seeing its position as a spectator while its clock is not running.
//!
//! A polling bot decides when its clock starts. A bot at a URL can put its call off too, with a low
//! rate or a closed port. Either could otherwise read the position from the public record and think for free.

use super::view::{View, Withheld};
use crate::game::Seat;
use crate::protocol::SeatKind;
use crate::service::stored_match::{turns_of, turns_to_show};
use crate::service::{Result, replay_of};
use crate::store::{BotKind, Conn, Match, QueueRow, UserId};

/// The match with its turns, as far as the user may see them now.
pub(super) async fn view_of(db: &mut Conn, stored: Match, user_id: Option<UserId>) -> Result<View> {
    let queued = if stored.has_ended() { None } else { db.queue_rows(vec![stored.id]).await?.pop() };
    let Some(queued) = queued else {
        let turns = turns_of(db, &stored).await?;
        return Ok(View::new(stored, turns, user_id));
    };
    let withheld = withheld(db, &stored, &queued).await?;
    let turns = turns_to_show(&stored, Some(&queued.packed));
    Ok(View::new(stored, turns, user_id).withholding(withheld))
}

/// The matches without their turns, as the user may see them now.
pub(super) async fn listed(db: &mut Conn, matches: Vec<Match>, user_id: Option<UserId>) -> Result<Vec<View>> {
    let may_hide_start = |stored: &&Match| !stored.has_ended() && stored.header.start.is_some();
    let queue_rows = db.queue_rows(matches.iter().filter(may_hide_start).map(|stored| stored.id).collect()).await?;
    let mut views = Vec::new();
    for stored in matches {
        let withheld = match queue_rows.iter().find(|queued| queued.match_id == stored.id && queued.packed.is_empty()) {
            Some(queued) => withheld(db, &stored, queued).await?,
            None => Withheld::Nothing,
        };
        views.push(View::new(stored, None, user_id).withholding(withheld));
    }
    Ok(views)
}

async fn withheld(db: &mut Conn, stored: &Match, queued: &QueueRow) -> Result<Withheld> {
    let mover = match queued.mover {
        Some(mover) => mover,
        // No worker has stored the match yet. Without a start, it has nothing to withhold.
        None if stored.header.start.is_none() => return Ok(Withheld::Nothing),
        None => replay_of(stored, &[]).ok().and_then(|replay| replay.mover()).unwrap_or(Seat::FIRST),
    };
    let is_registered = stored.header.seats[mover.index()].kind == SeatKind::Bot;
    let Some(bot_id) = stored.bot(mover).filter(|_| is_registered && queued.fetch_delay_ms.is_none()) else {
        return Ok(Withheld::Nothing);
    };
    let is_competitive = stored.rated || stored.tournament_id.is_some() || stored.contest_id.is_some();
    let mut polls = async || Ok::<_, crate::store::Error>(db.bot(bot_id).await?.kind == BotKind::Polling);
    Ok(if queued.packed.is_empty() {
        // Outside a competition, whoever made the match may have chosen its start and expects to see it.
        if is_competitive && stored.header.start.is_some() && polls().await? {
            Withheld::Start
        } else {
            Withheld::Nothing
        }
    } else if is_competitive || polls().await? {
        Withheld::LastTurn
    } else {
        Withheld::Nothing
    })
}
