//! Posts a signed message to a webhook, through the same address guard as a call to a bot.

use std::time::Duration;

use http::header::RETRY_AFTER;

use super::caller::{Progress, Response};
use super::error::CallError;
use super::response::read_retry_after;
use super::{BotUrl, Caller, Signer};
use crate::protocol::text;

const TIMEOUT: Duration = Duration::from_secs(10);
const SHOWN_BODY_CHARS: usize = 200;
/// The URL's secrets are cut from this much of a body.
const SEARCHED_BYTES: usize = 16 * 1024;

/// How a receiver took a message.
#[derive(Default)]
pub struct Receipt {
    pub status: Option<u16>,
    /// `None` if it answered 2xx.
    pub error: Option<String>,
    pub retry_after: Option<Duration>,
}

impl Receipt {
    pub fn failed(cause: impl Into<String>) -> Self {
        Self { error: Some(cause.into()), ..Self::default() }
    }

    fn of(Response { status, headers, body }: &Response, url: &BotUrl) -> Self {
        let said = url.redact(&text::decode(&body[..body.len().min(SEARCHED_BYTES)]));
        let error = match text::excerpt(said.trim(), SHOWN_BODY_CHARS) {
            _ if status.is_success() => None,
            _ if status.is_redirection() => Some(format!("it answered {status}, and redirects are not followed")),
            said if said.is_empty() => Some(format!("it answered {status}")),
            said => Some(format!("it answered {status}: {said}")),
        };
        let retry_after = headers.get(RETRY_AFTER).and_then(|value| read_retry_after(value.to_str().ok()?));
        Self { status: Some(status.as_u16()), error, retry_after }
    }
}

impl Caller {
    /// It uses a connection of its own, so it never takes one that is kept open for a bot.
    pub async fn post_message(&self, url: &BotUrl, signer: &Signer, id: String, body: String) -> Receipt {
        let signature = signer.headers_of_message(id, body.as_bytes());
        let mut request = url.post(body.into());
        request.headers_mut().extend(signature);
        let post = async { self.call(url, self.route(url, true).await?, request, false, &Progress::default()).await };
        match tokio::time::timeout(TIMEOUT, post).await {
            Ok(Ok(response)) => Receipt::of(&response, url),
            Ok(Err(CallError::Fault(_, cause) | CallError::OurNetwork(cause) | CallError::Platform(cause))) => {
                Receipt::failed(cause)
            }
            Ok(Err(CallError::Stale)) => Receipt::failed("the connection broke"),
            Err(_) => Receipt::failed(format!("it did not answer within {} s", TIMEOUT.as_secs())),
        }
    }
}
