//! Signing up, and one's own account.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::limits::{OWNER_DAILY_CALLS, checked_daily_calls};
use super::lookup::unless_banned;
use super::passwords::token_hash;
use super::patch::nullable;
use super::tokens::{Credentials, Terms, issue_token};
use super::{App, Asker, Error, Result, Viewer, names, now};
use crate::protocol::Timestamp;
use crate::store::{OPERATOR, Transaction, User};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignUp {
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
    pub name: String,
    #[schema(min_length = 8, max_length = 256)]
    pub password: String,
    pub email: Option<String>,
    /// In any script. It is public, and is shown beside the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 80)]
    pub display_name: Option<String>,
}

/// The keys with a default are those that release 0.1.0 does not send.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(description = "A user's account")]
pub struct Account {
    pub name: String,
    pub display_name: Option<String>,
    pub email: Option<String>,
    pub admin: bool,
    /// May create contests, as an administrator may too.
    #[serde(default)]
    #[schema(required = true)]
    pub organiser: bool,
    pub banned: bool,
    #[serde(default)]
    #[schema(required = true)]
    pub has_password: bool,
    /// The OpenID provider that the user signs in through.
    pub issuer: Option<String>,
    /// Calls per UTC day for all of the user's bots together.
    pub daily_calls: Option<u32>,
    pub created_at: Timestamp,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountPatch {
    /// It can be changed until you have a bot, a match or an event of your own.
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    #[schema(max_length = 80)]
    pub display_name: Option<Option<String>>,
    #[serde(default, deserialize_with = "nullable")]
    pub email: Option<Option<String>>,
    /// `null` lifts the limit.
    #[serde(default, deserialize_with = "nullable")]
    #[schema(maximum = 1000000000)]
    pub daily_calls: Option<Option<u32>>,
    /// A new password. It revokes every other token.
    #[schema(min_length = 8, max_length = 256)]
    pub password: Option<String>,
    /// Needed with `password`, unless you have just signed in through the provider.
    pub current_password: Option<String>,
}

impl Account {
    pub fn role(&self) -> &'static str {
        match self {
            Self { banned: true, .. } => "banned",
            Self { admin: true, .. } => "administrator",
            Self { organiser: true, .. } => "organiser",
            _ => "user",
        }
    }

    pub fn is_claimed(&self) -> bool {
        self.has_password || self.issuer.is_some()
    }

    pub fn is_operator(&self) -> bool {
        self.name == OPERATOR && !self.is_claimed()
    }
}

impl From<User> for Account {
    fn from(user: User) -> Self {
        let User {
            name, display_name, email, password, issuer, admin, organiser, banned, daily_calls, created_at, ..
        } = user;
        Self {
            name,
            display_name,
            email,
            admin,
            organiser,
            banned,
            has_password: password.is_some(),
            issuer,
            daily_calls,
            created_at,
        }
    }
}

pub(super) async fn insert_operator(tx: &mut Transaction) -> Result<()> {
    tx.insert_user(&User { admin: true, ..User::new(OPERATOR.to_owned(), None, now()) }).await?;
    Ok(())
}

/// An ordinary account that is not stored yet, from what somebody typed.
pub(super) fn new_account(name: &str, display_name: Option<&str>, email: Option<&str>) -> Result<User> {
    let user = User::new(names::name(name)?.to_owned(), Some(OWNER_DAILY_CALLS), now());
    Ok(User { display_name: names::display_name(display_name)?, email: names::email(email)?, ..user })
}

fn sign_up_is_closed() -> Error {
    Error::Forbidden("sign-up is closed on this server: ask its administrator for an account".to_owned())
}

impl App {
    /// An administrator can add users even when sign-up is closed.
    pub async fn sign_up(
        &self,
        viewer: Viewer<'_>,
        address: IpAddr,
        form: SignUp,
        terms: Terms<'_>,
    ) -> Result<Credentials> {
        self.ensure_takes_passwords()?;
        let by_admin = viewer.is_some_and(|viewer| viewer.admin);
        if !by_admin && !self.policy.open_signup {
            return Err(sign_up_is_closed());
        }
        let new = new_account(&form.name, form.display_name.as_deref(), form.email.as_deref())?;
        if !by_admin {
            self.request_limits.sign_up(address)?;
        }
        let new = User { password: Some(self.hash_password(form.password).await?), ..new };
        let mut tx = self.store.write().await?;
        let user = tx.insert_user(&new).await?.ok_or_else(|| names::taken(&new.name))?;
        let credentials = issue_token(&mut tx, &user, terms).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    /// Records and notes hold a user's name as text, so it is fixed once there may be any.
    pub async fn may_rename(&self, user: &User) -> Result<bool> {
        Ok(!user.admin && !self.store.read().await?.has_history(user.id).await?)
    }

    /// The asker's token is the one that survives a change of password.
    pub async fn update_account(&self, asker: Asker<'_>, patch: AccountPatch) -> Result<Account> {
        let mut new_password = None;
        if let Some(password) = patch.password {
            self.confirm(asker, "current_password", patch.current_password).await?;
            new_password = Some(self.hash_password(password).await?);
        }
        let mut tx = self.store.write_for(asker.user.id).await?;
        let mut user = unless_banned(tx.lock_user(asker.user.id).await?)?;
        if let Some(name) = patch.name.as_deref().map(names::name).transpose()?.filter(|name| *name != user.name) {
            if user.admin || tx.has_history(user.id).await? {
                return Err(Error::Conflict(
                    "name: it is fixed once you have a bot, a match, an event or an administrator's role".to_owned(),
                ));
            }
            if !tx.rename_user(user.id, name).await? {
                return Err(names::taken(name));
            }
            name.clone_into(&mut user.name);
        }
        if let Some(new) = patch.display_name {
            user.display_name = names::display_name(new.as_deref())?;
        }
        if let Some(new) = patch.email {
            user.email = names::email(new.as_deref())?;
        }
        user.daily_calls = checked_daily_calls("daily_calls", patch.daily_calls.unwrap_or(user.daily_calls))?;
        if new_password.is_some() {
            asker.ensure_still_logged_in(&mut tx).await?;
            user.password = new_password;
            tx.delete_tokens_but(user.id, &token_hash(asker.token)).await?;
            tx.delete_link(user.id).await?;
        }
        tx.update_user(&user).await?;
        tx.commit().await?;
        Ok(user.into())
    }
}
