//! Starts the matches whose bots have room, fairly between organisers, and gives walkovers where a
//! bot will not play.

mod rotation;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rotation::{Rotation, room_by_organiser};

use super::ticker::Ticker;
use crate::protocol::Timestamp;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::matches::LONGEST_WAIT_TO_START_MS;
use crate::service::results::{MatchEnd, finish_matches};
use crate::service::tournaments::{Absence, next_match_of};
use crate::service::{App, Result, now};
use crate::store::{
    Change, Entry, Lock, Match, MeetingId, MeetingRow, NewMatch, QueueRow, Tournament, Transaction, UserId,
};

/// At most this many matches wait for a worker. The others get no row yet, so they cost nothing and can be reordered.
const BACKLOG: usize = 256;
/// Walkovers and single matches need a pass even while the backlog is full.
const LONGEST_GAP: Duration = Duration::from_millis(500);
const WALKOVERS_AT_ONCE: usize = 500;
const SINGLES_PER_PASS: i64 = 2_000;
/// A pass holds locks, and drawing a chess opening takes a search, so it stops making matches after this long.
const LONGEST_PASS: Duration = Duration::from_millis(40);

pub async fn run(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "schedule", Duration::from_millis(200)).woken_by(Change::Room, Duration::from_millis(10));
    let (mut rotation, mut has_failed) = (Rotation::default(), false);
    let mut last_pass = Instant::now();
    while ticker.next().await {
        if last_pass.elapsed() < LONGEST_GAP && has_enough_backlog(&app).await.unwrap_or(false) {
            continue;
        }
        last_pass = Instant::now();
        let outcome = schedule(&app, &mut rotation, has_failed).await;
        has_failed = outcome.is_err();
        ticker.report(outcome);
    }
}

/// While the workers have plenty to claim, a later pass can start more matches for the same cost.
async fn has_enough_backlog(app: &App) -> Result<bool> {
    Ok(app.store.read().await?.backlog(now()).await? > BACKLOG / 2)
}

/// A tournament and some of its meetings that have matches to start.
struct WaitingTournament {
    tournament: Tournament,
    /// By entrant.
    entries: HashMap<usize, Entry>,
    meetings: VecDeque<MeetingRow>,
    /// The first bot that was found unable to play for a lasting reason.
    held_up_by: Option<String>,
}

/// What one pass of the scheduler has decided so far.
struct SchedulerPass {
    capacity: Capacity,
    room: usize,
    room_by_organiser: HashMap<UserId, i64>,
    until: Instant,
    server_started: Timestamp,
    new: Vec<NewMatch>,
    /// The matches that will not be played, by their index in `new`.
    walkovers: Vec<(usize, Absence)>,
    /// The meetings that got a match, as they stand after it.
    started: BTreeMap<MeetingId, MeetingRow>,
}

async fn schedule(app: &App, rotation: &mut Rotation, has_failed: bool) -> Result<()> {
    let mut db = app.store.read().await?;
    let (loads, has_singles) = (db.tournament_loads().await?, db.has_unadmitted().await?);
    drop(db);
    let chosen = rotation.next_tournaments(&loads, has_failed);
    if chosen.is_empty() && !has_singles {
        return Ok(());
    }
    let mut tx = app.store.write_under(Lock::Starting).await?;
    let mut tournaments = Vec::new();
    for tournament in tx.lock_free_tournaments(chosen).await? {
        let meetings = rotation.next_meetings(&mut tx, tournament.id).await?;
        let entries = tx.entries_of(tournament.id, meetings.iter().flat_map(MeetingRow::entrants).collect()).await?;
        // It may have been cancelled since it was chosen, and its note then says why.
        if !meetings.is_empty() {
            tournaments.push(WaitingTournament { tournament, entries, meetings: meetings.into(), held_up_by: None });
        }
    }
    let singles = if has_singles { tx.unadmitted(SINGLES_PER_PASS).await? } else { Vec::new() };
    let single_matches = tx.matches_with_ids(singles.iter().map(|queued| queued.match_id).collect()).await?;
    let entrants = tournaments.iter().flat_map(|waiting| waiting.entries.values()).map(|entry| entry.bot_id);
    let bot_ids: BTreeSet<_> =
        single_matches.iter().flat_map(|stored| [stored.bot_a, stored.bot_b]).flatten().chain(entrants).collect();
    let bots = tx.bots_with_ids(bot_ids.into_iter().collect()).await?;
    let mut pass = SchedulerPass {
        capacity: Capacity::of(&mut tx, bots, now()).await?,
        room: BACKLOG.saturating_sub(tx.backlog(now()).await?),
        room_by_organiser: room_by_organiser(&loads),
        until: Instant::now() + LONGEST_PASS,
        server_started: app.started_at,
        new: Vec::new(),
        walkovers: Vec::new(),
        started: BTreeMap::new(),
    };

    let mut ends = pass.admit_singles(&mut tx, single_matches.into_iter().zip(singles).collect()).await?;
    pass.share_out(&mut tx, &mut tournaments).await?;
    let started = pass.started;
    let note_starts = |meeting: &mut MeetingRow| {
        (meeting.started, meeting.replays) = (started[&meeting.id].started, started[&meeting.id].replays.clone());
    };
    tx.update_meetings(started.keys().copied().collect(), note_starts).await?;
    let ids = tx.insert_matches(&pass.new, now()).await?;
    let absent: HashMap<_, _> = pass.walkovers.into_iter().map(|(index, absent)| (ids[index], absent)).collect();
    for stored in tx.matches_with_ids(absent.keys().copied().collect()).await? {
        ends.push(MatchEnd { outcome: absent[&stored.id].outcome(stored.game), stored, progress: None });
    }
    finish_matches(&mut tx, None, ends).await?;
    for WaitingTournament { tournament, held_up_by, .. } in tournaments
        .into_iter()
        .filter(|waiting| waiting.meetings.is_empty() && waiting.held_up_by != waiting.tournament.note)
    {
        tx.update_tournament(&Tournament { note: held_up_by, ..tournament }).await?;
    }
    Ok(tx.commit().await?)
}

