//! Creating, changing and cancelling contests.

use uuid::Uuid;

use super::form::{benchmarks, check_deadline, check_size};
use super::{ContestForm, ContestPatch, ContestView};
use crate::game::Setup;
use crate::platform::os_random;
use crate::service::games::require_offered;
use crate::service::lookup::{lock_own_contest, write_as};
use crate::service::{App, Error, Result, names, now, tournaments};
use crate::store::{Contest, ContestId, ContestStatus, Json, Submissions, Timing, Transaction, User};

const MOST_ACTIVE_PER_ORGANISER: usize = 50;

pub fn require_organiser(user: &User) -> Result<()> {
    if user.admin || user.organiser {
        return Ok(());
    }
    Err(Error::Forbidden("only an organiser may create a contest: ask an administrator to make you one".to_owned()))
}

fn new_join_code() -> String {
    hex::encode(&os_random()[..8])
}

/// No more of its matches start. The contest must be locked.
pub async fn cancel(tx: &mut Transaction, contest: Contest, why: String) -> Result<()> {
    if contest.ended_at.is_some() {
        return Ok(());
    }
    let own = tx.tournaments_of_contest(contest.id).await?.iter().map(|tournament| tournament.id).collect();
    for tournament in tx.lock_tournaments(own).await? {
        tournaments::cancel(tx, tournament, why.clone()).await?;
    }
    let cancelled = Contest { status: ContestStatus::Cancelled, ended_at: Some(now()), note: Some(why), ..contest };
    Ok(tx.update_contest(&cancelled).await?)
}

/// Undoes what the deadline had pinned. The contest must have been stored as open again.
async fn unpin_entries(tx: &mut Transaction, id: ContestId) -> Result<()> {
    let entries = tx.contest_entries(id).await?;
    let bots = tx.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    for entry in entries {
        if entry.timing == Timing::Offered || bots.iter().any(|bot| bot.id == entry.bot_id && bot.is_gone()) {
            tx.delete_contest_entry(id, entry.user_id).await?;
        }
    }
    Ok(tx.follow_newest_versions(&bots.iter().map(|bot| bot.id).collect::<Vec<_>>(), now()).await?)
}

/// A scripted game may change while a contest is open. The contest follows it, if its options and benchmarks still fit.
pub(super) fn on_newest_version(mut contest: Contest) -> Contest {
    let (old, new) = (contest.game, contest.game.newest_version());
    let rules = &mut contest.rules.0;
    if new != old
        && Setup::new(new, &rules.options, None).is_ok_and(|setup| setup.options == rules.options)
        && benchmarks(new, &rules.benchmarks).is_ok()
    {
        if rules.settings.move_ms == old.info().move_ms {
            rules.settings.move_ms = new.info().move_ms;
        }
        contest.game = new;
    }
    contest
}

impl App {
    pub async fn create_contest(&self, user: &User, form: ContestForm) -> Result<ContestView> {
        require_organiser(user)?;
        require_offered(form.game)?;
        let contest = Contest {
            id: Default::default(),
            uuid: Uuid::now_v7(),
            owner_id: user.id,
            owner: user.name.clone(),
            name: names::line("name", &form.name, 120)?,
            description: names::description(form.description.as_deref().unwrap_or_default())?,
            game: form.game,
            status: ContestStatus::Open,
            hidden: form.hidden == Some(true),
            rules: Json(form.rules()?),
            join_code: new_join_code(),
            link_secret: hex::encode(os_random()),
            created_at: now(),
            closes_at: check_deadline(form.closes_at)?,
            ended_at: None,
            note: None,
            final_id: None,
            final_uuid: None,
        };
        if contest.rules.submissions == Submissions::Uploaded {
            self.uploads.ensure_runs(None)?;
        }
        self.request_limits.create(user)?;
        let mut tx = write_as(&self.store, user).await?;
        if !user.admin && tx.active_contests_of(user.id).await?.len() >= MOST_ACTIVE_PER_ORGANISER {
            return Err(Error::Conflict(format!(
                "you have {MOST_ACTIVE_PER_ORGANISER} contests under way, the most that an organiser may: wait for one or cancel it"
            )));
        }
        tx.insert_contest(&contest).await?;
        tx.commit().await?;
        self.contest(Some(user), &contest.uuid.to_string(), None).await
    }

    pub async fn update_contest(&self, user: &User, id: &str, patch: ContestPatch) -> Result<ContestView> {
        let mut tx = self.store.write_for(user.id).await?;
        let mut contest = lock_own_contest(&mut tx, user, id).await?;
        let reopens =
            contest.status == ContestStatus::Cancelled && contest.final_id.is_none() && patch.closes_at.is_some();
        if !contest.takes_entries(now()) && !reopens {
            return Err(Error::Conflict("the contest is no longer open, so its rules and dates are fixed".to_owned()));
        }
        if let Some(name) = patch.name {
            contest.name = names::line("name", &name, 120)?;
        }
        if let Some(description) = patch.description {
            contest.description = names::description(&description)?;
        }
        if let Some(closes_at) = patch.closes_at {
            contest.closes_at = check_deadline(closes_at)?;
        }
        if patch.new_link == Some(true) {
            contest.join_code = new_join_code();
        }
        let rules = &mut contest.rules.0;
        if let Some(given) = patch.benchmarks {
            rules.benchmarks = benchmarks(contest.game, &given)?;
        }
        rules.final_rules = patch.final_rules.unwrap_or(rules.final_rules);
        rules.joining = patch.joining.unwrap_or(rules.joining);
        check_size(contest.game, rules, tx.count_contest_entries(contest.id).await?)
            .map_err(Error::in_field("final"))?;
        let contest = Contest { status: ContestStatus::Open, ended_at: None, note: None, ..contest };
        tx.update_contest(&contest).await?;
        if reopens {
            unpin_entries(&mut tx, contest.id).await?;
        }
        tx.commit().await?;
        self.contest(Some(user), id, None).await
    }

    /// Started matches are played to their end; no others start.
    pub async fn cancel_contest(&self, user: &User, id: &str) -> Result<ContestView> {
        let mut tx = self.store.write_for(user.id).await?;
        let contest = lock_own_contest(&mut tx, user, id).await?;
        if contest.status == ContestStatus::Finished {
            return Err(Error::Conflict("the contest has finished, and only a ruling changes its results".to_owned()));
        }
        cancel(&mut tx, contest, names::cancelled_by(&user.name)).await?;
        tx.commit().await?;
        self.contest(Some(user), id, None).await
    }

    /// Moves an open contest to the newest version of its game, if there is one that fits.
    pub async fn follow_game_version(&self, contest: Contest) -> Result<Contest> {
        if !contest.takes_entries(now()) || on_newest_version(contest.clone()).game == contest.game {
            return Ok(contest);
        }
        let mut tx = self.store.write().await?;
        let mut contest = tx.lock_contest(contest.id).await?;
        if contest.takes_entries(now()) {
            contest = on_newest_version(contest);
            tx.update_contest(&contest).await?;
        }
        tx.commit().await?;
        Ok(contest)
    }
}
