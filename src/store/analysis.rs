//! The queue of matches to analyse, and the worst decisions that analysis found.

use sqlx::FromRow;

use super::columns::Integer;
use super::sql::{rows, sql, values};
use super::{Conn, Json, MatchId, Result, TournamentId, Transaction, VersionId};
use crate::game::Move;

#[derive(FromRow)]
pub struct Mistake {
    pub version_id: VersionId,
    pub match_id: MatchId,
    #[sqlx(try_from = "Integer")]
    pub turn: u32,
    pub loss: f64,
    pub better: Json<Move>,
}

impl Conn {
    /// The newest comes first, since it is the one that someone is likely to be waiting for.
    pub async fn newest_to_analyse(&mut self) -> Result<Option<MatchId>> {
        self.value(sql!("SELECT max(match_id) FROM unjudged")).await
    }

    pub async fn has_matches_to_analyse(&mut self, id: TournamentId) -> Result<bool> {
        // The bound spares the search of a tournament that analysis has long since been through.
        let query = "SELECT count(*) FROM (SELECT 1 FROM matches m CROSS JOIN unjudged u WHERE m.tournament_id = ?
                     AND m.id >= (SELECT min(match_id) FROM unjudged) AND u.match_id = m.id LIMIT 1) waiting";
        Ok(self.count(sql!(query, id)).await? > 0)
    }

    pub async fn mistakes(&mut self, version_id: VersionId) -> Result<Vec<Mistake>> {
        self.all(sql!("SELECT * FROM mistakes WHERE version_id = ? ORDER BY loss DESC, match_id, turn", version_id))
            .await
    }
}

impl Transaction {
    pub async fn queue_for_analysis(&mut self, match_ids: Vec<MatchId>) -> Result<()> {
        self.run(sql!("INSERT INTO unjudged (match_id) VALUES ?", rows(match_ids.iter().map(|id| values![id]))))
            .await
            .map(drop)
    }

    /// Says whether the match was still on the queue. Only then is its analysis counted, so that it counts once.
    pub async fn take_from_analysis_queue(&mut self, match_id: MatchId) -> Result<bool> {
        Ok(self.run(sql!("DELETE FROM unjudged WHERE match_id = ?", match_id)).await? > 0)
    }

    /// Adds mistakes of one version, and keeps its worst `keep`.
    pub async fn add_mistakes(&mut self, version_id: VersionId, mistakes: &[Mistake], keep: usize) -> Result<()> {
        let values = rows(
            mistakes.iter().map(|each| values![each.version_id, each.match_id, each.turn, each.loss, each.better]),
        );
        self.run(sql!(
            "INSERT INTO mistakes (version_id, match_id, turn, loss, better) VALUES ? ON CONFLICT DO NOTHING",
            values
        ))
        .await?;
        let delete = "DELETE FROM mistakes WHERE version_id = ? AND (match_id, turn) NOT IN
                      (SELECT match_id, turn FROM mistakes WHERE version_id = ? ORDER BY loss DESC LIMIT ?)";
        self.run(sql!(delete, version_id, version_id, keep)).await.map(drop)
    }
}
