//! Signing up, logging in, tokens, and one's own account.

use std::net::IpAddr;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::limits::{OWNER_DAILY_CALLS, checked_daily_calls};
use super::lookup::unless_banned;
use super::patch::nullable;
use super::{App, Error, Page, Paging, Result, Viewer, names, now};
use crate::platform::{Pool, Requester, os_random};
use crate::protocol::Timestamp;
use crate::roster;
use crate::store::{Token, TokenId, Transaction, User};

/// The account that `BOTYARD_ADMIN_TOKEN` stands for.
pub(super) const OPERATOR: &str = "admin";
const MOST_TOKENS: i64 = 100;
const LONGEST_EXPIRY_S: u32 = 1_000_000_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignUp {
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
    pub name: String,
    #[schema(min_length = 8, max_length = 256)]
    pub password: String,
    pub email: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// The user's name.
    pub name: String,
    pub password: String,
    /// What the token is for.
    #[schema(min_length = 1, max_length = 100)]
    pub label: Option<String>,
    /// Seconds until the token expires; by default it does not.
    #[schema(maximum = 1000000000)]
    pub expires_in: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    /// The user's name.
    pub name: String,
    /// Shown only this once.
    pub token: String,
    #[schema(value_type = i64)]
    pub token_id: TokenId,
    pub expires_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Account {
    pub name: String,
    pub email: Option<String>,
    pub admin: bool,
    /// May create contests, as an administrator may too.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub organiser: bool,
    pub banned: bool,
    /// Calls per UTC day for all of the user's bots together.
    pub daily_calls: Option<u32>,
    pub created_at: Timestamp,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountPatch {
    #[serde(default, deserialize_with = "nullable")]
    pub email: Option<Option<String>>,
    /// `null` lifts the limit.
    #[serde(default, deserialize_with = "nullable")]
    #[schema(maximum = 1000000000)]
    pub daily_calls: Option<Option<u32>>,
    /// A new password. It revokes every other token.
    #[schema(min_length = 8, max_length = 256)]
    pub password: Option<String>,
    /// Needed with `password`.
    pub current_password: Option<String>,
}

impl From<User> for Account {
    fn from(User { name, email, admin, organiser, banned, daily_calls, created_at, .. }: User) -> Self {
        Self { name, email, admin, organiser, banned, daily_calls, created_at }
    }
}

pub(super) async fn insert_operator(tx: &mut Transaction) -> Result<()> {
    let operator = User {
        id: Default::default(),
        name: OPERATOR.to_owned(),
        email: None,
        password: None,
        admin: true,
        organiser: false,
        banned: false,
        daily_calls: None,
        created_at: now(),
    };
    tx.insert_user(&operator).await?;
    Ok(())
}

/// Tokens are random, so a quick hash hides them as well as a slow one would.
pub(super) fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

fn email(text: Option<&str>) -> Result<Option<String>> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    if !roster::is_address(text) {
        return Err(Error::invalid(
            "email",
            format!("{} is not an address such as ada@example.org", names::quoted(text)),
        ));
    }
    names::line("email", text, 254).map(Some)
}

pub(super) async fn issue_token(
    tx: &mut Transaction,
    user: User,
    label: String,
    expires_in: Option<u32>,
) -> Result<Credentials> {
    let expires_at = expires_in.map(|seconds| now().plus_ms(i64::from(seconds) * 1_000));
    let token = format!("by_{}", hex::encode(os_random()));
    let stored = tx
        .insert_token(
            user.id,
            &token_hash(&token),
            &Token { id: Default::default(), label, created_at: now(), expires_at },
            MOST_TOKENS,
        )
        .await?;
    Ok(Credentials { name: user.name, token, token_id: stored.id, expires_at })
}

impl App {
    pub async fn authenticate(&self, token: &str) -> Result<User> {
        let (hash, mut db) = (token_hash(token), self.store.read().await?);
        let user = if self.policy.admin_token.as_deref().is_some_and(|admin| token_hash(admin) == hash) {
            db.user_named(OPERATOR).await?
        } else {
            db.user_with_token(&hash, now()).await?
        };
        unless_banned(
            user.ok_or_else(|| {
                Error::Unauthorized("the token is unknown, revoked or expired: log in again".to_owned())
            })?,
        )
    }

    /// An administrator can add users even when sign-up is closed. The user's first token gets `label`, and expires
    /// after `expires_in` seconds.
    pub async fn sign_up(
        &self,
        viewer: Viewer<'_>,
        address: IpAddr,
        form: SignUp,
        label: &str,
        expires_in: Option<u32>,
    ) -> Result<Credentials> {
        let by_admin = viewer.is_some_and(|viewer| viewer.admin);
        if !by_admin && !self.policy.open_signup {
            return Err(Error::Forbidden(
                "sign-up is closed on this server: ask its administrator for an account".to_owned(),
            ));
        }
        let (name, email) = (names::name(&form.name)?.to_owned(), email(form.email.as_deref())?);
        if !by_admin {
            self.request_limits.sign_up(address)?;
        }
        let password = Some(self.hash_password(form.password).await?);
        let user = User {
            id: Default::default(),
            name,
            email,
            password,
            admin: false,
            organiser: false,
            banned: false,
            daily_calls: Some(OWNER_DAILY_CALLS),
            created_at: now(),
        };
        let mut tx = self.store.write().await?;
        let taken =
            || Error::Conflict(format!("name: {} is taken; names must differ by more than letter case", user.name));
        let user = tx.insert_user(&user).await?.ok_or_else(taken)?;
        let credentials = issue_token(&mut tx, user, label.to_owned(), expires_in).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    pub async fn log_in(&self, address: IpAddr, form: Login) -> Result<Credentials> {
        let label = names::line("label", form.label.as_deref().unwrap_or("login"), 100)?;
        if form.expires_in.is_some_and(|seconds| seconds > LONGEST_EXPIRY_S) {
            return Err(Error::invalid(
                "expires_in",
                format!("give at most {LONGEST_EXPIRY_S} seconds, or leave it out"),
            ));
        }
        self.request_limits.login(address, &form.name)?;
        let refused = || Error::Unauthorized("the name or the password is wrong".to_owned());
        let user = self.store.read().await?.user_named(&form.name).await?.ok_or_else(refused)?;
        if !self.knows_password(&user, form.password).await? {
            return Err(refused());
        }
        let mut tx = self.store.write_for(user.id).await?;
        // The password may have been reset while it was being checked.
        let user =
            Some(tx.lock_user(user.id).await?).filter(|now| now.password == user.password).ok_or_else(refused)?;
        let credentials = issue_token(&mut tx, unless_banned(user)?, label, form.expires_in).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    pub async fn log_out(&self, token: &str) -> Result<()> {
        let mut tx = self.store.autocommit().await?;
        tx.delete_token_with_hash(&token_hash(token)).await?;
        Ok(tx.commit().await?)
    }

    pub async fn tokens(&self, user: &User, paging: &Paging) -> Result<Page<Token>> {
        let window = paging.window()?;
        Ok(Page::of(self.store.read().await?.tokens(user.id, window).await?, window, |token| token.id.0))
    }

    pub async fn revoke_token(&self, user: &User, id: TokenId) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        if !tx.delete_token(user.id, id).await? {
            return Err(Error::NotFound(format!("you have no token {id}")));
        }
        Ok(tx.commit().await?)
    }

    /// `token` is the one that survives a change of password.
    pub async fn update_account(
        &self,
        user: &User,
        token: &str,
        address: IpAddr,
        patch: AccountPatch,
    ) -> Result<Account> {
        let mut new_password = None;
        if let Some(password) = patch.password {
            let current = patch
                .current_password
                .ok_or_else(|| Error::invalid("current_password", "give it to change the password"))?;
            self.request_limits.login(address, &user.name)?;
            if !self.knows_password(user, current).await? {
                return Err(Error::invalid("current_password", "it is wrong"));
            }
            new_password = Some(self.hash_password(password).await?);
        }
        let mut tx = self.store.write_for(user.id).await?;
        let mut user = tx.lock_user(user.id).await?;
        if let Some(new) = patch.email {
            user.email = email(new.as_deref())?;
        }
        user.daily_calls = checked_daily_calls("daily_calls", patch.daily_calls.unwrap_or(user.daily_calls))?;
        if new_password.is_some() {
            user.password = new_password;
            tx.delete_tokens_but(user.id, &token_hash(token)).await?;
        }
        tx.update_user(&user).await?;
        tx.commit().await?;
        Ok(user.into())
    }

    fn password_threads(&self) -> Pool {
        self.computations.share_of(Requester::Visitors)
    }

    pub(super) async fn hash_password(&self, password: String) -> Result<String> {
        if !(8..=256).contains(&password.chars().count()) {
            return Err(Error::invalid("password", "give 8 to 256 characters"));
        }
        let hash = move |_: &_| Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string());
        self.password_threads()
            .run(None, hash)
            .await?
            .map_err(|error| Error::Internal(format!("cannot hash a password: {error}")))
    }

    async fn knows_password(&self, user: &User, password: String) -> Result<bool> {
        let Some(Ok(hash)) = user.password.as_deref().map(PasswordHash::new) else { return Ok(false) };
        Ok(self
            .password_threads()
            .run(None, move |_| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
            .await?)
    }
}
