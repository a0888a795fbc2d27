//! One-time links. Each sets the password of an account that a roster made, or hands its place to another account.

use std::net::IpAddr;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use utoipa::ToSchema;
use uuid::Uuid;

use super::accounts::{Credentials, issue_token, token_hash};
use super::lookup::unless_banned;
use super::{App, Error, Result, now};
use crate::protocol::Timestamp;
use crate::store::{Conn, Contest, Link, Member, Transaction, User, UserId};

const ROSTER_LINK_MS: i64 = 30 * 86_400_000;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct LinkView {
    /// The account whose password it sets.
    pub user: String,
    /// What the roster calls the person.
    pub full_name: Option<String>,
    #[schema(value_type = Option<String>)]
    pub contest: Option<Uuid>,
    pub contest_name: Option<String>,
    pub expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPassword {
    #[schema(min_length = 8, max_length = 256)]
    pub password: String,
}

/// It is derived, not drawn, so that the organiser can be shown the same link again until it is used.
fn roster_token(contest: &Contest, user_id: UserId, expires_at: Timestamp) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(contest.link_secret.as_bytes()).expect("a key may have any length");
    hex::encode(&mac.chain_update(format!("{user_id} {}", expires_at.0)).finalize().into_bytes()[..16])
}

pub(super) fn new_roster_link(contest: &Contest, user_id: UserId) -> Link {
    let expires_at = now().plus_ms(ROSTER_LINK_MS);
    Link {
        user_id,
        hash: token_hash(&roster_token(contest, user_id, expires_at)),
        contest_id: Some(contest.id),
        expires_at,
    }
}

/// `None` once it has been used or has expired. `origin` is the site's address.
pub(super) fn roster_link_url(origin: &str, contest: &Contest, member: &Member) -> Option<String> {
    let expires_at = member.link_expires_at.filter(|time| *time > now())?;
    Some(format!("{origin}/links/{}", roster_token(contest, member.user_id, expires_at)))
}

fn used_up() -> Error {
    Error::NotFound(
        "this link has been used, or has been replaced by a newer one. If you have set your password, log in"
            .to_owned(),
    )
}

async fn find_link(db: &mut Conn, token: &str) -> Result<Link> {
    let link = db.link_with_hash(&token_hash(token)).await?.ok_or_else(used_up)?;
    if link.expires_at <= now() {
        return Err(Error::NotFound("this link has expired: ask whoever sent it for a new one".to_owned()));
    }
    Ok(link)
}

/// The link and its account, which must be locked.
async fn still_unused(tx: &mut Transaction, token: &str, account: User) -> Result<(Link, User)> {
    let link = find_link(tx, token).await?;
    // An organiser knows a roster's links, so none may open an account that somebody has made their own.
    if link.user_id != account.id || (link.contest_id.is_some() && account.password.is_some()) {
        return Err(used_up());
    }
    Ok((link, unless_banned(account)?))
}

impl App {
    pub async fn link(&self, token: &str) -> Result<LinkView> {
        let mut db = self.store.snapshot().await?;
        let link = find_link(&mut db, token).await?;
        let (contest, member) = match link.contest_id {
            Some(id) => (Some(db.contest(id).await?), db.member(id, link.user_id).await?),
            None => (None, None),
        };
        Ok(LinkView {
            user: db.user(link.user_id).await?.ok_or_else(used_up)?.name,
            full_name: member.and_then(|member| member.full_name),
            contest: contest.as_ref().map(|contest| contest.uuid),
            contest_name: contest.map(|contest| contest.name),
            expires_at: link.expires_at,
        })
    }

    /// The token that it gives gets `label`, and expires after `expires_in` seconds.
    pub async fn set_password_by_link(
        &self,
        address: IpAddr,
        token: &str,
        form: NewPassword,
        label: &str,
        expires_in: Option<u32>,
    ) -> Result<Credentials> {
        let user_id = find_link(&mut self.store.read().await?, token).await?.user_id;
        self.request_limits.login(address, &format!("link {user_id}"))?;
        let password = Some(self.hash_password(form.password).await?);
        let mut tx = self.store.write_for(user_id).await?;
        let account = tx.lock_users(vec![user_id]).await?.pop().ok_or_else(used_up)?;
        let account = User { password, ..still_unused(&mut tx, token, account).await?.1 };
        tx.update_user(&account).await?;
        tx.delete_link(account.id).await?;
        let credentials = issue_token(&mut tx, account, label.to_owned(), expires_in).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    /// Moves the link's row of the roster to `user`, and deletes the account that was made for it. Gives the contest's id.
    pub async fn claim_link(&self, user: &User, token: &str) -> Result<Uuid> {
        let mut tx = self.store.write_for(user.id).await?;
        let user_id = find_link(&mut tx, token).await?.user_id;
        let locked = tx.lock_users(vec![user_id, user.id]).await?;
        let account = locked.into_iter().find(|account| account.id == user_id).ok_or_else(used_up)?;
        let (link, account) = still_unused(&mut tx, token, account).await?;
        let contest = tx.lock_contest(link.contest_id.ok_or_else(used_up)?).await?;
        if contest.owner_id == user.id {
            return Err(Error::Conflict(
                "you organise this contest: send the link to the person whom it is for".to_owned(),
            ));
        }
        let row = tx.member(contest.id, account.id).await?.ok_or_else(used_up)?;
        match tx.member(contest.id, user.id).await? {
            Some(Member { full_name: Some(name), .. }) => {
                return Err(Error::Conflict(format!(
                    "{} is already on this roster as {name}: if this link is somebody else's, log out first",
                    user.name
                )));
            }
            Some(joined) => tx.delete_member(joined.id).await?,
            None => {}
        }
        tx.move_member(row.id, user.id).await?;
        tx.delete_unclaimed_user(account.id).await?;
        tx.commit().await?;
        Ok(contest.uuid)
    }
}
