//! Deletes what is kept only for a while. Each statement takes a bounded part, and skips rows that others have locked.

use super::sql::{list, sql};
use super::{MatchId, Result, Transaction};
use crate::protocol::Timestamp;

const ROWS_AT_ONCE: i64 = 2_000;
/// The server flag that holds the last match whose turns have been considered.
const TURNS_FORGOTTEN_UP_TO: &str = "turns-forgotten-up-to";

impl Transaction {
    /// Says whether there may be more.
    pub async fn forget_call_notes_before(&mut self, time: Timestamp) -> Result<bool> {
        let delete = "DELETE FROM remarks WHERE (match_id, turn) IN (
                          SELECT match_id, turn FROM remarks WHERE at < ? AND match_id <=
                              (SELECT max(match_id) FROM (SELECT match_id FROM remarks ORDER BY match_id LIMIT ?) oldest)
                          {skip locked})";
        Ok(self.run(sql!(delete, time, ROWS_AT_ONCE)).await? > 0)
    }

    pub async fn forget_offers_before(&mut self, time: Timestamp) -> Result<()> {
        let delete = "DELETE FROM offers WHERE id IN (SELECT id FROM offers WHERE created_at < ? {skip locked})";
        self.run(sql!(delete, time)).await.map(drop)
    }

    /// Says whether there may be more.
    pub async fn forget_deliveries_before(&mut self, time: Timestamp) -> Result<bool> {
        let delete = "DELETE FROM deliveries WHERE id IN (
                          SELECT id FROM deliveries WHERE created_at < ? AND id <=
                              (SELECT max(id) FROM (SELECT id FROM deliveries ORDER BY id LIMIT ?) oldest)
                          {skip locked})";
        Ok(self.run(sql!(delete, time, ROWS_AT_ONCE)).await? > 0)
    }

    pub async fn forget_usage_before(&mut self, day: i64) -> Result<()> {
        let delete = "DELETE FROM usage WHERE (day, bot_id, purse) IN
                      (SELECT day, bot_id, purse FROM usage WHERE day < ? {skip locked})";
        self.run(sql!(delete, day)).await?;
        let delete = "DELETE FROM cpu_usage WHERE (day, owner_id, purse) IN
                      (SELECT day, owner_id, purse FROM cpu_usage WHERE day < ? {skip locked})";
        self.run(sql!(delete, day)).await.map(drop)
    }

    pub async fn forget_expired_lanes(&mut self) -> Result<()> {
        let delete = "DELETE FROM lanes WHERE (gate, holder) IN
                      (SELECT gate, holder FROM lanes WHERE expires_at < {now} {skip locked})";
        self.run(sql!(delete)).await.map(drop)
    }

    /// Takes the oldest matches off the queue for analysis, down to the newest `keep`. Says whether there may be more.
    pub async fn shorten_analysis_queue(&mut self, keep: i64) -> Result<bool> {
        let delete = "DELETE FROM unjudged WHERE match_id IN (
                          SELECT match_id FROM unjudged
                          WHERE match_id <= (SELECT match_id FROM unjudged ORDER BY match_id DESC LIMIT 1 OFFSET ?)
                          ORDER BY match_id LIMIT ? {skip locked})";
        Ok(self.run(sql!(delete, keep, ROWS_AT_ONCE)).await? > 0)
    }

    /// Deletes the turns of ladder and practice matches that began before `time`, and whatever needs those turns. It goes on from
    /// where it last stopped, and says whether there may be more. It needs `Lock::Tallies`.
    pub async fn forget_ladder_turns_before(&mut self, time: Timestamp) -> Result<bool> {
        let last: i64 = self.server_flag(TURNS_FORGOTTEN_UP_TO).await?.and_then(|id| id.parse().ok()).unwrap_or(0);
        let query = "SELECT id, created_at, CASE WHEN (rated = 0 AND contest_id IS NULL) OR tournament_id IS NOT NULL THEN 'keep'
                                WHEN status IN ('queued', 'running') OR id IN (SELECT match_id FROM pending_results) THEN 'wait'
                                ELSE 'forget' END
                     FROM matches WHERE id > ? ORDER BY id LIMIT ?";
        let mut next: Vec<(MatchId, Timestamp, String)> = self.all(sql!(query, last, ROWS_AT_ONCE)).await?;
        next.truncate(next.iter().take_while(|(_, created_at, fate)| *created_at < time && fate != "wait").count());
        let Some((last, ..)) = next.last() else { return Ok(false) };
        self.set_server_flag(TURNS_FORGOTTEN_UP_TO, &last.to_string()).await?;
        for delete in [
            "DELETE FROM turns WHERE match_id IN ?",
            "DELETE FROM mistakes WHERE match_id IN ?",
            "DELETE FROM unjudged WHERE match_id IN ?",
            "DELETE FROM match_luck WHERE match_id IN ? AND judge IS NULL",
        ] {
            self.run(sql!(delete, list(next.iter().filter(|(.., fate)| fate == "forget").map(|(id, ..)| id)))).await?;
        }
        Ok(true)
    }
}
