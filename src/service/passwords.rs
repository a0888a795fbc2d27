//! Passwords, and the proof that is asked for before a step which a stolen token alone must not allow.

use std::net::IpAddr;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use sha2::{Digest, Sha256};

use super::{App, Error, Result, now};
use crate::platform::{Pool, Requester};
use crate::store::{Conn, User};

/// For this long, a sign-in through the provider stands in for the password.
const FRESH_MINUTES: i64 = 10;

/// A logged-in user, with the token and the address of their request.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub user: &'a User,
    pub token: &'a str,
    pub address: IpAddr,
}

impl Asker<'_> {
    /// A reset may have ended the session while a password was being checked. The user must be locked.
    pub(super) async fn ensure_still_logged_in(&self, db: &mut Conn) -> Result<()> {
        if self.user.is_operator() || db.token_with_hash(&token_hash(self.token)).await?.is_some() {
            return Ok(());
        }
        Err(Error::Unauthorized("the token has just been revoked: log in again".to_owned()))
    }
}

/// Tokens are random, so a quick hash hides them as well as a slow one would.
pub(super) fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

impl App {
    pub fn ensure_takes_passwords(&self) -> Result<()> {
        match &self.policy.provider {
            Some(provider) if !self.policy.passwords => Err(Error::Forbidden(format!(
                "this server takes no passwords: sign in on its site with {}, make a token on your account page, and run \
                 `botyard login --with-token`",
                provider.name
            ))),
            _ => Ok(()),
        }
    }

    pub async fn has_just_signed_in(&self, token: &str) -> Result<bool> {
        let token = self.store.read().await?.token_with_hash(&token_hash(token)).await?;
        Ok(token.is_some_and(|token| token.by_provider && now() < token.created_at.plus_ms(FRESH_MINUTES * 60_000)))
    }

    /// Passes with the right password in `field`, or without one after a fresh sign-in.
    pub(super) async fn confirm(&self, asker: Asker<'_>, field: &str, password: Option<String>) -> Result<()> {
        match password.filter(|_| asker.user.password.is_some()) {
            Some(password) => {
                self.request_limits.login(asker.address, &asker.user.name)?;
                if self.knows_password(asker.user, password).await? {
                    Ok(())
                } else {
                    Err(Error::invalid(field, "it is wrong"))
                }
            }
            None if self.has_just_signed_in(asker.token).await? => Ok(()),
            None if asker.user.subject.is_some() && asker.user.password.is_none() => Err(Error::Forbidden(format!(
                "this needs a sign-in from the last {FRESH_MINUTES} minutes: sign in again on your account page"
            ))),
            None if asker.user.is_operator() => {
                Err(Error::invalid(field, "the account behind BOTYARD_ADMIN_TOKEN has none"))
            }
            None => Err(Error::invalid(field, "give it, to show that this is you")),
        }
    }

    fn password_threads(&self) -> Pool {
        self.computations.share_of(Requester::Visitors)
    }

    pub(super) async fn hash_password(&self, password: String) -> Result<String> {
        self.ensure_takes_passwords()?;
        if !(8..=256).contains(&password.chars().count()) {
            return Err(Error::invalid("password", "give 8 to 256 characters"));
        }
        let hash = move |_: &_| Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string());
        self.password_threads()
            .run(None, hash)
            .await?
            .map_err(|error| Error::Internal(format!("cannot hash a password: {error}")))
    }

    pub(super) async fn knows_password(&self, user: &User, password: String) -> Result<bool> {
        let Some(Ok(hash)) = user.password.as_deref().map(PasswordHash::new) else { return Ok(false) };
        Ok(self
            .password_threads()
            .run(None, move |_| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
            .await?)
    }
}
