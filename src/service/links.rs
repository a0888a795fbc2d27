//! One-time links. Each opens one account: a new one, one that a roster made, or one whose password was forgotten. A
//! roster's link can instead hand its place to another account.

use std::net::IpAddr;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use utoipa::ToSchema;
use uuid::Uuid;

use super::accounts::new_account;
use super::lookup::{lock_other_account, unless_banned};
use super::passwords::token_hash;
use super::tokens::{Credentials, Terms, issue_token};
use super::{App, Error, Result, names, now, require_admin};
use crate::platform::os_random;
use crate::protocol::Timestamp;
use crate::store::{Conn, Contest, Link, Member, Transaction, User, UserId};

const ROSTER_LINK_MS: i64 = 30 * 86_400_000;
const RESET_LINK_S: u32 = 86_400;
const NEW_ACCOUNT_LINK_S: u32 = 7 * 86_400;
const LONGEST_LINK_S: u32 = 30 * 86_400;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkForm {
    /// The user's name.
    pub user: String,
    /// Makes the account, which must not exist yet. Otherwise the link resets one that does.
    pub new_account: Option<bool>,
    /// For a new account, as is `email`.
    #[schema(max_length = 80)]
    pub display_name: Option<String>,
    pub email: Option<String>,
    /// Seconds until the link expires. By default a day, or a week for an account that nobody has opened.
    #[schema(minimum = 1, maximum = 2592000)]
    pub expires_in: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MadeLink {
    pub user: String,
    /// Shown only this once. It replaces any earlier link of the account.
    pub link: String,
    pub expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct LinkView {
    /// The account that it opens.
    pub user: String,
    /// Whether somebody has used that account before. The link then ends their sessions and revokes their tokens.
    pub is_reset: bool,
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

pub(super) fn used_up() -> Error {
    Error::NotFound(
        "this link has been used, has been replaced by a newer one, or was not copied whole. If you used it yourself, log in".to_owned(),
    )
}

pub(super) async fn find_link(db: &mut Conn, token: &str) -> Result<Link> {
    // Mail and chat programs often take the full stop or the bracket after a link for a part of it.
    let token = token.trim_matches(|letter: char| !letter.is_ascii_alphanumeric());
    let link = db.link_with_hash(&token_hash(token)).await?.ok_or_else(used_up)?;
    if link.expires_at <= now() {
        return Err(Error::NotFound("this link has expired: ask whoever sent it for a new one".to_owned()));
    }
    Ok(link)
}

/// Whether a roster's link, or its address, may still open the account. An organiser knows the links, so none may open
/// an account that somebody has made their own.
pub(super) fn is_still_the_rosters(account: &User) -> bool {
    !account.is_claimed() && !account.admin && !account.organiser
}

/// The link and its account, which must be locked.
pub(super) async fn still_unused(tx: &mut Transaction, token: &str, account: User) -> Result<(Link, User)> {
    let link = find_link(tx, token).await?;
    if link.user_id != account.id || (link.contest_id.is_some() && !is_still_the_rosters(&account)) {
        return Err(used_up());
    }
    Ok((link, unless_banned(account)?))
}

/// Uses the account's link up, and gives the account without any way to log in. Whoever had got into it is shut out.
pub(super) async fn start_afresh(tx: &mut Transaction, account: User) -> Result<User> {
    tx.delete_link(account.id).await?;
    tx.delete_tokens(account.id).await?;
    Ok(User { password: None, issuer: None, subject: None, verified_email: None, ..account })
}

/// Moves the roster's row that has this link to `user`, and deletes the account that was made for it. Both accounts must
/// be locked.
pub(super) async fn take_roster_row(tx: &mut Transaction, link: &Link, user: &User) -> Result<Contest> {
    let not_a_rosters = || Error::Conflict("this link opens an account of its own: log out first".to_owned());
    let contest = tx.lock_contest(link.contest_id.ok_or_else(not_a_rosters)?).await?;
    if contest.owner_id == user.id {
        return Err(Error::Conflict(
            "you organise this contest: send the link to the person whom it is for".to_owned(),
        ));
    }
    let row = tx.member(contest.id, link.user_id).await?.ok_or_else(used_up)?;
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
    tx.delete_unclaimed_user(link.user_id).await?;
    Ok(contest)
}

impl App {
    /// `origin` is the site's address.
    pub async fn make_link(&self, admin: &User, form: LinkForm, origin: &str) -> Result<MadeLink> {
        require_admin(admin)?;
        let is_new = form.new_account == Some(true);
        if form.expires_in.is_some_and(|seconds| !(1..=LONGEST_LINK_S).contains(&seconds)) {
            return Err(Error::invalid(
                "expires_in",
                format!("a link lasts from 1 second to 30 days ({LONGEST_LINK_S} seconds)"),
            ));
        }
        let mut tx = self.store.write_for(admin.id).await?;
        let user = if is_new {
            let new = new_account(&form.user, form.display_name.as_deref(), form.email.as_deref())?;
            tx.insert_user(&new).await?.ok_or_else(|| names::taken(&new.name))?
        } else if form.display_name.is_some() || form.email.is_some() {
            return Err(Error::invalid("new_account", "display_name and email are only for a new account"));
        } else {
            lock_other_account(&mut tx, &form.user).await?
        };
        if user.banned {
            return Err(Error::Conflict(format!("{} is banned, so no link would work: lift the ban first", user.name)));
        }
        let seconds = form.expires_in.unwrap_or(if user.is_claimed() { RESET_LINK_S } else { NEW_ACCOUNT_LINK_S });
        let (token, expires_at) = (hex::encode(&os_random()[..16]), now().plus_ms(i64::from(seconds) * 1_000));
        tx.save_links(&[Link { user_id: user.id, hash: token_hash(&token), contest_id: None, expires_at }]).await?;
        tx.commit().await?;
        tracing::info!(by = admin.name, user = user.name, "an administrator made a one-time link");
        Ok(MadeLink { user: user.name, link: format!("{origin}/links/{token}"), expires_at })
    }

    pub async fn link(&self, token: &str) -> Result<LinkView> {
        let mut db = self.store.snapshot().await?;
        let link = find_link(&mut db, token).await?;
        let (contest, member) = match link.contest_id {
            Some(id) => (Some(db.contest(id).await?), db.member(id, link.user_id).await?),
            None => (None, None),
        };
        let account = db.user(link.user_id).await?.ok_or_else(used_up)?;
        Ok(LinkView {
            is_reset: account.is_claimed(),
            user: account.name,
            full_name: member.and_then(|member| member.full_name),
            contest: contest.as_ref().map(|contest| contest.uuid),
            contest_name: contest.map(|contest| contest.name),
            expires_at: link.expires_at,
        })
    }

    pub async fn set_password_by_link(
        &self,
        address: IpAddr,
        token: &str,
        form: NewPassword,
        terms: Terms<'_>,
    ) -> Result<Credentials> {
        let user_id = find_link(&mut self.store.read().await?, token).await?.user_id;
        self.request_limits.login(address, &format!("link {user_id}"))?;
        let password = Some(self.hash_password(form.password).await?);
        let mut tx = self.store.write_for(user_id).await?;
        let account = tx.lock_users(vec![user_id]).await?.pop().ok_or_else(used_up)?;
        let (_, account) = still_unused(&mut tx, token, account).await?;
        let account = User { password, ..start_afresh(&mut tx, account).await? };
        tx.update_user(&account).await?;
        let credentials = issue_token(&mut tx, &account, terms).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    /// Moves the link's row of the roster to `user`. Gives the contest's id.
    pub async fn claim_link(&self, user: &User, token: &str) -> Result<Uuid> {
        let mut tx = self.store.write_for(user.id).await?;
        let user_id = find_link(&mut tx, token).await?.user_id;
        let locked = tx.lock_users(vec![user_id, user.id]).await?;
        let find = |id| locked.iter().find(|account| account.id == id).cloned().ok_or_else(used_up);
        let (link, _) = still_unused(&mut tx, token, find(user_id)?).await?;
        let contest = take_roster_row(&mut tx, &link, &unless_banned(find(user.id)?)?).await?;
        tx.commit().await?;
        Ok(contest.uuid)
    }
}
