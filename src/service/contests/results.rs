//! What each entry achieved in the final and against the benchmarks.

use std::collections::HashMap;

use crate::rating::ScoreInterval;
use crate::service::{App, Result, now, webhooks};
use crate::store::{BenchmarkResult, BotId, Contest, ContestStatus, Entry, FinalResult, MeetingRow, Tournament};

/// The entry that the benchmark met, and how it scored. The benchmark is the gauntlet's first entrant.
fn against_benchmark(entries: &[Entry], meeting: &MeetingRow) -> Option<(BotId, BenchmarkResult)> {
    let (side, entrant) = meeting.entrants().enumerate().find(|(_, entrant)| *entrant != 0)?;
    let (wins, draws, losses) = (meeting.score.wins[side], meeting.score.draws, meeting.score.wins[1 - side]);
    let interval = ScoreInterval::of(wins.into(), draws.into(), losses.into());
    let [score, low, high] = interval.map_or([None; 3], |found| [found.score, found.low, found.high].map(Some));
    let result = BenchmarkResult { player: entries[0].bot.clone(), matches: wins + draws + losses, score, low, high };
    Some((entries[entrant].bot_id, result))
}

impl App {
    /// As things stand, from the contest's tournaments.
    pub(super) async fn results_of(
        &self,
        contest: &Contest,
        tournaments: &[Tournament],
    ) -> Result<HashMap<BotId, FinalResult>> {
        let mut results: HashMap<_, FinalResult> = HashMap::new();
        for tournament in tournaments {
            let mut db = self.store.snapshot().await?;
            let entries = db.entries(tournament.id).await?;
            if contest.final_id != Some(tournament.id) {
                for (bot_id, result) in
                    db.meetings(tournament.id).await?.iter().filter_map(|meeting| against_benchmark(&entries, meeting))
                {
                    results.entry(bot_id).or_default().benchmarks.push(result);
                }
                continue;
            }
            // A ruling may have reopened it since it was read.
            let current = db.tournament(tournament.id).await?;
            for row in self.work_out_table(db, &current, entries.clone()).await?.standings {
                let result = results.entry(entries[row.seed - 1].bot_id).or_default();
                (result.rank, result.points) = (Some(row.rank), Some(row.points));
                (result.wins, result.draws, result.losses) = (Some(row.wins), Some(row.draws), Some(row.losses));
                (result.byes, result.faults, result.forfeits) = (Some(row.byes), Some(row.faults), Some(row.forfeits));
                result.played = row.played();
                (result.withdrawn, result.disqualified) = (row.withdrawn, row.disqualified);
            }
        }
        Ok(results)
    }

    /// Stores the results, if the final and the benchmarks have all ended.
    pub(super) async fn finish_contest(&self, contest: Contest) -> Result<()> {
        // How many rulings the results include, or `None` while something is still being played.
        let state = |tournaments: &[Tournament]| {
            tournaments.iter().map(|each| each.ended_at.map(|_| each.rulings)).sum::<Option<u32>>()
        };
        let tournaments = self.store.read().await?.tournaments_of_contest(contest.id).await?;
        if contest.status != ContestStatus::Final || contest.final_id.is_none() || state(&tournaments).is_none() {
            return Ok(());
        }
        let results = self.results_of(&contest, &tournaments).await?;
        let mut tx = self.store.write().await?;
        let contest = tx.lock_contest(contest.id).await?;
        if contest.status == ContestStatus::Final
            && state(&tx.tournaments_of_contest(contest.id).await?) == state(&tournaments)
        {
            tx.save_final_results(contest.id, results.into_iter().collect()).await?;
            webhooks::contest_finished(&mut tx, &contest).await?;
            tx.update_contest(&Contest { status: ContestStatus::Finished, ended_at: Some(now()), ..contest }).await?;
        }
        Ok(tx.commit().await?)
    }
}
