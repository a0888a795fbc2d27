//! Makes the next match of a meeting between two entrants.

use crate::game::Setup;
use crate::service::capacity::Capacity;
use crate::service::matches::{Participant, new_match};
use crate::service::{Result, player_lookup};
use crate::store::{Conn, Entry, MeetingRow, NewMatch, Tournament};

/// Whether the meeting's next match is a replay, or a late entry's. It moves no rating, and the deadline does not stop it.
pub fn is_ordered_by_ruling(meeting: &MeetingRow, seated: [&Entry; 2]) -> bool {
    meeting.next_replay().is_some() || seated.iter().any(|entry| entry.late)
}

/// `capacity` must know both bots.
pub async fn next_match_of(
    db: &mut Conn,
    tournament: &Tournament,
    meeting: &MeetingRow,
    seated: [&Entry; 2],
    capacity: &Capacity,
) -> Result<NewMatch> {
    let rules = &tournament.rules;
    // Two matches in a row share an opening, so that each entrant plays it from both sides.
    let pairs_before = (meeting.round - 1) * rules.matches_per_pair.div_ceil(2) + meeting.started / 2;
    let start = match (pairs_before.checked_rem(rules.openings), meeting.next_replay()) {
        (Some(_), Some(replay)) => {
            db.matches_with_ids(vec![replay.original]).await?.pop().and_then(|original| original.header.start)
        }
        (Some(number), None) => Some(db.opening(tournament.id, number).await?),
        (None, _) => None,
    };
    let bot = |entry: &Entry| &capacity.usage(entry.bot_id).bot;
    let sides = seated.map(|entry| Participant::Bot {
        bot: bot(entry),
        version_id: entry.version_id,
        version: entry.version,
        budget: entry.budget,
    });
    Ok(NewMatch {
        rated: tournament.rated
            && !is_ordered_by_ruling(meeting, seated)
            && !seated.into_iter().map(bot).any(player_lookup::sees_hidden_information),
        tournament_id: Some(tournament.id),
        contest_id: tournament.contest_id,
        meeting_id: Some(meeting.id),
        ..new_match(Setup { game: tournament.game, options: rules.options.clone(), start }, rules.settings, sides)
    })
}
