//! A client for long-running commands. It retries while the server is unavailable, and logs in again when its token
//! expires.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, Notify};

use super::{Client, Error, JsonReply, Request, Result};
use crate::service::tokens::{Credentials, Login};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Well within the 30 s that a restarted server gives a bot to fetch a decision.
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
const TOKEN_SECONDS: u32 = 86_400;

pub struct ReconnectingClient {
    /// Locked during a login, so that requests which find the token expired all wait for the same new one.
    client: Mutex<Client>,
    /// Without it, a token cannot be renewed.
    login: Option<Login>,
    is_server_down: AtomicBool,
    server_is_back: Notify,
    /// Tells the user of each change in the connection.
    report: fn(&str),
}

impl ReconnectingClient {
    pub fn new(client: Client, report: fn(&str)) -> Self {
        let client = Mutex::new(client);
        Self { client, login: None, is_server_down: false.into(), server_is_back: Notify::new(), report }
    }

    /// Lets it log in whenever the server refuses its token.
    pub fn with_password(self, name: String, password: String) -> Self {
        let login = Login { name, password, label: Some("connect".to_owned()), expires_in: Some(TOKEN_SECONDS) };
        Self { login: Some(login), ..self }
    }

    /// Sends the request until the server answers it. The second argument of `request` says whether this is a retry.
    pub async fn send(&self, request: impl Fn(&Client, bool) -> Request) -> Result<JsonReply> {
        self.retry(async |client, is_retry| request(client, is_retry).send().await).await
    }

    /// Fetches every item of a list.
    pub async fn read_items<T: DeserializeOwned>(&self, request: impl Fn(&Client) -> Request) -> Result<Vec<T>> {
        self.retry(async |client, _| request(client).read_items().await).await
    }

    async fn retry<T>(&self, attempt: impl AsyncFn(&Client, bool) -> Result<T>) -> Result<T> {
        let (mut pause, mut is_retry, mut has_new_token) = (FIRST_PAUSE, false, false);
        loop {
            let client = self.client.lock().await.clone();
            let outcome = match attempt(&client, is_retry).await {
                Err(Error::Refused { status: StatusCode::UNAUTHORIZED, .. }) if !has_new_token => {
                    match self.renew_token(&client).await {
                        Ok(()) => {
                            has_new_token = true;
                            continue;
                        }
                        Err(error) => Err(error),
                    }
                }
                outcome => outcome,
            };
            let Err(error @ Error::Unavailable { retry_after, .. }) = &outcome else {
                if self.is_server_down.swap(false, Relaxed) {
                    (self.report)("The server is back.");
                    self.server_is_back.notify_waiters();
                }
                return outcome;
            };
            if let Some(retry_after) = *retry_after {
                (self.report)(&error.to_string());
                tokio::time::sleep(retry_after.clamp(pause, LONGEST_RETRY_AFTER)).await;
            } else {
                if !self.is_server_down.swap(true, Relaxed) {
                    (self.report)(&format!("{error}; trying again until it answers"));
                }
                // Stop waiting as soon as another request gets through, because a match's clock may be running again.
                let jittered = pause.mul_f64(1.0 - fastrand::f64() / 4.0);
                let _ = tokio::time::timeout(jittered, self.server_is_back.notified()).await;
            }
            (pause, is_retry, has_new_token) = ((2 * pause).min(LONGEST_PAUSE), true, false);
        }
    }

    async fn renew_token(&self, refused: &Client) -> Result<()> {
        let mut client = self.client.lock().await;
        if client.token != refused.token {
            // Another request has renewed it in the meantime.
            return Ok(());
        }
        let Some(login @ Login { name, .. }) = &self.login else {
            return Err(Error::Other(
                "the token is unknown, revoked or expired, and there is no password to log in again with: \
                 give --user NAME, or run `botyard login`"
                    .to_owned(),
            ));
        };
        let reply = client.with_token(None).post(&["tokens"], login).send().await.map_err(|error| match error {
            Error::Refused { detail, .. } => Error::Other(format!("the login of {name} was refused: {detail}")),
            other => other,
        })?;
        let Credentials { token, .. } = reply.read()?;
        (self.report)(&format!("Logged in {}as {name}.", if client.token.is_some() { "again " } else { "" }));
        client.token = Some(token);
        Ok(())
    }
}
