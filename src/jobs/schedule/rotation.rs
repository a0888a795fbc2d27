//! Chooses what one pass of the scheduler looks at, so that a pass costs the same however much is planned.

use std::collections::HashMap;

use crate::service::Result;
use crate::store::{Conn, MeetingId, MeetingRow, TournamentId, TournamentLoad, UserId};

const TOURNAMENTS_PER_PASS: usize = 8;
const MEETINGS_PER_WINDOW: usize = 256;
/// The most matches that one organiser's tournaments may have under way, so that they cannot fill a worker.
const MOST_UNDER_WAY: i64 = 1_024;

/// Where the last passes left off. A restart forgets it, which only changes who goes first.
#[derive(Default)]
pub struct Rotation {
    passes: u64,
    by_tournament: HashMap<TournamentId, Visit>,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    pass: u64,
    /// The `place_in_line` after which the moving window begins.
    resume_after: (u32, MeetingId),
}

/// How many more matches each organiser may start.
pub fn room_by_organiser(loads: &[TournamentLoad]) -> HashMap<UserId, i64> {
    let mut room = HashMap::new();
    for load in loads {
        *room.entry(load.owner_id).or_insert(if load.owner_is_admin { i64::MAX } else { MOST_UNDER_WAY }) -=
            load.under_way;
    }
    room
}

impl Rotation {
    /// The tournaments for the next pass. Organisers take turns, and within each the tournament that has waited longest.
    /// After a pass has failed they come one at a time, so that a damaged one does not stop the others.
    pub fn next_tournaments(&mut self, loads: &[TournamentLoad], has_failed: bool) -> Vec<TournamentId> {
        self.passes += 1;
        let room = room_by_organiser(loads);
        let known = std::mem::take(&mut self.by_tournament);
        let (mut waiting, mut last_turn) = (Vec::new(), HashMap::<UserId, u64>::new());
        for load in loads.iter().filter(|load| load.to_start > 0) {
            let visit = known.get(&load.id).copied().unwrap_or_default();
            self.by_tournament.insert(load.id, visit);
            last_turn.entry(load.owner_id).and_modify(|pass| *pass = visit.pass.max(*pass)).or_insert(visit.pass);
            waiting.extend((room[&load.owner_id] > 0).then_some((visit.pass, load)));
        }
        waiting.sort_by_key(|(pass, load)| (*pass, load.id));
        let mut ahead = HashMap::<UserId, u32>::new();
        let rank = |(_, load): (u64, &TournamentLoad)| {
            let own_ahead = ahead.entry(load.owner_id).and_modify(|count| *count += 1).or_default();
            (*own_ahead, last_turn[&load.owner_id], load.id)
        };
        let mut ranked: Vec<_> = waiting.into_iter().map(rank).collect();
        ranked.sort_unstable();
        ranked.truncate(if has_failed { 1 } else { TOURNAMENTS_PER_PASS });
        ranked.iter().for_each(|(.., id)| self.by_tournament.entry(*id).or_default().pass = self.passes);
        ranked.into_iter().map(|(.., id)| id).collect()
    }

    /// The meetings at the head of a tournament's line. If there are more, a second window moves along the rest from
    /// pass to pass, since all of the first may be waiting for one bot.
    pub async fn next_meetings(&mut self, db: &mut Conn, id: TournamentId) -> Result<Vec<MeetingRow>> {
        let mut meetings = db.meetings_to_start(id, Default::default(), MEETINGS_PER_WINDOW).await?;
        if let Some(last) = meetings.get(MEETINGS_PER_WINDOW - 1) {
            let resume_after = &mut self.by_tournament.entry(id).or_default().resume_after;
            let further =
                db.meetings_to_start(id, last.place_in_line().max(*resume_after), MEETINGS_PER_WINDOW).await?;
            *resume_after = further.get(MEETINGS_PER_WINDOW - 1).map(MeetingRow::place_in_line).unwrap_or_default();
            meetings.extend(further);
        }
        Ok(meetings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(id: i64, owner: i64, under_way: i64) -> TournamentLoad {
        TournamentLoad { id: TournamentId(id), owner_id: UserId(owner), owner_is_admin: false, to_start: 1, under_way }
    }

    #[test]
    fn an_organiser_with_one_tournament_is_in_every_pass_and_every_other_tournament_has_its_turn() {
        let loads: Vec<_> = (1..=21).map(|id| load(id, 1, 0)).chain([load(22, 2, 0)]).collect();
        let mut rotation = Rotation::default();
        let passes: Vec<_> = (0..3).map(|_| rotation.next_tournaments(&loads, false)).collect();
        assert!(passes.iter().all(|pass| pass.len() == TOURNAMENTS_PER_PASS && pass.contains(&TournamentId(22))));
        assert!(loads.iter().all(|load| passes.concat().contains(&load.id)));
    }

    #[test]
    fn an_organiser_whose_tournaments_are_at_their_joint_limit_is_passed_over() {
        let loads = [load(1, 1, MOST_UNDER_WAY - 1), load(2, 1, 1), load(3, 2, MOST_UNDER_WAY - 1)];
        assert_eq!(Rotation::default().next_tournaments(&loads, false), [TournamentId(3)]);
    }
}
