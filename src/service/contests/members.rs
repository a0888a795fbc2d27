//! Joining and leaving a contest.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::MemberView;
use crate::roster::MOST_PEOPLE;
use crate::service::lookup::{find_contest, find_contest_with_code, find_member, organises_contest, write_as};
use crate::service::{App, Error, Result, now};
use crate::store::{Contest, Joining, Member, Timing, Transaction, User};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JoinForm {
    /// From the contest's link, if it is joined by one.
    pub code: Option<String>,
}

pub(super) fn ensure_room_for_members(members: usize) -> Result<()> {
    if members > MOST_PEOPLE {
        return Err(Error::Conflict(format!("a contest may have at most {MOST_PEOPLE} members")));
    }
    Ok(())
}

/// The contest must be locked.
pub(super) async fn add_member(tx: &mut Transaction, contest: &Contest, user: &User) -> Result<()> {
    ensure_room_for_members(tx.count_members(contest.id).await? + 1)?;
    Ok(tx.save_members(contest.id, &[Member::of(user, now())]).await?)
}

impl App {
    /// Joining twice changes nothing.
    pub async fn join_contest(&self, user: &User, id: &str, form: JoinForm) -> Result<MemberView> {
        let mut tx = write_as(&self.store, user).await?;
        let code = form.code.as_deref().map(str::trim);
        let row = match tx.contest_with_uuid(id.trim().parse().unwrap_or_default()).await? {
            // Whoever has been given its address may join it, even if it is hidden.
            Some(contest) if contest.rules.joining == Joining::Open => contest.id,
            _ => find_contest_with_code(&mut tx, Some(user), id, code).await?.id,
        };
        let contest = tx.lock_contest(row).await?;
        if tx.member(contest.id, user.id).await?.is_none() {
            let ask = |what: &str| Err(Error::Forbidden(format!("{what}: ask its organiser, {}", contest.owner)));
            match contest.rules.joining {
                Joining::Roster => return ask("only the people on its roster take part in this contest"),
                Joining::Link if code.is_none() => return ask("this contest is joined by a link"),
                Joining::Link if code != Some(&contest.join_code) => {
                    return ask("that code is wrong, or has been replaced");
                }
                Joining::Open | Joining::Link => {}
            }
            if !contest.takes_entries(now()) {
                return Err(Error::Conflict("the contest is no longer open".to_owned()));
            }
            add_member(&mut tx, &contest, user).await?;
        }
        tx.commit().await?;
        self.member(user, id, "me", "").await
    }

    /// By the organiser, or by a member who is not on the roster. An account that was never claimed goes too.
    pub async fn remove_member(&self, user: &User, id: &str, name: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let contest = find_contest(&mut tx, Some(user), id).await?;
        let user_id = find_member(&mut tx, user, &contest, name).await?.user_id;
        let account = tx.lock_users(vec![user_id]).await?.pop();
        let contest = tx.lock_contest(contest.id).await?;
        let member = find_member(&mut tx, user, &contest, name).await?;
        if member.full_name.is_some() && !organises_contest(user, &contest) {
            return Err(Error::Forbidden(format!("only its organiser, {}, changes the roster", contest.owner)));
        }
        let entry = tx.entries_of_members(contest.id, vec![user_id]).await?.pop();
        if entry.is_some_and(|entry| entry.timing != Timing::Offered) && !contest.takes_entries(now()) {
            return Err(Error::Conflict(format!(
                "the entry of {} is pinned: only a ruling on the final takes it out",
                member.user
            )));
        }
        tx.delete_contest_entry(contest.id, user_id).await?;
        tx.delete_member(member.id).await?;
        if member.link_expires_at.is_some() && account.is_some_and(|account| !account.is_claimed()) {
            tx.delete_unclaimed_user(user_id).await?;
        }
        Ok(tx.commit().await?)
    }
}
