//! A client that lasts: it waits while the server is away, and logs in again when its token expires.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

use super::{Client, Error, Request, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Well within the 30 s that a restarted server gives a bot to fetch a decision.
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
const TOKEN_SECONDS: u32 = 86_400;

pub struct Credentials {
    pub name: String,
    pub password: String,
}

pub struct Link {
    /// Locked during a login, so that calls which find the token expired share one.
    client: Mutex<Client>,
    pub credentials: Option<Credentials>,
    is_away: AtomicBool,
    came_back: Notify,
    /// Tells the user of each change in the connection.
    report: fn(&str),
}

impl Link {
    pub fn new(client: Client, credentials: Option<Credentials>, report: fn(&str)) -> Self {
        Self { client: Mutex::new(client), credentials, is_away: false.into(), came_back: Notify::new(), report }
    }

    /// Sends the request until the server answers it. `request` is told whether an attempt has been lost.
    pub async fn call(&self, request: impl Fn(&Client, bool) -> Request) -> Result<Value> {
        self.persist(async |client, is_repeat| request(client, is_repeat).json().await).await
    }

    /// Every item of a list.
    pub async fn items(&self, request: impl Fn(&Client) -> Request) -> Result<Vec<Value>> {
        self.persist(async |client, _| request(client).items(usize::MAX).await).await
    }

    async fn persist<T>(&self, attempt: impl AsyncFn(&Client, bool) -> Result<T>) -> Result<T> {
        let (mut pause, mut is_repeat, mut is_renewed) = (FIRST_PAUSE, false, false);
        loop {
            let client = self.client.lock().await.clone();
            let outcome = match attempt(&client, is_repeat).await {
                Err(Error::Refused { status: 401, .. }) if !is_renewed => match self.renew(&client).await {
                    Ok(()) => {
                        is_renewed = true;
                        continue;
                    }
                    Err(error) => Err(error),
                },
                outcome => outcome,
            };
            let Err(away @ Error::Away { retry_after, .. }) = &outcome else {
                if self.is_away.swap(false, Relaxed) {
                    (self.report)("The server is back.");
                    self.came_back.notify_waiters();
                }
                return outcome;
            };
            if let Some(asked) = *retry_after {
                (self.report)(&away.to_string());
                tokio::time::sleep(asked.clamp(pause, LONGEST_RETRY_AFTER)).await;
            } else {
                if !self.is_away.swap(true, Relaxed) {
                    (self.report)(&format!("{away}; trying again until it answers"));
                }
                // A clock may be running again as soon as any other call gets through.
                let _ =
                    tokio::time::timeout(pause.mul_f64(1.0 - fastrand::f64() / 4.0), self.came_back.notified()).await;
            }
            (pause, is_repeat, is_renewed) = ((2 * pause).min(LONGEST_PAUSE), true, false);
        }
    }

    async fn renew(&self, refused: &Client) -> Result<()> {
        let mut client = self.client.lock().await;
        if client.token != refused.token {
            return Ok(());
        }
        let Some(Credentials { name, password }) = &self.credentials else {
            return Err(Error::Other(
                "the token is unknown, revoked or expired, and there is no password to log in again with: \
                 give --user NAME, or run `botyard login`"
                    .to_owned(),
            ));
        };
        let form = json!({"name": name, "password": password, "label": "connect", "expires_in": TOKEN_SECONDS});
        let issued = client.with_token(None).post(&["tokens"], form).json().await.map_err(|error| match error {
            Error::Refused { detail, .. } => Error::Other(format!("the login of {name} was refused: {detail}")),
            other => other,
        })?;
        (self.report)(&format!("Logged in {}as {name}.", if client.token.is_some() { "again " } else { "" }));
        client.token = issued["token"].as_str().map(str::to_owned);
        Ok(())
    }
}