impl SchedulerPass {
    /// Admits the single matches that have room now, and gives those that are to be cancelled.
    async fn admit_singles(&mut self, tx: &mut Transaction, singles: Vec<(Match, QueueRow)>) -> Result<Vec<MatchEnd>> {
        let (mut admitted, mut ends) = (Vec::new(), Vec::new());
        for (stored, queued) in singles {
            let seats: Vec<_> = [(stored.bot_a, queued.budget_a), (stored.bot_b, queued.budget_b)]
                .into_iter()
                .filter_map(|(bot, budget)| Some((bot?, budget)))
                .collect();
            if self.capacity.book(&seats) {
                admitted.push(stored.id);
            } else if stored.created_at.plus_ms(LONGEST_WAIT_TO_START_MS) < now() {
                ends.push(MatchEnd { stored, outcome: None, progress: None });
            }
        }
        tx.lock_matches(ends.iter().map(|end| end.stored.id).chain(admitted.clone())).await?;
        tx.admit(admitted, now()).await?;
        Ok(ends)
    }

    /// Organisers take turns, and within each their tournaments do, one match at a time.
    async fn share_out(&mut self, tx: &mut Transaction, tournaments: &mut [WaitingTournament]) -> Result<()> {
        fastrand::shuffle(tournaments);
        let mut by_owner: HashMap<UserId, VecDeque<&mut WaitingTournament>> = HashMap::new();
        tournaments
            .iter_mut()
            .for_each(|waiting| by_owner.entry(waiting.tournament.owner_id).or_default().push_back(waiting));
        let mut organisers: VecDeque<_> = by_owner.into_values().collect();
        while let Some(mut own) = organisers.pop_front() {
            let Some(waiting) = own.pop_front() else { continue };
            if self.start_one(tx, waiting).await? {
                own.push_back(waiting);
            }
            organisers.push_back(own);
        }
        Ok(())
    }

    /// Says whether the tournament got a match. Meetings that cannot have one now are dropped for this pass.
    async fn start_one(&mut self, tx: &mut Transaction, waiting: &mut WaitingTournament) -> Result<bool> {
        let owner_id = waiting.tournament.owner_id;
        if self.room_by_organiser.get(&owner_id).is_none_or(|&room| room <= 0) {
            return Ok(false);
        }
        while self.new.is_empty() || (self.until > Instant::now() && self.walkovers.len() < WALKOVERS_AT_ONCE) {
            let Some(mut meeting) = waiting.meetings.pop_front() else { break };
            let Some(second) = meeting.entrant_b else { continue };
            let swapped = meeting.next_is_swapped();
            let seated = if swapped { [second, meeting.entrant_a] } else { [meeting.entrant_a, second] }
                .map(|entrant| &waiting.entries[&entrant]);
            let seats = seated.map(|entry| (entry.bot_id, entry.budget));
            let absent = Absence::of(&waiting.tournament, &meeting, seated, &self.capacity, self.server_started);
            if absent.is_none() && (self.room == 0 || !self.capacity.book(&seats)) {
                let lasting = seated
                    .iter()
                    .zip(self.capacity.obstacles(&seats))
                    .find_map(|(entry, obstacle)| Some((entry, obstacle.filter(|&found| found != Obstacle::Busy)?)));
                waiting.held_up_by = waiting
                    .held_up_by
                    .take()
                    .or_else(|| lasting.map(|(entry, obstacle)| format!("{} {obstacle}", entry.bot)));
                continue;
            }
            match absent {
                Some(absent) => self.walkovers.push((self.new.len(), absent)),
                None => self.room -= 1,
            }
            let new = next_match_of(tx, &waiting.tournament, &meeting, seated, &self.capacity).await?;
            self.new.push(NewMatch { swapped, rated: new.rated && absent.is_none(), ..new });
            meeting.start_next();
            self.started.insert(meeting.id, meeting.clone());
            self.room_by_organiser.entry(owner_id).and_modify(|room| *room -= 1);
            if meeting.started < meeting.planned {
                waiting.meetings.push_back(meeting);
            }
            return Ok(true);
        }
        Ok(false)
    }
}
