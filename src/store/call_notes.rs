//! What is kept beside the records for a bot's owner: its notes, what it printed, and the details of its faults.

use std::collections::BTreeSet;

use sqlx::FromRow;

use super::columns::Integer;
use super::sql::{rows, sql, values};
use super::{BotId, Conn, ContestId, Json, Match, MatchId, Result, Transaction};
use crate::protocol::{Fault, SeatKind, Timestamp};
use crate::referee::Played;

/// This many notes are kept, and this many faults besides, so that a talkative bot never pushes out its faults.
const KEPT_PER_BOT: i64 = 2_000;

#[derive(Clone, FromRow)]
pub struct CallNote {
    pub match_id: MatchId,
    #[sqlx(try_from = "Integer")]
    pub turn: u32,
    pub bot_id: BotId,
    pub note: Option<String>,
    pub log: Option<String>,
    pub fault: Option<Json<Fault>>,
    /// A fault in a contest's final or benchmarks, which is kept for appeals.
    #[sqlx(skip)]
    pub is_lasting: bool,
}

impl CallNote {
    /// What is worth keeping of a registered bot's turn.
    pub fn of(stored: &Match, played: &Played) -> Option<Self> {
        let seat = played.turn.seat;
        let is_kept = (played.note.is_some() || played.log.is_some() || played.fault.is_some())
            && stored.header.seats[seat.index()].kind == SeatKind::Bot;
        let bot_id = stored.bot(seat).filter(|_| is_kept)?;
        Some(Self {
            match_id: stored.id,
            turn: played.number,
            bot_id,
            note: played.note.clone(),
            log: played.log.clone(),
            fault: played.fault.clone().map(Json),
            is_lasting: played.fault.is_some() && stored.contest_id.is_some() && stored.tournament_id.is_some(),
        })
    }
}

impl Conn {
    pub async fn call_notes(&mut self, bot_id: BotId, match_id: MatchId) -> Result<Vec<CallNote>> {
        let of = |table| {
            format!(
                "SELECT match_id, turn, bot_id, note, log, fault FROM {table} WHERE match_id = ? AND bot_id + 0 = ?"
            )
        };
        let query = format!("{} UNION ALL {} ORDER BY turn", of("remarks"), of("final_faults"));
        self.all(sql!(query, match_id, bot_id, match_id, bot_id)).await
    }

    /// With their public ids, oldest first.
    pub async fn matches_with_notes(&mut self, bot_id: BotId) -> Result<Vec<(MatchId, String)>> {
        let query = "SELECT id, uuid FROM matches WHERE id IN
                     (SELECT match_id FROM remarks WHERE bot_id = ? UNION SELECT match_id FROM final_faults WHERE bot_id = ?) ORDER BY id";
        self.all(sql!(query, bot_id, bot_id)).await
    }

    /// The matches below `below` in which the bot has fault details, newest first. With a contest, only its matches.
    pub async fn matches_with_faults(
        &mut self,
        bot_id: BotId,
        contest_id: Option<ContestId>,
        below: i64,
        limit: i64,
    ) -> Result<Vec<MatchId>> {
        let faults = "SELECT match_id FROM (SELECT match_id FROM remarks WHERE bot_id = ? AND is_fault = 1
                                            UNION SELECT match_id FROM final_faults WHERE bot_id = ?) faults WHERE match_id < ?";
        let of_contest =
            contest_id.map_or(sql!(""), |id| sql!("AND (SELECT contest_id FROM matches WHERE id = match_id) = ?", id));
        self.column(
            sql!(faults, bot_id, bot_id, below).and(of_contest).and(sql!("ORDER BY match_id DESC LIMIT ?", limit)),
        )
        .await
    }
}

impl Transaction {
    pub async fn insert_call_notes(&mut self, call_notes: &[CallNote], now: Timestamp) -> Result<()> {
        let (lasting, expiring): (Vec<_>, Vec<_>) = call_notes.iter().partition(|each| each.is_lasting);
        let values = rows(expiring.iter().map(|each| {
            values![each.match_id, each.turn, each.bot_id, each.fault.is_some(), now, each.note, each.log, each.fault]
        }));
        let insert = "INSERT INTO remarks (match_id, turn, bot_id, is_fault, at, note, log, fault) VALUES ? ON CONFLICT DO NOTHING";
        self.run(sql!(insert, values)).await?;
        let values = rows(
            lasting.iter().map(|each| values![each.match_id, each.turn, each.bot_id, each.note, each.log, each.fault]),
        );
        let insert =
            "INSERT INTO final_faults (match_id, turn, bot_id, note, log, fault) VALUES ? ON CONFLICT DO NOTHING";
        self.run(sql!(insert, values)).await.map(drop)
    }

    /// Deletes these bots' oldest notes and faults, a whole match at a time, down to those that are kept.
    pub async fn trim_call_notes(&mut self, bot_ids: BTreeSet<BotId>) -> Result<()> {
        let kinds = rows(bot_ids.iter().flat_map(|id| [values![id, false], values![id, true]]));
        let delete = "WITH v (bot_id, is_fault) AS (VALUES ?), cuts AS MATERIALIZED (
                          SELECT bot_id, is_fault, (SELECT match_id FROM remarks r WHERE r.bot_id = v.bot_id AND r.is_fault = v.is_fault
                                                    ORDER BY match_id DESC LIMIT 1 OFFSET ?) AS oldest_kept FROM v)
                      DELETE FROM remarks WHERE (match_id, turn) IN (
                          SELECT match_id, turn FROM cuts CROSS JOIN remarks r
                          WHERE r.bot_id = cuts.bot_id AND r.is_fault = cuts.is_fault AND r.match_id < oldest_kept)";
        self.run(sql!(delete, kinds, KEPT_PER_BOT - 1)).await.map(drop)
    }
}
