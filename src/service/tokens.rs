//! Logging in, and the tokens that it gives.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::lookup::{unless_banned, write_as};
use super::passwords::{Asker, token_hash};
use super::{App, Error, Page, Paging, Result, names, now};
use crate::platform::os_random;
use crate::protocol::Timestamp;
use crate::store::{OPERATOR, Token, TokenId, Transaction, User};

const MOST_TOKENS: i64 = 100;
const LONGEST_EXPIRY_S: u32 = 1_000_000_000;
pub const SESSION_SECONDS: u32 = 30 * 86_400;

/// What kind of token to give.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub label: &'a str,
    pub expires_in: Option<u32>,
    pub by_provider: bool,
}

impl<'a> Terms<'a> {
    /// A browser's session.
    pub const SESSION: Self = Self { label: "browser", expires_in: Some(SESSION_SECONDS), by_provider: false };

    pub fn lasting(label: &'a str) -> Self {
        Self { label, expires_in: None, by_provider: false }
    }

    fn checked(label: &'a str, expires_in: Option<u32>) -> Result<Self> {
        names::line("label", label, 100)?;
        if expires_in.is_some_and(|seconds| seconds > LONGEST_EXPIRY_S) {
            return Err(Error::invalid(
                "expires_in",
                format!("give at most {LONGEST_EXPIRY_S} seconds, or leave it out"),
            ));
        }
        Ok(Self { expires_in, ..Self::lasting(label.trim()) })
    }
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenForm {
    /// What the token is for.
    #[schema(min_length = 1, max_length = 100)]
    pub label: String,
    /// Seconds until the token expires; by default it does not.
    #[schema(maximum = 1000000000)]
    pub expires_in: Option<u32>,
    /// Needed unless you have just signed in through the provider.
    pub password: Option<String>,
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
#[schema(as = Token)]
pub struct TokenView {
    #[schema(value_type = i64)]
    pub id: TokenId,
    pub label: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// Whether this request was made with it.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub current: bool,
}

impl TokenView {
    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|time| time <= now())
    }

    pub fn is_session(&self) -> bool {
        self.label == Terms::SESSION.label
    }
}

/// The user must be locked.
pub(super) async fn issue_token(tx: &mut Transaction, user: &User, terms: Terms<'_>) -> Result<Credentials> {
    let expires_at = terms.expires_in.map(|seconds| now().plus_ms(i64::from(seconds) * 1_000));
    let token = format!("by_{}", hex::encode(os_random()));
    let new = Token {
        id: TokenId::default(),
        label: terms.label.to_owned(),
        hash: token_hash(&token),
        by_provider: terms.by_provider,
        created_at: now(),
        expires_at,
    };
    let token_id = tx.insert_token(user.id, &new, MOST_TOKENS).await?;
    Ok(Credentials { name: user.name.clone(), token, token_id, expires_at })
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

    pub async fn log_in(&self, address: IpAddr, form: Login) -> Result<Credentials> {
        self.ensure_takes_passwords()?;
        let terms = Terms::checked(form.label.as_deref().unwrap_or("login"), form.expires_in)?;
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
        let credentials = issue_token(&mut tx, &unless_banned(user)?, terms).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    /// Another token for somebody who is logged in.
    pub async fn make_token(&self, asker: Asker<'_>, form: TokenForm) -> Result<Credentials> {
        let terms = Terms::checked(&form.label, form.expires_in)?;
        self.confirm(asker, "password", form.password).await?;
        let mut tx = write_as(&self.store, asker.user).await?;
        asker.ensure_still_logged_in(&mut tx).await?;
        let credentials = issue_token(&mut tx, asker.user, terms).await?;
        tx.commit().await?;
        Ok(credentials)
    }

    pub async fn log_out(&self, token: &str) -> Result<()> {
        let mut tx = self.store.autocommit().await?;
        tx.delete_token_with_hash(&token_hash(token)).await?;
        Ok(tx.commit().await?)
    }

    /// `current` is the token that the request was made with.
    pub async fn tokens(&self, user: &User, current: &str, paging: &Paging) -> Result<Page<TokenView>> {
        let (window, current) = (paging.window()?, token_hash(current));
        let page = Page::of(self.store.read().await?.tokens(user.id, window).await?, window, |token| token.id.0);
        Ok(page.map(|Token { id, label, hash, created_at, expires_at, .. }| TokenView {
            id,
            label,
            created_at,
            expires_at,
            current: hash == current,
        }))
    }

    pub async fn revoke_token(&self, user: &User, id: TokenId) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        if !tx.delete_token(user.id, id).await? {
            return Err(Error::NotFound(format!("you have no token {id}")));
        }
        Ok(tx.commit().await?)
    }
}
