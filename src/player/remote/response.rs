//! Reads an HTTP response as a pick, a request to come back later, or a fault with its evidence.

use std::time::{Duration, SystemTime};

use http::header::{CONTENT_ENCODING, LOCATION, RETRY_AFTER};

use super::availability::Reach;
use super::caller::Response;
use super::{BotUrl, CustomHeaders};
use crate::player::Answer;
use crate::protocol::hints::{self, Evidence};
use crate::protocol::{Fault, FaultKind, MAX_REPLY_BYTES, read_pick, text};

/// Enough for a short traceback.
const SHOWN_BODY_CHARS: usize = 2_000;
/// Secrets are cut from this much of a body: the part that is shown, and room for the longest secret beyond it.
const SEARCHED_BYTES: usize = 16 * 1024;
const SHOWN_HEADER_CHARS: usize = 200;

/// `moves` is how many the request offered. Whatever the response echoes of `url` or `sent` is cut from the fault.
pub fn read(response: &Response, moves: usize, url: &BotUrl, sent: &CustomHeaders) -> (Answer, Reach) {
    let header = |name: &str| response.headers.get(name).and_then(|value| value.to_str().ok());
    let status = response.status;
    let retry_after = || header(RETRY_AFTER.as_str()).and_then(read_retry_after);
    let fault = match status.as_u16() {
        200..300 if response.body.len() > MAX_REPLY_BYTES => FaultKind::TooLarge.because("the body is over 64 KiB"),
        200..300 => match read_pick(&response.body, moves) {
            Ok(pick) => return (Answer::Pick(pick), Reach::Answered),
            Err(fault) => fault,
        },
        300..400 => FaultKind::Redirect.because(match header(LOCATION.as_str()) {
            Some(target) => {
                let target = text::excerpt(&url.redact_all_but_host(&sent.redact(target)), SHOWN_HEADER_CHARS);
                format!("the bot answered {status}, which leads to {target}")
            }
            None => format!("the bot answered {status}"),
        }),
        429 => FaultKind::Throttled.because("the bot answered 429 for longer than the match may wait"),
        503 if retry_after().is_some() => {
            FaultKind::Throttled.because("the bot answered 503 with Retry-After for longer than the match may wait")
        }
        _ => FaultKind::HttpStatus.because(format!("the bot answered {status}")),
    };

    let body = text::decode(&response.body);
    let encoding = header(CONTENT_ENCODING.as_str()).map(|name| text::excerpt(name, SHOWN_HEADER_CHARS));
    let evidence = Evidence {
        kind: fault.kind,
        status: status.as_u16(),
        body: &body,
        location: header(LOCATION.as_str()),
        encoding: encoding.as_deref(),
        over_tls: url.uses_tls(),
        from_lambda: header("x-amzn-requestid").is_some(),
        is_challenge: header("cf-mitigated") == Some("challenge"),
    };
    let fault = Fault {
        detail: if fault.kind == FaultKind::Redirect { fault.detail } else { url.redact(&sent.redact(&fault.detail)) },
        status: Some(status.as_u16()),
        // Compressed bytes would only show as noise.
        body: evidence.unread_encoding().is_none().then(|| {
            text::excerpt(
                &url.redact(&sent.redact(&body[..body.floor_char_boundary(SEARCHED_BYTES)])),
                SHOWN_BODY_CHARS,
            )
        }),
        hint: fault.hint.or_else(|| hints::hint(&evidence)),
        cloudflare_error: evidence.cloudflare_error(),
        ..fault
    };
    match fault.kind {
        FaultKind::Throttled => {
            let reach = if status == 503 { Reach::Deferred } else { Reach::Answered };
            (Answer::TryLater { retry_after: retry_after(), fault }, reach)
        }
        _ if evidence.is_from_a_gateway() => (Answer::Fault(fault), Reach::GatewayError),
        _ => (Answer::Fault(fault), Reach::Answered),
    }
}

pub fn read_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds.min(1e9)).ok().filter(|_| !seconds.is_nan()),
        Err(_) => {
            Some(httpdate::parse_http_date(value.trim()).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}
