//! Moves a contest on: from its deadline, through any qualifying, to its final.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::ContestView;
use super::form::final_plan;
use super::manage::cancel;
use crate::pairing::{Format, Plan};
use crate::service::limits::{NO_LIMITS, loosest};
use crate::service::lookup::lock_own_contest;
use crate::service::player_lookup::{built_in_row, parse_built_in};
use crate::service::{App, Error, Result, now, tournaments, webhooks};
use crate::store::{
    Bot, BotKind, CallBudget, Change, Conn, Contest, ContestEntry, ContestId, ContestStatus, Entry, Json, Timing,
    Tournament, TournamentId, TournamentRules, TournamentStatus, Transaction, User,
};

/// With `top`, each entry plays at least this many practice matches before the places are given.
pub const QUALIFYING_MATCHES: u64 = 100;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseForm {
    /// During the qualifying: wait no longer, and give the final's places by the ratings as they stand.
    pub end_qualifying: Option<bool>,
}

/// An entry as it plays the final and the benchmarks. Its tournament and its place in the seeding are still to be given.
pub fn finalist(bot: &Bot, entry: &ContestEntry) -> Entry {
    let fresh = tournaments::entry_of(bot);
    let committed = Json(loosest(*fresh.committed, *entry.committed));
    Entry { version_id: entry.version_id, version: entry.version, budget: CallBudget::Final, committed, ..fresh }
}

/// The entries that were in at the deadline and can still play, the best in practice first.
async fn pinned_entries(db: &mut Conn, contest: &Contest) -> Result<Vec<Entry>> {
    let mut entries = db.contest_entries(contest.id).await?;
    let bots = db.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    let bots: HashMap<_, _> = bots.into_iter().map(|bot| (bot.id, bot)).collect();
    let rows = db.practice_rows_of(contest.id, entries.iter().map(|entry| entry.version_id).collect()).await?;
    let ratings: HashMap<_, _> = rows.into_iter().map(|row| (row.rating.version_id, row.rating)).collect();
    entries.retain(|entry| {
        let bot = &bots[&entry.bot_id];
        entry.timing == Timing::OnTime
            && bot.owner_banned != Some(true)
            && (bot.kind == BotKind::Upload || !bot.deleted)
    });
    // A few lucky matches must not take a place from an entry that has played enough.
    entries.sort_by_key(|entry| {
        ratings
            .get(&entry.version_id)
            .map_or((true, u32::MAX), |rating| (rating.matches() < QUALIFYING_MATCHES, rating.rank))
    });
    Ok(entries.iter().map(|entry| finalist(&bots[&entry.bot_id], entry)).collect())
}

/// `entries` are in seeding order.
async fn start_tournament(
    tx: &mut Transaction,
    contest: &Contest,
    title: &str,
    plan: Plan,
    entries: &[Entry],
) -> Result<TournamentId> {
    let Plan { format, matches_per_pair, rounds, scoring, .. } = plan;
    let rules = TournamentRules {
        format,
        matches_per_pair,
        rounds,
        scoring,
        options: contest.rules.options.clone(),
        settings: contest.rules.settings,
        invitation_only: false,
        entries_per_owner: 1,
        min_limits: NO_LIMITS,
        openings: 0,
    };
    let tournament = Tournament {
        id: Default::default(),
        uuid: Uuid::now_v7(),
        owner_id: contest.owner_id,
        owner: contest.owner.clone(),
        name: format!("{}: {title}", contest.name),
        description: String::new(),
        contest_id: Some(contest.id),
        contest_uuid: Some(contest.uuid),
        rulings: 0,
        game: contest.game,
        status: TournamentStatus::Running,
        rated: false,
        hidden: contest.hidden,
        rules: Json(rules),
        created_at: now(),
        closes_at: None,
        deadline: None,
        ended_at: None,
        note: None,
    };
    let tournament_id = tx.insert_tournament(&tournament, &[]).await?;
    let seeded: Vec<_> =
        entries.iter().cloned().enumerate().map(|(entrant, entry)| Entry { tournament_id, entrant, ..entry }).collect();
    tx.save_entries(&seeded).await?;
    tx.announce(Change::Rounds);
    Ok(tournament_id)
}

