//! Meetings: two entrants' matches in one round, with their running score.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::columns::Integer;
use super::sql::{list, rows, sql, values};
use super::{Change, Conn, Json, MatchId, MeetingId, Result, TournamentCounts, TournamentId, Transaction, Window};
use crate::pairing::Meeting;

/// Each array has the figure of the meeting's first entrant, then that of its second.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Score {
    pub wins: [u32; 2],
    pub draws: u32,
    pub points: [f64; 2],
    /// Of `wins`, those without play.
    pub walkovers: [u32; 2],
    pub faults: [u32; 2],
    pub forfeits: [u32; 2],
    /// Matches that analysis has been through.
    pub judged: u32,
    /// Over those, of the first entrant's luck-adjusted score less ½.
    pub adjusted_sum: f64,
    pub adjusted_squares: f64,
}

impl Score {
    /// Adds one match's score.
    pub fn add(&mut self, other: &Self) {
        self.combine(other, |sum, count| sum + count, |sum, points| sum + points);
    }

    /// Takes one match's score out again. What its luck added is not known, so the sums of luck start afresh.
    pub fn remove(&mut self, other: &Self) {
        // Rounded, so that a script's fractions leave no trace that would decide a tie.
        self.combine(other, u32::saturating_sub, |sum, points| ((sum - points) * 1e9).round() / 1e9 + 0.0);
        (self.judged, self.adjusted_sum, self.adjusted_squares) = (0, 0.0, 0.0);
    }

    fn combine(&mut self, other: &Self, counts: fn(u32, u32) -> u32, points: fn(f64, f64) -> f64) {
        self.draws = counts(self.draws, other.draws);
        for side in 0..2 {
            self.points[side] = points(self.points[side], other.points[side]);
            self.wins[side] = counts(self.wins[side], other.wins[side]);
            self.walkovers[side] = counts(self.walkovers[side], other.walkovers[side]);
            self.faults[side] = counts(self.faults[side], other.faults[side]);
            self.forfeits[side] = counts(self.forfeits[side], other.forfeits[side]);
        }
    }
}

/// A match that is to be played again, from the same seats.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OrderedReplay {
    pub original: MatchId,
    pub swapped: bool,
}

#[derive(Clone, FromRow)]
pub struct MeetingRow {
    pub id: MeetingId,
    pub tournament_id: TournamentId,
    #[sqlx(try_from = "Integer")]
    pub round: u32,
    #[sqlx(try_from = "Integer")]
    pub entrant_a: usize,
    /// `None` in a bye.
    #[sqlx(try_from = "Integer")]
    pub entrant_b: Option<usize>,
    #[sqlx(try_from = "Integer")]
    pub planned: u32,
    #[sqlx(try_from = "Integer")]
    pub started: u32,
    #[sqlx(try_from = "Integer")]
    pub finished: u32,
    /// Of `finished`, those that were cancelled because neither side could play, or were ruled void.
    #[sqlx(try_from = "Integer")]
    pub unplayed: u32,
    pub score: Json<Score>,
    /// These start before its other matches. Their originals are in none of its counts.
    pub replays: Option<Json<Vec<OrderedReplay>>>,
}

impl MeetingRow {
    pub fn next_replay(&self) -> Option<OrderedReplay> {
        self.replays.as_ref()?.last().copied()
    }

    /// Whether its second entrant has seat 0 in its next match.
    pub fn next_is_swapped(&self) -> bool {
        self.next_replay().map_or(self.started % 2 == 1, |replay| replay.swapped)
    }

    /// Counts its next match as started.
    pub fn start_next(&mut self) {
        self.started += 1;
        self.replays.iter_mut().for_each(|replays| _ = replays.0.pop());
    }

    pub fn entrants(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::once(self.entrant_a).chain(self.entrant_b)
    }

    /// Every pair plays two matches before any plays more, so that a live table is balanced.
    pub fn place_in_line(&self) -> (u32, MeetingId) {
        (self.started / 2, self.id)
    }

    pub fn meeting(&self) -> Meeting {
        let Score { wins, draws, points, walkovers, .. } = *self.score;
        Meeting {
            round: self.round,
            first: self.entrant_a,
            second: self.entrant_b,
            planned: self.planned,
            finished: self.finished,
            wins,
            draws,
            points,
            walkovers,
        }
    }
}

impl Conn {
    /// In the order in which they were paired.
    pub async fn meetings(&mut self, tournament_id: TournamentId) -> Result<Vec<MeetingRow>> {
        self.all(sql!("SELECT * FROM meetings WHERE tournament_id = ? ORDER BY id", tournament_id)).await
    }

    pub async fn meetings_with_ids(&mut self, ids: Vec<MeetingId>) -> Result<Vec<MeetingRow>> {
        self.all(sql!("SELECT * FROM meetings WHERE id IN ?", list(ids))).await
    }

    /// Byes, and those in which a match has ended.
    pub async fn meetings_with_results(&mut self, tournament_id: TournamentId) -> Result<Vec<MeetingRow>> {
        let query =
            "SELECT * FROM meetings WHERE tournament_id = ? AND (finished > 0 OR entrant_b IS NULL) ORDER BY id";
        self.all(sql!(query, tournament_id)).await
    }

