//! Meetings: two entrants' matches in one round, with their running score.

use serde::{Deserialize, Serialize};

use super::conn::row;
use super::sql::{cells, list, rows, sql};
use super::{Change, Conn, Json, Result};
use crate::pairing::Meeting;

/// Pairs are for the meeting's first and second entrant.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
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

row! {
    #[derive(Clone)]
    pub struct MeetingRow {
        pub id: i64,
        pub tournament_id: i64,
        pub round: u32,
        pub entrant_a: usize,
        /// `None` in a bye.
        pub entrant_b: Option<usize>,
        pub planned: u32,
        pub started: u32,
        pub finished: u32,
        /// Of `finished`, those that were cancelled because neither side could play.
        pub unplayed: u32,
        pub score: Json<Score>,
    }
}

impl MeetingRow {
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
    pub async fn insert_meetings(&mut self, tournament_id: i64, meetings: &[Meeting]) -> Result<()> {
        self.announce(Change::Room);
        let values = rows(meetings.iter().map(|new| {
            let score = Score {
                wins: new.wins,
                draws: new.draws,
                points: new.points,
                walkovers: new.walkovers,
                ..Score::default()
            };
            cells![
                tournament_id,
                new.round,
                new.first,
                new.second,
                new.planned,
                new.finished,
                new.finished,
                Json(score)
            ]
        }));
        self.run(sql!("INSERT INTO meetings (tournament_id, round, entrant_a, entrant_b, planned, started, finished, score) VALUES ?", values)).await.map(drop)
    }

    /// The meetings must have been read in this transaction.
    pub async fn update_meetings(&mut self, meetings: &[MeetingRow]) -> Result<()> {
        if meetings.iter().any(|meeting| meeting.finished >= meeting.planned) {
            self.announce(Change::Rounds);
        }
        let values = rows(
            meetings
                .iter()
                .map(|each| cells![each.id, each.planned, each.started, each.finished, each.unplayed, each.score]),
        );
        let update = "WITH v (id, planned, started, finished, unplayed, score) AS (VALUES ?)
                      UPDATE meetings SET planned = v.planned, started = v.started, finished = v.finished, unplayed = v.unplayed,
                      score = v.score FROM v WHERE meetings.id = v.id";
        self.run(sql!(update, values)).await.map(drop)
    }

    /// Drops from a tournament's plan whatever has not started.
    pub async fn cut_meetings_short(&mut self, tournament_id: i64) -> Result<()> {
        self.run(sql!(
            "UPDATE meetings SET planned = started WHERE tournament_id = ? AND started < planned",
            tournament_id
        ))
        .await
        .map(drop)
    }

    /// In the order in which they were paired.
    pub async fn meetings(&mut self, tournament_id: i64) -> Result<Vec<MeetingRow>> {
        self.all(sql!("SELECT * FROM meetings WHERE tournament_id = ? ORDER BY id", tournament_id)).await
    }

    pub async fn meetings_with_ids(&mut self, ids: Vec<i64>) -> Result<Vec<MeetingRow>> {
        self.all(sql!("SELECT * FROM meetings WHERE id IN ?", list(ids))).await
    }

    pub async fn meetings_to_start(&mut self) -> Result<Vec<MeetingRow>> {
        self.all(sql!("SELECT * FROM meetings WHERE started < planned ORDER BY id")).await
    }

    /// Whether a match waits to be started, in a tournament or on its own.
    pub async fn has_matches_to_start(&mut self) -> Result<bool> {
        self.one(sql!("SELECT count(*) FROM games WHERE EXISTS (SELECT 1 FROM meetings WHERE started < planned) OR EXISTS (SELECT 1 FROM queue WHERE admitted = 0)")).await
    }

    pub async fn has_unfinished_meetings(&mut self, tournament_id: i64) -> Result<bool> {
        let unfinished: Option<i64> = self
            .first(sql!(
                "SELECT id FROM meetings WHERE tournament_id = ? AND finished < planned LIMIT 1",
                tournament_id
            ))
            .await?;
        Ok(unfinished.is_some())
    }

    /// Planned and finished matches.
    pub async fn match_counts(&mut self, tournament_id: i64) -> Result<(u64, u64)> {
        let query = "SELECT CAST(coalesce(sum(planned - unplayed), 0) AS BIGINT), CAST(coalesce(sum(finished - unplayed), 0) AS BIGINT) FROM meetings WHERE tournament_id = ?";
        self.one(sql!(query, tournament_id)).await
    }
}