/// Starts the final, and a gauntlet for each benchmark. The contest must be locked.
async fn start_final(tx: &mut Transaction, contest: Contest, entries: &[Entry]) -> Result<()> {
    let plan = final_plan(contest.game, contest.rules.final_rules, entries.len());
    let final_id = Some(start_tournament(tx, &contest, "final", plan, &entries[..plan.entrants]).await?);
    for name in &contest.rules.benchmarks {
        let player =
            built_in_row(tx, contest.game, parse_built_in(contest.game, name).map_err(Error::Internal)?).await?;
        let benchmark = Entry { budget: CallBudget::Final, ..tournaments::entry_of(&player) };
        let field: Vec<_> = std::iter::once(benchmark).chain(entries.iter().cloned()).collect();
        let gauntlet = Plan { format: Format::Gauntlet, rounds: None, ..plan };
        start_tournament(tx, &contest, &format!("against {name}"), gauntlet, &field).await?;
    }
    Ok(tx.update_contest(&Contest { status: ContestStatus::Final, final_id, note: None, ..contest }).await?)
}

/// Ends submission or the qualifying, whichever the contest is in. It must be locked.
async fn move_towards_final(tx: &mut Transaction, contest: Contest) -> Result<()> {
    let entries = pinned_entries(tx, &contest).await?;
    if contest.status == ContestStatus::Open {
        webhooks::contest_closed(tx, &contest, entries.len()).await?;
    }
    if entries.len() < 2 {
        cancel(
            tx,
            contest,
            "it had fewer than the two entries that a final needs; a new deadline reopens it".to_owned(),
        )
        .await
    } else if contest.status == ContestStatus::Open && contest.rules.final_rules.top.is_some() {
        Ok(tx.update_contest(&Contest { status: ContestStatus::Final, ..contest }).await?)
    } else {
        start_final(tx, contest, &entries).await
    }
}

impl App {
    /// Brings the deadline forward to now, or ends the qualifying.
    pub async fn close_contest(&self, user: &User, id: &str, form: CloseForm) -> Result<ContestView> {
        let mut tx = self.store.write_for(user.id).await?;
        let contest = lock_own_contest(&mut tx, user, id).await?;
        match (form.end_qualifying == Some(true), contest.status) {
            (true, _) if !contest.is_qualifying() => {
                return Err(Error::Conflict("the contest is not qualifying".to_owned()));
            }
            (true, _) | (false, ContestStatus::Open) => {}
            (false, _) => return Err(Error::Conflict("the contest is no longer open".to_owned())),
        }
        if pinned_entries(&mut tx, &contest).await?.len() < 2 {
            return Err(Error::Conflict("a final needs at least two entries".to_owned()));
        }
        move_towards_final(&mut tx, Contest { closes_at: contest.closes_at.min(now()), ..contest }).await?;
        tx.commit().await?;
        self.contest(Some(user), id, None).await
    }

    /// Takes the contest's next step, if time or its tournaments have brought one. Any number of processes may try at once.
    pub async fn advance_contest(&self, id: ContestId) -> Result<()> {
        let contest = self.store.read().await?.contest(id).await?;
        if contest.status != ContestStatus::Open {
            return self.finish_contest(contest).await;
        }
        let mut tx = self.store.write().await?;
        let contest = tx.lock_contest(id).await?;
        if contest.status == ContestStatus::Open && !contest.takes_entries(now()) {
            move_towards_final(&mut tx, contest).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Gives the final's places by the practice ratings as they are stored. While `waiting_for` names something, it only
    /// makes that the contest's note.
    pub async fn end_qualifying(&self, id: ContestId, waiting_for: Option<String>) -> Result<()> {
        let mut tx = self.store.write().await?;
        let contest = tx.lock_contest(id).await?;
        match waiting_for {
            _ if !contest.is_qualifying() => {}
            Some(_) => tx.update_contest(&Contest { note: waiting_for, ..contest }).await?,
            None => move_towards_final(&mut tx, contest).await?,
        }
        Ok(tx.commit().await?)
    }
}
