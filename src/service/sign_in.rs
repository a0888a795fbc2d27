//! Signing in through the OpenID provider: which account a person gets, and the rosters that list their address.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use url::Url;
use uuid::Uuid;

use super::accounts::new_account;
use super::links::{find_link, is_still_the_rosters, start_afresh, still_unused, take_roster_row, used_up};
use super::lookup::unless_banned;
use super::passwords::token_hash;
use super::tokens::{Credentials, Terms, issue_token};
use super::user_names::random_user_name;
use super::{App, Asker, Error, Result, Viewer, names};
use crate::oidc::{Attempt, Callback, Identity, Provider};
use crate::store::{Link, Transaction, User, UserId};

/// A sign-in that is under way. The browser keeps it, so its owner can change any of it.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub attempt: Attempt,
    purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
enum Purpose {
    LogIn,
    /// To open the account of the one-time link with this token.
    UseLink(String),
    /// To let the provider open the account that is logged in. It holds a `password_proof`.
    Connect(String),
}

pub struct SignedIn {
    pub credentials: Credentials,
    /// Whether the account has just got a random name.
    pub is_new: bool,
    /// The contest whose link was used.
    pub contest: Option<Uuid>,
}

/// Shows that the user gave their password for this attempt. Only the server can make it, since it needs the stored hash.
fn password_proof(user: &User, attempt: &Attempt) -> Option<String> {
    Some(token_hash(&format!("{} {}", user.password.as_ref()?, attempt.state)))
}

fn belongs_to(other: &User) -> Error {
    Error::Conflict(format!(
        "that sign-in already opens the account {}. If you do not need that account, sign in to it, delete it, and try again",
        other.name
    ))
}

fn not_invited(verified_address: Option<&str>) -> Error {
    let why = match verified_address {
        Some(address) => format!("no roster lists {address}"),
        None => "your provider gave no verified address to find on a roster".to_owned(),
    };
    Error::Forbidden(format!(
        "sign-up is closed, and {why}. Sign in as somebody else, or open the one-time link that you were sent"
    ))
}

/// The accounts that one sign-in may change, all locked.
struct Accounts {
    locked: Vec<User>,
    /// The one that the identity has opened before.
    known: Option<UserId>,
}

impl Accounts {
    async fn lock(
        tx: &mut Transaction,
        identity: &Identity,
        address: Option<&str>,
        others: Vec<UserId>,
    ) -> Result<Self> {
        let known = tx.user_with_identity(&identity.issuer, &identity.subject).await?;
        let same_address = tx.users_with_verified_emails(address.map(str::to_owned).into_iter().collect()).await?;
        let locked =
            tx.lock_users(known.iter().chain(&same_address).map(|user| user.id).chain(others).collect()).await?;
        let is_known = |user: &&User| {
            user.issuer.as_ref() == Some(&identity.issuer) && user.subject.as_ref() == Some(&identity.subject)
        };
        Ok(Self { known: locked.iter().find(is_known).map(|user| user.id), locked })
    }

    fn get(&self, id: UserId) -> Option<User> {
        self.locked.iter().find(|user| user.id == id).cloned()
    }

    fn known(&self) -> Option<User> {
        self.get(self.known?)
    }

    fn ensure_free_for(&self, account: &User) -> Result<()> {
        self.known().filter(|known| known.id != account.id).map_or(Ok(()), |other| Err(belongs_to(&other)))
    }
}

impl App {
    fn provider(&self) -> Result<&Provider> {
        self.policy.provider.as_deref().ok_or_else(|| Error::NotFound("this server has no sign-in provider".to_owned()))
    }

    async fn begin(&self, address: IpAddr, ask_again: bool) -> Result<(Url, Attempt)> {
        self.request_limits.sign_in_step(address)?;
        Ok(self.provider()?.begin(ask_again).await?)
    }

    /// Gives the provider's page. With `ask_again`, the provider asks who the person is even if it knows.
    pub async fn begin_sign_in(&self, address: IpAddr, ask_again: bool) -> Result<(Url, Pending)> {
        let (url, attempt) = self.begin(address, ask_again).await?;
        Ok((url, Pending { attempt, purpose: Purpose::LogIn }))
    }

    pub async fn begin_sign_in_by_link(&self, address: IpAddr, token: &str) -> Result<(Url, Pending)> {
        find_link(&mut self.store.read().await?, token).await?;
        let (url, attempt) = self.begin(address, false).await?;
        Ok((url, Pending { attempt, purpose: Purpose::UseLink(token.trim().to_owned()) }))
    }