    pub async fn page_of_meetings(
        &mut self,
        id: TournamentId,
        window: Window,
        newest_first: bool,
    ) -> Result<Vec<MeetingRow>> {
        let range = if newest_first {
            sql!("id < ? ORDER BY id DESC", window.below())
        } else {
            sql!("id > ? ORDER BY id", window.above())
        };
        self.all(
            sql!("SELECT * FROM meetings WHERE tournament_id = ? AND", id)
                .and(range)
                .and(sql!("LIMIT ?", window.limit)),
        )
        .await
    }

    /// The next meetings that have a match to start, after this `place_in_line`.
    pub async fn meetings_to_start(
        &mut self,
        id: TournamentId,
        (pairs_started, after): (u32, MeetingId),
        most: usize,
    ) -> Result<Vec<MeetingRow>> {
        let waiting = "SELECT * FROM meetings WHERE tournament_id = ? AND started < planned";
        let query = format!(
            "SELECT * FROM ({waiting} AND started / 2 = ? AND id > ? ORDER BY id LIMIT ?) same
             UNION ALL SELECT * FROM ({waiting} AND started / 2 > ? ORDER BY started / 2, id LIMIT ?) later LIMIT ?"
        );
        let mut found: Vec<MeetingRow> =
            self.all(sql!(query, id, pairs_started, after, most, id, pairs_started, most, most)).await?;
        found.sort_by_key(MeetingRow::place_in_line);
        Ok(found)
    }
}

impl Transaction {
    /// The tournament must be locked.
    pub async fn insert_meetings(&mut self, tournament_id: TournamentId, meetings: &[Meeting]) -> Result<()> {
        self.announce(Change::Room);
        let values = rows(meetings.iter().map(|new| {
            let Meeting { wins, draws, points, walkovers, .. } = *new;
            let score = Some(Score { wins, draws, points, walkovers, ..Score::default() });
            // A large round robin is stored several times as fast without its thousands of empty scores.
            let score = score.filter(|score| *score != Score::default()).map(Json);
            values![new.round, new.first, new.second, new.planned, new.finished, score]
        }));
        let insert = "WITH v (round, entrant_a, entrant_b, planned, finished, score) AS (VALUES ?)
                      INSERT INTO meetings (tournament_id, round, entrant_a, entrant_b, planned, started, finished, score)
                      SELECT ?, round, entrant_a, entrant_b, planned, finished, finished, coalesce(score, '{}') FROM v";
        self.run(sql!(insert, values, tournament_id)).await?;
        let sum = |count: fn(&Meeting) -> u32| meetings.iter().map(|meeting| i64::from(count(meeting))).sum();
        let added = TournamentCounts {
            meetings: meetings.len() as i64,
            planned: sum(|meeting| meeting.planned),
            started: sum(|meeting| meeting.finished),
            finished: sum(|meeting| meeting.finished),
            ..TournamentCounts::default()
        };
        self.add_to_counts([(tournament_id, added)].into()).await
    }

    /// Locks these meetings, lets `change` alter each, and stores them with their tournaments' counts.
    pub async fn update_meetings(
        &mut self,
        ids: BTreeSet<MeetingId>,
        mut change: impl FnMut(&mut MeetingRow),
    ) -> Result<()> {
        let mut meetings: Vec<MeetingRow> =
            self.all(sql!("SELECT * FROM meetings WHERE id IN ? ORDER BY id {for update}", list(ids))).await?;
        let mut added = BTreeMap::<TournamentId, TournamentCounts>::new();
        for meeting in &mut meetings {
            let (before, added) = (meeting.clone(), added.entry(meeting.tournament_id).or_default());
            change(meeting);
            let growth = |count: fn(&MeetingRow) -> u32| i64::from(count(meeting)) - i64::from(count(&before));
            added.planned += growth(|meeting| meeting.planned);
            added.started += growth(|meeting| meeting.started);
            added.finished += growth(|meeting| meeting.finished);
            added.unplayed += growth(|meeting| meeting.unplayed);
        }
        let values = rows(meetings.iter().map(|each| {
            values![each.id, each.planned, each.started, each.finished, each.unplayed, each.score, each.replays]
        }));
        let update = "WITH v (id, planned, started, finished, unplayed, score, replays) AS (VALUES ?)
                      UPDATE meetings SET planned = v.planned, started = v.started, finished = v.finished, unplayed = v.unplayed,
                      score = v.score, replays = v.replays FROM v WHERE meetings.id = v.id";
        self.run(sql!(update, values)).await?;
        self.add_to_counts(added).await
    }

    /// Drops from a tournament's plan whatever has not started. The tournament must be locked.
    pub async fn cut_meetings_short(&mut self, tournament_id: TournamentId) -> Result<()> {
        // Only meetings that have begun can be locked by a tally.
        let lock = "SELECT 1 FROM meetings WHERE tournament_id = ? AND started < planned AND started > 0 ORDER BY id {for update}";
        self.lock(sql!(lock, tournament_id)).await?;
        let update = "UPDATE meetings SET planned = started WHERE tournament_id = ? AND started < planned";
        self.run(sql!(update, tournament_id)).await?;
        let update = "UPDATE tournament_counts SET planned = started, changes = changes + 1 WHERE tournament_id = ?";
        self.run(sql!(update, tournament_id)).await.map(drop)
    }
}
