//! What only an administrator may see and do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::accounts::Account;
use super::bots::{Retirement, retire};
use super::contests;
use super::lookup::{find_match, find_user, lock_other_account};
use super::patch::nullable;
use super::results::{MatchEnd, finish_matches};
use super::tournaments::cancel;
use super::{App, Error, Page, Paging, Result, names, now, require_admin};
use crate::game::{Reason, Seat};
use crate::protocol::Status;
use crate::store::{Match, Store, User, Window, WorkerRow};

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserPatch {
    /// A ban ends the user's matches, tournaments and contests, forfeits the started matches of their bots, and takes those off
    /// the leaderboards.
    pub banned: Option<bool>,
    pub admin: Option<bool>,
    /// Whether the user may create contests. Taking it away leaves them those that they have.
    pub organiser: Option<bool>,
    /// Resets the password and revokes the user's tokens.
    #[schema(min_length = 8, max_length = 256)]
    pub password: Option<String>,
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 80)]
    pub display_name: Option<Option<String>>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UserFilter {
    /// A part of the name, the display name or the email address, or of those on a roster.
    pub search: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ServerStatus {
    pub workers: Vec<WorkerRow>,
    /// Matches that have not ended, by what they are doing.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub queue: BTreeMap<&'static str, u64>,
}

/// For the operator's command, which needs no token because it has the database.
pub async fn promote(store: &Store, name: &str) -> Result<()> {
    let mut tx = store.write().await?;
    let id = find_user(&mut tx, name).await?.id;
    let user = User { admin: true, ..tx.lock_user(id).await? };
    tx.update_user(&user).await?;
    Ok(tx.commit().await?)
}

impl App {
    pub async fn users(&self, admin: &User, filter: &UserFilter, paging: &Paging) -> Result<Page<Account>> {
        require_admin(admin)?;
        let (window, search) = (paging.window()?, filter.search.as_deref().map(str::trim));
        Ok(Page::of(self.store.read().await?.users(search, window).await?, window, |user| user.id.0).map(Account::from))
    }

    pub async fn update_user(&self, admin: &User, name: &str, patch: UserPatch) -> Result<Account> {
        require_admin(admin)?;
        let password = match patch.password {
            Some(password) => Some(self.hash_password(password).await?),
            None => None,
        };
        let mut tx = self.store.write_for(admin.id).await?;
        let mut user = lock_other_account(&mut tx, name).await?;
        if user.id == admin.id && (patch.banned == Some(true) || patch.admin == Some(false)) {
            return Err(Error::Conflict("you cannot ban or demote yourself: ask another administrator".to_owned()));
        }
        if password.is_some() {
            user.password = password;
            tx.delete_tokens(user.id).await?;
            tx.delete_link(user.id).await?;
        }
        user.organiser = patch.organiser.unwrap_or(user.organiser);
        if (user.organiser || patch.admin == Some(true))
            && tx.link_of(user.id).await?.is_some_and(|link| link.contest_id.is_some())
        {
            // The contest's organiser has its link, and would gain the role.
            return Err(Error::Conflict(format!("{} gets no role until its owner has used its link", user.name)));
        }
        if let Some(new) = patch.display_name {
            user.display_name = names::display_name(new.as_deref())?;
        }
        (user.banned, user.admin) = (patch.banned.unwrap_or(user.banned), patch.admin.unwrap_or(user.admin));
        tx.update_user(&user).await?;
        if patch.banned.is_some() {
            let bots = tx.registered_bots(None, Some(user.id), Window::first(i64::MAX)).await?;
            if user.banned {
                let bots = tx.lock_bots(bots.iter().map(|bot| bot.id).collect()).await?;
                retire(&mut tx, &bots, Retirement::Banned).await?;
            }
            tx.outdate_ratings(bots.iter().map(|bot| bot.game)).await?;
        }
        tx.commit().await?;
        tracing::info!(
            by = admin.name,
            user = user.name,
            user.banned,
            user.admin,
            user.organiser,
            "an administrator changed an account"
        );
        if patch.banned == Some(true) {
            self.end_what_was_started_by(&user, "its organiser was banned").await?;
        }
        Ok(user.into())
    }

    /// Cancels a banned or deleted user's contests, tournaments and unrated matches, and forfeits those that they play in person. Each step
    /// has its own transaction, which keeps them short and their locks in order. Banning again repeats any that failed.
    pub(super) async fn end_what_was_started_by(&self, user: &User, why: &str) -> Result<()> {
        let contest_ids = self.store.read().await?.active_contests_of(user.id).await?;
        for id in contest_ids {
            let mut tx = self.store.write().await?;
            let contest = tx.lock_contest(id).await?;
            contests::cancel(&mut tx, contest, why.to_owned()).await?;
            tx.commit().await?;
        }
        let active = self.store.read().await?.active_tournaments_of(user.id).await?;
        for id in active {
            let mut tx = self.store.write().await?;
            let tournament = tx.lock_tournament(id).await?;
            cancel(&mut tx, tournament, why.to_owned()).await?;
            tx.commit().await?;
        }
        let mut tx = self.store.write().await?;
        let unended = tx.unended_of_user(user.id).await?;
        let end = |stored: Match| {
            let own_seat = Seat::BOTH.into_iter().find(|&seat| stored.user(seat) == Some(user.id));
            let outcome = own_seat.map(|seat| stored.game.worst_loss(seat, Reason::Forfeit));
            MatchEnd { stored, outcome, progress: None }
        };
        let matches = tx.matches_with_ids(unended).await?;
        finish_matches(&mut tx, None, matches.into_iter().filter(|stored| !stored.rated).map(end).collect()).await?;
        Ok(tx.commit().await?)
    }

    /// Ends an unrated match without a result.
    pub async fn cancel_match(&self, admin: &User, id: &str) -> Result<()> {
        require_admin(admin)?;
        let mut tx = self.store.write_for(admin.id).await?;
        let stored = find_match(&mut tx, Some(admin), id).await?;
        if stored.status == Status::Cancelled {
            return Ok(());
        }
        if stored.rated && !stored.has_ended() {
            return Err(Error::Conflict("a rated match cannot be cancelled, or results could be picked".to_owned()));
        }
        if finish_matches(&mut tx, None, vec![MatchEnd { stored, outcome: None, progress: None }]).await?.is_empty() {
            return Err(Error::Conflict("the match has already ended".to_owned()));
        }
        tx.commit().await?;
        tracing::info!(by = admin.name, r#match = id, "an administrator cancelled a match");
        Ok(())
    }

    pub async fn server_status(&self, admin: &User) -> Result<ServerStatus> {
        require_admin(admin)?;
        let mut db = self.store.read().await?;
        Ok(ServerStatus { workers: db.workers().await?, queue: db.queue_sizes(now()).await?.into_iter().collect() })
    }
}