    pub async fn begin_connecting(&self, asker: Asker<'_>, password: String) -> Result<(Url, Pending)> {
        self.confirm(asker, "password", Some(password)).await?;
        let (url, attempt) = self.begin(asker.address, true).await?;
        let proof = password_proof(asker.user, &attempt)
            .ok_or_else(|| Error::Conflict("your account is connected already".to_owned()))?;
        Ok((url, Pending { attempt, purpose: Purpose::Connect(proof) }))
    }

    /// `viewer` is whoever was logged in before.
    pub async fn finish_sign_in(
        &self,
        viewer: Viewer<'_>,
        client: IpAddr,
        pending: Pending,
        callback: Callback,
    ) -> Result<SignedIn> {
        self.request_limits.sign_in_step(client)?;
        let identity = self.provider()?.finish(&pending.attempt, callback).await?;
        let email = names::email(identity.verified_email.as_deref()).unwrap_or_default();
        let address = email.as_deref().map(str::to_ascii_lowercase);

        let mut tx = self.store.write().await?;
        let listed = match &address {
            Some(address) => tx.roster_links_for(address).await?,
            None => Vec::new(),
        };
        let target = match &pending.purpose {
            Purpose::LogIn => listed.first().map(|link| link.user_id),
            Purpose::UseLink(token) => Some(find_link(&mut tx, token).await?.user_id),
            Purpose::Connect(_) => viewer.map(|viewer| viewer.id),
        };
        let accounts = Accounts::lock(&mut tx, &identity, address.as_deref(), target.into_iter().collect()).await?;
        let (target, mut is_new, mut contest) = (target.and_then(|id| accounts.get(id)), false, None);
        let account = match (&pending.purpose, accounts.known()) {
            (Purpose::LogIn, Some(known)) => known,
            (Purpose::LogIn, None) => {
                is_new = true;
                match target.filter(is_still_the_rosters) {
                    Some(listed) => start_afresh(&mut tx, listed).await?,
                    None => self.add_account(&mut tx, client, address.as_deref()).await?,
                }
            }
            (Purpose::UseLink(token), known) => {
                let (link, account) = still_unused(&mut tx, token, target.ok_or_else(used_up)?).await?;
                if let Some(id) = link.contest_id {
                    contest = Some(tx.contest(id).await?.uuid);
                }
                match known.filter(|_| contest.is_some()) {
                    Some(known) => take_roster_row(&mut tx, &link, &known).await.map(|_| known)?,
                    None => {
                        accounts.ensure_free_for(&account)?;
                        start_afresh(&mut tx, account).await?
                    }
                }
            }
            (Purpose::Connect(proof), _) => {
                let account = target.filter(|user| password_proof(user, &pending.attempt).as_ref() == Some(proof));
                let account = account.ok_or_else(|| {
                    Error::Forbidden("you are no longer logged in to the account that was to be connected".to_owned())
                })?;
                accounts.ensure_free_for(&account)?;
                account
            }
        };
        // A provider can give an address to somebody new, and rosters must then find only them.
        for other in accounts
            .locked
            .iter()
            .filter(|other| other.id != account.id && address.is_some() && other.verified_email == address)
        {
            tx.update_user(&User { verified_email: None, ..other.clone() }).await?;
        }
        let email = if account.subject.is_none() { account.email.clone().or(email) } else { account.email.clone() };
        let account = User {
            issuer: Some(identity.issuer),
            subject: Some(identity.subject),
            verified_email: address,
            email,
            ..unless_banned(account)?
        };
        tx.update_user(&account).await?;
        let credentials = issue_token(&mut tx, &account, Terms { by_provider: true, ..Terms::SESSION }).await?;
        tx.commit().await?;

        for link in listed.iter().filter(|link| link.user_id != account.id) {
            self.join_by_address(&account, link).await?;
        }
        Ok(SignedIn { credentials, is_new, contest })
    }

    /// What the provider calls a person may be their real name or student id, so the public name is not taken from it.
    async fn add_account(&self, tx: &mut Transaction, client: IpAddr, address: Option<&str>) -> Result<User> {
        if !self.policy.open_signup {
            return Err(not_invited(address));
        }
        self.request_limits.sign_up(client)?;
        loop {
            if let Some(user) = tx.insert_user(&new_account(&random_user_name(), None, None)?).await? {
                return Ok(user);
            }
        }
    }

    /// Gives the user the roster's row that has this link, unless it has been claimed or they have another row there.
    async fn join_by_address(&self, user: &User, link: &Link) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let locked = tx.lock_users(vec![user.id, link.user_id]).await?;
        let is_unclaimed = locked.iter().any(|account| account.id == link.user_id && is_still_the_rosters(account));
        if !is_unclaimed || locked.iter().any(|account| account.banned) {
            return Ok(());
        }
        match take_roster_row(&mut tx, link, user).await {
            Ok(_) => Ok(tx.commit().await?),
            Err(Error::Conflict(_) | Error::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
